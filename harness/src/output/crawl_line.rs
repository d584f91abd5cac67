//! The lines of a crawl's output: reports, and records of what has none.

use coldconnect_golden::Code;
use coldconnect_probe::secrets::{MARK, distinct_url};
use serde::{Deserialize, Serialize};
use url::Url;

/// A line of the list that has no report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unvisited {
    pub unvisited: Reason,
    /// The file, and its line or entry.
    pub place: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    BadLine,
    /// Its host or its issuer had answered another visit with a rate limit.
    LeftAlone,
    /// The probe itself failed on it.
    Crashed,
    /// The proxy, the resolver or the network of the machine that crawls was down.
    OurSide,
    /// The registry says that an anonymous visit over Streamable HTTP cannot work.
    Unsuited,
}

/// A report with such a finding says nothing sure of its server.
pub(crate) fn is_about_our_side(code: &str) -> bool {
    [Code::ProxyFailed, Code::NetworkFailed]
        .iter()
        .any(|it| it.as_str() == code)
}

/// What is the same for every spelling of one endpoint, in a list or in a report.
pub(crate) fn identity(url: &str) -> String {
    let url = distinct_url(url);
    let Ok(mut parsed) = Url::parse(&url) else {
        return url;
    };
    // Where a secret was cut, the fragment tells one server from another.
    if !url.contains(MARK) {
        parsed.set_fragment(None);
    }
    parsed.into()
}
