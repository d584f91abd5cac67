//! The command line of `rehearse`.

use std::time::Duration;

use url::Url;

use super::options::{Format, Surroundings, parse_timeout};
use crate::base::urls::is_unsafe;
use crate::rehearse::{HostHeader, Mapping, Settings, Upstream};

/// The reference probe ends its visit after 90 seconds.
const DEFAULT_TIMEOUT: &str = "95";

#[derive(clap::Args)]
#[command(
    mut_arg("seed", |seed| seed.hide(true))
)]
pub(super) struct Arguments {
    /// The endpoint's URL once it is deployed
    #[arg(long, value_parser = public_url)]
    url: String,

    /// Where the server runs now, such as http://127.0.0.1:3000
    #[arg(long, value_name = "URL")]
    upstream: Upstream,

    /// Put another server, such as the issuer, behind its public name (repeatable)
    #[arg(long, value_name = "HOST=URL")]
    map: Vec<Mapping>,

    /// The domain that you control [default: the URL's host]
    #[arg(long)]
    domain: Option<String>,

    /// The Host header that upstreams see
    #[arg(long, value_enum, default_value = "public")]
    host_header: HostHeader,

    /// [default: text on a terminal, JSON otherwise]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// How long the probe may run, in seconds or with a unit (500ms, 2m)
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = parse_timeout)]
    timeout: Duration,

    /// A probe that prints a version 1 report, with its arguments [default: the reference probe]
    #[arg(value_name = "PROBE")]
    probe: Vec<String>,

    #[command(flatten)]
    lab: Surroundings,
}

/// Kept as it is written, as the metadata is compared with it byte for byte.
fn public_url(text: &str) -> Result<String, &'static str> {
    match Url::parse(text) {
        Ok(url) if !is_unsafe(&url) && url.domain().is_some_and(|name| name.contains('.')) => {
            Ok(text.to_owned())
        }
        _ => {
            Err("give the https URL that users will be given, such as https://mcp.example.com/mcp")
        }
    }
}

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            url: arguments.url,
            upstream: arguments.upstream,
            map: arguments.map,
            domain: arguments.domain,
            host_header: arguments.host_header,
            is_text: Format::is_text(arguments.format),
            timeout: arguments.timeout,
            lab: arguments.lab.around(&arguments.probe, None),
            probe: arguments.probe,
        }
    }
}
