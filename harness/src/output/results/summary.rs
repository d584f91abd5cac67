//! How a client's or a tester's run ends: what it supports, a row for each family, and the
//! advice that it passed over.

use std::collections::BTreeMap;

use coldconnect_scenarios::Subject;
use serde::Serialize;

use crate::base::text::counted;
use crate::run::results::{Results, Status};

#[derive(Serialize)]
pub(crate) struct Summary {
    pub supported: Vec<String>,
    pub unsupported: Vec<String>,
    pub families: Vec<[String; 5]>,
    /// One line for each rule.
    pub notes: Vec<String>,
}

impl Summary {
    pub const HEADING: [&str; 5] = ["Family", "Passed", "Failed", "Skipped", "Broken rules"];

    /// None for a run of a probe.
    pub fn of(results: &Results) -> Option<Self> {
        let features = |is_supported| {
            let all = results
                .scenarios
                .iter()
                .filter_map(|it| it.feature.as_ref());
            let picked = all.filter(|feature| feature.supported == is_supported);
            let mut names = Vec::new();
            for feature in picked {
                names.extend((!names.contains(&feature.name)).then(|| feature.name.clone()));
            }
            names
        };
        (results.subject != Subject::Probe).then(|| Self {
            supported: features(true),
            unsupported: features(false),
            // A tester's scorecard has a row for each.
            families: match results.areas.is_empty() {
                true => families(results),
                false => Vec::new(),
            },
            notes: notes(results),
        })
    }

    /// Such as `Supported` and `OAuth, an API key`, for those that are not empty.
    pub fn support(&self) -> impl Iterator<Item = (&'static str, String)> {
        [
            ("Supported", &self.supported),
            ("Not supported", &self.unsupported),
        ]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(label, names)| (label, names.join(", ")))
    }
}

fn families(results: &Results) -> Vec<[String; 5]> {
    let mut families: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for scenario in &results.scenarios {
        families
            .entry(scenario.family())
            .or_default()
            .push(scenario);
    }
    let rows = families.into_iter().map(|(family, scenarios)| {
        let count = |statuses: &[Status]| {
            let matching = scenarios.iter().filter(|it| statuses.contains(&it.status));
            matching.count().to_string()
        };
        let mut rules: Vec<_> = scenarios.iter().flat_map(|it| it.broken_rules()).collect();
        rules.sort();
        rules.dedup();
        [
            family.to_owned(),
            count(&[Status::Passed]),
            count(&[Status::Failed, Status::KnownFailure]),
            count(&[Status::Skipped, Status::Error]),
            Vec::from_iter(rules.iter().map(|rule| rule.id())).join(", "),
        ]
    });
    rows.collect()
}

fn notes(results: &Results) -> Vec<String> {
    let line = |rule| {
        let mut noted = (results.scenarios.iter())
            .filter_map(|it| Some((&it.id, it.notes.iter().find(|note| note.rule == rule)?)));
        let (id, note) = noted.next()?;
        let count = counted(1 + noted.count(), "scenario");
        Some(format!("{rule}, in {count} such as {id}: {}", note.message))
    };
    let advice = results.rules.iter().copied().filter(|it| it.is_advice());
    advice.filter_map(line).collect()
}
