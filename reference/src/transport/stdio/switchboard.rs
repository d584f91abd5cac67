//! Hands each message of one process to the request that it belongs to, as they share one channel.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::lines::Piece;
use crate::model::http::failure::Failure;
use crate::model::http::reply::{Reply, StreamUntil};
use crate::model::http::request::Request;
use crate::model::json::{self, text_of};
use crate::model::process::{Exit, Misframing, ProcessEvent};
use crate::model::rpc::{LOG_LEVEL_KEY, SUBSCRIPTION_KEY, response_to};
use crate::transport::body::MAX_NOTICES;

/// Between two looks at them. A flood of noise or of requests costs no more.
const MAX_EVENTS: usize = 16;
const MAX_ANSWERS: usize = 1_000;

pub type Outcome = Result<Reply, Failure>;

struct Waiter {
    id: Value,
    place: usize,
    token: Value,
    is_a_subscription: bool,
    notices: Vec<Value>,
    /// A line that holds its response after other text.
    glued: Option<String>,
    reply_to: oneshot::Sender<Outcome>,
}

#[derive(Default)]
pub struct Switchboard {
    /// None once the input is closed.
    pub input: Option<mpsc::UnboundedSender<String>>,
    pub exit: Option<Arc<Exit>>,
    pub events: Vec<(Option<usize>, ProcessEvent)>,
    /// The place in the log of the last message that it was sent.
    pub latest: Option<usize>,
    /// Oldest first. One that nobody waits for any more stays until its response comes.
    waiters: Vec<Waiter>,
    answered: HashSet<String>,
    /// The place of a notification that no later request has overtaken.
    unanswerable: Option<usize>,
    is_subscribed: bool,
    /// From then on, a log message may belong to an earlier request.
    has_asked_for_logs: bool,
    answers: usize,
}

impl Switchboard {
    /// Gives what waits for the reply, unless none is due.
    pub fn send(&mut self, request: &Request, place: usize) -> Option<oneshot::Receiver<Outcome>> {
        let body = request.body.as_deref().unwrap_or_default();
        self.latest = Some(place);
        self.write(body);
        if request.until == StreamUntil::Headers {
            self.unanswerable = Some(place);
            return None;
        }
        let is_a_subscription = request.until == StreamUntil::FirstEvent;
        self.is_subscribed |= is_a_subscription;
        self.has_asked_for_logs |= body.contains(LOG_LEVEL_KEY);
        let has_a_token = body.contains("progressToken");
        let token =
            has_a_token.then(|| request.message()["params"]["_meta"]["progressToken"].take());
        let (reply_to, reply) = oneshot::channel();
        self.waiters.push(Waiter {
            id: request.id.clone(),
            place,
            token: token.unwrap_or_default(),
            is_a_subscription,
            notices: Vec::new(),
            glued: None,
            reply_to,
        });
        Some(reply)
    }

    /// Whether it has work that may keep it running.
    pub fn is_busy(&self) -> bool {
        self.is_subscribed || !self.waiters.is_empty()
    }

    pub fn note(&mut self, event: ProcessEvent) {
        if self.events.len() < MAX_EVENTS || !matches!(event, ProcessEvent::Noise(_)) {
            self.events.push((self.latest, event));
        }
    }

    pub fn end(&mut self, how: String, last_words: String) {
        let after = self.latest;
        let exit = Arc::new(Exit {
            how,
            last_words,
            after,
        });
        for waiter in self.waiters.drain(..) {
            _ = waiter.reply_to.send(Err(Failure::Exited(exit.clone())));
        }
        self.exit = Some(exit);
    }

    pub fn take(&mut self, piece: Piece) {
        match piece {
            Piece::Noise(line) => self.note(ProcessEvent::Noise(line)),
            Piece::Excess(failure) => self.fail(self.oldest(), failure),
            Piece::Misframed(how, message, text) => self.take_misframed(how, &message, text),
            Piece::Message(message, _) if message.get("method").is_some() => self.pass_on(message),
            Piece::Message(message, line) => self.take_response(message, line),
        }
    }

    /// After a silence, no better line will come for a response that followed other text.
    pub fn give_up_on_the_glued(&mut self) {
        while let Some(at) = self.waiters.iter().position(|it| it.glued.is_some()) {
            let text = self.waiters[at].glued.take().unwrap_or_default();
            (self.events).retain(|it| !matches!(&it.1, ProcessEvent::Noise(line) if *line == text));
            self.note(ProcessEvent::Misframed(Misframing::AfterText, text));
            self.fail(Some(at), Failure::Misframed);
        }
    }

    fn take_misframed(&mut self, how: Misframing, message: &Value, text: String) {
        // A server may log each response, and send it too.
        if how == Misframing::AfterText {
            if let Some(at) = self.waiting_for(&message["id"]) {
                self.waiters[at].glued = Some(text.clone());
            }
            return self.note(ProcessEvent::Noise(text));
        }
        let waiter = match message {
            Value::Null => self.oldest(),
            _ if message.get("method").is_some() => None,
            _ => self.waiting_for(&message["id"]),
        };
        if waiter.is_some() || self.events.len() < MAX_EVENTS {
            self.note(ProcessEvent::Misframed(how, text));
        }
        self.fail(waiter, Failure::Misframed);
    }

    fn take_response(&mut self, message: Value, line: Vec<u8>) {
        let id = &message["id"];
        let waiter = match (self.waiting_for(id), self.unanswerable) {
            (Some(waiter), _) => waiter,
            _ if self.answered.contains(&text_of(id)) => return,
            (None, Some(notification)) if id.is_null() => {
                self.unanswerable = None;
                let event = ProcessEvent::AnsweredANotification;
                return self.events.push((Some(notification), event));
            }
            _ => match self.only_waiter() {
                Some(waiter) => waiter,
                None => return,
            },
        };
        self.unanswerable = None;
        let waiter = self.waiters.remove(waiter);
        if self.answered.is_empty() && self.input.is_none() && waiter.reply_to.is_closed() {
            let text = String::from_utf8_lossy(&line).into_owned();
            self.note(ProcessEvent::Misframed(Misframing::Unflushed, text));
        }
        self.answered.insert(text_of(&waiter.id));
        let mut reply = Reply::of_a_process(waiter.place, waiter.notices);
        (reply.arrival.bytes, reply.arrival.weight) = (line.len(), json::weight(&line));
        (reply.json, reply.body) = (Some(message), line);
        _ = waiter.reply_to.send(Ok(reply));
    }

    /// For a notification or a request of the server's. One that may be another request's is dropped.
    fn pass_on(&mut self, message: Value) {
        let (method, params) = (message["method"].as_str(), &message["params"]);
        let method = method.unwrap_or_default();
        if !message["id"].is_null() && !method.starts_with("notifications/") {
            self.answer(&message["id"], method == "ping");
        }
        let is_news = params["_meta"].get(SUBSCRIPTION_KEY).is_some()
            || method.starts_with("notifications/subscriptions/");
        if is_news {
            if let Some(at) = self.waiters.iter().position(|it| it.is_a_subscription) {
                let waiter = self.waiters.remove(at);
                self.answered.insert(text_of(&waiter.id));
                _ = (waiter.reply_to).send(Ok(Reply::of_a_process(waiter.place, vec![message])));
            }
            return;
        }
        let token = &params["progressToken"];
        let by_token = (self.waiters.iter()).position(|it| !token.is_null() && it.token == *token);
        let may_be_late = method == "notifications/message" && self.has_asked_for_logs;
        if let Some(at) = by_token.or(self.only_waiter().filter(|_| !may_be_late)) {
            let notices = &mut self.waiters[at].notices;
            let is_small = json::is_small(&message);
            notices.extend((notices.len() < MAX_NOTICES && is_small).then_some(message));
        }
    }

    fn answer(&mut self, id: &Value, is_a_ping: bool) {
        self.answers += 1;
        if self.answers <= MAX_ANSWERS {
            self.write(&response_to(id, is_a_ping).to_string());
        }
    }

    fn write(&self, line: &str) {
        if let Some(input) = &self.input {
            _ = input.send(format!("{line}\n"));
        }
    }

    fn fail(&mut self, waiter: Option<usize>, failure: Failure) {
        if let Some(waiter) = waiter.map(|at| self.waiters.remove(at)) {
            self.answered.insert(text_of(&waiter.id));
            _ = waiter.reply_to.send(Err(failure));
        }
    }

    /// An id that comes back in another type still finds its request, which is then told so.
    fn waiting_for(&self, id: &Value) -> Option<usize> {
        let id = text_of(id);
        self.waiters.iter().rposition(|it| text_of(&it.id) == id)
    }

    fn awaited(&self) -> impl Iterator<Item = usize> {
        let is_awaited = |it: &Waiter| !it.is_a_subscription && !it.reply_to.is_closed();
        (0..self.waiters.len()).filter(move |&at| is_awaited(&self.waiters[at]))
    }

    fn oldest(&self) -> Option<usize> {
        self.awaited().next()
    }

    fn only_waiter(&self) -> Option<usize> {
        let others = self.waiters.iter().filter(|it| !it.is_a_subscription);
        self.oldest().filter(|_| others.count() == 1)
    }
}
