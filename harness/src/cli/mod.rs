//! The top floor. Each subcommand's options, flow and rendering stand together, and nothing
//! below knows clap.

mod check;
mod compare;
mod completions;
mod examples;
pub(crate) mod failure;
mod man;
pub(crate) mod options;
mod reproduce;
mod schema;
mod split;
pub(crate) mod suite;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::base::exit::INTERRUPTED;
use crate::base::runtime::interruption;
use crate::guide::{explain, list};
use crate::serve::{exec, serve};
use crate::{audit, conformance as run, crawl as probe, rehearse, summary, survey};

/// Dropping the tasks takes far less. A report that is still being judged is not waited for.
const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);

/// Set by a front end such as `cargo xtask conformance`, for the commands that are printed.
const RUN_COMMAND_VARIABLE: &str = "COLDCONNECT_RUN_COMMAND";

/// Tests programs that connect to MCP servers, and the servers themselves.
#[derive(Parser)]
#[command(name = "coldconnect", version, after_help = examples::FIRST)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge a probe, a client or a tester against the fake servers
    #[command(after_help = examples::RUN)]
    Run(Box<run::Arguments>),
    /// Keep one scenario's servers up on loopback, and log each request
    #[command(after_help = examples::SERVE)]
    Serve(serve::Arguments),
    /// Run any command, or a shell, against one scenario
    #[command(after_help = examples::EXEC)]
    Exec(exec::Arguments),
    /// Replay a survey on a synthetic population, and compare the probe's figures with it
    #[command(after_help = examples::SURVEY)]
    Survey(Box<survey::Arguments>),
    /// Probe your development server as if it were deployed
    #[command(after_help = examples::REHEARSE)]
    Rehearse(Box<rehearse::Arguments>),
    /// Visit a public MCP server with the reference probe, or with --from a whole list of them
    #[command(after_help = examples::PROBE)]
    Probe(Box<probe::Arguments>),
    /// Count the reports in some files, and list what changed since an earlier run
    #[command(after_help = examples::SUMMARY)]
    Summary(summary::Arguments),
    /// Test your own MCP server: its sign-in, its tools, its errors and its safety
    #[command(after_help = examples::CHECK)]
    Check(Box<check::Arguments>),
    /// Turn a report into a scenario that shows the same findings
    #[command(after_help = examples::REPRODUCE)]
    Reproduce(reproduce::Arguments),
    /// List the scenarios, rules, finding codes or profiles
    #[command(after_help = examples::LIST)]
    List(list::Arguments),
    /// Say what a finding code, a rule, a scenario or a profile means
    #[command(after_help = examples::EXPLAIN)]
    Explain(explain::Arguments),
    /// Print the JSON Schema of one of the formats
    #[command(after_help = examples::SCHEMA)]
    Schema(schema::Arguments),
    /// Check a delivered report against the rules that its own log can show
    #[command(after_help = examples::AUDIT)]
    Audit(audit::Arguments),
    /// Set several results files side by side on one page
    #[command(after_help = examples::COMPARE)]
    Compare(compare::Arguments),
    /// Print a completion script for a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Arguments),
    /// Split a command line into words, for the Action
    #[command(hide = true)]
    Split,
    /// Write the man pages into a folder, for the archives
    #[command(hide = true)]
    Man(man::Arguments),
}

/// Runs the `coldconnect` command on the process's arguments.
pub fn main() -> ExitCode {
    if let Some(code) = crate::lab::stand_in_if_asked() {
        return code;
    }
    let outcome = match failure::parse::<Cli>(std::env::args_os()).command {
        Command::Run(arguments) => until_interrupted(run::execute(*arguments)),
        Command::Serve(arguments) => until_interrupted(serve::execute(arguments)),
        Command::Rehearse(arguments) => until_interrupted(rehearse::execute(*arguments)),
        Command::Exec(arguments) => exec::execute(arguments),
        Command::Survey(arguments) => until_interrupted(survey::execute(*arguments)),
        Command::Probe(arguments) => probe::execute(*arguments),
        Command::Summary(arguments) => summary::execute(&arguments),
        Command::Check(arguments) => check::settings(*arguments).and_then(crate::checkup::execute),
        Command::Audit(arguments) => until_interrupted(audit::execute(arguments)),
        Command::Reproduce(arguments) => {
            until_interrupted(crate::reproduce::execute(arguments.into()))
        }
        Command::List(arguments) => list::execute(&arguments),
        Command::Explain(arguments) => explain::execute(&arguments),
        Command::Schema(arguments) => schema::execute(&arguments),
        Command::Compare(arguments) => compare::execute(&arguments),
        Command::Completions(arguments) => completions::execute(&arguments),
        Command::Split => split::execute(),
        Command::Man(arguments) => man::execute(&arguments),
    };
    outcome.unwrap_or_else(|error| failure::report(&error, &failure::lossy(std::env::args_os())))
}

/// Runs `work` until it ends or a signal asks for that. Either way everything in it is dropped,
/// which ends its processes and removes its files.
fn until_interrupted(work: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    let runtime = crate::lab::runtime()?;
    let outcome = runtime.block_on(async {
        let interrupted = interruption().context("cannot watch for signals")?;
        tokio::select! {
            outcome = work => outcome,
            () = interrupted => Ok(ExitCode::from(INTERRUPTED)),
        }
    });
    runtime.shutdown_timeout(TIME_TO_TIDY_UP);
    outcome
}

/// How the user starts a run, as words.
pub(crate) fn run_command() -> Vec<String> {
    let command = std::env::var(RUN_COMMAND_VARIABLE).unwrap_or_else(|_| "coldconnect run".into());
    command.split(' ').map(String::from).collect()
}
