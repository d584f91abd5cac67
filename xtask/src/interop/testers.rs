//! `cargo xtask testers`: scores two published testers beside ours, for docs/evidence/testers.md.

use std::collections::BTreeSet;
use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::page::{self, table, tsv};
use super::published::{ROWS, by_rule, heading};
use super::{Harness, conclude, items, text, word};
use crate::third_party::{npm_install, pip_install};
use crate::workspace::root;

const PAGE: &str = "docs/evidence/testers.md";
const OURS: &str = "coldconnect";
const TESTERS: [&str; 3] = [OURS, "mcpscore", "mcpjam"];
/// The published testers wait up to a minute for one reply, and cannot be told to wait less.
const DEADLINE: &str = "--timeout=240";

/// With names, only those testers run again, and the others' results are read from their last run.
pub fn run(arguments: &[String]) -> Result<ExitCode> {
    ensure!(
        arguments
            .iter()
            .all(|name| TESTERS.contains(&name.as_str())),
        "usage: cargo xtask testers [{}]...",
        TESTERS.join(" | ")
    );
    let harness = Harness::build()?;
    let is_picked = |name: &&str| arguments.is_empty() || arguments.iter().any(|it| it == name);
    for name in TESTERS.into_iter().filter(is_picked) {
        score(&harness, name)?;
    }
    let listed = harness.list("tester")?;
    let mut runs = Vec::new();
    for name in TESTERS {
        let results = kept(&format!("tester-{name}.json"))?;
        let ids =
            |it: &Value| Vec::from_iter(items(&it["scenarios"]).iter().map(|it| it["id"].clone()));
        ensure!(
            ids(&results) == ids(&listed),
            "the scenarios have changed since {name} ran"
        );
        runs.push((name, results));
    }
    let misses = near_misses(&runs, &listed)?;
    for (name, rows) in [("rules", by_rule(&runs)), ("misses", misses)] {
        page::store(
            &format!("{ROWS}/tester-{name}.tsv"),
            "testers",
            &rows,
            false,
        )?;
    }
    let drift = page::update(PAGE, "testers", &scorecards(&runs), false)?;
    Ok(conclude(drift.as_slice()))
}

fn score(harness: &Harness, name: &str) -> Result<Value> {
    let command = match name {
        "mcpscore" => {
            let bin = pip_install("interop/published/mcpscore/requirements.txt")?;
            vec![
                word(&bin.join("python")),
                "interop/published/mcpscore/launch.py".into(),
            ]
        }
        "mcpjam" => {
            let folder = npm_install("interop/published/node")?;
            vec!["node".into(), word(&folder.join("mcpjam-checks.ts"))]
        }
        _ => Vec::new(),
    };
    let artifacts = format!("--artifacts=target/interop/tester-{name}");
    let adapter = format!("--adapter=python3 examples/adapters/{name}_findings.py");
    let mut options = vec!["--profile=tester", DEADLINE, &artifacts];
    options.extend((name != OURS).then_some(adapter.as_str()));
    harness.judge(&format!("tester-{name}"), &options, &command)
}

fn kept(file: &str) -> Result<Value> {
    let path = root().join("target/interop").join(file);
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
    read().with_context(|| word(&path))
}

fn scorecards(runs: &[(&str, Value)]) -> String {
    let row = |(place, area): (usize, &Value)| {
        let cell = |(_, results): &(_, Value)| {
            let count = |key| results["areas"][place][key].as_u64().unwrap_or_default();
            let planted = count("found") + count("missed") + count("skipped");
            let mut cell = format!("{} of {planted}", count("found"));
            for (key, label) in [("skipped", "skipped"), ("false_alarms", "false alarms")] {
                cell.extend((count(key) > 0).then(|| format!(", {label}: {}", count(key))));
            }
            cell
        };
        let name = text(&area["area"]).to_owned();
        [name].into_iter().chain(runs.iter().map(cell)).collect()
    };
    let areas = items(&runs[0].1["areas"]).iter().enumerate();
    table(&heading("Area", runs), areas.map(row))
}

/// Each miss on which a tester said something that it did not say of the twin. An adapter that
/// passes over a real find shows up here.
fn near_misses(runs: &[(&str, Value)], listed: &Value) -> Result<String> {
    let mut rows = Vec::new();
    for (name, results) in runs {
        let said = |id: &str| {
            let report = kept(&format!("tester-{name}/{id}/report.json")).unwrap_or_default();
            let codes = items(&report["findings"]).iter();
            BTreeSet::from_iter(codes.map(|it| text(&it["code"]).to_owned()))
        };
        for (result, about) in items(&results["scenarios"])
            .iter()
            .zip(items(&listed["scenarios"]))
        {
            if result["mark"]["fault"]["result"] != "missed" {
                continue;
            }
            let id = text(&result["id"]);
            let news = &said(id) - &said(text(&about["twin"]));
            if !news.is_empty() {
                let news = Vec::from_iter(news).join(" ");
                rows.push(vec![(*name).to_owned(), id.to_owned(), news]);
            }
        }
    }
    Ok(tsv(
        &["Tester", "Scenario", "What it said only there"],
        rows,
    ))
}
