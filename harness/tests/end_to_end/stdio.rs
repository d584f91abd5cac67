//! `coldconnect check` on a server that is a command. The tester suite plants each fault of stdio.

use std::process::{Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{Program, Python, Sandbox};
use crate::support::{python, repository, trials};

const KEY: &str = "k7Q2m9X4w1Z8r5T3v6B0";

pub fn trials() -> Vec<Trial> {
    trials![
        [] => a_command_that_cannot_run_is_an_error;
        [Python] => a_sound_server_is_called_and_not_accused, a_crash_is_quoted_and_the_check_goes_on,
            a_crash_after_a_reply_is_not_the_next_tools, a_key_in_a_hosts_file_is_in_no_output,
            a_server_that_allows_one_process_is_not_accused, a_server_that_waits_for_a_header_is_told_so,
            a_response_that_is_never_flushed_is_named, the_first_revision_is_spoken,
            each_tool_with_a_misshapen_result_is_named;
        [Python, Program("kill")] => no_process_outlives_the_check, no_process_outlives_an_interruption;
        [Sandbox] => a_tester_that_takes_no_command_is_not_tried_on_one;
    ]
}

fn server(manner: &str) -> [String; 3] {
    let script = repository().join("harness/tests/unruly/stdio_server.py");
    [python().into(), script.display().to_string(), manner.into()]
}

fn command(folder: &Folder, options: &str, manner: &str) -> Command {
    let mut command = folder.command(&format!("check {options} --"));
    command.args(server(manner));
    command
}

fn report(folder: &Folder, options: &str, manner: &str, code: i32) -> Value {
    serde_json::from_str(&exits(&mut command(folder, options, manner), code).stdout).unwrap()
}

/// The code, the tool and the cause of each finding above low.
pub fn graver(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let is_graver =
        |it: &&Value| it["severity"] != "low" && !it["area"].as_str().unwrap().ends_with("store");
    let line = |it: &Value| format!("{} {} {}", it["code"], it["tool"], it["detail"]["cause"]);
    Vec::from_iter(
        findings
            .filter(is_graver)
            .map(|it| line(it).replace('"', "")),
    )
}

fn with_results(report: &Value) -> &Value {
    let mut checked = report["checked"].as_array().unwrap().iter();
    &checked.find(|it| it["check"] == "result").unwrap()["tools"]
}

fn a_command_that_cannot_run_is_an_error() {
    let ran = Folder::new().coldconnect("check -- no-such-server --port 1", 2);
    assert_has(&ran.stderr, "`no-such-server` is not on the PATH");
}

fn a_sound_server_is_called_and_not_accused() {
    let folder = Folder::new();
    let mut command = command(&folder, "--env SHELF=top", "sound");
    let ran = exits(command.env("OF_THE_CALLER", "1"), 0);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(graver(&report), [""; 0]);
    assert_eq!(
        *with_results(&report),
        json!(["count_tea", "find_tea", "list_tea"])
    );
    assert_eq!(
        report["revisions"],
        json!(["2025-03-26", "2025-06-18", "2025-11-25"])
    );
    assert!(report["url"].is_null() && report["requests"][0]["status"].is_null());
    let variables = folder.json("variables.json");
    assert!(variables["SHELF"] == "top" && variables["OF_THE_CALLER"].is_null());
}

fn each_tool_with_a_misshapen_result_is_named() {
    let found = graver(&report(&Folder::new(), "--only contract", "misshapen", 1));
    let of = |tool| format!("result-invalid {tool} fields");
    assert_eq!(found, [of("count_tea"), of("list_tea")]);
}

fn the_first_revision_is_spoken() {
    let report = report(&Folder::new(), "", "old", 0);
    assert_eq!(graver(&report), [""; 0]);
    assert_eq!(report["revisions"], json!(["2024-11-05"]));
    assert_eq!(with_results(&report)[2], "list_tea");
}

fn a_crash_is_quoted_and_the_check_goes_on() {
    let report = report(&Folder::new(), "", "crashes", 1);
    assert_eq!(graver(&report), ["server-died count_tea valid-call"]);
    assert_eq!(report["findings"][0]["quotes"][0], "KeyError: 'stock'");
    assert_eq!(*with_results(&report), json!(["find_tea", "list_tea"]));
    assert!(report["cut_short"].is_null());
}

fn a_crash_after_a_reply_is_not_the_next_tools() {
    let report = report(
        &Folder::new(),
        "--only contract,robustness",
        "crashes-late",
        1,
    );
    assert_eq!(graver(&report), ["server-died count_tea valid-call"]);
}

fn a_key_in_a_hosts_file_is_in_no_output() {
    let (folder, [program, arguments @ ..]) = (Folder::new(), server("echoes"));
    let entry = json!({ "command": program, "args": arguments, "env": { "TEA_API_KEY": KEY } });
    folder.write(
        "mcp.json",
        &format!("// Mine.\n{{\"servers\": {{\"tea\": {entry},}}}}"),
    );
    let outputs = "--json r.json --html r.html --junit r.xml --markdown r.md --prompt r.txt";
    let ran = folder.coldconnect(
        &format!("check --config mcp.json --format text {outputs}"),
        1,
    );
    let files = outputs
        .split(' ')
        .skip(1)
        .step_by(2)
        .map(|it| folder.read(it));
    let all = String::from_iter(files.chain([ran.stdout, ran.stderr]));
    assert!(!all.contains(KEY));
    let found = graver(&folder.json("r.json")).join("\n");
    for part in ["secret-in-result list_tea", "stdout-not-mcp", "server-died"] {
        assert_has(&found, part);
    }
}

fn a_server_that_allows_one_process_is_not_accused() {
    let report = report(&Folder::new(), "", "locks", 0);
    assert_eq!(graver(&report), [""; 0]);
    assert_has(
        &report["not_checked"].to_string(),
        "does not run beside the first",
    );
    assert!(!report["checked"].to_string().contains("revisions"));
}

fn a_server_that_waits_for_a_header_is_told_so() {
    let report = report(&Folder::new(), "--timeout-ms 2000", "wants-a-header", 1);
    assert_eq!(graver(&report), ["framing-wrong null content-length"]);
}

fn a_response_that_is_never_flushed_is_named() {
    let report = report(&Folder::new(), "--timeout-ms 2000", "never-flushes", 1);
    assert_eq!(graver(&report), ["framing-wrong null unflushed"]);
}

fn signal(name: &str, id: &str) -> bool {
    let sent = Command::new("kill").args([name, id]).output();
    sent.unwrap().status.success()
}

/// An orphan that nobody has reaped yet is no longer running.
fn assert_none_runs(folder: &Folder) {
    let is_dead = |id: &str| {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat"));
        !signal("-0", id) || stat.is_ok_and(|it| it.contains(") Z "))
    };
    let ids = folder.read("ids");
    assert!(ids.lines().count() >= 2);
    let mut tries = (0..100).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(tries.any(|_| ids.lines().all(is_dead)), "{ids}");
}

fn no_process_outlives_the_check() {
    let folder = Folder::new();
    let report = report(&folder, "--only robustness", "lingers", 0);
    assert_eq!(graver(&report), ["process-lingers null itself"]);
    assert_none_runs(&folder);
}

fn no_process_outlives_an_interruption() {
    let folder = Folder::new();
    let mut command = command(&folder, "", "hangs");
    let check = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut tries = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(tries.any(|_| folder.path("hanging").exists()));
    assert!(signal("-INT", &check.id().to_string()));
    let ended = check.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(130));
    assert_eq!(
        graver(&serde_json::from_slice(&ended.stdout).unwrap()),
        [""; 0]
    );
    assert_none_runs(&folder);
}

fn a_tester_that_takes_no_command_is_not_tried_on_one() {
    let mut command = Folder::new().command("run --profile tester --only tester/clean/stdio --");
    let ran = command
        .current_dir(repository())
        .args(["true", "{url}"])
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&ran.stdout), "{server}");
}
