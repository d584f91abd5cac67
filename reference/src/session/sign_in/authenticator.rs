//! Meets the first demand for auth: reviews what a newcomer would find, and signs in if it may.

use coldconnect_golden::Auth;

use super::attempt::Attempt;
use super::grant::{Grant, first_scopes};
use super::ledger::Ledger;
use super::plan::Plan;
use super::renewal::SignedIn;
use super::step::SignInError;
use super::trials::Trials;
use super::{Announce, SignIn};
use crate::model::documents::REGISTRATION;
use crate::model::http::demand::{asks_for_a_bearer, bearer_parameter};
use crate::model::http::reply::Reply;
use crate::model::http::scope::{Link, Reach};
use crate::model::request_error::NoReply;
use crate::model::seen::{Credential, SessionEvent, SignInEvent};
use crate::session::discovery::{Discovery, discover};
use crate::transport::http::Transport;

const GETTING_IN: &str = "getting in";

/// A check that was not made, and why.
pub type Unchecked = (&'static str, String);

enum State {
    /// Nothing has been refused yet.
    Unasked,
    /// The key has opened what a newcomer is refused.
    KeyWorks,
    SignedIn(Box<SignedIn>),
    /// With the reason.
    ShutOut(String),
}

pub struct Authenticator {
    /// What a newcomer finds, once one has been refused.
    pub auth: Option<Auth>,
    settings: Option<SignIn>,
    announce: Box<Announce>,
    state: State,
    has_been_served: bool,
    has_called_a_tool: bool,
}

impl Authenticator {
    /// Without `settings` it never signs in.
    pub fn new(settings: Option<SignIn>, announce: Box<Announce>) -> Self {
        Self {
            auth: None,
            settings,
            announce,
            state: State::Unasked,
            has_been_served: false,
            has_called_a_tool: false,
        }
    }

    /// Sends the request, and again with each new token that may get it past a refusal.
    pub async fn send(&mut self, attempt: &mut Attempt<'_>) -> Result<Reply, NoReply> {
        let request = attempt.request;
        if let (State::SignedIn(user), true) = (&mut self.state, request.is_signed) {
            return user.send(attempt, &*self.announce).await;
        }
        let reply = attempt.send().await?;
        if !attempt.is_refused_by(&reply) {
            self.has_been_served |= reply.is_success();
            self.has_called_a_tool |= reply.is_success() && attempt.is_a_call();
        } else if !matches!(self.state, State::Unasked) {
        } else if request.is_signed && !request.expects_refusal {
            return self.enter(attempt, reply).await;
        } else if !request.is_signed && attempt.is_a_call() && self.has_called_a_tool {
            // Only calls are guarded, and the tester has just tried one without the key.
            (self.note_a_working_key(
                attempt.transport,
                attempt.endpoint,
                attempt.method(),
                &reply,
            ))
            .await;
        }
        Ok(reply)
    }

    /// `demand` is the latest reply, and refuses without the key what was served with it.
    pub async fn note_a_working_key(
        &mut self,
        transport: &mut Transport,
        endpoint: &Link,
        method: &'static str,
        demand: &Reply,
    ) {
        self.state = State::KeyWorks;
        self.review(transport, endpoint, method, demand).await;
    }

    pub fn is_signed_in(&self) -> bool {
        matches!(self.state, State::SignedIn(_))
    }

    pub fn is_shut_out(&self) -> bool {
        matches!(self.state, State::ShutOut(_))
    }

    /// None unless it has signed in.
    pub fn trials<'a>(
        &'a self,
        transport: &'a mut Transport,
        ledger: &'a mut Ledger,
    ) -> Option<Trials<'a>> {
        let State::SignedIn(user) = &self.state else {
            return None;
        };
        Some(Trials {
            transport,
            ledger,
            grant: &user.grant,
            settings: &user.settings,
            announce: &*self.announce,
        })
    }

    pub fn into_unchecked(self) -> Vec<Unchecked> {
        let offers_oauth = self
            .auth
            .is_some_and(|it| !it.authorization_servers.is_empty());
        let reason = match self.state {
            State::ShutOut(reason) => return vec![(GETTING_IN, reason)],
            State::SignedIn(user) => {
                let grant = &user.grant;
                let is_untried = grant.client.is_the_users()
                    && grant.plan.document.fields[REGISTRATION].is_string();
                let reason = "The client that you named was used. Name none to try registration.";
                let registration = is_untried.then(|| ("registration", reason.to_owned()));
                return registration
                    .into_iter()
                    .chain(user.into_unchecked())
                    .collect();
            }
            State::KeyWorks if offers_oauth => {
                "The key was enough to get in. To try the sign-in, give --sign-in and no key."
            }
            State::Unasked if self.settings.is_some() && self.has_been_served => {
                "The server never asked for a sign-in."
            }
            State::KeyWorks | State::Unasked => return Vec::new(),
        };
        vec![("the sign-in", reason.to_owned())]
    }

    async fn review(
        &mut self,
        transport: &mut Transport,
        endpoint: &Link,
        method: &'static str,
        demand: &Reply,
    ) -> Discovery {
        if !matches!(method, "initialize" | "server/discover") {
            let reply = demand.into();
            transport
                .log
                .see(SessionEvent::LateDemand { method, reply });
        }
        let reach = if self.settings.is_some() {
            Reach::SignIn
        } else {
            Reach::Domain
        };
        let found = discover(transport, endpoint, demand, reach).await;
        self.auth = Some(found.auth.clone());
        found
    }

    /// Returns `refusal` if no other reply could be had.
    async fn enter(&mut self, attempt: &mut Attempt<'_>, refusal: Reply) -> Result<Reply, NoReply> {
        self.state = State::ShutOut("The check ended before it had got in.".to_owned());
        let key = attempt.transport.credentials.towards(&attempt.endpoint.url);
        let bare = match key.is_empty() {
            true => None,
            false => Some(attempt.send_without_credentials().await?),
        };
        // A gateway may want the key first, and leave it to the server to ask for a token.
        let is_behind_the_key = |bare| asks_for_a_bearer(&refusal) && !asks_for_a_bearer(bare);
        let demand = match &bare {
            Some(bare) if !attempt.is_refused_by(bare) => None,
            Some(bare) if !is_behind_the_key(bare) => Some(bare),
            _ => Some(&refusal),
        };
        if let Some(demand) = demand {
            let found = (self.review(
                attempt.transport,
                attempt.endpoint,
                attempt.method(),
                demand,
            ))
            .await;
            let offers_oauth = asks_for_a_bearer(demand)
                && found.auth.resource_metadata_url.is_some()
                || found.resource.is_some()
                || !found.issuers.is_empty();
            if let Some(settings) = self
                .settings
                .clone()
                .filter(|_| offers_oauth || key.is_empty())
            {
                return match self.sign_in(attempt, settings, demand, &found).await {
                    Ok(user) => self.show_the_token(attempt, user, &refusal).await,
                    Err(broken) => {
                        self.state = State::ShutOut(broken.to_string());
                        Ok(refusal)
                    }
                };
            }
        }
        self.state = match &bare {
            None => State::ShutOut(
                "The server wants a credential. Give one with --header-env or --sign-in."
                    .to_owned(),
            ),
            // One tool that wants more is no verdict on the key.
            Some(_) if attempt.is_a_call() && (self.has_called_a_tool || refusal.status == 403) => {
                State::KeyWorks
            }
            Some(without) => {
                let headers = Vec::from_iter(key.keys().map(|it| it.as_str())).join(" and ");
                log_refusal(attempt, Credential::Key(headers), &refusal, without);
                State::ShutOut("The key did not open the server, as the findings tell.".into())
            }
        };
        Ok(refusal)
    }

    async fn sign_in(
        &self,
        attempt: &mut Attempt<'_>,
        settings: SignIn,
        demand: &Reply,
        found: &Discovery,
    ) -> Result<SignedIn, SignInError> {
        let plan = Plan::new(
            found,
            attempt.endpoint,
            settings.client_issuer.as_deref(),
            attempt.transport,
        )?;
        let scopes = first_scopes(&settings, demand, found, &plan);
        SignedIn::new(attempt, settings, plan, scopes, demand, &*self.announce).await
    }

    /// `without` is the reply that the request got before there was a token.
    async fn show_the_token(
        &mut self,
        attempt: &mut Attempt<'_>,
        mut user: SignedIn,
        without: &Reply,
    ) -> Result<Reply, NoReply> {
        let reply = attempt.send().await?;
        let reply = user.step_up(attempt, reply, &*self.announce).await?;
        let lacks_a_right = reply.status == 403
            || bearer_parameter(&reply, "error").is_some_and(|it| it == "insufficient_scope");
        if !attempt.is_refused_by(&reply) || (attempt.is_a_call() && lacks_a_right) {
            attempt.ledger.worked = Some(user.grant.plan.clone());
            self.state = State::SignedIn(Box::new(user));
            return Ok(reply);
        }
        let Grant { plan, tokens, .. } = user.grant;
        let (token, resource, issuer) = (
            tokens.access.into_secret(),
            plan.resource.written,
            plan.issuer,
        );
        log_refusal(
            attempt,
            Credential::Token {
                token,
                resource,
                issuer,
            },
            &reply,
            without,
        );
        let reason =
            "The sign-in gave a token, but that did not open the server, as the findings tell.";
        self.state = State::ShutOut(reason.into());
        Ok(reply)
    }
}

fn log_refusal(attempt: &mut Attempt, credential: Credential, with: &Reply, without: &Reply) {
    let (method, with, without) = (
        attempt.method(),
        with.clone().into(),
        without.clone().into(),
    );
    (attempt.transport.log).see(SignInEvent::Refused {
        method,
        credential,
        with,
        without,
    });
}
