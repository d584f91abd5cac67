//! MCP over a transport: the handshake, paging, calls, discovery and the sign-in. A `Session` builds
//! requests that are valid for the revision in use, and sends them to the endpoint.

pub mod answer;
pub mod call;
pub mod discovery;
pub mod handshake;
pub mod list;
pub mod mirror;
pub mod newcomer;
pub mod sign_in;

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Value, json};

use self::answer::{Stopped, accepted, result_of};
use self::sign_in::attempt::{Attempt, Redirects};
use self::sign_in::authenticator::Authenticator;
use self::sign_in::ledger::Ledger;
use crate::model::http::form::{log_exposure, log_quirks};
use crate::model::http::reply::{Question, Reply, StreamUntil};
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::options::{CLIENT_NAME, CLIENT_VERSION};
use crate::model::request_error::{NoReply, RequestError};
use crate::model::revision::Revision;
use crate::model::rpc::METHOD_NOT_FOUND;
use crate::model::seen::{ReplyTo, SessionEvent};
use crate::transport::http::Transport;

/// A server may ask for any wait before its stream is resumed.
const LONGEST_RETRY: Duration = Duration::from_secs(5);
/// What a refusal says, in lower case, if the server does not know the session.
const OF_A_SESSION: [&str; 2] = ["session", "not initialized"];

pub struct Session<'a> {
    pub transport: &'a mut Transport,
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
    pub authenticator: Option<Authenticator>,
    /// What the sign-ins have got at each issuer.
    pub ledger: Ledger,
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
    pub fn new(transport: &'a mut Transport, endpoint: Link) -> Self {
        Self {
            transport,
            endpoint,
            revision: None,
            instructions: String::new(),
            greeted_at: 0,
            offers_tools: None,
            authenticator: None,
            ledger: Ledger::default(),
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

    pub async fn request(
        &mut self,
        method: &'static str,
        params: Value,
    ) -> Result<Value, RequestError> {
        let request = self.next_request(method, params);
        let reply = self.send(&request, Redirects::Followed).await;
        let mut reply = self.accept(reply, &request)?;
        if method == "initialize" {
            self.session_id = reply.headers.get("mcp-session-id").cloned();
            // Only an owner's session can open anything.
            let id = self.session_id.as_ref().and_then(|it| it.to_str().ok());
            if let Some(id) = id.filter(|_| self.transport.limits().is_the_owners()) {
                self.transport.credentials.secrets.learn(id);
            }
            log_exposure(&reply, "Mcp-Session-Id", &mut self.transport.log);
        }
        reply = self.finish(&request, reply).await?;
        self.spent_at_result = self.transport.spent();
        self.questions.append(&mut reply.questions);
        let result = result_of(reply, self.last_id, method, &mut self.transport.log);
        self.answer_questions().await.and(result)
    }

    async fn reply_to(
        &mut self,
        request: &Request,
        redirects: Redirects,
    ) -> Result<Reply, RequestError> {
        let reply = self.send(request, redirects).await;
        let reply = self.accept(reply, request)?;
        self.finish(request, reply).await
    }

    /// For an error after the handshake.
    pub fn stop_after(&mut self, error: RequestError, method: &'static str) -> Stopped {
        // A tester's handshake may have had a credential, so its sign-in tells of this.
        if let RequestError::Auth(demand) = &error
            && !self.transport.limits().is_the_owners()
        {
            let reply = (&**demand).into();
            self.transport
                .log
                .see(SessionEvent::LateDemand { method, reply });
        }
        error.into()
    }

    pub fn is_signed_in(&self) -> bool {
        self.authenticator
            .as_ref()
            .is_some_and(Authenticator::is_signed_in)
    }

    /// Getting in has failed, and the cause is on record.
    pub fn is_shut_out(&self) -> bool {
        self.authenticator
            .as_ref()
            .is_some_and(Authenticator::is_shut_out)
    }

    pub fn has_id(&self) -> bool {
        self.session_id.is_some()
    }

    /// Forgets the session, so that a handshake starts another.
    pub fn forget(&mut self) {
        (self.revision, self.session_id, self.is_lost) = (None, None, false);
        self.questions.clear();
    }

    pub async fn notify(&mut self, method: &'static str) -> Result<Reply, RequestError> {
        let message = json!({ "jsonrpc": "2.0", "method": method });
        let request = self.post(method, &message, StreamUntil::Headers);
        let reply = self.send(&request, Redirects::Followed).await;
        let reply = self.accept(reply, &request)?;
        self.answer_questions().await.map(|()| reply)
    }

    /// Whether the server has ended the session, so that nothing more may be sent in it.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    async fn send(&mut self, request: &Request, redirects: Redirects) -> Result<Reply, NoReply> {
        let mut attempt = Attempt {
            transport: self.transport,
            ledger: &mut self.ledger,
            endpoint: &mut self.endpoint,
            request,
            redirects,
        };
        match &mut self.authenticator {
            Some(authenticator) => Box::pin(authenticator.send(&mut attempt)).await,
            None => attempt.send().await,
        }
    }

    fn accept(
        &mut self,
        reply: Result<Reply, NoReply>,
        request: &Request,
    ) -> Result<Reply, RequestError> {
        let refusal = match accepted(reply) {
            Err(RequestError::Rejected(refusal)) if !request.is_an_experiment => refusal,
            other => return other,
        };
        let method = request.rpc.unwrap_or_default();
        // Clients never get to see an error that comes in a form that they cannot read.
        if refusal.status == 200 {
            log_quirks(&refusal, ReplyTo::Method(method), &mut self.transport.log);
        }
        let is_gone = self.session_id.is_some() && refusal.status == 404;
        let is_in_session = self.revision.is_some() && !self.is_stateless();
        if !is_in_session || !(is_gone || blames_the_session(&refusal) && refusal.status < 500) {
            return Err(RequestError::Rejected(refusal));
        }
        self.is_lost = is_gone;
        let (reply, had_an_id) = ((&*refusal).into(), self.session_id.is_some());
        self.transport.log.see(SessionEvent::SessionUnknown {
            method,
            reply,
            had_an_id,
        });
        Err(RequestError::Explained(refusal))
    }

    /// Reads a stream to its response. A server may wait in it for the answer to a question, or close
    /// it after an event with an id, for the client to come back to it.
    async fn finish(&mut self, first: &Request, mut reply: Reply) -> Result<Reply, RequestError> {
        let method = first.rpc.unwrap_or_default();
        loop {
            if reply.is_paused {
                self.questions.append(&mut reply.questions);
                self.answer_questions().await?;
                let more = self.transport.read_on(first, reply, &self.endpoint).await;
                reply = self.accept(more, first)?;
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
            reply = match self.accept(next, first) {
                Err(RequestError::Rejected(refusal)) => {
                    let status = refusal.status;
                    self.transport
                        .log
                        .see(SessionEvent::NotResumed { method, status });
                    return Err(RequestError::Explained(refusal));
                }
                other => other?,
            };
        }
    }

    /// A ping during the handshake waits until the revision is known. Only a demand for auth is
    /// trouble, because it forbids what would follow.
    async fn answer_questions(&mut self) -> Result<(), RequestError> {
        let has_sessions = self.revision.is_some() && !self.is_stateless();
        while has_sessions
            && self.transport.has_room()
            && let Some(Question { id, is_a_ping }) = self.questions.pop()
        {
            let message = match is_a_ping {
                true => json!({ "jsonrpc": "2.0", "id": id, "result": {} }),
                // A probe has no request to spare for what it never offered.
                false if !self.transport.limits().is_the_owners() => continue,
                false => {
                    let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
                    json!({ "jsonrpc": "2.0", "id": id, "error": error })
                }
            };
            let request = self.post("ping", &message, StreamUntil::Headers);
            let reply = self
                .transport
                .send(&request, &self.endpoint, Reach::Endpoint)
                .await;
            if let Err(demand @ RequestError::Auth(_)) = accepted(reply) {
                return Err(demand);
            }
        }
        Ok(())
    }

    /// Ends the session, as a courtesy. Servers may refuse, so the reply gives no finding.
    pub async fn close(&mut self) {
        let is_open = self.session_id.is_some() && self.revision.is_some() && !self.is_lost;
        if is_open && self.transport.has_room() {
            let request = self.signed(Method::DELETE, StreamUntil::Headers);
            let _ = self
                .transport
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
