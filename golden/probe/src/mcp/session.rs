//! Builds requests that are valid for the revision in use, and sends them to the endpoint.

use std::time::Duration;

use coldconnect_golden::Code;
use reqwest::Method;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Value, json};

use super::answer::{Trouble, accepted, result_of};
use super::list::METHOD_NOT_FOUND;
use super::revision::Revision;
use crate::form;
use crate::net::{Gate, Link, NoReply, Question, Reach, Reply, Request, StreamUntil};
use crate::options::{CLIENT_NAME, CLIENT_VERSION};
use crate::sign_in::{Admission, Knock, Redirects};

/// A server may ask for any wait before its stream is resumed.
const LONGEST_RETRY: Duration = Duration::from_secs(5);
/// What a refusal says, in lower case, if the server does not know the session.
const OF_A_SESSION: [&str; 2] = ["session", "not initialized"];

pub struct Session<'a> {
    pub gate: &'a mut Gate,
    /// Moves with each followed redirect, so that a hop is paid for once.
    pub endpoint: Link,
    /// Unset until the handshake has settled it.
    pub revision: Option<Revision>,
    /// What the server told its clients' models in the handshake.
    pub instructions: String,
    /// The place in the log of the request that got them.
    pub greeted_at: usize,
    /// None if the capabilities could not be read.
    pub offers_tools: Option<bool>,
    /// Meets each demand for auth on behalf of a server's owner. A probe has none.
    pub admission: Option<Admission>,
    session_id: Option<HeaderValue>,
    is_lost: bool,
    last_id: u64,
    /// The server's requests that are still to be answered.
    questions: Vec<Question>,
    /// How many requests the visit had sent when the last result came.
    pub spent_at_result: usize,
}

pub fn client_info() -> Value {
    json!({ "name": CLIENT_NAME, "version": CLIENT_VERSION })
}

pub fn blames_the_session(refusal: &Reply) -> bool {
    let said = refusal.excerpt().to_lowercase();
    OF_A_SESSION.iter().any(|words| said.contains(words))
}

impl<'a> Session<'a> {
    pub fn new(gate: &'a mut Gate, endpoint: Link) -> Self {
        Self {
            gate,
            endpoint,
            revision: None,
            instructions: String::new(),
            greeted_at: 0,
            offers_tools: None,
            admission: None,
            session_id: None,
            is_lost: false,
            last_id: 0,
            questions: Vec::new(),
            spent_at_result: 0,
        }
    }

    pub fn is_stateless(&self) -> bool {
        self.revision == Some(Revision::STATELESS)
    }

    pub async fn request(&mut self, method: &'static str, params: Value) -> Result<Value, Trouble> {
        let request = self.next_request(method, params);
        let reply = self.send(&request, Redirects::Followed).await;
        let mut reply = self.accept(reply, method)?;
        if method == "initialize" {
            self.session_id = reply.headers.get("mcp-session-id").cloned();
            // Only an owner's session can open anything.
            let id = self.session_id.as_ref().and_then(|it| it.to_str().ok());
            if let Some(id) = id.filter(|_| self.gate.terms().is_the_owners()) {
                self.gate.credentials.secrets.learn(id);
            }
            form::review_exposure(&reply, "Mcp-Session-Id", &mut self.gate.journal);
        }
        reply = self.finish(&request, reply).await?;
        self.spent_at_result = self.gate.spent();
        self.questions.append(&mut reply.questions);
        let result = result_of(reply, self.last_id, method, &mut self.gate.journal);
        self.answer_questions().await.and(result)
    }

    /// Follows no redirect: each hop would be one more call. The session ends after it, so a ping
    /// that came with the response needs no answer.
    pub async fn call(&mut self, params: Value, mirrored: HeaderMap) -> Result<Value, Trouble> {
        let mut request = self.next_request("tools/call", params);
        request.headers.extend(mirrored);
        let reply = self.send(&request, Redirects::Left).await;
        let reply = self.accept(reply, "tools/call")?;
        let reply = self.finish(&request, reply).await?;
        result_of(reply, self.last_id, "tools/call", &mut self.gate.journal)
    }

    /// Sends a request of a tester's own making, and leaves it to the tester to say what the reply
    /// means. It follows no redirect. A signed one is sent again if a new token may get it in.
    pub async fn attempt(&mut self, request: &Request) -> Result<Reply, Trouble> {
        let reply = self.send(request, Redirects::Left).await;
        let mut reply = reply.map_err(Trouble::NoReply)?;
        if reply.is_success() {
            reply = self.finish(request, reply).await?;
        }
        self.questions.append(&mut reply.questions);
        self.answer_questions().await.map(|()| reply)
    }

    /// The id of the latest request.
    pub fn last_id(&self) -> u64 {
        self.last_id
    }

    pub fn is_signed_in(&self) -> bool {
        self.admission.as_ref().is_some_and(Admission::is_signed_in)
    }

    pub fn has_id(&self) -> bool {
        self.session_id.is_some()
    }

    /// Forgets the session, so that a handshake starts another.
    pub fn forget(&mut self) {
        (self.revision, self.session_id, self.is_lost) = (None, None, false);
        self.questions.clear();
    }

    pub async fn notify(&mut self, method: &'static str) -> Result<Reply, Trouble> {
        let message = json!({ "jsonrpc": "2.0", "method": method });
        let request = self.post(method, &message, StreamUntil::Headers);
        let reply = self.send(&request, Redirects::Followed).await;
        let reply = self.accept(reply, method)?;
        self.answer_questions().await.map(|()| reply)
    }

    /// Whether the server has ended the session, so that nothing more may be sent in it.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    async fn send(&mut self, request: &Request, redirects: Redirects) -> Result<Reply, NoReply> {
        let mut knock = Knock {
            gate: self.gate,
            endpoint: &mut self.endpoint,
            request,
            redirects,
        };
        match &mut self.admission {
            Some(admission) => Box::pin(admission.send(&mut knock)).await,
            None => knock.send().await,
        }
    }

    fn accept(&mut self, reply: Result<Reply, NoReply>, method: &str) -> Result<Reply, Trouble> {
        let refusal = match accepted(reply) {
            Err(Trouble::Rejected(refusal)) => refusal,
            other => return other,
        };
        // Clients never get to see an error that comes in a form that they cannot read.
        if refusal.status == 200 {
            form::review_response(&refusal, method, &mut self.gate.journal);
        }
        let is_gone = self.session_id.is_some() && refusal.status == 404;
        let is_in_session = self.revision.is_some() && !self.is_stateless();
        if !is_in_session || !(is_gone || blames_the_session(&refusal) && refusal.status < 500) {
            return Err(Trouble::Rejected(refusal));
        }
        self.is_lost = is_gone;
        let (cause, fix) = match self.session_id {
            Some(_) => (
                "though it carried the Mcp-Session-Id that the handshake gave. The session was lost, as happens between replicas with no affinity, or when a proxy drops the header",
                Code::SessionLost.about().fix,
            ),
            None => (
                "for want of a session, but the handshake's reply had no Mcp-Session-Id. The session was lost on the way",
                "Let Mcp-Session-Id pass through every proxy in both directions, or run without sessions.",
            ),
        };
        let note = format!("{method} was refused with {}, {cause}.", refusal.status);
        (self
            .gate
            .journal
            .find_about(Code::SessionLost, "", note, &[refusal.excerpt()]))
        .fix(fix)
        .measured("session lost");
        Err(Trouble::Explained(refusal))
    }

    /// Reads a stream to its response. A server may wait in it for the answer to a question, or close
    /// it after an event with an id, for the client to come back to it.
    async fn finish(&mut self, first: &Request, mut reply: Reply) -> Result<Reply, Trouble> {
        let method = first.rpc.unwrap_or_default();
        loop {
            if reply.rest.is_some() {
                self.questions.append(&mut reply.questions);
                self.answer_questions().await?;
                let more = self.gate.read_on(first, reply, &self.endpoint).await;
                reply = self.accept(more, method)?;
                continue;
            }
            let id = reply.arrival.last_event_id.as_deref();
            let id = id.filter(|_| reply.json.is_none() && !self.is_stateless());
            let Some(id) = id.and_then(|it| HeaderValue::from_str(it).ok()) else {
                return Ok(reply);
            };
            tokio::time::sleep(reply.arrival.retry.unwrap_or_default().min(LONGEST_RETRY)).await;
            let mut request = self.signed(Method::GET, StreamUntil::RpcResponse);
            request.rpc = Some(method);
            request.headers.insert("last-event-id", id);
            let next = self.send(&request, Redirects::Left).await;
            reply = match self.accept(next, method) {
                Err(Trouble::Rejected(refusal)) => {
                    let note = format!(
                        "The stream for {method} closed before its response, and the GET with Last-Event-ID that resumes it was answered with {}.",
                        refusal.status
                    );
                    (self.gate.journal.find(Code::EventStreamBroken, note, &[])).fix(
                        "Send the response before closing the stream, or let clients resume it with GET.",
                    );
                    return Err(Trouble::Explained(refusal));
                }
                other => other?,
            };
        }
    }

    /// A ping during the handshake waits until the revision is known. Only a demand for auth is
    /// trouble, because it forbids what would follow.
    async fn answer_questions(&mut self) -> Result<(), Trouble> {
        let has_sessions = self.revision.is_some() && !self.is_stateless();
        while has_sessions
            && self.gate.has_room()
            && let Some(Question { id, is_a_ping }) = self.questions.pop()
        {
            let message = match is_a_ping {
                true => json!({ "jsonrpc": "2.0", "id": id, "result": {} }),
                // A probe has no request to spare for what it never offered.
                false if !self.gate.terms().is_the_owners() => continue,
                false => {
                    let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
                    json!({ "jsonrpc": "2.0", "id": id, "error": error })
                }
            };
            let request = self.post("ping", &message, StreamUntil::Headers);
            let reply = self
                .gate
                .send(&request, &self.endpoint, Reach::Endpoint)
                .await;
            if let Err(demand @ Trouble::Auth(_)) = accepted(reply) {
                return Err(demand);
            }
        }
        Ok(())
    }

    /// Ends the session, as a courtesy. Servers may refuse, so the reply gives no finding.
    pub async fn close(&mut self) {
        let is_open = self.session_id.is_some() && self.revision.is_some() && !self.is_lost;
        if is_open && self.gate.has_room() {
            let request = self.signed(Method::DELETE, StreamUntil::Headers);
            let _ = self
                .gate
                .send(&request, &self.endpoint, Reach::Endpoint)
                .await;
        }
    }

    pub fn next_request(&mut self, method: &'static str, mut params: Value) -> Request {
        self.last_id += 1;
        if self.is_stateless() {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": Revision::STATELESS.as_str(),
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let message =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.post(method, &message, StreamUntil::RpcResponse)
    }

    fn post(&self, method: &'static str, message: &Value, until: StreamUntil) -> Request {
        let mut request = self.signed(Method::POST, until);
        let headers = &mut request.headers;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if self.is_stateless() {
            headers.insert("mcp-method", HeaderValue::from_static(method));
        }
        request.body = Some(message.to_string());
        request.rpc = Some(method);
        request
    }

    fn signed(&self, method: Method, until: StreamUntil) -> Request {
        let mut request = Request::new(method, self.headers(), until);
        request.is_signed = true;
        request
    }

    fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        if let Some(revision) = self.revision {
            headers.insert(
                "mcp-protocol-version",
                HeaderValue::from_static(revision.as_str()),
            );
        }
        if let Some(session_id) = &self.session_id {
            headers.insert("mcp-session-id", session_id.clone());
        }
        headers
    }
}
