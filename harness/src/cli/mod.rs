//! The top floor: arguments are parsed, turned into a feature's own settings, and handed to it.
//! Nothing below knows clap.

mod agent;
mod audit;
mod check;
mod compare;
mod completions;
mod examples;
mod exec;
mod explain;
mod failure;
mod list;
mod man;
mod options;
mod probe;
mod rehearse;
mod reproduce;
mod run;
mod schema;
mod serve;
pub(crate) mod suite;
mod summary;
mod survey;
mod values;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::base::exit::INTERRUPTED;
use crate::base::runtime::interruption;
use crate::{conformance, guide};

/// Dropping the tasks takes far less. A report that is still being judged is not waited for.
const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);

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
    /// Give a model's pass rates as an agent that checks servers from outside
    #[command(after_help = examples::JUDGE_MODEL)]
    JudgeModel(Box<agent::Judge>),
    /// Visit a fake server as the agent that judge-model starts
    #[command(hide = true)]
    Agent(agent::Visit),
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
    /// List the scenarios, rules, finding codes, profiles or requirements
    #[command(after_help = examples::LIST)]
    List(list::Arguments),
    /// Say what a finding code, a rule, a scenario, a profile or a requirement means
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
        Command::Run(arguments) => until_interrupted(conformance::execute((*arguments).into())),
        Command::JudgeModel(arguments) => until_interrupted(agent::judge(*arguments)),
        Command::Agent(arguments) => agent::visit(&arguments),
        Command::Serve(arguments) => {
            until_interrupted(crate::serve::standalone::execute(arguments.into()))
        }
        Command::Rehearse(arguments) => {
            until_interrupted(crate::rehearse::execute((*arguments).into()))
        }
        Command::Exec(arguments) => exec::settings(arguments).and_then(crate::serve::exec::execute),
        Command::Survey(arguments) => {
            until_interrupted(crate::survey::execute((*arguments).into()))
        }
        Command::Probe(arguments) => probe::execute(*arguments),
        Command::Summary(arguments) => crate::summary::execute(&arguments.into()),
        Command::Check(arguments) => check::settings(*arguments).and_then(crate::checkup::execute),
        Command::Audit(arguments) => until_interrupted(crate::audit::execute(arguments.into())),
        Command::Reproduce(arguments) => {
            until_interrupted(crate::reproduce::execute(arguments.into()))
        }
        Command::List(arguments) => guide::list::execute(&arguments.into()),
        Command::Explain(arguments) => guide::explain::execute(&arguments.name),
        Command::Schema(arguments) => guide::schema::execute(arguments.format, arguments.keys),
        Command::Compare(arguments) => crate::compare::execute(&arguments.files, &arguments.html),
        Command::Completions(arguments) => completions::execute(&arguments),
        Command::Split => crate::action::split(),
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
