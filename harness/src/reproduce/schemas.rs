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

/// Adds `inputSchema` and `outputSchema` to a definition.
pub(super) fn add(definition: &mut Value, findings: &[Found], names: &Names) {
    let find = |code| findings.iter().find(|found| found.code() == Some(code));
    definition["inputSchema"] = match find(Code::ToolInputsUnclear) {
        Some(found) => with_unclear_inputs(found, names),
        // A probe calls such a tool first, and cannot put its failure down to the arguments.
        None if find(Code::ToolFailed)
            .or(find(Code::ToolOutputWrong))
            .is_some() =>
        {
            json!({ "type": "object", "properties": {} })
        }
        None => json!({
            "type": "object",
            "properties": { "name": text("The full name, in English.") },
            "required": ["name"],
        }),
    };
    let is_about_output = find(Code::ToolOutputWrong).or(find(Code::ToolSchemaUnusable));
    if find(Code::ToolOutputUnclear).is_none() || is_about_output.is_some() {
        definition["outputSchema"] = json!({
            "type": "object",
            "properties": { "summary": text("One sentence.") },
            "required": ["summary"],
        });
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
    let told = found.note().split_once("have no description: ");
    let listed = told.map_or("name", |(_, rest)| rest.split(". ").next().unwrap_or(rest));
    let inputs = listed.trim_end_matches('.').split(", ").take(MOST_INPUTS);
    let inputs = Vec::from_iter(inputs.map(|name| names.key(name)));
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
    let side = match found.note().starts_with("inputSchema") {
        true => "inputSchema",
        false => "outputSchema",
    };
    match part.as_ref().and_then(|part| part["$schema"].as_str()) {
        // A dialect's name is an identifier, which nobody fetches.
        Some(dialect) if dialect.contains("draft-04") => {
            definition[side]["$schema"] = "http://json-schema.org/draft-04/schema#".into();
        }
        Some(dialect) => definition[side]["$schema"] = names.text(dialect).into(),
        None => {
            let part = part.and_then(|part| names.field(&part));
            definition[side]["properties"]["detail"] =
                part.unwrap_or(json!({ "$ref": "#/$defs/Detail" }));
        }
    }
}

fn make_unportable(schema: &mut Value, found: &Found, names: &Names) {
    let (note, sound) = (found.note(), schema.clone());
    let at_the_root = [
        ("anyOf", json!([{ "type": "object" }])),
        ("oneOf", json!([{ "type": "object" }])),
        ("allOf", json!([{ "type": "object" }])),
        ("not", json!({ "required": ["never"] })),
    ];
    for (keyword, value) in at_the_root {
        if note.contains(&format!("{keyword} at its root")) {
            schema[keyword] = value;
        }
    }
    if let Some(name) = found.named().filter(|_| note.contains("property name")) {
        schema["properties"][names.key(name)] = text("A filter.");
    }
    if note.contains("an enum with values") {
        schema["properties"]["level"] = json!({ "type": "integer", "enum": [1, 2] });
    }
    if note.contains("array without items") || *schema == sound {
        schema["properties"]["tags"] = json!({ "type": "array" });
    }
}

/// Each fault's name has the field and its flaw, as in `input-schema.required mistyped`.
fn make_invalid(definition: &mut Value, found: &Found) {
    let by_note = match found.note() {
        note if note.contains("is missing") => "tool.inputSchema missing",
        note if note.contains("properties") => "input-schema.properties mistyped",
        note if note.contains("required") => "input-schema.required mistyped",
        _ => "input-schema.type missing",
    };
    let faults = found
        .faults()
        .chain(found.faults().next().is_none().then_some(by_note));
    for (field, flaw) in faults.filter_map(|fault| fault.split_once(' ')) {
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
