//! One request with all that came back on its stream, less the data that a result carries.

use std::sync::Arc;

use http::header::HeaderValue;
use serde_json::Value;

use super::http::reply::Reply;
use super::http::request::Request;
use super::revision::Revision;
use super::rpc::CAPABILITIES_KEY;

/// The members of a result that may be large, and that no rule on messages reads.
const DATA: [&str; 10] = [
    "completion",
    "content",
    "contents",
    "messages",
    "prompts",
    "resourceTemplates",
    "resources",
    "result",
    "structuredContent",
    "tools",
];

pub struct Transcript {
    /// None until the handshake has settled it.
    pub revision: Option<Revision>,
    /// What the server had declared by then.
    pub capabilities: Arc<Value>,
    /// Null where it is no JSON, as for a GET.
    pub sent: Value,
    pub is_a_get: bool,
    pub is_wrong_on_purpose: bool,
    pub session: Option<HeaderValue>,
    pub status: u16,
    pub has_a_body: bool,
    pub echoes_a_credential: bool,
    pub is_a_stream: bool,
    pub has_ended: bool,
    /// Null where none came.
    pub response: Value,
    pub notices: Vec<Value>,
    /// How many of them came before the response.
    pub early: usize,
    pub event_ids: Vec<String>,
}

impl Transcript {
    pub fn new(
        request: &Request,
        reply: &Reply,
        revision: Option<Revision>,
        capabilities: Arc<Value>,
    ) -> Self {
        let session =
            (request.headers.get("mcp-session-id")).or(reply.headers.get("mcp-session-id"));
        Self {
            revision,
            capabilities,
            sent: request.message(),
            is_a_get: request.method == http::Method::GET,
            is_wrong_on_purpose: request.expects_refusal,
            session: session.cloned(),
            status: reply.status,
            has_a_body: !reply.body.is_empty(),
            echoes_a_credential: reply.echoes_a_credential,
            is_a_stream: reply.is_event_stream() || reply.arrival.is_of_a_process,
            has_ended: reply.arrival.has_ended,
            response: reply.json.as_ref().map_or(Value::Null, outline),
            notices: reply.notices.clone(),
            early: reply.arrival.early.unwrap_or(reply.notices.len()),
            event_ids: reply.arrival.event_ids.clone(),
        }
    }

    pub fn method(&self) -> &str {
        self.sent["method"]
            .as_str()
            .unwrap_or(if self.is_a_get { "a GET" } else { "a request" })
    }

    pub fn meta(&self) -> &Value {
        &self.sent["params"]["_meta"]
    }

    /// The capabilities that the request declared.
    pub fn declared(&self) -> &Value {
        &self.meta()[CAPABILITIES_KEY]
    }
}

fn outline(response: &Value) -> Value {
    let member = |(key, value): (&String, &Value)| {
        let value = match value.as_object().filter(|_| key == "result") {
            Some(result) => Value::from_iter(result.iter().map(|(key, value)| {
                (
                    key.clone(),
                    if DATA.contains(&&**key) {
                        Value::Null
                    } else {
                        value.clone()
                    },
                )
            })),
            None => value.clone(),
        };
        (key.clone(), value)
    };
    (response.as_object()).map_or(Value::Null, |it| Value::from_iter(it.iter().map(member)))
}
