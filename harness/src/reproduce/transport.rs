//! What ended the visit, where no reply of the evidence shows it: a reply or a list that never
//! ends, or the server's revision.

use coldconnect_golden::Code;
use coldconnect_servers::Revision;
use serde_json::json;

use super::draft::{Draft, Stage};

/// More than a visit has requests for.
const TOO_MANY_PAGES: usize = 8;

pub(super) fn add(draft: &mut Draft, home: &str) {
    add_versions(draft);
    if draft.stage() != Stage::Discovery {
        add_endless_reply(draft, home);
    }
}

fn add_endless_reply(draft: &mut Draft, home: &str) {
    let mut findings = [Code::Timeout, Code::ResponseTooLarge].into_iter();
    let Some((code, evidence)) = findings.find_map(|it| Some((it, draft.needs(it)?.evidence?)))
    else {
        return;
    };
    let on = match evidence.rpc.as_deref() {
        Some(method @ "notifications/initialized") if code == Code::Timeout => {
            draft.push(
                "route",
                json!({ "url": home, "rpc": method, "hangs": true }),
            );
            return;
        }
        Some("tools/list") => "tools-list",
        Some("tools/call") => "tools-call",
        _ => "handshake",
    };
    // A status shows that the reply began.
    let does = match (code, evidence.status) {
        (Code::Timeout, Some(_)) => "drips",
        (Code::Timeout, None) => "hangs",
        _ => "endless-body",
    };
    draft.set("transport.fault", json!({ "on": on, "does": does }));
}

/// Comes after the tools, of which each page needs one.
pub(super) fn add_pages(draft: &mut Draft) {
    let repeats = draft
        .needs(Code::ToolListIncomplete)
        .is_some_and(|it| it.cause() == "cursor-repeated");
    let (pages, cursor) = if repeats {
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

fn add_versions(draft: &mut Draft) {
    let facts = draft.report.initialize.as_ref();
    let chosen = facts.and_then(|facts| facts.protocol_version.as_deref());
    let version = if draft.has(Code::LegacySse) {
        draft.set("transport.legacy_sse", true);
        Revision::TOO_OLD.into()
    } else if draft.has(Code::InitializeRefused) {
        Revision::STATELESS.to_string()
    } else if let Some(chosen) = draft.needs(Code::UnsupportedVersion).and(chosen) {
        draft.names.header(chosen)
    } else if let Some(older) = chosen.and_then(Revision::parse)
        && older < Revision::NEWEST_WITH_SESSIONS
    {
        older.to_string()
    } else {
        return;
    };
    draft.set("transport.versions", json!([version]));
}
