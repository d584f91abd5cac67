//! Serves again the replies that the findings' evidence shows.

pub(super) mod fields;
mod form;
mod literal;
mod recovered;

use std::collections::BTreeMap;

use coldconnect_golden::{Code, Evidence};
use serde_json::{Value, json};

use super::draft::{Draft, merge};
use super::source::Found;

/// A reply that is slow at both locations of a document must still fit into one visit.
const LONGEST_DELAY_MS: u64 = 10_000;
const STOCK_DELAY_MS: u64 = 4_000;

/// The `[[change]]` for each kind of reply. Faults of one reply share one, as they did the reply.
#[derive(Default)]
struct Changes(BTreeMap<&'static str, Value>);

impl Changes {
    fn add(&mut self, on: &'static str, keys: Value) {
        merge(self.0.entry(on).or_insert(json!({ "on": on })), keys);
    }
}

/// `home` is where the endpoint answers.
pub(super) fn add(draft: &mut Draft, home: &str) {
    let mut changes = Changes::default();
    for found in draft.all().filter(|found| !found.is_derived) {
        let Some(code) = found.code() else { continue };
        let recovered = (found.evidence.is_none()).then(|| recovered::evidence(draft, found));
        let recovered = recovered.flatten();
        let Some(evidence) = found.evidence.or(recovered.as_ref()) else {
            continue;
        };
        let found = Found {
            evidence: Some(evidence),
            ..found
        };
        let on = target(draft, evidence);
        let keys = fields::change(draft, found, on)
            .or_else(|| form::change(draft.names, found, on))
            .or_else(|| change_by_code(draft, found, code));
        match keys {
            Some(keys) if code == Code::CapabilityMissing => changes.add("handshake", keys),
            Some(keys) => changes.add(on, keys),
            None if literal::add(draft, found, code, home) => {}
            None => continue,
        }
        if code == Code::SessionLost && found.cause() == "no-id" {
            changes.add("handshake", json!({ "omit_headers": ["mcp-session-id"] }));
        }
        draft.replayed.insert(code);
    }
    for change in changes.0.into_values() {
        // A field of a tool needs no change: it is in that tool's definition.
        if change.as_object().is_some_and(|keys| keys.len() > 1) {
            draft.push("change", change);
        }
    }
}

/// The kind of reply, as a `[[change]]` names it.
fn target(draft: &Draft, evidence: &Evidence) -> &'static str {
    let request = draft.report.requests.get(evidence.request);
    let url = request.map_or("", |request| &request.url);
    let is_an_issuers = url.contains("/oauth-authorization-server")
        || url.contains("/openid-configuration")
        || evidence.faults.iter().any(|it| it.starts_with("issuer"));
    match evidence.rpc.as_deref() {
        Some(_) if matches!(evidence.status, Some(401 | 403)) => "demand",
        Some("notifications/initialized") => "notification",
        // The probe answers a ping before it reviews the list that came behind it.
        Some("tools/list" | "ping") => "tools-list",
        Some("tools/call") => "tools-call",
        Some(_) => "handshake",
        None if is_an_issuers => "issuer-document",
        None => "resource-metadata",
    }
}

fn change_by_code(draft: &Draft, found: Found, code: Code) -> Option<Value> {
    Some(match code {
        Code::CapabilityMissing => json!({ "omit": ["/result/capabilities/tools"] }),
        Code::SlowReply => json!({ "delay_ms": delay_ms(found) }),
        Code::CorsIncomplete => {
            let mut headers = json!({ "access-control-allow-origin": "*" });
            let exposed = "access-control-expose-headers";
            if let Some(names) = found.evidence?.headers.get(exposed) {
                headers[exposed] = draft.names.header(names).into();
            }
            json!({ "headers": headers })
        }
        // No route can tell a later page from the first, and the server refuses a strange cursor.
        Code::ToolListIncomplete if found.names().any(|it| it == "later-page") => {
            json!({ "set": { "/result/nextCursor": "forgotten" } })
        }
        Code::IssuerInvalid if found.faults().any(|fault| fault == "issuer empty") => {
            json!({ "body": "{}" })
        }
        _ => return None,
    })
}

/// How long the twin of a `slow-reply` takes.
pub(super) fn delay_ms(found: Found) -> u64 {
    let amount = found.finding.detail.as_ref().and_then(|it| it.amount);
    amount.map_or(STOCK_DELAY_MS, |ms| ms.clamp(3_100, LONGEST_DELAY_MS))
}
