//! `coldconnect check` beyond tools: revisions, causes found by experiment, and calls side by side.
//! The tester suite plants each requirement.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::care::{check, error, result, serve, status, text, tool};
use crate::folder::{Folder, assert_has};
use crate::support::Need::Sandbox;
use crate::support::{repository, trials};
use crate::upstream::{Request, Upstream, reply};

pub fn trials() -> Vec<Trial> {
    trials![
        [] => each_requirement_with_a_test_is_planted, the_difference_that_works_is_named,
            tools_that_hang_are_waited_for_together, a_tool_that_blocks_the_others_gets_none_blamed,
            calls_that_fail_only_together_are_one_finding, a_resource_is_read_with_care,
            a_platforms_refusal_is_told_from_the_servers, a_saved_page_is_read_in_its_own_revision;
        [Sandbox] => each_revision_is_tested_unless_one_is_picked,
            an_issuer_that_wants_a_token_is_not_accused, a_refused_scope_is_named;
    ]
}

fn lookups(count: usize) -> Value {
    let lookup = |it| tool(&format!("get_shelf_{it}"), Some(true), json!({}), &[]);
    json!({ "tools": Vec::from_iter((0..count).map(lookup)) })
}

fn report(server: &Upstream, options: &str) -> Value {
    let words = format!("check {}/mcp --fail-on never {options}", server.url);
    serde_json::from_str(&Folder::new().coldconnect(words.trim(), 0).stdout).unwrap()
}

fn report_on(folder: &Folder, scenario: &str, options: &str) -> Value {
    let mut command = folder.command(&format!("exec --network sandbox {scenario} --"));
    command.arg(env!("CARGO_BIN_EXE_coldconnect"));
    command.args(format!("check {{url}} --rate 1000 {options}").split_whitespace());
    serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
}

fn with_code<'a>(report: &'a Value, code: &str) -> Vec<&'a Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["code"] == code).collect()
}

fn each_requirement_with_a_test_is_planted() {
    let folder = Folder::new();
    let planted = folder.coldconnect("list --profile tester", 0).stdout;
    let tested = coldconnect_probe::check::REQUIREMENTS.iter();
    for code in tested.clone().filter_map(|it| it.finding.as_deref()) {
        assert!(
            coldconnect_golden::FindingCode::find(code).is_some(),
            "{code}"
        );
    }
    for requirement in tested.filter(|it| it.has_its_own_test()) {
        assert_has(&planted, &format!("tester/protocol/{} ", requirement.id));
    }
}

fn the_difference_that_works_is_named() {
    let slash = Upstream::start(|it| match &*it.path {
        "/mcp/" => serve(it, lookups(1), |it| text(it, "Tea.")),
        _ => reply(404, "connection: close\r\n", &Value::Null),
    });
    assert_has(
        &check(&slash, "", 1),
        &format!("works at {}/mcp/.", slash.url),
    );

    let strict = Upstream::start(|it| match it.json.get("params") {
        Some(_) if it.json["method"] == "tools/list" => error(it, "Unexpected."),
        _ => serve(it, lookups(1), |it| text(it, "Tea.")),
    });
    assert_has(&check(&strict, "", 1), "works as one without params.");
}

/// No call ends before all ten have begun, so a check that waits for each in turn gets no answer.
fn tools_that_hang_are_waited_for_together() {
    static BEGUN: AtomicUsize = AtomicUsize::new(0);
    let server = Upstream::start(|it| {
        serve(it, lookups(10), |it| {
            BEGUN.fetch_add(1, Ordering::Relaxed);
            while BEGUN.load(Ordering::Relaxed) < 10 {
                std::thread::sleep(Duration::from_millis(20));
            }
            text(it, "Tea.")
        })
    });
    let words = format!("check {}/mcp --only contract", server.url);
    let ran = Folder::new().coldconnect(&words, 0);
    assert_has(&ran.stderr, "get_shelf_3 has not answered yet.");
    let report = serde_json::from_str(&ran.stdout).unwrap();
    assert!(with_code(&report, "timeout").is_empty());
}

fn a_tool_that_blocks_the_others_gets_none_blamed() {
    static BUSY: Mutex<()> = Mutex::new(());
    let server = Upstream::start(|it| {
        serve(it, lookups(3), |it| {
            let _alone = BUSY.lock().unwrap();
            if it.json["params"]["name"] == "get_shelf_1" {
                std::thread::sleep(Duration::from_secs(3));
            }
            text(it, "Tea.")
        })
    });
    let report = report(&server, "--only contract");
    assert_eq!(report["calls"].as_array().unwrap().len(), 3);
    // The others wait their turn, in place of queueing behind it.
    let tools = report["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["tool"]);
    assert_eq!(
        Vec::from_iter(tools),
        ["get_shelf_0", "get_shelf_1", "get_shelf_2"]
    );
}

fn calls_that_fail_only_together_are_one_finding() {
    static BUSY: Mutex<()> = Mutex::new(());
    let server = Upstream::start(|it| {
        serve(it, lookups(2), |it| match BUSY.try_lock() {
            Ok(_alone) => {
                std::thread::sleep(Duration::from_millis(300));
                text(it, "Tea.")
            }
            Err(_) => status(500),
        })
    });
    let report = report(&server, "--only contract,protocol");
    assert_eq!(
        with_code(&report, "second-client-refused")[0]["detail"]["cause"],
        "overlap"
    );
    assert!(with_code(&report, "tool-failed").is_empty());
}

fn a_resource_is_read_with_care() {
    fn mail(request: &Request) -> String {
        let about = json!({ "name": "mail", "version": "1" });
        let answer = match request.json["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": "2025-11-25", "capabilities": { "resources": {} }, "serverInfo": about,
            }),
            Some("resources/list") => json!({ "resources": [
                { "uri": "mail://latest", "name": "latest" },
                { "uri": "mail://next", "name": "next", "description": "Takes the next message and deletes it." },
            ] }),
            Some("resources/read") => {
                json!({ "contents": [{ "text": "Dinner at eight, in the old mill" }] })
            }
            _ => return serve(request, lookups(0), |it| text(it, "")),
        };
        result(request, answer)
    }
    let server = Upstream::start(mail);
    let report = report(&server, "");
    assert_has(
        &with_code(&report, "result-invalid")[0].to_string(),
        "contents[0].uri is missing",
    );
    assert!(!report.to_string().contains("old mill"));
    let was_read = |uri| (server.requests().iter()).any(|it| it.json["params"]["uri"] == uri);
    assert!(was_read("mail://latest") && !was_read("mail://next"));
}

fn each_revision_is_tested_unless_one_is_picked() {
    let report = |options: &str| {
        let options = format!("--only protocol {options}");
        report_on(&Folder::new(), "tester/protocol/header-base64", &options)
    };
    let all = report("");
    assert_eq!(all["revisions"], json!(["2025-11-25", "2026-07-28"]));
    assert_eq!(
        with_code(&all, "requirement-broken")[0]["revisions"],
        json!(["2026-07-28"])
    );
    for (revision, findings) in [("2025-11-25", 0), ("2026-07-28", 1)] {
        let one = report(&format!("--revision {revision}"));
        assert_eq!(one["revisions"], json!([revision]));
        assert_eq!(with_code(&one, "requirement-broken").len(), findings);
    }
}

fn a_platforms_refusal_is_told_from_the_servers() {
    let server = Upstream::start(|_| {
        let page = "<html><title>403 Forbidden</title><h2>Your client does not have permission to get URL /mcp.</h2></html>";
        format!(
            "HTTP/1.1 403 \r\nconnection: close\r\ncontent-type: text/html\r\ncontent-length: {}\r\n\r\n{page}",
            page.len()
        )
    });
    assert_has(
        &check(&server, "", 1),
        "Let the platform pass anonymous callers",
    );
}

fn a_saved_page_is_read_in_its_own_revision() {
    let findings_of = |more: Value| {
        let mut page = lookups(1);
        page["tools"][0]["outputSchema"] = json!({ "type": "array" });
        page.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        let folder = Folder::new();
        folder.write("t.json", &page.to_string());
        let printed = folder
            .coldconnect("check --tools t.json --fail-on never", 0)
            .stdout;
        let report: Value = serde_json::from_str(&printed).unwrap();
        (
            with_code(&report, "result-invalid").len(),
            report["shortfall"].clone(),
        )
    };
    assert_eq!(findings_of(json!({})), (1, Value::Null));
    let stateless = json!({ "resultType": "complete", "nextCursor": "" });
    assert_eq!(findings_of(stateless), (0, json!("list-unfinished")));
}

fn an_issuer_that_wants_a_token_is_not_accused() {
    let folder = Folder::new();
    let refusing = std::fs::read_to_string(
        repository().join("scenarios/tester/connect/registration-not-routed.toml"),
    );
    folder.write(
        "closed.toml",
        &refusing.unwrap().replace("status = 404", "status = 401"),
    );
    folder.write("closed.json", r#"{"outcome": "auth-required"}"#);
    let report = report_on(&folder, "closed.toml", "--sign-in");
    let finding = with_code(&report, "registration-failed")[0];
    assert_eq!(finding["severity"], "low");
    assert_has(finding["fix"].as_str().unwrap(), "--client-id");
}

fn a_refused_scope_is_named() {
    let report = report_on(&Folder::new(), "tester/connect/scope-refused", "--sign-in");
    let note = with_code(&report, "authorization-failed")[0]["note"].as_str();
    let scope = report["auth"]["resource_metadata"]["scopes_supported"][0].as_str();
    assert_has(
        note.unwrap(),
        &format!("does not grant: {}", scope.unwrap()),
    );
}
