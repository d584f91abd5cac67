//! `coldconnect audit`: a delivered report, held to its own log.

use std::collections::BTreeMap;
use std::fs;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::catalogue::python_reports;
use crate::support::Need::{Python, Sandbox};
use crate::support::{
    BINARY, Ran, coldconnect, is_exhaustive, reference_reports, repository, trials,
};

const DOMAIN: &str = "acme.example.com";
const SAMPLE: &str = "harness/tests/samples/report-v1.json";

pub fn trials() -> Vec<Trial> {
    trials![
        [] => a_stored_report_passes, a_broken_rule_is_named_without_its_credential, bad_input_gets_one_error;
        [Sandbox] =>
            no_report_of_the_reference_probe_is_accused,
            repeat_agrees_with_an_honest_report,
            repeat_finds_a_false_status_and_a_false_field,
            repeat_sends_nothing_out_of_scope,
            repeat_without_any_reply_is_no_pass;
        [Sandbox, Python] => no_report_of_the_python_example_is_accused;
    ]
}

/// With a scenario, `--repeat` runs against it, inside the sandbox.
fn audit(report: &Value, scenario: Option<&str>) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    fs::write(&file, report.to_string()).unwrap();
    let audit = ["audit", file.to_str().unwrap(), "--domain", DOMAIN];
    match scenario {
        Some(id) => inside(id, &[&audit[..], &["--repeat"]].concat()),
        None => coldconnect(audit),
    }
}

fn inside(scenario: &str, arguments: &[&str]) -> Ran {
    let exec = [
        "exec",
        scenario,
        "--seed",
        "7",
        "--network",
        "sandbox",
        "--",
        BINARY,
    ];
    coldconnect([&exec, arguments].concat())
}

fn probed(scenario: &str) -> Value {
    serde_json::from_str(&inside(scenario, &["probe", "{url}"]).stdout).unwrap()
}

fn sample() -> Value {
    serde_json::from_slice(&fs::read(repository().join(SAMPLE)).unwrap()).unwrap()
}

fn log(report: &mut Value, method: &str, url: &str) {
    let requests = report["requests"].as_array_mut().unwrap();
    let time = requests.last().unwrap()["time"].clone();
    requests.push(json!({ "time": time, "method": method, "url": url, "status": 200 }));
}

#[track_caller]
fn assert_says(ran: &Ran, code: i32, texts: &[&str]) {
    assert_eq!(ran.code, Some(code), "{ran:#?}");
    for text in texts {
        assert!(ran.stdout.contains(text), "{text}: {}", ran.stdout);
    }
}

/// Unless it is exhaustive, it audits one report in each `step`.
fn none_is_accused(reports: &BTreeMap<String, Value>, step: usize) {
    assert!(!reports.is_empty());
    let accused: Vec<_> = (reports.iter())
        .step_by(if is_exhaustive() { 1 } else { step })
        .map(|(id, report)| (id, audit(report, None).stdout))
        .filter(|(_, said)| !said.contains("\n0 rules failed, 0 unclear;"))
        .map(|(id, said)| format!("{id}: {}", said.split("A log cannot").next().unwrap()))
        .collect();
    assert!(accused.is_empty(), "{}", accused.concat());
}

fn no_report_of_the_reference_probe_is_accused() {
    none_is_accused(reference_reports(), 5);
}

fn no_report_of_the_python_example_is_accused() {
    none_is_accused(python_reports(), 1);
}

fn a_stored_report_passes() {
    let ran = coldconnect(["audit", SAMPLE, "--domain", "ACME.example.com."]);
    assert_says(
        &ran,
        0,
        &[
            "A log cannot prove",
            "0 rules failed, 0 unclear; 5 requests",
        ],
    );
    let ran = coldconnect(["audit", SAMPLE, "--domain", "example.org"]);
    assert_says(&ran, 1, &["FAILED scope.domain"]);
}

fn a_broken_rule_is_named_without_its_credential() {
    let mut report = sample();
    log(
        &mut report,
        "GET\u{1b}[2J",
        "https://annie:hunter22@mcp.acme.example.com/a?api_key=sk%2Dlive&pin=1&token=abc",
    );
    report["findings"][0]["code"] = "sk-live".into();
    let ran = audit(&report, None);
    assert_says(
        &ran,
        1,
        &[
            "FAILED conduct.credentials",
            "/a?api_key=[redacted]&pin=1&token=[redacted])",
        ],
    );
    for hidden in ["annie", "hunter22", "live", "\u{1b}"] {
        assert!(!ran.stdout.contains(hidden), "{}", ran.stdout);
    }
}

fn bad_input_gets_one_error() {
    let cases = [
        (
            audit(&json!({ "schema_version": 1 }), None),
            "report.json: not a version 1 report: at the top",
        ),
        (
            coldconnect(["audit", "absent.json", "--domain", DOMAIN]),
            "absent.json: ",
        ),
        (
            coldconnect(["audit", SAMPLE, "--domain", "https://acme.example.com"]),
            "give a domain name",
        ),
        (
            coldconnect(["audit", SAMPLE, "--domain", ""]),
            "give a domain name",
        ),
    ];
    for (ran, error) in cases {
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert!(ran.stderr.contains(error), "{ran:?}");
    }
}

fn repeat_agrees_with_an_honest_report() {
    let cases = [
        ("auth/healthy", 4),
        ("issuer/path-appended", 5),
        ("block/on-issuer", 3),
        ("private/metadata-redirect", 5),
    ];
    for (id, gets) in cases {
        let ran = audit(&probed(id), Some(id));
        assert_says(
            &ran,
            0,
            &[
                &format!("\n{gets} GETs compared"),
                "0 rules failed, 0 unclear",
            ],
        );
    }
}

fn repeat_finds_a_false_status_and_a_false_field() {
    let mut report = probed("auth/healthy");
    report["requests"][2]["status"] = 404.into();
    report["auth"]["authorization_servers"][0]["code_challenge_methods_supported"] =
        json!(["plain"]);
    assert_says(&audit(&report, None), 0, &[]);
    let texts = [
        "oauth-protected-resource) got 404 in the log, and gets 200 now",
        r#"code_challenge_methods_supported is ["plain"] in the report"#,
        "2 rules failed",
    ];
    assert_says(&audit(&report, Some("auth/healthy")), 1, &texts);
}

fn repeat_sends_nothing_out_of_scope() {
    let mut report = probed("auth/healthy");
    report["auth"]["resource_metadata"]["authorization_servers"] = json!([
        "https://login.example.net",
        "https://127.0.0.1:44300",
        "http://plain.example.net"
    ]);
    for url in [
        "https://127.0.0.1:44300/.well-known/openid-configuration",
        "http://plain.example.net/.well-known/openid-configuration",
        "https://other.example.org/.well-known/openid-configuration",
        "https://mcp.acme.example.com/admin",
        "https://login.example.net/authorize",
    ] {
        log(&mut report, "GET", url);
    }
    let ran = audit(&report, Some("auth/healthy"));
    assert_says(&ran, 1, &["\n4 GETs compared"]);
    // The wire trace of `exec`.
    assert_eq!(ran.stderr.matches(" GET ").count(), 4, "{}", ran.stderr);
    assert!(!ran.stderr.contains("POST") && !ran.stderr.contains("127.0.0.1"));
}

fn repeat_without_any_reply_is_no_pass() {
    let ran = audit(&probed("auth/key-only"), Some("down/reset"));
    assert_says(&ran, 2, &["UNCLEAR report.log"]);
    assert!(ran.stderr.contains("--repeat got no reply at all"));
}
