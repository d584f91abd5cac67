//! Keeps a user signed in: it tries the refresh once before it is needed, renews a token that has
//! expired, and asks for more scopes. Each has a bound, as a server may refuse for ever.

use super::attempt::Attempt;
use super::authenticator::Unchecked;
use super::grant::Grant;
use super::plan::Plan;
use super::step::SignInError;
use super::token::Tokens;
use super::{Announce, SignIn};
use crate::model::http::reply::{Reply, StreamUntil};
use crate::model::http::scope::Reach;
use crate::model::request_error::NoReply;
use crate::model::seen::{IssuerTrial, Letdown, SignInEvent, SignInStep};
use crate::session::discovery::discover;

/// How often the user is sent to the browser after the first time.
const MOST_LATER_APPROVALS: usize = 3;
/// After this many renewals that opened nothing, only a token whose time is up is refreshed.
const MOST_FUTILE_RENEWALS: usize = 3;

enum RefreshTrial {
    Due,
    /// The refreshed token has opened nothing yet. These are the tokens from before.
    Running(Box<Tokens>),
    /// With the reason, if it could not be made.
    Over(Option<&'static str>),
}

pub struct SignedIn {
    pub grant: Grant,
    pub settings: SignIn,
    /// The refusal that started the sign-in, from which discovery can start again.
    demand: Reply,
    /// Only a call shows whether a token works.
    guards_only_calls: bool,
    trial: RefreshTrial,
    later_approvals: usize,
    futile_renewals: usize,
    /// Why a later sign-in gave no token. The user is not asked again after that.
    broken: Option<SignInError>,
}

impl SignedIn {
    pub async fn new(
        attempt: &mut Attempt<'_>,
        mut settings: SignIn,
        plan: Plan,
        scopes: Vec<String>,
        demand: &Reply,
        announce: &Announce,
    ) -> Result<Self, SignInError> {
        // The user's client and its secret stay with this issuer, whichever the server names later.
        (settings.client_issuer).get_or_insert_with(|| plan.issuer.clone());
        let grant = Grant::obtain(
            attempt.transport,
            attempt.ledger,
            &settings,
            plan,
            scopes,
            announce,
        )
        .await?;
        Ok(Self {
            grant,
            settings,
            demand: demand.clone(),
            guards_only_calls: attempt.is_a_call(),
            trial: RefreshTrial::Due,
            later_approvals: 0,
            futile_renewals: 0,
            broken: None,
        })
    }

    pub async fn send(
        &mut self,
        attempt: &mut Attempt<'_>,
        announce: &Announce,
    ) -> Result<Reply, NoReply> {
        if matches!(self.trial, RefreshTrial::Due) && attempt.transport.has_room() {
            self.start_the_trial(attempt).await;
        }
        let mut reply = attempt.send().await?;
        if matches!(self.trial, RefreshTrial::Running(_)) && !attempt.request.expects_refusal {
            reply = self.weigh_the_trial(attempt, reply).await?;
        }
        // A guard may answer 401 to a revision that it does not know, and no token mends that.
        let may_be_mended = !attempt.request.is_a_guess || self.grant.tokens.has_run_out();
        if may_be_mended && reply.status == 401 && self.grant.scopes_to_step_up(&reply).is_none() {
            reply = self.renew(attempt, reply, announce).await?;
        }
        self.step_up(attempt, reply, announce).await
    }

    /// Signs in again for as long as the reply asks for more scopes.
    pub async fn step_up(
        &mut self,
        attempt: &mut Attempt<'_>,
        mut reply: Reply,
        announce: &Announce,
    ) -> Result<Reply, NoReply> {
        if reply.status >= 400 && self.grant.scopes_to_step_up(&reply).is_some() {
            let (trial, has_held) = (IssuerTrial::StepUp, reply.status == 403);
            (attempt.transport.log).see_at(reply.request, SignInEvent::Tried { trial, has_held });
        }
        while !attempt.request.expects_refusal
            && self.may_ask_the_user()
            && attempt.is_refused_by(&reply)
            && let Some(scopes) = self.grant.scopes_to_step_up(&reply)
            && (self.sign_in_again(attempt, Ok(self.grant.plan.clone()), scopes, announce)).await
        {
            reply = attempt.send().await?;
        }
        Ok(reply)
    }

    pub fn into_unchecked(self) -> impl Iterator<Item = Unchecked> {
        let refresh = match self.trial {
            RefreshTrial::Over(reason) => reason,
            _ => Some("The check ended before a refreshed token could be tried."),
        };
        let refresh = refresh.map(|reason| ("refreshing a token", reason.to_owned()));
        refresh
            .into_iter()
            .chain(self.broken.map(|it| ("signing in again", it.to_string())))
    }

    /// It starts before the next request and not after the last, whose findings take the latest
    /// request as their evidence.
    async fn start_the_trial(&mut self, attempt: &mut Attempt<'_>) {
        self.trial = match self.grant.tokens.refresh.is_some() {
            false => RefreshTrial::Over(Some("The issuer gave no refresh token.")),
            true => match self.grant.refresh(attempt.transport, attempt.ledger).await {
                Some(earlier) => RefreshTrial::Running(Box::new(earlier)),
                None => RefreshTrial::Over(
                    attempt
                        .transport
                        .is_blocked()
                        .then_some("The issuer turned the check away."),
                ),
            },
        };
    }

    /// A refused token is blamed on the refresh only if the earlier one opens the same request.
    async fn weigh_the_trial(
        &mut self,
        attempt: &mut Attempt<'_>,
        reply: Reply,
    ) -> Result<Reply, NoReply> {
        let is_guarded = attempt.request.until == StreamUntil::RpcResponse
            && (attempt.is_a_call() || !self.guards_only_calls);
        if !attempt.is_refused_by(&reply) {
            if is_guarded && reply.is_success() {
                self.trial = RefreshTrial::Over(None);
            }
            return Ok(reply);
        }
        let RefreshTrial::Running(earlier) = &self.trial else {
            return Ok(reply);
        };
        self.grant.show(earlier, attempt.transport);
        let again = attempt.send().await;
        if again.as_ref().is_ok_and(|it| !attempt.is_refused_by(it)) {
            report_useless(&reply, "the token from before the refresh", attempt);
            self.grant.tokens = (**earlier).clone();
            self.trial = RefreshTrial::Over(None);
            return again;
        }
        self.grant.show(&self.grant.tokens, attempt.transport);
        if reply.status == 401 {
            // Both have expired, and the renewal that follows tries the refresh in earnest.
            self.trial = RefreshTrial::Over(None);
        }
        again.map(|_| reply)
    }

    async fn renew(
        &mut self,
        attempt: &mut Attempt<'_>,
        mut reply: Reply,
        announce: &Announce,
    ) -> Result<Reply, NoReply> {
        let has_run_out = self.grant.tokens.has_run_out();
        let is_refreshed = (has_run_out || self.futile_renewals < MOST_FUTILE_RENEWALS)
            && self
                .grant
                .refresh(attempt.transport, attempt.ledger)
                .await
                .is_some();
        if is_refreshed {
            reply = attempt.send().await?;
            if reply.status != 401 {
                return Ok(reply);
            }
        }
        let is_worth_asking =
            has_run_out || (self.futile_renewals == 0 && !attempt.request.expects_refusal);
        if is_worth_asking && self.may_ask_the_user() {
            let issuer = self.grant.plan.issuer.clone();
            let found = discover(
                attempt.transport,
                attempt.endpoint,
                &self.demand,
                Reach::SignIn,
            )
            .await;
            let plan = Plan::new(&found, attempt.endpoint, Some(&issuer), attempt.transport);
            if self
                .sign_in_again(attempt, plan, self.grant.scopes.clone(), announce)
                .await
            {
                let again = attempt.send().await?;
                if again.status != 401 {
                    if is_refreshed && self.grant.plan.issuer == issuer {
                        report_useless(&reply, "the token from a new sign-in", attempt);
                        self.grant.tokens.refresh = None;
                    }
                    return Ok(again);
                }
            }
        }
        self.futile_renewals += 1;
        Ok(reply)
    }

    fn may_ask_the_user(&self) -> bool {
        self.broken.is_none() && self.later_approvals < MOST_LATER_APPROVALS
    }

    /// The earlier token stays in use if this gives none.
    async fn sign_in_again(
        &mut self,
        attempt: &mut Attempt<'_>,
        plan: Result<Plan, SignInError>,
        scopes: Vec<String>,
        announce: &Announce,
    ) -> bool {
        self.later_approvals += 1;
        let grant = match plan {
            Ok(plan) => {
                Grant::obtain(
                    attempt.transport,
                    attempt.ledger,
                    &self.settings,
                    plan,
                    scopes,
                    announce,
                )
                .await
            }
            Err(broken) => Err(broken),
        };
        match grant {
            Ok(grant) => self.grant = grant,
            Err(broken) => self.broken = Some(broken),
        }
        if self.broken.is_none() && matches!(self.trial, RefreshTrial::Running(_)) {
            self.trial = RefreshTrial::Due;
        }
        self.broken.is_none()
    }
}

fn report_useless(refusal: &Reply, other: &str, attempt: &mut Attempt) {
    let (method, status) = (attempt.method(), refusal.status);
    let why = format!(
        "{method} is refused with {status} when it carries the refreshed token, and works with {other}."
    );
    let broken = SignInStep::Refresh.stops(why);
    (attempt.transport.log).see_at(
        refusal.request,
        broken.because(Letdown::UselessToken, refusal.excerpt()),
    );
}
