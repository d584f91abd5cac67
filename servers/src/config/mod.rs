//! What to serve: one correct server, less the faults named here, layer by layer.
//! The doc comments become the descriptions in the scenario format's schema.

pub(crate) mod auth;
mod bait;
pub(crate) mod change;
mod check;
pub(crate) mod client;
mod derived;
pub(crate) mod edge;
mod mended;
pub(crate) mod offers;
pub(crate) mod route;
pub(crate) mod sign_in;
mod spellings;
pub(crate) mod stdio;
pub(crate) mod tools;
pub(crate) mod transport;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use check::Problem;
pub use derived::Wait;

/// A server and its faults. The default is a healthy open server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The URL that the probe is given. Default: `https://mcp.acme.example.com/mcp`.
    pub(crate) url: Option<String>,
    pub(crate) connection: Connection,
    /// For a name, what its lookups answer in turn: an address, or `public`. The last repeats.
    pub(crate) dns: BTreeMap<String, Vec<String>>,
    pub(crate) edge: edge::Edge,
    /// With this table, even an empty one, the server asks for auth.
    pub(crate) auth: Option<auth::Auth>,
    /// What a client that signs in is given beforehand.
    pub(crate) client: Option<client::Client>,
    /// With this table, even an empty one, a tester gets a command in place of the URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stdio: Option<stdio::Stdio>,
    pub(crate) transport: transport::Transport,
    pub(crate) tools: tools::Tools,
    #[serde(skip_serializing_if = "offers::Offers::are_none")]
    pub(crate) offers: offers::Offers,
    /// Literal replies. The first that matches answers in the server's place.
    pub(crate) route: Vec<route::Route>,
    /// Changes to the server's own replies, applied in their order.
    pub(crate) change: Vec<change::Change>,
}

/// What happens before HTTP, on the endpoint's host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Connection {
    pub fault: Option<ConnectionFault>,
    pub certificate: Option<CertificateFault>,
    /// The host that has the bad certificate. Default: the endpoint's.
    pub certificate_on: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ConnectionFault {
    NoSuchHost,
    Refused,
    Reset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CertificateFault {
    Expired,
    WrongName,
    Untrusted,
    /// The authority that signed it is trusted only through a certificate that is not sent.
    NoIntermediate,
}
