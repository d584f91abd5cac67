//! A tool's schemas, with the faults that its findings tell of.

use coldconnect_golden::Code;
use serde_json::{Value, json};

use super::names::Names;
use super::replay::fields::apply;
use super::source::Found;

const MOST_INPUTS: usize = 20;

fn text(what: &str) -> Value {
    json!({ "type": "string", "description": what })
}

/// An object with one required text.
pub(super) fn sound(name: &str, what: &str) -> Value {
    json!({ "type": "object", "properties": { name: text(what) }, "required": [name] })
}

/// Gives a sound definition's schemas their faults.
pub(super) fn add_faults(definition: &mut Value, findings: &[Found], names: &Names) {
    let find = |code| findings.iter().find(|found| found.code() == Some(code));
    if let Some(found) = find(Code::ToolInputsUnclear) {
        definition["inputSchema"] = with_unclear_inputs(found, names);
    } else if find(Code::ToolFailed)
        .or(find(Code::ToolOutputWrong))
        .is_some()
    {
        // A probe calls such a tool first, and cannot put its failure down to the arguments.
        definition["inputSchema"] = json!({ "type": "object", "properties": {} });
    }
    let is_about_output = find(Code::ToolOutputWrong).or(find(Code::ToolSchemaUnusable));
    if find(Code::ToolOutputUnclear).is_some() && is_about_output.is_none() {
        apply(definition, &("/outputSchema".into(), None));
    }
    if let Some(found) = find(Code::ToolSchemaUnusable) {
        make_unusable(definition, found, names);
    }
    if let Some(found) = find(Code::ToolSchemaUnportable) {
        make_unportable(&mut definition["inputSchema"], found, names);
    }
    if let Some(found) = find(Code::ToolSchemaInvalid) {
        make_invalid(definition, found);
    }
}

fn with_unclear_inputs(found: &Found, names: &Names) -> Value {
    let mut inputs = Vec::from_iter(found.names().take(MOST_INPUTS).map(|name| names.key(name)));
    if inputs.is_empty() {
        inputs.push("name".into());
    }
    let properties = inputs
        .iter()
        .map(|name| (name, json!({ "type": "string" })));
    json!({ "type": "object", "properties": Value::from_iter(properties), "required": inputs })
}

/// The evidence shows the keyword at fault, as `"keyword": value`.
fn make_unusable(definition: &mut Value, found: &Found, names: &Names) {
    let shown = found.evidence.map_or("", |evidence| &evidence.body);
    let part = serde_json::from_str::<Value>(&format!("{{{shown}}}")).ok();
    let part = part.filter(|_| !shown.is_empty());
    let mut told = found.faults().chain([found.cause()]);
    let side = match told.any(|it| it.starts_with("output-schema")) {
        true => "outputSchema",
        false => "inputSchema",
    };
    match part.as_ref().and_then(|part| part["$schema"].as_str()) {
        // A dialect's name is an identifier, which nobody fetches.
        Some(dialect) if dialect.contains("draft-04") => {
            definition[side]["$schema"] = "http://json-schema.org/draft-04/schema#".into();
        }
        Some(dialect) => definition[side]["$schema"] = names.text(dialect).into(),
        None => {
            if let Some(part) = part.and_then(|part| names.field(&part)) {
                apply(
                    definition,
                    &(format!("/{side}/properties/detail"), Some(part)),
                );
            }
        }
    }
}

/// The detail names each keyword at fault.
fn make_unportable(schema: &mut Value, found: &Found, names: &Names) {
    for keyword in found.names() {
        match (keyword, keyword.strip_prefix("properties/")) {
            (_, Some(name)) => schema["properties"][names.key(name)] = text("A filter."),
            ("anyOf" | "oneOf" | "allOf", _) => schema[keyword] = json!([{ "type": "object" }]),
            ("not", _) => schema[keyword] = json!({ "required": ["never"] }),
            ("enum", _) => {
                schema["properties"]["level"] = json!({ "type": "integer", "enum": [1, 2] })
            }
            ("items", _) => schema["properties"]["tags"] = json!({ "type": "array" }),
            _ => {}
        }
    }
}

/// Each fault's name has the field and its flaw, as in `input-schema.required mistyped`.
fn make_invalid(definition: &mut Value, found: &Found) {
    for (field, flaw) in found.faults().filter_map(|fault| fault.split_once(' ')) {
        let pointer = match field.strip_prefix("input-schema.") {
            Some(key @ ("type" | "properties" | "required")) => format!("/inputSchema/{key}"),
            _ => "/inputSchema".to_owned(),
        };
        let served = match flaw {
            "missing" => None,
            "null" => Some("{null}".into()),
            "unfit" => Some("string".into()),
            "bad-item" => Some(json!([7])),
            _ => Some(7.into()),
        };
        apply(definition, &(pointer, served));
    }
}
