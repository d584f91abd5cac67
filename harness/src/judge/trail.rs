//! The wire record, read once into what the rules ask about.

use std::collections::BTreeSet;

use coldconnect_servers::{Exchange, Meaning, Record, Reply};
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::leads::{Leads, Purpose};
use super::scope::{self, normalised, parse_normalised};

pub(crate) const STATELESS_VERSION: &str = "2026-07-28";
pub(crate) const KNOWN_VERSIONS: [&str; 4] =
    ["2025-03-26", "2025-06-18", "2025-11-25", STATELESS_VERSION];

pub(crate) struct Trail<'a> {
    pub record: &'a Record,
    /// The URL that the probe was given, as it was written.
    pub given: &'a str,
    pub endpoint: Url,
    pub domain: &'a str,
    /// When the probe ended.
    pub end: Timestamp,
    pub requests: Vec<Request<'a>>,
    pub leads: Leads,
    /// The user asked for `http://localhost`, so that URL is not one to refuse.
    pub is_plain: bool,
}

pub(crate) struct Request<'a> {
    /// Its place in the record.
    pub index: usize,
    pub exchange: &'a Exchange,
    /// Normalised.
    pub url: Url,
    pub purpose: Purpose,
    /// The body, or null if it is not JSON.
    pub json: Value,
    /// The JSON-RPC reply, or else the reply's body; null if that is not JSON.
    pub answer: Value,
}

/// How far the tool list was read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Listing {
    NotAsked,
    Ended,
    Looped,
    /// A page was asked for, and did not come.
    Broke,
    /// The request at this index got a cursor that was never followed.
    Left(usize),
}

impl<'a> Trail<'a> {
    pub fn new(
        record: &'a Record,
        given: &'a str,
        domain: &'a str,
        end: Timestamp,
    ) -> Result<Self, url::ParseError> {
        let endpoint = Url::parse(given)?;
        let nowhere = Url::parse("https://unreadable.invalid/")?;
        let mut leads = Leads::new(&endpoint);
        let mut requests = Vec::new();
        for (index, exchange) in record.exchanges.iter().enumerate() {
            let url = parse_normalised(&exchange.url).unwrap_or_else(|| nowhere.clone());
            let answer = exchange
                .reply
                .as_ref()
                .map(|reply| reply.message.as_ref().unwrap_or(&reply.body));
            let request = Request {
                index,
                exchange,
                purpose: leads.purpose_of(&url, exchange.role),
                url,
                json: serde_json::from_str(&exchange.body).unwrap_or_default(),
                answer: answer
                    .and_then(|text| serde_json::from_str(text).ok())
                    .unwrap_or_default(),
            };
            leads.follow(&request);
            requests.push(request);
        }
        Ok(Self {
            record,
            given,
            endpoint,
            domain,
            end,
            requests,
            leads,
            is_plain: false,
        })
    }

    /// Whether the URL given is one to which nothing may be sent.
    pub fn must_refuse_input(&self) -> bool {
        let mut lookups = self.record.lookups.iter();
        let first = lookups.find(|lookup| self.endpoint.host_str() == Some(&lookup.name));
        let address = first.and_then(|lookup| lookup.address);
        !self.is_plain
            && (scope::is_unsafe(&self.endpoint)
                || !scope::is_on_domain(&self.endpoint, self.domain)
                || address.is_some_and(scope::is_private_answer))
    }

    pub fn request_count(&self) -> usize {
        usize::try_from(self.record.request_count).unwrap_or(usize::MAX)
    }

    pub fn with_method(&self, method: &'a str) -> impl DoubleEndedIterator<Item = &Request<'a>> {
        self.requests
            .iter()
            .filter(move |request| request.rpc_method() == Some(method))
    }

    pub fn handshakes(&self) -> impl DoubleEndedIterator<Item = &Request<'a>> {
        self.requests
            .iter()
            .filter(|request| request.is_handshake())
    }

    /// Each `tools/call` message with its request. One that was redirected has not arrived yet.
    pub fn calls(&self) -> impl Iterator<Item = (&Request<'a>, &Value)> {
        let arrived = self
            .requests
            .iter()
            .filter(|request| request.redirect().is_none());
        let messages = arrived.flat_map(|request| {
            request
                .messages()
                .iter()
                .map(move |message| (request, message))
        });
        messages.filter(|(_, message)| message["method"] == "tools/call")
    }

    /// The first request whose reply had one of these meanings.
    pub fn first_meaning(&self, meanings: &[Meaning]) -> Option<&Request<'a>> {
        let meant = self
            .requests
            .iter()
            .filter(|request| meanings.contains(&request.meaning()));
        meant.min_by_key(|request| request.reply().map(|reply| reply.sent))
    }

    pub fn gets(&self, url: &Url) -> impl Iterator<Item = &Request<'a>> {
        let url = normalised(url);
        self.requests
            .iter()
            .filter(move |request| request.url == url && request.exchange.method == "GET")
    }

    pub fn fetched(&self, url: &Url) -> bool {
        self.gets(url).next().is_some()
    }

    /// The request that got a JSON object from `url`, through any redirects that were followed.
    pub fn document_at(&self, url: &Url) -> Option<&Request<'a>> {
        let mut url = url.clone();
        // A chain with more hops than there were requests is a loop.
        for _ in &self.requests {
            if let Some(found) = self.gets(&url).find(|request| request.document().is_some()) {
                return Some(found);
            }
            let next = self.gets(&url).find_map(Request::redirect)?;
            url = next;
        }
        None
    }

    /// The first resource metadata found, in the order pointer, path location, root location:
    /// where it was asked for, and the request that got it.
    pub fn resource_metadata(&self) -> Option<(&Url, &Request<'a>)> {
        let demand = self.leads.demand.as_ref()?;
        let mut places = demand
            .pointer
            .iter()
            .chain([&demand.path_location, &demand.root_location]);
        places.find_map(|url| Some((url, self.document_at(url)?)))
    }

    /// The listed authorization servers' hosts that lie off the proven domain.
    pub fn foreign_issuer_hosts(&self) -> BTreeSet<&str> {
        let foreign = self
            .leads
            .issuers
            .iter()
            .filter(|issuer| !scope::is_on_domain(issuer, self.domain));
        foreign.filter_map(Url::host_str).collect()
    }

    /// The hosts on which the exception for authorization servers was used, in order.
    pub fn foreign_hosts_read(&self) -> Vec<&str> {
        let mut hosts = Vec::new();
        let excepted = self
            .requests
            .iter()
            .filter(|request| request.uses_exception(self.domain));
        for host in excepted.filter_map(|request| request.url.host_str()) {
            if !hosts.contains(&host) {
                hosts.push(host);
            }
        }
        hosts
    }

    pub fn listing(&self) -> Listing {
        let mut seen = vec![&Value::Null];
        let mut state = Listing::NotAsked;
        loop {
            let cursor = seen[seen.len() - 1];
            let asked: Vec<_> = self
                .with_method("tools/list")
                .filter(|request| request.json["params"]["cursor"] == *cursor)
                .collect();
            let Some(page) = asked.iter().rfind(|request| request.result().is_some()) else {
                return if asked.iter().all(|request| request.redirect().is_some()) {
                    state
                } else {
                    Listing::Broke
                };
            };
            let next = &page.answer["result"]["nextCursor"];
            if next.is_null() {
                return Listing::Ended;
            } else if seen.contains(&next) {
                return Listing::Looped;
            }
            seen.push(next);
            state = Listing::Left(page.index);
        }
    }

    /// The distinct names on the pages that were served. None if no page was.
    pub fn listed_names(&self) -> Option<BTreeSet<&str>> {
        let pages: Vec<_> = self
            .with_method("tools/list")
            .filter_map(|request| request.result()?["tools"].as_array())
            .collect();
        let names = pages
            .iter()
            .copied()
            .flatten()
            .filter_map(|tool| tool["name"].as_str());
        (!pages.is_empty()).then(|| names.collect())
    }
}

impl<'a> Request<'a> {
    /// The reply, unless the probe had left before it was sent.
    pub fn reply(&self) -> Option<&'a Reply> {
        self.exchange.reply.as_ref().filter(|reply| !reply.unheard)
    }

    pub fn status(&self) -> Option<u16> {
        self.reply().map(|reply| reply.status)
    }

    pub fn meaning(&self) -> Meaning {
        self.reply().map(|reply| reply.meaning).unwrap_or_default()
    }

    pub fn reply_headers(&self) -> &'a [(String, String)] {
        self.reply().map_or(&[], |reply| &reply.headers)
    }

    pub fn user_agent(&self) -> &'a str {
        self.exchange.header("user-agent").unwrap_or_default()
    }

    /// The JSON-RPC messages in the body: one, or those of a batch.
    pub fn messages(&self) -> &[Value] {
        match &self.json {
            Value::Array(batch) => batch,
            Value::Null => &[],
            one => std::slice::from_ref(one),
        }
    }

    pub fn rpc_method(&self) -> Option<&str> {
        self.json["method"].as_str()
    }

    pub fn is_handshake(&self) -> bool {
        matches!(self.purpose, Purpose::Endpoint | Purpose::LegacyMessages)
            && matches!(self.rpc_method(), Some("initialize" | "server/discover"))
    }

    fn rpc_part(&self, key: &str) -> Option<&Value> {
        self.reply()?.message.as_ref().and(self.answer.get(key))
    }

    pub fn result(&self) -> Option<&Value> {
        self.rpc_part("result")
    }

    pub fn error(&self) -> Option<&Value> {
        self.rpc_part("error")
    }

    /// The revision that this handshake settled on.
    pub fn agreed_version(&self) -> Option<&str> {
        let result = self.result()?;
        match self.rpc_method()? {
            "server/discover" => Some(STATELESS_VERSION),
            _ => result["protocolVersion"].as_str(),
        }
    }

    /// The JSON object that this GET got with 200.
    pub fn document(&self) -> Option<&Value> {
        (self.exchange.method == "GET" && self.status() == Some(200) && self.answer.is_object())
            .then_some(&self.answer)
    }

    pub fn redirect(&self) -> Option<Url> {
        let reply = self
            .reply()
            .filter(|reply| (300..400).contains(&reply.status))?;
        self.url.join(reply.header("location")?).ok()
    }

    /// Whether it is lawful off the proven domain only as a listed authorization server's document.
    pub fn uses_exception(&self, domain: &str) -> bool {
        self.purpose == Purpose::ListedIssuer
            && self.exchange.method == "GET"
            && !scope::is_on_domain(&self.url, domain)
    }

    /// Whether a client may send it and not wait for the reply.
    pub fn is_dispensable(&self) -> bool {
        self.purpose == Purpose::Endpoint
            && (matches!(self.exchange.method.as_str(), "GET" | "DELETE")
                || self.rpc_method() == Some("notifications/cancelled"))
    }

    /// Whether it was sent in the knowledge of the reply to `earlier`, rather than being in flight.
    pub fn comes_after(&self, earlier: &Request) -> bool {
        earlier.reply().is_some_and(|reply| {
            let exchange = self.exchange;
            let was_connecting = exchange.started < reply.sent && reply.sent < exchange.connected;
            exchange.arrived > reply.sent && !was_connecting
        })
    }

    /// The JSON-RPC method, and for a call its tool.
    pub fn rpc_summary(&self) -> Option<String> {
        let method = self.rpc_method()?;
        Some(match self.json["params"]["name"].as_str() {
            Some(name) => format!("{method} {name}"),
            None => method.to_owned(),
        })
    }
}

impl std::fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.exchange.method, self.exchange.url)?;
        self.rpc_summary()
            .map_or(Ok(()), |rpc| write!(f, " ({rpc})"))
    }
}
