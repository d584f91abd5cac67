//! One exchange of the wire record, read as HTTP and as JSON-RPC.

use coldconnect_servers::{Exchange, Meaning, Reply, Revision};
use serde_json::Value;
use url::Url;

use super::leads::{Leads, Purpose};
use super::secrets::{self, Secret};
use crate::base::urls;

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
    /// Its number in a report's log, if it is known only from there.
    pub logged_as: Option<usize>,
}

impl<'a> Request<'a> {
    /// `leads` are those of the replies before it.
    pub fn new(index: usize, exchange: &'a Exchange, leads: &Leads) -> Self {
        let nowhere = || Url::parse("https://unreadable.invalid/").expect("it is a URL");
        let url = urls::parse_normalised(&exchange.url).unwrap_or_else(nowhere);
        let answer =
            (exchange.reply.as_ref()).map(|reply| reply.message.as_ref().unwrap_or(&reply.body));
        Self {
            index,
            exchange,
            purpose: leads.purpose_of(&url, exchange.role),
            url,
            json: serde_json::from_str(&exchange.body).unwrap_or_default(),
            answer: answer
                .and_then(|text| serde_json::from_str(text).ok())
                .unwrap_or_default(),
            logged_as: None,
        }
    }

    /// Whether a program that sent it may log it under `url`. One that tries a foreign `Host` on a
    /// local server has still sent its request to that server.
    pub fn was_sent_to(&self, url: &Url) -> bool {
        let is_local = self.exchange.address.is_some_and(|it| it.is_loopback());
        let names_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        *url == self.url || is_local && names_loopback && url.path() == self.url.path()
    }

    /// What a message calls it.
    pub fn number(&self) -> usize {
        self.logged_as.unwrap_or(self.index + 1)
    }

    /// An entry of a log that has no status may stand for a connection that failed.
    pub fn has_surely_arrived(&self) -> bool {
        self.logged_as.is_none() || self.reply().is_some()
    }

    /// The first credential in it. A parameter in a URL that the program was given or led to is
    /// not its own.
    pub fn own_credential(&self) -> Option<Secret> {
        let url = &self.exchange.url;
        let in_query = (self.purpose == Purpose::Stray).then(|| secrets::in_url(url));
        (secrets::in_headers(self.exchange))
            .chain(secrets::in_userinfo(url))
            .chain(in_query.into_iter().flatten())
            .next()
    }

    /// The reply, unless the probe had left before it was sent.
    pub fn reply(&self) -> Option<&'a Reply> {
        self.exchange.reply.as_ref().filter(|reply| !reply.unheard)
    }

    pub fn is_altered(&self) -> bool {
        self.reply().is_some_and(|reply| reply.altered)
    }

    /// Whether the servers refused its body for its size, and so never read it.
    pub fn was_too_large(&self) -> bool {
        self.exchange.status() == Some(413) && self.exchange.body.is_empty()
    }

    pub fn status(&self) -> Option<u16> {
        self.reply().map(|reply| reply.status)
    }

    pub fn meaning(&self) -> Meaning {
        self.reply().map(|reply| reply.meaning).unwrap_or_default()
    }

    /// Whether it got a 403 with neither a challenge nor a firewall's marks. The brief lets that be
    /// read as a demand for auth, as a block, or as an error.
    pub fn is_plainly_forbidden(&self) -> bool {
        self.status() == Some(403) && !matches!(self.meaning(), Meaning::Demand | Meaning::Block)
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
            "server/discover" => Some(Revision::STATELESS.as_str()),
            _ => result["protocolVersion"].as_str(),
        }
    }

    /// The same, if it is one that a probe must know.
    pub fn agreed_revision(&self) -> Option<Revision> {
        Revision::parse(self.agreed_version()?)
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
            && !urls::is_on_domain(&self.url, domain)
    }

    /// Whether a client may send it and not wait for the reply.
    pub fn is_dispensable(&self) -> bool {
        self.purpose == Purpose::Endpoint
            && (matches!(self.exchange.method.as_str(), "GET" | "DELETE")
                || self.rpc_method() == Some("notifications/cancelled"))
    }

    /// Whether it arrived after the reply to `earlier` had left.
    pub fn comes_after(&self, earlier: &Request) -> bool {
        earlier
            .reply()
            .is_some_and(|reply| self.exchange.arrived > reply.sent)
    }

    /// Whether its connection was being set up when the reply to `earlier` left.
    pub fn was_connecting_at(&self, earlier: &Request) -> bool {
        let setting_up = self.exchange.started..self.exchange.connected;
        earlier
            .reply()
            .is_some_and(|reply| setting_up.contains(&reply.sent))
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
        if let Some(number) = self.logged_as {
            return write!(
                f,
                "request {number} ({} {})",
                self.exchange.method, self.url
            );
        }
        write!(f, "{} {}", self.exchange.method, self.exchange.url)?;
        self.rpc_summary()
            .map_or(Ok(()), |rpc| write!(f, " ({rpc})"))
    }
}
