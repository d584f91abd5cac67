//! A line on each area: what was found in it, and how far the check looked.

use coldconnect_golden::{Area, Check, Checkup, Severity, TaskResult};
use serde::Serialize;

use super::causes::{Cause, Standing};
use super::coverage::Coverage;
use super::digest::{Digest, Invocation};
use super::stores::broken_rules;
use super::tasks;
use crate::base::text::counted;

#[derive(Serialize)]
pub(super) struct AreaLine {
    pub area: Area,
    pub question: &'static str,
    pub state: String,
    /// Of its new findings.
    pub gravest: Option<Severity>,
    /// Whether the checks that were made in it ran to their end and found nothing.
    pub found_nothing: bool,
    pub was_looked_at: bool,
}

/// Of the happy path it says nothing, unless that was asked for.
pub(super) fn lines(
    digest: &Digest,
    checkup: &Checkup,
    coverage: &Coverage,
    invocation: &Invocation,
) -> Vec<AreaLine> {
    let line = |&area: &Area| {
        let mut line = AreaLine::new(area, digest, coverage);
        let rules = broken_rules(area, &digest.report.findings);
        if !invocation.stores.heeds(area) && rules > 0 {
            line.state = format!(
                "it breaks {}, which only --store counts",
                counted(rules, "rule")
            );
        }
        if area == Area::HappyPath {
            line.state = tasks::tally(&checkup.tasks).unwrap_or("no task was tried".into());
            line.was_looked_at &=
                (checkup.tasks.iter()).any(|it| it.result != TaskResult::Unverified);
            // Each task has a result of its own.
            line.found_nothing = false;
        }
        line
    };
    let is_told = |it: &&Area| Area::USUAL.contains(it) || invocation.areas.contains(it);
    Area::ALL.iter().filter(is_told).map(line).collect()
}

impl AreaLine {
    fn new(area: Area, digest: &Digest, coverage: &Coverage) -> Self {
        let is_in_it = |it: &&Cause| it.area == area || it.other_areas.contains(&area);
        let causes = Vec::from_iter(digest.causes.iter().filter(is_in_it));
        let gaps = digest.gaps.iter().filter(|it| it.area == area).count();
        let was_looked_at = coverage.looked_at(area);
        let mut parts = counts(causes.iter().copied());
        let reach = match area {
            Area::Contract | Area::Security => Some(coverage.count(Check::Result)),
            Area::Robustness => Some(coverage.count(Check::BadInput)),
            _ => None,
        };
        let listed = coverage.listed();
        let lack = match coverage.count(Check::Call) {
            0 => "no tool was called",
            _ => "no tool gave a result",
        };
        match (was_looked_at, parts.is_empty(), reach) {
            (true, _, Some(0)) => parts.push(format!("only partly checked: {lack}")),
            (true, true, Some(reach)) if reach < listed => {
                parts.push(format!("nothing found in {reach} of {listed} tools"));
            }
            (true, true, _) if area == Area::Protocol => {
                parts.push(format!(
                    "nothing found in {}",
                    counted(coverage.requirements(), "requirement")
                ));
            }
            (true, true, _) => parts.push("nothing found".into()),
            (true, false, _) => {}
            (false, true, _) if coverage.began(area) => parts.push("not checked to the end".into()),
            (false, true, _) => parts.push("not checked".into()),
            (false, false, _) => parts.push("not checked to the end".into()),
        }
        if was_looked_at && gaps > 0 {
            parts.push(format!("{} not made", counted(gaps, "check")));
        }
        Self {
            area,
            question: question(area),
            state: parts.join(", "),
            gravest: causes
                .iter()
                .filter(|it| it.counts() && it.area == area)
                .map(|it| it.severity)
                .max(),
            found_nothing: was_looked_at && reach != Some(0) && causes.is_empty(),
            was_looked_at: was_looked_at && reach != Some(0),
        }
    }
}

fn question(area: Area) -> &'static str {
    match area {
        Area::Connect => "Can a client get in?",
        Area::Contract => "Does each tool keep its own contract?",
        Area::Robustness => "Does it fail cleanly?",
        Area::Security => "Are its hints true, and its doors shut?",
        Area::Protocol => "Does it keep the rest of the protocol?",
        Area::OpenaiStore => "Does it break a rule of the ChatGPT directory?",
        Area::AnthropicStore => "Does it break a rule of the Claude directory?",
        Area::HappyPath => "Can an assistant do a user's tasks?",
        _ => "",
    }
}

/// Such as `2 high`, `1 low` and `3 in the baseline`.
pub(super) fn counts<'a>(causes: impl Iterator<Item = &'a Cause>) -> Vec<String> {
    let label = |it: &Cause| match it.standing {
        Standing::Known => Some("in the baseline".to_owned()),
        Standing::Store => None,
        _ => Some(it.severity.to_string()),
    };
    let labels: Vec<_> = causes.filter_map(label).collect();
    let runs = labels.chunk_by(|a, b| a == b);
    runs.map(|run| format!("{} {}", run.len(), run[0]))
        .collect()
}
