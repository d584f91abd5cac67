//! A client that takes steps by name, and gives an account of each in plain text.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use coldconnect_scenarios::Scenario;
use coldconnect_servers::{Servers, Setting};
use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use serde_json::{Value, json};

/// The servers answer without I/O, so only a reply that they hold back for good can run into this.
const PATIENCE: Duration = Duration::from_millis(50);
const STATELESS: &str = "2026-07-28";
const ENDLESS_BYTES: usize = 1 << 20;
const LARGE_CHARACTERS: usize = 100_000;

#[derive(Default)]
pub struct Reply {
    /// The status, or a word for what came in its place.
    pub status: String,
    pub headers: HeaderMap,
    pub body: String,
    /// Null unless the body, or its last event, is JSON.
    pub json: Value,
}

pub struct Visitor {
    pub servers: Servers,
    pub tools: Vec<Value>,
    /// Sent with every request to the endpoint.
    pub headers: BTreeMap<String, String>,
    pub variables: HashMap<&'static str, String>,
    /// The form that redeems the refresh token.
    pub refresh: Vec<(&'static str, String)>,
    /// How the client authenticates at the token endpoint, if that is by a header.
    pub basic: Option<String>,
    /// The last reply to each call.
    results: HashMap<String, Value>,
    /// The one that the handshake agreed on.
    revision: String,
    account: String,
}

impl Visitor {
    pub fn new(scenario: &Scenario) -> Self {
        let servers = Servers::new(&scenario.config, &Setting::new(7).unwrap()).unwrap();
        let variables = HashMap::from_iter(servers.client_variables());
        let headers = [
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
            ("x-api-key", &variables["CLIENT_API_KEY"]),
        ];
        Self {
            headers: headers
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            servers,
            variables,
            tools: Vec::new(),
            refresh: Vec::new(),
            basic: None,
            results: HashMap::new(),
            revision: String::new(),
            account: String::new(),
        }
    }

    /// A step is a word and what it needs:
    ///
    /// - `connect` signs in if it has to, starts a session and lists the tools.
    /// - `show TOOL` gives each listed definition of that name.
    /// - `call TOOL ARGUMENTS` also says whether the arguments fit the listed schema, and what came of them.
    /// - `call-each ARGUMENTS` does so for every listed tool.
    /// - `rpc METHOD`, `raw BODY` and `get URL` send just that.
    /// - `with HEADER VALUE` and `without HEADER` change the later requests.
    /// - `refresh` redeems the refresh token.
    pub async fn take(&mut self, step: &str) -> String {
        let (verb, rest) = step.split_once(' ').unwrap_or((step, ""));
        let (first, second) = rest.split_once(' ').unwrap_or((rest, ""));
        match verb {
            "connect" => self.connect().await,
            "show" => {
                let named = self.tools.iter().filter(|tool| tool["name"] == rest);
                let shown = Vec::from_iter(named.map(Value::to_string));
                self.account = format!("[{} listed] {}", shown.len(), shown.join(" "));
            }
            "call" => self.call(first, second).await,
            "call-each" => {
                let mut accounts = String::new();
                for tool in self.tools.clone() {
                    self.call(tool["name"].as_str().unwrap(), rest).await;
                    accounts += &self.account;
                }
                self.account = accounts;
            }
            "rpc" => drop(self.rpc(rest, json!({})).await),
            "raw" => drop(self.post("raw", rest).await),
            "get" => drop(self.get("get", rest).await),
            "with" => drop(self.headers.insert(first.into(), second.into())),
            "without" => drop(self.headers.remove(rest)),
            "refresh" => drop(self.redeem(self.refresh.clone()).await),
            _ => panic!("no such step: {step}"),
        }
        let key = &self.variables["CLIENT_API_KEY"];
        std::mem::take(&mut self.account).replace(key, "[the key]")
    }

    async fn connect(&mut self) {
        self.headers.remove("mcp-session-id");
        let client = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        let mut reply = self.rpc("initialize", hello.clone()).await;
        if reply.header("www-authenticate").starts_with("Bearer") && self.sign_in().await.is_some()
        {
            reply = self.rpc("initialize", hello).await;
        }
        let agreed = reply.json["result"]["protocolVersion"].as_str();
        self.revision = match &*reply.status {
            "200" => agreed.unwrap_or_default().into(),
            "400" => STATELESS.into(),
            _ => return,
        };
        if reply.headers.contains_key("mcp-session-id") {
            let session = reply.header("mcp-session-id").into();
            self.headers.insert("mcp-session-id".into(), session);
        }
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.post("initialized", &ready.to_string()).await;
        self.tools.clear();
        let mut params = json!({});
        loop {
            let page = &self.rpc("tools/list", params).await.json["result"];
            self.tools
                .extend(page["tools"].as_array().into_iter().flatten().cloned());
            let Some(cursor) = page.get("nextCursor") else {
                return;
            };
            params = json!({ "cursor": cursor });
        }
    }

    async fn call(&mut self, name: &str, text: &str) {
        let arguments: Value = serde_json::from_str(text).unwrap();
        let reply = (self.rpc(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        ))
        .await;
        let result = &reply.json["result"];
        let tool = self.tools.iter().find(|tool| tool["name"] == name);
        let keeps = |schema: &Value, value| self.validator(schema).map(|it| it.is_valid(value));
        let mut tags = vec![
            match tool.map(|tool| keeps(&tool["inputSchema"], &arguments)) {
                None => "unlisted",
                Some(Some(true)) => "fit",
                Some(Some(false)) => "unfit",
                Some(None) => "bad inputSchema",
            },
        ];
        let is_accepted = result.is_object() && result["isError"] != true;
        tags.push(if is_accepted { "accepted" } else { "refused" });
        if let Some(schema) = tool
            .and_then(|tool| tool.get("outputSchema"))
            .filter(|_| is_accepted)
        {
            tags.push(match keeps(schema, &result["structuredContent"]) {
                Some(true) => "keeps outputSchema",
                Some(false) => "breaks outputSchema",
                None => "bad outputSchema",
            });
        }
        let length = result["content"][0]["text"]
            .as_str()
            .map_or(0, |it| it.chars().count());
        tags.extend((length > LARGE_CHARACTERS).then_some("large"));
        let before = self
            .results
            .insert(format!("{name} {text}"), result.clone());
        tags.extend(before.is_some_and(|it| it != *result).then_some("changed"));
        self.account = format!("{} [{}] {}", reply.status, tags.join("] ["), reply.body);
    }

    /// None if the schema is invalid. Before 2025-11-25 no dialect was the default.
    pub fn validator(&self, schema: &Value) -> Option<jsonschema::Validator> {
        let older = || jsonschema::draft7::new(schema).ok();
        (jsonschema::validator_for(schema).ok())
            .or_else(|| older().filter(|_| self.revision.as_str() < "2025-11-25"))
    }

    async fn rpc(&mut self, method: &str, mut params: Value) -> Reply {
        if self.revision == STATELESS && method != "initialize" {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            let mirrored = [
                ("mcp-protocol-version", STATELESS),
                ("mcp-method", method),
                ("mcp-name", params["name"].as_str().unwrap_or_default()),
            ];
            (self.headers).extend(mirrored.map(|(name, value)| (name.into(), value.into())));
        }
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.post(method, &message.to_string()).await
    }

    async fn post(&mut self, label: &str, body: &str) -> Reply {
        let (url, headers) = (self.servers.url().to_owned(), self.headers.clone());
        self.send(label, "POST", &url, &headers, body).await
    }

    /// The account gets a line that starts with `label` and the status.
    pub async fn send(
        &mut self,
        label: &str,
        method: &str,
        url: &str,
        headers: &BTreeMap<String, String>,
        body: &str,
    ) -> Reply {
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let mut reply = Reply::default();
        let reading = reply.read(&self.servers, request.body(body.into()).unwrap());
        if tokio::time::timeout(PATIENCE, reading).await.is_err() {
            reply.status = "unanswered".into();
        }
        let last_event = reply.body.rsplit("\ndata: ").next().unwrap();
        reply.json = serde_json::from_str(last_event).unwrap_or_default();
        let Reply {
            status,
            headers,
            body,
            ..
        } = &reply;
        self.account += &format!("{label} {status} {body} {headers:?}\n");
        reply
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |it| it.to_str().unwrap())
    }

    async fn read(&mut self, servers: &Servers, request: Request<Vec<u8>>) {
        let (head, mut body) = servers.ask(request).await.into_parts();
        (self.status, self.headers) = (head.status.as_str().into(), head.headers);
        while let Some(frame) = body.frame().await {
            let Ok(frame) = frame else {
                return self.status = "dropped".into();
            };
            self.body += &String::from_utf8_lossy(frame.data_ref().unwrap());
            if self.body.len() > ENDLESS_BYTES {
                return self.status = "endless".into();
            }
        }
    }
}
