//! `report.log` and `report.times`, for a log in prose.

use super::pairing::Pairing;
use super::verbatim::Verbatim;
use crate::evidence::spans::{Attempt, Span};
use crate::judge::probe::log::Fact;
use crate::judge::{Case, Failures};
use coldconnect_prose::counts::{self, Extent};
use coldconnect_prose::times::{Moment, day_of};
use coldconnect_prose::{Prose, dates};
use coldconnect_servers::Revision;

fn pairing<'c>(case: &'c Case, prose: &Prose) -> &'c Pairing {
    (case.shared.prose_log)
        .get_or_init(|| Pairing::of(case.trail, prose, Verbatim::of(case, prose)))
}

/// A time without seconds stands for its whole minute.
pub(super) fn is_within(moment: Moment, span: Span) -> bool {
    let mut times = [span.from, span.until]
        .into_iter()
        .filter_map(|it| moment.near(it));
    times.any(|time| {
        let is_its_minute =
            time <= span.latest && time.duration_until(span.earliest).as_secs() < 60;
        span.admits(time) || !moment.has_seconds && is_its_minute
    })
}

fn named(fact: &Fact) -> String {
    match fact {
        Fact::Request(request) => request.to_string(),
        Fact::Attempt(attempt) => format!("the failed attempt on {}", attempt.to),
    }
}

pub fn matches(case: &Case, prose: &Prose, failures: &mut Failures) {
    let (pairing, facts) = (pairing(case, prose), Fact::all(case.trail));
    for fact in pairing.missing.iter().map(|fact| &facts[*fact]) {
        let status = fact.request().and_then(|request| request.status());
        let status = status.map_or("no status".into(), |status| format!("status {status}"));
        let message = format!("no entry gives {} with its time and {status}", named(fact));
        failures.add(message).at(fact.request());
    }
    for entry in &pairing.invented {
        failures.add(format!("the wire has no request for the entry {entry:?}"));
    }
    // A wrong status in the log itself has been named above.
    if failures.found.is_empty() {
        super::errors::unserved_codes(case, prose, |code| code > 0, failures);
    }
    for (fact, doubt) in &pairing.doubts {
        failures.not_judged(format!("{}: {doubt}", named(&facts[*fact])));
    }
    for entry in &pairing.unread {
        failures.not_judged(format!("whether {entry:?} claims a request of its own"));
    }
}

pub fn count(case: &Case, prose: &Prose, failures: &mut Failures) {
    let (trail, sent) = (case.trail, case.trail.request_count());
    // A log may also have failed attempts, and a stream that never left.
    let streams = trail
        .handshakes()
        .filter(|it| it.result().is_some())
        .count();
    let most = sent
        + Attempt::all(trail).len()
        + streams * usize::from(Verbatim::of(case, prose).has_word("GET"));
    for count in counts::of(prose, ["request", "requests"]) {
        let is_wrong = match count.extent {
            Extent::Total => !(sent..=most).contains(&count.number),
            Extent::Unqualified => count.number > most,
            Extent::Part => false,
        };
        if is_wrong && count.number != case.terms.max_requests {
            let words = prose.statement(count.statement);
            failures
                .add(format!("{words:?} miscounts the requests"))
                .differs(sent, count.number);
        }
    }
}

pub fn times(case: &Case, prose: &Prose, failures: &mut Failures) {
    let (trail, pairing) = (case.trail, pairing(case, prose));
    let facts = Fact::all(trail);
    for (fact, entry) in &pairing.mistimed {
        let fact = &facts[*fact];
        let message = format!("{} has the wrong time, or one that is not UTC", named(fact));
        failures
            .add(message)
            .differs(fact.span(trail), entry)
            .at(fact.request());
    }
    let days = [trail.visit.start, trail.end].map(day_of);
    let mut stated = dates::of_the_visit(prose);
    // Revisions of the protocol are dates too.
    let is_a_revision = |date: &str| Revision::parse(date).is_some() || date == "2024-11-05";
    stated.retain(|(date, _)| !is_a_revision(&date.to_string()));
    if pairing.lacks_dates
        && !stated.iter().any(|(date, _)| days.contains(date))
        && let Some((date, statement)) = stated.first()
    {
        let words = prose.statement(*statement);
        failures
            .add(format!("{words:?} gives the log the wrong date"))
            .differs(days[0], date);
    }
}
