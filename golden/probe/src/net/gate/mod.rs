//! The one way out to the network. It keeps the scope and the budget, logs every attempt, and shuts
//! after a block, so that no step can break those rules by forgetting them.

mod clearance;
mod record;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use url::Url;

use super::backoff::Backoff;
use super::client::Clients;
use super::credentials::Credentials;
use super::failure::Failure;
use super::json;
use super::pacer::Pacer;
use super::reply::Reply;
use super::request::Request;
use super::scope::{Link, Reach, Refusal, Scope};
use super::terms::Terms;
use crate::journal::Journal;
use crate::journal::secrets::masked_url;
use crate::sign_in::Ledger;
use crate::{Error, Options};

/// Why there is no reply to work with. All but `Failed` already have their finding.
#[derive(Debug, thiserror::Error)]
pub enum NoReply {
    #[error("not requested: {0}")]
    Refused(Refusal),
    #[error("not requested: {0}")]
    Exhausted(&'static str),
    /// This request was turned away, with this reply.
    #[error("turned away by a firewall or a rate limit")]
    Blocked(Box<Reply>),
    #[error("not requested: an earlier request was blocked")]
    AfterBlock,
    #[error("redirected to nowhere")]
    BadRedirect,
    #[error("redirected to a sign-in page")]
    Walled,
    #[error(transparent)]
    Failed(Failure),
}

pub struct Gate {
    pub journal: Journal,
    pub credentials: Credentials,
    pub ledger: Ledger,
    /// Whether the JSON of replies may still be in use, and so counts against the bound on memory.
    pub keeps_replies: bool,
    terms: Terms,
    pacer: Option<Arc<dyn Pacer>>,
    clients: Clients,
    scope: Scope,
    timeout: Duration,
    visit_deadline: Instant,
    spent: usize,
    issuer_hosts: HashSet<String>,
    blocked: bool,
    backoff: Backoff,
    has_called_a_tool: bool,
    /// How long requests have waited for their turn.
    pub waited: Duration,
    /// The weight of the JSON that was read. Any of it may still be in use.
    weight: usize,
}

impl Gate {
    /// A probe's gate, and the endpoint that the options name.
    pub fn open(options: &Options) -> Result<(Self, Link), Error> {
        Self::under(Terms::of_a_probe(options.timeout), options)
    }

    pub fn under(terms: Terms, options: &Options) -> Result<(Self, Link), Error> {
        let endpoint = Link::parse(&options.url).map_err(|reason| Error::Url {
            url: masked_url(&options.url),
            reason: reason.to_string(),
        })?;
        let mut scope = Scope::new(options.domain.as_deref(), &endpoint.url)?;
        if let Some(hosts) = &terms.trusted_hosts {
            scope.trust(&endpoint.url, hosts)?;
        }
        let gate = Self {
            journal: Journal::default(),
            credentials: Credentials::owned_by(&endpoint),
            ledger: Ledger::default(),
            keeps_replies: true,
            pacer: options.pacer.clone(),
            clients: Clients::new(&options.user_agent, terms.is_the_owners())?,
            scope,
            timeout: options.timeout,
            visit_deadline: Instant::now() + terms.duration,
            terms,
            spent: 0,
            issuer_hosts: HashSet::new(),
            blocked: false,
            backoff: Backoff::default(),
            has_called_a_tool: false,
            waited: Duration::ZERO,
            weight: 0,
        };
        Ok((gate, endpoint))
    }

    pub fn spent(&self) -> usize {
        self.spent
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked
    }

    pub fn is_in_scope(&self, link: &Link) -> bool {
        self.scope.check(&link.url, Reach::Domain) != Err(Refusal::OffDomain)
    }

    /// Whether the server's owner has named the URL's origin or its host.
    pub fn trusts(&self, url: &Url) -> bool {
        self.scope.trusts(url)
    }

    /// Why no request would go there, as far as the URL's text tells.
    pub fn refusal(&self, link: &Link, reach: Reach) -> Option<Refusal> {
        self.scope.check(&link.url, reach).err()
    }

    /// Sends one request, and follows no redirect. A tester sends it again after a rate limit.
    pub async fn send(
        &mut self,
        request: &Request,
        link: &Link,
        reach: Reach<'_>,
    ) -> Result<Reply, NoReply> {
        loop {
            match self.send_once(request, link, reach).await {
                Err(NoReply::Blocked(_)) if !self.blocked => {}
                ending => return ending,
            }
        }
    }

    /// For a rate limit that only the words of an error tell of.
    pub fn back_off(&mut self, wait: Duration) {
        self.backoff.wait(Some(wait));
    }

    /// Goes on with a stream that has paused, whose request then is the latest again.
    pub async fn read_on(
        &mut self,
        request: &Request,
        mut reply: Reply,
        link: &Link,
    ) -> Result<Reply, NoReply> {
        reply.read_body(self.room()).await;
        self.credentials.scrubber.scrub(&mut reply);
        self.journal.return_to(reply.request);
        self.inspect(request, reply, link)
    }

    fn room(&self) -> usize {
        json::MAX_WEIGHT.saturating_sub(self.weight)
    }

    async fn send_once(
        &mut self,
        request: &Request,
        link: &Link,
        reach: Reach<'_>,
    ) -> Result<Reply, NoReply> {
        if self.blocked {
            return Err(NoReply::AfterBlock);
        }
        self.pace(link, reach).await?;
        let now = Instant::now();
        let wait = (self.timeout.min(request.patience.unwrap_or(Duration::MAX)))
            .min(self.visit_deadline.saturating_duration_since(now));
        let deadline = now + wait;
        let failed_lookup = self.admit(request, link, reach, deadline).await?;

        let time = format!("{:.3}", jiff::Timestamp::now());
        let mut result = match failed_lookup {
            Some(failure) => Err(failure),
            None => self.exchange(request, link, deadline, wait).await,
        };
        if let Ok(reply) = &mut result {
            if request.asks_for_secrets {
                self.credentials.scrubber.learn_from(reply);
            }
            self.credentials.scrubber.scrub(reply);
        }
        self.log(request, link, time, result.as_ref().ok());
        if !result.as_ref().is_err_and(Failure::is_before_http) {
            self.spent += 1;
        }
        match result {
            Ok(reply) => {
                self.note_the_wait(request, &reply, now.elapsed());
                self.inspect(request, reply, link)
            }
            Err(failure) => {
                self.journal.error(failure.to_string());
                Err(NoReply::Failed(failure))
            }
        }
    }

    async fn exchange(
        &self,
        request: &Request,
        link: &Link,
        deadline: Instant,
        wait: Duration,
    ) -> Result<Reply, Failure> {
        let mut builder = (self.clients.towards(&link.url).0)
            .request(request.method.clone(), link.url.clone())
            .headers(request.headers.clone());
        if request.is_signed {
            builder = builder.headers(self.credentials.towards(&link.url));
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let response = timeout_at(deadline, builder.send())
            .await
            .map_err(|_| Failure::Timeout(wait))??;
        let mut reply = Reply::from_head(response, request.until, deadline, wait);
        reply.request = self.journal.requests.len();
        reply.read_body(self.room()).await;
        Ok(reply)
    }
}
