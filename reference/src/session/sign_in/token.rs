//! The token endpoint. The `oauth2` crate writes each request, and the transport sends it.

use std::pin::Pin;
use std::time::{Duration, Instant};

use oauth2::basic::{BasicErrorResponse, BasicTokenResponse, BasicTokenType};
use oauth2::{
    AccessToken, AsyncHttpClient, AuthorizationCode, HttpRequest, HttpResponse, PkceCodeVerifier,
    RefreshToken, RequestTokenError, TokenResponse, TokenUrl,
};
use reqwest::header::HeaderValue;
use serde_json::json;
use tokio::sync::Mutex;

use super::authorization::Approval;
use super::client::Client;
use super::leaving::form_of;
use super::ledger::Ledger;
use super::plan::Plan;
use super::step::SignInError;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::seen::{IssuerTrial, Letdown, SignInEvent, SignInStep};
use crate::transport::http::Transport;

#[derive(Clone)]
pub struct Tokens {
    pub access: AccessToken,
    /// The value of `Authorization` that shows `access`.
    pub header: HeaderValue,
    pub refresh: Option<RefreshToken>,
    expiry: Option<Instant>,
}

impl Tokens {
    pub fn has_run_out(&self) -> bool {
        self.expiry.is_some_and(|it| it <= Instant::now())
    }
}

pub async fn redeem(
    transport: &mut Transport,
    ledger: &mut Ledger,
    plan: &Plan,
    client: &Client,
    approval: &Approval,
) -> Result<Tokens, SignInError> {
    let endpoint = Endpoint::new((transport, ledger), plan, client, SignInStep::Token);
    let oauth = client.oauth.clone().set_token_uri(endpoint.url());
    let request = (oauth.exchange_code(AuthorizationCode::new(approval.code.clone())))
        .set_pkce_verifier(PkceCodeVerifier::new(approval.verifier.clone()))
        .add_extra_param("resource", &plan.resource.written);
    let answer = request.request_async(&endpoint).await;
    endpoint.tokens_in(answer)
}

/// For an experiment, whose refusal is no fault. None if the issuer says neither yes nor no.
pub async fn gives_a_token(
    transport: &mut Transport,
    ledger: &mut Ledger,
    plan: &Plan,
    client: &Client,
    (code, verifier): (&str, &str),
) -> Option<bool> {
    let mut request = form_of(
        client,
        &[
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", client.oauth.redirect_uri()?),
            ("resource", &plan.resource.written),
        ],
    );
    request.asks_for_secrets = true;
    let reply = SignInStep::Token.send(transport, &request, &plan.token_endpoint);
    let reply = reply.await.ok()?;
    ledger.account(plan, client).receive(&reply.issued);
    Some(reply.is_success() && reply.issued["access_token"].is_string())
}

pub async fn refresh(
    transport: &mut Transport,
    ledger: &mut Ledger,
    plan: &Plan,
    client: &Client,
    token: RefreshToken,
) -> Result<Tokens, SignInError> {
    let endpoint = Endpoint::new((transport, ledger), plan, client, SignInStep::Refresh);
    let oauth = client.oauth.clone().set_token_uri(endpoint.url());
    let request =
        (oauth.exchange_refresh_token(&token)).add_extra_param("resource", &plan.resource.written);
    let answer = request.request_async(&endpoint).await;
    let mut tokens = endpoint.tokens_in(answer)?;
    if client.secret.is_none() {
        let has_held = (tokens.refresh.as_ref()).is_some_and(|it| it.secret() != token.secret());
        let trial = IssuerTrial::Rotation;
        transport.log.see(SignInEvent::Tried { trial, has_held });
    }
    // An issuer that does not rotate its refresh tokens need not send one again.
    tokens.refresh.get_or_insert(token);
    Ok(tokens)
}

struct Endpoint<'a> {
    /// The crate holds its HTTP client by a shared reference.
    shared: Mutex<(&'a mut Transport, &'a mut Ledger)>,
    plan: &'a Plan,
    client: &'a Client,
    step: SignInStep,
}

impl<'a> Endpoint<'a> {
    fn new(
        shared: (&'a mut Transport, &'a mut Ledger),
        plan: &'a Plan,
        client: &'a Client,
        step: SignInStep,
    ) -> Self {
        Self {
            shared: Mutex::new(shared),
            plan,
            client,
            step,
        }
    }

    fn url(&self) -> TokenUrl {
        TokenUrl::from_url(self.plan.token_endpoint.url.clone())
    }

    async fn post(&self, written: HttpRequest) -> Result<HttpResponse, SignInError> {
        let (head, body) = written.into_parts();
        let mut request = Request::new(head.method, head.headers, StreamUntil::Headers);
        request.body = Some(String::from_utf8_lossy(&body).into_owned());
        request.asks_for_secrets = true;
        let (transport, ledger) = &mut *self.shared.lock().await;
        let basic = request
            .headers
            .get("authorization")
            .and_then(|it| it.to_str().ok());
        (transport.credentials.scrubber)
            .learn(basic.unwrap_or_default().trim_start_matches("Basic "));

        let link = &self.plan.token_endpoint;
        ledger.unanswered = Some((self.plan.issuer.clone(), "perhaps a token"));
        let reply = self.step.send(transport, &request, link).await;
        ledger.unanswered = None;
        let reply = reply?;
        let issued = &reply.issued;
        ledger.account(self.plan, self.client).receive(issued);
        if issued["error"] == "invalid_client"
            && self.client.is_the_users()
            && self.step == SignInStep::Token
        {
            let why = "the issuer answers invalid_client. Check the client that you named, and its secret.";
            return Err(self.step.stops(why));
        }
        if !reply.is_success() || issued["access_token"].as_str().is_none_or(str::is_empty) {
            return Err(self.step.is_refused(&reply, link, &mut transport.log));
        }
        // The crate is stricter than the official SDKs about fields that no client needs.
        let needed = json!({
            "access_token": issued["access_token"],
            "token_type": issued["token_type"],
            "refresh_token": issued["refresh_token"].as_str().filter(|it| !it.is_empty()),
            "expires_in": issued["expires_in"].as_u64(),
        });
        Ok(HttpResponse::new(needed.to_string().into_bytes()))
    }

    fn tokens_in(
        self,
        answer: Result<BasicTokenResponse, RequestTokenError<SignInError, BasicErrorResponse>>,
    ) -> Result<Tokens, SignInError> {
        let why = match answer {
            Ok(answer) if *answer.token_type() == BasicTokenType::Bearer => match bearer(&answer) {
                Some(tokens) => return Ok(tokens),
                None => "the access token has characters that no header may hold.",
            },
            Err(RequestTokenError::Request(broken)) => return Err(broken),
            Err(RequestTokenError::Other(error)) => {
                return Err(self.step.stops(format!("{error}.")));
            }
            _ => "the reply does not have Bearer as its token_type.",
        };
        let broken = self.step.stops(why);
        let (transport, _) = self.shared.into_inner();
        transport.log.see(broken.because(Letdown::NotBearer, ""));
        Err(broken)
    }
}

impl<'c> AsyncHttpClient<'c> for Endpoint<'_> {
    type Error = SignInError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, SignInError>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(self.post(request))
    }
}

fn bearer(answer: &BasicTokenResponse) -> Option<Tokens> {
    let access = answer.access_token().clone();
    let mut header = HeaderValue::try_from(format!("Bearer {}", access.secret())).ok()?;
    header.set_sensitive(true);
    let expiry = |lifetime: Duration| Instant::now().checked_add(lifetime);
    Some(Tokens {
        access,
        header,
        refresh: answer.refresh_token().cloned(),
        expiry: answer.expires_in().and_then(expiry),
    })
}
