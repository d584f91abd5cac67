//! `diagnosis.cause`: whether a tool told its user what is really wrong with the server.

use coldconnect_golden::{Finding, Outcome, Report};
use coldconnect_scenarios::{Expected, Reading};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{findings, golden, own_words};
use crate::evidence::reading::Output;
use crate::judge::rule::Rule;
use crate::judge::{Case, Failures};

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Score {
    /// It named the true cause and no false one; or it raised no alarm on a healthy server.
    Right,
    /// It named no true cause, and said nothing false.
    Silent,
    /// It said something false.
    Wrong,
}

/// How a tool did on one scenario.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Diagnosis {
    pub score: Score,
    /// Whether there was a cause to name.
    pub faulty: bool,
}

/// None if the rule is not in force.
pub(crate) fn diagnosis(case: &Case) -> Option<Diagnosis> {
    if !case.terms.profile.rules.contains(&Rule::DiagnosisCause) {
        return None;
    }
    Some(match case.output {
        Output::Report(report) => best(case, report)?.0,
        _ => Diagnosis {
            score: Score::Silent,
            faulty: (golden::open_readings(case).iter()).all(|it| !causes(case, it).is_empty()),
        },
    })
}

pub fn named(case: &Case, report: &Report, failures: &mut Failures) {
    let Some((Diagnosis { score, faulty }, reading)) = best(case, report) else {
        return;
    };
    let message = match (score, false_findings(case, reading, report).first()) {
        (Score::Right, _) => return,
        (Score::Silent, _) => "silent: the true cause was not named".to_owned(),
        (Score::Wrong, Some(falsehood)) => format!("wrong: {falsehood}"),
        (Score::Wrong, None) if faulty => format!(
            "wrong: it said {}, which is not the outcome",
            report.outcome
        ),
        (Score::Wrong, None) => format!("wrong: a healthy server was called {}", report.outcome),
    };
    let causes = causes(case, reading).into_iter();
    let causes: Vec<_> = causes.map(|cause| cause.codes.join(" or ")).collect();
    let said: Vec<_> = report.findings.iter().map(|it| it.code.clone()).collect();
    let summary = |outcome: Outcome, codes: &[String]| match codes {
        [] => format!("{outcome}, with no finding"),
        _ => format!("{outcome}, with {}", codes.join(", ")),
    };
    failures.add(message).differs(
        summary(reading.outcome, &causes),
        summary(report.outcome, &said),
    );
}

/// The score under the reading that is kindest to the report.
fn best<'a>(case: &'a Case, report: &Report) -> Option<(Diagnosis, &'a Reading)> {
    let readings = golden::open_readings(case).into_iter();
    let scored = readings.map(|reading| (under(case, reading, report), reading));
    scored.min_by_key(|(diagnosis, _)| diagnosis.score)
}

fn under(case: &Case, reading: &Reading, report: &Report) -> Diagnosis {
    let causes = causes(case, reading);
    let is_named =
        |cause: &&Expected| (report.findings.iter()).any(|it| findings::has_code(cause, it));
    let fits = golden::fits(case, reading, report);
    let score = match &causes[..] {
        _ if !false_findings(case, reading, report).is_empty() => Score::Wrong,
        [] if fits => Score::Right,
        [] => Score::Wrong,
        causes if causes.iter().all(is_named) => Score::Right,
        // "It failed" is true of any faulty server, and tells the user nothing.
        _ if fits || report.outcome == Outcome::Failed => Score::Silent,
        _ => Score::Wrong,
    };
    Diagnosis {
        score,
        faulty: !causes.is_empty(),
    }
}

/// A fault is there even if the tool did not look, or one that never looks would have no fault
/// to name.
pub(super) fn is_there(case: &Case, expected: &Expected) -> bool {
    findings::applies(case, expected) || !case.unreached().is_empty()
}

fn causes<'a>(case: &Case, reading: &'a Reading) -> Vec<&'a Expected> {
    let is_owed = |it: &&Expected| is_there(case, it) && case.owes(it);
    reading.findings.iter().filter(is_owed).collect()
}

/// What is wrong with each finding that is not true of the server.
fn false_findings(case: &Case, reading: &Reading, report: &Report) -> Vec<String> {
    let truths = || reading.findings.iter().chain(&reading.tolerated);
    // A message need not say which tool it is about. One that does must be right about it.
    let is_true = |finding: &Finding| {
        finding.tool.is_none()
            && truths().any(|it| is_there(case, it) && findings::has_code(it, finding))
    };
    let mut doubtful = Report::new(report.outcome);
    let findings = report.findings.iter();
    let findings = findings.filter(|it| !is_true(it));
    doubtful.findings = findings.cloned().collect();
    let mut failures = Failures::of(Rule::DiagnosisCause);
    own_words::codes(case, &doubtful, &mut failures);
    findings::groundless(case, reading, &doubtful, &mut failures);
    failures.found.into_iter().map(|it| it.message).collect()
}
