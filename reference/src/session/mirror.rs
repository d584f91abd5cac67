//! The headers into which revision 2026-07-28 mirrors a call's name and marked arguments.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::model::tools::tool::Tool;

const MAX_MIRRORED_HEADERS: usize = 64;

pub fn mirrored_headers(tool: &Tool, arguments: &Value) -> HeaderMap {
    let mut headers = HeaderMap::new();
    mirror_arguments(&mut headers, tool.input_schema(), arguments);
    headers
}

/// Adds the name of the tool, prompt, resource or task that these parameters are about.
pub fn name(headers: &mut HeaderMap, params: &Value) {
    if let Some(name) = ["name", "uri", "taskId"]
        .iter()
        .find_map(|key| params[key].as_str())
    {
        insert(headers, "mcp-name", name);
    }
}

/// A client must not call a tool with a misplaced, repeated or malformed mark.
pub fn has_valid_marks(tool: &Tool) -> bool {
    fn collect(schema: &Value, names: &mut HashSet<HeaderName>) {
        for (_, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_primitive = matches!(
                property["type"].as_str(),
                Some("string" | "integer" | "boolean")
            );
            let name = property["x-mcp-header"].as_str().filter(|_| is_primitive);
            names.extend(name.and_then(|name| HeaderName::try_from(name).ok()));
            collect(property, names);
        }
    }
    let mut names = HashSet::new();
    collect(tool.input_schema(), &mut names);
    let marks = tool
        .input_schema()
        .to_string()
        .matches(r#""x-mcp-header":"#)
        .count();
    names.len() == marks && marks < MAX_MIRRORED_HEADERS
}

fn mirror_arguments(headers: &mut HeaderMap, schema: &Value, arguments: &Value) {
    for (name, value) in arguments.as_object().into_iter().flatten() {
        let property = &schema["properties"][name];
        match (property["x-mcp-header"].as_str(), value) {
            (_, Value::Object(_)) => mirror_arguments(headers, property, value),
            (None, _) | (_, Value::Null | Value::Array(_)) => {}
            (Some(header), _) => {
                let text = value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned);
                insert(headers, &format!("mcp-param-{header}"), &text);
            }
        }
    }
}

fn insert(headers: &mut HeaderMap, name: &str, value: &str) {
    if headers.len() < MAX_MIRRORED_HEADERS
        && let Ok(name) = HeaderName::try_from(name)
        && let Ok(value) = HeaderValue::try_from(encode(value))
    {
        headers.insert(name, value);
    }
}

fn encode(value: &str) -> String {
    let is_plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    match is_plain {
        true => value.to_owned(),
        false => in_base64(value),
    }
}

pub fn in_base64(value: &str) -> String {
    format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("us-west1", "us-west1")]
    #[case("Hello, 世界", "=?base64?SGVsbG8sIOS4lueVjA==?=")]
    #[case(" padded ", "=?base64?IHBhZGRlZCA=?=")]
    #[case("=?base64?literal?=", "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=")]
    fn encodes_the_specifications_examples(#[case] value: &str, #[case] expected: &str) {
        assert_eq!(encode(value), expected);
    }

    #[test]
    fn mirrors_the_name_and_marked_arguments() {
        let schema = json!({"properties": {"zone": {"x-mcp-header": "Zone"}, "query": {}}});
        let tool = Tool::new(json!({"name": "find", "inputSchema": schema})).unwrap();
        let mut headers = mirrored_headers(&tool, &json!({"zone": 4, "query": "a"}));
        name(&mut headers, &json!({"name": tool.name}));
        assert_eq!(headers.len(), 2);
        assert_eq!(headers["mcp-name"], "find");
        assert_eq!(headers["mcp-param-zone"], "4");
    }
}
