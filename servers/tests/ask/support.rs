use coldconnect_servers::{Config, Servers, Setting};
use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use serde_json::{Value, json};

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null unless the body is JSON.
    pub json: Value,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The status and the JSON-RPC error code.
    pub fn failure(&self) -> (u16, i64) {
        (self.status, self.json["error"]["code"].as_i64().unwrap())
    }
}

pub fn serve(config: &str) -> Servers {
    let config: Config = toml::from_str(config).unwrap();
    Servers::new(&config, &Setting::new(7).unwrap()).unwrap()
}

/// Of two headers with one name, the later is sent.
pub async fn send(
    servers: &Servers,
    method: &str,
    url: &str,
    headers: &[(&'static str, &str)],
    body: &str,
) -> Reply {
    let request = Request::builder().method(method).uri(url);
    let mut request = request.body(body.into()).unwrap();
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    let (head, body) = servers.ask(request).await.into_parts();
    let body = body.collect().await.unwrap().to_bytes();
    Reply {
        status: head.status.as_u16(),
        headers: head.headers,
        json: serde_json::from_slice(&body).unwrap_or_default(),
    }
}

pub async fn post(servers: &Servers, headers: &[(&'static str, &str)], body: &str) -> Reply {
    let usual = [
        ("accept", "application/json, text/event-stream"),
        ("content-type", "application/json"),
    ];
    let headers = [&usual, headers].concat();
    send(servers, "POST", servers.url(), &headers, body).await
}

pub async fn rpc(
    servers: &Servers,
    headers: &[(&'static str, &str)],
    method: &str,
    params: Value,
) -> Reply {
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    post(servers, headers, &message.to_string()).await
}

pub async fn initialize(
    servers: &Servers,
    headers: &[(&'static str, &str)],
    version: &str,
) -> Reply {
    let client = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": client });
    rpc(servers, headers, "initialize", params).await
}
