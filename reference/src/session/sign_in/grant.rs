//! One whole sign-in, and the tokens that it gave.

use super::authorization::{Approval, OFFLINE_ACCESS, Occasion};
use super::callback::Callback;
use super::client::Client;
use super::ledger::Ledger;
use super::plan::Plan;
use super::step::SignInError;
use super::token::Tokens;
use super::{Announce, SignIn, authorization, token};
use crate::model::http::demand::bearer_parameter;
use crate::model::http::reply::Reply;
use crate::model::seen::{SignInEvent, SignInStep};
use crate::session::discovery::Discovery;
use crate::transport::http::Transport;

pub struct Grant {
    pub plan: Plan,
    pub client: Client,
    /// Those that were asked for.
    pub scopes: Vec<String>,
    pub tokens: Tokens,
    /// It has been redeemed.
    pub approval: Approval,
}

impl Grant {
    /// Leaves the access token in the transport.
    pub async fn obtain(
        transport: &mut Transport,
        ledger: &mut Ledger,
        settings: &SignIn,
        plan: Plan,
        scopes: Vec<String>,
        announce: &Announce,
    ) -> Result<Self, SignInError> {
        (transport.credentials).learn(settings.client_secret.as_deref().unwrap_or_default());
        let mut registered = ledger.registered_at(&plan.issuer).cloned();
        let (client, approval) = loop {
            let callback = listen(settings, registered.as_ref()).await?;
            let is_reused = registered.is_some();
            let client = Client::obtain(
                transport,
                ledger,
                settings,
                &plan,
                &callback.url,
                &scopes,
                registered.take(),
            )
            .await?;
            let occasion = match is_reused && client.lacks_any(&scopes) {
                true => Occasion::MayBeOutgrown,
                false => Occasion::Needed,
            };
            match authorization::approve(
                transport, &plan, &client, &scopes, occasion, callback, announce,
            )
            .await
            {
                Err(broken) if broken.has_outgrown_the_client => {}
                approval => break (client, approval?),
            }
        };
        let tokens = token::redeem(transport, ledger, &plan, &client, &approval).await;
        if let (Err(_), Some(other), Some(refused)) = (
            &tokens,
            client.in_the_other_way(&plan),
            transport.log.latest(),
        ) && token::gives_a_token(
            transport,
            ledger,
            &plan,
            &other,
            (&approval.code, &approval.verifier),
        )
        .await
            == Some(true)
        {
            let in_the_form = other.posts_its_secret;
            transport
                .log
                .see_at(refused, SignInEvent::OtherWayWorks { in_the_form });
        }
        let tokens = tokens?;
        let grant = Self {
            plan,
            client,
            scopes,
            tokens,
            approval,
        };
        grant.show(&grant.tokens, transport);
        Ok(grant)
    }

    /// Returns the tokens that were replaced. A refresh token that has failed is not sent again.
    pub async fn refresh(
        &mut self,
        transport: &mut Transport,
        ledger: &mut Ledger,
    ) -> Option<Tokens> {
        let spent = self.tokens.refresh.take()?;
        let tokens = token::refresh(transport, ledger, &self.plan, &self.client, spent)
            .await
            .ok()?;
        self.show(&tokens, transport);
        Some(std::mem::replace(&mut self.tokens, tokens))
    }

    /// Has signed requests carry these tokens from now on.
    pub fn show(&self, tokens: &Tokens, transport: &mut Transport) {
        (transport.credentials).use_token(&self.plan.resource.url, tokens.header.clone());
    }

    /// The scopes so far and those that the refusal asks for, if it asks for any more.
    pub fn scopes_to_step_up(&self, refusal: &Reply) -> Option<Vec<String>> {
        bearer_parameter(refusal, "error").filter(|it| it == "insufficient_scope")?;
        let mut wanted = words(&bearer_parameter(refusal, "scope")?);
        wanted.retain(|scope| !self.scopes.contains(scope));
        (!wanted.is_empty()).then(|| [self.scopes.clone(), wanted].concat())
    }
}

/// On the port that the client was registered with, if that is still free.
pub async fn listen(
    settings: &SignIn,
    registered: Option<&Client>,
) -> Result<Callback, SignInError> {
    let earlier = registered.and_then(|it| Some(it.registration.as_ref()?.port));
    let mut opened = Callback::open(settings.callback_port.or(earlier)).await;
    if opened.is_err() && settings.callback_port.is_none() {
        // RFC 8252 section 7.3 obliges the issuer to take any port on loopback.
        opened = Callback::open(None).await;
    }
    opened.map_err(|error| {
        SignInStep::Authorization.stops(format!("the callback cannot listen on loopback: {error}."))
    })
}

/// The user's choice, or else the challenge's, or else all that the resource lists.
pub fn first_scopes(
    settings: &SignIn,
    demand: &Reply,
    found: &Discovery,
    plan: &Plan,
) -> Vec<String> {
    if let Some(chosen) = &settings.scope {
        return words(chosen);
    }
    let mut scopes = words(&bearer_parameter(demand, "scope").unwrap_or_default());
    if scopes.is_empty()
        && let Some(metadata) = &found.resource
        && let Some(listed) = metadata.as_served("scopes_supported").as_array()
    {
        scopes.extend(listed.iter().filter_map(|it| it.as_str()).flat_map(words));
    }
    // Asked for alone, it would take the place of the issuer's default scopes.
    if !scopes.is_empty()
        && scopes.iter().all(|it| it != OFFLINE_ACCESS)
        && plan.document.lists("scopes_supported", OFFLINE_ACCESS)
    {
        scopes.push(OFFLINE_ACCESS.to_owned());
    }
    scopes
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
