//! A tester's scorecard: what it found, missed and made up, by area.

use std::fmt;

use coldconnect_golden::{Area, Code};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::Results;
use crate::base::text::counted;
use crate::judge::FaultResult;
use crate::judge::rule::Rule;

const ALL: &str = "all";

/// One row of a tester's scorecard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AreaScore {
    /// One of the six areas, or `all`.
    pub area: String,
    pub found: usize,
    pub missed: usize,
    pub skipped: usize,
    /// By the area of their codes. A code counts once for each scenario that it was raised in.
    pub false_alarms: usize,
}

impl AreaScore {
    pub const HEADING: [&str; 5] = ["Area", "Found", "Missed", "Skipped", "False alarms"];

    /// Each area and then their sum. Empty unless the run judged what a tester finds.
    pub fn all(results: &Results) -> Vec<Self> {
        let marks = || results.scenarios.iter().flat_map(|it| &it.mark);
        let score = |area: &str| {
            let is_here = |other: &str| area == ALL || area == other;
            let count = |result| {
                let faults = marks().flat_map(|mark| &mark.fault);
                (faults.filter(|it| it.result == result && is_here(&it.area))).count()
            };
            let alarms = marks().flat_map(|mark| &mark.false_alarms);
            let alarms = alarms.filter_map(|code| Code::parse(code));
            Self {
                area: area.to_owned(),
                found: count(FaultResult::Found),
                missed: count(FaultResult::Missed),
                skipped: count(FaultResult::Skipped),
                false_alarms: (alarms.filter(|it| is_here(it.about().area.as_str()))).count(),
            }
        };
        let areas = Area::USUAL.iter().map(|area| area.as_str()).chain([ALL]);
        let is_scored = results.rules.contains(&Rule::TesterFinds);
        areas.filter(|_| is_scored).map(score).collect()
    }

    pub fn row(&self) -> [String; 5] {
        let counts = [self.found, self.missed, self.skipped, self.false_alarms];
        let [found, missed, skipped, alarms] = counts.map(|count| count.to_string());
        [self.area.clone(), found, missed, skipped, alarms]
    }
}

impl fmt::Display for AreaScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [area, found, missed, skipped, _] = self.row();
        let alarms = counted(self.false_alarms, "false alarm");
        write!(
            f,
            "{area}: {found} found, {missed} missed, {skipped} skipped, {alarms}"
        )
    }
}
