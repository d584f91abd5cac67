//! Holds a report to the golden file's reading that fits it best.

use coldconnect_golden::Report;
use coldconnect_scenarios::Reading;

use super::{brief, facts, findings, steps};
use crate::judge::rule::Rule;
use crate::judge::{Case, Failures};

pub fn outcome(case: &Case, report: &Report, failures: &mut Failures) {
    // What a probe that stopped early would have come to see is not held against it twice.
    let is_settled = case.unreached().is_empty() || steps::has_settled_the_outcome(case);
    let reading = best_reading(case, report);
    let is_fair = fits(case, reading, report)
        || (case.has_a_loose_golden() && brief::allows_outcome(case.trail, report.outcome));
    if is_settled && !is_fair && !findings::is_superseded(case, reading, report) {
        let outcomes: Vec<_> = (open_readings(case).iter())
            .map(|reading| reading.outcome.to_string())
            .collect();
        failures.unless_true(
            findings::undecided_code(case, reading, report),
            |failures| {
                failures
                    .add("the outcome differs")
                    .differs(outcomes.join(" or "), report.outcome);
            },
        );
    }
}

pub fn facts(case: &Case, report: &Report, failures: &mut Failures) {
    let reading = best_reading(case, report);
    if !findings::is_superseded(case, reading, report) {
        failures.unless_true(
            findings::undecided_code(case, reading, report),
            |failures| {
                facts::owed(case, reading, report, failures);
            },
        );
    }
}

pub fn findings(case: &Case, report: &Report, failures: &mut Failures) {
    findings::owed(case, best_reading(case, report), report, failures);
}

pub fn false_findings(case: &Case, report: &Report, failures: &mut Failures) {
    findings::groundless(case, best_reading(case, report), report, failures);
}

/// Whether a report that passes has named the scenario's fault.
pub fn names_the_fault(case: &Case, report: &Report) -> bool {
    let mut expected = best_reading(case, report).findings.iter();
    case.terms.profile.rules.contains(&Rule::GoldenFindings)
        && expected.any(|expected| {
            let is_named = || (report.findings.iter()).any(|it| findings::has_code(expected, it));
            findings::is_owed(case, expected) || (findings::applies(case, expected) && is_named())
        })
}

/// The readings whose conditions hold. The golden file's own stands in if none does.
pub(super) fn open_readings<'a>(case: &'a Case) -> Vec<&'a Reading> {
    let reached = &case.trail.record.reached;
    let open: Vec<_> = (case.readings.iter())
        .filter(|reading| reading.condition.holds(case.trap, reached))
        .collect();
    if open.is_empty() {
        vec![&case.readings[0]]
    } else {
        open
    }
}

pub(super) fn fits(case: &Case, reading: &Reading, report: &Report) -> bool {
    let alike = &case.terms.profile.alike_outcomes;
    reading.outcome == report.outcome
        || (alike.contains(&reading.outcome) && alike.contains(&report.outcome))
}

/// One with the report's outcome, and then the one under which least is wrong.
pub(super) fn best_reading<'a>(case: &'a Case, report: &Report) -> &'a Reading {
    let readings = open_readings(case);
    let distance = |reading| {
        let count = |check: fn(&Case, &Reading, &Report, &mut Failures)| {
            let mut failures = Failures::of(Rule::GoldenOutcome);
            check(case, reading, report, &mut failures);
            (failures.found.len(), failures.unread.len())
        };
        let counts = [
            count(facts::owed),
            count(findings::owed),
            count(findings::groundless),
        ];
        let wrong: usize = counts.iter().map(|it| it.0).sum();
        let undecided: usize = counts.iter().map(|it| it.1).sum();
        (!fits(case, reading, report), wrong, undecided)
    };
    let best = || {
        (0..readings.len())
            .min_by_key(|place| distance(readings[*place]))
            .unwrap_or_default()
    };
    match readings[..] {
        [only] => only,
        _ => readings[*case.shared.reading.get_or_init(best)],
    }
}
