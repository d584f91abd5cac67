//! `coldconnect reproduce`: a report becomes a scenario with the same findings.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use coldconnect_golden::FindingCode;
use coldconnect_scenarios::{builtin, builtin_for_testers, builtin_ids, builtin_ids_for_testers};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::Need::{Python, Sandbox};
use crate::support::{
    Ran, coldconnect, is_exhaustive, judge, python, reference_reports, reports_of, repository,
    trials,
};

/// Draws the sample that stands for the whole, unless the run is exhaustive.
const SEED: u64 = 1;
const TESTER: [&str; 2] = ["--profile", "tester"];

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox] =>
            the_catalogue_survives_a_round_trip,
            every_code_has_a_stock_fault,
            fixed_mends_the_tools_of_a_checks_report,
            a_note_changes_nothing,
            a_testers_finding_keeps_its_tool_and_its_request,
            a_foreign_sign_in_keeps_its_faults_and_loses_its_names,
            a_finding_with_another_cause_is_not_claimed,
            an_old_report_is_served_in_the_servers_own_words,
            a_moved_endpoint_keeps_its_documents,
            foreign_tools_keep_their_names_and_words;
        [Sandbox, Python] => a_golden_file_is_fair_to_a_probe_that_does_less;
        [] => no_file_is_overwritten_without_force, bad_input_gets_one_error;
    ]
}

fn reproduce(report: &Path, out: &Path, more: &[&str]) -> Ran {
    let (report, out) = (report.to_str().unwrap(), out.to_str().unwrap());
    coldconnect([&["reproduce", report, "--out", out], more].concat())
}

fn codes(report: &Value) -> BTreeSet<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

/// What a finding says of its cause. The rest of a note and of the evidence names hosts and tools.
fn causes(report: &Value) -> BTreeSet<String> {
    let cause = |finding: &Value| {
        let evidence = &finding["evidence"];
        let said = ["code", "severity", "stops", "follows_from"].map(|key| &finding[key]);
        let status = Some(&evidence["status"]).filter(|_| finding["severity"] == "high");
        json!([said, evidence["faults"], evidence["missing"], status]).to_string()
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(cause)
        .collect()
}

fn drawn<T: Hash>(mut all: Vec<T>, count: usize) -> Vec<T> {
    all.sort_by_cached_key(|item| {
        let mut hasher = DefaultHasher::new();
        (SEED, item).hash(&mut hasher);
        hasher.finish()
    });
    all.truncate(if is_exhaustive() { usize::MAX } else { count });
    all
}

fn reports_on(ids: &[impl AsRef<str>], options: &[&str]) -> BTreeMap<String, Value> {
    let only = ids.iter().flat_map(|id| ["--only", id.as_ref()]);
    reports_of(&Vec::from_iter(only.chain(options.iter().copied())))
}

fn sample(name: &str) -> PathBuf {
    repository().join(format!("harness/tests/samples/foreign/{name}.json"))
}

/// Reproduces each report, and gives the report of a run with `options` on each scenario, which passes.
fn round_trip(
    reports: &BTreeMap<String, Value>,
    is_whole: bool,
    options: &[&str],
) -> BTreeMap<String, Value> {
    let folder = tempfile::tempdir().unwrap();
    let scenarios = folder.path().join("scenarios");
    let reports = Vec::from_iter(reports);
    let make = |share: &[(&String, &Value)]| {
        for (id, report) in share {
            let file = folder.path().join(id.replace('/', "_"));
            fs::write(&file, report.to_string()).unwrap();
            let ran = reproduce(&file, &scenarios.join(format!("again/{id}.toml")), &[]);
            assert_eq!(ran.code, Some(0), "{id}: {ran:?}");
            let mut account = ran
                .stdout
                .lines()
                .take_while(|line| !line.starts_with("Wrote"));
            assert!(
                !is_whole || account.all(|line| line.starts_with("reproduced")),
                "{id}: {ran:?}"
            );
        }
    };
    std::thread::scope(|scope| {
        for share in reports.chunks(reports.len().div_ceil(3)) {
            scope.spawn(|| make(share));
        }
    });
    let own = [
        "--scenarios",
        scenarios.to_str().unwrap(),
        "--only",
        "again/**",
    ];
    let again = reports_of(&[&own, options].concat());
    assert_eq!(again.len(), reports.len());
    (again.into_iter())
        .map(|(id, report)| (id.replacen("again/", "", 1), report))
        .collect()
}

fn the_catalogue_survives_a_round_trip() {
    let first = match is_exhaustive() {
        true => reference_reports().clone(),
        false => reports_on(&drawn(builtin_ids(), 10), &[]),
    };
    let again = round_trip(&first, true, &[]);
    let changed: BTreeMap<_, _> = (first.iter())
        .map(|(id, report)| (id.as_str(), (causes(report), causes(&again[id]))))
        .filter(|(_, (first, again))| first != again)
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
    for (id, report) in first {
        assert_eq!(report["outcome"], again[&id]["outcome"], "{id}");
    }
}

/// A report has a code and the outcome of a scenario that owes it, and no other fact.
fn every_code_has_a_stock_fault() {
    let mut outcomes = BTreeMap::new();
    for id in builtin_ids().into_iter().chain(builtin_ids_for_testers()) {
        let scenario = builtin(&id).or_else(|| builtin_for_testers(&id));
        let mut scenario = scenario.unwrap().unwrap();
        let reading = scenario.golden.readings.remove(0);
        for code in reading.findings.iter().map(|it| it.codes[0]) {
            let about = FindingCode::find(code).unwrap();
            // No probe meets a server that is a command.
            let is_met = scenario.config.stdio().is_none() || about.by_tester;
            if is_met && !about.needs_more_than_defaults() {
                outcomes.entry(code).or_insert(reading.outcome);
            }
        }
    }
    for (by_tester, options) in [(false, &[][..]), (true, &TESTER)] {
        let is_its = |code: &&str| FindingCode::find(code).unwrap().by_tester == by_tester;
        let bare = |code: &str| {
            let findings = json!([{ "code": code }]);
            let report =
                json!({ "schema_version": 1, "outcome": outcomes[code], "findings": findings });
            (code.to_owned(), report)
        };
        let drawn = drawn(outcomes.keys().copied().filter(is_its).collect(), 3);
        let again = round_trip(&drawn.into_iter().map(bare).collect(), false, options);
        let missed = again
            .iter()
            .filter(|(code, report)| !codes(report).contains(code.as_str()));
        let missed = Vec::from_iter(missed.map(|(code, _)| code));
        assert!(missed.is_empty(), "{missed:?}");
    }
}

fn fixed_mends_the_tools_of_a_checks_report() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (
        folder.path().join("report"),
        folder.path().join("found.toml"),
    );
    let faults = [
        ("anthropic-title-missing", "list_parcels"),
        ("read-only-writes", "get_parcel"),
        ("openai-hints-missing", "get_parcel"),
        ("tool-annotations-missing", "delete_parcel"),
        ("tool-output-wrong", "get_depot"),
    ];
    let names = BTreeSet::from_iter(faults.map(|it| it.1).into_iter().chain(["get_rate"]));
    let findings = faults.map(|(code, tool)| json!({ "code": code, "tool": tool }));
    let report = json!({
        "schema_version": 1, "outcome": "open", "tools": { "names": names }, "findings": findings,
    });
    fs::write(&file, report.to_string()).unwrap();
    let ran = reproduce(&file, &out, &[]);
    assert!(
        ran.code == Some(0) && !ran.stdout.contains("not reproduced"),
        "{ran:?}"
    );

    let check = [
        env!("CARGO_BIN_EXE_coldconnect"),
        "check",
        "{url}",
        "--format",
        "json",
        "--rate",
        "1000",
    ];
    let exec = ["exec", out.to_str().unwrap(), "--fixed", "--"];
    let ran = coldconnect([&exec[..], &check].concat());
    let mended: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let listed = mended["tools"]["names"].as_array().unwrap();
    assert!(
        names.iter().all(|name| listed.contains(&json!(name))),
        "{listed:?}"
    );
    assert_eq!(mended["findings"], json!([]));
}

fn a_note_changes_nothing() {
    let ids = ["tools/inputs-unclear", "tools/schema-unportable"];
    for (id, mut report) in reports_on(&ids, &[]) {
        let folder = tempfile::tempdir().unwrap();
        let (file, out) = (
            folder.path().join("report"),
            folder.path().join("found.toml"),
        );
        let made = |report: &Value| {
            fs::write(&file, report.to_string()).unwrap();
            let printed = reproduce(&file, &out, &["--force"]).stdout;
            (printed, fs::read_to_string(&out).unwrap())
        };
        let first = made(&report);
        assert!(first.0.starts_with("reproduced"), "{id}: {}", first.0);
        for finding in report["findings"].as_array_mut().unwrap() {
            finding["note"] = "In other words.".into();
        }
        assert_eq!(made(&report), first, "{id}");
    }
}

fn a_testers_finding_keeps_its_tool_and_its_request() {
    let ids = [
        "tester/connect/registration-not-routed",
        "tester/robustness/mistyped-input-500",
        "tester/robustness/trace-of-java",
        "tester/security/key-echoed",
    ];
    let ids = drawn(ids.to_vec(), 2);
    let first = reports_on(&ids, &TESTER);
    let again = round_trip(&first, false, &TESTER);
    let told = |report: &Value| -> BTreeSet<String> {
        let findings = report["findings"].as_array().unwrap().iter();
        let told = |it: &Value| {
            let evidence = &it["evidence"];
            // The mistyped value, where the request had one.
            let is_mistyped = evidence["sent"].to_string().contains("ccheck\\\":true");
            json!([
                it["code"],
                it["tool"],
                evidence["rpc"],
                evidence["status"],
                is_mistyped
            ])
            .to_string()
        };
        findings
            .filter(|it| it["severity"] != "low")
            .map(told)
            .collect()
    };
    for id in ids {
        assert!(!told(&first[id]).is_empty(), "{id}");
        assert_eq!(told(&first[id]), told(&again[id]), "{id}");
    }
}

/// What was printed, the scenario's text, and the reference probe's report on it.
fn foreign(name: &str) -> (String, String, Value) {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("found.toml");
    let ran = reproduce(&sample(name), &out, &[]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    let scenario = fs::read_to_string(&out).unwrap();
    let golden = fs::read_to_string(out.with_extension("json")).unwrap();
    for real in [
        "widget",
        "idp",
        "10.20.30.40",
        "9f8e7d6c",
        "8443",
        "8080",
        "\u{1b}",
    ] {
        assert!(
            !scenario.contains(real) && !golden.contains(real),
            "{real}: {scenario}"
        );
    }
    let hint = format!("run --scenarios {} --only found\n", out.display());
    assert!(ran.stdout.contains(&hint), "{ran:?}");
    let folder = folder.path().to_str().unwrap();
    let mut again = reports_of(&["--scenarios", folder, "--only", "found"]);
    (ran.stdout, scenario, again.remove("found").unwrap())
}

fn a_foreign_sign_in_keeps_its_faults_and_loses_its_names() {
    let (printed, _, again) = foreign("oauth");
    let first = serde_json::from_slice(&fs::read(sample("oauth")).unwrap()).unwrap();
    assert_eq!(&codes(&first) - &codes(&again), ["x-logo-missing"].into());
    assert_eq!(codes(&again).len(), 8);
    assert!(printed.contains("not reproduced  x-logo-missing: it is that probe's own code"));
    assert!(!printed.contains("same code only"), "{printed}");

    let auth = &again["auth"];
    assert_eq!(again["url"], "https://mcp.acme.example.com/v1/mcp");
    assert_eq!(
        auth["headers"][0]["value"],
        r#"Bearer realm="acme.example.com {nonce}", scope="orders:write", resource_metadata="https://host-1.acme.example.com/prm""#
    );
    assert_eq!(
        auth["resource_metadata"]["resource"],
        "http://127.0.0.1:44300/v1/mcp"
    );
    assert_eq!(
        auth["resource_metadata"]["authorization_servers"],
        json!([
            "https://login.example.net/tenant",
            "http://localhost:44300/realms/dev"
        ])
    );
    assert_eq!(
        auth["authorization_servers"][0]["issuer"],
        "https://login.example.net/tenant/"
    );
}

/// What is printed for a failed visit with this one finding, and the two files.
fn twin_of(status: u16, finding: Value) -> (String, String, Value) {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (
        folder.path().join("report"),
        folder.path().join("found.toml"),
    );
    let request =
        json!({ "method": "POST", "url": "https://mcp.widgets.test/mcp", "status": status });
    let report = json!({
        "schema_version": 1, "outcome": "failed",
        "findings": [finding], "requests": [request],
    });
    fs::write(&file, report.to_string()).unwrap();
    let ran = reproduce(&file, &out, &[]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    let golden = serde_json::from_slice(&fs::read(out.with_extension("json")).unwrap()).unwrap();
    (ran.stdout, fs::read_to_string(out).unwrap(), golden)
}

fn a_finding_with_another_cause_is_not_claimed() {
    let evidence = json!({
        "request": 0, "rpc": "initialize", "status": 200, "body": "{]",
        "headers": { "content-type": "application/json" }, "faults": ["response backwards"],
    });
    let finding = json!({ "code": "protocol-error", "evidence": evidence });
    let (printed, _, golden) = twin_of(200, finding);
    let expected = "not reproduced  protocol-error: the scenario has this code for another cause";
    assert!(printed.starts_with(expected), "{printed}");
    assert_eq!(golden["findings"], json!([]));
    assert_eq!(golden["written_for"], env!("CARGO_PKG_VERSION"));
}

fn an_old_report_is_served_in_the_servers_own_words() {
    let finding = json!({ "code": "not-mcp", "quotes": ["Invalid Host: mcp.widgets.test"] });
    let (printed, scenario, golden) = twin_of(421, finding);
    let expected = "reproduced      not-mcp, which the reference probe reports as host-refused";
    assert!(printed.starts_with(expected), "{printed}");
    assert!(
        scenario.contains("Invalid Host: mcp.acme.example.com"),
        "{scenario}"
    );
    assert_eq!(golden["findings"][0]["code"], "host-refused");
}

fn a_moved_endpoint_keeps_its_documents() {
    let (_, _, again) = foreign("moved");
    assert_eq!(
        codes(&again),
        ["cimd-missing", "pointer-missing", "redirect"].into()
    );
    assert_eq!(again["requests"][0]["status"], 308);
    assert_eq!(
        again["requests"][1]["url"],
        "https://host-1.acme.example.com/mcp/"
    );
}

fn foreign_tools_keep_their_names_and_words() {
    let (printed, scenario, again) = foreign("tools");
    assert!(
        scenario.contains("Deletes stale {{order_id}} rows."),
        "{scenario}"
    );
    assert!(printed.contains("not reproduced  tls-error: "), "{printed}");
    assert!(
        printed.contains("same code only  tool-schema-invalid: "),
        "{printed}"
    );
    assert_eq!(codes(&again).len(), 7, "{printed}");
    assert_eq!(again["tools"]["count"], 9);
    assert_eq!(again["initialize"]["protocol_version"], "2025-06-18");
    let mut findings = again["findings"].as_array().unwrap().iter();
    let contradiction = findings.find(|finding| finding["code"] == "tool-contradiction");
    assert_eq!(contradiction.unwrap()["tool"], "tidy_orders");
}

/// The Python example does no discovery after a late demand, and looks for no instructions.
fn a_golden_file_is_fair_to_a_probe_that_does_less() {
    let cases: [(_, &[_]); 4] = [
        (
            "auth-required",
            &["auth-late", "issuer-mismatch", "private-address"],
        ),
        ("auth-required", &["auth-late", "bot-block"]),
        ("auth-required", &["challenge-not-bearer", "key-only"]),
        (
            "open",
            &[
                "tool-instructions",
                "tool-annotations-missing",
                "rate-limited",
            ],
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    let (file, scenarios) = (
        folder.path().join("report"),
        folder.path().join("scenarios"),
    );
    for (number, (outcome, codes)) in cases.iter().enumerate() {
        let findings = Value::from_iter(codes.iter().map(|code| json!({ "code": code })));
        let report = json!({ "schema_version": 1, "outcome": outcome, "findings": findings });
        fs::write(&file, report.to_string()).unwrap();
        let ran = reproduce(&file, &scenarios.join(format!("case-{number}.toml")), &[]);
        assert!(
            ran.code == Some(0) && !ran.stdout.contains("not reproduced"),
            "{ran:?}"
        );
    }
    let options = [
        "--scenarios",
        scenarios.to_str().unwrap(),
        "--only",
        "case-*",
        "--",
    ];
    judge(&[&options[..], &[python(), "examples/python/probe.py"]].concat()).exits(0);
}

fn no_file_is_overwritten_without_force() {
    for taken in ["a.toml", "a.json"] {
        let folder = tempfile::tempdir().unwrap();
        let (taken, out) = (folder.path().join(taken), folder.path().join("a.toml"));
        fs::write(&taken, "mine").unwrap();
        let ran = reproduce(&sample("moved"), &out, &[]);
        assert_eq!(ran.code, Some(2));
        assert!(
            ran.stderr
                .contains(&format!("{} exists; --force", taken.display()))
        );
        assert_eq!(fs::read_to_string(&taken).unwrap(), "mine");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

        assert_eq!(
            reproduce(&sample("moved"), &out, &["--force"]).code,
            Some(0)
        );
        assert!(fs::read_to_string(&taken).unwrap().contains("redirect"));
    }
}

fn bad_input_gets_one_error() {
    let sound = r#"{"schema_version":1,"outcome":"open"}"#;
    let oversized = " ".repeat(9 << 20);
    let cases = [
        (
            "{\n\"outcome\"",
            "a.toml",
            "report.json: not a version 1 report: not one JSON value",
        ),
        (
            r#"{"schema_version":2,"outcome":"open"}"#,
            "a.toml",
            "at /schema_version",
        ),
        (
            &oversized,
            "a.toml",
            "report.json: larger than the limit of 8 MiB",
        ),
        (sound, "report.toml", "the report and --out both name"),
        (sound, "a.json", "a scenario's name ends in .toml"),
        (sound, "a b.toml", "may hold only letters"),
    ];
    for (text, out, error) in cases {
        let folder = tempfile::tempdir().unwrap();
        let report = folder.path().join("report.json");
        fs::write(&report, text).unwrap();
        let ran = reproduce(&report, &folder.path().join(out), &["--force"]);
        assert_eq!(
            (ran.code, ran.stderr.lines().count()),
            (Some(2), 1),
            "{ran:?}"
        );
        assert!(ran.stderr.contains(error), "{ran:?}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert!(fs::read_to_string(&report).unwrap() == text);
    }
}
