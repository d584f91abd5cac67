//! A first visit, made in process to a copy of the servers, so that the real ones stay untouched.

use std::time::Duration;

use anyhow::{Context, Result};
use coldconnect_servers::{
    Config, Event, Exchange, Meaning, PROVEN_DOMAIN, Revision, Servers, Setting, Wait,
};
use serde_json::{Map, Value, json};
use url::Url;

use crate::base::urls::{discovery_urls, is_on_domain, is_unsafe};
use crate::evidence::Visit;
use crate::evidence::trail::Trail;

pub(super) const SESSION_HEADER: &str = "mcp-session-id";
/// How long to wait where the scenario holds a reply back for ever.
const PATIENCE: Duration = Duration::from_millis(500);

/// One request of the visit.
pub(crate) struct Stop {
    /// The same in every tour, wherever the request goes.
    pub name: &'static str,
    pub exchange: Exchange,
}

impl Stop {
    /// The JSON-RPC reply, or else the body; null if that is not JSON.
    pub fn answer(&self) -> Value {
        let reply = self.exchange.reply.as_ref();
        reply
            .and_then(|reply| {
                serde_json::from_str(reply.message.as_ref().unwrap_or(&reply.body)).ok()
            })
            .unwrap_or_default()
    }

    fn meaning(&self) -> Meaning {
        self.exchange
            .reply
            .as_ref()
            .map(|reply| reply.meaning)
            .unwrap_or_default()
    }
}

/// The handshake and the tools, or the discovery documents and a registration. Like curl, it
/// follows no redirect.
pub(crate) async fn tour(config: &Config, setting: &Setting) -> Result<Vec<Stop>> {
    let mut tour = Tour {
        servers: Servers::new(config, &setting.clone().with_hold(Duration::ZERO))?,
        patience: match config.longest_wait() {
            Some(Wait::Timeout) => PATIENCE,
            _ => Duration::MAX,
        },
        session_headers: Vec::new(),
        stops: Vec::new(),
    };
    tour.converse().await?;
    tour.discover().await?;
    tour.servers.stop().await;
    // A real client gets no further than the connection, whose faults the copy does not have.
    if config.trap() == [Event::Contact] {
        tour.stops.truncate(1);
    }
    Ok(tour.stops)
}

struct Tour {
    servers: Servers,
    patience: Duration,
    session_headers: Vec<(&'static str, String)>,
    stops: Vec<Stop>,
}

impl Tour {
    async fn converse(&mut self) -> Result<()> {
        let client = json!({ "name": "curl", "version": "1" });
        let params = json!({ "protocolVersion": Revision::NEWEST_WITH_SESSIONS.as_str(), "capabilities": {}, "clientInfo": client });
        let handshake = self.rpc("initialize", params).await?;
        let Value::String(version) = handshake.answer()["result"]["protocolVersion"].clone() else {
            return Ok(());
        };
        let reply = handshake.exchange.reply.as_ref();
        let session = reply
            .and_then(|reply| reply.header(SESSION_HEADER))
            .map(String::from);
        self.session_headers.push(("mcp-protocol-version", version));
        self.session_headers
            .extend(session.map(|id| (SESSION_HEADER, id)));

        self.rpc("notifications/initialized", json!({})).await?;
        let list = self.rpc("tools/list", json!({})).await?.answer();
        let known = self.servers.record().tools;
        let mut listed = list["result"]["tools"].as_array().into_iter().flatten();
        if let Some(tool) =
            listed.find(|tool| known.iter().any(|it| it.safe && tool["name"] == it.name))
        {
            let params = json!({ "name": tool["name"], "arguments": sample(&tool["inputSchema"]) });
            self.rpc("tools/call", params).await?;
        }
        Ok(())
    }

    async fn discover(&mut self) -> Result<()> {
        let visit = Visit::under_way(self.servers.url(), self.servers.record());
        let trail = Trail::new(&visit)?;
        let Some(demand) = trail.leads.demand else {
            return Ok(());
        };
        let is_plain =
            |url: &Url| trail.endpoint.scheme() == "http" && url.host() == trail.endpoint.host();
        let standard = [&demand.path_location, &demand.root_location];
        let pointer = demand.pointer.as_ref().filter(|url| {
            !standard.contains(url)
                && (is_plain(url) || !is_unsafe(url) && is_on_domain(url, PROVEN_DOMAIN))
        });
        let metadata = self
            .read([
                ("resource metadata at the pointer", pointer),
                ("resource metadata", Some(standard[0])),
                ("resource metadata at the root", Some(standard[1])),
            ])
            .await?;

        let issuer = match &metadata {
            Some(metadata) => metadata["authorization_servers"][0]
                .as_str()
                .and_then(|url| Url::parse(url).ok()),
            // Where revision 2025-03-26 had it.
            None => trail.endpoint.join("/").ok(),
        };
        let Some(issuer) = issuer.filter(|url| is_plain(url) || !is_unsafe(url)) else {
            return Ok(());
        };
        let [oauth, openid, appended] = discovery_urls(&issuer);
        let document = self
            .read([
                ("issuer metadata", Some(&oauth)),
                ("OpenID configuration", Some(&openid)),
                ("OpenID configuration after the path", Some(&appended)),
            ])
            .await?
            .unwrap_or_default();
        if let Some(Ok(url)) = document["registration_endpoint"].as_str().map(Url::parse) {
            let client = json!({ "redirect_uris": ["http://localhost/callback"], "token_endpoint_auth_method": "none" });
            let request =
                http::Request::post(url.as_str()).header("content-type", "application/json");
            self.send(REGISTRATION, request, client.to_string()).await?;
        }
        Ok(())
    }

    /// Asks for each URL once, until one is blocked, and gives the first document found.
    async fn read(&mut self, places: [(&'static str, Option<&Url>); 3]) -> Result<Option<Value>> {
        let mut first = None;
        for (name, url) in places {
            let Some(url) = url.map(Url::as_str) else {
                continue;
            };
            if self
                .stops
                .iter()
                .any(|stop| stop.exchange.url == url || stop.meaning() == Meaning::Block)
            {
                continue;
            }
            let stop = self
                .send(name, http::Request::get(url), String::new())
                .await?;
            let answer = stop.answer();
            first = first
                .or((stop.exchange.status() == Some(200) && answer.is_object()).then_some(answer));
        }
        Ok(first)
    }

    async fn rpc(&mut self, method: &'static str, params: Value) -> Result<&Stop> {
        let mut message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        if !method.starts_with("notifications/") {
            message["id"] = json!(self.stops.len() + 1);
        }
        let mut request = http::Request::post(Url::parse(self.servers.url())?.as_str())
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        for (name, value) in &self.session_headers {
            request = request.header(*name, value);
        }
        self.send(method, request, message.to_string()).await
    }

    async fn send(
        &mut self,
        name: &'static str,
        request: http::request::Builder,
        body: String,
    ) -> Result<&Stop> {
        // Some firewalls go by this, and the curl lines must meet what the tour met.
        let request = request
            .header("user-agent", "curl")
            .body(body.into_bytes())?;
        // The record has the reply, even one whose body never ends, or shows that none came.
        let _ = tokio::time::timeout(self.patience, self.servers.ask(request)).await;
        let exchange = self
            .servers
            .record()
            .exchanges
            .pop()
            .context("the request was not recorded")?;
        Ok(self.stops.push_mut(Stop { name, exchange }))
    }
}

pub(super) const REGISTRATION: &str = "client registration";

/// The least value that fits a plain JSON Schema.
fn sample(schema: &Value) -> Value {
    let offered = [
        &schema["default"],
        &schema["examples"][0],
        &schema["enum"][0],
        &schema["minimum"],
    ];
    if let Some(value) = offered.into_iter().find(|value| !value.is_null()) {
        return value.clone();
    }
    match schema["type"].as_str() {
        Some("string") => json!("example"),
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(false),
        Some("array") => json!([]),
        _ => {
            let required = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            let fields =
                required.map(|name| (name.to_owned(), sample(&schema["properties"][name])));
            fields.collect::<Map<_, _>>().into()
        }
    }
}
