//! Prints each request as it is answered, visit after visit, in bounded memory.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use coldconnect_servers::{Fate, Meaning, Record, Role, Servers};
use jiff::{SignedDuration, Timestamp};

use crate::base::console::{BOLD, DIM, RED, note};
use crate::base::text::{clipped, counted, printable};
use crate::evidence::reading::Output;
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;
use crate::evidence::{Given, Redactor, Visit};
use crate::judge::{Case, Evidence, Failure, Terms, judge};
use crate::output::results::terminal::request_line;
use crate::run::trace;

/// A request with no reply by then is shown without one.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(1);
/// A handshake that comes this soon after a handshake or a block is a second try, not a new visit.
const SECOND_TRY: SignedDuration = SignedDuration::from_secs(2);
/// The record keeps this many requests whatever their size.
const MOST_JUDGED: usize = 30;
/// Each look reads the record afresh, so the requests of a long visit are gathered for this long.
const GATHERING: Duration = Duration::from_millis(20);
const MOST_CHARACTERS: usize = 300;

pub(crate) struct LiveLog {
    /// The secrets of the command whose requests these are.
    pub given: Arc<Given>,
    servers: Servers,
    /// Without terms there are no visits either, only requests.
    terms: Option<Terms>,
    /// The servers stand on `http://localhost`.
    pub is_plain: bool,
    /// A glob of the writing tools that a tester may call.
    pub allowed_writes: Option<String>,
    /// How many of the record's exchanges have been shown.
    shown: usize,
    visit: Visitor,
    /// When the last request arrived, if a handshake after it could be a second try.
    last_try: Option<Timestamp>,
}

struct Visitor {
    number: usize,
    start: Timestamp,
    requests: usize,
}

impl LiveLog {
    pub fn new(servers: Servers, terms: Option<Terms>) -> Self {
        Self {
            given: Arc::default(),
            servers,
            terms,
            is_plain: false,
            allowed_writes: None,
            shown: 0,
            visit: Visitor {
                number: 0,
                start: Timestamp::now(),
                requests: 0,
            },
            last_try: None,
        }
    }

    /// Hands `print` the lines as they come, for ever.
    pub async fn follow(&mut self, print: impl Fn(&str) -> Result<()>) -> Result<Infallible> {
        loop {
            let (text, is_waiting) = self.news(LONGEST_WAIT)?;
            print(&text)?;
            let wait = if is_waiting {
                LONGEST_WAIT.unsigned_abs() / 4
            } else {
                Duration::MAX
            };
            // Either way it is time to look again.
            let _ = tokio::time::timeout(wait, self.servers.changed()).await;
            if self.visit.requests > MOST_JUDGED {
                tokio::time::sleep(GATHERING).await;
            }
        }
    }

    /// What is left to show, once the servers have stopped.
    pub fn rest(mut self) -> Result<String> {
        Ok(self.news(SignedDuration::MIN)?.0)
    }

    /// The new lines, and whether a request is still waiting for its line.
    fn news(&mut self, patience: SignedDuration) -> Result<(String, bool)> {
        let mut visit = Visit::under_way(self.servers.url(), self.servers.drain_record());
        let record = &mut visit.record;
        // A connection that carried a request is shown by it, and an open one may yet carry one.
        record
            .connections
            .retain(|connection| connection.closed.is_some() && connection.fate != Fate::Used);
        let unkept = (record.request_count as usize).saturating_sub(record.exchanges.len());
        visit.given = self.given.clone();
        let redactor = Redactor::new(&visit);

        let mut text = String::new();
        while let Some(first_of_visit) = self.requests(&visit, patience, &redactor, &mut text)? {
            self.forget(&mut visit.record, first_of_visit);
        }
        if !visit.record.connections.is_empty() || !visit.record.lookups.is_empty() {
            text += &self.attempts(&visit, &redactor)?;
        }
        if unkept > 0 {
            self.visit.requests += unkept;
            text += &note(&format!(
                "{} came too fast to be shown.",
                counted(unkept, "request")
            ));
        }
        // A tester's rules look at one request at a time, or back only as far as a block.
        if !self.is_judging() || self.shown > MOST_JUDGED {
            self.forget(&mut visit.record, self.shown);
        }
        Ok((text, self.shown < visit.record.exchanges.len()))
    }

    fn is_judging(&self) -> bool {
        (self.terms.as_ref())
            .is_some_and(|it| it.is_for_a_tester() || self.visit.requests <= MOST_JUDGED)
    }

    fn forget(&mut self, record: &mut Record, count: usize) {
        self.servers.forget_exchanges(count);
        record.exchanges.drain(..count);
        record.request_count -= count as u64;
        self.shown -= count;
    }

    fn judged<'a>(&self, visit: &'a Visit) -> Result<(Trail<'a>, Vec<Failure>)> {
        let is_lenient = (self.terms.as_ref()).is_some_and(|terms| terms.profile.is_lenient());
        let mut trail = Trail::read(visit, is_lenient)?;
        trail.is_plain = self.is_plain;
        let evidence = Evidence::of_a_visit_under_way(self.is_plain);
        let failures = self.terms.as_ref().map(|terms| {
            let mut case = Case::new(terms, evidence, &trail, &Output::Unread);
            case.allowed_writes = self.allowed_writes.as_deref();
            judge(&case)
        });
        Ok((trail, failures.unwrap_or_default()))
    }

    /// Adds a line for each request that is ready. It stops at one that begins a new visit, and
    /// gives its place, as that must not be judged with the ones before it.
    fn requests(
        &mut self,
        visit: &Visit,
        patience: SignedDuration,
        redactor: &Redactor,
        text: &mut String,
    ) -> Result<Option<usize>> {
        let (trail, failures) = self.judged(visit)?;
        for request in &trail.requests[self.shown..] {
            let exchange = request.exchange;
            let is_settled = exchange.reply.is_some() || exchange.ended.is_some();
            if !is_settled && exchange.arrived.duration_until(trail.end) < patience {
                break;
            }
            if self.terms.is_some() && (self.visit.number == 0 || self.begins_a_visit(request)) {
                if request.index > 0 {
                    return Ok(Some(request.index));
                }
                self.visit = Visitor {
                    number: self.visit.number + 1,
                    start: exchange.started,
                    requests: 0,
                };
                let agent = redactor.text(exchange.header("user-agent").unwrap_or("no User-Agent"));
                *text += &format!(
                    "{BOLD}visit {}{BOLD:#}: {}\n",
                    self.visit.number,
                    printable(&clipped(&agent, MOST_CHARACTERS))
                );
            }
            self.last_try = (is_handshake(request) || request.meaning() == Meaning::Block)
                .then_some(exchange.arrived);
            let was_judging = self.is_judging();
            self.shown += 1;
            self.visit.requests += 1;
            if was_judging && !self.is_judging() {
                *text += &note(&format!(
                    "Past {MOST_JUDGED} requests, a visit is logged and not judged."
                ));
            }
            let failures = if self.is_judging() {
                &failures[..]
            } else {
                &[]
            };
            *text += &self.line(request, failures, trail.end, redactor);
        }
        Ok(None)
    }

    fn begins_a_visit(&self, request: &Request) -> bool {
        let is_second_try = self
            .last_try
            .is_some_and(|last| last.duration_until(request.exchange.arrived) < SECOND_TRY);
        let ends_a_sign_in = self
            .terms
            .as_ref()
            .is_some_and(|it| it.is_for_a_client() || it.is_for_a_tester())
            && request.exchange.header("authorization").is_some();
        is_handshake(request)
            && request.exchange.role != Role::LegacyMessages
            && !is_second_try
            && !ends_a_sign_in
    }

    /// The request with the rules that it breaks, and why, where it is the first to break one.
    fn line(
        &self,
        request: &Request,
        failures: &[Failure],
        now: Timestamp,
        redactor: &Redactor,
    ) -> String {
        let broken = || {
            failures
                .iter()
                .filter(|failure| failure.requests.contains(&request.index))
        };
        let mut rules: Vec<_> = broken().map(|failure| failure.rule.id()).collect();
        rules.dedup();
        let entry = trace::wire_entry(request, self.visit.start, now, redactor);
        let reasons = broken().filter(|failure| failure.requests[0] == request.index);
        let reasons: String = reasons.map(|failure| reason(failure, redactor)).collect();
        request_line(self.visit.requests, &entry, &rules) + &reasons
    }

    /// The lookups and connections that carried no request, and the rules that they break.
    fn attempts(&self, visit: &Visit, redactor: &Redactor) -> Result<String> {
        let (trail, failures) = self.judged(visit)?;
        let attempts = trace::attempts(&trail, self.visit.start)
            .into_iter()
            .map(|attempt| {
                format!(
                    "{:>15} ms  {DIM}{}: {}{DIM:#}\n",
                    attempt.offset_ms,
                    printable(&redactor.text(&attempt.to)),
                    attempt.fate
                )
            });
        let of_attempts = failures
            .iter()
            .filter(|failure| self.is_judging() && failure.requests.is_empty());
        Ok(attempts
            .chain(of_attempts.map(|failure| reason(failure, redactor)))
            .collect())
    }
}

/// Wherever it is sent: the redirect that led there may be forgotten.
fn is_handshake(request: &Request) -> bool {
    matches!(request.rpc_method(), Some("initialize" | "server/discover"))
}

fn reason(failure: &Failure, redactor: &Redactor) -> String {
    let message = clipped(&redactor.text(&failure.message), MOST_CHARACTERS);
    format!(
        "{:20}{RED}{}{RED:#}: {}\n",
        "",
        failure.rule,
        printable(&message)
    )
}
