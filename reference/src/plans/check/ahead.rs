//! Sends the requests that a step is about to ask for side by side. The step still takes their
//! replies one by one, so its logic is the same with this and without it.
//!
//! Only what changes nothing on the server is sent ahead.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::{Value, json};

use super::callable::Callable;
use super::caller::{Caller, Stop, greeting};
use super::options::Event;
use crate::model::exchange::Exchange;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::text::shown;
use crate::transport::ahead::MOST_AHEAD;

const AT_ONCE: usize = 8;
/// How long a server has to show that it takes two requests at once.
const PROOF: Duration = Duration::from_secs(2);
/// How long a first call may take before the check goes on without it, and the same once one has.
const GRACE: [Duration; 2] = [Duration::from_secs(1), Duration::from_millis(250)];

/// How a first call has begun.
#[derive(Clone, Copy)]
pub enum Start {
    /// Its reply has come, or must be awaited now.
    InTurn,
    /// It is slow, and the check can go on without it.
    Parked,
    /// The server has asked the client something on the session's own stream.
    AsksAside,
}

#[derive(Default)]
pub struct Ahead {
    /// Some servers take one connection at a time. None until that has been tried.
    is_possible: Option<bool>,
    /// Whether a request has broken down beside others.
    has_failed: bool,
    unsent: VecDeque<Request>,
    sent: Vec<Request>,
    /// The slow calls that the check has gone on without.
    parked: Vec<Request>,
    /// Whether a call was parked with no proof that the server runs another beside it.
    pub may_have_queued: bool,
    has_parked: bool,
    /// The GET on which a server may ask something in the course of a call.
    listener: Option<Request>,
    has_no_listener: bool,
}

impl Ahead {
    pub fn is_busy(&self) -> bool {
        !self.sent.is_empty()
    }

    pub fn has_any_parked(&self) -> bool {
        !self.parked.is_empty()
    }
}

impl Caller<'_, '_> {
    /// `requests` will be asked for, more or less in this order.
    pub async fn expect(&mut self, requests: impl IntoIterator<Item = Request>) {
        // A pipe has no delay to hide, and a crash must be traced to one request.
        if self.session.is_of_a_command() {
            return;
        }
        self.ahead.unsent.extend(requests);
        if self.ahead.unsent.len() + self.ahead.sent.len() < 2 || !self.takes_two().await {
            self.ahead.unsent.clear();
        }
        self.top_up().await;
    }

    pub async fn expect_calls<'c>(
        &mut self,
        calls: impl IntoIterator<Item = (&'c Callable<'c>, &'c Value)>,
        is_wrong: bool,
    ) {
        let reading = calls.into_iter().filter(|(it, _)| !it.writes());
        let request = |(callable, arguments): (&Callable, _)| {
            let request = self.session.call_request(callable.tool, arguments);
            self.marked(request, is_wrong)
        };
        let requests = Vec::from_iter(reading.map(request));
        self.expect(requests).await;
    }

    /// Sends it now if the server can take that, for `once` to read later.
    pub async fn start(&mut self, request: Request) -> Request {
        match self.takes_two().await {
            true => self.launch(request.clone()).await.unwrap_or(request),
            false => request,
        }
    }

    /// Has them all under way at once, even where a failure has ended the sending ahead. A stream stays
    /// open until the others have their replies, and has no exchange.
    pub async fn together(&mut self, requests: Vec<Request>) -> Result<Vec<Exchange>, Stop> {
        self.takes_two().await;
        if self.ahead.is_possible != Some(true) {
            return Ok(Vec::new());
        }
        let (mut sent, mut exchanges) = (Vec::new(), Vec::new());
        for request in requests {
            sent.extend(self.launch(request).await);
        }
        let (streams, others): (Vec<_>, Vec<_>) = sent.into_iter().partition(Request::only_listens);
        for request in others {
            exchanges.push(self.once(request).await?);
        }
        for stream in streams {
            self.give_up_after(&stream, Duration::ZERO).await;
        }
        Ok(exchanges)
    }

    /// The one that has left already in place of `request`, if there is any.
    pub(super) async fn claim(&mut self, request: Request) -> Request {
        self.top_up().await;
        let Ahead {
            unsent,
            sent,
            parked,
            ..
        } = &mut self.ahead;
        for all in [sent, parked] {
            if let Some(place) = all.iter().position(|it| it.is_like(&request)) {
                return all.remove(place);
            }
        }
        if let Some(place) = unsent.iter().position(|it| it.is_like(&request)) {
            unsent.remove(place);
        }
        request
    }

    /// Lets what nobody has asked for come to its end, so that it does not run into the next step.
    pub async fn drop_the_rest(&mut self) {
        self.ahead.unsent.clear();
        for request in std::mem::take(&mut self.ahead.sent) {
            self.give_up_after(&request, Duration::MAX).await;
        }
    }

    /// Starts a tool's first call, and waits a short while for it.
    pub async fn begin(
        &mut self,
        callable: &Callable<'_>,
        arguments: &Value,
    ) -> Result<Start, Stop> {
        let is_full = self.ahead.parked.len() >= MOST_AHEAD - AT_ONCE - 1;
        // In a sandbox, what happens must be traced to one call.
        let is_watched = self.options.is_throwaway();
        if callable.writes() || is_watched || is_full || self.ahead.is_possible == Some(false) {
            return Ok(Start::InTurn);
        }
        self.listen().await;
        let grace = GRACE[usize::from(self.ahead.has_parked)].max(2 * self.quickest());
        let request = self.session.call_request(callable.tool, arguments);
        let Some(call) = self.launch(request).await else {
            return Ok(Start::InTurn);
        };
        let mut start = Start::InTurn;
        if !self.lands_within(&call, grace).await {
            if self.was_asked().await? {
                self.give_up_after(&call, grace).await;
                return Ok(Start::AsksAside);
            }
            (self.options.on_event)(Event::Waiting {
                tool: &shown(&callable.tool.name, 60),
            });
            if self.answers_meanwhile(grace).await {
                (start, self.ahead.has_parked) = (Start::Parked, true);
            }
        }
        self.ahead.parked.push(call);
        Ok(start)
    }

    /// Real clients keep this stream open, so a tool that asks on it does not hang for them.
    async fn listen(&mut self) {
        if self.ahead.listener.is_none()
            && !self.ahead.has_no_listener
            && !self.session.is_of_a_command()
            && self.session.id().is_some()
            && self.takes_two().await
        {
            let mut request = self.session.stream_request(StreamUntil::Question);
            request.expects_refusal = true;
            self.ahead.listener = self.launch(request).await;
        }
    }

    /// Answers what the server has asked on that stream, if anything.
    async fn was_asked(&mut self) -> Result<bool, Stop> {
        let Some(listener) = self.ahead.listener.take() else {
            return Ok(false);
        };
        if !self.lands_within(&listener, Duration::ZERO).await {
            self.ahead.listener = Some(listener);
            return Ok(false);
        }
        let exchange = self.once(listener).await?;
        let mut notices = exchange.reply().into_iter().flat_map(|it| &it.notices);
        self.ahead.has_no_listener = exchange.status.is_some_and(|it| it >= 400 && it != 409);
        Ok(notices.any(|it| it.get("id").is_some()))
    }

    pub async fn stop_listening(&mut self) {
        if let Some(listener) = self.ahead.listener.take() {
            self.give_up_after(&listener, Duration::ZERO).await;
        }
    }

    /// A server that is busy with one call must not have the next blamed for the wait.
    async fn answers_meanwhile(&mut self, wait: Duration) -> bool {
        let request = match &self.control {
            Some((tool, arguments)) => self.session.call_request(tool, arguments),
            None => self.trifle(),
        };
        let has_answered = self.is_answered(vec![request], wait).await;
        self.ahead.may_have_queued |= has_answered && self.control.is_none();
        has_answered
    }

    async fn takes_two(&mut self) -> bool {
        if self.ahead.is_possible.is_none() {
            let (pair, wait) = (
                vec![self.trifle(), self.trifle()],
                PROOF + 2 * self.quickest(),
            );
            self.ahead.is_possible = Some(self.is_answered(pair, wait).await);
        }
        self.ahead.is_possible == Some(true) && !self.ahead.has_failed
    }

    pub fn stop_sending_ahead(&mut self) {
        self.ahead.has_failed = true;
        self.ahead.unsent.clear();
    }

    /// The request that costs a server least.
    pub fn trifle(&mut self) -> Request {
        let request = match self.session.is_stateless() {
            true => greeting(self.session),
            false => self.session.next_request("ping", json!({})),
        };
        self.marked(request, true)
    }

    async fn is_answered(&mut self, requests: Vec<Request>, wait: Duration) -> bool {
        let (mut sent, mut is_answered) = (Vec::new(), true);
        for request in requests {
            let request = self.launch(request).await;
            is_answered &= request.is_some();
            sent.extend(request);
        }
        for request in sent {
            is_answered = is_answered && self.lands_within(&request, wait).await;
            self.session
                .transport
                .abandon(request.ahead.unwrap_or_default());
        }
        is_answered
    }

    /// Logs its reply if that comes within `wait`, and hands it to nobody.
    async fn give_up_after(&mut self, request: &Request, wait: Duration) {
        self.lands_within(request, wait).await;
        let place = request.ahead.unwrap_or_default();
        self.session.transport.abandon(place);
    }

    async fn lands_within(&mut self, request: &Request, wait: Duration) -> bool {
        let place = request.ahead.unwrap_or_default();
        self.session.transport.lands_within(place, wait).await
    }

    async fn top_up(&mut self) {
        while self.ahead.sent.len() < AT_ONCE
            && let Some(request) = self.ahead.unsent.pop_front()
            && let Some(request) = self.launch(request).await
        {
            self.ahead.sent.push(request);
        }
    }

    async fn launch(&mut self, mut request: Request) -> Option<Request> {
        let session = &mut *self.session;
        request.ahead = Some(
            session
                .transport
                .send_ahead(&request, &session.endpoint)
                .await?,
        );
        Some(request)
    }
}
