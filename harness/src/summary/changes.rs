//! What changed between two runs. What a visit did not get to see is never taken for a change.

use std::collections::BTreeSet;

use coldconnect_golden::{ChangeKind, Code, ToolChange};

use super::endpoint::{Endpoint, shown};
use super::files::Run;
use super::tables::{Count, Member, Table};

/// What to say of an endpoint, from its earlier report and its later one. Empty for no change.
type Change = fn(&Endpoint, &Endpoint) -> Vec<String>;

const CHANGES: [(&str, &str, Change); 9] = [
    ("broken", "newly broken", broken),
    ("mended", "mended", mended),
    ("access", "now wants a sign-in, or no longer does", access),
    (
        "findings-added",
        "lesser findings that are new",
        |then, now| found_only_in(now, then, false),
    ),
    (
        "findings-removed",
        "lesser findings that are gone",
        |then, now| found_only_in(then, now, false),
    ),
    ("tools-added", "tools added", |then, now| {
        tools(then, now, |it| it.kind == ChangeKind::Added)
    }),
    ("tools-removed", "tools removed", |then, now| {
        tools(then, now, |it| it.kind == ChangeKind::Removed)
    }),
    ("tools-reworded", "tools reworded", |then, now| {
        tools(then, now, |it| {
            !matches!(it.kind, ChangeKind::Added | ChangeKind::Removed)
        })
    }),
    (
        "tools-breaking",
        "tools changed so that callers break",
        |then, now| {
            tools(then, now, |it| {
                it.breaks_callers && it.kind != ChangeKind::Removed
            })
        },
    ),
];

/// After one of these, the rest of the server went unseen.
const CUT_SHORT: [Code; 4] = [
    Code::BotBlock,
    Code::RateLimited,
    Code::Timeout,
    Code::Unreachable,
];

pub(super) fn table<'a>(earlier: &'a Run, later: &'a Run) -> Table<'a> {
    // Two reports that name no server are of the same one, if there is nothing else to compare.
    let only = |run: &'a Run| {
        let first = run.endpoints.values().next();
        first.filter(|it| it.is_nameless && run.endpoints.len() == 1)
    };
    let counterpart = only(earlier).filter(|_| only(later).is_some());
    let count = |(id, label, change): (&str, &'a str, Change)| {
        let changed = later.endpoints.iter().filter_map(|(identity, now)| {
            let details = change(counterpart.or(earlier.endpoints.get(identity))?, now);
            (!details.is_empty()).then(|| Member::new(&now.url, details))
        });
        Count::new(id, label, changed)
    };
    let missing_from = |other: &'a Run, run: &'a Run| {
        let is_there = |it| other.endpoints.contains_key(it) || other.unvisited.contains_key(it);
        (run.endpoints.iter())
            .filter(move |(identity, _)| counterpart.is_none() && !is_there(*identity))
            .map(|(_, endpoint)| Member::new(&endpoint.url, [endpoint.outcome]))
    };
    let mut figures = Vec::from(CHANGES.map(count));
    figures.extend([
        Count::new("new", "only in this run", missing_from(earlier, later)),
        Count::new(
            "gone",
            "only in the earlier run",
            missing_from(later, earlier),
        ),
    ]);
    Table {
        id: "changes",
        title: "Since the earlier run",
        is_a_list: true,
        figures,
    }
}

fn outcomes(then: &Endpoint, now: &Endpoint) -> String {
    format!("was {}, is {}", then.outcome, now.outcome)
}

/// The high findings of `one`, or its lesser ones, that `other` is known to lack.
fn found_only_in(one: &Endpoint, other: &Endpoint, are_high: bool) -> Vec<String> {
    let has = |endpoint: &Endpoint, code: &Code| endpoint.findings.contains_key(code.as_str());
    let saw_less = CUT_SHORT.iter().any(|it| has(other, it) && !has(one, it));
    if !one.answers() || one.outcome != other.outcome || saw_less {
        return Vec::new();
    }
    let is_missing = |code: &&String| match are_high {
        true => one.is_high(code) && !other.is_high(code),
        false => !one.is_high(code) && !other.findings.contains_key(*code),
    };
    // Tools that are listed openly are not exposed if a call meets a demand for auth.
    let rests_on_a_call = |code: &&String| match (one.had_a_call, other.had_a_call) {
        (true, false) => one.since_the_call.contains(*code),
        (false, true) => *code == Code::ToolExposesSecrets.as_str() && has(other, &Code::AuthLate),
        _ => false,
    };
    let codes = one.findings.keys().filter(is_missing);
    codes
        .filter(|code| !rests_on_a_call(code))
        .cloned()
        .collect()
}

fn broken(then: &Endpoint, now: &Endpoint) -> Vec<String> {
    let is_new_and_high = |code: &&String| now.is_high(code) && !then.is_high(code);
    let codes = now.findings.keys();
    match (then.answers(), now.answers()) {
        (true, false) => [outcomes(then, now)]
            .into_iter()
            .chain(codes.cloned())
            .collect(),
        (true, true) if then.outcome != now.outcome => {
            codes.filter(is_new_and_high).cloned().collect()
        }
        _ => found_only_in(now, then, true),
    }
}

fn mended(then: &Endpoint, now: &Endpoint) -> Vec<String> {
    match (then.answers(), now.answers()) {
        (false, true) => vec![outcomes(then, now)],
        _ => found_only_in(then, now, true),
    }
}

fn access(then: &Endpoint, now: &Endpoint) -> Vec<String> {
    let has_changed = then.answers() && now.answers() && then.outcome != now.outcome;
    Vec::from_iter(has_changed.then(|| outcomes(then, now)))
}

/// The tools that have such a change, each once.
fn tools(then: &Endpoint, now: &Endpoint, is_such: fn(&ToolChange) -> bool) -> Vec<String> {
    let lists = then.tools.as_ref().zip(now.tools.as_ref());
    let changes = lists
        .into_iter()
        .flat_map(|(then, now)| then.changes_to(now));
    let names = BTreeSet::from_iter(changes.filter(is_such).map(|it| it.tool));
    names.iter().map(|it| shown(it)).collect()
}
