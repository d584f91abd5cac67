//! The stdio front of the fake servers. It is a process of its own, which a tester starts. It hands
//! each line to the servers over their network, so one dispatcher answers, and one record is kept.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use coldconnect_servers::Stdio;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Values;
use super::network::client_of_the_servers;

const OPTION: &str = "--be-a-fake-server";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// One that outlives its input must still not outlive a tester that forgets it.
const LONGEST_AFTERLIFE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
struct Orders {
    url: String,
    ca: PathBuf,
    proxy: String,
    stdio: Stdio,
}

/// Leaves the front's orders in `file`, and gives its command.
pub(super) fn command(stdio: &Stdio, values: &Values, file: &Path) -> Result<Vec<String>> {
    let orders = Orders {
        url: values.url.into(),
        ca: values.ca.into(),
        proxy: values.proxy.into(),
        stdio: stdio.clone(),
    };
    fs::write(file, serde_json::to_vec(&orders)?).context("cannot write the server's orders")?;
    let binary = env::current_exe().context("cannot find the server's command")?;
    Ok(vec![
        binary.display().to_string(),
        OPTION.into(),
        file.display().to_string(),
    ])
}

/// The exit code, if this process was started with that command.
pub(super) fn serve_if_asked() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let file = arguments
        .next()
        .filter(|it| it == OPTION)
        .and(arguments.next())?;
    let serve = || {
        let orders: Orders = serde_json::from_slice(&fs::read(&file)?)?;
        let client = client_of_the_servers(&orders.ca, &orders.proxy)?.build()?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build()?;
        runtime.block_on(Arc::new(Front { orders, client }).serve())
    };
    Some(serve().map_or_else(
        |error| {
            _ = writeln!(io::stderr(), "{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

struct Front {
    orders: Orders,
    client: Client,
}

impl Front {
    /// Reads on the main thread, while the runtime's own waits for the replies.
    async fn serve(self: Arc<Self>) -> Result<()> {
        let (stdio, mut session) = (&self.orders.stdio, HeaderMap::new());
        if let Some(line) = &stdio.prints {
            writeln!(io::stdout(), "{line}")?;
        }
        thread::sleep(Duration::from_millis(stdio.start_ms.into()));
        for line in io::stdin().lines() {
            let line = line?;
            if let Some(log) = &stdio.logs {
                writeln!(io::stderr(), "{log}")?;
            }
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            let has_a_response = message.get("id").is_some() && message["method"].is_string();
            let exchange = self.clone().exchange(line, headers(&session, &message));
            if message["method"] == "initialize" {
                session = exchange.await;
            } else if has_a_response {
                tokio::spawn(exchange);
            } else {
                exchange.await;
            }
        }
        if stdio.outlives_input {
            thread::sleep(LONGEST_AFTERLIFE);
        }
        Ok(())
    }

    /// Gives the headers of the session that the reply opens, if it opens one.
    async fn exchange(self: Arc<Self>, line: String, headers: HeaderMap) -> HeaderMap {
        let request = self
            .client
            .post(&self.orders.url)
            .headers(headers)
            .body(line);
        let relayed = async { self.relay(request.send().await?).await };
        relayed.await.unwrap_or_else(|_| {
            let last_words = self.orders.stdio.last_words.as_deref();
            _ = writeln!(io::stderr(), "{}", last_words.unwrap_or_default());
            process::exit(1)
        })
    }

    async fn relay(&self, mut reply: Response) -> Result<HeaderMap> {
        ensure!(!reply.status().is_server_error());
        let mut session = HeaderMap::new();
        if let Some(id) = reply.headers().get("mcp-session-id") {
            session.insert("mcp-session-id", id.clone());
        }
        let mut write = |text: &[u8]| -> Result<()> {
            let Ok(message) = serde_json::from_slice::<Value>(text) else {
                return Ok(());
            };
            if let Some(revision) = message["result"]["protocolVersion"].as_str() {
                session.insert("mcp-protocol-version", revision.parse()?);
            }
            let mut output = io::stdout().lock();
            output.write_all(self.orders.stdio.framing.of(&message).as_bytes())?;
            Ok(output.flush()?)
        };
        let kind = reply.headers().get(CONTENT_TYPE);
        let is_a_stream = kind.is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"));
        let mut rest = Vec::new();
        while let Some(chunk) = reply.chunk().await? {
            rest.extend(chunk);
            // The servers put each event's message on one line.
            while let Some(end) = rest
                .iter()
                .position(|&it| it == b'\n')
                .filter(|_| is_a_stream)
            {
                let line = Vec::from_iter(rest.drain(..=end));
                write(line.strip_prefix(b"data:").unwrap_or_default())?;
            }
        }
        write(&rest).map(|()| session)
    }
}

/// What HTTP wants beside the message, and stdio has no place for.
fn headers(session: &HeaderMap, message: &Value) -> HeaderMap {
    let (mut headers, params) = (session.clone(), &message["params"]);
    let both = HeaderValue::from_static("application/json, text/event-stream");
    headers.insert(ACCEPT, both);
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let revision = &params["_meta"][VERSION_KEY];
    let name = ["name", "uri", "taskId"]
        .iter()
        .find_map(|it| params.get(it));
    for (header, value) in [
        ("mcp-protocol-version", Some(revision)),
        ("mcp-method", message.get("method")),
        ("mcp-name", name),
    ] {
        let value = value
            .and_then(Value::as_str)
            .filter(|_| !revision.is_null());
        if let Some(value) = value.and_then(|it| it.parse().ok()) {
            headers.insert(header, value);
        }
    }
    headers
}
