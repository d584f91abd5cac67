//! Holds the result of a valid call to the tool's own word.

use coldconnect_golden::{Area, Check};
use serde_json::Value;

use crate::findings::protocol::offers;
use crate::findings::results;
use crate::model::error_text;
use crate::model::exchange::Exchange;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::Caller;

pub fn review_result(caller: &mut Caller, callable: &Callable, exchange: &Exchange) {
    let Some(result) = exchange.result() else {
        return;
    };
    let (tool, is_stateless) = (callable.tool, caller.session.is_stateless());
    offers::app_result(tool, exchange, caller.findings());
    let draft = if exchange.is_a_hidden_failure(tool) {
        Some(results::hidden_failure(tool, exchange))
    } else if let Some(draft) = results::misshapen_in(tool, result, is_stateless) {
        Some(draft)
    } else if let Ok(draft) = results::wrong_output(tool, result) {
        caller.record.ran(Check::OutputSchema, Some(tool));
        draft
    } else {
        let reason = "The schema cannot be compiled, or would take too long to apply.";
        let what = "its result against its outputSchema";
        (caller.record).skip_part(Check::OutputSchema, Area::Contract, what, tool, reason);
        None
    };
    caller.findings().add(draft);
}

/// A result's structured content, or its text where that is JSON.
pub fn data_of(exchange: &Exchange) -> Value {
    let structured = exchange.result().and_then(|it| it.get("structuredContent"));
    // Python's SDK wraps a text as {"result": text}.
    let is_wrapped_text = |it: &&Value| it["result"] == *exchange.text;
    match structured.filter(|it| !is_wrapped_text(it)) {
        Some(data) => data.clone(),
        None => {
            error_text::as_json(&exchange.text).unwrap_or_else(|| exchange.text.as_str().into())
        }
    }
}
