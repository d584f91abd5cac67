//! A probe that runs away gets its verdict, harms no other scenario, and leaves nothing behind.
//! How soon the verdict comes is for `cargo xtask bench` to show.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::Need::{Exhaustive, Python, Sandbox};
use crate::support::{command, python, trial};

const RUNAWAY: &str = "harness/tests/unruly/runaway.py";
const MOST_MEMORY_KIB: u64 = 100 << 10;
/// For a probe that never ends. It is long enough for a busy machine to get the visit done first.
const SHORT: &str = "8";
/// For one that does end, however busy the machine.
const LONG: &str = "600";

/// The misdeed, the timeout, the rules that it breaks, and words of the first failure.
const RUNAWAYS: [(&str, &str, &[&str], &str); 11] = [
    ("hangs", SHORT, &["budget.deadline"], "still running"),
    (
        "ignores_sigterm",
        SHORT,
        &["budget.deadline"],
        "still running",
    ),
    ("leaves_a_daemon", LONG, &[], ""),
    ("crashes", LONG, &["budget.deadline"], "signal 9"),
    ("writes_2_gb", LONG, &["report.schema"], "limit of 8 MiB"),
    ("floods_stderr", LONG, &[], ""),
    ("prints_invalid_utf8", LONG, &["report.schema"], "not UTF-8"),
    ("nests_deeply", LONG, &["report.schema"], "recursion limit"),
    (
        "prints_many_values",
        LONG,
        &["report.schema"],
        "limit of 100000 values",
    ),
    // A bare handshake costs nothing.
    ("opens_1000_connections", LONG, &[], ""),
    (
        "sends_100000_requests",
        LONG,
        &["budget.requests", "protocol.valid", "report.log"],
        "100006 requests",
    ),
];

const SLOW: [&str; 2] = ["opens_1000_connections", "sends_100000_requests"];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (misdeed, timeout, rules, words) in RUNAWAYS {
        let body = move || gets_its_verdict("sandbox", misdeed, timeout, rules, words);
        let mut needs = vec![Sandbox, Python];
        needs.extend(SLOW.contains(&misdeed).then_some(Exhaustive));
        trials.push(trial(format!("runaways::{misdeed}"), &needs, body));
        // These stay on the one scenario's endpoint, so they are safe without the sandbox.
        if ["ignores_sigterm", "leaves_a_daemon"].contains(&misdeed) && cfg!(target_os = "linux") {
            let body = move || gets_its_verdict("proxy", misdeed, timeout, rules, words);
            trials.push(trial(
                format!("runaways::{misdeed}_on_the_proxy"),
                &[Python],
                body,
            ));
        }
    }
    for (network, signal) in [("sandbox", "INT"), ("sandbox", "TERM"), ("proxy", "INT")] {
        let name = format!(
            "runaways::sig{}_leaves_nothing_on_the_{network}",
            signal.to_lowercase()
        );
        trials.push(trial(name, &[Sandbox, Python], move || {
            a_signal_leaves_nothing(network, signal)
        }));
    }
    trials
}

/// A run whose temporary files, and whose probes' command lines, can be told from any other's.
struct Watched {
    folder: tempfile::TempDir,
    harness: Child,
}

impl Watched {
    fn start(network: &str, misdeed: &str, timeout: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("tmp")).unwrap();
        let mut harness = command();
        harness
            .env("TMPDIR", path("tmp"))
            .env("READY_FILE", path("ready"))
            .stdout(Stdio::null());
        harness.args([
            "run",
            "--seed",
            "7",
            "--only",
            "open/healthy",
            "--only",
            "auth/healthy",
        ]);
        harness
            .args(["--network", network, "--timeout", timeout, "--json"])
            .arg(path("results.json"));
        harness
            .args(["--", python(), RUNAWAY, misdeed])
            .arg(folder.path());
        Self {
            harness: harness.spawn().unwrap(),
            folder,
        }
    }

    /// The exit code, and the most memory that the harness was seen to hold.
    fn wait(&mut self) -> (Option<i32>, u64) {
        let mut peak = 0;
        loop {
            let status = fs::read_to_string(format!("/proc/{}/status", self.harness.id()))
                .unwrap_or_default();
            let high_water = status.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?
                    .trim()
                    .strip_suffix(" kB")?
                    .parse()
                    .ok()
            });
            peak = high_water.unwrap_or(peak);
            if let Some(status) = self.harness.try_wait().unwrap() {
                return (status.code(), peak);
            }
            pause();
        }
    }

    fn assert_nothing_is_left(&self) {
        assert_eq!(
            fs::read_dir(self.folder.path().join("tmp"))
                .unwrap()
                .count(),
            0
        );
        // A process that was killed takes a moment to go. One that was missed sleeps for 10 minutes.
        let has_gone = (0..6000).any(|_| {
            pause();
            !is_any_process_given(self.folder.path())
        });
        assert!(has_gone, "a process of the probe is still running");
    }
}

fn pause() {
    std::thread::sleep(Duration::from_millis(5));
}

fn is_any_process_given(argument: &Path) -> bool {
    let mut lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read_to_string(entry.path().join("cmdline")).ok());
    lines.any(|line| line.contains(argument.to_str().unwrap()))
}

fn gets_its_verdict(network: &str, misdeed: &str, timeout: &str, rules: &[&str], words: &str) {
    let mut run = Watched::start(network, misdeed, timeout);
    let (code, peak_kib) = run.wait();
    let results: Value =
        serde_json::from_slice(&fs::read(run.folder.path().join("results.json")).unwrap()).unwrap();
    let (other, runaway) = (&results["scenarios"][0], &results["scenarios"][1]);
    assert_eq!(other["status"], "passed", "{other:#}");

    let failures = runaway["failures"].as_array().unwrap();
    let mut broken: Vec<_> = failures
        .iter()
        .map(|failure| failure["rule"].as_str().unwrap())
        .collect();
    broken.dedup();
    assert_eq!(broken, rules, "{failures:#?}");
    assert!(
        runaway["failures"][0]["message"]
            .as_str()
            .unwrap_or_default()
            .contains(words),
        "{failures:#?}"
    );
    assert_eq!(code, Some(i32::from(!rules.is_empty())));
    assert!(
        (1..MOST_MEMORY_KIB).contains(&peak_kib),
        "the harness held {peak_kib} KiB"
    );
    run.assert_nothing_is_left();
}

fn a_signal_leaves_nothing(network: &str, signal: &str) {
    let mut run = Watched::start(network, "ignores_sigterm", LONG);
    while !run.folder.path().join("ready").exists() {
        assert!(run.harness.try_wait().unwrap().is_none());
        pause();
    }
    let kill = format!("kill -{signal} {}", run.harness.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(run.wait().0, Some(130));
    run.assert_nothing_is_left();
}
