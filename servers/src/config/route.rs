use std::collections::BTreeMap;

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::{Checked, check_header, check_url, require};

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
    /// `{request_id}` stands for the request's id, as JSON.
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

impl Route {
    pub(super) fn check(&self, index: usize) -> Checked {
        let path = |key| format!("route.{index}.{key}");
        check_url(&self.url, &path("url"))?;
        let is_a_status = (200..600).contains(&self.status);
        require(is_a_status, &path("status"), "must be from 200 to 599")?;
        let is_a_method = Method::try_from(self.method.as_deref().unwrap_or("GET")).is_ok();
        require(is_a_method, &path("method"), "is not an HTTP method")?;
        require(
            !self.hangs || (self.body.is_empty() && self.headers.is_empty() && !self.block),
            &path("hangs"),
            "contradicts this route's reply: one that hangs sends nothing",
        )?;
        for (name, value) in &self.headers {
            check_header(name, value, &path("headers"))?;
            require(
                !["content-length", "transfer-encoding"].contains(&&*name.to_lowercase()),
                &path("headers"),
                format!("{name} is set by the server"),
            )?;
        }
        Ok(())
    }
}
