//! Sends the tester's requests, reads each reply for what no reply may hold, and keeps a session.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::ahead::Ahead;
use super::callable::Callable;
use super::names;
use super::options::Options;
use super::record::Record;
use super::restart::Restarts;
use super::writes::Forbidden;
use super::writes::kit::Kit;
use crate::findings::experiments::Suspect;
use crate::findings::list::Findings;
use crate::findings::{experiments, text};
use crate::model::error_text;
use crate::model::exchange::{Answer, Exchange};
use crate::model::http::request::Request;
use crate::model::revision::Revision;
use crate::model::tools::tool::Tool;
use crate::session::handshake::handshake;
use crate::session::list::announce_ready;
use crate::session::{Session, Standing, client_info};

/// A refusal needs no work, so one that takes this long is not coming.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
const MOST_LOST_SESSIONS: usize = 3;
const MOST_ROUNDS: usize = 5;
/// In seconds, after each error whose words tell of a rate limit.
const WAITS: [u64; 3] = [1, 2, 4];

/// Why nothing more can be sent, as a sentence for what is left unchecked.
#[derive(Debug)]
pub struct Stop(pub String);

pub struct Caller<'a, 'g> {
    pub session: &'a mut Session<'g>,
    pub record: &'a mut Record,
    pub options: &'a Options,
    pub names: names::Names,
    /// Empty until the tools are listed.
    pub kit: Rc<Kit<'a>>,
    /// A safe call that has worked, and so shows whether the server still does.
    pub control: Option<(&'a Tool, Value)>,
    pub suspect: Suspect,
    pub lost_sessions: usize,
    pub has_tried_a_second_task: bool,
    /// Whether a second handshake works, and leaves the first client be. None until that is tried.
    pub second_client: Option<bool>,
    /// For the words of each refusal, the last tool but the control that gave them.
    pub refusals: HashMap<String, String>,
    pub(super) ahead: Ahead,
    pub(super) restarts: Restarts,
    slowest: Duration,
    quickest: Option<Duration>,
}

impl<'a, 'g> Caller<'a, 'g> {
    pub fn new(session: &'a mut Session<'g>, record: &'a mut Record, options: &'a Options) -> Self {
        Self {
            session,
            record,
            options,
            names: names::Names::new(jiff::Timestamp::now().as_microsecond() as u64),
            kit: Rc::default(),
            control: None,
            suspect: Suspect::default(),
            lost_sessions: 0,
            has_tried_a_second_task: false,
            second_client: None,
            refusals: HashMap::new(),
            ahead: Ahead::default(),
            restarts: Restarts::default(),
            slowest: Duration::ZERO,
            quickest: None,
        }
    }

    /// They are up to date with all that has been seen.
    pub fn findings(&mut self) -> &mut Findings {
        self.record
            .findings
            .catch_up(&mut self.session.transport.log)
    }

    pub fn has_a_credential(&self) -> bool {
        let transport = &self.session.transport;
        !transport
            .credentials
            .towards(&self.session.endpoint.url)
            .is_empty()
    }

    /// How long to wait for a reply that should need no work.
    pub fn patience(&self) -> Duration {
        LEAST_PATIENCE.max(2 * self.slowest)
    }

    /// About how long the way to the server and back takes.
    pub fn quickest(&self) -> Duration {
        self.quickest.unwrap_or_default()
    }

    /// Marks a request that is wrong on purpose as such.
    pub fn marked(&self, mut request: Request, is_wrong: bool) -> Request {
        if is_wrong {
            (request.expects_refusal, request.patience) = (true, Some(self.patience()));
        }
        request
    }

    /// Calls a tool with arguments that its schema allows.
    pub async fn call(
        &mut self,
        callable: &Callable<'_>,
        arguments: &Value,
    ) -> Result<Exchange, Stop> {
        self.call_as("A call", callable, arguments, None).await
    }

    /// `what` starts a sentence about the call, and `bad_input` names its kind.
    pub async fn call_as(
        &mut self,
        what: &str,
        callable: &Callable<'_>,
        arguments: &Value,
        bad_input: Option<&'static str>,
    ) -> Result<Exchange, Stop> {
        if !callable.writes() {
            return self.deliver(what, callable, arguments, bad_input).await;
        }
        let (kit, mut arguments) = (self.kit.clone(), arguments.clone());
        self.names.renew(&mut arguments);
        let exchange = match kit.shape(&callable.tool.name) {
            Some(shape) => {
                self.pass_the_guard(what, shape, &arguments, bad_input)
                    .await?
            }
            None => Err(Forbidden("The server did not list it at first.".into())),
        };
        Ok(exchange.unwrap_or_else(|Forbidden(why)| Exchange::held_back(why)))
    }

    /// Only the guard may hand it a call that writes.
    pub(super) async fn deliver(
        &mut self,
        what: &str,
        callable: &Callable<'_>,
        arguments: &Value,
        bad_input: Option<&'static str>,
    ) -> Result<Exchange, Stop> {
        let (tool, arguments) = (callable.tool, arguments.clone());
        self.make_sure_of_room()?;
        (self.record.privacy).note_arguments(tool, &arguments, self.options);
        let build = |session: &mut Session| session.call_request(tool, &arguments);
        let mut exchange = self.send(what, Some(tool), bad_input, build).await?;
        // A server may put a call off, and ask only that the client come back with its state.
        for _ in (0..MOST_ROUNDS).filter(|_| !callable.writes()) {
            let Answer::Interim(interim) = &exchange.answer else {
                break;
            };
            let state = interim
                .get("requestState")
                .filter(|_| interim.get("inputRequests").is_none());
            let Some(state) = state.cloned() else { break };
            let build = |session: &mut Session| {
                build(session).with(|it| it["requestState"] = state.clone())
            };
            exchange = self.send(what, Some(tool), bad_input, build).await?;
        }
        exchange.arguments = arguments;
        Ok(exchange)
    }

    /// `build` may be asked again, for the same request in a new session.
    pub async fn send(
        &mut self,
        what: &str,
        tool: Option<&Tool>,
        bad_input: Option<&'static str>,
        build: impl Fn(&mut Session) -> Request,
    ) -> Result<Exchange, Stop> {
        let mut waits = WAITS.into_iter();
        loop {
            let (request, is_among_others) = (build(self.session), self.ahead.is_busy());
            let mut exchange = self.once(self.marked(request, bad_input.is_some())).await?;
            if !matches!(exchange.answer, Answer::Unreachable | Answer::SessionGone) {
                let suspect = Suspect {
                    request: Some(exchange.request),
                    tool: tool.map(|it| it.name.clone()),
                    what: what.to_owned(),
                    bad_input,
                    was_ahead: exchange.was_ahead && is_among_others,
                };
                let earlier = std::mem::replace(&mut self.suspect, suspect);
                let again = |it: &mut Self| {
                    let request = build(it.session);
                    it.marked(request, bad_input.is_some())
                };
                exchange = self.trace_the_exit(exchange, earlier, tool, again).await?;
            }
            text::review_reply(&exchange, what, tool, self.findings());
            match exchange.answer {
                Answer::SessionGone if self.suspect.bad_input.is_none() => {
                    self.lose_session(&exchange).await?;
                    continue;
                }
                Answer::Crash | Answer::Silence | Answer::Unreachable | Answer::SessionGone
                    if !self.has_survived().await? =>
                {
                    exchange.answer = Answer::Explained;
                }
                // A tool that cannot run twice at once is judged by a call of its own.
                Answer::Crash | Answer::Silence if exchange.was_ahead && is_among_others => {
                    self.stop_sending_ahead();
                    self.drop_the_rest().await;
                    continue;
                }
                Answer::Flood if exchange.was_ahead => continue,
                Answer::Refusal(_) if error_text::tells_of_a_rate_limit(&exchange.text) => {
                    if let Some(seconds) = waits.next() {
                        self.drop_the_rest().await;
                        self.session
                            .transport
                            .back_off(Duration::from_secs(seconds));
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
    pub async fn once(&mut self, request: Request) -> Result<Exchange, Stop> {
        let mut request = self.claim(request).await;
        if request.ahead.is_none() && Box::pin(self.revive()).await? {
            self.session.adopt(&mut request);
        }
        if request.ahead.is_none() {
            self.make_sure_of_room()?;
        }
        request.is_an_experiment = true;
        (self.record.findings.sent).note(&request.message()["params"]);
        let exchange = self.exchange_in_sight(&request).await;
        if exchange.status.is_some() {
            self.quickest = Some(exchange.took.min(self.quickest.unwrap_or(Duration::MAX)));
        }
        self.record.privacy.note_reply(&exchange);
        if self.session.transport.is_blocked() {
            self.make_sure_of_room()?;
        }
        Ok(exchange)
    }

    pub(super) fn make_sure_of_room(&self) -> Result<(), Stop> {
        let transport = &self.session.transport;
        let reason = match transport.shortage() {
            _ if transport.is_blocked() => "A firewall or a rate limit turned the check away, so it stopped. Lower --rate, or exempt your address.".to_owned(),
            Some(shortage) => format!("The check stopped, as {shortage}. --max-requests sets the budget."),
            None => return Ok(()),
        };
        Err(Stop(reason))
    }

    /// A server may end a session at any time, so only a second loss is a fault.
    pub async fn lose_session(&mut self, exchange: &Exchange) -> Result<(), Stop> {
        self.lost_sessions += 1;
        if self.lost_sessions > 1 {
            self.findings().add([experiments::sessions_lost(exchange)]);
        }
        match self.lost_sessions <= MOST_LOST_SESSIONS && self.reopen().await {
            true => Ok(()),
            false => Err(Stop("The server keeps losing its sessions.".into())),
        }
    }

    /// Sends a newcomer's handshake, and ends the session that it may open.
    pub async fn greet(&mut self, request: Request) -> Result<Exchange, Stop> {
        let exchange = self.once(request).await?;
        if let Some(own) = self.enter(&exchange) {
            self.session.close().await;
            self.session.switch_to(own);
        }
        Ok(exchange)
    }

    /// Goes into the new session that a handshake has opened, and gives the one that it leaves.
    pub fn enter(&mut self, handshake: &Exchange) -> Option<Standing> {
        let chosen = handshake.result()?["protocolVersion"].as_str();
        let id = (handshake.session_id.as_ref()).filter(|&it| self.session.id() != Some(it))?;
        Some(
            self.session.switch_to(Standing {
                revision: chosen
                    .and_then(Revision::parse)
                    .or(Some(Revision::PREFERRED)),
                session_id: Some(id.clone()),
                ..Standing::default()
            }),
        )
    }

    pub async fn reopen(&mut self) -> bool {
        self.drop_the_rest().await;
        self.stop_listening().await;
        self.session.forget();
        handshake(self.session, &mut None).await.is_ok()
            && announce_ready(self.session).await.is_ok()
    }
}

/// The request with which a newcomer would begin, outside the session.
pub fn greeting(session: &mut Session) -> Request {
    if session.is_stateless() {
        return session.next_request("server/discover", json!({}));
    }
    let params = json!({
        "protocolVersion": session.revision.or(session.wanted).unwrap_or(Revision::PREFERRED).as_str(),
        "capabilities": {},
        "clientInfo": client_info(),
    });
    let mut request = session.next_request("initialize", params);
    request.headers.remove("mcp-session-id");
    request.headers.remove("mcp-protocol-version");
    request
}
