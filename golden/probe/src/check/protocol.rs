//! Requests that no server can fulfil: an unknown tool, an unknown method and malformed JSON.

use coldconnect_golden::{Area, Check, Code};
use serde_json::json;

use super::caller::{Caller, Stop, call_request};
use super::exchange::{Answer, Exchange};
use super::plan::NO_CALLS;
use crate::journal::Journal;
use crate::mcp::Session;
use crate::tools::Tool;

const UNKNOWN_METHOD: &str = "ccheck/no-such-method";

/// The likeliest to end a server comes last.
pub async fn try_bad_requests(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let unknown = Tool::new(json!({ "name": caller.names.of("no-such-tool") }));
    match unknown.filter(|_| caller.options.makes_calls) {
        Some(tool) => {
            let build = |session: &mut Session| call_request(session, &tool, &json!({}));
            try_one(caller, "A call to an unknown tool", build).await?;
        }
        None => {
            _ = caller
                .notes
                .skip(Area::Robustness, "an unknown tool", None, NO_CALLS)
        }
    }
    let build = |session: &mut Session| session.next_request(UNKNOWN_METHOD, json!({}));
    try_one(caller, "A request with an unknown method", build).await?;
    let build = |session: &mut Session| {
        let mut request = session.next_request("tools/list", json!({}));
        request.body.as_mut().map(String::pop);
        request.rpc = None;
        request
    };
    try_one(caller, MALFORMED, build).await?;
    if caller.options.makes_calls {
        caller.notes.ran(Check::BadRequests, None);
    }
    Ok(())
}

const MALFORMED: &str = "A request of malformed JSON";

async fn try_one(
    caller: &mut Caller<'_, '_>,
    what: &str,
    build: impl Fn(&mut Session) -> crate::net::Request,
) -> Result<(), Stop> {
    let exchange = caller.send(what, None, true, build).await?;
    let journal = caller.journal();
    let status = journal
        .requests
        .get(exchange.request)
        .and_then(|it| it.status);
    // What cannot be parsed has no id to answer, so only the status can refuse it.
    let is_accepted = what == MALFORMED
        && matches!(exchange.answer, Answer::Silence | Answer::Unreadable)
        && matches!(status, Some(202 | 204));
    if exchange.result().is_some() || is_accepted {
        let note = format!("{what} was answered as a success.");
        (journal.find_about(Code::ErrorAsSuccess, what, note, &[&exchange.quote()]))
            .at(exchange.request);
    } else {
        report_breakdown(&exchange, what, None, journal);
    }
    caller.has_survived().await.map(drop)
}

/// Tells of bad input that got a crash or no answer that a client can read.
pub fn report_breakdown(
    exchange: &Exchange,
    what: &str,
    tool: Option<&Tool>,
    journal: &mut Journal,
) {
    let (code, then) = match exchange.answer {
        Answer::Crash => (Code::BadInputCrash, "The server went on working"),
        Answer::Silence => (Code::BadInputHang, "The server went on working"),
        Answer::Unreadable => (Code::ErrorAsSuccess, "Its status was that of a success"),
        _ => return,
    };
    let note = format!("{what} {}. {then}.", exchange.how);
    (journal.find_in(code, tool, what, note, &[&exchange.quote()])).at(exchange.request);
}
