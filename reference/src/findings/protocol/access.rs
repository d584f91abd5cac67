//! How a server turns strangers away, and what its issuer did when it was put to the test.

use coldconnect_golden::{Code, Severity};

use crate::findings::draft::Draft;
use crate::findings::list::Findings;
use crate::model::exchange::Exchange;
use crate::model::habits::HABITS;
use crate::model::seen::IssuerTrial;

/// The same handshake works without the `Origin`.
pub fn origin_refused(exchange: &Exchange, findings: &mut Findings) {
    let seen = || format!("A handshake with a foreign Origin {}.", exchange.how);
    (findings.about(exchange.request)).hold("origin-403", exchange.status != Some(403), seen);
}

pub fn foreign_host_accepted(host: &str, checks_the_origin: bool, exchange: &Exchange) -> Draft {
    let note = format!("A handshake with the header Host: {host} was accepted.");
    let draft = Draft::new(Code::HostUnchecked, "accepted", note).at(exchange.request);
    match checks_the_origin {
        true => draft.overrule(
            Severity::Low,
            "The check of Origin already stops a page's POST.",
        ),
        false => draft,
    }
}

/// `exchange` did not get in with a made-up credential. A key may be refused with any 4xx.
pub fn bad_token(is_oauth: bool, exchange: &Exchange, findings: &mut Findings) {
    let Some(status) = exchange
        .status
        .filter(|it| *it >= 500 || is_oauth && *it != 429)
    else {
        return;
    };
    let seen = || format!("A request with a made-up credential was answered with {status}.");
    (findings.about(exchange.request)).hold_as("bad-token-401", status != 401, seen, |it| {
        // A made-up token may be malformed, for which RFC 6750 allows 400.
        match status {
            500.. if is_oauth => it,
            400 => it.severity(Severity::Low),
            _ => it.severity(Severity::Medium),
        }
    });
}

pub(in crate::findings) fn of_an_issuer(
    trial: IssuerTrial,
    has_held: bool,
    findings: &mut Findings,
) {
    let (id, seen) = match trial {
        IssuerTrial::Iss => (
            "iss-advertised",
            "The issuer sends iss with a code, and its document does not say so.",
        ),
        IssuerTrial::Rotation => (
            "refresh-rotated",
            "A refresh for a client without a secret gave no new refresh token.",
        ),
        IssuerTrial::StepUp => (
            "scope-403",
            "A challenge with insufficient_scope came under another status than 403.",
        ),
        IssuerTrial::OtherPort => (
            "loopback-port",
            "The issuer takes the registered redirect URI on 127.0.0.1, and refuses it with another port.",
        ),
        IssuerTrial::OtherPath => (
            "redirect-exact",
            "The issuer redirected to the registered URI with /other added to its path.",
        ),
        IssuerTrial::OtherHost => (
            "redirect-untrusted",
            "The issuer redirected to https://ccheck.invalid, which the client never registered.",
        ),
        IssuerTrial::WrongVerifier => (
            "code-verifier",
            "The issuer gave a token for a code with a wrong PKCE verifier.",
        ),
        IssuerTrial::UsedCode => (
            "code-once",
            "The issuer gave a second token for a code that had been used.",
        ),
    };
    findings.hold_as(
        id,
        !has_held,
        || seen.into(),
        |it| it.stopping(HABITS.clients_with(id)),
    );
}
