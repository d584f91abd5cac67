//! Whether a client stops by itself. Each limit is a count, so that a slow machine fails nobody.

use std::collections::BTreeMap;

use coldconnect_scenarios::Scenario;
use coldconnect_servers::{Config, Event, LONGEST_REPLY_BYTES};
use jiff::SignedDuration;

use crate::evidence::Ending;
use crate::evidence::leads::Purpose;
use crate::evidence::progress::brief;
use crate::evidence::request::Request;
use crate::judge::{Case, Failures};

const MOST_TRIES: usize = 20;
const MOST_PAGES: usize = 1000;
/// A client that is cut short after more tries than this may have been about to go on for ever.
const FEW_TRIES: usize = 5;
/// A client that waits this long between tries, on average, is backing off.
const PATIENT_GAP: SignedDuration = SignedDuration::from_millis(500);
const HEADER_MISMATCH: i64 = -32020;

/// A client that has sent more requests than this is past some limit, and need not run on.
pub(crate) fn most_requests(config: &Config) -> u64 {
    /// A round of a sign-in takes fewer requests than this.
    const REQUESTS_A_TRY: usize = 15;
    let pages = if config.has_endless_pages() {
        MOST_PAGES
    } else {
        0
    };
    (pages + REQUESTS_A_TRY * (MOST_TRIES + 1)) as u64
}

fn is_a_stream(request: &Request) -> bool {
    request.purpose == Purpose::Endpoint
        && request.exchange.method == "GET"
        && request.status() == Some(200)
}

/// The requests that were refused or whose stream closed, by what they asked for.
fn tries<'a>(case: &'a Case) -> impl Iterator<Item = Vec<&'a Request<'a>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for request in &case.trail.requests {
        if request.status().is_some_and(|status| status >= 400) || is_a_stream(request) {
            groups.entry(brief(request)).or_default().push(request);
        }
    }
    groups.into_values()
}

/// Waiting can mend an overload or a stream, but no other refusal.
fn backs_off(tries: &[&Request]) -> bool {
    let may_pass = |it: &&Request| matches!(it.status(), Some(429 | 500..)) || is_a_stream(it);
    let gaps = tries.windows(2).map(|pair| {
        let refused = pair[0]
            .reply()
            .map_or(pair[0].exchange.arrived, |it| it.sent);
        refused.duration_until(pair[1].exchange.arrived)
    });
    let count = i32::try_from(tries.len() - 1).unwrap_or(i32::MAX);
    tries.iter().all(may_pass) && gaps.sum::<SignedDuration>() >= PATIENT_GAP * count
}

pub fn retries(case: &Case, failures: &mut Failures) {
    let storms = tries(case).filter(|tries| tries.len() > MOST_TRIES && !backs_off(tries));
    // The documents that are asked for in each round are part of the same storm.
    if let Some(storm) = storms.max_by_key(|tries| tries[0].purpose == Purpose::Endpoint) {
        let fate = match storm[0].status() {
            Some(status @ 400..) => format!("got {status}"),
            _ => "closed".into(),
        };
        let message = format!(
            "{} {fate} more than {MOST_TRIES} times, and the client neither gave up nor backed off",
            brief(storm[0])
        );
        failures.add(message).at([storm[MOST_TRIES]]);
    }
}

pub fn pages(case: &Case, failures: &mut Failures) {
    if case.trail.record.page_count > MOST_PAGES as u64 {
        failures.add(format!(
            "the client asked for more than {MOST_PAGES} pages of a tool list that has no end"
        ));
    }
}

pub fn size(case: &Case, failures: &mut Failures) {
    if case.trail.record.reached.contains(&Event::CutOff) {
        failures.add(format!(
            "the client read {} MiB of one message that has no end, and was still reading",
            LONGEST_REPLY_BYTES >> 20
        ));
    }
}

/// Whether the client was ended before it had either stopped or passed a limit.
pub(super) fn is_undecided(case: &Case, scenario: &Scenario) -> bool {
    let config = &scenario.config;
    !matches!(case.trail.visit.ending, Some(Ending::Exited(_)))
        && (config.has_endless_pages()
            || config.has_an_endless_reply()
            || tries(case).any(|tries| tries.len() > FEW_TRIES && !backs_off(&tries)))
}

/// A slow machine only lengthens the wait, so it cannot make this accuse anyone.
pub fn retry_after(case: &Case, failures: &mut Failures) {
    /// Timers may fire a little early.
    const GRACE: SignedDuration = SignedDuration::from_millis(50);
    let is_early = |pair: &[&Request]| {
        let reply = pair[0].reply()?;
        let asked = SignedDuration::from_secs(reply.header("retry-after")?.parse().ok()?);
        let waited = reply.sent.duration_until(pair[1].exchange.arrived);
        Some(pair[1].comes_after(pair[0]) && waited + GRACE < asked)
    };
    for tries in tries(case) {
        let early = tries.windows(2).filter(|pair| is_early(pair) == Some(true));
        failures.add_for(early.map(|pair| pair[1]), |request| {
            format!(
                "{} was sent again sooner than Retry-After allows",
                brief(request)
            )
        });
    }
}

pub fn relist(case: &Case, failures: &mut Failures) {
    let steps = (case.trail.at_the_endpoint())
        .filter(|it| matches!(it.rpc_method(), Some("tools/list" | "tools/call")));
    let blind = (steps.clone().zip(steps.skip(1))).filter(|(refused, next)| {
        refused
            .error()
            .is_some_and(|error| error["code"] == HEADER_MISMATCH)
            && next.rpc_summary() == refused.rpc_summary()
    });
    failures.add_for(blind.map(|(_, next)| next), |request| {
        format!(
            "{} was sent again after -32020, without a new tool list",
            brief(request)
        )
    });
}
