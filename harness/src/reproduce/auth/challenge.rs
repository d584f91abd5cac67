//! The reply that demands auth.

use coldconnect_golden::{Auth, Code};
use serde_json::{Value, json};

use crate::evidence::challenge::pointers;
use crate::reproduce::draft::Draft;

const HEADER: &str = "www-authenticate";
const MOST_LINES: usize = 8;
/// Nothing is served here unless a fault says so.
const OWN_POINTER: &str = "{origin}/oauth/metadata.json";
pub(super) const MISPLACED_POINTER: &str =
    "https://login.{domain}/.well-known/oauth-authorization-server";
/// A stock fault for any of these needs a challenge of ours.
const DEPEND_ON_IT: [Code; 9] = [
    Code::PointerMisplaced,
    Code::ChallengeMissing,
    Code::ChallengeMalformed,
    Code::ChallengeNotBearer,
    Code::PointerMissing,
    Code::PointerBroken,
    Code::KeyOnly,
    Code::ScopeContradiction,
    Code::OffDomain,
];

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
    if draft.is_stock(&DEPEND_ON_IT) || !add_as_reported(draft, facts) {
        add_stock(draft, facts);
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

fn add_stock(draft: &mut Draft, facts: &Auth) {
    let has_pointer = !draft.has(Code::PointerMissing) && !draft.has(Code::KeyOnly);
    let scope = match draft.has(Code::ScopeContradiction) {
        true => r#", scope="{scope}""#,
        false => "",
    };
    let line = if draft.has(Code::ChallengeMissing) {
        None
    } else if draft.has(Code::ChallengeNotBearer) {
        Some(r#"Basic realm="{realm}""#.to_owned())
    } else if !has_pointer && draft.has(Code::ChallengeMalformed) {
        Some(format!(r#"Bearer realm=a/b{scope}"#))
    } else if !has_pointer {
        Some(format!(r#"Bearer realm="{{realm}}"{scope}"#))
    } else if draft.has(Code::ChallengeMalformed) {
        Some(format!("Bearer resource_metadata={{pointer}}{scope}"))
    } else {
        Some(format!(r#"Bearer resource_metadata="{{pointer}}"{scope}"#))
    };
    draft.set("auth.challenge", Value::from_iter(line));

    let reported = facts.resource_metadata_url.as_deref();
    let pointer = match reported.filter(|_| {
        !draft.is_stock(&[Code::PointerBroken, Code::PointerMisplaced, Code::OffDomain])
    }) {
        Some(pointer) => draft.names.header(pointer),
        None if draft.has(Code::OffDomain) => "https://elsewhere.example.org/metadata.json".into(),
        None if draft.has(Code::PointerBroken) => OWN_POINTER.into(),
        None if draft.has(Code::PointerMisplaced) => MISPLACED_POINTER.into(),
        None => return,
    };
    draft.set("auth.pointer", json!(pointer));
}
