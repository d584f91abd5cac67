//! What a check has at each issuer. The session keeps it, so that it outlasts an interruption.

use serde_json::Value;

use super::client::Client;
use super::plan::Plan;

#[derive(Default)]
pub struct Ledger {
    pub accounts: Vec<Account>,
    /// The issuer and the thing that a request asks it for, until the reply has come.
    pub unanswered: Option<(String, &'static str)>,
    /// The sign-in whose token opened the server.
    pub worked: Option<Plan>,
}

/// One client at one issuer.
pub struct Account {
    pub plan: Plan,
    pub client: Client,
    /// Each with the name of its kind, the oldest first.
    pub tokens: Vec<(&'static str, String)>,
}

impl Ledger {
    /// The latest client that the check has registered at this issuer.
    pub fn registered_at(&self, issuer: &str) -> Option<&Client> {
        let at_it = self.accounts.iter().filter(|it| it.plan.issuer == issuer);
        at_it
            .map(|it| &it.client)
            .rfind(|it| it.registration.is_some())
    }

    pub fn account(&mut self, plan: &Plan, client: &Client) -> &mut Account {
        let is_it = |it: &Account| it.plan.issuer == plan.issuer && it.client.id() == client.id();
        let place = self.accounts.iter().position(is_it).unwrap_or_else(|| {
            self.accounts.push(Account {
                plan: plan.clone(),
                client: client.clone(),
                tokens: Vec::new(),
            });
            self.accounts.len() - 1
        });
        &mut self.accounts[place]
    }
}

impl Account {
    /// Record the tokens in a reply of the token endpoint.
    pub fn receive(&mut self, issued: &Value) {
        for kind in ["access_token", "refresh_token"] {
            if let Some(token) = issued[kind].as_str().filter(|it| !it.is_empty()) {
                self.tokens.retain(|(_, known)| known != token);
                self.tokens.push((kind, token.to_owned()));
            }
        }
    }
}
