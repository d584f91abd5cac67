//! The command line of `check`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use coldconnect_golden::Area;
use coldconnect_probe::check::USUAL_MAX_REQUESTS;

use super::server::Stdio;
use crate::checkup::STORES;
use crate::cli::options::{Format, ModelOptions, Threshold, VisitOptions};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Arguments {
    /// The server's endpoint; it may be on localhost, and use plain http
    #[arg(required_unless_present_any = ["tools", "command", "config"])]
    pub(super) url: Option<String>,

    /// Check a saved reply to tools/list in place of a server, and send nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "Stdio", "Access", "Calls", "ModelOptions"])]
    pub(super) tools: Option<PathBuf>,

    /// Check only these areas; getting in is always checked
    #[arg(long, value_name = "AREA", value_delimiter = ',', ignore_case = true, value_parser = area())]
    pub(super) only: Vec<Area>,

    /// Test only this revision of MCP [default: each that the server speaks]
    #[arg(long, value_parser = PossibleValuesParser::new(coldconnect_probe::check::revisions()))]
    pub revision: Option<String>,

    #[command(flatten)]
    pub(super) stdio: Stdio,

    #[command(flatten)]
    pub(super) access: Access,

    #[command(flatten)]
    pub(super) calls: Calls,

    #[command(flatten)]
    pub(super) models: ModelOptions,

    #[command(flatten)]
    pub(super) tasks: super::tasks::TaskOptions,

    #[command(flatten)]
    pub(super) ledger: super::ledger::Ledger,

    #[command(flatten)]
    pub(super) limits: Limits,

    #[command(flatten)]
    pub(super) gate: Gate,

    #[command(flatten)]
    pub(super) outputs: Outputs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Getting in")]
pub(super) struct Access {
    /// Send this header to the server alone, with the value of this variable; may be repeated
    #[arg(long, value_name = "HEADER=VARIABLE")]
    pub header_env: Vec<String>,

    /// Sign in with OAuth in your browser, if the server asks for that
    #[arg(long)]
    pub sign_in: bool,

    /// Sign in as the client that this client ID metadata document describes [default: $CLIENT_METADATA_URL]
    #[arg(long, value_name = "URL", requires = "sign_in")]
    pub client_metadata_url: Option<String>,

    /// Sign in as a client that you registered beforehand [default: $CLIENT_ID, if $CLIENT_ISSUER is set]
    #[arg(long, value_name = "ID", requires = "sign_in")]
    pub client_id: Option<String>,

    /// The variable that holds that client's secret
    #[arg(long, value_name = "VARIABLE", requires = "client_id")]
    pub client_secret_env: Option<String>,

    /// The issuer with which that client is registered; no other is sent its id or secret
    #[arg(long, value_name = "URL", requires = "client_id")]
    pub client_issuer: Option<String>,

    /// The port on 127.0.0.1 to which the browser returns [default: any free one]
    #[arg(long, value_name = "PORT", requires = "sign_in", value_parser = clap::value_parser!(u16).range(1..))]
    pub callback_port: Option<u16>,

    /// The scopes to ask for, with spaces between them [default: those that the server names]
    #[arg(long, value_name = "SCOPES", requires = "sign_in")]
    pub scope: Option<String>,

    /// Let the server lead to this host, though it is private or has no TLS; may be repeated
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub allow_host: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Calling tools")]
pub(super) struct Calls {
    /// Also call the tools that this glob names, though they may write; may be repeated [default: $TESTER_ALLOW_WRITES]
    #[arg(long, value_name = "GLOB")]
    pub allow_writes: Vec<String>,

    /// Vouch that the unmarked tools that this glob names only read; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub assume_read_only: Vec<String>,

    /// Say which tools would be called and why, and call none
    #[arg(long, conflicts_with_all = ["no_calls", "update_baseline"])]
    pub dry_run: bool,

    /// Call no tool at all
    #[arg(long, conflicts_with_all = ["allow_writes", "assume_read_only", "arguments"])]
    pub no_calls: bool,

    /// A JSON file of real arguments, such as {"get_order": {"id": "1042"}}
    #[arg(long, value_name = "FILE")]
    pub arguments: Option<PathBuf>,

    /// Decides the arguments that are made up
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    pub seed: u64,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Requests")]
pub(super) struct Limits {
    /// Send at most this many requests
    #[arg(long, value_name = "COUNT", default_value_t = USUAL_MAX_REQUESTS, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub max_requests: usize,

    /// Send at most this many requests a second [default: 25, and no limit on localhost]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    pub rate: Option<u32>,

    #[command(flatten)]
    pub visit: VisitOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "In CI")]
pub(super) struct Gate {
    /// Exit with 1 if a finding is this grave or graver, or if the check did not get in or to its end
    #[arg(
        long,
        value_enum,
        value_name = "SEVERITY",
        ignore_case = true,
        default_value = "high"
    )]
    pub fail_on: Threshold,

    /// Fail the gate on the rules of this store, which are otherwise one line; may be repeated
    #[arg(long, value_name = "STORE", value_delimiter = ',', ignore_case = true, value_parser = store())]
    pub store: Vec<Area>,

    /// Say what has changed since this report of a check; a change that breaks callers is a high finding
    #[arg(long, value_name = "FILE")]
    pub earlier: Option<PathBuf>,

    /// Only list the changes that break callers
    #[arg(long, requires = "earlier")]
    pub allow_breaking: bool,

    /// Exit with 1 if a task of --tasks could not be run or proven
    #[arg(long, requires = "tasks")]
    pub no_skips: bool,

    /// Excuse the findings listed in this TOML file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Add this check's findings to the baseline and remove its stale entries, keeping the reasons
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Outputs")]
pub(super) struct Outputs {
    /// What to print [default: text on a terminal, JSON otherwise]
    #[arg(long, value_enum)]
    pub format: Option<Format>,

    /// Print every finding with its evidence, every task's calls, and all that was not checked
    #[arg(short, long)]
    pub verbose: bool,

    /// Also show what healthy tools return, which may be private data
    #[arg(long)]
    pub show_results: bool,

    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,

    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Write Markdown; $GITHUB_STEP_SUMMARY is added to, and any other file replaced
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,

    /// Write one self-contained page, which also prints well
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,

    /// Write a prompt that asks a coding agent to mend the findings
    #[arg(long, value_name = "FILE")]
    pub prompt: Option<PathBuf>,

    /// Write SARIF, for GitHub's code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,

    /// The file or folder that defines the tools, for SARIF's locations [default: the working folder]
    #[arg(long, value_name = "PATH", requires = "sarif", value_parser = existing)]
    pub sarif_source: Option<PathBuf>,
}

fn area() -> impl TypedValueParser<Value = Area> {
    PossibleValuesParser::new(Area::ALL.iter().map(|it| it.as_str())).try_map(|name| {
        let is_named = |it: &&Area| name.eq_ignore_ascii_case(it.as_str());
        Area::ALL
            .iter()
            .find(is_named)
            .copied()
            .ok_or("no such area")
    })
}

fn store() -> impl TypedValueParser<Value = Area> {
    PossibleValuesParser::new(STORES.map(|it| it.1)).try_map(|name| {
        let store = STORES.iter().find(|it| name.eq_ignore_ascii_case(it.1));
        store.map(|it| it.0).ok_or("no such store")
    })
}

fn existing(path: &str) -> std::io::Result<PathBuf> {
    std::fs::metadata(path).map(|_| path.into())
}
