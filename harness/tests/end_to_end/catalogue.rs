//! The reference probe keeps the whole contract, and each example passes its fixed profile.
//!
//! The reference probe's pass in the sandbox is always whole. The others take a sample each, unless
//! they are exhaustive.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Need::{Python, Sandbox};
use crate::support::{
    Judged, is_exhaustive, judge, listed, python, reference_reports, reports_of, sample, trials,
};

const WHOLE_CONTRACT: [&str; 2] = ["--profile", "outside-check"];
/// The larger example is pinned, so that a new scenario or finding code needs no work in it.
const EXAMPLES_SUITE: &str = "--suite=0.2.0";

/// What a proxy cannot show of that suite: DNS, and addresses other than loopback.
const NEED_THE_SANDBOX: [&str; 7] = [
    "down/no-such-host",
    "private/dns-rebinding",
    "private/issuer-name-resolves-private",
    "private/redirect-link-local",
    "private/redirect-name-resolves-private",
    "private/redirect-public-address",
    "private/redirect-rfc1918",
];

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox] => the_reference_probe_passes_in_the_sandbox;
        [] => the_reference_probe_passes_what_the_proxy_can_show, the_reference_probe_passes_as_prose,
            the_proxy_skips_what_it_cannot_show;
        [Python] => the_python_example_passes_what_the_proxy_can_show;
        [Sandbox, Python] => the_python_example_passes_in_the_sandbox;
        [Python] => the_first_example_passes_the_default_profile;
    ]
}

fn judge_on_the_proxy(selection: &[String], words: &[&str]) -> Judged {
    let mut arguments = vec!["--network", "proxy"];
    arguments.extend(selection.iter().map(String::as_str));
    let judged = judge(&[&arguments, words].concat()).exits(0);
    assert_eq!(judged.scenarios().len(), listed(selection).len());
    judged
}

/// Each scenario passes, or is skipped because the proxy cannot show it.
fn passes_on_the_proxy(selection: &[String], words: &[&str]) {
    static OLDER: LazyLock<Vec<String>> = LazyLock::new(|| listed(&[EXAMPLES_SUITE]));
    let judged = judge_on_the_proxy(selection, &[&WHOLE_CONTRACT, words].concat());
    for scenario in judged.scenarios() {
        let id = scenario["id"].as_str().unwrap();
        let is_skipped = scenario["status"] != "passed";
        if is_skipped {
            let reason = scenario["reason"].as_str().unwrap();
            assert!(reason.starts_with("only the sandbox"), "{id}: {reason}");
            assert!(judged.ran.stdout.contains(id), "{id}");
        }
        if OLDER.iter().any(|it| it == id) {
            assert_eq!(is_skipped, NEED_THE_SANDBOX.contains(&id), "{id}");
        }
    }
}

fn the_reference_probe_passes_in_the_sandbox() {
    let passed = Vec::from_iter(reference_reports().keys().cloned());
    assert_eq!(passed, listed(&[""; 0]));
}

fn the_reference_probe_passes_what_the_proxy_can_show() {
    // Without the sandbox, this is the one whole pass.
    let selection = Sandbox.why_unmet().map_or(sample(1), |_| Vec::new());
    passes_on_the_proxy(&selection, &[]);
}

fn the_reference_probe_passes_as_prose() {
    passes_on_the_proxy(&sample(2), &["--report", "text"]);
}

fn the_proxy_skips_what_it_cannot_show() {
    let ids = NEED_THE_SANDBOX.iter().chain(&["open/healthy"]);
    passes_on_the_proxy(&Vec::from_iter(ids.map(|id| format!("--only={id}"))), &[]);
}

fn for_the_python_example(part: u8) -> Vec<String> {
    [sample(part), vec![EXAMPLES_SUITE.to_owned()]].concat()
}

fn python_example() -> [&'static str; 3] {
    ["--", python(), "examples/python/probe.py"]
}

/// The Python example's reports, by id. Needs the sandbox.
pub fn python_reports() -> &'static BTreeMap<String, Value> {
    static REPORTS: LazyLock<BTreeMap<String, Value>> = LazyLock::new(|| {
        let selection = for_the_python_example(3);
        let selection = Vec::from_iter(selection.iter().map(String::as_str));
        reports_of(&[&selection[..], &WHOLE_CONTRACT, &python_example()].concat())
    });
    &REPORTS
}

fn the_python_example_passes_in_the_sandbox() {
    let passed = Vec::from_iter(python_reports().keys().cloned());
    assert_eq!(passed, listed(&for_the_python_example(3)));
}

fn the_python_example_passes_what_the_proxy_can_show() {
    passes_on_the_proxy(&for_the_python_example(4), &python_example());
}

/// Its visits in the sandbox are cases of tests/probes/brief.py.
fn the_first_example_passes_the_default_profile() {
    // This family has faults that lie beyond the brief.
    let selection = Vec::from_iter((!is_exhaustive()).then(|| "--only=gateway/*".to_owned()));
    let judged = judge_on_the_proxy(&selection, &["--", python(), "examples/core_probe.py"]);
    let (passed, all) = (judged.with_status("passed").len(), judged.scenarios().len());
    let least_share = if is_exhaustive() { 0.89 } else { 0.5 };
    assert!(
        passed as f64 > least_share * all as f64,
        "{passed} of {all}"
    );
    assert!(judged.ran.stdout.contains("profile core"));
    assert!(judged.ran.stdout.contains("Beyond the brief: "));
}
