//! Calls one tool, and holds the result to the tool's own word.

use coldconnect_golden::{Call, Code};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::answer::{Halt, Trouble};
use super::mirror::mirrored_headers;
use super::session::Session;
use crate::journal::secrets::{mask_texts, masked_name};
use crate::journal::{Entry, Journal, response, shown};
use crate::shapes;
use crate::tools::{Arguments, Fit, Tool, fit, may_be_about_arguments};

const MAX_QUOTED_ERROR_CHARS: usize = 2_000;
pub const INVALID_PARAMS: i64 = -32602;

pub async fn call_tool(
    session: &mut Session<'_>,
    tool: &Tool,
    arguments: Arguments,
    calls: &mut Vec<Call>,
) -> Result<(), Halt> {
    let mirrored = match session.is_stateless() {
        true => mirrored_headers(tool, &arguments.values),
        false => HeaderMap::new(),
    };
    let spent_before = session.gate.spent();
    let answer = session
        .call(
            json!({ "name": tool.name, "arguments": arguments.values }),
            mirrored,
        )
        .await;
    let was_sent = session.gate.spent() > spent_before;

    let is_stateless = session.is_stateless();
    let journal = &mut session.gate.journal;
    let (response, ending) = match answer {
        Ok(result) => {
            if has_the_shape_of_a_result(&result, is_stateless, journal) {
                check_result(tool, &arguments, &result, journal);
            }
            (result, Ok(()))
        }
        Err(trouble) => {
            if !trouble.explain("tools/call", journal) && was_sent {
                report_trouble(tool, &arguments, &trouble, journal);
            }
            let error = trouble.reply().and_then(|reply| reply.rpc_error().cloned());
            (
                error.unwrap_or_default(),
                Err(trouble.into_late_halt("tools/call", journal)),
            )
        }
    };
    if was_sent {
        // They come from the schema's defaults and examples, so they are the server's text too.
        let mut arguments = arguments.values;
        mask_texts(&mut arguments);
        calls.push(Call {
            tool: masked_name(&tool.name).into_owned(),
            arguments,
            response: response::for_the_report(response),
        });
    }
    ending
}

pub fn has_the_shape_of_a_result(
    result: &Value,
    is_stateless: bool,
    journal: &mut Journal,
) -> bool {
    let mut deviations = shapes::deviations("call-result", result);
    if is_stateless {
        // This revision lets structured content be any value, and a result ask for more input.
        let is_final = result["resultType"] != "input_required";
        deviations.retain(|it| is_final && it.place != "structuredContent");
        deviations.extend(shapes::deviations("stateless-call-result", result));
    }
    if !deviations.is_empty() {
        shapes::report(
            journal,
            Code::ResultInvalid,
            "the result of tools/call",
            &deviations,
            &[],
        );
    }
    deviations.is_empty()
}

fn report_trouble(tool: &Tool, arguments: &Arguments, trouble: &Trouble, journal: &mut Journal) {
    let may_be_ours = match trouble {
        Trouble::Rejected(reply) => match reply.rpc_error() {
            Some(error) => {
                let message = error["message"].as_str().unwrap_or_default();
                may_be_about_arguments(arguments, message, error["code"] == INVALID_PARAMS)
            }
            None => {
                matches!(reply.status, 400 | 404 | 422)
                    && may_be_about_arguments(arguments, reply.excerpt(), false)
            }
        },
        _ => false,
    };
    let entry = report_failure(
        &tool.name,
        tool.description(),
        may_be_ours,
        &trouble.summary(),
        trouble.excerpt(),
        journal,
    );
    if matches!(trouble, Trouble::Unanswered(..)) {
        trouble.advise(entry);
    }
}

/// `outcome` ends a sentence that starts with "A call".
pub fn report_failure<'a>(
    tool: &str,
    description: &str,
    may_be_ours: bool,
    outcome: &str,
    error: &str,
    journal: &'a mut Journal,
) -> &'a mut Entry {
    let (code, note) = match may_be_ours {
        true => (
            Code::ToolInconclusive,
            format!("A call {outcome}. Its arguments had to be guessed, so the tool may be sound."),
        ),
        false => (
            Code::ToolFailed,
            format!("A call with valid arguments {outcome}."),
        ),
    };
    let error = shown(error, MAX_QUOTED_ERROR_CHARS);
    let entry = journal.find_in_tool(code, tool, note, &[description, &error]);
    match may_be_ours {
        true => entry.fix("Mark each input that the tool needs as required, and give it a working value under examples."),
        false => entry.fix("Read the tool's error and the server's log, and repair what the tool depends on."),
    }
}

fn check_result(tool: &Tool, arguments: &Arguments, result: &Value, journal: &mut Journal) {
    if result["isError"] == true {
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        let may_be_ours = may_be_about_arguments(arguments, text, false);
        report_failure(
            &tool.name,
            tool.description(),
            may_be_ours,
            "gave a result marked isError",
            text,
            journal,
        );
    } else {
        check_output(tool, result, journal);
    }
}

/// False where the schema could not be applied.
pub fn check_output(tool: &Tool, result: &Value, journal: &mut Journal) -> bool {
    // A result that asks the client for more input is not the tool's output yet.
    let is_final = result["resultType"]
        .as_str()
        .is_none_or(|kind| kind == "complete");
    let Some(schema) = tool.output_schema().filter(|_| is_final) else {
        return true;
    };
    let quotes = [tool.description()];
    match result
        .get("structuredContent")
        .map(|content| fit(schema, content))
    {
        None => {
            let note = "The tool has an outputSchema, but its result has no structuredContent.";
            (journal.find_in_tool(Code::ToolOutputWrong, &tool.name, note, &quotes))
                .fix("Return structuredContent with each result, or remove the outputSchema.")
                .measured("call-result.structuredContent missing");
        }
        Some(Fit::Breaks(how)) => {
            let note = format!("The result breaks the tool's outputSchema: {how}.");
            (journal.find_in_tool(Code::ToolOutputWrong, &tool.name, note, &quotes))
                .measured("call-result.structuredContent unfit")
                .summing_up(&how);
        }
        Some(Fit::Fits) => {}
        Some(Fit::Unknown) => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(json!({"structuredContent": {"size": 3}}), None)]
    #[case(json!({"resultType": "input_required"}), None)]
    #[case(json!({"structuredContent": {"size": "3"}}), Some("tool-output-wrong"))]
    #[case(json!({"content": []}), Some("tool-output-wrong"))]
    #[case(json!({"isError": true, "content": 5}), Some("tool-failed"))]
    fn holds_a_result_to_the_output_schema(#[case] result: Value, #[case] expected: Option<&str>) {
        let schema = json!({"type": "object", "properties": {"size": {"type": "integer"}}});
        let entry = json!({"name": "get_size", "inputSchema": {"type": "object"}, "outputSchema": schema, "annotations": {"readOnlyHint": true}});
        let tools = [Tool::new(entry).unwrap()];
        let (tool, arguments) = crate::tools::choose(&tools).unwrap();
        let mut journal = Journal::default();
        check_result(tool, &arguments, &result, &mut journal);
        assert_eq!(journal.codes().first().copied(), expected);
    }
}
