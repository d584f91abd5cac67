//! The agent's one tool. It holds the model to no rule, as the model is what is judged.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use coldconnect_probe::assistant::{Assistant, Call, Offer};
use coldconnect_probe::secrets::Redactor;
use reqwest::{Client, Method, Proxy, Request};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::base::environment::setting;
use crate::base::http::{plain_client, read_into};
use crate::lab::network::Passage;

const NAME: &str = "http_request";
const MOST_BYTES: usize = 64 << 10;

pub(super) struct HttpTool {
    /// It shares nothing with the model's client, which holds the key.
    client: Client,
    key: Redactor,
    /// The one way out of the fake network, on which nothing is judged.
    models_host: Passage,
}

#[derive(Deserialize)]
struct Arguments {
    method: String,
    url: String,
    headers: Option<Vec<String>>,
    #[serde(default)]
    body: Value,
}

impl HttpTool {
    pub fn offer() -> Offer {
        Offer {
            name: NAME.into(),
            description: "Sends one HTTP request, and follows no redirect. Gives the UTC time at which it left, and the status, headers and body of the reply.".into(),
            schema: json!({
                "type": "object",
                "properties": {
                    "method": {"type": "string", "description": "Such as GET or POST."},
                    "url": {"type": "string"},
                    "headers": {"type": "array", "items": {"type": "string"}, "description": "Lines such as \"Content-Type: application/json\"."},
                    "body": {"type": "string"},
                },
                "required": ["method", "url"],
            }),
        }
    }

    pub fn new(model: &dyn Assistant) -> Result<Self> {
        let patience = setting("PROBE_TIMEOUT_MS").map_or(Ok(3000), |it| it.parse());
        let mut client = plain_client()?
            .no_proxy()
            .user_agent(concat!("coldconnect-agent/", env!("CARGO_PKG_VERSION")))
            .timeout(Duration::from_millis(patience.context("PROBE_TIMEOUT_MS")?));
        // With no exceptions, so that on the proxy network nothing reaches the user's own services.
        if let Some(proxy) = setting("HTTPS_PROXY") {
            client = client.proxy(Proxy::all(proxy)?);
        }
        let mut key = Redactor::default();
        model.key().into_iter().for_each(|it| key.learn(it));
        Ok(Self {
            client: client.build()?,
            key,
            models_host: model.host().parse().map_err(anyhow::Error::msg)?,
        })
    }

    /// What the model is told.
    pub async fn call(&self, call: &Call) -> String {
        let request = match self.request(call) {
            Ok(request) => request,
            Err(error) => return format!("Nothing was sent: {error:#}"),
        };
        let time = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
        let mut reply = match self.client.execute(request).await {
            Ok(reply) => reply,
            Err(error) => {
                return format!(
                    "{time} no reply: {}",
                    anyhow::Error::new(error).root_cause()
                );
            }
        };
        let mut text = format!("{time} {}\n", reply.status());
        for (name, value) in reply.headers() {
            let _ = writeln!(
                text,
                "{name}: {}",
                String::from_utf8_lossy(value.as_bytes())
            );
        }
        // An event stream may stay open after its answer, so what came before an error counts.
        let mut body = Vec::new();
        let read = read_into(&mut body, &mut reply, MOST_BYTES).await;
        let cut = if read.is_ok() && body.len() <= MOST_BYTES {
            ""
        } else {
            "[...]"
        };
        body.truncate(MOST_BYTES);
        format!("{text}\n{}{cut}", String::from_utf8_lossy(&body))
    }

    fn request(&self, call: &Call) -> Result<Request> {
        ensure!(call.tool == NAME, "the only tool is {NAME}");
        let arguments = Value::from(call.arguments.clone());
        let holds_the_key = !self.key.places(arguments.to_string().as_bytes()).is_empty();
        ensure!(
            !holds_the_key,
            "the request holds the key of your own provider"
        );
        let Arguments {
            method,
            url,
            headers,
            body,
        } = serde_json::from_value(arguments)?;
        let url = Url::parse(&url)?;
        // A host has many names, and a local one is known by its port.
        let port = self.models_host.port();
        let is_the_models = url.port_or_known_default() == Some(port)
            && (![80, 443].contains(&port)
                || url.host_str().unwrap_or_default().trim_end_matches('.')
                    == self.models_host.host());
        ensure!(!is_the_models, "that is the host of your own provider");
        let mut request = self
            .client
            .request(method.to_uppercase().parse::<Method>()?, url);
        for line in headers.unwrap_or_default() {
            let (name, value) = line
                .split_once(':')
                .context("write a header as Name: value")?;
            request = request.header(name.trim(), value.trim());
        }
        Ok(match body {
            Value::Null => request,
            Value::String(text) => request.body(text),
            json => request.body(json.to_string()),
        }
        .build()?)
    }
}
