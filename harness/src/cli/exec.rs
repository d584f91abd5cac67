//! The command line of `exec`.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result};

use super::options::Surroundings;
use super::serve::SubjectOptions;
use crate::serve::PopulationChoice;
use crate::serve::exec::{Settings, Target};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    subject: Option<SubjectOptions>,

    #[command(flatten)]
    population: PopulationOptions,

    /// The command and its arguments, which may hold {url}, {domain}, {ca}, {proxy} and {report} [default: $SHELL]
    #[arg(value_name = "COMMAND", last = true)]
    command: Vec<String>,

    #[command(flatten)]
    lab: Surroundings,
}

#[derive(clap::Args)]
struct PopulationOptions {
    /// In place of a scenario, serve registry-36, directory-2282 or a population file, with each endpoint under a name of its own; {list} is a CSV file of them
    #[arg(long, value_name = "NAME|FILE", conflicts_with_all = ["scenario", "fixed"])]
    population: Option<String>,

    /// Make every group of the population this many times as large
    #[arg(
        long,
        value_name = "N",
        default_value = "1",
        conflicts_with = "scenario"
    )]
    scale: NonZeroUsize,

    /// Have the population take this long over every reply
    #[arg(
        long,
        value_name = "MS",
        default_value = "0",
        conflicts_with = "scenario"
    )]
    delay_ms: u32,
}

pub(super) fn settings(arguments: Arguments) -> Result<Settings> {
    let options = arguments.population;
    let target = match arguments.subject {
        Some(subject) => Target::Scenario(subject.into()),
        None => Target::Population(PopulationChoice {
            name: (options.population).context("name a scenario, or a --population")?,
            scale: options.scale,
            delay: Duration::from_millis(options.delay_ms.into()),
        }),
    };
    Ok(Settings {
        target,
        lab: arguments.lab.around(&arguments.command, None),
        command: arguments.command,
    })
}
