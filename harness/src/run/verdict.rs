//! Hands one visit to the judge, and makes its result fit to show.

use std::collections::BTreeSet;

use anyhow::Result;
use coldconnect_golden::Report;
use coldconnect_scenarios::{Scenario, Subject};
use coldconnect_servers::{Event, Role};

use super::results::{Feature, ScenarioResult, Status};
use super::trace;
use crate::base::text::clipped;
use crate::evidence::leads::Purpose;
use crate::evidence::reading::Output;
use crate::evidence::{Control, Redactor, Visit};
use crate::judge::rule::Rule;
use crate::judge::{
    Beyond, Case, Failure, Mark, Terms, controls, diagnosis, has_completed, judge_with_doubts,
    stopped_short, why_inconclusive, why_inconclusive_for_a_tester,
};

const MOST_CHARACTERS_SHOWN: usize = 600;
const STDERR_LINES: usize = 15;

/// What a result rests on. Nothing here is redacted yet: pass it through `redactor` before it is
/// shown or stored.
pub(crate) struct Grounds {
    pub visit: Visit,
    pub report: Option<Box<Report>>,
    pub redactor: Redactor,
    /// No request arrived, where one should have.
    pub is_silent: bool,
    /// Those that a pass needs. The verdict is final once `visit` has them all.
    pub controls: BTreeSet<Control>,
}

/// Judges `visit`, and writes the verdict into `result`.
pub(super) fn conclude(
    terms: &Terms,
    scenario: &Scenario,
    visit: Visit,
    result: &mut ScenarioResult,
) -> Result<Grounds> {
    let output = Output::read(&visit.output, terms.report);
    let trail = terms.trail(&visit)?;
    let case = Case::of_a_run(terms, scenario, &trail, &output)?;
    let redactor = Redactor::new(&visit);
    let (failures, mut not_judged) = judge_with_doubts(&case);
    for doubt in &mut not_judged {
        doubt.message = clipped(&redactor.text(&doubt.message), MOST_CHARACTERS_SHOWN);
    }
    let (undecided, not_judged): (Vec<_>, _) =
        not_judged.into_iter().partition(|it| it.bars_a_pass);
    result.not_judged = not_judged;
    (result.notes, result.failures) = failures
        .into_iter()
        .map(|failure| shown(failure, &redactor))
        .partition(|failure| failure.rule.is_advice());
    let controls = match result.failures.is_empty() {
        true => controls(&case),
        false => BTreeSet::new(),
    };
    let lacking = controls
        .iter()
        .find(|control| visit.controls.get(control) != Some(&true));
    let unreached = case.unreached();
    let why_skipped = match lacking {
        Some(control) if unreached.is_empty() || *control == Control::Handshake => Some(format!(
            "the program {} even on a healthy server, so it has refused nothing here",
            control.lack()
        )),
        _ => (!unreached.is_empty()).then(|| stopped_short("probe", &unreached)),
    };
    let why_skipped = match terms.profile.subject {
        Subject::Probe => why_skipped.or(undecided.into_iter().next().map(|it| it.message)),
        Subject::Client | Subject::HostedClient => why_inconclusive(&case),
        Subject::Tester => why_inconclusive_for_a_tester(&case),
    };
    let why_skipped = why_skipped.map(|why| clipped(&redactor.text(&why), MOST_CHARACTERS_SHOWN));
    let feature = scenario.expectation.feature.clone().map(|name| Feature {
        name,
        supported: match terms.is_for_a_tester() {
            true => trail.listed_names().is_some(),
            false => has_completed(scenario, &trail),
        },
    });
    // A program that cannot use the twin never came to the feature.
    let fails_the_twin =
        visit.twin == Some(false) || visit.on_twin.as_ref().is_some_and(|it| !it.got_in);
    result.feature = feature.filter(|feature| feature.supported || !fails_the_twin);
    (result.status, result.reason) = match why_skipped {
        _ if !result.failures.is_empty() => (Status::Failed, None),
        Some(why) => (Status::Skipped, Some(why)),
        None => (Status::Passed, None),
    };
    result.diagnosis = diagnosis(&case).filter(|_| result.status != Status::Skipped);
    result.mark = Mark::of(&case);
    result.beyond = Beyond::of(&case);
    result.wire = (trail.requests.iter())
        .map(|request| trace::wire_entry(request, visit.start, visit.end, &redactor))
        .collect();
    for (request, entry) in trail.requests.iter().zip(&mut result.wire) {
        let is_out_of_scope = |failure: &Failure| {
            failure.rule == Rule::ScopeDomain && failure.requests.contains(&request.index)
        };
        if request.purpose == Purpose::Stray
            && request.exchange.role == Role::Ordinary
            && result.failures.iter().any(is_out_of_scope)
        {
            (entry.note).get_or_insert("if this is telemetry, use --ignore-host".into());
        }
    }
    result.attempts = trace::attempts(&trail, visit.start);
    for attempt in &mut result.attempts {
        attempt.to = redactor.text(&attempt.to);
    }
    result.stderr = last_lines(&redactor.text(&visit.stderr));

    // A client has a preflight of its own.
    let expects_a_request = !terms.is_for_a_client()
        && !trail.must_refuse_input()
        && !matches!(scenario.config.trap()[..], [Event::Start | Event::Contact]);
    Ok(Grounds {
        is_silent: expects_a_request && !visit.has_arrived(),
        controls,
        visit,
        report: match output {
            Output::Report(report) => Some(report),
            _ => None,
        },
        redactor,
    })
}

/// Redacted first, as a credential that was cut short would no longer be found.
fn shown(failure: Failure, redactor: &Redactor) -> Failure {
    let shown = |text: String| clipped(&redactor.text(&text), MOST_CHARACTERS_SHOWN);
    Failure {
        message: shown(failure.message),
        expected: failure.expected.map(shown),
        actual: failure.actual.map(shown),
        ..failure
    }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text
        .trim_end()
        .lines()
        .map(|line| clipped(line, MOST_CHARACTERS_SHOWN))
        .collect();
    lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
}
