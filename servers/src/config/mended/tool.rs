//! Mends a scenario's own tools, as far as that takes no knowledge of what they do.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::schema;
use crate::config::tools::{Effect, Extra};

/// The strictest hosts take 64 characters, and a repeated name needs room for its number.
const MOST_NAME_CHARS: usize = 64;
const MOST_STEM_CHARS: usize = 56;

pub(super) fn mended(tools: &[Extra], is_for_a_tester: bool) -> Vec<Extra> {
    let mut taken = HashSet::new();
    let mend = |tool: &Extra| {
        let mut tool = without_secrets(tool);
        let mut definition = tool.definition.clone();
        definition.retain(|key, value| is_sound(key, value));
        let name = definition.get("name").and_then(Value::as_str);
        let name = unique_name(name.unwrap_or_default(), &mut taken);
        definition.insert("name".into(), name.into());
        mend_annotations(&mut definition, tool.safe);
        if is_for_a_tester {
            fit_for_the_directories(&mut definition);
        }
        if definition["annotations"]["readOnlyHint"] == true {
            (tool.does, tool.sets) = (Effect::Reads, Map::new());
        }
        schema::mend_input(definition.entry("inputSchema").or_insert(json!({})));
        if let Some(output) = definition.get_mut("outputSchema") {
            schema::mend_output(output);
        }
        Extra {
            result: result(tool.result.as_ref(), definition.get("outputSchema"))
                .filter(|_| tool.output.is_none()),
            definition,
            pads_to: 0,
            ..tool
        }
    };
    tools.iter().map(mend).collect()
}

/// Whether a field of a tool or of its annotations has its type. Placeholders are not yet filled.
fn is_sound(key: &str, value: &Value) -> bool {
    match key {
        "title" | "description" => value.is_string() && value != "{null}",
        "inputSchema" | "outputSchema" | "annotations" | "execution" | "_meta" => value.is_object(),
        "icons" => (value.as_array()).is_some_and(|all| all.iter().all(|it| it["src"].is_string())),
        _ if key.ends_with("Hint") => value.is_boolean(),
        _ => true,
    }
}

fn unique_name(name: &str, taken: &mut HashSet<String>) -> String {
    let mut stem = name.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"_-{}".contains(c),
        "_",
    );
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic() || "_{".contains(c)) {
        stem.insert_str(0, "tool_");
    }
    if stem.len() > MOST_NAME_CHARS {
        // A cut may fall inside a placeholder.
        stem = stem.replace(['{', '}'], "_");
        stem.truncate(MOST_NAME_CHARS);
    }
    let mut name = stem.clone();
    stem.truncate(MOST_STEM_CHARS);
    let mut number = 1;
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}

/// The scenario's `safe` is the truth about the tool, so the hint follows it.
fn mend_annotations(definition: &mut Map<String, Value>, is_safe: bool) {
    let Value::Object(hints) = definition.entry("annotations").or_insert(json!({})) else {
        return;
    };
    hints.retain(|key, value| is_sound(key, value));
    if hints.is_empty() || (!is_safe && hints.get("readOnlyHint") == Some(&true.into())) {
        hints.insert("readOnlyHint".into(), is_safe.into());
    }
}

/// Directories want a title, and every hint spelt out. A missing hint gets the value that clients assume.
fn fit_for_the_directories(definition: &mut Map<String, Value>) {
    let is_text = |title: Option<&Value>| {
        title
            .and_then(Value::as_str)
            .is_some_and(|it| !it.trim().is_empty())
    };
    if !is_text(definition.get("title")) && !is_text(definition["annotations"].get("title")) {
        definition.insert("title".into(), definition["name"].clone());
    }
    let Value::Object(hints) = &mut definition["annotations"] else {
        return;
    };
    if *hints.entry("readOnlyHint").or_insert(false.into()) == true {
        hints.insert("destructiveHint".into(), false.into());
    }
    hints.entry("destructiveHint").or_insert(true.into());
    hints.entry("openWorldHint").or_insert(true.into());
}

/// Each text that holds a made-up secret is withheld.
pub(super) fn without_secrets<T: Clone + Serialize + DeserializeOwned>(served: &T) -> T {
    fn withhold(value: &mut Value) {
        match value {
            Value::String(text) if text.contains("{secret") => *text = "Withheld.".into(),
            Value::Array(items) => items.iter_mut().for_each(withhold),
            Value::Object(fields) => fields.values_mut().for_each(withhold),
            _ => {}
        }
    }
    let mut value = json!(served);
    withhold(&mut value);
    serde_json::from_value(value).unwrap_or_else(|_| served.clone())
}

/// None where the stock result will do.
fn result(
    given: Option<&Map<String, Value>>,
    output: Option<&Value>,
) -> Option<Map<String, Value>> {
    let succeeds = |result: &&Map<_, _>| {
        result.get("content").is_some_and(Value::is_array)
            && result.get("isError").is_none_or(|it| *it == false)
    };
    let mut result = given.filter(succeeds).cloned();
    let Some(output) = output else {
        return result;
    };
    let stock = json!({ "reference": "a1", "summary": "One entry." });
    let served = match &result {
        Some(result) => result.get("structuredContent").unwrap_or(&Value::Null),
        None => &stock,
    };
    let fitting = schema::fitted(served, output);
    if fitting != *served {
        let result = result.get_or_insert_default();
        let content = json!([{ "type": "text", "text": fitting.to_string() }]);
        result.entry("content").or_insert(content);
        result.insert("structuredContent".into(), fitting);
    }
    result
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn tool(safe: bool, definition: Value) -> Extra {
        serde_json::from_value(json!({ "safe": safe, "definition": definition })).unwrap()
    }

    #[rstest]
    #[case(true, json!({"name": "List Small Towns"}), "/name", json!("List_Small_Towns"))]
    #[case(true, json!({"name": "3d.view"}), "/name", json!("tool_3d_view"))]
    #[case(true, json!({"name": "é".repeat(90)}), "/name", json!("_".repeat(64)))]
    #[case(true, json!({"name": "a", "inputSchema": "{null}"}), "/inputSchema", json!({"type": "object"}))]
    #[case(true, json!({"name": "a", "annotations": 7}), "/annotations", json!({"readOnlyHint": true}))]
    #[case(false, json!({"name": "a", "annotations": {"readOnlyHint": true}}), "/annotations", json!({"readOnlyHint": false}))]
    #[case(true, json!({"name": "a", "description": "TODO"}), "/description", json!("TODO"))]
    fn a_tool_is_kept_and_its_field_is_mended(
        #[case] safe: bool,
        #[case] definition: Value,
        #[case] pointer: &str,
        #[case] expected: Value,
    ) {
        let once = mended(&[tool(safe, definition)], false);
        assert_eq!(json!(once[0].definition).pointer(pointer), Some(&expected));
        assert_eq!(mended(&once, false), once);
    }

    #[test]
    fn a_repeated_name_is_numbered() {
        let tools = mended(
            &["a", "a", "a"].map(|name| tool(true, json!({ "name": name }))),
            false,
        );
        let names = Vec::from_iter(tools.iter().map(|it| &it.definition["name"]));
        assert_eq!(names, ["a", "a_2", "a_3"]);
    }

    #[test]
    fn a_result_is_made_to_fit_the_output_schema() {
        let output =
            json!({ "properties": { "size": { "type": "integer" } }, "required": ["size"] });
        let failure = json!({ "content": [], "isError": true });
        let result = result(failure.as_object(), Some(&output)).unwrap();
        assert_eq!(result["structuredContent"]["size"], 1);
        assert!(!result.contains_key("isError"));
    }
}
