//! Whether the server still works after a request, and what to say if it does not.

use std::time::Duration;

use serde_json::json;

use super::caller::{Caller, Stop, greeting};
use crate::findings::experiments;
use crate::findings::experiments::{Recovery, Suspect};
use crate::model::exchange::{Answer, Exchange};
use crate::model::http::request::Request;

/// Lets a passing fault pass, and a supervisor start the server again.
const BREATH: Duration = Duration::from_secs(1);

impl Caller<'_, '_> {
    /// False where the server had to be reached anew, which has its finding.
    pub async fn has_survived(&mut self) -> Result<bool, Stop> {
        // What is still on its way may be what ends the server.
        self.drop_the_rest().await;
        if self.revive().await? {
            return Ok(false);
        }
        let first = self.sign_of_life().await?;
        if self.revive().await? {
            return Ok(false);
        }
        // The call that worked now gets the very error that another tool got.
        let is_shut = matches!(first.answer, Answer::Refusal(_))
            && (self.refusals.get(&first.quote())).is_some_and(|tool| {
                (self.control.as_ref()).is_some_and(|(control, _)| control.name != *tool)
            });
        if self.control.is_some() && (is_shut || first.is_denied_in_any_way()) {
            return Err(self.lose_access(&first));
        }
        if is_alive(&first) {
            return Ok(true);
        }
        let was_down = first.answer == Answer::Unreachable;
        if first.answer == Answer::SessionGone {
            // With sessions that get lost anyway, this one's loss says nothing of the request.
            if self.lost_sessions > 0 || self.suspect.bad_input.is_none() {
                return self.lose_session(&first).await.map(|()| true);
            }
        } else {
            tokio::time::sleep(BREATH).await;
            if is_alive(&self.sign_of_life().await?) {
                if was_down {
                    self.report_death(&first, Recovery::ByItself);
                }
                return Ok(!was_down);
            }
        }

        let mut request = greeting(self.session);
        (request.expects_refusal, request.patience) = (true, Some(self.patience()));
        if self.greet(request).await?.result().is_none() {
            self.report_death(&first, Recovery::None);
            return Err(Stop("The server stopped answering.".into()));
        }
        if !(self.reopen().await && is_alive(&self.sign_of_life().await?)) {
            self.report_death(&first, Recovery::OnlyItsHandshake);
            return Err(Stop("The server's tools stopped working.".into()));
        }
        self.report_death(&first, Recovery::InANewSession);
        Ok(false)
    }

    pub async fn sign_of_life(&mut self) -> Result<Exchange, Stop> {
        let request = self.control_request();
        let exchange = self.once(request).await?;
        // A process may end just after it has answered, and then this call is the one before.
        if self.session.is_of_a_command() && exchange.result().is_some() {
            self.suspect = Suspect {
                request: Some(exchange.request),
                tool: self.control.as_ref().map(|(tool, _)| tool.name.clone()),
                what: "A request that had worked".into(),
                ..Suspect::default()
            };
        }
        Ok(exchange)
    }

    /// One that has worked before.
    pub fn control_request(&mut self) -> Request {
        let mut request = match &self.control {
            Some((tool, arguments)) => self.session.call_request(tool, arguments),
            None if self.session.is_stateless() => greeting(self.session),
            None => self.session.next_request("tools/list", json!({})),
        };
        request.patience = Some(self.patience());
        request
    }

    fn report_death(&mut self, failed: &Exchange, recovery: Recovery) {
        let draft = experiments::server_died(&self.suspect, failed, recovery);
        self.findings().add([draft]);
    }
}

fn is_alive(exchange: &Exchange) -> bool {
    !exchange.is_a_breakdown() && exchange.answer != Answer::SessionGone
}
