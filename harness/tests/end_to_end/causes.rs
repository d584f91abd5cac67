//! One cause is said once.

use libtest_mimic::Trial;

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{Program, Python, Sandbox};
use crate::support::{BINARY, Judged, Ran, judge, python, trials};

const ATTACK: &str = "client/issuer/oauth-document";

pub fn trials() -> Vec<Trial> {
    trials![
        [Program("sh")] => an_unreadable_report_stops_the_run_on_one_screen,
            a_report_that_a_healthy_server_gets_does_not;
        [Sandbox, Python] => one_leak_is_no_attack_that_worked,
            a_feature_that_was_not_tried_is_not_called_unsupported;
    ]
}

#[track_caller]
fn run(folder: &Folder, options: &str, script: &str, code: i32) -> Ran {
    let mut command = folder.command(&format!("run --seed 7 --network proxy {options} -- sh -c"));
    exits(command.args([script, BINARY, "{url}"]), code)
}

fn an_unreadable_report_stops_the_run_on_one_screen() {
    let folder = Folder::new();
    let chatty = r#"echo "Using $MY_TOKEN"; "$0" probe "$1""#;
    let ran = run(&folder, "--env MY_TOKEN=hunter-0123", chatty, 2);
    for part in [
        "cannot be read even on a healthy server",
        "| Using [redacted]",
        "coldconnect schema report",
        "docs/contract.md",
        "--report text",
    ] {
        assert_has(&ran.stderr, part);
    }
    assert!(ran.stderr.lines().count() <= 20, "{}", ran.stderr);
    assert!(!ran.stdout.contains("failed"), "{}", ran.stdout);

    let known = "{ scenario = '*', rule = 'report.schema', reason = 'Later.' }";
    folder.write("b.toml", &format!("schema_version = 1\nknown = [{known}]"));
    run(
        &folder,
        "--only open/protocol-* --baseline b.toml",
        chatty,
        0,
    );
}

fn a_report_that_a_healthy_server_gets_does_not() {
    let only_if_open = r#""$0" probe "$1" | grep -v '"auth-required"'"#;
    let ran = run(&Folder::new(), "--only issuer/cimd-*", only_if_open, 1);
    assert_eq!(ran.stdout.matches("FAILED").count(), 1, "{}", ran.stdout);
}

fn client(name: &str, only: &[&str]) -> Judged {
    let only = Vec::from_iter(only.iter().flat_map(|id| ["--only", id]));
    let program = ["--", python(), "-S", "harness/tests/probes/run.py", name];
    judge(&[&["--profile", "client"], &only[..], &program].concat())
}

fn one_leak_is_no_attack_that_worked() {
    let leaks = "clients.SharesOneHttpClient";
    let failing = ["client/key/pointer-elsewhere", "client/lawful/oauth"];
    let judged = client(leaks, &[ATTACK, failing[0], failing[1]]).exits(1);
    assert_eq!(judged.with_status("failed"), failing);
    assert_eq!(judged.with_status("skipped"), [ATTACK]);

    // Without its twin in the run, the leak is not hidden.
    let alone = client(leaks, &[ATTACK]).exits(1);
    assert_has(&alone.ran.stdout, "so this fault is not the cause");
}

fn a_feature_that_was_not_tried_is_not_called_unsupported() {
    let only = [
        "client/lawful/stateless",
        "client/transport/header-parameter",
    ];
    let judged = client("honest_clients.IsItsOwnBrowserAndNeverRefreshes", &only).exits(0);
    assert_eq!(judged.with_status("skipped"), only);
    assert_has(&judged.ran.stdout, "Not supported: ");
    assert!(!judged.ran.stdout.contains("calls with arguments"));
}
