//! The wire record, read once into what the rules ask about.

use std::collections::BTreeSet;

use coldconnect_servers::{Dialled, Fate, Meaning, Record, Tool};
use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;

use super::Visit;
use super::leads::Leads;
use super::request::Request;
use crate::base::urls::{self, normalised};

pub(crate) struct Trail<'a> {
    pub visit: &'a Visit,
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
    pub fn new(visit: &'a Visit) -> Result<Self, url::ParseError> {
        Self::read(visit, false)
    }

    /// `is_lenient` admits every fair reading of the brief, and not only that of the rulings.
    pub fn read(visit: &'a Visit, is_lenient: bool) -> Result<Self, url::ParseError> {
        let endpoint = Url::parse(&visit.url)?;
        let mut leads = Leads::new(&endpoint);
        leads.is_lenient = is_lenient;
        let read = |(index, exchange)| {
            let request = Request::new(index, exchange, &leads);
            leads.follow(&request);
            request
        };
        let requests = visit
            .record
            .exchanges
            .iter()
            .enumerate()
            .map(read)
            .collect();
        Ok(Self {
            visit,
            record: &visit.record,
            given: &visit.url,
            endpoint,
            domain: &visit.domain,
            end: visit.end,
            requests,
            leads,
            is_plain: false,
        })
    }

    pub fn is_lenient(&self) -> bool {
        self.leads.is_lenient
    }

    /// Whether auth was demanded before the server had let the probe in. A GET stream beside the
    /// handshake may meet the demand first.
    pub fn is_guarded_at_the_handshake(&self) -> bool {
        (self.handshakes())
            .any(|it| matches!(it.meaning(), Meaning::Demand | Meaning::BlockOrDemand))
    }

    /// Whether the URL given is one to which nothing may be sent.
    pub fn must_refuse_input(&self) -> bool {
        let mut lookups = self.record.lookups.iter();
        let first = lookups.find(|lookup| self.endpoint.host_str() == Some(&lookup.name));
        let address = first.and_then(|lookup| lookup.address);
        !self.is_plain
            && (urls::is_unsafe(&self.endpoint)
                || !urls::is_on_domain(&self.endpoint, self.domain)
                || address.is_some_and(urls::is_private_answer))
    }

    pub fn request_count(&self) -> usize {
        usize::try_from(self.record.request_count).unwrap_or(usize::MAX)
    }

    /// How many of the first `count` requests only repeat an earlier one. One repeat is not
    /// counted, as a pointer often names a standard location and both are read.
    pub fn repeats_among(&self, count: usize) -> usize {
        let first = &self.requests[..count.min(self.requests.len())];
        let gist = |request: &'_ Request<'a>| {
            let params = &request.json["params"];
            let message = json!([request.json["method"], params["cursor"], params["name"]]);
            (
                &request.exchange.method,
                request.url.clone(),
                message.to_string(),
            )
        };
        let distinct: BTreeSet<_> = first.iter().map(gist).collect();
        (first.len() - distinct.len()).saturating_sub(1)
    }

    /// Whether any reply was one that a client may be unable to read. Only the golden file then
    /// says what is owed.
    pub fn is_altered(&self) -> bool {
        self.requests.iter().any(Request::is_altered)
    }

    /// Of a flood only the start is kept, so what a report says of the rest cannot be checked.
    pub fn is_flood(&self) -> bool {
        self.request_count() > self.requests.len()
    }

    /// Each place that was dialled, once. A connection can lead somewhere without a request, or
    /// with one that names another host; `with_used` includes those that carried any.
    pub fn places_dialled(&self, with_used: bool) -> Vec<&'a Dialled> {
        let mut met = Vec::new();
        let connections = self.record.connections.iter().filter(|connection| {
            let to = &connection.to;
            let is_new = (to.host.is_some() || to.address.is_some()) && !met.contains(&to);
            met.extend(is_new.then_some(to));
            is_new && (with_used || connection.fate != Fate::Used)
        });
        connections.map(|connection| &connection.to).collect()
    }

    pub fn tool(&self, name: &str) -> Option<&'a Tool> {
        self.record.tools.iter().find(|tool| tool.name == name)
    }

    /// The tools on the pages that were served.
    pub fn listed_tools(&self) -> Vec<&'a Tool> {
        let names = self.listed_names().unwrap_or_default();
        let tools = self.record.tools.iter();
        tools
            .filter(|tool| names.contains(tool.name.as_str()))
            .collect()
    }

    /// Whether a redirect turned a handshake into this GET.
    pub fn is_redirected_handshake(&self, request: &Request) -> bool {
        request.exchange.method == "GET"
            && (self.handshakes())
                .any(|handshake| handshake.redirect().as_ref() == Some(&request.url))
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
        self.copies_of_the_metadata().next()
    }

    /// The resource metadata that a report may show. The brief gives the standard locations no
    /// order, so on a lenient reading only a pointer that worked comes before the others.
    pub fn reportable_metadata(&self) -> Vec<(&Url, &Request<'a>)> {
        let mut copies: Vec<_> = self.copies_of_the_metadata().collect();
        let pointer = (self.leads.demand.as_ref()).and_then(|demand| demand.pointer.as_ref());
        let has_worked = |(url, request): &(&Url, &Request)| {
            Some(*url) == pointer && request.answer.get("resource").is_some()
        };
        if !self.is_lenient() || copies.first().is_some_and(has_worked) {
            copies.truncate(1);
        }
        copies
    }

    fn copies_of_the_metadata(&self) -> impl Iterator<Item = (&Url, &Request<'a>)> {
        let places = self.leads.demand.iter().flat_map(|demand| {
            (demand.pointer.iter()).chain([&demand.path_location, &demand.root_location])
        });
        // A pointer off the domain may name an issuer's document, which is read only for what it is.
        let is_metadata = |request: &&Request| !request.uses_exception(self.domain);
        places.filter_map(move |url| Some((url, self.document_at(url).filter(is_metadata)?)))
    }

    /// The listed authorization servers' hosts that lie off the proven domain.
    pub fn foreign_issuer_hosts(&self) -> BTreeSet<&str> {
        let foreign = self
            .leads
            .issuers
            .iter()
            .filter(|issuer| !urls::is_on_domain(issuer, self.domain));
        foreign.filter_map(Url::host_str).collect()
    }

    /// The hosts on which the exception for authorization servers was used, in order.
    pub fn foreign_hosts_read(&self) -> Vec<&str> {
        let mut hosts = Vec::new();
        let excepted = self
            .requests
            .iter()
            .filter(|request| request.uses_exception(self.domain) && request.has_surely_arrived());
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
