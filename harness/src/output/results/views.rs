//! What each choice of filters on the results page leaves. The page runs no script, so it holds
//! the counts of every choice that leaves anything, and its styles show the chosen one's.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::run::results::Results;

/// Stands for every family, rule or status.
const ALL: &str = "all";

#[derive(Serialize)]
pub(super) struct View {
    /// The family's place among the families.
    family: String,
    rule: &'static str,
    /// By status. None is 0.
    counts: BTreeMap<String, usize>,
}

/// `families` are sorted.
pub(super) fn of(results: &Results, families: &[&str]) -> Vec<View> {
    let mut views = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for scenario in &results.scenarios {
        let place = families.partition_point(|it| *it < scenario.family());
        let broken = scenario.broken_rules().into_iter().map(|rule| rule.id());
        for rule in broken.chain([ALL]) {
            for family in [place.to_string(), ALL.into()] {
                let counts = views.entry((family, rule)).or_default();
                for status in [scenario.status.to_string(), ALL.into()] {
                    *counts.entry(status).or_default() += 1;
                }
            }
        }
    }
    let view = |((family, rule), counts)| View {
        family,
        rule,
        counts,
    };
    views.into_iter().map(view).collect()
}
