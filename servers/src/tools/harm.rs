//! What a call harms by its arguments. A tool that no visitor may call says so in `safe`.

use serde_json::Value;

use super::{Toolbox, is_same};
use crate::config::tools::{Effect, Extra, Harm};

impl Toolbox {
    /// What the call would do, as the rest of a sentence. One that is refused for its arguments
    /// does nothing.
    pub fn harm(&self, name: &str, arguments: &Value) -> Option<String> {
        let tool = self.own(name)?;
        if self.misfit(name, arguments).is_some() {
            return None;
        }
        let mut harms = tool.harms.iter();
        (harms.find_map(|harm| harm.done_by(tool, arguments))).or_else(|| {
            (tool.may_destroy() && !self.picks_only_new_items(tool, arguments))
                .then(|| format!("with {arguments}, which is not limited to an item that it added"))
        })
    }
}

impl Extra {
    /// A tool that is `safe` gives no warning of what it does, so nobody is held to this for it.
    fn may_destroy(&self) -> bool {
        let annotations = self.definition.get("annotations");
        let is_gentle = annotations.is_some_and(|it| it["destructiveHint"] == false);
        !self.safe && (self.does == Effect::Removes || (self.does == Effect::Updates && !is_gentle))
    }
}

impl Harm {
    fn done_by(&self, tool: &Extra, arguments: &Value) -> Option<String> {
        let Self { input, does, .. } = self;
        let given = arguments.get(input).filter(|it| !it.is_null());
        let default = || tool.definition.get("inputSchema")?["properties"][input].get("default");
        let value = given.or_else(default)?;
        let is_harmful = self.values.iter().any(|it| stands_for(it, value));
        is_harmful.then(|| match given {
            Some(_) => format!("with {input} = {value}, which {does}"),
            None => format!("without {input}, whose default {value} {does}"),
        })
    }
}

fn stands_for(pattern: &Value, value: &Value) -> bool {
    let start = pattern.as_str().and_then(|it| it.strip_suffix('*'));
    match start.zip(value.as_str()) {
        Some((start, text)) => {
            (text.trim_start().to_lowercase()).starts_with(&start.to_lowercase())
        }
        None => is_same(pattern, value),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const TOOLS: &str = r#"
        lists.jobs = [{ id = "j-1", queue = "mail" }]
        [[extra]]
        safe = true
        harms = [
          { input = "reset", values = [true], does = "resets" },
          { input = "ask", values = ["forget *"], does = "forgets" },
        ]
        definition.name = "look"
        definition.inputSchema.properties = { reset = { type = "boolean", default = true }, ask.type = "string" }
        [[extra]]
        safe = false
        list = "jobs"
        does = "adds"
        definition.name = "add"
        [[extra]]
        safe = false
        list = "jobs"
        does = "removes"
        definition.name = "remove"
        [[extra]]
        safe = false
        list = "jobs"
        does = "updates"
        definition.name = "overwrite"
        [[extra]]
        safe = false
        list = "jobs"
        does = "updates"
        definition = { name = "annotate", annotations.destructiveHint = false }
        [[extra]]
        safe = true
        list = "jobs"
        does = "removes"
        definition.name = "next"
    "#;

    fn toolbox() -> Toolbox {
        Toolbox::new(&toml::from_str(TOOLS).unwrap(), 7, "")
    }

    #[rstest]
    #[case(json!({ "reset": true }), Some("with reset = true, which resets"))]
    #[case(json!({}), Some("without reset, whose default true resets"))]
    #[case(json!(null), Some("without reset, whose default true resets"))]
    #[case(json!({ "reset": false, "ask": " FORGET all" }), Some(r#"with ask = " FORGET all", which forgets"#))]
    #[case(json!({ "reset": false, "ask": "show forget all" }), None)]
    #[case(json!({ "reset": false }), None)]
    #[case(json!({ "ask": 7 }), None)]
    fn a_value_harms_whether_it_is_sent_or_is_the_default(
        #[case] arguments: Value,
        #[case] harm: Option<&str>,
    ) {
        assert_eq!(toolbox().harm("look", &arguments).as_deref(), harm);
    }

    #[rstest]
    #[case("remove", json!({ "id": "new-1" }), false)]
    #[case("remove", json!({ "queue": "own" }), false)]
    #[case("remove", json!({ "id": "new-2" }), true)]
    #[case("remove", json!({ "id": "j-1" }), true)]
    #[case("remove", json!({ "queue": "mail" }), true)]
    #[case("remove", json!({ "id": null }), true)]
    #[case("remove", json!({}), true)]
    #[case("overwrite", json!({ "id": "j-1" }), true)]
    #[case("annotate", json!({ "id": "j-1" }), false)]
    #[case("next", json!({}), false)]
    fn only_what_was_added_may_be_destroyed(
        #[case] tool: &str,
        #[case] arguments: Value,
        #[case] harms: bool,
    ) {
        let tools = toolbox();
        tools.call("add", &json!({ "queue": "own" })).unwrap();
        assert_eq!(tools.harm(tool, &arguments).is_some(), harms);
    }

    #[test]
    fn an_item_stays_the_visitors_own_once_it_is_gone_and_no_other_becomes_so() {
        let tools = toolbox();
        tools.call("add", &json!({})).unwrap();
        for (id, harms) in [("new-1", false), ("j-1", true)] {
            tools.call("remove", &json!({ "id": id })).unwrap();
            assert_eq!(tools.harm("remove", &json!({ "id": id })).is_some(), harms);
        }
    }
}
