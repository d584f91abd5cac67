//! The thin live layer over the stored visits, which the library's tests judge again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;

use flate2::read::GzDecoder;
use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Need::{Python, Sandbox};
use crate::support::{finish, judge, python, repository, trials};

const RUNNER: &str = "harness/tests/probes/run.py";

pub fn trials() -> Vec<Trial> {
    trials![
        [Python] => every_case_has_its_visits_stored;
        [Sandbox, Python] => each_kind_of_rule_fails_a_probe_that_is_started;
        [] => the_reference_probe_speaks_http_2;
    ]
}

/// One probe on one scenario or on the whole catalogue, with the verdict that it should get.
fn cases() -> Vec<Value> {
    let ran = finish(
        Command::new(python())
            .current_dir(repository())
            .args([RUNNER, "--list"]),
    );
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

fn words(list: &Value) -> Vec<&str> {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| item.as_str().unwrap()).collect()
}

fn every_case_has_its_visits_stored() {
    #[derive(serde::Deserialize)]
    struct Run {
        case: Value,
    }
    let mut stored = BTreeSet::new();
    for file in fs::read_dir(repository().join("harness/tests/visits")).unwrap() {
        let packed = GzDecoder::new(File::open(file.unwrap().path()).unwrap());
        let runs: Vec<Run> =
            serde_json::from_str(&std::io::read_to_string(packed).unwrap()).unwrap();
        stored.extend(runs.iter().map(|run| run.case.to_string()));
    }
    let listed: BTreeSet<_> = cases().iter().map(Value::to_string).collect();
    let odd = Vec::from_iter(listed.symmetric_difference(&stored));
    assert!(odd.is_empty(), "run `cargo xtask visits`: {odd:#?}");
}

/// `cargo xtask visits --check` starts every case.
fn each_kind_of_rule_fails_a_probe_that_is_started() {
    let cases = cases();
    let mut shown = BTreeSet::new();
    let has_a_new_kind = |case: &&Value| {
        let before = shown.len();
        let rules = words(&case["rules"]).into_iter();
        shown.extend(rules.filter_map(|rule| Some(rule.split_once('.')?.0.to_owned())));
        shown.len() > before
    };
    let picked = Vec::from_iter(cases.iter().filter(has_a_new_kind));
    // Most of their time is spent waiting for a held reply.
    std::thread::scope(|scope| {
        for share in picked.chunks(picked.len().div_ceil(4)) {
            scope.spawn(|| share.iter().copied().for_each(gets_its_verdict));
        }
    });
}

fn gets_its_verdict(case: &Value) {
    let [scenario, probe] = ["scenario", "probe"].map(|key| case[key].as_str().unwrap());
    let only = [
        "--scenarios",
        "harness/tests/probes/scenarios",
        "--only",
        scenario,
    ];
    let command = ["--", python(), "-S", RUNNER, probe];
    let mut options = words(&case["options"]);
    // A case states its verdict under the whole contract, unless it picks a profile.
    if !(options.iter()).any(|word| ["--profile", "--output-map"].contains(word)) {
        options.push("--profile=outside-check");
    }
    let judged = judge(&[&options[..], &only, &command].concat());
    // A SHOULD is a note, and fails nothing.
    let has_failed = !judged.broken_rules().is_empty();
    let judged = judged.exits(has_failed.into());
    let notes = judged.scenarios()[0]["notes"].as_array().into_iter();
    let mut found = judged.broken_rules();
    found.extend(notes.flatten().map(|note| note["rule"].as_str().unwrap()));
    let rules = BTreeSet::from_iter(words(&case["rules"]));
    assert_eq!(found, rules, "{}", judged.ran.stdout);
}

/// It passes the catalogue elsewhere, as the Python probes do over HTTP/1.1.
fn the_reference_probe_speaks_http_2() {
    let folder = tempfile::tempdir().unwrap();
    let kept_in = folder.path().to_str().unwrap();
    let only = ["--network", "proxy", "--only", "auth/healthy"];
    judge(&[&only[..], &["--artifacts", kept_in]].concat()).exits(0);
    let wire = std::fs::read(folder.path().join("auth/healthy/wire.json")).unwrap();
    let wire: Value = serde_json::from_slice(&wire).unwrap();
    let exchanges = wire["record"]["exchanges"].as_array().unwrap();
    let versions: BTreeSet<_> = exchanges
        .iter()
        .map(|exchange| exchange["http_version"].as_str())
        .collect();
    assert_eq!(versions, BTreeSet::from([Some("HTTP/2.0")]));
}
