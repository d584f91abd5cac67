//! What ended the visit, where no reply of the evidence shows it: a dead connection, a reply that
//! never ends, or a block of which the report has only the words.

use coldconnect_golden::Code;
use coldconnect_servers::Revision;
use serde_json::{Value, json};

use super::draft::{Draft, Stage};

/// More than a visit has requests for.
const TOO_MANY_PAGES: usize = 8;

/// Later entries are dropped by the draft where an earlier one already hides them.
pub(super) fn add(draft: &mut Draft, home: &str) {
    let stage = draft.stage();
    if stage == Stage::Handshake {
        add_connection(draft);
    }
    add_block(draft, stage);
    add_versions(draft);
    if stage != Stage::Discovery {
        add_mishap(draft, stage, home);
    }
}

fn add_mishap(draft: &mut Draft, stage: Stage, home: &str) {
    let mishaps = [
        (Code::Timeout, "hangs"),
        (Code::ResponseTooLarge, "endless-body"),
        (Code::ProtocolError, "invalid-json"),
    ];
    let Some((code, mishap)) = mishaps.into_iter().find(|&(code, _)| draft.needs(code)) else {
        let listed = draft.report.tools.as_ref().and_then(|tools| tools.count);
        let is_about_tools = (draft.report.findings.iter()).any(|finding| finding.tool.is_some());
        if draft.needs(Code::ToolListIncomplete) && listed == Some(0) && !is_about_tools {
            draft.set(
                "transport.fault",
                json!({ "on": "tools-list", "does": "closes-empty" }),
            );
        }
        return;
    };
    let evidence = draft.source.with_code(code).find_map(|it| it.evidence);
    let on = match evidence.and_then(|it| it.rpc.as_deref()) {
        Some(method @ "notifications/initialized") if code == Code::Timeout => {
            draft.push(
                "route",
                json!({ "url": home, "rpc": method, "hangs": true }),
            );
            return;
        }
        Some("tools/list") => "tools-list",
        Some("tools/call") => "tools-call",
        _ => step(stage),
    };
    // A status shows that the reply began.
    let has_begun = match evidence {
        Some(evidence) => evidence.status.is_some(),
        None => stage == Stage::Handshake && statuses_of(draft).next() == Some(200),
    };
    let does = if code == Code::Timeout && has_begun {
        "drips"
    } else {
        mishap
    };
    draft.set("transport.fault", json!({ "on": on, "does": does }));
}

/// Comes after the tools, of which each page needs one.
pub(super) fn add_pages(draft: &mut Draft) {
    let is_cut_short = draft.get("transport.fault").is_object() || draft.get("route").is_array();
    let (pages, cursor) = if draft.needs(Code::ToolListIncomplete) && !is_cut_short {
        (2, "loops")
    } else if draft.has(Code::BudgetExhausted) && draft.stage() != Stage::Discovery {
        (TOO_MANY_PAGES, "ends")
    } else {
        return;
    };
    if !draft.set("transport.pages", pages) {
        draft.set("tools.count", pages);
        draft.set("transport.pages", pages);
    }
    if cursor != "ends" {
        draft.set("transport.cursor", cursor);
    }
}

fn step(stage: Stage) -> &'static str {
    match stage {
        Stage::ToolsList => "tools-list",
        Stage::ToolsCall => "tools-call",
        Stage::Handshake | Stage::Discovery => "handshake",
    }
}

/// The statuses that the report holds, the last first.
fn statuses_of<'a>(draft: &Draft<'a>) -> impl Iterator<Item = u16> + use<'a> {
    let logged = draft
        .report
        .requests
        .iter()
        .rev()
        .map(|request| request.status);
    let handshake = draft.report.initialize.iter().map(|facts| facts.status);
    logged.chain(handshake).flatten()
}

/// All that the report says about `code`.
fn said_of(draft: &Draft, code: Code) -> String {
    let said =
        (draft.findings(code)).flat_map(|finding| finding.note.iter().chain(&finding.quotes));
    let errors = draft.report.errors.iter().map(|error| &error.text);
    Vec::from_iter(said.chain(errors).map(String::as_str)).join(" ")
}

/// The first choice whose words come up.
fn by_words(said: &str, choices: &[(&[&str], &'static str)]) -> Option<&'static str> {
    let said = said.to_lowercase();
    let is_said = |words: &[&str]| words.iter().any(|word| said.contains(word));
    Some(choices.iter().find(|(words, _)| is_said(words))?.1)
}

/// The value under `[connection]` for a `tls-error` or an `unreachable` of which this is said.
pub(super) fn connection_fault(code: Code, said: &str) -> Option<&'static str> {
    let no_host = [
        "dns",
        "resolv",
        "lookup",
        "notfound",
        "no such host",
        "not known",
    ];
    let kinds: [(&[_], _); 3] = match code {
        Code::TlsError => [
            (&["expired"], "expired"),
            (&["name", "match"], "wrong-name"),
            (
                &["issuer", "self-signed", "self signed", "trust"],
                "untrusted",
            ),
        ],
        _ => [
            (&no_host, "no-such-host"),
            (&["reset", "broke"], "reset"),
            (&["refused"], "refused"),
        ],
    };
    by_words(said, &kinds)
}

fn add_connection(draft: &mut Draft) {
    // These faults lie on the endpoint's own host, so they would hide its redirect.
    if !draft.get("edge.redirect").is_null() {
        return;
    }
    for (code, key, stock) in [
        (Code::TlsError, "connection.certificate", "untrusted"),
        (Code::Unreachable, "connection.fault", "refused"),
    ] {
        if draft.has(code) {
            let fault = connection_fault(code, &said_of(draft, code));
            draft.set(key, fault.unwrap_or(stock));
        }
    }
}

fn add_block(draft: &mut Draft, stage: Stage) {
    let page = if draft.needs(Code::BotBlock) {
        let pages: [(&[_], _); 2] = [
            (&["1010"], "browser-signature"),
            (&["access denied"], "access-denied"),
        ];
        match statuses_of(draft).next() {
            Some(429) => "checkpoint",
            Some(405) => "captcha",
            _ => by_words(&said_of(draft, Code::BotBlock), &pages).unwrap_or("challenge"),
        }
    } else if draft.needs(Code::RateLimited) {
        "rate-limit"
    } else {
        return;
    };
    let has_metadata =
        (draft.report.auth.as_ref()).is_some_and(|auth| auth.resource_metadata.is_some());
    let on = match stage {
        Stage::Handshake => "everything",
        Stage::Discovery if has_metadata => "issuer",
        Stage::Discovery => "resource-metadata",
        later => step(later),
    };
    // A block on everything would hide the redirect before it.
    if stage == Stage::Handshake
        && let Some(Value::Array(hops)) = draft.get("edge.redirect").get("to")
    {
        let status = if page == "rate-limit" { 429 } else { 403 };
        let mut route = json!({ "url": hops.last(), "status": status, "block": true });
        if page != "rate-limit" {
            route["headers"] = json!({ "cf-mitigated": "challenge" });
        }
        draft.push("route", route);
    } else {
        draft.set("edge.block", json!({ "page": page, "on": on }));
    }
}

fn add_versions(draft: &mut Draft) {
    let facts = draft.report.initialize.as_ref();
    let chosen = facts.and_then(|facts| facts.protocol_version.as_deref());
    let version = if draft.has(Code::LegacySse) {
        draft.set("transport.legacy_sse", true);
        Revision::TOO_OLD.into()
    } else if draft.has(Code::InitializeRefused) {
        Revision::STATELESS.to_string()
    } else if draft.needs(Code::UnsupportedVersion) {
        let chosen = chosen.filter(|_| !draft.is_stock(&[Code::UnsupportedVersion]));
        draft.names.header(chosen.unwrap_or(Revision::TOO_OLD))
    } else if let Some(older) = chosen.and_then(Revision::parse)
        && older < Revision::NEWEST_WITH_SESSIONS
    {
        older.to_string()
    } else {
        return;
    };
    draft.set("transport.versions", json!([version]));
}
