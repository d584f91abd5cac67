//! Has the user approve in their browser, and checks what comes back (RFC 7636, 8707 and 9207).

use std::time::Duration;

use oauth2::{AuthUrl, AuthorizationCode, CsrfToken, PkceCodeChallenge, Scope};
use url::Url;

use super::Announce;
use super::callback::{Callback, Parameters};
use super::client::Client;
use super::plan::Plan;
use super::step::SignInError;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::{IssuerTrial, Letdown, SignInEvent, SignInStep};
use crate::model::text::shown;
use crate::transport::http::Transport;

/// The scope with which an OpenID issuer gives a refresh token.
pub const OFFLINE_ACCESS: &str = "offline_access";
/// The wait for the user, as a multiple of the wait for one reply, and its bounds.
const WAITS_FOR_THE_USER: u32 = 10;
const SHORTEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const MAX_SHOWN_CHARS: usize = 200;
const MOST_SCOPES_TRIED: usize = 12;
const STEP: SignInStep = SignInStep::Authorization;

pub struct Approval {
    pub code: String,
    pub verifier: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Needed,
    /// A refusal of the scopes is put down to the client's registration.
    MayBeOutgrown,
    /// It only serves a test, so the user is not awaited for long.
    Optional,
}

/// The URL for the user's browser, its state, and the verifier of its challenge.
fn page(
    transport: &mut Transport,
    plan: &Plan,
    client: &Client,
    scopes: &[String],
) -> (Url, CsrfToken, String) {
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    transport.credentials.scrubber.learn(verifier.secret());
    let endpoint = AuthUrl::from_url(plan.authorization_endpoint.url.clone());
    let oauth = client.oauth.clone().set_auth_uri(endpoint);
    let mut request = (oauth.authorize_url(CsrfToken::new_random))
        .set_pkce_challenge(challenge)
        .add_scopes(scopes.iter().cloned().map(Scope::new))
        .add_extra_param("resource", &plan.resource.written);
    if scopes.iter().any(|it| it == OFFLINE_ACCESS) {
        // OpenID Connect Core section 11: without this, the issuer ignores that scope.
        request = request.add_extra_param("prompt", "consent");
    }
    let (url, state) = request.url();
    (url, state, verifier.into_secret())
}

/// What the issuer does with a visitor who has not logged in.
pub enum Reception {
    /// It redirects to the client's redirect URI, with these parameters and for this verifier.
    SentBack(Parameters, String),
    Refused,
    /// It shows a page or leads to one, and may look at the request only after that.
    Undecided,
}

/// Asks for the authorization page in place of the user's browser, and follows no redirect.
pub async fn visit(
    transport: &mut Transport,
    plan: &Plan,
    client: &Client,
    scopes: &[String],
) -> Reception {
    let (url, _, verifier) = page(transport, plan, client, scopes);
    let (written, mut request) = (
        url.to_string(),
        Request::get("text/html", StreamUntil::Headers),
    );
    request.patience = Some(SHORTEST_WAIT);
    let Ok(reply) = transport
        .send(&request, &Link { url, written }, Reach::SignIn)
        .await
    else {
        return Reception::Undecided;
    };
    let target = reply.location().and_then(|it| Url::parse(it).ok());
    let is_the_clients = |it: &Url| {
        (client.oauth.redirect_uri()).is_some_and(|own| it.as_str().starts_with(own.as_str()))
    };
    match target.filter(is_the_clients) {
        Some(target) => {
            let answer = Parameters::from_iter(target.query_pairs().into_owned());
            (transport.credentials).learn(answer.get("code").map_or("", String::as_str));
            Reception::SentBack(answer, verifier)
        }
        None if matches!(reply.status, 400 | 401 | 403 | 422) => Reception::Refused,
        None => Reception::Undecided,
    }
}

/// Those that the issuer refuses one by one, or else those that its document does not list.
async fn unknown_scopes(
    transport: &mut Transport,
    plan: &Plan,
    client: &Client,
    scopes: &[String],
) -> Vec<String> {
    let mut refused = Vec::new();
    for scope in scopes.chunks(1).take(MOST_SCOPES_TRIED) {
        if let Reception::SentBack(answer, _) = visit(transport, plan, client, scope).await
            && refuses_a_scope(&answer)
        {
            refused.extend_from_slice(scope);
        }
    }
    if refused.is_empty() && plan.document.fields["scopes_supported"].is_array() {
        let unlisted = scopes
            .iter()
            .filter(|it| !plan.document.lists("scopes_supported", it));
        refused.extend(unlisted.cloned());
    }
    refused
}

fn refuses_a_scope(answer: &Parameters) -> bool {
    answer.get("error").is_some_and(|it| it == "invalid_scope")
}

pub async fn approve(
    transport: &mut Transport,
    plan: &Plan,
    client: &Client,
    scopes: &[String],
    occasion: Occasion,
    mut callback: Callback,
    announce: &Announce,
) -> Result<Approval, SignInError> {
    let endpoint = &plan.authorization_endpoint;
    (transport.vet(endpoint).await)
        .map_err(|it| STEP.has_no_reply(it, endpoint, &mut transport.log))?;
    let (url, state, verifier) = page(transport, plan, client, scopes);
    let written = url.to_string();
    // The URL is printed, and its `resource` repeats a secret in the endpoint's path.
    match transport.credentials.secrets.text(&written) == written {
        true => announce(&written),
        false => announce(&callback.lead_to(&url)),
    }
    let longest = if occasion == Occasion::Optional {
        SHORTEST_WAIT
    } else {
        LONGEST_WAIT
    };
    let wait =
        (transport.timeout().saturating_mul(WAITS_FOR_THE_USER)).clamp(SHORTEST_WAIT, longest);
    let answer = match tokio::time::timeout(wait, callback.answer()).await {
        Ok(answer) => {
            answer.map_err(|error| STEP.stops(format!("the callback failed: {error}.")))?
        }
        Err(_) => {
            return Err(explain_the_silence(transport, &Link { url, written }, client, wait).await);
        }
    };

    (transport.credentials.scrubber).learn(answer.get("code").map_or("", String::as_str));
    let promises_iss =
        plan.document.fields["authorization_response_iss_parameter_supported"] == true;
    let scrubbed = |text: &str| {
        shown(
            &transport.credentials.scrubber.scrubbed(text),
            MAX_SHOWN_CHARS,
        )
    };
    match code_in(
        &answer,
        state.secret(),
        &plan.issuer,
        promises_iss,
        scrubbed,
    ) {
        Ok(code) => {
            if answer.contains_key("iss") {
                let (trial, has_held) = (IssuerTrial::Iss, promises_iss);
                (transport.log).see_at(
                    plan.document.request,
                    SignInEvent::Tried { trial, has_held },
                );
            }
            let code = code.into_secret();
            Ok(Approval { code, verifier })
        }
        Err(why) => {
            let mut broken = STEP.stops(why);
            broken.has_outgrown_the_client =
                occasion == Occasion::MayBeOutgrown && refuses_a_scope(&answer);
            let is_the_users_doing = match answer.get("error").map(String::as_str) {
                Some("access_denied") => true,
                Some("invalid_client" | "unauthorized_client") => client.is_the_users(),
                _ => false,
            };
            if !is_the_users_doing && !broken.has_outgrown_the_client {
                let mut how = Letdown::Refuses;
                if refuses_a_scope(&answer) {
                    let unknown = unknown_scopes(transport, plan, client, scopes).await;
                    let (told, named) = match unknown.is_empty() {
                        true => ("The server asks for", scopes),
                        false => (
                            "The server asks for scopes that the issuer does not grant:",
                            &*unknown,
                        ),
                    };
                    broken.why +=
                        &format!(" {told} {}.", shown(&named.join(", "), MAX_SHOWN_CHARS));
                    how = Letdown::UnknownScope;
                }
                // The exchange itself was the browser's. The document names the endpoint.
                (transport.log).see_at(plan.document.request, broken.because(how, ""));
            }
            Err(broken)
        }
    }
}

fn code_in(
    answer: &Parameters,
    state: &str,
    issuer: &str,
    promises_iss: bool,
    shown: impl Fn(&str) -> String,
) -> Result<AuthorizationCode, String> {
    let get = |name| {
        answer
            .get(name)
            .map(String::as_str)
            .filter(|it| !it.is_empty())
    };
    let flaw = match (get("iss"), get("error"), get("code")) {
        (Some(other), ..) if other != issuer => {
            format!(
                "iss {:?}, and the issuer's document has {issuer:?}",
                shown(other)
            )
        }
        (_, Some(error), _) => {
            let description = get("error_description").map(|it| format!(" ({})", shown(it)));
            format!(
                "the error {:?}{}",
                shown(error),
                description.unwrap_or_default()
            )
        }
        _ if get("state").is_none() => "no state".to_owned(),
        _ if get("state") != Some(state) => "another state than the one that was sent".to_owned(),
        (None, ..) if promises_iss => "no iss, though the issuer's document promises it".to_owned(),
        (.., None) => "no code".to_owned(),
        (.., Some(code)) => return Ok(AuthorizationCode::new(code.to_owned())),
    };
    Err(format!("the browser came back with {flaw}."))
}

/// Only an error page tells a broken issuer from a user who walked away.
async fn explain_the_silence(
    transport: &mut Transport,
    page: &Link,
    client: &Client,
    wait: Duration,
) -> SignInError {
    let silence = format!("the browser did not come back within {} s", wait.as_secs());
    let request = Request::get("text/html", StreamUntil::Headers);
    let reply = transport.send(&request, page, Reach::SignIn).await.ok();
    let Some(reply) = reply.filter(|it| matches!(it.status, 400 | 404 | 405 | 500..)) else {
        return STEP.stops(format!(
            "{silence}. Run the check again, and approve the sign-in."
        ));
    };
    let broken = STEP.stops(format!(
        "{silence}, and the authorization endpoint answers with {}.",
        reply.status
    ));
    if reply.status != 400 || !client.is_the_users() {
        transport
            .log
            .see(broken.because(Letdown::Refuses, reply.excerpt()));
    }
    broken
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("code=c&state=s&iss=https://a.test", true, "c")]
    #[case("code=c&state=s", false, "c")]
    #[case("code=c&state=s", true, "no iss")]
    #[case("code=c&state=s&iss=https://a.test/", false, "with iss")]
    #[case("code=c&state=t", false, "another state")]
    #[case("code=c", false, "no state")]
    #[case("code=&state=s", false, "no code")]
    #[case("code=c&state=s&error=invalid_scope", false, "invalid_scope")]
    fn only_a_sound_answer_gives_its_code(
        #[case] query: &str,
        #[case] promises_iss: bool,
        #[case] expected: &str,
    ) {
        let answer = url::form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        match code_in(&answer, "s", "https://a.test", promises_iss, str::to_owned) {
            Ok(code) => assert_eq!(code.secret(), expected),
            Err(why) => assert!(expected != "c" && why.contains(expected), "{why}"),
        }
    }
}
