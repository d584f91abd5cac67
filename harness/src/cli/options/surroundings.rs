//! The options of every command that starts a program against the servers.

use std::str::FromStr;
use std::sync::Arc;

use coldconnect_servers::IgnoredHost;

use crate::evidence::Given;
use crate::lab::network::Passage;
use crate::lab::{LabOptions, NetworkChoice, Variable};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "The program's surroundings")]
pub(crate) struct Surroundings {
    /// Decides the servers' names, versions, scopes and tools [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// How local servers are made to look public
    #[arg(long, value_enum, default_value = "auto")]
    pub network: NetworkChoice,

    /// Set a variable for the program, over any other value; a bare KEY takes your own value (repeatable)
    #[arg(long, value_name = "KEY[=VALUE]")]
    pub env: Vec<EnvOption>,

    /// Give each scenario its own HOME and XDG_* folders, for programs that cache
    #[arg(long)]
    pub fresh_home: bool,

    /// Start each visit in an empty working folder, for agents that write files
    #[arg(long)]
    pub fresh_dir: bool,

    /// Pass this real host through, untouched and uncounted, for agents that need their model (repeatable)
    #[arg(long, value_name = "HOST[:PORT]")]
    pub allow_host: Vec<Passage>,

    /// Drop connections to this host or to *.DOMAIN and do not judge them, as for an agent's telemetry (repeatable)
    #[arg(long, value_name = "HOST[:PORT]")]
    pub ignore_host: Vec<IgnoredHost>,
}

/// One `--env`.
#[derive(Clone, Debug)]
pub(crate) struct EnvOption {
    /// As the user wrote it, so a value that was not typed is not printed either.
    pub written: String,
    pub variable: Variable,
}

impl FromStr for EnvOption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = match text.is_empty() || text.contains('=') {
            true => text.to_owned(),
            false => match std::env::var(text) {
                Ok(value) => format!("{text}={value}"),
                Err(std::env::VarError::NotUnicode(_)) => return Err("its value is not UTF-8"),
                Err(std::env::VarError::NotPresent) => {
                    return Err("that variable is not set; export it, or write KEY=VALUE");
                }
            },
        };
        Ok(Self {
            written: text.to_owned(),
            variable: pair.parse()?,
        })
    }
}

/// The secrets in this process's own environment.
pub(crate) fn callers_secrets() -> Given {
    let variables = std::env::vars_os();
    Given::inherited(
        variables.filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        }),
    )
}

impl Surroundings {
    /// `words` and `adapter` are the commands that will be started.
    pub fn around(self, words: &[String], adapter: Option<&str>) -> LabOptions {
        let env: Vec<_> = self.env.into_iter().map(|it| it.variable).collect();
        let mut given = callers_secrets();
        for Variable { name, value } in &env {
            given.add_variable(name, value);
        }
        given.add_words(words);
        given.add_script(adapter.unwrap_or_default());
        LabOptions {
            seed: self.seed,
            network: self.network,
            env,
            fresh_home: self.fresh_home,
            fresh_dir: self.fresh_dir,
            allow_host: self.allow_host,
            ignore_host: self.ignore_host,
            given: Arc::new(given),
        }
    }
}
