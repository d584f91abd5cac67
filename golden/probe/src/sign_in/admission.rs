//! Meets the first demand for auth: reviews what a newcomer would find, and signs in if it may.

use coldconnect_golden::Auth;

use super::Announce;
use super::client::REGISTRATION;
use super::grant::first_scopes;
use super::knock::Knock;
use super::plan::Plan;
use super::refusal::{Refusal, asks_for_a_bearer, bearer_parameter};
use super::renewal::SignedIn;
use super::step::Broken;
use crate::auth::{self, Discovery};
use crate::check::SignIn;
use crate::net::{Gate, Link, NoReply, Reach, Reply};

const GETTING_IN: &str = "getting in";

/// A check that was not made, and why.
pub type Unchecked = (&'static str, String);

enum Standing {
    /// Nothing has been refused yet.
    Unasked,
    /// The key has opened what a newcomer is refused.
    KeyWorks,
    SignedIn(Box<SignedIn>),
    /// With the reason.
    ShutOut(String),
}

pub struct Admission {
    /// What a newcomer finds, once one has been refused.
    pub auth: Option<Auth>,
    settings: Option<SignIn>,
    announce: Box<Announce>,
    standing: Standing,
    has_been_served: bool,
    has_called_a_tool: bool,
}

impl Admission {
    /// Without `settings` it never signs in.
    pub fn new(settings: Option<SignIn>, announce: Box<Announce>) -> Self {
        Self {
            auth: None,
            settings,
            announce,
            standing: Standing::Unasked,
            has_been_served: false,
            has_called_a_tool: false,
        }
    }

    /// Sends the request, and again with each new token that may get it past a refusal.
    pub async fn send(&mut self, knock: &mut Knock<'_>) -> Result<Reply, NoReply> {
        let request = knock.request;
        if let (Standing::SignedIn(user), true) = (&mut self.standing, request.is_signed) {
            return user.send(knock, &*self.announce).await;
        }
        let reply = knock.send().await?;
        if !knock.is_refused_by(&reply) {
            self.has_been_served |= reply.is_success();
            self.has_called_a_tool |= reply.is_success() && knock.is_a_call();
        } else if !matches!(self.standing, Standing::Unasked) {
        } else if request.is_signed && !request.expects_refusal {
            return self.enter(knock, reply).await;
        } else if !request.is_signed && knock.is_a_call() && self.has_called_a_tool {
            // Only calls are guarded, and the tester has just tried one without the key.
            (self.note_a_working_key(knock.gate, knock.endpoint, knock.method(), &reply)).await;
        }
        Ok(reply)
    }

    /// `demand` is the latest reply, and refuses without the key what was served with it.
    pub async fn note_a_working_key(
        &mut self,
        gate: &mut Gate,
        endpoint: &Link,
        method: &str,
        demand: &Reply,
    ) {
        self.standing = Standing::KeyWorks;
        self.review(gate, endpoint, method, demand).await;
    }

    pub fn is_signed_in(&self) -> bool {
        matches!(self.standing, Standing::SignedIn(_))
    }

    pub fn into_unchecked(self) -> Vec<Unchecked> {
        let offers_oauth = self
            .auth
            .is_some_and(|it| !it.authorization_servers.is_empty());
        let reason = match self.standing {
            Standing::ShutOut(reason) => return vec![(GETTING_IN, reason)],
            Standing::SignedIn(user) => {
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
            Standing::KeyWorks if offers_oauth => {
                "The key was enough to get in. To try the sign-in, give --sign-in and no key."
            }
            Standing::Unasked if self.settings.is_some() && self.has_been_served => {
                "The server never asked for a sign-in."
            }
            Standing::KeyWorks | Standing::Unasked => return Vec::new(),
        };
        vec![("the sign-in", reason.to_owned())]
    }

    async fn review(
        &mut self,
        gate: &mut Gate,
        endpoint: &Link,
        method: &str,
        demand: &Reply,
    ) -> Discovery {
        if !matches!(method, "initialize" | "server/discover") {
            auth::report_late(demand, method, &mut gate.journal);
        }
        let reach = if self.settings.is_some() {
            Reach::SignIn
        } else {
            Reach::Domain
        };
        let found = auth::discover(gate, endpoint, demand, reach).await;
        self.auth = Some(found.auth.clone());
        found
    }

    /// Returns `refusal` if no other reply could be had.
    async fn enter(&mut self, knock: &mut Knock<'_>, refusal: Reply) -> Result<Reply, NoReply> {
        self.standing = Standing::ShutOut("The check ended before it had got in.".to_owned());
        let key = knock.gate.credentials.towards(&knock.endpoint.url);
        let bare = match key.is_empty() {
            true => None,
            false => Some(knock.send_without_credentials().await?),
        };
        // A gateway may want the key first, and leave it to the server to ask for a token.
        let is_behind_the_key = |bare| asks_for_a_bearer(&refusal) && !asks_for_a_bearer(bare);
        let demand = match &bare {
            Some(bare) if !knock.is_refused_by(bare) => None,
            Some(bare) if !is_behind_the_key(bare) => Some(bare),
            _ => Some(&refusal),
        };
        if let Some(demand) = demand {
            let found = (self.review(knock.gate, knock.endpoint, knock.method(), demand)).await;
            let offers_oauth = asks_for_a_bearer(demand)
                && found.auth.resource_metadata_url.is_some()
                || found.resource.is_some()
                || !found.issuers.is_empty();
            if let Some(settings) = self
                .settings
                .clone()
                .filter(|_| offers_oauth || key.is_empty())
            {
                return match self.sign_in(knock, settings, demand, &found).await {
                    Ok(user) => self.show_the_token(knock, user, &refusal).await,
                    Err(broken) => {
                        self.standing = Standing::ShutOut(broken.to_string());
                        Ok(refusal)
                    }
                };
            }
        }
        self.standing = match &bare {
            None => Standing::ShutOut(
                "The server wants a credential. Give one with --header-env or --sign-in."
                    .to_owned(),
            ),
            // One tool that wants more is no verdict on the key.
            Some(_) if knock.is_a_call() && (self.has_called_a_tool || refusal.status == 403) => {
                Standing::KeyWorks
            }
            Some(without) => {
                let headers = Vec::from_iter(key.keys().map(|it| it.as_str())).join(" and ");
                let refusal = Refusal {
                    method: knock.method(),
                    with: &refusal,
                    without,
                };
                let code = refusal.report_key(&headers, &mut knock.gate.journal);
                Standing::ShutOut(format!("The key did not open the server, as {code} tells."))
            }
        };
        Ok(refusal)
    }

    async fn sign_in(
        &self,
        knock: &mut Knock<'_>,
        settings: SignIn,
        demand: &Reply,
        found: &Discovery,
    ) -> Result<SignedIn, Broken> {
        let plan = Plan::new(
            found,
            knock.endpoint,
            settings.client_issuer.as_deref(),
            knock.gate,
        )?;
        let scopes = first_scopes(&settings, demand, found, &plan);
        SignedIn::new(knock, settings, plan, scopes, demand, &*self.announce).await
    }

    /// `without` is the reply that the request got before there was a token.
    async fn show_the_token(
        &mut self,
        knock: &mut Knock<'_>,
        mut user: SignedIn,
        without: &Reply,
    ) -> Result<Reply, NoReply> {
        let reply = knock.send().await?;
        let reply = user.step_up(knock, reply, &*self.announce).await?;
        let lacks_a_right = reply.status == 403
            || bearer_parameter(&reply, "error").is_some_and(|it| it == "insufficient_scope");
        if !knock.is_refused_by(&reply) || (knock.is_a_call() && lacks_a_right) {
            knock.gate.ledger.worked = Some(user.grant.plan.clone());
            self.standing = Standing::SignedIn(Box::new(user));
            return Ok(reply);
        }
        let (plan, token) = (&user.grant.plan, user.grant.tokens.access.secret());
        let refusal = Refusal {
            method: knock.method(),
            with: &reply,
            without,
        };
        let code = refusal.report_token(
            token,
            &plan.resource.written,
            &plan.issuer,
            &mut knock.gate.journal,
        );
        self.standing = Standing::ShutOut(format!(
            "The sign-in gave a token, but that did not open the server, as {code} tells."
        ));
        Ok(reply)
    }
}
