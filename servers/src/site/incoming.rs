//! A request, read whole.

use axum::extract::Request;
use bytes::Bytes;
use http::{HeaderMap, Method};
use serde_json::Value;
use url::Url;

use crate::config::auth::Step;

#[derive(Clone)]
pub(super) struct Incoming {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Null when the body is not JSON.
    pub json: Value,
    /// A change has the server serve it without the checks that would refuse it.
    pub is_waived: bool,
}

impl Incoming {
    pub async fn read(request: Request) -> Option<Self> {
        let (parts, body) = request.into_parts();
        // The recording layer has already limited its size.
        let body = axum::body::to_bytes(body, usize::MAX).await.ok()?;
        Some(Self {
            url: Url::parse(&parts.uri.to_string()).ok()?,
            method: parts.method,
            headers: parts.headers,
            json: serde_json::from_slice(&body).unwrap_or_default(),
            body,
            is_waived: false,
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bearer_token(&self) -> Option<&str> {
        let (scheme, token) = self.header("authorization")?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
    }

    /// Its token, or else its key.
    pub fn credential(&self) -> Option<&str> {
        self.bearer_token().or(self.header("x-api-key"))
    }

    pub fn is_at(&self, url: &Url) -> bool {
        same_place(&self.url, url)
    }

    pub fn rpc_method(&self) -> Option<&str> {
        self.json["method"].as_str()
    }

    /// The body, or each message of a batch.
    pub fn messages(&self) -> &[Value] {
        let batch = self.json.as_array().map(Vec::as_slice);
        batch.unwrap_or(std::slice::from_ref(&self.json))
    }

    /// Of a batch, the latest step in it.
    pub fn step(&self) -> Option<Step> {
        let messages = self.messages().iter();
        let steps = messages.filter_map(|message| match message["method"].as_str()? {
            "initialize" | "server/discover" => Some(Step::Handshake),
            "tools/list" => Some(Step::ToolsList),
            "tools/call" => Some(Step::ToolsCall),
            _ => None,
        });
        steps.reduce(|a, b| if b > a { b } else { a })
    }

    pub fn accepts(&self, wanted: &str) -> bool {
        let codings = self.header("accept-encoding").unwrap_or_default();
        codings.split(',').any(|coding| {
            let (name, weight) = coding.split_once(";").unwrap_or((coding, ""));
            let is_refused = weight
                .trim()
                .strip_prefix("q=")
                .is_some_and(|q| q.parse() == Ok(0.0));
            name.trim().eq_ignore_ascii_case(wanted) && !is_refused
        })
    }
}

/// The scheme is left out: a host answers plain http as it does https.
pub(super) fn same_place(a: &Url, b: &Url) -> bool {
    a.host() == b.host() && a.port() == b.port() && a.path() == b.path()
}
