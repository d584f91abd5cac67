//! A whole authorization server (OAuth 2.1), whose user approves every request at once.

mod authorization;
mod callback;
mod guard;
mod leaving;
mod memory;
mod registration;
mod token;

use std::collections::HashMap;

use http::Method;
use serde_json::json;
use url::Url;

pub use self::authorization::BROWSER_USER_AGENT;
pub(super) use self::guard::Refusal;
pub(super) use self::memory::Memory;
use super::Site;
use super::answer::Answer;
use super::incoming::Incoming;

/// The last path segments that clients guess when no document lists an endpoint.
const GUESSED: [&str; 9] = [
    "register",
    "registration",
    "clients",
    "authorize",
    "authorization",
    "auth",
    "token",
    "device_authorization",
    "devicecode",
];

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Registration,
    Authorization,
    Token,
    Revocation,
}

/// Those of a query or a form.
#[derive(Clone)]
struct Parameters(HashMap<String, String>);

impl Parameters {
    fn read(encoded: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// OAuth 2.1 section 3.1: one without a value is as if it were left out.
    fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.get(name)?;
        (!value.is_empty()).then_some(value)
    }
}

#[doc(hidden)]
pub fn looks_like_sign_in(url: &Url) -> bool {
    let last = url
        .path()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    !url.path().starts_with("/.well-known/") && GUESSED.contains(&last.to_lowercase().as_str())
}

impl Site {
    pub(super) fn sign_in(&self, request: &Incoming, memory: &mut Memory) -> Option<Answer> {
        let auth = self.config.auth.as_ref()?;
        let (endpoint, issuer) = self.documents.as_ref()?.sign_in_at(request)?;
        let answer = match (endpoint, &request.method) {
            (Endpoint::Registration, &Method::POST) => self.register(request, auth, issuer, memory),
            (Endpoint::Authorization, &Method::GET) => {
                self.authorize(request, &auth.sign_in, issuer, memory)
            }
            (Endpoint::Token, &Method::POST) => self.token(request, &auth.sign_in, issuer, memory),
            (Endpoint::Revocation, &Method::POST) => leaving::revoke(request, issuer, memory),
            (Endpoint::Registration, &Method::DELETE) if auth.sign_in.deletes_clients => {
                leaving::delete_client(request, memory)
            }
            (Endpoint::Authorization, _) => Err(Answer::empty(405).header("allow", "GET")),
            _ => Err(Answer::empty(405).header("allow", "POST")),
        };
        Some(
            answer
                .unwrap_or_else(|refusal| refusal)
                .header("cache-control", "no-store"),
        )
    }

    /// RFC 8707 lets an issuer assume the resource where none is named. This one does so only for
    /// a server without resource metadata, as in 2025-03-26, and for a client that is being judged,
    /// which should break one rule by that and not be shut out of every scenario.
    fn is_our_resource(&self, parameters: &Parameters) -> bool {
        let Some(asked) = parameters.get("resource") else {
            return self.config.client.is_some()
                || (self.config.auth.iter()).all(|it| it.resource_metadata.locations.is_empty());
        };
        let mut ours = self.documents.iter().flat_map(|it| &it.resources);
        ours.any(|resource| Url::parse(resource).is_ok_and(|url| Url::parse(asked) == Ok(url)))
    }
}

fn refusal(status: u16, error: &str, description: &str) -> Answer {
    Answer::json(
        status,
        &json!({ "error": error, "error_description": description }),
    )
}
