//! Has the user approve in their browser, and checks what comes back (RFC 7636, 8707 and 9207).

use std::time::Duration;

use oauth2::{AuthUrl, AuthorizationCode, CsrfToken, PkceCodeChallenge, PkceCodeVerifier, Scope};

use super::Announce;
use super::callback::{Callback, Parameters};
use super::client::Client;
use super::plan::Plan;
use super::step::SignInError;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::{Letdown, SignInStep};
use crate::model::text::shown;
use crate::transport::http::Transport;

/// The scope with which an OpenID issuer gives a refresh token.
pub const OFFLINE_ACCESS: &str = "offline_access";
/// The wait for the user, as a multiple of the wait for one reply, and its bounds.
const WAITS_FOR_THE_USER: u32 = 10;
const SHORTEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const MAX_SHOWN_CHARS: usize = 200;
const STEP: SignInStep = SignInStep::Authorization;

pub struct Approval {
    pub code: AuthorizationCode,
    pub verifier: PkceCodeVerifier,
}

/// With `may_be_outgrown`, a refusal of the scopes is put down to the client's registration.
pub async fn approve(
    transport: &mut Transport,
    plan: &Plan,
    client: &Client,
    scopes: &[String],
    may_be_outgrown: bool,
    mut callback: Callback,
    announce: &Announce,
) -> Result<Approval, SignInError> {
    let endpoint = &plan.authorization_endpoint;
    (transport.vet(endpoint).await)
        .map_err(|it| STEP.has_no_reply(it, endpoint, &mut transport.log))?;
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    transport.credentials.scrubber.learn(verifier.secret());
    let oauth = (client.oauth.clone()).set_auth_uri(AuthUrl::from_url(endpoint.url.clone()));
    let mut request = (oauth.authorize_url(CsrfToken::new_random))
        .set_pkce_challenge(challenge)
        .add_scopes(scopes.iter().cloned().map(Scope::new))
        .add_extra_param("resource", &plan.resource.written);
    if scopes.iter().any(|it| it == OFFLINE_ACCESS) {
        // OpenID Connect Core section 11: without this, the issuer ignores that scope.
        request = request.add_extra_param("prompt", "consent");
    }
    let (url, state) = request.url();

    let written = url.to_string();
    // The URL is printed, and its `resource` repeats a secret in the endpoint's path.
    match transport.credentials.secrets.text(&written) == written {
        true => announce(&written),
        false => announce(&callback.lead_to(&url)),
    }
    let wait =
        (transport.timeout().saturating_mul(WAITS_FOR_THE_USER)).clamp(SHORTEST_WAIT, LONGEST_WAIT);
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
        Ok(code) => Ok(Approval { code, verifier }),
        Err(why) => {
            let mut broken = STEP.stops(why);
            broken.has_outgrown_the_client =
                may_be_outgrown && answer.get("error").is_some_and(|it| it == "invalid_scope");
            let is_the_users_doing = match answer.get("error").map(String::as_str) {
                Some("access_denied") => true,
                Some("invalid_client" | "unauthorized_client") => client.is_the_users(),
                _ => false,
            };
            if !is_the_users_doing && !broken.has_outgrown_the_client {
                // The exchange itself was the browser's. The document names the endpoint.
                (transport.log).see_at(plan.document.request, broken.because(Letdown::Refuses, ""));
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
