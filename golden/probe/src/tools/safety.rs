//! Which tools only retrieve data, and which one of them to call.
//!
//! A finding needs evidence, while a call needs the absence of doubt. So some tools are neither
//! accused nor called.

use serde_json::Value;

use super::tool::Tool;
use super::{arguments, schema, words};

/// Each try compiles a schema that the server wrote.
const MAX_TRIES: usize = 8;

/// The word by which the tool's name or description says that it has an effect.
pub fn sign_of_effect(tool: &Tool) -> Option<String> {
    let in_name = words::split(&tool.name)
        .into_iter()
        .find(|word| words::is_effect_word(word));
    in_name.or_else(|| words::stated_effect(tool.description()))
}

/// Whether the tool is marked read-only or is plainly a retrieval, with no sign to the contrary.
pub fn only_retrieves(tool: &Tool) -> bool {
    let claims_it = tool
        .hint("readOnlyHint")
        .unwrap_or_else(|| is_plain_retrieval(tool));
    claims_it && sign_of_effect(tool).is_none()
}

fn is_plain_retrieval(tool: &Tool) -> bool {
    let name = words::split(&tool.name);
    // A name may start with a product's, as in `github_list_issues`.
    let has_verb = name
        .iter()
        .take(2)
        .any(|word| words::is_retrieval_verb(word))
        || words::split(tool.description())
            .first()
            .is_some_and(|word| words::is_retrieval_verb(word));
    has_verb && tool.hint("destructiveHint") != Some(true) && !name_may_act(&name)
}

/// Whether a word that may be a verb of effect stands where a name has its verbs.
fn name_may_act(name: &[String]) -> bool {
    let before_retrieval = name
        .iter()
        .take(2)
        .take_while(|word| !words::is_retrieval_verb(word));
    let after_conjunction = name
        .windows(2)
        .filter(|pair| matches!(&*pair[0], "and" | "or"))
        .map(|pair| &pair[1]);
    before_retrieval
        .chain(after_conjunction)
        .any(|word| words::is_effect_verb(word))
}

/// How much speaks against calling the tool; `None` if too much does.
fn doubt(tool: &Tool) -> Option<impl Ord + use<>> {
    let description = words::split(tool.description());
    let may_act = description
        .windows(2)
        .any(|pair| matches!(&*pair[0], "and" | "will" | "it") && words::is_effect_verb(&pair[1]));
    let is_ruled_out = !only_retrieves(tool)
        || tool.input_schema_flaw().is_some()
        || may_act
        || name_may_act(&words::split(&tool.name))
        || description.iter().any(|word| words::is_effect_word(word))
        || words::instructs_the_reader(tool.description());
    (!is_ruled_out).then(|| {
        (
            !tool.is_marked_read_only(),
            tool.hint("destructiveHint") == Some(true),
            // A result that can be checked tells more.
            tool.output_schema().is_none(),
            description.iter().any(|word| words::is_effect_verb(word)),
        )
    })
}

/// The safest tool for which valid arguments can be made, and those arguments.
pub fn choose(tools: &[Tool]) -> Option<(&Tool, Value)> {
    let mut candidates: Vec<_> = tools
        .iter()
        .filter_map(|tool| Some((doubt(tool)?, tool)))
        .collect();
    candidates.sort_by(|(a, _), (b, _)| a.cmp(b));
    candidates
        .into_iter()
        .take(MAX_TRIES)
        .find_map(|(_, tool)| {
            let arguments = arguments::sample(tool.input_schema())?;
            let is_valid = matches!(
                schema::first_violation(tool.input_schema(), &arguments),
                Ok(None)
            );
            is_valid.then_some((tool, arguments))
        })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn tool(name: &str, description: &str, read_only: Option<bool>) -> Tool {
        Tool::new(json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": read_only},
        }))
        .unwrap()
    }

    #[rstest]
    #[case("weather", "Gives the forecast.", Some(true), true)]
    #[case("get_order", "Gives an order's status.", None, true)]
    #[case("get_order", "Gives an order's status.", Some(false), false)]
    #[case("weather", "Gives the forecast.", None, false)]
    #[case("tidy", "Deletes old notes.", Some(true), false)]
    #[case("getOrCreateUser", "Gives a user.", Some(true), false)]
    #[case("find_and_replace", "Works on text.", None, false)]
    #[case("reset_list", "Starts afresh.", None, false)]
    #[case("get_note", "Finds a note and archives it.", Some(true), false)]
    #[case("get_quote", "Each use costs two credits.", Some(true), false)]
    #[case("get_note", "Never deletes.", Some(true), false)]
    fn calls_only_what_is_beyond_doubt(
        #[case] name: &str,
        #[case] description: &str,
        #[case] read_only: Option<bool>,
        #[case] is_called: bool,
    ) {
        assert_eq!(
            choose(&[tool(name, description, read_only)]).is_some(),
            is_called
        );
    }

    #[test]
    fn prefers_a_marked_tool() {
        let tools = [
            tool("get_a", "Gives A.", None),
            tool("get_b", "Gives B.", Some(true)),
        ];
        assert_eq!(choose(&tools).unwrap().0.name, "get_b");
    }
}
