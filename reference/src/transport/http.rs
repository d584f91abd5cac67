//! The one way out to the network. It keeps the scope and the budget, logs every attempt, and shuts
//! after a block, so that no step can break those rules by forgetting them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use url::Url;

use super::ahead::Flight;
use super::backoff::Backoff;
use super::body::Rest;
use super::client::Clients;
use super::credentials::Credentials;
use super::limits::Limits;
use super::stdio::Stdio;
use super::stdio::program::Pending;
use crate::model::error::Error;
use crate::model::http::failure::Failure;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach, Refusal, Scope};
use crate::model::json;
use crate::model::log::Log;
use crate::model::options::{Options, Pacer};
use crate::model::request_error::NoReply;
use crate::model::secrets::masked_url;

pub struct Transport {
    pub log: Log,
    pub credentials: Credentials,
    /// With this, every request goes to a process, and none to the network.
    pub stdio: Option<Stdio>,
    /// Whether the JSON of replies may still be in use, and so counts against the bound on memory.
    pub keeps_replies: bool,
    pub(super) limits: Limits,
    pub(super) pacer: Option<Arc<dyn Pacer>>,
    pub(super) clients: Clients,
    pub(super) scope: Scope,
    pub(super) timeout: Duration,
    pub(super) visit_deadline: Instant,
    pub(super) spent: usize,
    pub(super) issuer_hosts: HashSet<String>,
    pub(super) blocked: bool,
    pub(super) backoff: Backoff,
    pub(super) has_called_a_tool: bool,
    /// How long requests have waited for their turn.
    pub waited: Duration,
    /// The weight of the JSON that was read. Any of it may still be in use.
    pub(super) weight: usize,
    /// The streams that wait for an answer, by their places in the log.
    pub(super) paused: HashMap<usize, Rest>,
    /// The requests that were sent ahead, by their places in the log.
    pub(super) flights: BTreeMap<usize, Flight>,
}

/// What came of a request, before the transport has looked at it.
pub(super) struct Landing {
    /// Its place in the log.
    place: usize,
    left_at: Instant,
    pub took: Duration,
    result: Result<(Reply, Option<Rest>), Failure>,
}

impl Transport {
    /// A probe's transport, and the endpoint that the options name.
    pub fn open(options: &Options) -> Result<(Self, Link), Error> {
        Self::under(Limits::of_a_probe(options.timeout), options)
    }

    pub fn under(limits: Limits, options: &Options) -> Result<(Self, Link), Error> {
        let endpoint = Link::parse(&options.url).map_err(|reason| Error::Url {
            url: masked_url(&options.url),
            reason: reason.to_string(),
        })?;
        let mut scope = Scope::new(options.domain.as_deref(), &endpoint.url)?;
        if let Some(hosts) = &limits.trusted_hosts {
            scope.trust(&endpoint.url, hosts)?;
        }
        let transport = Self {
            log: Log::default(),
            credentials: Credentials::owned_by(&endpoint),
            stdio: None,
            keeps_replies: true,
            pacer: options.pacer.clone(),
            clients: Clients::new(&options.user_agent, limits.is_the_owners())?,
            scope,
            timeout: options.timeout,
            visit_deadline: Instant::now() + limits.duration,
            limits,
            spent: 0,
            issuer_hosts: HashSet::new(),
            blocked: false,
            backoff: Backoff::default(),
            has_called_a_tool: false,
            waited: Duration::ZERO,
            weight: 0,
            paused: HashMap::new(),
            flights: BTreeMap::new(),
        };
        Ok((transport, endpoint))
    }

    pub fn spent(&self) -> usize {
        self.spent
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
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
        let mut ahead = self.collect(request, link).await;
        loop {
            let ending = match ahead.take() {
                Some(ending) => ending,
                None => {
                    let room = self.room();
                    let (_, journey) = self.depart(request, link, reach, room).await?;
                    self.arrive(request, link, journey.await)
                }
            };
            if !matches!(ending, Err(NoReply::Blocked(_))) || self.blocked {
                return ending;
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
        if let Some(mut rest) = self.paused.remove(&reply.request) {
            reply.read_body(&mut rest, self.room()).await;
            self.paused
                .extend(reply.is_paused.then_some((reply.request, rest)));
        }
        self.credentials.scrubber.scrub(&mut reply);
        self.log.return_to(reply.request);
        self.inspect(request, reply, link, Instant::now())
    }

    /// How much the JSON of the next reply may weigh.
    pub(super) fn room(&self) -> usize {
        json::MAX_WEIGHT.saturating_sub(self.weight)
    }

    /// Clears and logs a request. Gives its place in the log, and what sends it and reads its reply.
    pub(super) async fn depart(
        &mut self,
        request: &Request,
        link: &Link,
        reach: Reach<'_>,
        room: usize,
    ) -> Result<(usize, impl Future<Output = Landing> + use<>), NoReply> {
        self.pace(link, reach).await?;
        if self.blocked {
            return Err(NoReply::AfterBlock);
        }
        let left_at = Instant::now();
        let wait = (self.timeout.min(request.patience.unwrap_or(Duration::MAX)))
            .min(self.visit_deadline.saturating_duration_since(left_at));
        let failed_lookup = self.admit(request, link, reach, left_at + wait).await?;
        let place = self.record(request, link);
        self.spent += 1;
        let exchange: Pending<_> = match &mut self.stdio {
            Some(stdio) => {
                let sent = stdio.send(request, place, wait).await;
                Box::pin(async { Ok((sent?.await?, None)) })
            }
            None => {
                let exchange = self.over_http(request, link, (left_at + wait, wait), room);
                Box::pin(async {
                    failed_lookup.map_or(Ok(()), Err)?;
                    exchange.await
                })
            }
        };
        Ok((place, async move {
            let result = exchange.await;
            Landing {
                place,
                left_at,
                took: left_at.elapsed(),
                result,
            }
        }))
    }

    fn over_http(
        &self,
        request: &Request,
        link: &Link,
        (deadline, wait): (Instant, Duration),
        room: usize,
    ) -> impl Future<Output = Result<(Reply, Option<Rest>), Failure>> + use<> {
        let mut builder = (self.clients.towards(&link.url).0)
            .request(request.method.clone(), link.url.clone())
            .headers(request.headers.clone());
        if request.is_signed {
            builder = builder.headers(self.credentials.towards(&link.url));
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let until = (request.until, request.lingers);
        async move {
            let response = timeout_at(deadline, builder.send()).await;
            let response = response.map_err(|_| Failure::Timeout(wait))??;
            let (mut reply, mut rest) = Reply::from_head(response, until, deadline, wait);
            if let Some(rest) = &mut rest {
                reply.read_body(rest, room).await;
            }
            let rest = rest.filter(|_| reply.is_paused);
            Ok((reply, rest))
        }
    }

    /// Makes the request the latest, and logs its reply.
    pub(super) fn arrive(
        &mut self,
        request: &Request,
        link: &Link,
        Landing {
            place,
            left_at,
            took,
            result,
        }: Landing,
    ) -> Result<Reply, NoReply> {
        self.log.return_to(place);
        if let Some(stdio) = &mut self.stdio {
            if request.rpc == Some("initialize") {
                stdio.after_a_handshake(result.as_ref().map(|it| &it.0));
            }
            stdio.tell(&mut self.log);
        }
        let (mut reply, rest) = result.map_err(|failure| {
            self.spent -= usize::from(failure.is_before_http());
            if !request.only_listens() {
                self.log.error(failure.to_string());
            }
            NoReply::Failed(failure)
        })?;
        (reply.request, reply.arrival.took) = (place, took);
        self.paused.extend(rest.map(|it| (place, it)));
        if request.asks_for_secrets {
            self.credentials.scrubber.learn_from(&mut reply);
        }
        self.credentials.scrubber.scrub(&mut reply);
        self.log.answer(place, reply.evidence());
        self.note_the_wait(request, &reply);
        self.inspect(request, reply, link, left_at)
    }
}
