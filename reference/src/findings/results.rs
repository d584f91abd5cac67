//! Holds the result of a valid call to the tool's own word.

use coldconnect_golden::{Code, Severity};
use serde_json::Value;

use super::draft::Draft;
use super::list::Findings;
use super::{errors, fields};
use crate::model::exchange::{Answer, Exchange};
use crate::model::request_error::RequestError;
use crate::model::rpc::INVALID_PARAMS;
use crate::model::text::shown;
use crate::model::tools::arguments::Arguments;
use crate::model::tools::blame::may_be_about_arguments;
use crate::model::tools::schema::{Fit, fit};
use crate::model::tools::tool::Tool;
use crate::model::{error_text, shapes, words};

const MAX_QUOTED_ERROR_CHARS: usize = 2_000;

/// None where the result has the shape that the specification gives it.
fn misshapen(result: &Value, is_stateless: bool) -> Option<Draft> {
    let mut deviations = shapes::deviations("call-result", result);
    if is_stateless {
        // This revision lets structured content be any value.
        deviations.retain(|it| it.place != "structuredContent");
        deviations.extend(shapes::deviations("stateless-call-result", result));
    }
    (!deviations.is_empty()).then(|| fields::of_a_result("tools/call", &deviations))
}

/// A tester calls many tools, and a baseline that excuses one must not excuse the next.
pub fn misshapen_in(tool: &Tool, result: &Value, is_stateless: bool) -> Option<Draft> {
    misshapen(result, is_stateless).map(|it| it.in_tool(&tool.name))
}

/// The tool's `outputSchema` could not be applied.
pub struct Unapplied;

pub fn wrong_output(tool: &Tool, result: &Value) -> Result<Option<Draft>, Unapplied> {
    // A result that asks the client for more input is not the tool's output yet.
    let is_final = (result["resultType"].as_str()).is_none_or(|kind| kind == "complete");
    let Some(schema) = tool.output_schema().filter(|_| is_final) else {
        return Ok(None);
    };
    let draft = match result.get("structuredContent").map(|it| fit(schema, it)) {
        None => {
            let note = "The tool has an outputSchema, but its result has no structuredContent.";
            Draft::measured_as(
                Code::ToolOutputWrong,
                "call-result.structuredContent missing",
                note,
            )
            .fix("Return structuredContent with each result, or remove the outputSchema.")
        }
        Some(Fit::Breaks(how)) => {
            let note = format!("The result breaks the tool's outputSchema: {how}.");
            Draft::measured_as(
                Code::ToolOutputWrong,
                "call-result.structuredContent unfit",
                note,
            )
            .summing_up(&how)
        }
        Some(Fit::Fits) => return Ok(None),
        Some(Fit::Unknown) => return Err(Unapplied),
    };
    Ok(Some(
        draft.in_tool(&tool.name).quoting(&[tool.description()]),
    ))
}

pub fn hidden_failure(tool: &Tool, exchange: &Exchange) -> Draft {
    let note = "The result of a call tells of a failure, and is not marked isError.";
    let draft = of_a_call(Code::ErrorAsSuccess, "valid-call", note, tool, exchange);
    match tells_of_one_item(&exchange.arguments, &exchange.text) {
        true => (draft.severity(Severity::Low))
            .remark("A tool that takes a list may report on each item, so this may be meant."),
        false => draft,
    }
}

/// Whether the text is headed by an item of a list that was sent.
fn tells_of_one_item(arguments: &Value, text: &str) -> bool {
    let inputs = arguments.as_object().into_iter().flat_map(|it| it.values());
    let items = inputs.filter_map(Value::as_array).flatten();
    (items.filter_map(Value::as_str)).any(|it| !it.is_empty() && text.trim_start().starts_with(it))
}

/// A finding that one call shows, with the start of what the tool said.
pub(super) fn of_a_call(
    code: Code,
    cause: &str,
    note: impl Into<String>,
    tool: &Tool,
    exchange: &Exchange,
) -> Draft {
    let draft = Draft::new(code, cause, note).in_tool(&tool.name);
    draft.quoting(&[&exchange.quote()]).at(exchange.request)
}

/// `outcome` ends a sentence that starts with "A call". The last of `quotes` is the error.
pub(super) fn failed_call(
    tool: &str,
    may_be_ours: bool,
    cause: &str,
    outcome: &str,
    quotes: [&str; 2],
) -> Draft {
    let said = error_text::words_of(quotes[1]);
    let is_the_sdks = ["output schema", "output validation", "structured content"]
        .iter()
        .any(|it| words::has_phrase(&said, it));
    let draft = match may_be_ours {
        _ if is_the_sdks => {
            let note = format!("A call {outcome}. The server's own SDK has held the result to the tool's outputSchema, and refused it.");
            Draft::new(Code::ToolOutputWrong, "refused-by-the-sdk", note)
                .fix("Return structuredContent that fits the outputSchema with each result, or remove the outputSchema.")
        }
        true => Draft::new(
            Code::ToolInconclusive,
            cause,
            format!("A call {outcome}. Its arguments had to be guessed, so the tool may be sound."),
        )
        .fix("Mark each input that the tool needs as required, and give it a working value under examples."),
        false => Draft::new(Code::ToolFailed, cause, format!("A call with valid arguments {outcome}."))
            .fix("Read the tool's error and the server's log, and repair what the tool depends on."),
    };
    (draft.in_tool(tool)).quoting(&[quotes[0], &shown(quotes[1], MAX_QUOTED_ERROR_CHARS)])
}

/// For a probe, which has only this call to go by.
pub fn review_only_call(
    tool: &Tool,
    arguments: &Arguments,
    exchange: &Exchange,
    is_stateless: bool,
    findings: &mut Findings,
) {
    let failed = |may_be_ours, error| {
        failed_call(
            &tool.name,
            may_be_ours,
            exchange.cause,
            &exchange.how,
            [tool.description(), error],
        )
    };
    let draft = match (&exchange.error, &exchange.answer) {
        (_, Answer::Unequipped) => None,
        (Some(error), _)
            if errors::explain(error, "tools/call", findings) || !exchange.was_sent =>
        {
            None
        }
        (Some(error @ RequestError::Unanswered(..)), _) => {
            Some(errors::advise(error, failed(false, error.excerpt())))
        }
        (Some(error), _) => Some(failed(blames_arguments(error, arguments), error.excerpt())),
        (None, Answer::Refusal(result)) => misshapen(result, is_stateless).or_else(|| {
            let text = result["content"][0]["text"].as_str().unwrap_or_default();
            Some(failed(may_be_about_arguments(arguments, text, false), text))
        }),
        (None, Answer::Result(result)) => {
            misshapen(result, is_stateless).or_else(|| wrong_output(tool, result).ok().flatten())
        }
        (None, _) => None,
    };
    findings.add(draft);
}

fn blames_arguments(error: &RequestError, arguments: &Arguments) -> bool {
    let RequestError::Rejected(reply) = error else {
        return false;
    };
    match reply.rpc_error() {
        Some(error) => {
            let message = error["message"].as_str().unwrap_or_default();
            may_be_about_arguments(arguments, message, error["code"] == INVALID_PARAMS)
        }
        None => {
            matches!(reply.status, 400 | 404 | 422)
                && may_be_about_arguments(arguments, reply.excerpt(), false)
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(json!({"structuredContent": {"size": 3}}), false)]
    #[case(json!({"resultType": "input_required"}), false)]
    #[case(json!({"structuredContent": {"size": "3"}}), true)]
    #[case(json!({"content": []}), true)]
    fn holds_a_result_to_the_output_schema(#[case] result: Value, #[case] is_wrong: bool) {
        let schema = json!({"type": "object", "properties": {"size": {"type": "integer"}}});
        let tool = Tool::new(json!({"name": "get_size", "outputSchema": schema})).unwrap();
        assert_eq!(
            wrong_output(&tool, &result).ok().unwrap().is_some(),
            is_wrong
        );
    }

    #[rstest]
    #[case(json!({"paths": ["a.txt"]}), "a.txt: Error - no such file", true)]
    #[case(json!({"path": "a.txt"}), "a.txt: Error - no such file", false)]
    #[case(json!({"paths": ["a.txt", ""]}), "Error: no such file a.txt", false)]
    fn a_batch_may_report_on_each_item(
        #[case] arguments: Value,
        #[case] text: &str,
        #[case] does: bool,
    ) {
        assert_eq!(tells_of_one_item(&arguments, text), does);
    }
}
