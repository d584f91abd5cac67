//! `report.log`, and `report.times` for the log's entries.

use coldconnect_golden::{Report, RequestEntry};
use coldconnect_servers::{BROWSER_USER_AGENT, Meaning};
use jiff::Timestamp;
use url::Url;

use crate::base::time::parse_utc;
use crate::base::urls::{normalised, parse_normalised};
use crate::evidence::request::Request;
use crate::evidence::spans::{Attempt, Span};
use crate::evidence::trail::Trail;
use crate::judge::matching::{MOST_ENTRIES, Pairs};
use crate::judge::{Case, Failures};

pub(super) enum Fact<'a> {
    Request(&'a Request<'a>),
    Attempt(Attempt),
}

struct Entry<'a> {
    written: &'a RequestEntry,
    url: Option<Url>,
    time: Option<Timestamp>,
}

impl<'a> Fact<'a> {
    pub fn all(trail: &'a Trail) -> Vec<Self> {
        (trail.requests.iter().map(Fact::Request))
            .chain(Attempt::all(trail).into_iter().map(Fact::Attempt))
            .collect()
    }

    /// The stand-in for the user's browser sent it, so the program may not know of it.
    fn is_the_browsers(&self) -> bool {
        (self.request()).is_some_and(|request| request.user_agent() == BROWSER_USER_AGENT)
    }

    pub fn is_owed(&self) -> bool {
        !matches!(self, Self::Attempt(Attempt { is_owed: false, .. }))
    }

    fn is_same_request(&self, entry: &Entry) -> bool {
        match self {
            Self::Request(request) => {
                entry.url.as_ref().is_some_and(|it| request.was_sent_to(it))
                    && entry
                        .written
                        .method
                        .eq_ignore_ascii_case(&request.exchange.method)
            }
            Self::Attempt(attempt) => {
                attempt.is_for(entry.url.as_ref())
                    && (attempt.is_owed || entry.written.status.is_none())
            }
        }
    }

    pub fn has_status(&self, status: Option<u16>) -> bool {
        match (self, status) {
            (Self::Request(request), None) => request.reply().is_none() || request.is_dispensable(),
            (Self::Request(request), status) => request.exchange.status() == status,
            (Self::Attempt(_), status) => status.is_none(),
        }
    }

    pub fn request(&self) -> Option<&Request<'_>> {
        match self {
            Self::Request(request) => Some(request),
            Self::Attempt(_) => None,
        }
    }

    pub fn span(&self, trail: &Trail) -> Span {
        match self {
            Self::Request(request) => Span::of(request, trail),
            Self::Attempt(attempt) => attempt.span,
        }
    }
}

/// The wire's facts and the log's entries, and which belong together.
fn paired<'a>(case: &'a Case, report: &'a Report) -> (Vec<Fact<'a>>, Vec<Entry<'a>>, &'a Pairs) {
    let trail = case.trail;
    let mut facts = Fact::all(trail);
    facts.sort_by_key(Fact::is_the_browsers);
    let entry = |written| Entry {
        written,
        url: parse_normalised(&written.url),
        time: written.time.as_deref().and_then(parse_utc),
    };
    let entries: Vec<_> = report
        .requests
        .iter()
        .take(MOST_ENTRIES)
        .map(entry)
        .collect();
    let pairs = case.shared.log.get_or_init(|| {
        let is_same = |fact: usize, entry: usize| facts[fact].is_same_request(&entries[entry]);
        let has_status = |fact: usize, entry: usize| {
            is_same(fact, entry) && facts[fact].has_status(entries[entry].written.status)
        };
        let mut pairs = Pairs::new(facts.len(), entries.len());
        pairs.extend(|fact, entry| {
            has_status(fact, entry)
                && (entries[entry].time).is_some_and(|time| facts[fact].span(trail).admits(time))
        });
        pairs.extend(has_status);
        pairs.extend(is_same);
        pairs
    });
    (facts, entries, pairs)
}

fn named(index: usize, entry: &Entry) -> String {
    let RequestEntry { method, url, .. } = entry.written;
    format!("requests[{index}], {method} {url},")
}

pub fn times(case: &Case, report: &Report, failures: &mut Failures) {
    let (facts, entries, pairs) = paired(case, report);
    for (fact, index) in pairs.iter() {
        let (fact, entry) = (&facts[fact], &entries[index]);
        let span = fact.span(case.trail);
        if entry.time.is_some_and(|time| !span.admits(time)) {
            failures
                .add(format!("{} has the wrong time", named(index, entry)))
                .differs(span, entry.written.time.as_deref().unwrap_or_default())
                .at(fact.request());
        }
    }
}

pub fn matches(case: &Case, report: &Report, failures: &mut Failures) {
    let trail = case.trail;
    let (facts, entries, pairs) = paired(case, report);
    for (fact, index) in pairs.iter() {
        let (fact, entry) = (&facts[fact], &entries[index]);
        // Many clients give no status for a reply that they could not read to its end.
        let is_excused = trail.is_lenient()
            && entry.written.status.is_none()
            && (fact.request())
                .is_some_and(|it| it.meaning() == Meaning::Stalls || it.is_altered());
        if !fact.has_status(entry.written.status) && !is_excused {
            let sent = fact.request().and_then(|request| request.exchange.status());
            failures
                .add(format!("{} has the wrong status", named(index, entry)))
                .differs(shown(sent), shown(entry.written.status))
                .at(fact.request());
        }
    }
    for fact in pairs.lone_facts() {
        match &facts[fact] {
            fact if fact.is_the_browsers() => {}
            Fact::Request(request) => {
                failures
                    .add(format!("{request} is not in the log"))
                    .at([*request]);
            }
            // The brief logs what was sent, and has such a failure among the errors.
            Fact::Attempt(Attempt {
                to, is_owed: true, ..
            }) if !trail.is_lenient() => {
                failures.add(format!(
                    "the failed attempt on {to} is not in the log with a null status"
                ));
            }
            Fact::Attempt(_) => {}
        }
    }
    if trail.is_flood() {
        return;
    }
    let (streams, others): (Vec<_>, Vec<_>) = pairs
        .lone_entries()
        .partition(|index| is_abandoned_stream(trail, &entries[*index]));
    let sessions = trail
        .handshakes()
        .filter(|handshake| handshake.result().is_some());
    for index in others
        .into_iter()
        .chain(streams.into_iter().skip(sessions.count()))
    {
        failures.add(format!("{} was never sent", named(index, &entries[index])));
    }
}

/// SDKs open one GET stream a session in the background, and may close before it has left.
fn is_abandoned_stream(trail: &Trail, entry: &Entry) -> bool {
    entry.written.status.is_none()
        && entry.written.method == "GET"
        && entry.url == Some(normalised(&trail.endpoint))
}

fn shown(status: Option<u16>) -> String {
    status.map_or("null".into(), |status| status.to_string())
}
