//! How `probe` and `check` present themselves to a real server, and how long they wait for it.

use std::time::Duration;

use coldconnect_probe::Options;

pub(crate) const DOMAIN_VARIABLE: &str = "PROBE_DOMAIN";

#[derive(clap::Args)]
pub(crate) struct VisitOptions {
    /// The domain that the server's builder controls [default: the URL's host]
    #[arg(long, env = DOMAIN_VARIABLE)]
    domain: Option<String>,

    /// How long to wait for any one reply [default: 60000, as the TypeScript SDK]
    #[arg(long, value_name = "MS", env = "PROBE_TIMEOUT_MS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout_ms: Option<u32>,

    /// The User-Agent, to see what another client is shown [default: coldconnect/VERSION]
    #[arg(long, value_name = "TEXT")]
    user_agent: Option<String>,
}

impl VisitOptions {
    pub fn to(&self, url: &str) -> Options {
        let mut options = Options::new(url);
        options.domain = self.domain.clone();
        options.timeout =
            (self.timeout_ms).map_or(options.timeout, |ms| Duration::from_millis(ms.into()));
        options.user_agent = self.user_agent.clone().unwrap_or(options.user_agent);
        options
    }
}
