//! Recognises a demand for auth, and reviews its challenge.

use coldconnect_golden::{Code, Header};
use url::Url;

use super::challenge::{self, Challenge};
use crate::journal::{Journal, clipped, stopped_by};
use crate::net::Reply;
use crate::tools::words;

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

/// Blocks never get this far: the gate keeps them.
pub fn is_demand(reply: &Reply) -> bool {
    if matches!(reply.status, 401 | 403) {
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

/// For the latest reply, which demands auth of a visitor whose handshake needed none.
pub fn report_late(demand: &Reply, method: &str, journal: &mut Journal) {
    let note = format!("The handshake is open, but {method} demands auth.");
    (journal.find(Code::AuthLate, note, &[demand.excerpt()]))
        .measured(&format!("challenge at {method}"));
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
#[derive(Default)]
pub struct Demand {
    /// `resource_metadata`, as first written.
    pub pointer: Option<String>,
    pub scopes: Vec<String>,
    pub is_malformed: bool,
}

impl Demand {
    pub fn read(reply: &Reply, journal: &mut Journal) -> Self {
        let (lines, others): (Vec<_>, Vec<_>) = auth_headers(reply)
            .into_iter()
            .partition(|header| header.name == "www-authenticate");
        let lines: Vec<&str> = lines.iter().map(|header| header.value.as_str()).collect();
        if lines.is_empty() {
            report_missing(reply, &others, journal);
            return Self::default();
        }

        // Several lines mean the same as one line that joins them.
        let parsed = challenge::parse(&lines.join(", "));
        let (bearer, other): (Vec<_>, Vec<_>) = parsed
            .challenges
            .iter()
            .partition(|challenge| challenge.scheme == "bearer");
        let pointer = first_parameter(&bearer, "resource_metadata")
            .or_else(|| first_parameter(&other, "resource_metadata"));
        let is_relative = pointer.is_some_and(|pointer| Url::parse(pointer).is_err());
        let flaw = parsed
            .flaw
            .or(is_relative.then_some("its pointer is not an absolute URL"));

        if let Some(flaw) = flaw {
            journal
                .find(
                    Code::ChallengeMalformed,
                    format!("The challenge in WWW-Authenticate is malformed: {flaw}."),
                    &lines,
                )
                .measured(match flaw {
                    _ if is_relative => "challenge pointer relative",
                    _ if flaw.contains("repeated") => "challenge pointer twice",
                    _ if flaw.contains("comma") => "challenge no-commas",
                    _ => "challenge pointer unquoted",
                });
        }
        if bearer.is_empty() {
            journal.find(
                Code::ChallengeNotBearer,
                "No challenge in WWW-Authenticate names the Bearer scheme.",
                &lines,
            );
        } else if pointer.is_none() {
            journal.find(
                Code::PointerMissing,
                "The Bearer challenge has no resource_metadata.",
                &lines,
            );
        }
        if reply.status == 403 && !bearer.is_empty() {
            let wants_a_scope = first_parameter(&bearer, "error") == Some("insufficient_scope");
            report_forbidden(wants_a_scope, journal);
        }
        let scopes = first_parameter(&bearer, "scope").unwrap_or_default();
        Self {
            pointer: pointer.map(str::to_owned),
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            is_malformed: flaw.is_some(),
        }
    }
}

fn first_parameter<'a>(challenges: &[&'a Challenge], name: &str) -> Option<&'a str> {
    challenges
        .iter()
        .find_map(|challenge| challenge.parameter(name))
}

fn report_forbidden(wants_a_scope: bool, journal: &mut Journal) {
    let change = match wants_a_scope {
        true => "challenge status 403-for-a-scope",
        false => "challenge status 403",
    };
    if stopped_by(change).is_some_and(|stops| !stops.is_empty()) {
        let note = "A request without a token gets its challenge with the status 403, where clients need 401.";
        journal.find(Code::StatusWrong, note, &[]).measured(change);
    }
}

fn report_missing(reply: &Reply, headers: &[Header], journal: &mut Journal) {
    let (note, quote) = match headers
        .iter()
        .find(|h| h.name.ends_with("www-authenticate"))
    {
        Some(Header { name, value }) => (
            format!("A gateway renamed the challenge to {name}, where no client looks."),
            &**value,
        ),
        None => (
            format!(
                "A reply with status {} demands auth, without WWW-Authenticate.",
                reply.status
            ),
            reply.excerpt(),
        ),
    };
    journal.find(Code::ChallengeMissing, note, &[quote]);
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

    #[rstest]
    #[case(&["Basic realm=a", r#"Bearer resource_metadata="https://a.test/m""#], &[])]
    #[case(&[], &["challenge-missing"])]
    #[case(&["Bearer realm=a"], &["pointer-missing"])]
    #[case(&["Basic realm=a"], &["challenge-not-bearer"])]
    #[case(&[r#"Bearer resource_metadata="/m""#], &["challenge-malformed"])]
    #[case(&["Bearer resource_metadata=https://a.test/m"], &["challenge-malformed"])]
    fn reviews_the_challenge(#[case] lines: &[&str], #[case] expected: &[&str]) {
        let headers: Vec<_> = lines
            .iter()
            .map(|&line| ("www-authenticate", line))
            .collect();
        let mut journal = Journal::default();
        Demand::read(&Reply::sample(401, &headers, ""), &mut journal);
        assert_eq!(journal.codes(), expected);
    }
}
