//! Sorts a reply from the endpoint into a result or a kind of trouble.

use std::sync::Arc;

use serde_json::Value;

use crate::model::http::demand::is_demand;
use crate::model::http::form::log_quirks;
use crate::model::http::obstacle::Obstacle;
use crate::model::http::reply::Reply;
use crate::model::log::Log;
use crate::model::request_error::{NoReply, RequestError, Unanswered};
use crate::model::seen::{ReplyTo, SessionEvent};

/// Why the conversation cannot go on. The log tells of it.
#[derive(Debug)]
pub enum Stopped {
    /// This reply demanded auth.
    Auth(Arc<Reply>),
    Blocked,
    Failed,
}

impl From<RequestError> for Stopped {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::Auth(reply) => Self::Auth(reply),
            error if error.is_a_block() => Self::Blocked,
            _ => Self::Failed,
        }
    }
}

/// Lets through a reply that refuses nothing.
pub fn accepted(reply: Result<Reply, NoReply>) -> Result<Reply, RequestError> {
    let reply = reply.map_err(RequestError::NoReply)?;
    if is_demand(&reply) && Obstacle::of(&reply).is_none() {
        Err(RequestError::Auth(Arc::new(reply)))
    } else if !reply.is_success() || reply.rpc_error().is_some() {
        Err(RequestError::Rejected(Arc::new(reply)))
    } else {
        Ok(reply)
    }
}

/// The `result` object that answers the request with this id.
pub fn result_of(
    mut reply: Reply,
    id: &Value,
    method: &'static str,
    log: &mut Log,
) -> Result<Value, RequestError> {
    let is_explained = log_quirks(&reply, ReplyTo::Method(method), log);
    // A client would wait here for ever, and so would the probe at each later step.
    if is_explained && (reply.json.is_none() || reply.arrival.is_left_open) {
        return Err(RequestError::Explained(Arc::new(reply)));
    }
    if let Some(failure) = reply.failure.take().filter(|_| reply.json.is_none()) {
        return Err(RequestError::NoReply(NoReply::Failed(failure)));
    }
    if let Some(flaw) = why_unanswered(&reply, id) {
        return Err(RequestError::Unanswered(Arc::new(reply), flaw));
    }
    let mut message = reply.json.take().unwrap_or_default();
    let mut members = message.as_object().into_iter().flatten();
    if let Some((name, _)) =
        members.find(|(name, _)| !["jsonrpc", "id", "result"].contains(&&***name))
    {
        let name = name.clone();
        log.see(SessionEvent::ExtraMember { method, name });
    }
    Ok(message["result"].take())
}

fn why_unanswered(reply: &Reply, id: &Value) -> Option<Unanswered> {
    const ANSWER: &str = "Answer each request with one JSON-RPC response, on that same request.";
    const ID: &str = "Send the request's id back exactly as it came, in its own type.";
    const VERSION: &str = "Send jsonrpc as the string \"2.0\" in each response.";
    const RESULT: &str = "Send result as an object.";
    let is = |flaw: &str, change, fix| {
        let flaw = flaw.to_owned();
        Some(Unanswered { flaw, change, fix })
    };
    let Some(message) = &reply.json else {
        return match &reply.arrival.json_error {
            _ if reply.body.is_empty() => is("is empty", "response empty", ANSWER),
            Some(error) if reply.first_event.is_some() || !reply.is_event_stream() => is(
                &format!("is not JSON ({error})"),
                "response not-json",
                "Write the response with a JSON library, and let nothing else write to the body.",
            ),
            _ => is("ends without a response", "response empty", ANSWER),
        };
    };
    match (
        message.get("jsonrpc"),
        message.get("id"),
        message.get("result"),
    ) {
        _ if message.is_array() => is("is a list, not one response", "response in-a-list", ANSWER),
        _ if message.is_string() => is(
            "is a string that holds JSON",
            "response as-a-string",
            "Serialise the response once, not twice.",
        ),
        (None, ..) => is(
            "is not JSON-RPC 2.0: jsonrpc is missing",
            "response.jsonrpc missing",
            VERSION,
        ),
        (Some(version), ..) if version != "2.0" => is(
            "is not JSON-RPC 2.0: jsonrpc is not \"2.0\"",
            "response.jsonrpc unfit",
            VERSION,
        ),
        (_, None, _) => is("has no id", "response.id missing", ID),
        (_, Some(Value::Null), _) => is("has a null id", "response.id null", ID),
        (_, Some(Value::String(text)), _) if text.parse::<Value>().is_ok_and(|it| it == *id) => is(
            "carries the request's numeric id as a string",
            "response.id mistyped",
            ID,
        ),
        (_, Some(other), _) if other != id => is(
            "carries another id than the request",
            "response.id unfit",
            ID,
        ),
        (.., None) => is("has no result", "response.result missing", RESULT),
        (.., Some(result)) if !result.is_object() => {
            is("has no result object", "response.result mistyped", RESULT)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(r#"{"jsonrpc":"2.0","id":7,"result":{}}"#, true)]
    #[case(r#"{"jsonrpc":"2.0","id":7,"result":{},"error":null}"#, true)]
    #[case(r#"{"jsonrpc":"2.0","id":"7","result":{}}"#, false)]
    #[case(r#"{"jsonrpc":"2.0","id":7,"result":3}"#, false)]
    #[case(r#"{"id":7,"result":{}}"#, false)]
    #[case("[1]", false)]
    #[case("null", false)]
    #[case("{", false)]
    fn only_a_response_with_the_id_answers(#[case] body: &str, #[case] answers: bool) {
        let result = accepted(Ok(Reply::sample(200, &[], body)))
            .and_then(|r| result_of(r, &7.into(), "tools/list", &mut Log::default()));
        assert_eq!(result.is_ok(), answers);
    }
}
