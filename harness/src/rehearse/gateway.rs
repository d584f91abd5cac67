//! A reverse proxy such as a deployment has: it ends TLS, and tells the server what was asked for.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use reqwest::Client;

use super::{Mapping, Upstream};
use crate::base::http::plain_client;

/// From a range for documentation: a server must not take the client for a local one.
const CLIENT_ADDRESS: &str = "203.0.113.7";

/// These concern one connection, and are not passed on (RFC 9110 section 7.6.1).
const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HostHeader {
    Public,
    Upstream,
}

pub(crate) struct Gateway {
    upstreams: BTreeMap<String, Upstream>,
    host_header: HostHeader,
    client: Client,
    /// The first reason why the visit says nothing about the server.
    spoiled: OnceLock<String>,
}

impl Gateway {
    /// Fails if an upstream is down.
    pub async fn open(mappings: Vec<Mapping>, host_header: HostHeader) -> Result<Arc<Self>> {
        let mut upstreams = BTreeMap::new();
        for Mapping { host, upstream } in mappings {
            if upstreams.insert(host.clone(), upstream).is_some() {
                bail!("{host} is given two upstreams");
            }
        }
        for upstream in upstreams.values() {
            upstream.check().await?;
        }
        Ok(Arc::new(Self {
            upstreams,
            host_header,
            client: client().context("cannot make an HTTP client")?,
            spoiled: OnceLock::new(),
        }))
    }

    pub fn router(self: &Arc<Self>) -> Router {
        Router::new().fallback(forward).with_state(self.clone())
    }

    pub fn maps(&self, host: &str) -> bool {
        self.upstream(host).is_some()
    }

    pub fn why_spoiled(&self) -> Option<&String> {
        self.spoiled.get()
    }

    fn upstream(&self, host: &str) -> Option<&Upstream> {
        self.upstreams
            .get(&host.trim_end_matches('.').to_lowercase())
    }

    fn headers_for(&self, request: &Parts) -> Result<HeaderMap, header::InvalidHeaderValue> {
        let uri = &request.uri;
        let scheme = uri.scheme_str().unwrap_or("https");
        let default_port = if scheme == "https" { 443 } else { 80 };
        let port = uri.port_u16().unwrap_or(default_port);
        let mut host = uri.host().unwrap_or_default().to_owned();
        if port != default_port {
            host = format!("{host}:{port}");
        }
        let mut headers = request.headers.clone();
        strip_hop_by_hop(&mut headers);
        headers.remove(header::HOST);
        for (name, value) in [
            ("x-forwarded-proto", scheme),
            ("x-forwarded-host", &host),
            ("x-forwarded-port", &port.to_string()),
            ("x-forwarded-for", CLIENT_ADDRESS),
            (
                "forwarded",
                &format!("for={CLIENT_ADDRESS};host=\"{host}\";proto={scheme}"),
            ),
        ] {
            headers.insert(name, HeaderValue::from_str(value)?);
        }
        if self.host_header == HostHeader::Public {
            headers.insert(header::HOST, HeaderValue::from_str(&host)?);
        }
        Ok(headers)
    }
}

async fn forward(State(gateway): State<Arc<Gateway>>, request: Parts, body: Bytes) -> Response {
    let host = request.uri.host().unwrap_or_default();
    let Some(upstream) = gateway.upstream(host) else {
        return (
            StatusCode::NOT_FOUND,
            format!("coldconnect rehearse: {host} is not mapped"),
        )
            .into_response();
    };
    let Ok(headers) = gateway.headers_for(&request) else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let url = upstream.url_for(&request.uri);
    match gateway
        .client
        .request(request.method, url)
        .headers(headers)
        .body(body)
        .send()
        .await
    {
        Ok(reply) => {
            let (mut parts, body) = http::Response::from(reply).into_parts();
            strip_hop_by_hop(&mut parts.headers);
            (parts.status, parts.headers, Body::new(body)).into_response()
        }
        Err(error) => {
            let is_down = error.is_connect();
            let cause = anyhow::Error::new(error).root_cause().to_string();
            if is_down {
                gateway
                    .spoiled
                    .get_or_init(|| upstream.is_down(&cause).to_string());
            }
            (
                StatusCode::BAD_GATEWAY,
                format!("The upstream gave no HTTP reply: {cause}"),
            )
                .into_response()
        }
    }
}

fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers
        .get_all(header::CONNECTION)
        .iter()
        .filter_map(|value| value.to_str().ok());
    let listed: Vec<_> = listed
        .flat_map(|value| value.split(','))
        .map(|name| name.trim().to_owned())
        .collect();
    for name in listed.iter().map(String::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

/// A client that passes replies on as they are, and goes straight to the upstream.
fn client() -> Result<Client> {
    Ok(plain_client()?
        .no_proxy()
        // A development server may close an idle connection just as it is used again.
        .pool_max_idle_per_host(0)
        .build()?)
}
