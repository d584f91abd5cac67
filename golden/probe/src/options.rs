//! What the caller chooses about a visit.

use std::sync::Arc;
use std::time::Duration;

use crate::Pacer;

pub(crate) const CLIENT_NAME: &str = "coldconnect";
pub(crate) const CLIENT_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where to go, and how long to wait.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The endpoint. Resource metadata is compared with it byte for byte.
    pub url: String,
    /// The proven domain: requests stay on it or below it. `None` means the URL's host.
    pub domain: Option<String>,
    /// How long to wait for any one reply, from the lookup to its last byte.
    pub timeout: Duration,
    pub user_agent: String,
    /// Whether a probe calls one read-only tool, once it has read the list.
    pub calls_a_tool: bool,
    #[doc(hidden)]
    pub pacer: Option<Arc<dyn Pacer>>,
}

impl Options {
    /// Waits 60 seconds for a reply, as the TypeScript SDK does, and calls itself `coldconnect/VERSION`.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            domain: None,
            timeout: Duration::from_secs(60),
            user_agent: format!("{CLIENT_NAME}/{CLIENT_VERSION}"),
            calls_a_tool: true,
            pacer: None,
        }
    }
}
