//! Stands in for a user who approves a sign-in. The browser's stub starts the harness's own binary
//! for this, so that it runs inside the client's network and can reach its callback.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use coldconnect_servers::BROWSER_USER_AGENT;
use reqwest::{Client, Response};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::urls::is_loopback;
use crate::lab::network::client_of_the_servers;

/// Its presence makes the binary approve, and do nothing else.
const CA_VARIABLE: &str = "COLDCONNECT_APPROVE_WITH_CA";
const PROXY_VARIABLE: &str = "COLDCONNECT_APPROVE_THROUGH";
/// A client may open a page of its own first, which redirects to the issuer.
const MOST_HOPS: usize = 5;
/// A client may start to listen only after it has opened the browser.
const RETRY_EVERY: Duration = Duration::from_millis(25);
const MOST_TRIES: usize = 400;

/// What it takes to approve on one visit. The stub holds it, as a client may start a browser
/// without its own variables.
#[derive(Serialize, Deserialize)]
pub(super) struct Approval {
    binary: PathBuf,
    ca: PathBuf,
    proxy: String,
}

impl Approval {
    pub fn new(ca: &Path, proxy: &str) -> Result<Self> {
        Ok(Self {
            binary: env::current_exe().context("cannot find the stand-in for a browser")?,
            ca: ca.into(),
            proxy: proxy.into(),
        })
    }

    /// Approves the URL that is added to it. Nobody may wait for it, as a client may not serve its
    /// callback until the browser's command has returned.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .env(CA_VARIABLE, &self.ca)
            .env(PROXY_VARIABLE, &self.proxy);
        command
    }
}

/// The exit code, if this process was started by [`Approval::command`].
pub(super) fn approve_if_asked() -> Option<ExitCode> {
    let ca = env::var_os(CA_VARIABLE)?;
    let approve = || {
        let url = env::args_os().next_back().context("no URL")?;
        let url = url.to_string_lossy().parse()?;
        let proxy = env::var(PROXY_VARIABLE).unwrap_or_default();
        let client = client_of_the_servers(ca.as_ref(), &proxy)?;
        let client = client.user_agent(BROWSER_USER_AGENT).build()?;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().build()?.block_on(browse(&client, url))
    };
    // What went wrong is on the wire, and the run's diagnosis reads it from there.
    Some(approve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

/// Follows redirects until one leads from the issuer to the client's callback.
async fn browse(client: &Client, mut url: Url) -> Result<()> {
    let mut is_approved = false;
    for _ in 0..MOST_HOPS {
        let reply = match url.scheme() {
            "https" => client.get(url.clone()).send().await?,
            "http" if is_loopback(&url) => deliver(client, &url).await?,
            _ => break,
        };
        let location = reply.headers().get("location");
        match location.filter(|_| !is_approved || url.scheme() == "https") {
            Some(location) => {
                is_approved |= url.scheme() == "https";
                url = url.join(location.to_str()?)?;
            }
            None => break,
        }
    }
    Ok(())
}

async fn deliver(client: &Client, url: &Url) -> reqwest::Result<Response> {
    for _ in 1..MOST_TRIES {
        match client.get(url.clone()).send().await {
            Err(error) if error.is_connect() => tokio::time::sleep(RETRY_EVERY).await,
            outcome => return outcome,
        }
    }
    client.get(url.clone()).send().await
}
