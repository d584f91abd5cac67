//! The probes in `tests/probes` each state the verdict that the contract gives them, and get it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::Value;

use crate::support::Need::{Python, Sandbox};
use crate::support::{Judged, finish, judge, python, repository, trial, trials};

const RUNNER: &str = "harness/tests/probes/run.py";
const OWN_SCENARIOS: &str = "harness/tests/probes/scenarios";
/// Names a folder in which each run is kept, for the judge's replay test.
const VISITS: &str = "COLDCONNECT_VISITS";

/// One probe on one scenario, or on the whole catalogue.
#[derive(Deserialize)]
struct Case {
    probe: String,
    scenario: Option<String>,
    options: Vec<String>,
    #[serde(default)]
    rules: BTreeSet<String>,
    #[serde(default)]
    saying: String,
    #[serde(default)]
    skipped: Vec<String>,
}

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        [Python] => every_rule_has_a_broken_probe;
        [] => the_reference_probe_passes_as_prose, the_reference_probe_speaks_http_2;
    ];
    // Without Python there is no list, and the first trial above says so.
    if Python.why_unmet().is_none() {
        trials.extend(cases().into_iter().map(|case| {
            let name = format!("verdicts::{}", case.name());
            trial(name, &[Sandbox, Python], move || case.check())
        }));
    }
    trials
}

fn cases() -> Vec<Case> {
    let ran = finish(
        Command::new(python())
            .current_dir(repository())
            .args([RUNNER, "--list"]),
    );
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

impl Case {
    fn name(&self) -> String {
        let kind = match &self.scenario {
            None => "catalogue",
            Some(_) if self.rules.is_empty() => "lawful",
            Some(_) => "broken",
        };
        let options = self.options.iter().map(|word| word.trim_start_matches('-'));
        let words = [kind, &self.probe].into_iter();
        let words = words.chain(self.scenario.as_deref()).chain(options);
        words.collect::<Vec<_>>().join("::")
    }

    fn run(&self, kept_in: Option<&Path>) -> Judged {
        let mut arguments: Vec<_> = self.options.iter().map(String::as_str).collect();
        if let Some(id) = &self.scenario {
            arguments.extend(["--scenarios", OWN_SCENARIOS, "--only", id]);
        }
        if let Some(folder) = kept_in {
            arguments.extend(["--artifacts", folder.to_str().unwrap()]);
        }
        // Without `site`, Python starts sooner.
        arguments.extend(["--", python(), "-S", RUNNER, &self.probe]);
        judge(&arguments)
    }

    fn check(&self) {
        let kept_in = std::env::var_os(VISITS)
            .map(|folder| PathBuf::from(folder).join(self.name().replace(['/', ':'], "_")));
        let judged = self.run(kept_in.as_deref());
        let shown = format!("{}{}", judged.ran.stdout, judged.ran.stderr);
        let rules: BTreeSet<_> = self.rules.iter().map(String::as_str).collect();
        assert_eq!(judged.broken_rules(), rules, "{shown}");
        assert_eq!(judged.with_status("skipped"), self.skipped, "{shown}");
        assert_eq!(judged.ran.code, Some((!rules.is_empty()).into()), "{shown}");

        for scenario in judged.scenarios() {
            // A probe that crashed has more than its one misdeed.
            assert_eq!(scenario["stderr"], "", "{shown}");
        }
        let failures = judged.scenarios()[0]["failures"].to_string();
        assert!(
            failures.contains(&self.saying),
            "no failure says {:?}:\n{shown}",
            self.saying
        );

        if let Some(folder) = kept_in {
            let mut results = judged.results;
            results["saying"] = self.saying.clone().into();
            std::fs::write(folder.join("results.json"), results.to_string()).unwrap();
        }
    }
}

fn every_rule_has_a_broken_probe() {
    let judged = judge(&["--network", "proxy", "--only", "open/healthy"]).exits(0);
    let rules: BTreeSet<String> = serde_json::from_value(judged.results["rules"].clone()).unwrap();
    let broken: BTreeSet<_> = cases().into_iter().flat_map(|case| case.rules).collect();
    assert_eq!(broken, rules);
}

fn the_reference_probe_passes_as_prose() {
    let judged = judge(&["--network", "proxy", "--report", "text"]).exits(0);
    for id in judged.with_status("skipped") {
        assert!(crate::catalogue::NEED_THE_SANDBOX.contains(&id), "{id}");
    }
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
