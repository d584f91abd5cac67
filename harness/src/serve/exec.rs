use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use coldconnect_servers::{PROVEN_DOMAIN, Servers};

use crate::base::console::{note, print_aside, print_plain};
use crate::base::exit::NOT_RUN;
use crate::base::text::printable;
use crate::evidence::{Ending, Redactor};
use crate::lab::process::Streams;
use crate::lab::{Command, Lab, LabOptions, Plan, Variable, for_a_tester};
use crate::serve::population::{self, PopulationChoice};
use crate::serve::{LiveLog, ScenarioChoice};

const URL_VARIABLE: &str = "PROBE_URL";

pub(crate) struct Settings {
    pub target: Target,
    /// With no words, a shell.
    pub command: Vec<String>,
    pub lab: LabOptions,
}

/// What the command runs against.
pub(crate) enum Target {
    Scenario(ScenarioChoice),
    Population(PopulationChoice),
}

pub(crate) fn execute(settings: Settings) -> Result<ExitCode> {
    crate::lab::runtime()?.block_on(async {
        let ended = termination().context("cannot watch for signals")?;
        tokio::select! {
            outcome = start(settings) => outcome,
            code = ended => Ok(ExitCode::from(code)),
        }
    })
}

async fn start(settings: Settings) -> Result<ExitCode> {
    let subject = match &settings.target {
        Target::Scenario(choice) => choice.load()?,
        Target::Population(choice) => {
            let ending = population::start(choice, settings.command, settings.lab);
            return Ok(exit_code(ending.await?));
        }
    };
    let is_shell = settings.command.is_empty();
    let command = match is_shell {
        true => Command::exact(&[shell()])?,
        false => Command::exact(&settings.command)?,
    };
    let lab = Lab::open(settings.lab).await?;
    if let Some(why) = lab.why_not(&subject.config) {
        bail!("{}: {why}", subject.scenario.id);
    }
    let plan = Plan {
        id: &subject.scenario.id,
        command: &command,
        domain: PROVEN_DOMAIN,
        streams: Streams::Inherited,
        deadline: None,
        refuses_connections: subject.config.refuses_connections(),
    };
    let mut stage = lab
        .stage(plan, |setting| Servers::new(&subject.config, setting))
        .await?;
    let url = stage.servers.url().to_owned();
    print_aside(&subject.introduction(&stage.setting).await?)?;
    print_aside(&format!(
        "{URL_VARIABLE}={}, seed {}, {} network\n",
        printable(&url),
        lab.seed,
        lab.network_name()
    ))?;
    print_aside(&lab.caveat().as_deref().map(note).unwrap_or_default())?;
    if is_shell {
        print_aside(&note(
            "This shell is in the scenario's network until you exit it.",
        ))?;
    }
    stage.variables = for_a_tester(&subject.scenario.expectation);
    stage.variables.push(Variable {
        name: URL_VARIABLE.into(),
        value: url,
    });

    let mut log = LiveLog::new(stage.servers.clone(), None);
    log.given = lab.options.given.clone();
    let seen = tokio::select! {
        seen = stage.run() => seen.with_context(|| command.program.display().to_string())?,
        Err(error) = log.follow(print_aside) => return Err(error),
    };
    print_aside(&log.rest()?)?;
    if !seen.browser.is_empty() && !lab.opens_a_browser() && !subject.config.is_for_a_client() {
        print_aside(&note(
            "The command asked for a browser, and none was opened. --env BROWSER=PROGRAM names one.",
        ))?;
    }
    // The file is removed with the run's others.
    match (seen.output.bytes(), seen.output.text()) {
        (None, Err(cause)) => print_aside(&note(&cause))?,
        _ => print_plain(&Redactor::of_given(&seen.given).text(&seen.output.lossy()))?,
    }
    Ok(exit_code(seen.ending))
}

fn exit_code(ending: Option<Ending>) -> ExitCode {
    let code = match ending {
        Some(Ending::Exited(code)) => u8::try_from(code).ok(),
        Some(Ending::Signalled(signal)) => u8::try_from(128 + signal).ok(),
        Some(Ending::TimedOut) | None => None,
    };
    ExitCode::from(code.unwrap_or(NOT_RUN))
}

pub(super) fn shell() -> String {
    let chosen = std::env::var("SHELL")
        .ok()
        .filter(|shell| !shell.is_empty());
    chosen.unwrap_or_else(|| "sh".into())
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
