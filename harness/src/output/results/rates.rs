//! The tables of a run of several trials.

use serde::Serialize;

use crate::run::rate::Rate;
use crate::run::results::{Results, Status};

#[derive(Serialize)]
pub(super) struct RateTable {
    pub heading: [&'static str; 5],
    /// The lowest rate first.
    pub rows: Vec<[String; 5]>,
    /// The rate of each row.
    pub rates: Vec<Rate>,
    /// How many of the first rows have a failure.
    pub imperfect: usize,
}

/// One for the scenarios and one for the rules, or none after a single trial.
pub(super) fn tables(results: &Results) -> Vec<RateTable> {
    let Some(run) = &results.trials else {
        return Vec::new();
    };
    let scenarios = results.scenarios.iter().filter_map(|scenario| {
        let trials = scenario.trials.as_ref()?;
        let skips = (trials.visits.iter()).filter(|it| it.status == Status::Skipped);
        let status = match skips.count() {
            skips if skips == 0 || scenario.status == Status::Skipped => {
                scenario.status.to_string()
            }
            skips => format!("{}, {skips} skipped", scenario.status),
        };
        Some((scenario.id.as_str(), trials.rate, status))
    });
    let rules = (run.rules.iter()).map(|it| (it.rule.id(), it.rate, String::new()));
    vec![
        table(
            ["Rule", "Kept", "Rate", "95% interval", ""],
            rules.collect(),
        ),
        table(
            ["Scenario", "Passed", "Rate", "95% interval", "Status"],
            scenarios.collect(),
        ),
    ]
}

fn table(heading: [&'static str; 5], mut rates: Vec<(&str, Rate, String)>) -> RateTable {
    let share = |rate: &Rate| match rate.of {
        0 => f64::INFINITY,
        of => rate.passed as f64 / of as f64,
    };
    rates.sort_by(|a, b| share(&a.1).total_cmp(&share(&b.1)));
    let row = |(name, rate, status): &(&str, Rate, String)| {
        let [count, percent, interval] = rate.cells();
        [name.to_string(), count, percent, interval, status.clone()]
    };
    RateTable {
        heading,
        imperfect: rates.partition_point(|(_, rate, _)| rate.passed < rate.of),
        rows: rates.iter().map(row).collect(),
        rates: rates.iter().map(|(_, rate, _)| *rate).collect(),
    }
}

impl RateTable {
    /// The same rows, with those that are clean and alike as one.
    pub fn condensed(&self) -> Vec<[String; 5]> {
        let (imperfect, clean) = self.rows.split_at(self.imperfect);
        let mut clean = clean.to_vec();
        clean.sort_by(|a, b| b[1..].cmp(&a[1..]));
        let together = clean.chunk_by(|a, b| a[1..] == b[1..]).map(|alike| {
            let mut row = alike[0].clone();
            if alike.len() > 1 {
                row[0] = format!("each of {} more", alike.len());
            }
            row
        });
        imperfect.iter().cloned().chain(together).collect()
    }
}

/// Such as `5 trials: 61 of 70 visits passed, 87% (77% to 93%). Each scenario must pass 80%.`
pub(super) fn overall(results: &Results) -> Option<String> {
    let run = results.trials.as_ref()?;
    let [count, percent, interval] = run.rate.cells();
    Some(format!(
        "{} trials: {count} visits passed, {percent} ({interval}). Each scenario must pass {}%.",
        run.count,
        (run.min_pass_rate * 1e4).round() / 1e2
    ))
}
