//! `--junit`: a test case for each scenario.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal::{Explained, doubts};
use crate::base::text::printable;
use crate::run::results::{Results, ScenarioResult, Status};

const NAME: &str = "coldconnect";

pub(crate) fn render(results: &Results) -> Result<String> {
    let time = Duration::from_millis(results.duration_ms);
    let mut suite = TestSuite::new(NAME);
    suite.set_time(time);
    let notes = results.notes.iter().map(|note| ("note", note.clone()));
    let scores = (results.areas.iter()).map(|area| ("scorecard", area.to_string()));
    for (name, value) in results.settings().into_iter().chain(notes).chain(scores) {
        suite.add_property((name, &*printable(&value)));
    }
    suite.add_test_cases(results.scenarios.iter().map(test_case));
    if !results.baseline_problems.is_empty() {
        suite.add_test_case(misspelt_baseline(&results.baseline_problems));
    }
    if results.visits_not_made > 0 {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(results.tally());
        let mut case = TestCase::new("max-failures", status);
        case.set_classname(NAME);
        suite.add_test_case(case);
    }
    let mut report = Report::new(NAME);
    report.set_time(time).add_test_suite(suite);
    crate::output::junit::xml(&report)
}

fn test_case(scenario: &ScenarioResult) -> TestCase {
    let mut status = match scenario.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::KnownFailure | Status::Skipped => TestCaseStatus::skipped(),
    };
    let new_failure = scenario
        .failures
        .iter()
        .find(|failure| failure.known.is_none());
    let reason = scenario.reason.as_deref().unwrap_or_default();
    let message = match new_failure {
        Some(failure) => {
            status.set_type(failure.rule.id());
            format!("{}: {}", failure.rule, failure.message)
        }
        None if scenario.status == Status::KnownFailure => format!("known failure: {reason}"),
        None => reason.to_owned(),
    };
    status.set_message(&*printable(&message));
    if scenario.status != Status::Skipped {
        status.set_description(Explained(scenario).plain());
    }
    let mut case = TestCase::new(&*printable(&scenario.id), status);
    case.set_classname(format!("{NAME}.{}", printable(scenario.family())))
        .set_time(Duration::from_millis(scenario.duration_ms));
    let mut said = String::new();
    if let Some(trials) = &scenario.trials {
        let [count, percent, interval] = trials.rate.cells();
        said += &format!("{count} trials passed, {percent} ({interval})\n");
    }
    if !scenario.not_judged.is_empty() {
        said += &format!("not judged\n{}", doubts(scenario));
    }
    if !said.is_empty() {
        case.set_system_out(said);
    }
    case
}

/// Without it, a run that exits 1 would show only successes.
fn misspelt_baseline(problems: &[String]) -> TestCase {
    let lines: Vec<_> = problems.iter().map(|problem| printable(problem)).collect();
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status
        .set_message("the baseline has a misspelt entry")
        .set_description(lines.join("\n"));
    let mut case = TestCase::new("baseline", status);
    case.set_classname(NAME);
    case
}
