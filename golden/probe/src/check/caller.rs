//! Sends the tester's requests, reads each reply for what no reply may hold, and keeps a session.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use coldconnect_golden::{Code, LeftOnServer};
use serde_json::{Value, json};

use super::exchange::{Answer, Asked, Exchange};
use super::notes::Notes;
use super::options::Options;
use super::plan::Subject;
use super::writers::Writing;
use super::{names, text};
use crate::journal::{Journal, shown, tool_name};
use crate::mcp::{self, Session, mirrored_headers};
use crate::net::Request;
use crate::tools::Tool;

/// A refusal needs no work, so one that takes this long is not coming.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
const MOST_LOST_SESSIONS: usize = 3;
/// In seconds, after each error whose words tell of a rate limit.
const WAITS: [u64; 3] = [1, 2, 4];

/// Why nothing more can be sent, as a sentence for what is left unchecked.
#[derive(Debug)]
pub struct Stop(pub String);

/// The latest request that reached the server, which is to blame if it then stops answering.
#[derive(Clone, Default)]
pub struct Suspect {
    pub request: usize,
    pub tool: Option<String>,
    /// Starts a sentence.
    pub what: String,
    pub was_bad_input: bool,
}

pub struct Caller<'a, 'g> {
    pub session: &'a mut Session<'g>,
    pub notes: &'a mut Notes,
    pub options: &'a Options,
    pub names: names::Names,
    /// A safe call that has worked, and so shows whether the server still does.
    pub control: Option<(&'a Tool, Value)>,
    pub suspect: Suspect,
    pub lost_sessions: usize,
    /// For the words of each refusal, the last tool but the control that gave them.
    pub refusals: HashMap<String, String>,
    slowest: Duration,
}

impl<'a, 'g> Caller<'a, 'g> {
    pub fn new(session: &'a mut Session<'g>, notes: &'a mut Notes, options: &'a Options) -> Self {
        Self {
            session,
            notes,
            options,
            names: names::Names::new(jiff::Timestamp::now().as_microsecond() as u64),
            control: None,
            suspect: Suspect::default(),
            lost_sessions: 0,
            refusals: HashMap::new(),
            slowest: Duration::ZERO,
        }
    }

    pub fn journal(&mut self) -> &mut Journal {
        &mut self.session.gate.journal
    }

    pub fn has_a_credential(&self) -> bool {
        let gate = &self.session.gate;
        !gate
            .credentials
            .towards(&self.session.endpoint.url)
            .is_empty()
    }

    /// How long to wait for a reply that should need no work.
    pub fn patience(&self) -> Duration {
        LEAST_PATIENCE.max(2 * self.slowest)
    }

    /// Calls a tool with arguments that its schema allows.
    pub async fn call(
        &mut self,
        subject: &Subject<'_>,
        arguments: &Value,
    ) -> Result<Exchange, Stop> {
        self.call_as("A call", subject, arguments, false).await
    }

    /// `what` starts a sentence about the call.
    pub async fn call_as(
        &mut self,
        what: &str,
        subject: &Subject<'_>,
        arguments: &Value,
        is_bad_input: bool,
    ) -> Result<Exchange, Stop> {
        let (tool, mut arguments) = (subject.tool, arguments.clone());
        self.make_sure_of_room()?;
        let left_before = self.notes.left_on_server.len();
        if subject.writing == Some(Writing::Adds) {
            // It is noted first, as the user may stop the check while the call is on its way.
            let name = self.names.renew(&mut arguments);
            let name = name.unwrap_or_else(|| shown(&arguments.to_string(), 300));
            (self.notes.left_on_server).push(LeftOnServer::new(tool_name(&tool.name), name));
        }
        (self.notes.privacy).note_arguments(tool, &arguments, self.options);
        let build = |session: &mut Session| call_request(session, tool, &arguments);
        let mut exchange = self.send(what, Some(tool), is_bad_input, build).await?;
        exchange.arguments = arguments;
        if matches!(
            exchange.answer,
            Answer::Refusal(_) | Answer::Denied | Answer::Limited | Answer::Unreachable
        ) {
            self.notes.left_on_server.truncate(left_before);
        }
        Ok(exchange)
    }

    /// `build` may be asked again, for the same request in a new session.
    pub async fn send(
        &mut self,
        what: &str,
        tool: Option<&Tool>,
        is_bad_input: bool,
        build: impl Fn(&mut Session) -> Request,
    ) -> Result<Exchange, Stop> {
        let mut waits = WAITS.into_iter();
        loop {
            let mut request = build(self.session);
            if is_bad_input {
                (request.expects_refusal, request.patience) = (true, Some(self.patience()));
            }
            let mut exchange = self.once(&request).await?;
            if !matches!(exchange.answer, Answer::Unreachable | Answer::SessionGone) {
                self.suspect = Suspect {
                    request: exchange.request,
                    tool: tool.map(|it| it.name.clone()),
                    what: what.to_owned(),
                    was_bad_input: is_bad_input,
                };
            }
            text::review_reply(&exchange, what, tool, self.journal());
            match exchange.answer {
                Answer::SessionGone if !self.suspect.was_bad_input => {
                    self.lose_session(&exchange).await?;
                    continue;
                }
                Answer::Crash | Answer::Silence | Answer::Unreachable | Answer::SessionGone
                    if !self.has_survived().await? =>
                {
                    exchange.answer = Answer::Explained;
                }
                Answer::Refusal(_) if text::failure::tells_of_a_rate_limit(&exchange.text) => {
                    if let Some(seconds) = waits.next() {
                        self.session.gate.back_off(Duration::from_secs(seconds));
                        continue;
                    }
                    exchange.answer = Answer::Limited;
                }
                _ if self.control.is_some() && exchange.is_denied_in_any_way() => {
                    let control = self.sign_of_life().await?;
                    if control.is_denied_in_any_way() {
                        return Err(self.lose_access(&control));
                    }
                    // Others get through, so words about a key are the tool's own.
                    if exchange.answer == Answer::Denied
                        && !matches!(exchange.status, Some(401..=403))
                    {
                        exchange.answer = Answer::Refusal(Value::Null);
                    }
                }
                Answer::Refusal(_) => {
                    let is_the_control = |it: &&Tool| {
                        (self.control.as_ref()).is_some_and(|(own, _)| own.name == it.name)
                    };
                    let other = tool.filter(|it| !is_the_control(it));
                    (self.refusals).extend(other.map(|it| (exchange.quote(), it.name.clone())));
                }
                Answer::Result(_) => self.slowest = self.slowest.max(exchange.took),
                _ => {}
            }
            return Ok(exchange);
        }
    }

    /// Sends a request, and draws no conclusion from its reply.
    pub async fn once(&mut self, request: &Request) -> Result<Exchange, Stop> {
        self.make_sure_of_room()?;
        let asked = Asked {
            id: self.session.last_id(),
            method: request.rpc.unwrap_or_default(),
            is_in_a_session: request.headers.contains_key("mcp-session-id"),
            expects_refusal: request.expects_refusal,
        };
        let (start, waited) = (Instant::now(), self.session.gate.waited);
        let reply = self.session.attempt(request).await;
        let mut exchange = Exchange::of(reply, &asked, self.journal());
        self.notes.privacy.note_reply(&exchange);
        exchange.took = (start.elapsed()).saturating_sub(self.session.gate.waited - waited);
        if self.session.gate.is_blocked() {
            self.make_sure_of_room()?;
        }
        Ok(exchange)
    }

    fn make_sure_of_room(&self) -> Result<(), Stop> {
        let gate = &self.session.gate;
        let reason = match gate.shortage() {
            _ if gate.is_blocked() => "A firewall or a rate limit turned the check away, so it stopped. Lower --rate, or exempt your address.".to_owned(),
            Some(shortage) => format!("The check stopped, as {shortage}. --max-requests sets the budget."),
            None => return Ok(()),
        };
        Err(Stop(reason))
    }

    /// A server may end a session at any time, so only a second loss is a fault.
    pub async fn lose_session(&mut self, exchange: &Exchange) -> Result<(), Stop> {
        self.lost_sessions += 1;
        if self.lost_sessions > 1 {
            let note = "The server lost one session after another, although each request carried its Mcp-Session-Id. That happens between replicas with no affinity.";
            (self
                .journal()
                .find_about(Code::SessionLost, "", note, &[&exchange.quote()]))
            .at(exchange.request);
        }
        match self.lost_sessions <= MOST_LOST_SESSIONS && self.reopen().await {
            true => Ok(()),
            false => Err(Stop("The server keeps losing its sessions.".into())),
        }
    }

    pub async fn reopen(&mut self) -> bool {
        self.session.forget();
        mcp::handshake(self.session, &mut None).await.is_ok()
            && mcp::announce_ready(self.session).await.is_ok()
    }
}

pub fn call_request(session: &mut Session, tool: &Tool, arguments: &Value) -> Request {
    let params = json!({ "name": tool.name, "arguments": arguments });
    let mut request = session.next_request("tools/call", params);
    if session.is_stateless() {
        request.headers.extend(mirrored_headers(tool, arguments));
    }
    request
}

/// The request with which a newcomer would begin, outside the session.
pub fn greeting(session: &mut Session) -> Request {
    if session.is_stateless() {
        return session.next_request("server/discover", json!({}));
    }
    let params = json!({
        "protocolVersion": session.revision.map(|it| it.as_str()),
        "capabilities": {},
        "clientInfo": mcp::client_info(),
    });
    let mut request = session.next_request("initialize", params);
    request.headers.remove("mcp-session-id");
    request.headers.remove("mcp-protocol-version");
    request
}
