//! Recognises a demand for auth, and reads its challenge.

use coldconnect_golden::Header;
use url::Url;

use super::challenge;
use super::challenge::Challenge;
use super::reply::Reply;
use crate::model::seen::Excerpt;
use crate::model::text::clipped;
use crate::model::words;

/// No JSON-RPC code is reserved for this: -32001 also stands for a timeout or a lost session.
const ASKS_FOR_A_KEY: &[&str] = &[
    "access key",
    "access token",
    "api key",
    "api token",
    "apikey",
    "auth required",
    "auth token",
    "authenticate",
    "authenticated",
    "authentication",
    "authorization",
    "bearer",
    "credential",
    "invalid key",
    "invalid token",
    "key is required",
    "key required",
    "log in",
    "login required",
    "missing key",
    "missing token",
    "not authorized",
    "sign in",
    "token is required",
    "token required",
    "unauthenticated",
    "unauthorised",
    "unauthorized",
];

/// No client takes a longer header.
pub const MAX_HEADER_CHARS: usize = 512 << 10;
const MAX_HEADERS: usize = 32;

/// Blocks never get this far: the transport keeps them.
pub fn is_demand(reply: &Reply) -> bool {
    if matches!(reply.status, 401 | 403) || reply.challenges_in_the_result().next().is_some() {
        return true;
    }
    reply.status != 402
        && reply.status < 500
        && reply.rpc_error().is_some()
        && asks_for_a_key(reply.excerpt())
}

pub fn asks_for_a_key(error: &str) -> bool {
    let said = words::split(error);
    ASKS_FOR_A_KEY.iter().any(|it| words::has_phrase(&said, it))
}

/// Includes the names to which gateways move a challenge.
pub fn auth_headers(reply: &Reply) -> Vec<Header> {
    reply
        .header_lines()
        .filter(|(name, _)| {
            ["auth", "api-key", "dpop"]
                .iter()
                .any(|part| name.contains(part))
        })
        .take(MAX_HEADERS)
        .map(|(name, value)| Header {
            name: name.to_owned(),
            value: clipped(&value, MAX_HEADER_CHARS),
        })
        .collect()
}

/// What the challenge tells a client.
#[derive(Clone)]
pub struct Demand {
    pub reply: Excerpt,
    /// Those of WWW-Authenticate.
    pub lines: Vec<String>,
    /// A challenge that a gateway has moved to another header.
    pub renamed: Option<Header>,
    /// `resource_metadata`, as first written.
    pub pointer: Option<String>,
    pub is_relative: bool,
    pub flaw: Option<&'static str>,
    pub has_a_bearer: bool,
    pub scopes: Vec<String>,
    pub wants_a_scope: bool,
}

impl Demand {
    pub fn read(reply: &Reply) -> Self {
        let (lines, others): (Vec<_>, Vec<_>) = auth_headers(reply)
            .into_iter()
            .partition(|header| header.name == "www-authenticate");
        let in_the_result = reply.challenges_in_the_result().take(MAX_HEADERS);
        let in_the_result = in_the_result.map(|it| clipped(it, MAX_HEADER_CHARS));
        let lines = Vec::from_iter(lines.into_iter().map(|it| it.value).chain(in_the_result));
        // Several lines mean the same as one line that joins them.
        let parsed = challenge::parse(&lines.join(", "));
        let (bearer, other): (Vec<_>, Vec<_>) = parsed
            .challenges
            .iter()
            .partition(|challenge| challenge.scheme == "bearer");
        let pointer = first_parameter(&bearer, "resource_metadata")
            .or_else(|| first_parameter(&other, "resource_metadata"));
        let is_relative = pointer.is_some_and(|pointer| Url::parse(pointer).is_err());
        let flaw = parsed.flaw.filter(|_| !lines.is_empty());
        let scopes = first_parameter(&bearer, "scope").unwrap_or_default();
        Self {
            reply: reply.into(),
            lines,
            renamed: others
                .into_iter()
                .find(|it| it.name.ends_with("www-authenticate")),
            pointer: pointer.map(str::to_owned),
            is_relative,
            flaw: flaw.or(is_relative.then_some("its pointer is not an absolute URL")),
            has_a_bearer: !bearer.is_empty(),
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            wants_a_scope: first_parameter(&bearer, "error") == Some("insufficient_scope"),
        }
    }
}

fn first_parameter<'a>(challenges: &[&'a Challenge], name: &str) -> Option<&'a str> {
    challenges
        .iter()
        .find_map(|challenge| challenge.parameter(name))
}

fn bearer_challenge(reply: &Reply) -> Option<Challenge> {
    let lines = reply
        .header_lines()
        .filter(|(name, _)| *name == "www-authenticate");
    let in_the_result = reply.challenges_in_the_result().map(String::from);
    let lines = Vec::from_iter(lines.map(|(_, line)| line).chain(in_the_result));
    let parsed = challenge::parse(&lines.join(", "));
    parsed
        .challenges
        .into_iter()
        .find(|it| it.scheme == "bearer")
}

pub fn asks_for_a_bearer(reply: &Reply) -> bool {
    bearer_challenge(reply).is_some()
}

pub fn bearer_parameter(reply: &Reply, name: &str) -> Option<String> {
    bearer_challenge(reply)?.parameter(name).map(String::from)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Missing X-API-Key header", true)]
    #[case("Authentication required", true)]
    #[case("Please log in", true)]
    #[case("No such catalog in this shop", false)]
    #[case("No such design in the store", false)]
    #[case("Session not found", false)]
    #[case("Unexpected token < in JSON", false)]
    fn an_error_is_a_demand_by_its_words(#[case] message: &str, #[case] expected: bool) {
        let body = format!(r#"{{"error":{{"code":-32001,"message":"{message}"}}}}"#);
        assert_eq!(is_demand(&Reply::sample(200, &[], &body)), expected);
    }
}
