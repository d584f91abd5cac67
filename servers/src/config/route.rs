use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A literal reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Route {
    /// Matched on host, port and path. A final `*` matches any rest of the path.
    pub url: String,
    /// Only this HTTP method.
    pub method: Option<String>,
    /// Only this JSON-RPC method.
    pub rpc: Option<String>,
    /// Default: 200.
    #[serde(default = "ok")]
    pub status: u16,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub body: String,
    /// No reply comes at all.
    #[serde(default)]
    pub hangs: bool,
    /// The reply is a firewall's. Otherwise a 429 is a block, and a 401 or 403 from the endpoint
    /// is a demand for auth.
    #[serde(default)]
    pub block: bool,
}

fn ok() -> u16 {
    200
}
