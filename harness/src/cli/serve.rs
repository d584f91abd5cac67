//! The command line of `serve`.

use crate::serve::ScenarioChoice;
use crate::serve::standalone::Settings;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    subject: SubjectOptions,

    /// Serve http://localhost:PORT, for apps that take no proxy or CA
    ///
    /// This cannot show a fault in DNS, the connection, the certificate or the URL itself, a drop
    /// from https to http, or a fault that needs a third host. Such a scenario is refused.
    #[arg(long)]
    plain: bool,

    /// The proxy's port, or with --plain the endpoint's [default: any free one]
    #[arg(long)]
    port: Option<u16>,

    /// Decides the servers' names, versions, scopes and tools [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

#[derive(clap::Args)]
pub(super) struct SubjectOptions {
    /// A scenario's id, or a scenario file
    scenario: String,

    /// Serve the same server with its fault mended, and show what that changes
    #[arg(long)]
    fixed: bool,
}

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            subject: arguments.subject.into(),
            plain: arguments.plain,
            port: arguments.port,
            seed: arguments.seed,
        }
    }
}

impl From<SubjectOptions> for ScenarioChoice {
    fn from(options: SubjectOptions) -> Self {
        Self {
            scenario: options.scenario,
            fixed: options.fixed,
        }
    }
}
