use coldconnect_probe::check::{Options, check_tools};
use rstest::rstest;
use serde_json::{Value, json};

use super::*;

/// As it is read back from a stored report.
fn list(tools: &[Value]) -> ToolList {
    let report = check_tools(tools.to_vec(), false, &Options::new(""));
    ToolList::of(&serde_json::from_value(json!(report)).unwrap()).unwrap()
}

/// Each change of a tool with these keys. `!` marks one that breaks callers.
fn changes(then: Value, now: Value) -> String {
    let [then, now] = [then, now].map(|mut tool| {
        tool["name"] = json!("find");
        list(&[tool])
    });
    let line =
        |it: &ToolChange| format!("{}{}", if it.breaks_callers { "! " } else { "" }, it.text);
    Vec::from_iter(then.changes_to(&now).iter().map(line)).join(" ")
}

#[rstest]
#[case(json!({"type": ["string", "integer"]}), json!({"type": "string"}), "! The input q was integer or string, and is string.")]
#[case(json!({"type": "number"}), json!({"type": "integer"}), "! The input q was number, and is integer.")]
#[case(json!({"type": "integer"}), json!({"type": "number"}), "The input q was integer, and is number.")]
#[case(json!({}), json!({"type": "string"}), "! The input q was any type, and is string.")]
#[case(json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!({"type": "string"}), "! The input q was null or string, and is string.")]
#[case(json!({"enum": ["a", "b"]}), json!({"enum": ["c", "a"]}), r#"! The input q no longer allows "b". The input q now also allows "c"."#)]
#[case(json!({"type": "string"}), json!({"const": "a"}), r#"! The input q now allows only "a"."#)]
#[case(json!({"maximum": 100}), json!({"maximum": 50}), "! The input q had the maximum 100, and has 50.")]
#[case(json!({"minLength": 3}), json!({"minLength": 1}), "The input q had the minLength 3, and has 1.")]
#[case(json!({}), json!({"pattern": "^a"}), r#"! The input q had the pattern none, and has "^a"."#)]
#[case(json!({}), json!({"maximum": 9007199254740991_u64}), "The input q had the maximum none, and has 9007199254740991.")]
#[case(json!({"default": 1}), json!({"default": 2}), "The input q has another default.")]
#[case(json!({"description": "A."}), json!({"description": "B."}), "The input q was reworded.")]
#[case(json!({"items": {"properties": {"id": {}}}}), json!({"items": {"properties": {"id": {}}, "required": ["id"]}}), "! The input q[].id is now required.")]
#[case(json!({"properties": {"a": {}}}), json!({"properties": {"b": {}}}), "! The input q.a was removed. The input q.b is new, and optional.")]
#[case(json!({}), json!({"required": ["b"]}), "! The input q.b is new, and required.")]
#[case(json!({"type": "string"}), json!({"oneOf": [{"type": "string"}, {"type": "object", "required": ["b"]}]}), "The input q was string, and is object or string.")]
fn an_input_that_takes_less_breaks_callers(
    #[case] then: Value,
    #[case] now: Value,
    #[case] told: &str,
) {
    let tool = |q| json!({ "inputSchema": { "type": "object", "properties": { "q": q } } });
    assert_eq!(changes(tool(then), tool(now)), told);
}

#[rstest]
#[case(json!({"$ref": "#/$defs/Q"}))]
#[case(json!({"allOf": [{"$ref": "#/$defs/Q"}]}))]
#[case(json!({"anyOf": [{"const": "b"}, {"type": "null"}, {"const": "a"}]}))]
#[case(json!({"anyOf": [{"type": "null"}, {"type": "string", "enum": ["b", "a"]}]}))]
fn a_schema_in_other_words_breaks_nobody(#[case] now: Value) {
    let q = json!({ "type": ["string", "null"], "enum": ["a", "b", null] });
    let tool =
        |it: &Value| json!({ "inputSchema": { "properties": { "q": it }, "$defs": { "Q": q } } });
    assert_eq!(
        changes(tool(&q), tool(&now)),
        "Its definition changed in a part that is not compared."
    );
}

#[rstest]
#[case(json!({"description": "A."}), json!({"description": "A."}), "")]
#[case(json!({"description": "A."}), json!({"description": "B."}), "Its description or title was reworded.")]
#[case(json!({"annotations": {"readOnlyHint": true}}), json!({}), "! readOnlyHint was true, and is not set.")]
#[case(json!({}), json!({"annotations": {"readOnlyHint": true}}), "readOnlyHint was not set, and is true.")]
#[case(json!({"annotations": {"destructiveHint": false}}), json!({"annotations": {"destructiveHint": true}}), "! destructiveHint was false, and is true.")]
#[case(json!({}), json!({"annotations": {"destructiveHint": true}}), "destructiveHint was not set, and is true.")]
#[case(json!({}), json!({"execution": {"taskSupport": "required"}}), "! It can now be called only as a task.")]
#[case(json!({"outputSchema": {}}), json!({}), "! Its outputSchema was removed.")]
#[case(json!({"outputSchema": {"required": ["a"]}}), json!({"outputSchema": {"required": ["b"]}}), "! The output a was removed. The output b is new, and required.")]
#[case(json!({"outputSchema": {"required": ["a"]}}), json!({"outputSchema": {"properties": {"a": {"type": "string"}}}}), "! The output a is no longer required. The output a was any type, and is string.")]
fn a_tool_that_promises_less_breaks_callers(
    #[case] then: Value,
    #[case] now: Value,
    #[case] told: &str,
) {
    assert_eq!(changes(then, now), told);
}

#[test]
fn a_tool_is_removed_only_from_a_whole_list() {
    let [then, mut now] = ["a", "b"].map(|name| list(&[json!({ "name": name })]));
    let kinds = |now: &ToolList| {
        Vec::from_iter(
            then.changes_to(now)
                .iter()
                .map(|it| (it.kind, it.breaks_callers)),
        )
    };
    assert_eq!(
        kinds(&now),
        [(ChangeKind::Removed, true), (ChangeKind::Added, false)]
    );
    now.is_complete = false;
    assert_eq!(kinds(&now), [(ChangeKind::Added, false)]);
}
