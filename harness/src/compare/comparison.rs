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
            json!({"name": name, "areas": areas, "tally": results.tally(), "profile": results.profile, "suite": results.suite_version})
        })
        .collect();
    page::render(
        "comparison.html",
        include_str!("../../templates/comparison.html"),
        json!({"columns": columns, "rows": rows}),
    )
}

fn row(id: &str, cells: &[Option<&ScenarioResult>]) -> Value {
    let verdict = |cell: &Option<&ScenarioResult>| cell.map(|it| (it.status, it.broken_rules()));
    let first = cells.iter().flatten().next();
    let cell = |result: &ScenarioResult| {
        let messages = result
            .failures
            .iter()
            .chain(&result.notes)
            .map(|it| &it.message);
        let details: Vec<_> = result.reason.iter().chain(messages).collect();
        json!({"status": result.status, "rules": result.broken_rules(), "details": details})
    };
    json!({
        "id": id,
        "title": first.map(|it| &it.title),
        "differs": cells.iter().any(|it| verdict(it) != verdict(&cells[0])),
        "cells": Vec::from_iter(cells.iter().map(|it| it.map(cell))),
    })
}
