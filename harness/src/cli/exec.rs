use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use coldconnect_servers::{PROVEN_DOMAIN, Servers};

use super::INTERRUPTED;
use crate::judge::trail::Trail;
use crate::lab::{Command, Lab, LabOptions, Plan, Variable};
use crate::output::terminal::request_line;
use crate::process::{Ending, Streams};
use crate::run::{Redactor, find_scenario, trace};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A scenario's id, or a scenario file
    scenario: String,

    /// Serve the same server with its fault mended
    #[arg(long)]
    fixed: bool,

    /// The command and its arguments, which may hold {url}, {domain}, {ca} and {proxy} [default: $SHELL]
    #[arg(value_name = "COMMAND", last = true)]
    command: Vec<String>,

    #[command(flatten)]
    lab: LabOptions,
}

pub(super) fn execute(arguments: Arguments) -> Result<ExitCode> {
    tokio::runtime::Runtime::new()
        .context("cannot start the runtime")?
        .block_on(async {
            let ended = termination().context("cannot watch for signals")?;
            tokio::select! {
                outcome = start(arguments) => outcome,
                code = ended => Ok(ExitCode::from(code)),
            }
        })
}

async fn start(mut arguments: Arguments) -> Result<ExitCode> {
    let scenario = find_scenario(&arguments.scenario)?;
    let config = match arguments.fixed {
        true => scenario.config.mended(),
        false => scenario.config.clone(),
    };
    if arguments.command.is_empty() {
        arguments
            .command
            .push(std::env::var("SHELL").unwrap_or_else(|_| "sh".into()));
    }
    let command = Command::exact(&arguments.command)?;
    let lab = Lab::open(arguments.lab).await?;
    if let Some(why) = lab.why_not(&config) {
        bail!("{}: {why}", scenario.id);
    }
    let plan = Plan {
        id: &scenario.id,
        command: &command,
        domain: PROVEN_DOMAIN,
        streams: Streams::Inherited,
        deadline: None,
        refuses_connections: config.refuses_connections(),
    };
    let mut stage = lab
        .stage(plan, |setting| Servers::new(&config, setting))
        .await?;
    stage.variables.push(Variable {
        name: "PROBE_URL".into(),
        value: stage.servers.url().into(),
    });
    let seen = stage
        .run()
        .await
        .with_context(|| command.program.display().to_string())?;
    let trail = Trail::new(&seen.record, seen.servers.url(), PROVEN_DOMAIN, seen.end)?;
    let redactor = Redactor::new(&seen.record);
    for (index, request) in trail.requests.iter().enumerate() {
        let entry = trace::wire_entry(request, seen.start, seen.end, &redactor);
        let _ = write!(
            anstream::stderr(),
            "{}",
            request_line(index + 1, &entry, &[])
        );
    }
    Ok(ExitCode::from(match seen.finished.ending {
        Ending::Exited(code) => code as u8,
        Ending::Signalled(signal) => 128 + signal as u8,
        Ending::TimedOut => INTERRUPTED,
    }))
}

/// The exit code, once a signal ends the harness. What the keyboard sends is for the command,
/// which gets it too and may well carry on.
#[cfg(unix)]
fn termination() -> std::io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    // A handler stays for the life of the process and, unlike ignoring, is not inherited.
    drop((
        signal(SignalKind::interrupt())?,
        signal(SignalKind::quit())?,
    ));
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        128 + tokio::select! {
            _ = terminate.recv() => libc::SIGTERM as u8,
            _ = hangup.recv() => libc::SIGHUP as u8,
        }
    })
}

#[cfg(not(unix))]
fn termination() -> std::io::Result<impl Future<Output = u8>> {
    Ok(async {
        while tokio::signal::ctrl_c().await.is_ok() {}
        std::future::pending().await
    })
}
