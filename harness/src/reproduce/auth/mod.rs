//! The demand for auth, and the documents behind it. The findings decide which faults there are,
//! and the facts how they look: a field that a report leaves out need not have been missing.

mod challenge;
mod issuer;
mod metadata;

use coldconnect_golden::{Auth, Code, Outcome};
use serde_json::json;
use url::Url;

use super::draft::{Door, Draft, Stage};
use super::route::{REFUSALS, is_redirect};

/// `home` is where the endpoint redirects to.
pub(super) fn add(draft: &mut Draft, home: Option<&str>) {
    let asks_for_auth =
        draft.stage() == Stage::Discovery || draft.report.outcome == Outcome::AuthRequired;
    match Door::in_report(draft.source) {
        Some(Door::Key) => {
            draft.set("client.needs_key", true);
            return;
        }
        // A stock fault may yet ask for a key.
        None if draft.source.is_a_testers && !draft.has(Code::AuthLate) => return,
        _ if !asks_for_auth => return,
        _ => {}
    }
    let facts = draft.report.auth.clone().unwrap_or_default();
    draft.set("auth", json!({}));
    if draft.has(Code::AuthLate) {
        let was_listed = draft.report.outcome == Outcome::Open;
        draft.set(
            "auth.at",
            if was_listed {
                "tools-call"
            } else {
                "tools-list"
            },
        );
    }
    challenge::add(draft, &facts);
    if metadata::add(draft, &facts) {
        issuer::add_list(draft, &facts);
    }
    issuer::add_documents(draft, &facts);
    add_misplaced_document(draft, &facts);
    add_refused_redirect(draft);
    if let Some(home) = home {
        metadata::follow(draft, home);
    }

    if draft.has(Code::Timeout) && !draft.source.got_in {
        let log = draft.report.requests.iter();
        let mut unanswered = log.filter(|entry| entry.status.is_none() && entry.method == "GET");
        let shown = draft.with_code(Code::Timeout).find_map(|it| it.evidence);
        let entry = shown.and_then(|it| draft.report.requests.get(it.request));
        let Some(entry) = entry.or(unanswered.next()) else {
            return;
        };
        let url = draft.names.text(&entry.url);
        draft.push("route", json!({ "url": url, "hangs": true }));
    }
}

/// An authorization server's document where the probe looked for the resource metadata.
fn add_misplaced_document(draft: &mut Draft, facts: &Auth) {
    let read_at = (facts.resource_metadata.as_ref()).and_then(|it| it.url.as_deref());
    let Some(url) = read_at.filter(|url| draft.quotes(Code::PointerMisplaced).contains(url)) else {
        return;
    };
    let url = draft.names.text(url);
    let document = json!({
        "issuer": "{issuer}",
        "authorization_endpoint": "{issuer}/authorize",
        "token_endpoint": "{issuer}/token",
        "response_types_supported": ["code"],
    });
    let route = json!({
        "url": url,
        "headers": { "content-type": "application/json" },
        "body": document.to_string(),
    });
    draft.push("route", route);
}

/// A document's URL that redirects to a place that the probe refused.
fn add_refused_redirect(draft: &mut Draft) {
    let known = draft.get("auth").to_string();
    let refused = (REFUSALS.iter().flat_map(|&code| draft.quotes(code)))
        .filter(|quote| Url::parse(quote).is_ok())
        .filter(|quote| {
            !draft
                .report
                .requests
                .iter()
                .any(|entry| entry.url == *quote)
        })
        .map(|quote| draft.names.header(quote))
        .find(|url| !known.contains(url));
    let Some(location) = refused else { return };
    let log = draft.report.requests.iter();
    for entry in log
        .filter(|entry| entry.method == "GET" && is_redirect(entry))
        .take(3)
    {
        let url = draft.names.text(&entry.url);
        let headers = json!({ "location": location });
        draft.push(
            "route",
            json!({ "url": url, "status": entry.status, "headers": headers }),
        );
    }
}
