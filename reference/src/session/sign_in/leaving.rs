//! Gives back what the sign-ins got: it revokes the tokens (RFC 7009), and deletes each client that
//! it registered (RFC 7592).

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use coldconnect_golden::LeftAtIssuer;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use tokio::time::timeout;
use url::form_urlencoded::{Serializer, byte_serialize};

use super::client::{Client, Registration};
use super::ledger::{Account, Ledger};
use crate::model::http::reply::{Reply, StreamUntil};
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::SignInStep;
use crate::model::text::shown;
use crate::transport::http::Transport;

/// For all of one client's tokens, and then again for the client. The user may have pressed Ctrl-C.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_SHOWN_CHARS: usize = 300;

/// Returns what stays. It makes no finding, as no specification obliges an issuer to offer this.
pub async fn leave(transport: &mut Transport, ledger: Ledger) -> Vec<LeftAtIssuer> {
    let mut left = Vec::new();
    let mut stays = |issuer: &str, what: &str, reason: &str| {
        let shown = |text| shown(text, MAX_SHOWN_CHARS);
        left.push(LeftAtIssuer::new(shown(issuer), shown(what), shown(reason)));
    };
    if let Some((issuer, what)) = &ledger.unanswered {
        stays(
            issuer,
            what,
            "It was asked for, and no answer came before the check ended.",
        );
    }
    for mut account in ledger.accounts {
        transport.make_room(account.tokens.len() + 1, 2 * PATIENCE);
        let revoked = timeout(PATIENCE, revoke_all(transport, &mut account)).await;
        let issuer = &account.plan.issuer;
        if let Err(reason) = revoked.unwrap_or_else(|_| Err(too_slow())) {
            stays(issuer, &tokens_of(&account), &reason);
        }
        if let Some(registration) = &account.client.registration {
            let deleted = timeout(PATIENCE, delete(transport, registration)).await;
            if let Err(reason) = deleted.unwrap_or_else(|_| Err(too_slow())) {
                stays(
                    issuer,
                    &format!("the client {}", account.client.id()),
                    &reason,
                );
            }
        }
    }
    left
}

fn too_slow() -> String {
    format!(
        "The issuer took more than {} s to answer.",
        PATIENCE.as_secs()
    )
}

fn tokens_of(account: &Account) -> String {
    let kinds = ["access_token", "refresh_token"].map(|kind| {
        let count = account.tokens.iter().filter(|(it, _)| *it == kind).count();
        let plural = if count == 1 { "" } else { "s" };
        (count > 0).then(|| format!("{count} {}{plural}", kind.replace('_', " ")))
    });
    let kinds = Vec::from_iter(kinds.into_iter().flatten()).join(" and ");
    format!("up to {kinds} of the client {}", account.client.id())
}

/// Leaves in the account those that may still work. The newest go first, as they last the longest.
async fn revoke_all(transport: &mut Transport, account: &mut Account) -> Result<(), String> {
    let endpoint = account.plan.document.fields["revocation_endpoint"].as_str();
    let mut ending = Ok(());
    for place in (0..account.tokens.len()).rev() {
        let endpoint = endpoint.ok_or("The issuer names no revocation_endpoint.")?;
        let (kind, token) = &account.tokens[place];
        let reply = send(
            transport,
            &form_of(
                &account.client,
                &[("token", token), ("token_type_hint", kind)],
            ),
            endpoint,
        )
        .await?;
        // Section 2.2 asks for 200 here too, but some refuse a token that is gone already.
        let error = reply.json.as_ref().and_then(|it| it["error"].as_str());
        if is_done(&reply) || matches!(error, Some("invalid_token" | "invalid_grant")) {
            account.tokens.remove(place);
        } else {
            ending = Err(format!(
                "The revocation was answered with {}.",
                reply.status
            ));
        }
    }
    ending
}

/// A form that the client posts to its issuer, with its credentials.
pub fn form_of(client: &Client, fields: &[(&str, &str)]) -> Request {
    let mut request = Request::get("application/json", StreamUntil::Headers);
    let mut form = Serializer::new(String::new());
    form.extend_pairs(fields);
    match &client.secret {
        Some(secret) if !client.posts_its_secret => {
            let pair =
                [client.id(), secret].map(|it| String::from_iter(byte_serialize(it.as_bytes())));
            authorize(
                &mut request,
                "Basic",
                &BASE64_STANDARD.encode(pair.join(":")),
            );
        }
        secret => {
            form.append_pair("client_id", client.id());
            form.extend_pairs(secret.iter().map(|it| ("client_secret", it)));
        }
    }
    let media_type = HeaderValue::from_static("application/x-www-form-urlencoded");
    request.headers.insert(CONTENT_TYPE, media_type);
    (request.method, request.body) = (Method::POST, Some(form.finish()));
    request
}

async fn delete(transport: &mut Transport, registration: &Registration) -> Result<(), String> {
    let (url, token) = (registration.management.as_ref())
        .ok_or("The issuer offers no way for a client to delete itself.")?;
    let mut request = Request::get("application/json", StreamUntil::Headers);
    request.method = Method::DELETE;
    authorize(&mut request, "Bearer", token);
    match send(transport, &request, url).await? {
        reply if is_done(&reply) => Ok(()),
        reply => Err(format!("The deletion was answered with {}.", reply.status)),
    }
}

fn authorize(request: &mut Request, scheme: &str, credentials: &str) {
    if let Ok(mut value) = HeaderValue::try_from(format!("{scheme} {credentials}")) {
        value.set_sensitive(true);
        request.headers.insert(AUTHORIZATION, value);
    }
}

/// A site that serves its front page at every path has done nothing.
fn is_done(reply: &Reply) -> bool {
    reply.is_success() && !reply.lowered_start().contains("<html")
}

async fn send(transport: &mut Transport, request: &Request, url: &str) -> Result<Reply, String> {
    let link =
        Link::parse(url).map_err(|_| format!("The issuer names {url:?}, which is no URL."))?;
    if let Some(refusal) = transport.refusal(&link, Reach::SignIn) {
        return Err(format!("{url} was not used, as {refusal}."));
    }
    let reply = SignInStep::Token.send(transport, request, &link).await;
    reply.map_err(|broken| format!("The request failed: {}", broken.why))
}
