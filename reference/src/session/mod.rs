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

use std::mem::replace;
use std::sync::Arc;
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
use crate::model::process::Exit;
use crate::model::request_error::{NoReply, RequestError};
use crate::model::revision::Revision;
use crate::model::rpc::{CAPABILITIES_KEY, CLIENT_KEY, VERSION_KEY, response_to};
use crate::model::seen::{ReplyTo, SessionEvent};
use crate::model::transcript::Transcript;
use crate::transport::http::Transport;

/// A server may ask for any wait before its stream is resumed.
const LONGEST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_FAREWELL: Duration = Duration::from_secs(10);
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
    /// The revision to open in, where the server's owner has chosen one.
    pub wanted: Option<Revision>,
    /// Those that the server has declared. Null if they could not be read.
    pub capabilities: Arc<Value>,
    /// The first request since the last result that the server has rejected.
    pub rejected: Option<(Request, Arc<Reply>)>,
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

/// What tells one session from another on the same transport.
#[derive(Default)]
pub struct Standing {
    pub revision: Option<Revision>,
    pub wanted: Option<Revision>,
    pub session_id: Option<HeaderValue>,
    pub capabilities: Arc<Value>,
    pub is_lost: bool,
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
            wanted: None,
            capabilities: Arc::default(),
            rejected: None,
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

    pub fn is_of_a_command(&self) -> bool {
        self.transport.stdio.is_some()
    }

    /// How its process has ended, if it has one that had got past its handshake.
    pub fn exit(&self) -> Option<Arc<Exit>> {
        let is_open = self.session_id.is_some() || self.capabilities.is_object();
        let stdio = self.transport.stdio.as_ref().filter(|_| is_open)?;
        stdio.exit(self.session_id.as_ref())
    }

    pub async fn request(
        &mut self,
        method: &'static str,
        params: Value,
    ) -> Result<Value, RequestError> {
        let request = self.next_request(method, params);
        let reply = self.reply_to(&request, Redirects::Followed).await;
        self.rejected = match &reply {
            Err(RequestError::Rejected(refusal)) => {
                (self.rejected.take()).or(Some((request.clone(), refusal.clone())))
            }
            _ => None,
        };
        let mut reply = reply?;
        self.spent_at_result = self.transport.spent();
        self.questions.append(&mut reply.questions);
        let result = result_of(reply, &request.id, method, &mut self.transport.log);
        self.answer_questions().await.and(result)
    }

    async fn reply_to(
        &mut self,
        request: &Request,
        redirects: Redirects,
    ) -> Result<Reply, RequestError> {
        let reply = self.send(request, redirects).await;
        let ending = match self.accept(reply, request) {
            Ok(reply) if request.until == StreamUntil::RpcResponse => {
                if request.rpc == Some("initialize") {
                    self.take_session_id(request, &reply);
                }
                self.finish(request, reply).await
            }
            other => other,
        };
        let reply = ending.as_ref().map_or_else(RequestError::reply, Some);
        if let Some(reply) = reply.filter(|_| self.transport.limits().is_the_owners()) {
            let revision = self.revision.filter(|_| !request.is_a_guess);
            let transcript = Transcript::new(request, reply, revision, self.capabilities.clone());
            (self.transport.log).see_at(reply.request, Box::new(transcript));
        }
        ending
    }

    fn take_session_id(&mut self, request: &Request, reply: &Reply) {
        let id = reply.headers.get("mcp-session-id");
        // Only an owner's session can open anything.
        let text = id.and_then(|it| it.to_str().ok());
        if let Some(text) = text.filter(|_| self.transport.limits().is_the_owners())
            && !self.is_of_a_command()
        {
            self.transport.credentials.secrets.learn(text);
        }
        if !request.is_an_experiment {
            self.session_id = id.cloned();
            log_exposure(reply, "Mcp-Session-Id", &mut self.transport.log);
        }
    }

    /// Goes on in another session, and gives the one that it leaves.
    pub fn switch_to(&mut self, other: Standing) -> Standing {
        self.questions.clear();
        Standing {
            revision: replace(&mut self.revision, other.revision),
            wanted: replace(&mut self.wanted, other.wanted),
            session_id: replace(&mut self.session_id, other.session_id),
            capabilities: replace(&mut self.capabilities, other.capabilities),
            is_lost: replace(&mut self.is_lost, other.is_lost),
        }
    }

    /// None if the capabilities could not be read.
    pub fn offers(&self, capability: &str) -> Option<bool> {
        (self.capabilities.as_object()).map(|it| it.contains_key(capability))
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

    pub fn id(&self) -> Option<&HeaderValue> {
        self.session_id.as_ref()
    }

    /// Forgets the session, so that a handshake starts another.
    pub fn forget(&mut self) {
        self.close_the_process();
        (self.revision, self.session_id, self.is_lost) = (None, None, false);
        self.questions.clear();
    }

    pub async fn notify(&mut self, method: &'static str) -> Result<Reply, RequestError> {
        let request = self.notification(method);
        let reply = self.reply_to(&request, Redirects::Followed).await?;
        self.answer_questions().await.map(|()| reply)
    }

    pub fn notification(&self, method: &'static str) -> Request {
        let message = json!({ "jsonrpc": "2.0", "method": method });
        self.post(method, &message, StreamUntil::Headers)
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
        if !is_in_session
            || self.is_of_a_command()
            || !(is_gone || blames_the_session(&refusal) && refusal.status < 500)
        {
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
            // A probe has no request to spare for what it never offered.
            if !is_a_ping && !self.transport.limits().is_the_owners() {
                continue;
            }
            let message = response_to(&id, is_a_ping);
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

    /// Ends the session, as a courtesy, and says whether the server has agreed. It need not.
    pub async fn close(&mut self) -> bool {
        let is_open = self.session_id.is_some() && self.revision.is_some() && !self.is_lost;
        if self.close_the_process() || !is_open || !self.transport.has_room() {
            return false;
        }
        self.is_lost = true;
        let mut request = self.signed(Method::DELETE, StreamUntil::Headers);
        request.patience = Some(LONGEST_FAREWELL);
        let reply = self
            .transport
            .send(&request, &self.endpoint, Reach::Endpoint);
        reply.await.is_ok_and(|it| it.is_success())
    }

    /// False where the server is no command.
    fn close_the_process(&mut self) -> bool {
        let stdio = self.transport.stdio.as_mut();
        stdio.map(|it| it.close(self.session_id.as_ref())).is_some()
    }

    /// Moves a request that was built before a restart into the new session.
    pub fn adopt(&self, request: &mut Request) {
        let named = request.headers.get_mut("mcp-session-id");
        if let Some((named, own)) = named.zip(self.session_id.as_ref()) {
            named.clone_from(own);
        }
    }

    pub fn next_request(&mut self, method: &'static str, mut params: Value) -> Request {
        self.last_id += 1;
        if self.is_stateless() {
            let meta = &mut params["_meta"];
            meta[VERSION_KEY] = Revision::STATELESS.as_str().into();
            meta[CLIENT_KEY] = client_info();
            meta[CAPABILITIES_KEY] = json!({});
        }
        let message =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        let mut request = self.post(method, &message, StreamUntil::RpcResponse);
        if self.is_stateless() {
            mirror::name(&mut request.headers, &message["params"]);
        }
        request
    }

    fn post(&self, method: &'static str, message: &Value, until: StreamUntil) -> Request {
        let mut request = self.signed(Method::POST, until);
        let headers = &mut request.headers;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if self.is_stateless() {
            headers.insert("mcp-method", HeaderValue::from_static(method));
        }
        request.carry(message);
        request.rpc = Some(method);
        request
    }

    /// The GET for the stream on which a server speaks unasked.
    pub fn stream_request(&self, until: StreamUntil) -> Request {
        (self.signed(Method::GET, until)).with_header("accept", "text/event-stream")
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
