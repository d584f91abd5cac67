//! Whether the server still works after a request, and what to say if it does not.

use std::time::Duration;

use coldconnect_golden::{Code, Severity};
use serde_json::json;

use super::caller::{Caller, Stop, call_request, greeting};
use super::exchange::{Answer, Exchange};

/// Lets a passing fault pass, and a supervisor start the server again.
const BREATH: Duration = Duration::from_secs(1);

impl Caller<'_, '_> {
    /// False where the server had to be reached anew, which has its finding.
    pub async fn has_survived(&mut self) -> Result<bool, Stop> {
        let first = self.sign_of_life().await?;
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
            if self.lost_sessions > 0 || !self.suspect.was_bad_input {
                return self.lose_session(&first).await.map(|()| true);
            }
        } else {
            tokio::time::sleep(BREATH).await;
            if is_alive(&self.sign_of_life().await?) {
                if was_down {
                    self.report_death(&first, Severity::High, "It was back a second later.");
                }
                return Ok(!was_down);
            }
        }

        let mut request = greeting(self.session);
        (request.expects_refusal, request.patience) = (true, Some(self.patience()));
        if self.once(&request).await?.result().is_none() {
            self.report_death(&first, Severity::High, "A new handshake failed too.");
            return Err(Stop("The server stopped answering.".into()));
        }
        if !(self.reopen().await && is_alive(&self.sign_of_life().await?)) {
            let then = "It still takes a handshake, but the call fails in a new session too.";
            self.report_death(&first, Severity::Medium, then);
            return Err(Stop("The server's tools stopped working.".into()));
        }
        let severity = if was_down {
            Severity::High
        } else {
            Severity::Medium
        };
        self.report_death(&first, severity, "Only a new session worked again.");
        Ok(false)
    }

    pub async fn sign_of_life(&mut self) -> Result<Exchange, Stop> {
        let mut request = match &self.control {
            Some((tool, arguments)) => call_request(self.session, tool, arguments),
            None if self.session.is_stateless() => greeting(self.session),
            None => self.session.next_request("tools/list", json!({})),
        };
        request.patience = Some(self.patience());
        self.once(&request).await
    }

    fn report_death(&mut self, failed: &Exchange, severity: Severity, then: &str) {
        let suspect = self.suspect.clone();
        let what = match suspect.what.as_str() {
            "" => "tools/list",
            what => what,
        };
        let note = format!(
            "{what} was the last request before the server stopped working: one that had worked before then {}. {then}",
            failed.how
        );
        let journal = self.journal();
        let entry = match &suspect.tool {
            Some(tool) => journal.find_in_tool(Code::ServerDied, tool, note, &[]),
            None => journal.find_about(Code::ServerDied, what, note, &[]),
        };
        entry.severity(severity);
        if !suspect.what.is_empty() {
            entry.at(suspect.request);
        }
    }
}

fn is_alive(exchange: &Exchange) -> bool {
    !exchange.is_a_breakdown() && exchange.answer != Answer::SessionGone
}
