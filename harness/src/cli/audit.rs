//! The command line of `audit`.

use std::path::PathBuf;
use std::time::Duration;

use url::Host;

use crate::audit::Settings;
use crate::judge::profile::{CORE, OUTSIDE_CHECK};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A version 1 report, from any probe
    #[arg(value_name = "REPORT.json")]
    report: PathBuf,

    /// The proven domain: the one that the server's builder controls
    #[arg(long, value_parser = parse_domain)]
    domain: String,

    /// Send the log's in-scope GETs again, and compare every status and quoted field
    #[arg(long)]
    repeat: bool,

    /// How long --repeat waits for any one reply [default: 60000]
    #[arg(long, value_name = "MS", env = "PROBE_TIMEOUT_MS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout_ms: Option<u32>,

    /// What the probe is held to: the brief, or the whole contract
    #[arg(long, value_name = "NAME", default_value = CORE, value_parser = [CORE, OUTSIDE_CHECK])]
    profile: String,
}

fn parse_domain(text: &str) -> Result<String, &'static str> {
    let is_label = |label: &str| !label.is_empty() && !label.contains('*');
    match Host::parse(text.trim_end_matches('.')) {
        Ok(Host::Domain(name)) if name.split('.').all(is_label) => Ok(name),
        _ => Err("give a domain name, such as example.com, without a scheme, port or path"),
    }
}

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            report: arguments.report,
            domain: arguments.domain,
            profile: arguments.profile,
            repeat: arguments.repeat,
            timeout: (arguments.timeout_ms).map(|ms| Duration::from_millis(ms.into())),
        }
    }
}
