//! What is refused before any method sees it.

use serde_json::Value;
use url::Url;

use super::{Failure, INVALID_REQUEST, PARSE_ERROR};
use crate::site::answer::Answer;
use crate::site::incoming::Incoming;

/// Hosted assistants, whose own pages may call a server.
const ASSISTANTS: [&str; 2] = ["https://claude.ai", "https://chatgpt.com"];

/// The guard against DNS rebinding. On localhost, a page from any of its ports is the user's own.
pub(super) fn refuse_a_foreign_origin(request: &Incoming) -> Option<Answer> {
    let origin = request.header("origin")?;
    let is_own = Url::parse(origin).is_ok_and(|origin| origin.host() == request.url.host());
    let is_allowed = is_own || ASSISTANTS.contains(&origin) || request.is_waived;
    (!is_allowed)
        .then(|| Failure::new(INVALID_REQUEST, "Origin is not allowed").refuse(403, request))
}

pub(super) fn refuse_unreadable(request: &Incoming) -> Option<Answer> {
    let accepted: Vec<_> = request
        .headers
        .get_all("accept")
        .iter()
        .filter_map(|v| v.to_str().ok())
        .collect();
    let accepted = accepted.join(",").to_lowercase();
    let accepts = |media_type| accepted.contains(media_type) || accepted.contains("*/*");
    let content_type = request
        .header("content-type")
        .unwrap_or_default()
        .to_lowercase();
    let (status, code, message) = if !accepts("application/json") || !accepts("text/event-stream") {
        (
            406,
            INVALID_REQUEST,
            "Accept must list application/json and text/event-stream",
        )
    } else if !content_type.starts_with("application/json") {
        (
            415,
            INVALID_REQUEST,
            "Content-Type must be application/json",
        )
    } else if request.json.is_null() {
        (400, PARSE_ERROR, "The body is not JSON")
    } else if request.json["jsonrpc"] != "2.0" {
        (
            400,
            INVALID_REQUEST,
            "The body is not one JSON-RPC 2.0 message",
        )
    } else if !is_well_formed(&request.json) {
        (
            400,
            INVALID_REQUEST,
            "A message needs a method or a result, and an id is a string or an integer",
        )
    } else {
        return None;
    };
    Some(Failure::new(code, message).refuse(status, request))
}

fn is_well_formed(message: &Value) -> bool {
    let is_an_id = |id: &Value| id.is_string() || id.is_i64() || id.is_u64();
    match message.get("method") {
        Some(method) => method.is_string() && message.get("id").is_none_or(is_an_id),
        None => {
            message.get("error").is_some()
                || (message.get("result").is_some() && is_an_id(&message["id"]))
        }
    }
}
