//! One fixed visit that meets the whole protocol, in both eras, with right and wrong requests.

use coldconnect_scenarios::Scenario;
use http::Request;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use crate::visitor::Visitor;

const STATELESS: &str = "2026-07-28";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

struct Tour {
    visitor: Visitor,
    is_stateless: bool,
    account: Vec<String>,
}

/// What the server answered at each step, and whether the visit came to the scenario's trap.
pub async fn account_of(scenario: &Scenario) -> (Vec<String>, bool) {
    let mut tour = Tour {
        visitor: Visitor::new(scenario),
        is_stateless: false,
        account: Vec::new(),
    };
    tour.visitor.take("connect").await;
    if tour.visitor.headers.contains_key("authorization") {
        tour.account = tour.visitor.try_the_issuer().await;
    }
    tour.with_sessions().await;
    tour.is_stateless = true;
    tour.without_sessions().await;
    let reached = tour.visitor.servers.record().reached;
    let is_trapped = scenario.trap.iter().all(|it| reached.contains(it));
    (tour.account, is_trapped)
}

impl Tour {
    async fn with_sessions(&mut self) {
        for version in ["1999-01-01", "2025-03-26", "2025-11-25"] {
            self.rpc("initialize", json!({ "protocolVersion": version }))
                .await;
            self.rpc("tools/list", json!({ "_meta": {} })).await;
        }
        for method in ["notifications/initialized", "notifications/cancelled"] {
            let message = json!({ "jsonrpc": "2.0", "method": method });
            self.send("POST", &[], &message).await;
        }
        self.rpc("ping", json!({})).await;
        self.rpc("logging/setLevel", json!({ "level": "info" }))
            .await;
        self.everything().await;
        let wrong = [
            ("origin", "https://page.example.org"),
            ("host", "page.example.org"),
            ("authorization", "Bearer made-up"),
            ("mcp-protocol-version", "1999-01-01"),
        ];
        for header in wrong {
            self.rpc_with(&[header], "tools/list", json!({})).await;
        }
        self.send("GET", &[], &Value::Null).await;
        self.send("DELETE", &[], &Value::Null).await;
        self.rpc("ping", json!({})).await;
        self.visitor.headers.remove("mcp-session-id");
    }

    async fn without_sessions(&mut self) {
        self.rpc("server/discover", json!({})).await;
        self.everything().await;
        let forecast = json!({ "name": "get_forecast", "arguments": { "region": "north" } });
        let headers = [
            ("mcp-protocol-version", ""),
            ("mcp-protocol-version", "2025-11-25"),
            ("mcp-method", "tools/list"),
            ("mcp-name", "=?base64?Z2V0X2ZvcmVjYXN0?="),
            ("mcp-param-region", "south"),
        ];
        for header in headers {
            self.rpc_with(&[header], "tools/call", forecast.clone())
                .await;
        }
        let unknown =
            json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": "2099-01-01" } });
        self.rpc("tools/list", unknown).await;
        self.rpc("tools/list", json!({ "_meta": { CAPABILITIES: null } }))
            .await;
        for list in ["tools/list", "resources/list", "prompts/list"] {
            let other = json!({ "io.modelcontextprotocol/clientInfo": { "name": "other" } });
            self.rpc(list, json!({ "_meta": other })).await;
        }
        for kinds in [
            json!({ "toolsListChanged": true }),
            json!({ "taskIds": [] }),
        ] {
            self.rpc("subscriptions/listen", json!({ "notifications": kinds }))
                .await;
        }
        self.inputs().await;
        self.task().await;
    }

    /// What both eras share.
    async fn everything(&mut self) {
        self.rpc("made/up", json!({})).await;
        self.rpc("tools/call", json!({ "name": "made_up" })).await;
        let listed = self.rpc("tools/list", json!({})).await;
        for tool in listed["tools"].as_array().into_iter().flatten() {
            let arguments = json!({ "region": "north" });
            let meta = json!({ "progressToken": 1 });
            let call = json!({ "name": tool["name"], "arguments": arguments, "_meta": meta });
            self.rpc("tools/call", call).await;
        }
        let page = self.rpc("resources/list", json!({})).await;
        self.rpc("resources/list", json!({ "cursor": page["nextCursor"] }))
            .await;
        let uris = [
            "garden://photos/gate.png",
            "garden://notes/calendar.md",
            "ui://garden/map.html",
            "garden://made-up",
            "no uri",
        ];
        for uri in uris {
            self.rpc("resources/read", json!({ "uri": uri })).await;
        }
        self.rpc("prompts/list", json!({})).await;
        let prompts = [
            json!({ "name": "garden_tour" }),
            json!({ "name": "plan_bed" }),
            json!({ "name": "plan_bed", "arguments": { "crop": "leeks" } }),
        ];
        for prompt in prompts {
            self.rpc("prompts/get", prompt).await;
        }
        self.rpc("completion/complete", json!({})).await;
    }

    async fn inputs(&mut self) {
        let some = json!({ "elicitation": { "form": {} }, "sampling": {} });
        let all = json!({ "elicitation": { "form": {}, "url": {} }, "sampling": { "tools": {} } });
        let names = [
            "find_free_plot",
            "get_seed_prices",
            "get_season_summary",
            "get_sowing_advice",
        ];
        for name in names {
            let call = |declared| json!({ "name": name, "_meta": { CAPABILITIES: declared } });
            self.rpc("tools/call", call(&some)).await;
            let asked = self.rpc("tools/call", call(&all)).await;
            for state in [&asked["requestState"], &json!("changed")] {
                let mut retry = call(&all);
                retry["requestState"] = state.clone();
                retry["inputResponses"] = json!({ "question": { "action": "decline" } });
                self.rpc("tools/call", retry).await;
            }
            self.rpc("tools/call", json!({ "name": name })).await;
        }
    }

    async fn task(&mut self) {
        let declared = json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } });
        let meta = json!({ CAPABILITIES: declared });
        let call = json!({ "name": "count_harvest", "_meta": meta });
        let id = &self.rpc("tools/call", call).await["taskId"];
        for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
            self.rpc(method, json!({ "taskId": id, "_meta": meta }))
                .await;
        }
        self.rpc("tasks/get", json!({ "taskId": id })).await;
        self.rpc("tasks/get", json!({ "taskId": "made-up", "_meta": meta }))
            .await;
    }

    async fn rpc(&mut self, method: &str, params: Value) -> Value {
        self.rpc_with(&[], method, params).await
    }

    /// The result. An empty header is left out.
    async fn rpc_with(&mut self, own: &[(&str, &str)], method: &str, mut params: Value) -> Value {
        let mut headers = Vec::new();
        if self.is_stateless {
            let mut meta = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientInfo": { "name": "test" },
                CAPABILITIES: {},
            });
            for (key, value) in params["_meta"].as_object().into_iter().flatten() {
                meta[key] = value.clone();
            }
            params["_meta"] = meta;
            let text = |value: &Value| value.as_str().map(String::from).unwrap_or_default();
            let name = ["name", "uri", "taskId"].map(|key| text(&params[key]));
            let version = &params["_meta"]["io.modelcontextprotocol/protocolVersion"];
            headers.extend([
                ("mcp-protocol-version", text(version)),
                ("mcp-method", method.to_owned()),
                ("mcp-name", name.concat()),
                ("mcp-param-region", text(&params["arguments"]["region"])),
            ]);
        }
        let usual = headers.iter().map(|(name, value)| (*name, value.as_str()));
        let headers = Vec::from_iter(usual.chain(own.iter().copied()));
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.send("POST", &headers, &message).await["result"].take()
    }

    /// Reads only a reply's first piece, which is all that these servers have to say.
    async fn send(&mut self, method: &str, own: &[(&str, &str)], message: &Value) -> Value {
        let mut headers = self.visitor.headers.clone();
        headers.extend(own.iter().map(|(name, it)| ((*name).into(), (*it).into())));
        headers.retain(|_, value| !value.is_empty());
        let mut url = url::Url::parse(self.visitor.servers.url()).unwrap();
        if let Some(host) = headers.get("host") {
            url.set_host(Some(host)).unwrap();
        }
        let mut request = Request::builder().method(method).uri(url.as_str());
        for (name, value) in &headers {
            request = request.header(name, value);
        }
        let request = request.body(message.to_string().into()).unwrap();
        let (head, mut body) = self.visitor.servers.ask(request).await.into_parts();
        let piece = (body.frame().await).map(|it| it.unwrap().into_data().unwrap());
        let body = String::from_utf8(piece.unwrap_or_default().into()).unwrap();
        let session = head.headers.get("mcp-session-id");
        if let Some(id) = session {
            let id = id.to_str().unwrap().into();
            self.visitor.headers.insert("mcp-session-id".into(), id);
        }
        // A task's times differ from one visit to the next.
        let timeless = Vec::from_iter(body.split(',').filter(|it| !it.contains("At\":")));
        let line = format!("{} {session:?} {}", head.status, timeless.join(","));
        self.account.push(line);
        serde_json::from_str(body.rsplit("\ndata: ").next().unwrap()).unwrap_or_default()
    }
}
