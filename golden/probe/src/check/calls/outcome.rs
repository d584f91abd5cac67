//! Holds the result of a valid call to the tool's own word.

use coldconnect_golden::{Area, Check, Code};
use serde_json::Value;

use crate::check::caller::Caller;
use crate::check::exchange::Exchange;
use crate::check::plan::Subject;
use crate::check::text::failure;
use crate::mcp::{check_output, has_the_shape_of_a_result};

pub fn has_worked(subject: &Subject, exchange: &Exchange) -> bool {
    exchange.result().is_some() && !is_a_hidden_failure(subject, exchange)
}

pub fn is_a_hidden_failure(subject: &Subject, exchange: &Exchange) -> bool {
    let asks_for_one = || {
        failure::words_of(&exchange.arguments.to_string())
            .iter()
            .any(|it| it == "error")
    };
    failure::is_only_an_error(&exchange.text)
        && !failure::may_report_on_errors(subject.tool)
        && !asks_for_one()
}

pub fn review_result(caller: &mut Caller, subject: &Subject, exchange: &Exchange) {
    let Some(result) = exchange.result() else {
        return;
    };
    let (tool, is_stateless) = (subject.tool, caller.session.is_stateless());
    let journal = caller.journal();
    if is_a_hidden_failure(subject, exchange) {
        let note = "The result of a call tells of a failure, and is not marked isError.";
        (journal.find_in_tool(Code::ErrorAsSuccess, &tool.name, note, &[&exchange.quote()]))
            .at(exchange.request);
    } else if has_the_shape_of_a_result(result, is_stateless, journal) {
        if check_output(tool, result, journal) {
            caller.notes.ran(Check::OutputSchema, Some(tool));
        } else {
            let reason = "The schema cannot be compiled, or would take too long to apply.";
            let what = "its result against its outputSchema";
            (caller.notes).skip_part(Check::OutputSchema, Area::Contract, what, tool, reason);
        }
    }
}

/// A result's structured content, or its text where that is JSON.
pub fn data_of(exchange: &Exchange) -> Value {
    let structured = exchange.result().and_then(|it| it.get("structuredContent"));
    // Python's SDK wraps a text as {"result": text}.
    let is_wrapped_text = |it: &&Value| it["result"] == *exchange.text;
    match structured.filter(|it| !is_wrapped_text(it)) {
        Some(data) => data.clone(),
        None => failure::as_json(&exchange.text).unwrap_or_else(|| exchange.text.as_str().into()),
    }
}
