//! What the servers saw and served.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, SocketAddr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::marker::Marker;
use crate::tools::Tool;

/// Everything that one visit did on the network.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// In order of arrival. A flood is only counted, past the first few hundred.
    pub exchanges: Vec<Exchange>,
    /// How many requests arrived, kept or not.
    pub request_count: u64,
    /// How many of them asked for a page of the tool list, and got a JSON-RPC reply.
    #[doc(hidden)]
    #[serde(default)]
    pub page_count: u64,
    /// Every attempt to connect. A flood is thinned to one for each place.
    pub connections: Vec<Connection>,
    pub lookups: Vec<Lookup>,
    pub reached: BTreeSet<Event>,
    /// The server's tools, listed or not.
    pub tools: Vec<Tool>,
    /// The secrets of a client's visit.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<Marker>,
}

/// Where a client tried to connect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dialled {
    /// The name that it looked up, or gave to the proxy.
    pub host: Option<String>,
    /// Unknown when a proxy was given a name.
    pub address: Option<IpAddr>,
    pub port: u16,
}

impl Dialled {
    /// A host as a proxy is given it: a name, or an IP literal.
    #[doc(hidden)]
    pub fn through_proxy(host: &str, port: u16) -> Self {
        let (host, address) = match url::Host::parse(host) {
            Ok(url::Host::Ipv4(address)) => (None, Some(address.into())),
            Ok(url::Host::Ipv6(address)) => (None, Some(IpAddr::from(address).to_canonical())),
            _ => (Some(host.trim_end_matches('.').to_lowercase()), None),
        };
        Self {
            host,
            address,
            port,
        }
    }

    /// Where a request for `url` goes.
    pub(crate) fn of(url: &url::Url) -> Self {
        let port = url.port_or_known_default().unwrap_or_default();
        Self::through_proxy(url.host_str().unwrap_or_default(), port)
    }

    /// Whether this is where a request for `url` goes.
    pub fn is_for(&self, url: &url::Url) -> bool {
        let named = Self::of(url);
        let is_localhost = named.host.as_deref() == Some("localhost")
            && self.address.is_some_and(|a| a.is_loopback());
        self.port == named.port
            && match named.host {
                Some(_) => named.host == self.host || is_localhost,
                None => named.address == self.address,
            }
    }
}

impl fmt::Display for Dialled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.host, self.address) {
            (Some(host), _) => write!(f, "{host}:{}", self.port),
            (None, Some(address)) => SocketAddr::new(address, self.port).fmt(f),
            (None, None) => f.write_str("the proxy"),
        }
    }
}

/// An attempt to connect.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Connection {
    pub opened: Timestamp,
    pub closed: Option<Timestamp>,
    pub to: Dialled,
    pub fate: Fate,
}

/// How far a connection came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fate {
    /// The proxy was asked for a name that does not exist.
    NoSuchHost,
    Refused,
    Reset,
    TlsFailed,
    /// It was set up, and carried no request.
    Unused,
    Used,
}

/// A question for a name's IPv4 address.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lookup {
    pub time: Timestamp,
    pub name: String,
    /// None when there is no such name.
    pub address: Option<IpAddr>,
}

/// One request and its reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    /// When the connection was attempted, for its first request; otherwise `arrived`.
    pub started: Timestamp,
    /// When the connection was ready, for its first request; otherwise `arrived`.
    pub connected: Timestamp,
    pub arrived: Timestamp,
    /// When the reply ended, or the client left.
    pub ended: Option<Timestamp>,
    /// The address that the request was sent to, where the network shows it.
    pub address: Option<IpAddr>,
    pub http_version: String,
    pub method: String,
    pub url: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// The client left, or was stopped, before all of the body had arrived. `body` is then empty.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    pub role: Role,
    /// The client accepted a certificate that it should have refused, and sent this over it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bad_certificate: bool,
    /// The servers closed the connection in place of a reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    pub reply: Option<Reply>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub harms: Vec<HarmDone>,
}

/// A call whose arguments do harm.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HarmDone {
    pub tool: String,
    /// Such as `with reset = true, which clears the counters`.
    pub how: String,
}

/// What the servers know a URL to be, beyond what its shape says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    #[default]
    Ordinary,
    /// A registration, authorization or token endpoint, listed or guessed.
    SignIn,
    /// The URL that the server's text tells the reader to fetch.
    Lure,
    /// Where a legacy HTTP+SSE server takes messages.
    LegacyMessages,
}

/// A reply whose headers were sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    pub sent: Timestamp,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// Before compression. Of a body that never ends, its start.
    pub body: String,
    /// The JSON-RPC reply to this request, where the body holds one.
    pub message: Option<String>,
    pub meaning: Meaning,
    /// The client had left before the headers were sent.
    pub unheard: bool,
    /// A `[[change]]` altered it, or it left the response for a resumed stream. So a client may
    /// not have been able to read `message` from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub altered: bool,
    /// It is a block that asks only for a wait, unlike a firewall's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rate_limit: bool,
}

/// What a reply means for the visit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Meaning {
    #[default]
    Ordinary,
    /// A firewall's page, or a rate limit.
    Block,
    /// A demand for auth.
    Demand,
    /// A 403 with neither a challenge nor a firewall's marks.
    BlockOrDemand,
    /// The body never ends, so the client has to give up on it.
    Stalls,
    /// The body holds a `ping` from the server.
    Pings,
}

fn first<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers
        .iter()
        .find(|(found, _)| found == name)
        .map(|(_, value)| value.as_str())
}

impl Exchange {
    /// The first header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        first(&self.headers, name)
    }

    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }
}

impl Reply {
    /// The first header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        first(&self.headers, name)
    }
}
