//! A run's failures, gathered by cause: a hundred of them usually have two or three.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::clipped;
use crate::judge::Failure;
use crate::judge::rule::Rule;
use crate::run::likeness::shape;
use crate::run::results::{Results, ScenarioResult, Status};

const MOST_CHARACTERS: usize = 140;
/// A rule that is broken in more ways than this has one example for all of its rarer ways.
const MOST_CAUSES_A_RULE: usize = 4;
/// A program that breaks one of these has a wrong report for that reason alone.
const ROOTS: [Rule; 2] = [Rule::BudgetDeadline, Rule::StepsInitialize];

/// One reason for which scenarios fail, where no baseline excuses it.
pub(super) struct Cause<'a> {
    /// None for a stale baseline entry, a forbidden skip, or an error of the harness.
    pub rule: Option<Rule>,
    /// Each with what it says there, which may quote a program or a server. The example is first.
    pub scenarios: Vec<(&'a ScenarioResult, String)>,
    /// They share only the rule.
    pub is_mixed: bool,
}

impl<'a> Cause<'a> {
    pub const HEADING: [&'static str; 4] = ["Broken rule", "Scenarios", "Example", "Likely cause"];

    pub fn example(&self) -> &'a ScenarioResult {
        self.scenarios[0].0
    }

    pub fn row(&self) -> [String; 4] {
        let (example, message) = &self.scenarios[0];
        let mixed = if self.is_mixed {
            "various, such as: "
        } else {
            ""
        };
        [
            self.rule.map_or("none", Rule::id).to_owned(),
            self.scenarios.len().to_string(),
            example.id.clone(),
            format!("{mixed}{message}"),
        ]
    }
}

/// The widest first. Causes share an example where they can.
pub(super) fn causes(results: &Results) -> Vec<Cause<'_>> {
    let mut by_rule: BTreeMap<_, BTreeMap<_, Vec<(&ScenarioResult, String)>>> = BTreeMap::new();
    for scenario in results.scenarios.iter().filter(|it| it.is_bad()) {
        let mut add = |rule, likeness, message: &str| {
            let alike = by_rule
                .entry(rule)
                .or_default()
                .entry(likeness)
                .or_default();
            if (alike.last()).is_none_or(|(last, _)| !std::ptr::eq(*last, scenario)) {
                alike.push((scenario, clipped(message, MOST_CHARACTERS)));
            }
        };
        for (place, failure) in own_failures(scenario) {
            // What only a faulty server brings out is never filed under an everyday mistake.
            let is_new =
                (scenario.on_twin.as_ref()).is_some_and(|it| !it.failures.contains(&place));
            let likeness = (is_new, shape(&failure.message));
            add(Some(failure.rule), likeness, &told(failure));
        }
        if let Some(reason) = &scenario.reason {
            add(
                None,
                (scenario.status == Status::Error, shape(reason)),
                reason,
            );
        }
    }
    let mut causes: Vec<_> = (by_rule.into_iter())
        .flat_map(|(rule, groups)| of_one_rule(rule, groups.into_values().collect()))
        .collect();
    causes.sort_by_key(|cause| Reverse(cause.scenarios.len()));
    let mut shown = BTreeSet::new();
    for cause in &mut causes {
        let clarity = |place: &usize| {
            let scenario = cause.scenarios[*place].0;
            // A mistake that shows on a healthy server is the easiest to look into.
            let is_plain =
                scenario.id.ends_with("/healthy") || scenario.id == "client/lawful/oauth";
            let is_lawful = scenario.id.contains("/lawful/") || scenario.id.contains("/clean/");
            let is_shown = shown.contains(&scenario.id);
            (!is_shown, !is_plain, !is_lawful, scenario.failures.len())
        };
        let best = (0..cause.scenarios.len()).min_by_key(clarity).unwrap_or(0);
        cause.scenarios[..=best].rotate_right(1);
        shown.insert(&cause.example().id);
    }
    causes
}

/// Each scenario that is an example, once, with the causes that it stands for.
pub(super) fn examples<'c, 'a>(
    causes: &'c [Cause<'a>],
) -> Vec<(&'a ScenarioResult, Vec<&'c Cause<'a>>)> {
    let mut examples: Vec<(&ScenarioResult, Vec<_>)> = Vec::new();
    for cause in causes {
        match (examples.iter_mut()).find(|(it, _)| std::ptr::eq(*it, cause.example())) {
            Some((_, causes)) => causes.push(cause),
            None => examples.push((cause.example(), vec![cause])),
        }
    }
    examples
}

/// Those that are neither known nor the result of another, with their places.
fn own_failures(scenario: &ScenarioResult) -> impl Iterator<Item = (usize, &Failure)> {
    let unknown = || (scenario.failures.iter().enumerate()).filter(|(_, it)| it.known.is_none());
    let has_a_root = unknown().any(|(_, it)| ROOTS.contains(&it.rule));
    unknown().filter(move |(_, it)| !has_a_root || it.rule.is_wire_rule())
}

fn told(failure: &Failure) -> String {
    match (&failure.expected, &failure.actual) {
        (Some(expected), Some(actual)) => {
            format!("{} (expected {expected}, got {actual})", failure.message)
        }
        _ => failure.message.clone(),
    }
}

fn of_one_rule(
    rule: Option<Rule>,
    mut groups: Vec<Vec<(&ScenarioResult, String)>>,
) -> Vec<Cause<'_>> {
    // Messages that always come together are sides of one mistake.
    let mut met = BTreeSet::new();
    groups.retain(|group| met.insert(Vec::from_iter(group.iter().map(|(it, _)| &it.id))));
    let cause = |scenarios, is_mixed| Cause {
        rule,
        scenarios,
        is_mixed,
    };
    let mut mixed = None;
    if groups.len() > MOST_CAUSES_A_RULE {
        groups.sort_by_key(|group| Reverse(group.len()));
        let common = groups.partition_point(|group| group.len() > 1);
        let mut rare = groups
            .split_off(common.min(MOST_CAUSES_A_RULE - 1))
            .concat();
        rare.sort_by_key(|(scenario, _)| &scenario.id);
        rare.dedup_by_key(|(scenario, _)| &scenario.id);
        mixed = Some(cause(rare, true));
    }
    let alike = groups.into_iter().map(|group| cause(group, false));
    alike.chain(mixed).collect()
}
