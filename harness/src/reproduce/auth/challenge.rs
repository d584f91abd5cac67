//! The reply that demands auth.

use coldconnect_golden::{Auth, Code};
use serde_json::json;

use crate::evidence::challenge::pointers;
use crate::reproduce::draft::Draft;

const HEADER: &str = "www-authenticate";
const MOST_LINES: usize = 8;

pub(super) fn add(draft: &mut Draft, facts: &Auth) {
    let mut logged = draft
        .report
        .requests
        .iter()
        .filter_map(|entry| entry.status);
    let status = (draft.report.initialize.as_ref()).and_then(|facts| facts.status);
    if status == Some(403) || logged.find(|status| matches!(status, 401 | 403)) == Some(403) {
        draft.set("auth.status", 403);
    }
    if !add_as_reported(draft, facts) {
        if draft.has(Code::ChallengeMissing) {
            draft.set("auth.challenge", json!([]));
        }
        if let Some(pointer) = &facts.resource_metadata_url {
            draft.set("auth.pointer", draft.names.header(pointer));
        }
    }

    let quote = draft
        .quotes(Code::KeyOnly)
        .first()
        .map(|quote| draft.names.text(quote));
    if status == Some(200) && draft.has(Code::ChallengeMissing) && !draft.has(Code::AuthLate) {
        draft.set("auth.rpc_error", "Authentication required");
        draft.set("auth.status", 200);
    } else if let Some(body) = quote {
        draft.set("auth.body", body);
    }
}

fn add_as_reported(draft: &mut Draft, facts: &Auth) -> bool {
    let names = || {
        facts
            .headers
            .iter()
            .map(|header| header.name.to_lowercase())
    };
    let proper = names().find(|name| name == HEADER);
    let Some(name) = proper.or_else(|| names().find(|name| name.ends_with(HEADER))) else {
        return false;
    };
    let lines: Vec<_> = (facts.headers.iter())
        .filter(|header| header.name.eq_ignore_ascii_case(&name))
        .take(MOST_LINES)
        .map(|header| header.value.as_str())
        .collect();
    let ours: Vec<_> = lines.iter().map(|line| draft.names.header(line)).collect();
    if !draft.set("auth.challenge", ours) {
        return false;
    }
    if name != HEADER {
        draft.set("auth.header", name);
    }
    if let Some(pointer) = pointers(&lines.join(", ")).first() {
        draft.set("auth.pointer", draft.names.header(&pointer.text));
    }
    true
}
