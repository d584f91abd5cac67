//! Tests the issuer on the client that the check has registered. A code that is sent twice may cost
//! that client its tokens, so this comes last.

use oauth2::{PkceCodeChallenge, RedirectUrl};
use url::Url;

use super::authorization::{Approval, Occasion, Reception, approve, visit};
use super::client::Client;
use super::grant::{Grant, listen};
use super::ledger::Ledger;
use super::token::gives_a_token;
use super::{Announce, SignIn};
use crate::model::seen::{IssuerTrial, SignInEvent};
use crate::transport::http::Transport;

/// The top-level domain is reserved, so nobody can receive what is sent there.
const FOREIGN: &str = "https://ccheck.invalid/callback";

pub struct Trials<'a> {
    pub transport: &'a mut Transport,
    pub ledger: &'a mut Ledger,
    pub grant: &'a Grant,
    pub settings: &'a SignIn,
    pub announce: &'a Announce,
}

impl Trials<'_> {
    /// Gives what could not be tested, and why.
    pub async fn run(mut self) -> Vec<(&'static str, &'static str)> {
        let Grant {
            plan,
            client,
            scopes,
            ..
        } = self.grant;
        let own = client
            .oauth
            .redirect_uri()
            .filter(|_| !client.is_the_users());
        let Some(own) = own.map(RedirectUrl::url) else {
            let reason = "They are tried only on a client that the check has registered itself.";
            return vec![("the issuer's duties", reason)];
        };
        let mut left = Vec::new();
        let control = visit(self.transport, plan, client, scopes).await;
        if matches!(control, Reception::Refused) || !self.try_other_uris(own).await {
            let reason =
                "The issuer does not decide on a redirect URI before a user has logged in.";
            left.push(("a wrong redirect URI", reason));
        }

        let fresh = match control {
            Reception::SentBack(mut answer, verifier) if answer.contains_key("code") => {
                let code = answer.remove("code").unwrap_or_default();
                Some((client.clone(), Approval { code, verifier }))
            }
            _ => self.ask_the_user().await,
        };
        let mut used = (client, &self.grant.approval);
        if let Some((client, approval)) = &fresh {
            let wrong = PkceCodeChallenge::new_random_sha256().1.into_secret();
            let is_redeemed = self.redeems(client, &approval.code, &wrong).await;
            self.note(IssuerTrial::WrongVerifier, is_redeemed.map(|it| !it));
            // The first code may be too old by now to show anything.
            if is_redeemed == Some(true)
                || self
                    .redeems(client, &approval.code, &approval.verifier)
                    .await
                    == Some(true)
            {
                used = (client, approval);
            }
        } else {
            left.push((
                "a wrong PKCE verifier",
                "It takes a second sign-in, which was not approved.",
            ));
        }
        let is_redeemed = self.redeems(used.0, &used.1.code, &used.1.verifier).await;
        self.note(IssuerTrial::UsedCode, is_redeemed.map(|it| !it));
        left
    }

    /// False where the issuer gave no verdict on a foreign one.
    async fn try_other_uris(&mut self, own: &Url) -> bool {
        let mut moved = own.clone();
        _ = moved.set_port(own.port().map(|it| it ^ 1));
        let is_refused = self.refuses(moved.into()).await;
        self.note(IssuerTrial::OtherPort, is_refused.map(|it| !it));
        let is_refused = self.refuses(FOREIGN.into()).await;
        self.note(IssuerTrial::OtherHost, is_refused);
        if is_refused == Some(true) {
            let is_refused = self.refuses(format!("{own}/other")).await;
            self.note(IssuerTrial::OtherPath, is_refused);
        }
        is_refused.is_some()
    }

    async fn refuses(&mut self, redirect_uri: String) -> Option<bool> {
        let mut client = self.grant.client.clone();
        client.oauth = client
            .oauth
            .set_redirect_uri(RedirectUrl::new(redirect_uri).ok()?);
        match visit(
            self.transport,
            &self.grant.plan,
            &client,
            &self.grant.scopes,
        )
        .await
        {
            Reception::SentBack(..) => Some(false),
            Reception::Refused => Some(true),
            Reception::Undecided => None,
        }
    }

    async fn ask_the_user(&mut self) -> Option<(Client, Approval)> {
        let Grant { plan, scopes, .. } = self.grant;
        let mut client = self.grant.client.clone();
        let callback = listen(self.settings, Some(&client)).await.ok()?;
        client.oauth = client.oauth.set_redirect_uri(callback.url.clone());
        let occasion = Occasion::Optional;
        let approval = approve(
            self.transport,
            plan,
            &client,
            scopes,
            occasion,
            callback,
            self.announce,
        );
        let approval = approval.await.ok()?;
        Some((client, approval))
    }

    async fn redeems(&mut self, client: &Client, code: &str, verifier: &str) -> Option<bool> {
        gives_a_token(
            self.transport,
            self.ledger,
            &self.grant.plan,
            client,
            (code, verifier),
        )
        .await
    }

    fn note(&mut self, trial: IssuerTrial, has_held: Option<bool>) {
        if let Some(has_held) = has_held {
            self.transport
                .log
                .see(SignInEvent::Tried { trial, has_held });
        }
    }
}
