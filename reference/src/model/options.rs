//! What the caller chooses about a visit.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

pub const CLIENT_NAME: &str = "coldconnect";
pub const CLIENT_VERSION: &str = env!("CARGO_PKG_VERSION");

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

/// Spaces requests out, within one visit or across many.
#[doc(hidden)]
pub trait Pacer: Debug + Send + Sync + RefUnwindSafe {
    /// Waits for this request's turn. False means that its host is to be left alone.
    fn admit<'a>(&'a self, url: &'a Url) -> Pin<Box<dyn Future<Output = bool> + Send + 'a>>;

    /// A request to this URL has met a rate limit.
    fn blocked(&self, _url: &Url) {}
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
