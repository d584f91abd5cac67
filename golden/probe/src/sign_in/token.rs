//! The token endpoint. The `oauth2` crate writes each request, and the gate sends it.

use std::pin::Pin;
use std::time::{Duration, Instant};

use oauth2::basic::{BasicErrorResponse, BasicTokenResponse, BasicTokenType};
use oauth2::{
    AccessToken, AsyncHttpClient, HttpRequest, HttpResponse, RefreshToken, RequestTokenError,
    TokenResponse, TokenUrl,
};
use reqwest::header::HeaderValue;
use serde_json::json;
use tokio::sync::Mutex;

use super::authorization::Approval;
use super::client::Client;
use super::plan::Plan;
use super::step::{Broken, Step};
use crate::net::{Gate, Request, StreamUntil};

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
    gate: &mut Gate,
    plan: &Plan,
    client: &Client,
    approval: Approval,
) -> Result<Tokens, Broken> {
    let endpoint = Endpoint::new(gate, plan, client, Step::Token);
    let oauth = client.oauth.clone().set_token_uri(endpoint.url());
    let request = (oauth.exchange_code(approval.code))
        .set_pkce_verifier(approval.verifier)
        .add_extra_param("resource", &plan.resource.written);
    let answer = request.request_async(&endpoint).await;
    endpoint.tokens_in(answer)
}

pub async fn refresh(
    gate: &mut Gate,
    plan: &Plan,
    client: &Client,
    token: RefreshToken,
) -> Result<Tokens, Broken> {
    let endpoint = Endpoint::new(gate, plan, client, Step::Refresh);
    let oauth = client.oauth.clone().set_token_uri(endpoint.url());
    let request =
        (oauth.exchange_refresh_token(&token)).add_extra_param("resource", &plan.resource.written);
    let answer = request.request_async(&endpoint).await;
    let mut tokens = endpoint.tokens_in(answer)?;
    // An issuer that does not rotate its refresh tokens need not send one again.
    tokens.refresh.get_or_insert(token);
    Ok(tokens)
}

struct Endpoint<'a> {
    /// The crate holds its HTTP client by a shared reference.
    gate: Mutex<&'a mut Gate>,
    plan: &'a Plan,
    client: &'a Client,
    step: Step,
}

impl<'a> Endpoint<'a> {
    fn new(gate: &'a mut Gate, plan: &'a Plan, client: &'a Client, step: Step) -> Self {
        Self {
            gate: Mutex::new(gate),
            plan,
            client,
            step,
        }
    }

    fn url(&self) -> TokenUrl {
        TokenUrl::from_url(self.plan.token_endpoint.url.clone())
    }

    async fn post(&self, written: HttpRequest) -> Result<HttpResponse, Broken> {
        let (head, body) = written.into_parts();
        let mut request = Request::new(head.method, head.headers, StreamUntil::Headers);
        request.body = Some(String::from_utf8_lossy(&body).into_owned());
        request.asks_for_secrets = true;
        let gate = &mut **self.gate.lock().await;
        let basic = request
            .headers
            .get("authorization")
            .and_then(|it| it.to_str().ok());
        (gate.credentials.scrubber).learn(basic.unwrap_or_default().trim_start_matches("Basic "));

        let link = &self.plan.token_endpoint;
        gate.ledger.unanswered = Some((self.plan.issuer.clone(), "perhaps a token"));
        let reply = self.step.send(gate, &request, link).await;
        gate.ledger.unanswered = None;
        let reply = reply?;
        let issued = &reply.issued;
        gate.ledger.account(self.plan, self.client).receive(issued);
        if issued["error"] == "invalid_client"
            && self.client.is_the_users()
            && self.step == Step::Token
        {
            let why = "the issuer answers invalid_client. Check the client that you named, and its secret.";
            return Err(self.step.stops(why));
        }
        if !reply.is_success() || issued["access_token"].as_str().is_none_or(str::is_empty) {
            return Err(self.step.is_refused(&reply, link, &mut gate.journal));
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
        answer: Result<BasicTokenResponse, RequestTokenError<Broken, BasicErrorResponse>>,
    ) -> Result<Tokens, Broken> {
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
        (broken.report(&mut self.gate.into_inner().journal, &[]))
            .fix("Answer with a Bearer token, and say so in token_type.");
        Err(broken)
    }
}

impl<'c> AsyncHttpClient<'c> for Endpoint<'_> {
    type Error = Broken;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Broken>> + Send + 'c>>;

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
