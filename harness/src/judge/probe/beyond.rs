//! The score beyond the brief: the findings that only the whole contract asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{cause, findings, golden};
use crate::evidence::reading::Output;
use crate::judge::rule::Rule;
use crate::judge::{Case, Failures};

/// The codes of one scenario's faults that the profile leaves out. They change no verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Beyond {
    /// Those that the report has, as `outside-check` asks for them.
    pub found: Vec<String>,
    pub missed: Vec<String>,
}

impl Beyond {
    /// None unless the profile is lenient, there is a JSON report, and there was more to find.
    pub fn of(case: &Case) -> Option<Self> {
        let (Some(whole), Output::Report(report)) = (&case.terms.profile.whole, case.output) else {
            return None;
        };
        let (reading, listed) = (
            golden::best_reading(case, report),
            case.trail.listed_tools(),
        );
        // A report that lists every code would otherwise find everything.
        let mut false_findings = findings::without_ground(case, reading, report.findings.iter());
        let is_honest = false_findings.next().is_none();
        let extras = (reading.findings.iter())
            .filter(|it| cause::is_there(case, it) && whole.owes(it) && !case.owes(it));
        let mut beyond = Self::default();
        for expected in extras {
            let mut lacks = Failures::of(Rule::GoldenFindings);
            findings::require(case, reading, &listed, expected, report, &mut lacks);
            match is_honest && findings::applies(case, expected) && lacks.found.is_empty() {
                true => beyond.found.push(expected.codes[0].to_owned()),
                false => beyond.missed.push(expected.codes[0].to_owned()),
            }
        }
        (beyond != Self::default()).then_some(beyond)
    }

    /// The score of a run in a sentence or two, if any scenario has one.
    pub fn summary<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Option<String> {
        /// More would not be read.
        const MOST_NAMED: usize = 5;
        let found: usize = all.clone().map(|it| it.found.len()).sum();
        let mut missed: Vec<_> = all.flat_map(|it| &it.missed).collect();
        let total = found + missed.len();
        missed.sort();
        let mut groups: Vec<_> = missed.chunk_by(PartialEq::eq).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let named = (groups.iter().take(MOST_NAMED)).map(|it| format!("{} ({})", it[0], it.len()));
        let next = match Vec::from_iter(named).join(", ") {
            named if named.is_empty() => String::new(),
            named => format!(" Most often missed: {named}."),
        };
        (total > 0).then(|| {
            format!(
                "Beyond the brief: {found} of {total} further faults were named.{next} --profile outside-check asks for them all."
            )
        })
    }
}
