//! The command lines of `agent`, and of `judge-model`, which is `run` with that agent.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::Resettable;

use super::options::ModelOptions;
use super::run;
use crate::agent::outages::Outages;
use crate::agent::{self, qualify};
use crate::conformance::{self, Settings};

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("model", ModelOptions::only_one))]
pub(super) struct Visit {
    /// The server's endpoint
    url: String,

    #[command(flatten)]
    model: ModelOptions,
}

#[derive(clap::Args)]
#[group(skip)]
#[command(
    mut_arg("model", ModelOptions::only_one),
    mut_arg("set", |it| it.help("Only the scenarios of this named set [default: agents, unless --only is given]")),
    mut_arg("trials", |it| it.default_value("3")),
    mut_arg("min_pass_rate", |it| it.requires(Resettable::<clap::Id>::Reset)),
    // The agent ends by itself, and a wait for a rate limit must not count against the model.
    mut_arg("timeout", |it| it.default_value("1h")),
    mut_arg("report", |it| it.default_value("text").hide(true)),
    mut_arg("adapter", |it| it.hide(true)),
    mut_arg("output_map", |it| it.hide(true)),
    mut_arg("probe", |it| it.hide(true))
)]
pub(super) struct Judge {
    #[command(flatten)]
    model: ModelOptions,

    #[command(flatten)]
    run: run::Arguments,
}

pub(super) fn visit(arguments: &Visit) -> Result<ExitCode> {
    agent::execute(&*arguments.model.open_one()?, &arguments.url)
}

pub(super) async fn judge(arguments: Judge) -> Result<ExitCode> {
    let model = arguments.model.open_one()?;
    let mut settings = Settings::from(arguments.run);
    let Settings {
        selection, exam, ..
    } = &mut settings;
    ensure!(
        exam.probe.is_empty(),
        "judge-model starts its own agent; judge yours with `coldconnect run`"
    );
    if selection.set.is_none() && selection.only.is_empty() {
        selection.set = Some("agents".parse().map_err(anyhow::Error::msg)?);
    }
    let binary = std::env::current_exe().context("cannot find the agent")?;
    exam.probe = vec![binary.display().to_string(), "agent".into(), "{url}".into()];
    exam.probe.extend(arguments.model.words());
    let passage = model.host().parse();
    (exam.lab.allow_host).push(passage.map_err(|why| anyhow!("{}: {why}", model.host()))?);
    if let Some(key) = model.key() {
        Arc::make_mut(&mut exam.lab.given).add_variable("MODEL_KEY", key);
    }
    let outages = Outages::new()?;
    exam.lab.env.push(outages.variable());

    qualify(&*model).await?;
    settings.is_set_up = true;
    let outcome = conformance::execute(settings).await;
    outages.check().and(outcome)
}
