//! Faults of the key, of the sign-in, and of who else gets in.

use coldconnect_golden::{Code, Outcome};
use serde_json::{Value, json};

use crate::reproduce::draft::Draft;

/// Returns whether the server takes a key, and so has no sign-in.
pub(in crate::reproduce) fn add_key(draft: &mut Draft) -> bool {
    let has_any = |codes: &[Code]| codes.iter().any(|code| draft.has(*code));
    let is_guarded_by_something = draft.report.outcome != Outcome::AuthRequired
        && has_any(&[Code::WrongKeyAccepted, Code::SessionWithoutKey]);
    let takes_a_key = has_any(&[Code::KeyOnly, Code::AnthropicKeyOnly, Code::KeyRefused]);
    (takes_a_key || is_guarded_by_something) && draft.set("client.needs_key", true)
}

/// Comes after the `[auth]` table, if there is one.
pub(in crate::reproduce) fn add_sign_in(draft: &mut Draft) {
    let has_oauth = draft.get("auth").is_object();
    for found in draft.source.all() {
        let Some(code) = found.code() else { continue };
        let status = (found.evidence.and_then(|it| it.status)).filter(|_| !draft.is_stock(&[code]));
        let dropped = if has_oauth {
            "Authorization"
        } else {
            "X-API-Key"
        };
        match code {
            Code::KeyRefused => draft.set("client.rejects_key", true),
            Code::WrongKeyAccepted => draft.set("client.lets_in", "any-credential"),
            // Of the two, only this one gives both findings.
            Code::SessionWithoutKey => draft.set("client.lets_in", "session"),
            Code::AuthorizationDropped => draft.push("edge.drops_headers", dropped),
            Code::OriginUnchecked => draft.push("edge.drops_headers", "Origin"),
            Code::WellKnownGuarded => draft.push(
                "route",
                json!({ "url": "{origin}/.well-known/*", "status": 401 }),
            ),
            _ if has_oauth => add_to_the_issuer(draft, code, status),
            _ => continue,
        };
    }
}

fn add_to_the_issuer(draft: &mut Draft, code: Code, status: Option<u16>) -> bool {
    let issuer = draft.get("auth.issuer.urls")[0]
        .as_str()
        .unwrap_or("{issuer}");
    let issuer = issuer.to_owned();
    let failing = |path: &str, status: u16, error: &str| -> Value {
        json!({
            "url": format!("{}/{path}", issuer.trim_end_matches('/')),
            "status": status,
            "headers": { "content-type": "application/json" },
            "body": json!({ "error": error }).to_string(),
        })
    };
    let documents = "auth.issuer.set.client_id_metadata_document_supported";
    match code {
        Code::RegistrationFailed => {
            // A tester that may show a client ID document never registers.
            draft.set(documents, false);
            match status {
                Some(status) => draft.push("route", failing("register", status, "access_denied")),
                None => draft.set("auth.issuer.refuses_registration", true),
            }
        }
        Code::AuthorizationFailed => draft.set("auth.sign_in.error", "invalid_scope"),
        Code::TokenFailed => match status {
            Some(status @ 500..) => draft.push("route", failing("token", status, "server_error")),
            _ => draft.push("route", failing("token", 400, "invalid_target")),
        },
        Code::TokenRefused => draft.set("auth.sign_in.rejects_tokens", true),
        Code::RefreshFailed => draft.set("auth.sign_in.refresh", "dead"),
        Code::OpenaiRegistrationMissing if !draft.has(Code::RegistrationFailed) => {
            draft.set(documents, false);
            if !draft.has(Code::DcrMissing) {
                draft.push("auth.issuer.omit", "registration_endpoint");
            }
            draft.set("client.registered_with", issuer.as_str())
        }
        Code::AnthropicAuthMethodMissing => draft.set(
            "auth.issuer.set.token_endpoint_auth_methods_supported",
            json!(["client_secret_basic", "client_secret_post"]),
        ),
        _ => false,
    }
}
