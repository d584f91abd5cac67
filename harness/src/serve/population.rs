//! `exec --population`: one command, against every endpoint of a population at once.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result};
use coldconnect_servers::{Crowd, PROVEN_DOMAIN, Servers};

use super::exec::shell;
use crate::base::console::{note, print_aside};
use crate::base::files::write_atomically;
use crate::base::text::{counted, printable};
use crate::evidence::Ending;
use crate::lab::process::Streams;
use crate::lab::{Command, Lab, LabOptions, Plan, Variable};
use crate::population::Population;

const LIST_VARIABLE: &str = "PROBE_LIST";

pub(crate) struct PopulationChoice {
    /// A built-in name, or a file.
    pub name: String,
    pub scale: NonZeroUsize,
    /// How long every reply takes.
    pub delay: Duration,
}

pub(super) async fn start(
    choice: &PopulationChoice,
    mut words: Vec<String>,
    options: LabOptions,
) -> Result<Option<Ending>> {
    let population = Population::load(&choice.name, choice.scale.get())?;
    let folder = tempfile::tempdir().context("cannot make a folder for the list")?;
    let list = folder.path().join("endpoints.csv");
    if words.is_empty() {
        words.push(shell());
    }
    for word in &mut words {
        *word = word.replace("{list}", &list.to_string_lossy());
    }
    let command = Command::exact(&words)?;
    let lab = Lab::open(options).await?;
    let plan = Plan {
        id: &population.name,
        command: &command,
        domain: PROVEN_DOMAIN,
        streams: Streams::Inherited,
        deadline: None,
        refuses_connections: false,
    };
    let mut rows = csv::Writer::from_writer(Vec::new());
    rows.write_record(["url", "domain"])?;
    let mut endpoints = Vec::new();
    let mut stage = lab
        .stage(plan, |setting| {
            let crowd = Crowd::new(
                population.servers(),
                &setting.clone().with_delay(choice.delay),
            )?;
            endpoints.extend(crowd.endpoints());
            Servers::of_a_crowd(crowd, setting)
        })
        .await?;
    for (url, domain) in endpoints {
        rows.write_record([url, domain])?;
    }
    write_atomically(&list, rows.into_inner()?)?;
    print_aside(&format!(
        "{}: {}, seed {}, {} network\n{LIST_VARIABLE}={}\n",
        population.name,
        counted(population.size(), "endpoint"),
        lab.seed,
        lab.network_name(),
        printable(&list.to_string_lossy()),
    ))?;
    print_aside(&lab.caveat().as_deref().map(note).unwrap_or_default())?;
    stage.variables.push(Variable {
        name: LIST_VARIABLE.into(),
        value: list.to_string_lossy().into_owned(),
    });
    let seen = stage.run().await;
    Ok((seen.with_context(|| command.program.display().to_string())?).ending)
}
