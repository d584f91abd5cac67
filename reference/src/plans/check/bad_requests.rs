//! Requests that no server can fulfil: an unknown tool, an unknown method and malformed JSON.

use coldconnect_golden::{Area, Check};
use serde_json::json;

use super::callable::NO_CALLS;
use super::caller::{Caller, Stop};
use crate::findings::calls::bad_request;
use crate::model::http::request::Request;
use crate::model::tools::tool::Tool;
use crate::session::Session;

pub const UNKNOWN_METHOD: &str = "ccheck/no-such-method";

/// The likeliest to end a server comes last.
pub async fn try_bad_requests(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let unknown = Tool::new(json!({ "name": caller.names.of("no-such-tool") }));
    match unknown.filter(|_| caller.options.makes_calls) {
        Some(tool) => {
            let build = |session: &mut Session| session.call_request(&tool, &json!({}));
            try_one(caller, "unknown-tool", "A call to an unknown tool", build).await?;
        }
        None => {
            _ = caller
                .record
                .skip(Area::Robustness, "an unknown tool", None, NO_CALLS)
        }
    }
    let build = |session: &mut Session| session.next_request(UNKNOWN_METHOD, json!({}));
    try_one(
        caller,
        "unknown-method",
        "A request with an unknown method",
        build,
    )
    .await?;
    let build = |session: &mut Session| {
        let mut request = session.next_request("tools/list", json!({}));
        request.body.as_mut().map(String::pop);
        request.rpc = None;
        request
    };
    // On stdio a client must write nothing but messages, so no server has to bear this.
    if !caller.session.is_of_a_command() {
        try_one(caller, MALFORMED, "A request of malformed JSON", build).await?;
    }
    if caller.options.makes_calls {
        caller.record.ran(Check::BadRequests, None);
    }
    Ok(())
}

const MALFORMED: &str = "malformed-json";

async fn try_one(
    caller: &mut Caller<'_, '_>,
    kind: &'static str,
    what: &str,
    build: impl Fn(&mut Session) -> Request,
) -> Result<(), Stop> {
    let exchange = caller.send(what, None, Some(kind), build).await?;
    (caller.findings()).add(bad_request(kind, what, &exchange, kind == MALFORMED));
    caller.has_survived().await.map(drop)
}
