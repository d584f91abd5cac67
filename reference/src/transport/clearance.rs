//! Whether a request may leave, and when: its pace, its scope and the budget.

use tokio::time::{Instant, sleep_until};

use super::http::Transport;
use super::pins::Lookup;
use crate::model::http::failure::Failure;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach, Refusal};
use crate::model::request_error::NoReply;
use crate::model::seen::Incident;

const MAX_ISSUER_HOSTS: usize = 2;

impl Transport {
    /// Holds a URL that the user's browser is to open to the guards of a request.
    pub async fn vet(&mut self, link: &Link) -> Result<(), NoReply> {
        if self.blocked {
            return Err(NoReply::AfterBlock);
        }
        let request = Request::get("text/html", StreamUntil::Headers);
        let deadline = Instant::now() + self.timeout.min(self.limits.duration);
        (self.admit(&request, link, Reach::SignIn, deadline).await).map(drop)
    }

    /// Whether an optional request would be let through.
    pub fn has_room(&self) -> bool {
        !self.blocked && self.shortage().is_none()
    }

    /// Waits for this request's turn, which counts against no timeout.
    pub async fn pace(&mut self, link: &Link, reach: Reach<'_>) -> Result<(), NoReply> {
        let is_allowed = self.stdio.is_some() || self.scope.check(&link.url, reach).is_ok();
        let would_leave = is_allowed && self.has_room();
        if let Some(pacer) = self.pacer.clone().filter(|_| would_leave) {
            let start = Instant::now();
            let is_admitted = pacer.admit(&link.url).await;
            self.visit_deadline += start.elapsed();
            self.waited += start.elapsed();
            if !is_admitted {
                return Err(self.give_up(link, "its host is left alone after a rate limit"));
            }
        }
        self.look_at_landings().await;
        if let Some(turn) = self
            .backoff
            .not_before
            .filter(|_| would_leave && !self.blocked)
        {
            let start = Instant::now();
            sleep_until(turn).await;
            self.waited += start.elapsed();
        }
        Ok(())
    }

    /// Applies the scope and the budget. A lookup that failed is an attempt, and so is passed on.
    pub async fn admit(
        &mut self,
        request: &Request,
        link: &Link,
        reach: Reach<'_>,
        deadline: Instant,
    ) -> Result<Option<Failure>, NoReply> {
        if let Err(refusal) = self.scope.check(&link.url, reach)
            && self.stdio.is_none()
        {
            // A private address is the graver fault, and only a lookup shows it.
            let may_hide_worse = matches!(refusal, Refusal::Insecure | Refusal::OffDomain)
                && !matches!(reach, Reach::Endpoint);
            if may_hide_worse
                && let Some(Lookup::Private(ip, _)) = self.look_up(link, deadline).await
            {
                return Err(self.refuse(request, link, Refusal::PrivateAddress(ip)));
            }
            return Err(self.refuse(request, link, refusal));
        }
        if let Some(shortage) = self.shortage() {
            return Err(self.give_up(link, shortage));
        }
        if self.stdio.is_some() {
            return Ok(None);
        }
        let failed_lookup = match self.look_up(link, deadline).await {
            Some(Lookup::Private(ip, _)) if !self.scope.trusts(&link.url) => {
                return Err(self.refuse(request, link, Refusal::PrivateAddress(ip)));
            }
            Some(Lookup::Failed(failure)) => Some(failure),
            _ => None,
        };
        let is_counted = !matches!(reach, Reach::SignIn) && !self.scope.trusts(&link.url);
        if is_counted && !self.scope.contains(&link.url) {
            let host = link.url.host_str().unwrap_or_default();
            if self.issuer_hosts.len() == MAX_ISSUER_HOSTS && !self.issuer_hosts.contains(host) {
                return Err(self.give_up(link, "only two hosts off the proven domain may be read"));
            }
            self.issuer_hosts.insert(host.to_owned());
        }
        Ok(failed_lookup)
    }

    async fn look_up(&self, link: &Link, deadline: Instant) -> Option<Lookup> {
        let (_, pins) = self.clients.towards(&link.url);
        Some(pins?.look_up(link.url.domain()?, deadline).await)
    }

    /// Lets a check tidy up, though its budget or its time is spent. A block still holds.
    pub fn make_room(&mut self, requests: usize, time: std::time::Duration) {
        self.limits.requests = self.limits.requests.max(self.spent + requests);
        self.limits.attempts = self.limits.attempts.max(self.log.requests.len() + requests);
        self.visit_deadline = self.visit_deadline.max(Instant::now() + time);
    }

    pub fn shortage(&self) -> Option<&'static str> {
        if self.spent >= self.limits.requests || self.log.requests.len() >= self.limits.attempts {
            Some("the budget of requests is spent")
        } else if Instant::now() >= self.visit_deadline {
            Some("the visit's time is up")
        } else {
            None
        }
    }

    fn refuse(&mut self, request: &Request, link: &Link, refusal: Refusal) -> NoReply {
        let (url, is_a_document) = (link.written.clone(), request.rpc.is_none());
        self.log.see(Incident::Refused {
            url,
            refusal,
            is_a_document,
        });
        NoReply::Refused(refusal)
    }

    fn give_up(&mut self, link: &Link, shortage: &'static str) -> NoReply {
        let url = link.written.clone();
        self.log.see(Incident::LeftUnread { url, shortage });
        NoReply::Exhausted(shortage)
    }
}
