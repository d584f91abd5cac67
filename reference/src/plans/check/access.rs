//! Who else the server lets in: a caller with no credential, with a wrong one, or from a web page.

use coldconnect_golden::{Area, Check, Outcome};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::json;

use super::caller::{Caller, Stop, greeting};
use super::protocol;
use crate::findings::experiments;
use crate::findings::protocol::access;
use crate::model::error_text;
use crate::model::exchange::Exchange;
use crate::model::http::request::Request;

/// The top-level domain is reserved, so no server has reason to allow it.
const FOREIGN_ORIGIN: &str = "https://ccheck.invalid";
const FOREIGN_HOST: &str = "ccheck.invalid";
const CREDENTIALS: &str = "a wrong or missing credential";

pub async fn try_others(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    // What follows takes a refused handshake for a verdict on its Origin or its credential.
    if protocol::takes_a_second_client(caller).await? {
        try_foreign_origin(caller).await?;
    } else {
        let reason = "The server takes no second handshake.";
        caller
            .record
            .skip(Area::Security, "a foreign Origin", None, reason);
    }
    try_other_credentials(caller).await
}

async fn try_foreign_origin(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    // A refusal must not be taken for a token that has expired.
    let own = (caller.session.transport.credentials).towards(&caller.session.endpoint.url);
    let request = greeting(caller.session).with_header("origin", FOREIGN_ORIGIN);
    let foreign = send_as(caller, request, own.clone()).await?;
    if is_let_in(&foreign) {
        (caller.findings()).add([experiments::foreign_origin_accepted(
            FOREIGN_ORIGIN,
            &foreign,
        )]);
    } else if foreign.status.is_some() {
        let request = greeting(caller.session);
        if foreign.status == Some(403) || is_let_in(&send_as(caller, request, own.clone()).await?) {
            access::origin_refused(&foreign, caller.findings());
        }
    }
    // A page that has rebound its name has no credential, and a public server has nothing to fear from it.
    if caller.session.endpoint.is_loopback() && caller.record.report.outcome == Outcome::Open {
        let request = greeting(caller.session).with_header("host", FOREIGN_HOST);
        let exchange = send_as(caller, request, HeaderMap::new()).await?;
        if is_let_in(&exchange) {
            (caller.findings()).add([access::foreign_host_accepted(
                FOREIGN_HOST,
                !is_let_in(&foreign),
                &exchange,
            )]);
        }
    }
    caller.record.ran(Check::Origin, None);
    Ok(())
}

/// For a server that wants a token which the check does not have.
pub async fn try_a_made_up_token(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let own = HeaderMap::from_iter([(AUTHORIZATION, HeaderValue::from_static("Bearer token"))]);
    let wrong = wrong_credentials(&own, &caller.names.of("wrong-credential"));
    let request = greeting(caller.session);
    let exchange = send_as(caller, request, wrong).await?;
    // A server that guards only its list or its calls lets anyone greet it.
    if !is_let_in(&exchange) {
        access::bad_token(true, &exchange, caller.findings());
    }
    Ok(())
}

async fn try_other_credentials(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    // A server that guards only its calls lets anyone greet it and list its tools.
    let is_guarded = caller.record.report.outcome == Outcome::AuthRequired;
    let own = caller
        .session
        .transport
        .credentials
        .towards(&caller.session.endpoint.url);
    if own.is_empty() {
        return Ok(());
    }
    let wrong = wrong_credentials(&own, &caller.names.of("wrong-credential"));
    let mut has_refused = false;
    for method in ["a handshake", "tools/list", "tools/call"] {
        let build = |caller: &mut Caller| match (method, &caller.control) {
            ("a handshake", _) if is_guarded && caller.second_client == Some(true) => {
                Some(greeting(caller.session))
            }
            ("tools/list", _) if is_guarded => {
                Some(caller.session.next_request("tools/list", json!({})))
            }
            ("tools/call", Some((tool, arguments))) => {
                Some(caller.session.call_request(tool, arguments))
            }
            _ => None,
        };
        let Some(request) = build(caller) else {
            continue;
        };
        let is_in_session = method != "a handshake";
        let exchange = send_as(caller, request, HeaderMap::new()).await?;
        if is_let_in(&exchange) {
            if is_guarded && is_in_session {
                let draft = experiments::works_without_the_key(
                    method,
                    caller.session.id().is_some(),
                    &exchange,
                );
                caller.findings().add([draft]);
            }
            continue;
        }
        has_refused = true;
        let Some(request) = build(caller) else {
            continue;
        };
        let is_challenged = exchange.status == Some(401);
        let exchange = send_as(caller, request, wrong.clone()).await?;
        if is_let_in(&exchange) {
            let names = Vec::from_iter(wrong.keys().map(|it| it.as_str())).join(" and ");
            (caller.findings()).add([experiments::wrong_key_accepted(method, &names, &exchange)]);
        } else if is_challenged {
            access::bad_token(caller.session.is_signed_in(), &exchange, caller.findings());
        }
    }
    if !is_guarded && !has_refused {
        let reason = "All that was tried also works with no credential.";
        caller
            .record
            .skip(Area::Security, CREDENTIALS, None, reason);
    } else {
        caller.record.ran(Check::Credentials, None);
    }
    caller.record.is_guarded |= has_refused;
    Ok(())
}

async fn send_as(
    caller: &mut Caller<'_, '_>,
    mut request: Request,
    credentials: HeaderMap,
) -> Result<Exchange, Stop> {
    (request.is_signed, request.expects_refusal) = (false, true);
    request.patience = Some(caller.patience());
    request.headers.extend(credentials);
    caller.greet(request).await
}

/// A refusal that is passed off as a success is still a refusal.
fn is_let_in(exchange: &Exchange) -> bool {
    exchange.result().is_some() && !error_text::is_only_an_error(&exchange.text)
}

/// Each keeps its scheme, as a server may check nothing else.
fn wrong_credentials(own: &HeaderMap, made_up: &str) -> HeaderMap {
    let wrong = |value: &HeaderValue| {
        let scheme = value.to_str().ok().and_then(|it| it.split_once(' '));
        let scheme = scheme
            .map(|(it, _)| it)
            .filter(|it| it.chars().all(char::is_alphabetic));
        HeaderValue::try_from(format!("{} {made_up}", scheme.unwrap_or_default()).trim()).ok()
    };
    (own.iter()
        .filter_map(|(name, value)| Some((name.clone(), wrong(value)?))))
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_credential_keeps_only_the_scheme() {
        let own = [("authorization", "Bearer k7q2"), ("x-api-key", "k7q2")];
        let own = own.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let wrong = wrong_credentials(&HeaderMap::from_iter(own), "other");
        assert_eq!(Vec::from_iter(wrong.values()), ["Bearer other", "other"]);
    }
}
