//! `--html`: what `templates/results.html` shows, worked out from the results.

use anyhow::Result;
use serde_json::{Value, json};

use super::causes::{Cause, causes};
use super::summary::Summary;
use super::{rates, views};
use crate::judge::rule::Rule;
use crate::output::page;
use crate::run::results::{Results, ScenarioResult, Status};

pub(crate) fn render(results: &Results) -> Result<String> {
    let mut families: Vec<_> = results
        .scenarios
        .iter()
        .map(ScenarioResult::family)
        .collect();
    families.sort_unstable();
    families.dedup();
    let statuses = [
        (Status::Failed, "Failed"),
        (Status::Error, "Harness error"),
        (Status::KnownFailure, "Known to fail"),
        (Status::Skipped, "Skipped"),
        (Status::Passed, "Passed"),
    ]
    .map(|(status, label)| json!({"id": status, "label": label, "count": results.count(status)}));
    let rules: Vec<_> = results
        .rules
        .iter()
        .map(|rule| column(results, *rule))
        .collect();
    let causes = causes(results);
    let scenarios: Vec<_> = results
        .scenarios
        .iter()
        .map(|scenario| {
            let cells: Vec<_> = results
                .rules
                .iter()
                .map(|rule| cell(scenario, *rule))
                .collect();
            json!({
                "result": scenario,
                "family": families.binary_search(&scenario.family()).ok(),
                "cells": cells,
                "broken": broken(scenario),
                "timeline": timeline(scenario),
                "is_open": causes.iter().any(|it| it.example().id == scenario.id) || (!scenario.is_bad() && scenario.failures.is_empty() && scenario.on_twin.is_none()),
                "has_details": scenario.is_bad() || !scenario.failures.is_empty() || !scenario.not_judged.is_empty() || !scenario.notes.is_empty(),
            })
        })
        .collect();
    let values = json!({
        "tally": results.tally(),
        "tone": results.tone(),
        "seconds": format!("{:.1}", results.duration_ms as f64 / 1000.0),
        "settings": results.settings(),
        "notes": results.notes,
        "baseline_problems": results.baseline_problems,
        "scorecard": results.scorecard,
        "areas": results.areas,
        "client": Summary::of(results),
        "causes": Vec::from_iter(causes.iter().map(Cause::row)),
        "caveat": results.caveat(),
        "overall": rates::overall(results),
        "rates": rates::tables(results),
        "statuses": statuses,
        "views": views::of(results, &families),
        "families": families,
        "rules": rules,
        "scenarios": scenarios,
    });
    page::render(
        "results.html",
        include_str!("../../../templates/results.html"),
        values,
    )
}

fn column(results: &Results, rule: Rule) -> Value {
    let breaks_it = |scenario: &&ScenarioResult| scenario.broken_rules().contains(&rule);
    json!({
        "id": rule,
        "group": rule.id().split('.').next(),
        "sentence": rule.sentence(),
        "broken": results.scenarios.iter().filter(breaks_it).count(),
    })
}

fn cell(scenario: &ScenarioResult, rule: Rule) -> &'static str {
    match scenario
        .failures
        .iter()
        .find(|failure| failure.rule == rule)
    {
        Some(failure) if failure.known.is_some() => "known",
        Some(_) => "broken",
        None if scenario.kept(rule) => "kept",
        None => "unjudged",
    }
}

fn broken(scenario: &ScenarioResult) -> Vec<Value> {
    let by_rule = scenario.failures.chunk_by(|a, b| a.rule == b.rule);
    by_rule
        .map(|failures| {
            let (rule, known) = (failures[0].rule, &failures[0].known);
            let fix = Some(rule.entry().fix).filter(|_| !scenario.basis.is_empty());
            json!({"id": rule, "sentence": rule.sentence(), "fix": fix, "known": known, "failures": failures})
        })
        .collect()
}

/// Requests and attempts in order of time, each with its bar in percent of the whole visit.
fn timeline(scenario: &ScenarioResult) -> Vec<Value> {
    let requests = scenario.wire.iter().enumerate().map(|(index, entry)| {
        let row =
            json!({"request": entry, "number": index + 1, "breaks": scenario.broken_by(index)});
        (entry.offset_ms, entry.duration_ms, row)
    });
    let attempts = scenario
        .attempts
        .iter()
        .map(|attempt| (attempt.offset_ms, 0, json!({"attempt": attempt})));
    let mut rows: Vec<_> = requests.chain(attempts).collect();
    rows.sort_by_key(|(offset, ..)| *offset);
    let first = rows.first().map_or(0, |(offset, ..)| *offset);
    let ends = rows.iter().map(|(offset, duration, _)| offset + duration);
    let span = (ends.max().unwrap_or(0) - first).max(1);
    rows.into_iter()
        .map(|(offset, duration, mut row)| {
            row["offset_ms"] = offset.into();
            row["left"] = ((offset - first) * 100 / span).into();
            row["width"] = (duration * 100 / span).into();
            row
        })
        .collect()
}
