//! The reference probe keeps the whole contract, and each example passes its fixed profile.

use libtest_mimic::Trial;

use crate::support::Need::{Python, Sandbox};
use crate::support::{judge, python, trials};

const SCENARIOS: usize = 213;
const WHOLE_CONTRACT: [&str; 2] = ["--profile", "outside-check"];
/// The larger example is pinned, so that a new scenario or finding code needs no work in it.
const EXAMPLES_SUITE: [&str; 2] = ["--suite", "0.2.0"];
const SCENARIOS_OF_THAT_SUITE: usize = 213;

/// What a proxy cannot show: DNS, and addresses other than loopback.
pub const NEED_THE_SANDBOX: [&str; 7] = [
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
        [] => the_reference_probe_passes_what_the_proxy_can_show;
        [Sandbox] => the_reference_probe_passes_in_the_sandbox;
        [Python] => the_python_example_passes_what_the_proxy_can_show;
        [Sandbox, Python] => the_python_example_passes_in_the_sandbox;
        [Python] => the_first_example_passes_the_default_profile;
    ]
}

fn passes_in_the_sandbox(scenarios: usize, words: &[&str]) {
    let judged = judge(&[&["--no-skips"], &WHOLE_CONTRACT[..], words].concat()).exits(0);
    assert_eq!(judged.with_status("passed").len(), scenarios);
}

fn passes_on_the_proxy(scenarios: usize, words: &[&str]) {
    let judged = judge(&[&["--network", "proxy"], &WHOLE_CONTRACT[..], words].concat()).exits(0);
    assert_eq!(judged.with_status("skipped"), NEED_THE_SANDBOX);
    assert_eq!(
        judged.with_status("passed").len(),
        scenarios - NEED_THE_SANDBOX.len()
    );
    assert!(
        NEED_THE_SANDBOX
            .iter()
            .all(|id| judged.ran.stdout.contains(id))
    );
}

fn the_reference_probe_passes_in_the_sandbox() {
    passes_in_the_sandbox(SCENARIOS, &[]);
}

fn the_reference_probe_passes_what_the_proxy_can_show() {
    passes_on_the_proxy(SCENARIOS, &[]);
}

fn python_example() -> Vec<&'static str> {
    [
        &EXAMPLES_SUITE[..],
        &["--", python(), "examples/python/probe.py"],
    ]
    .concat()
}

fn the_python_example_passes_in_the_sandbox() {
    passes_in_the_sandbox(SCENARIOS_OF_THAT_SUITE, &python_example());
}

fn the_python_example_passes_what_the_proxy_can_show() {
    passes_on_the_proxy(SCENARIOS_OF_THAT_SUITE, &python_example());
}

/// Its visits in the sandbox are stored, by tests/probes/brief.py.
fn the_first_example_passes_the_default_profile() {
    let words = [
        "--network",
        "proxy",
        "--",
        python(),
        "examples/core_probe.py",
    ];
    let judged = judge(&words).exits(0);
    assert!(judged.with_status("passed").len() > 190);
    assert!(judged.ran.stdout.contains("profile core"));
    assert!(judged.ran.stdout.contains("Beyond the brief: "));
}
