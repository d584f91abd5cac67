//! Where a public name's requests go.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::net::TcpStream;
use url::{Host, Url};

use crate::base::urls::is_private_name;

const LONGEST_CONNECT: Duration = Duration::from_secs(5);

/// A server's origin.
#[derive(Clone, Debug)]
pub(crate) struct Upstream(Url);

impl FromStr for Upstream {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("write it as in http://127.0.0.1:3000")?;
        let origin = url.origin().ascii_serialization();
        if url.as_str() != format!("{origin}/") {
            return Err(format!(
                "give only {origin}: each request keeps its own path"
            ));
        }
        Ok(Self(url))
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.origin().ascii_serialization())
    }
}

impl Upstream {
    /// The same path and query, on this server.
    pub(super) fn url_for(&self, public: &http::Uri) -> Url {
        let mut url = self.0.clone();
        url.set_path(public.path());
        url.set_query(public.query());
        url
    }

    /// Fails if nothing listens there.
    pub(super) async fn check(&self) -> Result<()> {
        let port = self.0.port_or_known_default().unwrap_or_default();
        let address = format!("{}:{port}", self.0.host_str().unwrap_or_default());
        match tokio::time::timeout(LONGEST_CONNECT, TcpStream::connect(address)).await {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(self.is_down(error)),
            Err(_) => Err(self.is_down("timed out")),
        }
    }

    pub(super) fn is_down(&self, cause: impl fmt::Display) -> anyhow::Error {
        anyhow!("cannot connect to the upstream {self}: {cause}; is the server running there?")
    }
}

/// One `--map HOST=URL`.
#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub host: String,
    pub upstream: Upstream,
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, upstream) = text.split_once('=').ok_or("write it as HOST=URL")?;
        match Host::parse(host) {
            Ok(Host::Domain(host))
                if host.contains('.') && !host.contains('*') && !is_private_name(&host) =>
            {
                Ok(Self {
                    host,
                    upstream: upstream.parse()?,
                })
            }
            _ => Err(
                "HOST is a public name such as login.example.com, with no scheme or port".into(),
            ),
        }
    }
}
