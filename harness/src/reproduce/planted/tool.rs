//! What a tester's findings say of one tool's definition, and of the lists that it works on.

use coldconnect_golden::Code;
use serde_json::{Value, json};

use crate::reproduce::draft::Draft;
use crate::reproduce::source::Found;

/// The inputs that a tool gets for the changes to pick its calls by.
pub(super) const OPTIONAL: &str = "language";
pub(super) const CHOICE: &str = "order";

const HINTS: [&str; 3] = ["openWorldHint", "destructiveHint", "readOnlyHint"];
const LARGE_BYTES: usize = 110_000;

/// Makes an entry of `tools.extra` fit for the directories, and then gives it its faults.
pub(in crate::reproduce) fn shape(tool: &mut Value, findings: &[Found]) {
    let has = |code| findings.iter().any(|found| found.code() == Some(code));
    if tool.get("result").is_none() {
        match has(Code::ToolFailed) || has(Code::ToolInconclusive) {
            true => {
                tool["result"] = json!({ "content": [{ "type": "text", "text": "The index is down." }], "isError": true })
            }
            false if has(Code::ToolOutputWrong) => tool["output"] = json!({ "summary": 7 }),
            false => tool["output"] = json!({ "summary": "One entry." }),
        }
    }
    let definition = &mut tool["definition"];
    if definition.get("title").is_none() && !has(Code::AnthropicTitleMissing) {
        definition["title"] = "One entry".into();
    }
    if let Some(hints) = definition
        .get_mut("annotations")
        .and_then(Value::as_object_mut)
    {
        hints.entry("destructiveHint").or_insert(false.into());
        hints.entry("openWorldHint").or_insert(false.into());
    }
    // A finding on a faulty schema leaves nothing to add an input to.
    let has_inputs = definition["inputSchema"]["properties"].is_object();
    for found in findings {
        let Some(code) = found.code() else { continue };
        change_the_heading(tool, code, found.note());
        if has_inputs {
            change_the_inputs(&mut tool["definition"]["inputSchema"], code, found.note());
        }
    }
}

fn change_the_heading(tool: &mut Value, code: Code, note: &str) {
    let remove =
        |from: &mut Value, key: &str| drop(from.as_object_mut().map(|it| it.shift_remove(key)));
    let writing = json!({ "readOnlyHint": false, "destructiveHint": true, "openWorldHint": false });
    let has_output = tool.get("output").is_some();
    let definition = &mut tool["definition"];
    let has_hints = definition["annotations"].is_object();
    match code {
        Code::OpenaiDescriptionMissing => remove(definition, "description"),
        Code::OpenaiHintsMissing if has_hints => {
            let hints = &mut definition["annotations"];
            let named = HINTS.into_iter().find(|hint| note.contains(hint));
            // One that is null or mistyped shows the fault already.
            if HINTS.iter().all(|hint| hints[hint].is_boolean()) {
                remove(hints, named.unwrap_or("openWorldHint"));
            }
        }
        Code::OpenaiHintsConflict if has_hints => {
            definition["annotations"]["readOnlyHint"] = true.into();
            definition["annotations"]["destructiveHint"] = true.into();
        }
        Code::AnthropicHintMissing if has_hints => {
            definition["annotations"]["readOnlyHint"] = false.into();
            remove(&mut definition["annotations"], "destructiveHint");
            tool["safe"] = false.into();
        }
        Code::ToolRunsCode | Code::AnthropicMixedTool => {
            definition["description"] = match code {
                Code::ToolRunsCode => {
                    "Runs a shell command on the server. Returns what it printed."
                }
                _ => "Lists, creates or deletes entries. Returns a summary.",
            }
            .into();
            definition["annotations"] = writing;
            tool["safe"] = false.into();
        }
        Code::ResultTooLarge if has_output => {
            (tool["list"], tool["pads_to"]) = ("atlas".into(), LARGE_BYTES.into());
            tool["output"]["entries"] = "{items}".into();
        }
        Code::ReadOnlyWrites => (tool["list"], tool["does"]) = ("visits".into(), "adds".into()),
        _ => {}
    }
}

fn change_the_inputs(schema: &mut Value, code: Code, note: &str) {
    let text = |what: &str| json!({ "type": "string", "description": what });
    let one_of = |choices: &[&str]| json!({ "type": "string", "enum": choices, "description": "One choice." });
    let (name, input) = match code {
        Code::OptionalInputNeeded => (OPTIONAL, text("The summary's language.")),
        Code::AllowedValueRefused => (CHOICE, one_of(&["newest", "oldest"])),
        Code::AnthropicMixedTool => ("action", one_of(&["list", "create", "delete"])),
        Code::ToolRunsCode => ("command", text("The command line.")),
        // The tool has the name that is at fault.
        Code::OpenaiSchemaLimit | Code::AnthropicSchemaLimit if note.starts_with("Its name") => {
            return;
        }
        Code::OpenaiSchemaLimit | Code::AnthropicSchemaLimit if note.contains("root") => {
            match note.contains("not at its root") {
                true => schema["not"] = json!({ "required": ["never"] }),
                false => schema["anyOf"] = json!([{ "type": "object" }]),
            }
            return;
        }
        Code::OpenaiSchemaLimit => (
            "tags",
            json!({ "type": "array", "description": "Some tags." }),
        ),
        Code::AnthropicSchemaLimit => ("filter[group]", text("A filter.")),
        _ => return,
    };
    schema["properties"][name] = input;
}

/// Adds the lists that [`shape`] names, and a tool that shows what a read-only one wrote.
pub(in crate::reproduce) fn add_lists(draft: &mut Draft, extra: &mut Vec<Value>) {
    if draft.has(Code::ResultTooLarge) {
        draft.set(
            "tools.lists.atlas",
            json!([{ "id": "e-1", "summary": "A river near the glacier." }]),
        );
    }
    if draft.has(Code::ReadOnlyWrites) {
        draft.set("tools.lists.visits", json!([]));
        let definition = json!({
            "name": "list_visits",
            "title": "List visits",
            "description": "Lists the visits so far. Returns each with its id.",
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true, "destructiveHint": false, "openWorldHint": false },
        });
        extra.push(json!({ "safe": true, "list": "visits", "output": "{items}", "definition": definition }));
    }
}
