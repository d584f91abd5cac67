//! What `templates/comparison.html` shows: a row for each scenario, and a column for each run.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::output::page;
use crate::run::results::{Results, ScenarioResult};

/// Each run comes with the name of its column.
pub(super) fn render(runs: &[(String, Results)]) -> Result<String> {
    let mut by_id: BTreeMap<&str, Vec<Option<&ScenarioResult>>> = BTreeMap::new();
    for (column, (_, results)) in runs.iter().enumerate() {
        for scenario in &results.scenarios {
            by_id.entry(&scenario.id).or_insert(vec![None; runs.len()])[column] = Some(scenario);
        }
    }
    let rows: Vec<_> = by_id.iter().map(|(id, cells)| row(id, cells)).collect();
    let columns: Vec<_> = (runs.iter())
        .map(|(name, results)| {
            let areas = Vec::from_iter(results.areas.iter().map(ToString::to_string));
            let rate = results.trials.as_ref().map(|trials| {
                let [count, percent, interval] = trials.rate.cells();
                format!("{count} visits, {percent} ({interval})")
            });
            json!({"name": name, "areas": areas, "tally": results.tally(), "tone": results.tone(), "rate": rate})
        })
        .collect();
    page::render(
        "comparison.html",
        include_str!("../../templates/comparison.html"),
        json!({"columns": columns, "settings": settings(runs), "rows": rows}),
    )
}

/// A run's settings name its program without arguments. Those and every other option are in the
/// command that repeats a scenario, with no secret.
fn described(results: &Results) -> Vec<(&'static str, String)> {
    let mut settings = results.settings();
    let seeded = (results.scenarios.iter()).find_map(|it| it.repeat.split_once(" --seed "));
    let rest = seeded.map_or("", |(_, it)| it.trim_start_matches(char::is_numeric));
    let (options, command) = rest.split_once(" -- ").unwrap_or((rest, &results.probe));
    settings[0].1 = command.to_owned();
    settings.extend((!options.is_empty()).then(|| ("options", options.trim().to_owned())));
    settings
}

/// Each setting that any run has, the program first, with its value in each run.
fn settings(runs: &[(String, Results)]) -> Vec<(&'static str, Vec<String>)> {
    let mut rows: Vec<(_, Vec<_>)> = Vec::new();
    for (column, (_, results)) in runs.iter().enumerate() {
        for (name, value) in described(results) {
            let place = (rows.iter().position(|(known, _)| *known == name)).unwrap_or_else(|| {
                rows.push((name, vec!["-".to_owned(); runs.len()]));
                rows.len() - 1
            });
            rows[place].1[column] = value;
        }
    }
    rows
}

fn row(id: &str, cells: &[Option<&ScenarioResult>]) -> Value {
    let verdict = |cell: &Option<&ScenarioResult>| cell.map(|it| (it.status, it.broken_rules()));
    let rates = cells.iter().flatten().filter_map(|it| it.trials.as_ref());
    let rates = Vec::from_iter(rates.map(|it| it.rate));
    let rates_differ = (rates.iter()).any(|it| it.cells()[1] != rates[0].cells()[1]);
    let first = cells.iter().flatten().next();
    let cell = |result: &ScenarioResult| {
        let messages = result
            .failures
            .iter()
            .chain(&result.notes)
            .map(|it| &it.message);
        let details: Vec<_> = result.reason.iter().chain(messages).collect();
        let verdict = match &result.trials {
            Some(trials) => format!(
                "{}, {} trials passed",
                result.status,
                trials.rate.cells()[0]
            ),
            None => result.status.to_string(),
        };
        json!({"status": result.status, "verdict": verdict, "rules": result.broken_rules(), "details": details})
    };
    json!({
        "id": id,
        "title": first.map(|it| &it.title),
        "differs": rates_differ || cells.iter().any(|it| verdict(it) != verdict(&cells[0])),
        "cells": Vec::from_iter(cells.iter().map(|it| it.map(cell))),
    })
}
