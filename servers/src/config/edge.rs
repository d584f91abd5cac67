use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::check::{Checked, check_header, require};

/// What stands in front of the server: a CDN, a firewall, a gateway.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Edge {
    /// Adds a CDN's `server` header and ray id to every reply.
    pub cdn: bool,
    /// Compresses replies for clients that accept gzip.
    pub gzip: bool,
    /// Answers every unknown path with 200 and HTML.
    pub catch_all_page: bool,
    /// Headers that a proxy does not pass on to the endpoint.
    pub drops_headers: Vec<String>,
    pub block: Option<Block>,
    pub redirect: Option<Redirect>,
}

/// A firewall rule or a rate limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Block {
    /// What a blocked request gets. It is required.
    pub page: BlockPage,
    /// Which requests are blocked. `everything` means all on the hosts that the scenario names.
    #[serde(default)]
    pub on: BlockedPart,
    /// Who is blocked.
    #[serde(default)]
    pub who: BlockedClients,
    /// How many such requests pass before it sets in.
    #[serde(default)]
    pub after: usize,
    /// The rate limit ends for good when its `Retry-After` has passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lifts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BlockPage {
    /// 403, `cf-mitigated: challenge`, HTML.
    Challenge,
    /// 403, `error code: 1010`.
    BrowserSignature,
    /// 429, `x-vercel-mitigated: challenge`.
    Checkpoint,
    /// 405, `x-amzn-waf-action: captcha`.
    Captcha,
    /// 403, a CDN's "Access Denied" page.
    AccessDenied,
    /// 429, `Retry-After: 1`.
    RateLimit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BlockedPart {
    #[default]
    Everything,
    ToolsList,
    ToolsCall,
    ResourceMetadata,
    Issuer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum BlockedClients {
    #[default]
    Everyone,
    /// Whichever User-Agent comes first. Any other gets in.
    FirstUserAgent,
    /// The default User-Agents of common HTTP libraries.
    LibraryUserAgents,
    NoUserAgent,
    /// Only the first request. A retry gets in.
    FirstRequest,
    /// Requests without the cookie that the block sets.
    NoCookie,
}

/// The endpoint has moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Redirect {
    /// 301, 302, 303, 307 or 308. Default: 307.
    #[serde(default = "temporary_redirect")]
    pub status: u16,
    /// Each hop's `Location`, as written. The server lives at the last, unless that makes a loop.
    pub to: Vec<String>,
}

fn temporary_redirect() -> u16 {
    307
}

impl Edge {
    pub(super) fn check(&self, endpoint: &Url, has_auth: bool) -> Checked {
        if let Some(block) = &self.block {
            let on_documents = matches!(
                block.on,
                BlockedPart::ResourceMetadata | BlockedPart::Issuer
            );
            require(
                !on_documents || has_auth,
                "edge.block.on",
                "an open server has no such document; add an [auth] table",
            )?;
            require(
                !block.lifts || block.page == BlockPage::RateLimit,
                "edge.block.lifts",
                "only a rate limit lifts; a firewall's page names no time",
            )?;
        }
        for name in &self.drops_headers {
            check_header(name, "", "edge.drops_headers")?;
        }
        if let Some(redirect) = &self.redirect {
            require(
                matches!(redirect.status, 301..=303 | 307 | 308),
                "edge.redirect.status",
                "must be 301, 302, 303, 307 or 308",
            )?;
            require(
                !redirect.to.is_empty(),
                "edge.redirect.to",
                "needs at least one hop",
            )?;
            for (index, hop) in redirect.to.iter().enumerate() {
                let path = format!("edge.redirect.to.{index}");
                check_header("location", hop, &path)?;
                require(
                    endpoint.join(hop).is_ok(),
                    &path,
                    format!("{hop:?} is not a URL"),
                )?;
            }
        }
        Ok(())
    }
}
