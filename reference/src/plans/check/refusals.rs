//! What a check does when the server refuses its calls.

use coldconnect_golden::Check;
use serde_json::json;

use super::caller::{Caller, Stop};
use crate::findings::experiments;
use crate::findings::first_calls::FailedCall;
use crate::model::exchange::{Answer, Exchange};

impl Caller<'_, '_> {
    /// Where no call got through, finds out whether the credential still opens what it opened before.
    pub async fn explain_refusals(&mut self) -> Result<(), Stop> {
        let denied = self.record.failures.iter().find_map(FailedCall::refusal);
        let Some(denied) = denied.filter(|_| !self.record.has_run(Check::Result)) else {
            return Ok(());
        };
        let denied = denied.abridged();
        if denied.status == Some(402) {
            self.findings()
                .add([experiments::payment_for_every_call(&denied)]);
        } else if self.may_blame_the_credential() {
            let mut request = self.session.next_request("tools/list", json!({}));
            request.expects_refusal = true;
            let again = self.once(request).await?;
            if again.answer == Answer::Denied {
                return Err(self.lose_access(&again));
            }
            let draft =
                experiments::credential_refused(self.session.is_signed_in(), false, &denied);
            self.findings().add([draft]);
        }
        Ok(())
    }

    /// Whatever shut the check out has been named already, and explains every later refusal.
    fn may_blame_the_credential(&self) -> bool {
        self.has_a_credential() && !self.session.is_shut_out()
    }

    /// `refusal` answers a request that had worked before.
    pub fn lose_access(&mut self, refusal: &Exchange) -> Stop {
        if self.may_blame_the_credential()
            && refusal.is_denied_in_any_way()
            && refusal.status != Some(402)
        {
            let draft = experiments::credential_refused(self.session.is_signed_in(), true, refusal);
            self.findings().add([draft]);
        }
        Stop("The server began to refuse what it had served before.".into())
    }
}
