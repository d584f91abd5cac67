//! One request to a provider, with its key, its limits and the waits that the provider asks for.

use std::time::Duration;

use coldconnect_probe::assistant::Failure;
use coldconnect_probe::secrets::Redactor;
use coldconnect_probe::{masked, retry_after};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::endpoint::Endpoint;
use super::provider::Format;
use crate::base::http::{plain_client, read_into};
use crate::base::text::{clipped, printable};
use crate::base::urls::is_loopback;

const LONGEST_CONNECT: Duration = Duration::from_secs(15);
/// A local model may first have to be loaded.
const LONGEST_TURN: Duration = Duration::from_secs(300);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_RETRIES: u32 = 4;
const MOST_MEGABYTES: usize = 8;
const LONGEST_QUOTE: usize = 300;
/// How Ollama, llama.cpp and Groq say that the model's own output was no call.
const BROKEN_CALL: [&str; 4] = [
    "parsing tool call",
    "parse tool call",
    "failed to parse input at",
    "tool_use_failed",
];

pub(super) struct Exchange {
    pub endpoint: Endpoint,
    client: reqwest::Client,
    key: Redactor,
    /// One talk's rate limit holds back the others too.
    not_before: Mutex<Instant>,
}

enum Refusal {
    Final(Failure),
    /// With the wait that was asked for.
    ForNow(Failure, Option<Duration>),
}

impl Exchange {
    pub fn new(endpoint: Endpoint) -> anyhow::Result<Self> {
        let (mut headers, mut key) = (HeaderMap::new(), Redactor::default());
        headers.insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        );
        if endpoint.format == Format::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        if let Some(secret) = &endpoint.key {
            let (name, value) = endpoint.format.key_header(secret);
            let mut value = HeaderValue::try_from(value)?;
            value.set_sensitive(true);
            headers.insert(name, value);
            key.learn(secret);
        }
        let mut client = plain_client()?
            .default_headers(headers)
            .user_agent(concat!("coldconnect/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(LONGEST_CONNECT)
            .timeout(LONGEST_TURN);
        // A proxy could read plain http, and would have another loopback.
        if endpoint.url.scheme() == "http" || is_loopback(&endpoint.url) {
            client = client.no_proxy();
        }
        Ok(Self {
            endpoint,
            client: client.build()?,
            key,
            not_before: Mutex::new(Instant::now()),
        })
    }

    pub async fn post(&self, body: &Value) -> Result<Value, Failure> {
        let mut retries = 0;
        loop {
            let not_before = *self.not_before.lock().await;
            sleep_until(not_before).await;
            let (failure, asked) = match self.once(body).await {
                Ok(reply) => return Ok(reply),
                Err(Refusal::Final(failure)) => return Err(failure),
                Err(Refusal::ForNow(failure, asked)) => (failure, asked),
            };
            let wait = asked.unwrap_or(Duration::from_secs(1 << retries));
            if retries == MOST_RETRIES || wait > LONGEST_WAIT {
                return Err(failure);
            }
            let mut not_before = self.not_before.lock().await;
            (*not_before, retries) = ((*not_before).max(Instant::now() + wait), retries + 1);
        }
    }

    /// A provider's words, fit to be shown.
    pub fn quote(&self, text: &str) -> String {
        let text = self.key.text(text);
        let words = Vec::from_iter(text.split_whitespace().take(LONGEST_QUOTE));
        printable(&clipped(&masked(&words.join(" ")), LONGEST_QUOTE)).to_string()
    }

    async fn once(&self, body: &Value) -> Result<Value, Refusal> {
        let request = self
            .client
            .post(self.endpoint.url.clone())
            .body(body.to_string());
        let mut reply = request.send().await.map_err(|it| self.broke(it))?;
        let (mut bytes, most) = (Vec::new(), MOST_MEGABYTES << 20);
        let read = read_into(&mut bytes, &mut reply, most).await;
        read.map_err(|it| self.broke(it))?;
        if bytes.len() > most {
            let why = format!("it is larger than {MOST_MEGABYTES} MB");
            return Err(Refusal::Final(Failure::BadReply(why)));
        }
        let text = String::from_utf8_lossy(&bytes);
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        match reply.status().is_success() && json.is_object() && json["error"].is_null() {
            true => Ok(json),
            false => Err(self.refusal(reply.status(), reply.headers(), &json, &text)),
        }
    }

    fn broke(&self, error: reqwest::Error) -> Refusal {
        let (is_connect, is_timeout) = (error.is_connect(), error.is_timeout());
        let origin = self.endpoint.url.origin().ascii_serialization();
        let cause = self.quote(&anyhow::Error::new(error).root_cause().to_string());
        let unreachable = Failure::Unreachable(format!("{origin}: {cause}"));
        match (is_connect, is_timeout) {
            (true, _) => Refusal::Final(unreachable),
            (_, true) => Refusal::Final(Failure::TimedOut(LONGEST_TURN.as_secs())),
            _ => Refusal::ForNow(unreachable, None),
        }
    }

    fn refusal(
        &self,
        status: StatusCode,
        headers: &HeaderMap,
        json: &Value,
        text: &str,
    ) -> Refusal {
        let (error, url) = (&json["error"], &self.endpoint.url);
        let words = [&error["message"], error, &json["message"]]
            .into_iter()
            .find_map(Value::as_str);
        let said = format!("{} {}", status.as_u16(), self.quote(words.unwrap_or(text)));
        // Gemini tells of a bad key and of the wait only here.
        let details = || error["details"].as_array().into_iter().flatten();
        let delay = details().find_map(|it| it["retryDelay"].as_str()?.strip_suffix('s'));
        let asked = headers
            .get(header::RETRY_AFTER)
            .and_then(|it| it.to_str().ok());
        let asked = asked.or(delay).and_then(retry_after);
        let is_bad_key = details().any(|it| it["reason"] == "API_KEY_INVALID");
        let lower = error.to_string().to_lowercase();
        Refusal::Final(match status.as_u16() {
            400 | 500 if BROKEN_CALL.iter().any(|it| lower.contains(it)) => Failure::BrokenCall,
            status if is_bad_key || matches!(status, 401..=403) => Failure::KeyRefused(match self
                .endpoint
                .key
            {
                Some(_) => said,
                None => format!("{said} (none was sent; name its variable with --model-key-env)"),
            }),
            429 if error["type"] == "insufficient_quota" => Failure::RateLimited(said),
            429 => return Refusal::ForNow(Failure::RateLimited(said), asked),
            408 | 500 | 502..=504 | 529 => return Refusal::ForNow(Failure::BadReply(said), asked),
            300..400 => Failure::Unreachable(format!(
                "{url} redirects, and a request to a model follows no redirect; give the new URL with --model-url"
            )),
            404 | 405 => Failure::Rejected(format!("{said} (at {url})")),
            400.. => Failure::Rejected(said),
            _ => Failure::BadReply(format!("{said} (at {url})")),
        })
    }
}
