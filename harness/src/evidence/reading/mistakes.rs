//! Names the usual ways in which output just misses being a report. Whoever reads a probe's
//! output with a JSON parser would fail on each of them, so none is read past.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde::de::IgnoredAny;
use serde_json::Value;

const LOGS_ASIDE: &str = "print only the report, and the rest on standard error";

/// What is likely wrong with `text`, which is not one JSON value.
pub(super) fn of_text(text: &str, error: &serde_json::Error) -> Option<String> {
    let line_of = |is_it: &dyn Fn(&str) -> bool| {
        let place = text.lines().position(|line| is_it(line.trim_start()));
        place.map(|index| index + 1)
    };
    let start = text.trim_start();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut has_a_value = || values.next().is_some_and(|value| value.is_ok());
    let at_fault = (text.lines().nth(error.line().saturating_sub(1)))
        .and_then(|line| line.get(error.column().saturating_sub(1)..))
        .unwrap_or_default();
    let is_at_fault = |starts: &[&str]| starts.iter().any(|it| at_fault.starts_with(it));

    Some(if error.is_data() {
        return None;
    } else if let Some(line) = line_of(&|it| it.contains("```") || it.starts_with("~~~"))
        .filter(|_| !start.starts_with('{') && text.contains('{'))
    {
        format!(
            "it has a Markdown code fence at line {line}; print the JSON alone, with no fence and no words around it, or pass --report text"
        )
    } else if text.contains('\u{1b}') {
        "it holds a terminal's colour codes; turn them off".into()
    } else if text.contains('\0') {
        "it holds zero bytes, as UTF-16 does; write UTF-8".into()
    } else if start.starts_with('{') && has_a_value() {
        match has_a_value() {
            true => format!("it is several JSON values; {LOGS_ASIDE}"),
            false => format!("other text follows the JSON; {LOGS_ASIDE}"),
        }
    } else if !text.contains('{') {
        "it holds no JSON object; prose needs --report text, and a tool's own messages --output-map"
            .into()
    } else if !start.starts_with('{') {
        let line = line_of(&|it| it.contains('{'))?;
        format!(
            "other text comes before the first brace, which is at line {line}; {LOGS_ASIDE}, or pass --report text"
        )
    } else if error.is_eof() {
        "it ends in the middle; flush the output before exiting".into()
    } else if is_at_fault(&["'", "None", "True", "False", "NaN"]) {
        "it is a language's own notation; print it with a JSON encoder".into()
    } else if is_at_fault(&["//", "/*", "#"]) {
        "JSON has no comments".into()
    } else {
        return None;
    })
}

/// Where a report lies within `value`, if `value` is not one itself.
pub(super) fn of_wrapping(value: &Value) -> Option<String> {
    let is_report = |value: &Value| match value {
        Value::String(text) => text.contains("\"schema_version\""),
        _ => value.get("schema_version").is_some(),
    };
    let place = match value {
        Value::String(_) if is_report(value) => "a JSON string".to_owned(),
        Value::Array(items) if items.iter().any(is_report) => "a list".to_owned(),
        Value::Object(fields) if !is_report(value) => {
            let (key, _) = fields.iter().find(|(_, field)| is_report(field))?;
            format!("the key {key:?}")
        }
        _ => return None,
    };
    Some(format!(
        "at the top: the report is inside {place}; print it alone, or unwrap it with --adapter"
    ))
}

/// Each place that breaks the schema, as deep as it lies.
pub(super) fn of_schema(error: &ValidationError) -> Vec<String> {
    // A section may be null, which hides the one bad field behind "none of the schemas".
    if let ValidationErrorKind::AnyOf { context } = error.kind()
        && let Some(errors) = context.first()
    {
        return errors.iter().flat_map(of_schema).collect();
    }
    let path = error.instance_path().to_string();
    let place = if path.is_empty() { "the top" } else { &path };
    let unquoted = error.instance().as_str().map(serde_json::from_str::<Value>);
    let advice = match (error.kind(), unquoted) {
        (ValidationErrorKind::Type { .. }, Some(Ok(value))) if !value.is_string() => {
            "; it is a string, so write it without the quotes"
        }
        _ => "",
    };
    vec![format!("at {place}: {error}{advice}")]
}
