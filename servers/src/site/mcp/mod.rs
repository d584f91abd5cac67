//! The MCP server: Streamable HTTP with sessions, without them, and the transport before it.

mod admission;
mod batch;
mod framing;
mod http_sse;
mod methods;
mod offers;
mod pings;
mod sessions;
mod stateless;
mod streams;

use http::Method;
use serde_json::{Value, json};

pub(super) use self::offers::Tasks;
pub(super) use self::stateless::is_meant as is_stateless;
pub(super) use self::streams::Streams;
use super::Site;
use super::answer::Answer;
use super::incoming::Incoming;

pub(super) const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
pub(super) const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const INTERNAL_ERROR: i64 = -32603;

#[derive(Default)]
pub(super) struct Memory {
    sessions: sessions::Sessions,
    legacy_stream: Option<tokio::sync::mpsc::Sender<String>>,
}

impl Memory {
    /// The revision that a request speaks, as far as it or its session says.
    pub fn revision_of<'a>(&'a self, request: &'a Incoming) -> Option<&'a str> {
        (request.header("mcp-protocol-version"))
            .or_else(|| self.sessions.revision_of(request))
            .or(request.json["params"]["protocolVersion"].as_str())
    }
}

/// A JSON-RPC error.
struct Failure {
    code: i64,
    message: String,
    data: Option<Value>,
}

impl Failure {
    fn new(code: i64, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            data: None,
        }
    }

    /// As an HTTP error, for a request that never reaches its method.
    fn refuse(self, status: u16, request: &Incoming) -> Answer {
        Answer::rpc(status, &reply_to(request, Err(self)))
    }
}

fn reply_to(request: &Incoming, outcome: Result<Value, Failure>) -> Value {
    let mut reply = json!({ "jsonrpc": "2.0", "id": request.json["id"] });
    match outcome {
        Ok(result) => reply["result"] = result,
        Err(Failure {
            code,
            message,
            data,
        }) => {
            reply["error"] = json!({ "code": code, "message": message });
            if let Some(data) = data {
                reply["error"]["data"] = data;
            }
        }
    }
    reply
}

impl Site {
    pub(super) fn mcp(&self, request: &Incoming, memory: &mut Memory) -> Answer {
        let transport = &self.config.transport;
        if transport.legacy_sse {
            return self.http_sse(request, memory);
        }
        if let Some(refusal) = admission::refuse_a_foreign_origin(request) {
            return refusal;
        }
        if request.method == Method::DELETE && self.keeps_sessions() {
            return (self.refuse_the_version(request))
                .unwrap_or_else(|| memory.sessions.end(request));
        }
        if let Some(resumed) = self.resume(request) {
            return resumed;
        }
        let has_a_stream = self.config.offers.get_stream && !stateless::is_meant(request);
        if request.method == Method::GET && has_a_stream {
            let unknown = || memory.sessions.refusal_of(request);
            return (self.refuse_the_version(request))
                .or_else(|| self.keeps_sessions().then(unknown)?)
                .unwrap_or_else(|| Self::get_stream(request));
        }
        if request.method != Method::POST {
            let allowed = match (has_a_stream, self.keeps_sessions()) {
                (true, true) => "GET, POST, DELETE",
                (true, false) => "GET, POST",
                (false, true) => "POST, DELETE",
                (false, false) => "POST",
            };
            return Answer::empty(405).header("allow", allowed);
        }
        if self.takes_as_a_batch(request) {
            return self.batch(request, memory);
        }
        if let Some(refusal) = admission::refuse_unreadable(request) {
            return refusal;
        }
        if transport.stateless_versions().next().is_some()
            && (stateless::is_meant(request) || transport.session_versions().next().is_none())
        {
            self.stateless(request)
        } else {
            self.with_sessions(request, &mut memory.sessions)
        }
    }
}

/// Whether the message asks for a reply, unlike a notification or a reply of the client's own.
fn is_request(request: &Incoming) -> bool {
    request.rpc_method().is_some() && request.json.get("id").is_some()
}
