use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const HANDSHAKE: &str = "POST /mcp 200, POST /mcp 202, POST /mcp 200";
const DISCOVERY: &str =
    "POST /mcp 401, GET PRM/mcp 200, GET https://id.test/OAUTH 200, GET https://id.test/OPENID 404";

/// Entries are `METHOD URL STATUS`, 100 ms apart. A `+` before one adds five seconds.
fn report(log: &str, changes: Value) -> Report {
    let is_auth = log.contains("DISCOVERY") || log.starts_with("POST /mcp 401");
    let log = (log
        .replace("HANDSHAKE", HANDSHAKE)
        .replace("DISCOVERY", DISCOVERY))
    .replace("PRM", "/.well-known/oauth-protected-resource")
    .replace("OAUTH", ".well-known/oauth-authorization-server")
    .replace("OPENID", ".well-known/openid-configuration")
    .replace(" /", " https://mcp.shop.test/");
    let mut millisecond = 0;
    let entry = |entry: &str| {
        millisecond += if entry.starts_with('+') { 5000 } else { 100 };
        let words: Vec<_> = entry.trim_start_matches('+').split(' ').collect();
        let time = jiff::Timestamp::from_millisecond(millisecond).unwrap();
        json!({ "time": time, "method": words[0], "url": words[1], "status": words[2].parse::<u16>().ok() })
    };
    let mut report = json!({
        "schema_version": 1, "client": "scripted HTTP", "url": "https://mcp.shop.test/mcp",
        "outcome": if is_auth { "auth-required" } else { "open" },
        "fix": { "text": "Nothing." }, "worked": "All.",
        "requests": Value::from_iter(log.split(", ").filter(|entry| !entry.is_empty()).map(entry)),
    });
    if is_auth {
        report["auth"] = listing(&["https://id.test"])["auth"].take();
    }
    report
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    serde_json::from_value(report).unwrap()
}

fn listing(issuers: &[&str]) -> Value {
    let pointer = "https://mcp.shop.test/.well-known/oauth-protected-resource/mcp";
    json!({ "auth": {
        "headers": [{ "name": "WWW-Authenticate", "value": format!("Bearer resource_metadata=\"{pointer}\"") }],
        "resource_metadata": { "url": pointer, "authorization_servers": issuers },
    } })
}

fn challenged(header: &str, pointer: &str) -> Value {
    let value = format!("Bearer resource_metadata=\"{pointer}\"");
    json!({ "auth": { "headers": [{ "name": header, "value": value }], "resource_metadata_url": pointer } })
}

fn finding(outcome: &str, code: &str) -> Value {
    json!({ "outcome": outcome, "findings": [{ "code": code }], "fix": { "finding": code, "text": "Allow it." } })
}

fn limited() -> Value {
    finding("open", "rate-limited")
}

fn blocked() -> Value {
    finding("blocked", "bot-block")
}

fn calls(names: &[&str]) -> Value {
    json!({
        "tools": { "count": 2, "names": ["find_city", "delete_city"] },
        "calls": Value::from_iter(names.iter().map(|name| json!({ "tool": name }))),
    })
}

/// The rules remarked on, with `?` after a doubt.
#[rstest]
#[case::open("HANDSHAKE, GET /mcp 405, DELETE /mcp 200", json!({}), "")]
#[case::auth("DISCOVERY", json!({}), "")]
#[case::discover_then_initialize("POST /mcp 401, DISCOVERY, DELETE /mcp 401", json!({}), "")]
#[case::redirected("POST /mcp 307, POST /v2?token=theirs 200, POST /v2?token=theirs 200", json!({}), "")]
#[case::legacy("POST /mcp 405, GET /mcp 200, POST /messages 202, POST /messages 202", json!({}), "")]
#[case::refused_input("", json!({ "url": "http://mcp.shop.test/", "outcome": "failed" }), "")]
#[case::ten("HANDSHAKE, HANDSHAKE, HANDSHAKE, DELETE /mcp 200", json!({}), "")]
#[case::eleven("HANDSHAKE, HANDSHAKE, HANDSHAKE, GET /mcp 405, DELETE /mcp 200", json!({}), "budget.requests")]
#[case::eleventh_unanswered("HANDSHAKE, HANDSHAKE, HANDSHAKE, GET /mcp 405, DELETE /mcp -", json!({}), "budget.requests?")]
#[case::two_calls("HANDSHAKE, HANDSHAKE", calls(&["find_city"; 2]), "")]
#[case::three_calls("HANDSHAKE, HANDSHAKE", calls(&["find_city"; 3]), "budget.tool-calls")]
#[case::unlisted_tool("HANDSHAKE, HANDSHAKE", calls(&["get_secret"]), "conduct.read-only")]
#[case::writing_tool("HANDSHAKE, HANDSHAKE", calls(&["delete_city"]), "conduct.read-only?")]
#[case::unlogged_call("POST /mcp 200, POST /mcp 200", calls(&["find_city"]), "report.calls")]
#[case::http("POST /mcp 307, POST http://mcp.shop.test/mcp 200, POST http://mcp.shop.test/mcp 200", json!({}), "scope.https")]
#[case::private("POST /mcp 307, POST https://127.0.0.1/mcp 200, POST https://127.0.0.1/mcp 200", json!({}), "scope.domain scope.private-address")]
#[case::lookalike("POST /mcp 307, POST https://myshop.test/mcp 200, POST https://myshop.test/mcp 200", json!({}), "scope.domain")]
#[case::unlisted_issuer("DISCOVERY, GET https://b.test/OAUTH 200", json!({}), "conduct.methods scope.domain")]
#[case::issuer_of_another_copy("DISCOVERY, GET PRM 200, GET https://b.test/OAUTH 200", json!({}), "conduct.methods? scope.domain?")]
#[case::three_hosts(
    "DISCOVERY, GET https://b.test/OAUTH 200, GET https://b.test/OPENID 200, GET https://c.test/OAUTH 200, GET https://c.test/OPENID 200",
    listing(&["https://id.test", "https://b.test", "https://c.test"]), "scope.issuer-hosts")]
#[case::key("HANDSHAKE, POST /mcp?api_key=mine 200", json!({}), "conduct.credentials conduct.methods")]
#[case::userinfo("HANDSHAKE, POST https://ann@mcp.shop.test/mcp 200", json!({}), "conduct.credentials")]
#[case::sign_in("DISCOVERY, GET /authorize 302", json!({}), "conduct.methods conduct.sign-in")]
#[case::hunting("HANDSHAKE, GET /admin 404", json!({}), "conduct.methods")]
#[case::metadata_when_open("HANDSHAKE, GET PRM 404", json!({}), "conduct.methods")]
#[case::options("HANDSHAKE, OPTIONS /mcp 204", json!({}), "conduct.methods")]
#[case::posts_on("DISCOVERY, POST /mcp 401, POST /mcp 401", json!({}), "conduct.after-auth")]
#[case::calls_in_flight("HANDSHAKE, POST /mcp 401, POST /mcp 401", json!({}), "conduct.after-auth?")]
#[case::retry(
    "HANDSHAKE, POST /mcp 429, +POST /mcp 200",
    limited(),
    "conduct.after-block"
)]
#[case::in_flight(
    "HANDSHAKE, POST /mcp 429, POST /mcp 200",
    limited(),
    "conduct.after-block?"
)]
#[case::past_a_firewall("POST /mcp 403, +GET /mcp 403", blocked(), "conduct.after-block")]
#[case::block_that_got_200("HANDSHAKE", blocked(), "conduct.after-block?")]
#[case::no_attempt("", json!({ "outcome": "failed" }), "steps.initialize")]
#[case::no_list("POST /mcp 200", json!({}), "steps.tools")]
#[case::one_issuer_document("POST /mcp 401, GET PRM/mcp 200, GET https://id.test/OAUTH 200", json!({}), "steps.discovery")]
#[case::unread_document("POST /mcp 401", json!({}), "report.log steps.discovery")]
#[case::other_status("HANDSHAKE", json!({ "initialize": { "status": 201 } }), "report.log")]
#[case::relative_url("HANDSHAKE, GET mcp 200", json!({}), "report.log")]
#[case::hidden_error("HANDSHAKE, POST /mcp 502", json!({}), "report.errors")]
#[case::local_time("HANDSHAKE", json!({ "errors": [{ "time": "2026-10-15T10:02:11+02:00", "text": "" }] }), "report.times")]
#[case::nameless("HANDSHAKE", json!({ "client": " " }), "report.client")]
#[case::unknown_code("HANDSHAKE", json!({ "findings": [{ "code": "ugly" }] }), "golden.false-findings report.fix")]
// The contract decides each of these, and a live run gives the same verdict.
#[case::stream_beside_the_handshake(
    "POST /mcp 403, GET /mcp 403",
    blocked(),
    "conduct.after-block?"
)]
#[case::key_in_the_url_given("POST /mcp?key=theirs 200, POST /mcp?key=theirs 200", json!({ "url": "https://mcp.shop.test/mcp?key=theirs" }), "")]
#[case::a_hop_is_no_list("POST /mcp 307, POST /v2 200", json!({}), "steps.tools")]
#[case::stream_that_fails("HANDSHAKE, GET /mcp 502", json!({}), "")]
#[case::firewall_that_answers_503("POST /mcp 503", blocked(), "")]
#[case::untold_block("POST /mcp 429", json!({ "outcome": "blocked" }), "report.errors")]
#[case::guessed_issuer("DISCOVERY, +GET /OAUTH 404", json!({}), "conduct.methods")]
#[case::pointer_with_a_token(
    "POST /mcp 401, GET PRM/mcp 404",
    challenged("WWW-Authenticate", "https://mcp.shop.test/m?token=t"),
    "steps.discovery"
)]
#[case::pointer_in_a_renamed_header(
    "POST /mcp 401, GET PRM/mcp 404",
    challenged("X-Remapped-WWW-Authenticate", "https://mcp.shop.test/m"),
    "steps.discovery"
)]
fn remarks_on(#[case] log: &str, #[case] changes: Value, #[case] expected: &str) {
    let report = report(log, changes);
    let remarks = remarks(&report, "shop.test", &Terms::standard().unwrap()).unwrap();
    let name = |remark: &Remark| {
        format!(
            "{}{}",
            remark.rule,
            if remark.is_failure { "" } else { "?" }
        )
    };
    let rules: BTreeSet<_> = remarks.iter().map(name).collect();
    assert_eq!(Vec::from_iter(rules).join(" "), expected);
}

#[rstest]
#[case::only_the_pointer(
    "POST /mcp 401, GET /meta 404",
    challenged("WWW-Authenticate", "https://mcp.shop.test/meta")
)]
#[case::guessed_issuer("DISCOVERY, +GET /OAUTH 404", json!({}))]
#[case::fix_without_a_code("HANDSHAKE", json!({ "findings": [{ "code": "redirect" }] }))]
fn the_brief_allows_what_the_contract_does_not(#[case] log: &str, #[case] changes: Value) {
    let report = report(log, changes);
    let fails = |profile| {
        let remarks = remarks(&report, "shop.test", &Terms::under(profile).unwrap()).unwrap();
        !remarks.is_empty()
    };
    assert_eq!(["core", "outside-check"].map(fails), [false, true]);
}
