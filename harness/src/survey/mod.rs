//! `coldconnect survey`: runs a probe on a population of endpoints, and counts what it reports.

mod charts;
mod published;
pub(crate) mod render;
mod tally;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use coldconnect_golden::Outcome;

use self::tally::{SurveyResults, Tally};
use crate::base::console::print;
use crate::base::exit::{FAILED, NOT_RUN};
use crate::base::progress::Progress;
use crate::base::release::Release;
use crate::cli::options::ExamOptions;
use crate::cli::run_command;
use crate::evidence::reading::ReportKind;
use crate::output::files::{Kind, OutputFiles, Render};
use crate::output::results::terminal;
use crate::population::Population;
use crate::run::results::Status;
use crate::run::{Examined, examine_all};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// registry-36, directory-2282, or a file
    #[arg(long, value_name = "NAME|FILE")]
    population: String,

    /// Make every group this many times as large
    #[arg(long, value_name = "N", default_value = "1")]
    scale: NonZeroUsize,

    /// Visit only this endpoint, and show its wire trace and report
    #[arg(long, value_name = "ID")]
    only: Option<String>,

    #[command(flatten)]
    exam: ExamOptions,

    /// Write the figures, and the endpoints that went wrong, as JSON
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    json: Option<PathBuf>,

    /// Write a self-contained page with bar charts
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    html: Option<PathBuf>,
}

pub(super) async fn execute(mut arguments: Arguments) -> Result<ExitCode> {
    let started = Instant::now();
    ensure!(
        arguments.exam.report == ReportKind::Json,
        "a survey counts JSON reports; --adapter can make them from other output"
    );
    let population = Population::load(&arguments.population, arguments.scale.get())?;
    let file = Some(Path::new(&arguments.population)).filter(|path| path.is_file());
    arguments.files().check(&[("--population", file)])?;
    let is_quiet = arguments.files().take_standard_output();
    let show = |text: &str| if is_quiet { Ok(()) } else { print(text) };
    arguments.exam.profile = arguments.exam.profile.or(population.profile.clone());
    let examiner = Arc::new(
        arguments
            .exam
            .examiner(arguments.invocation(), &Release::current())
            .await?,
    );
    let run = examiner.empty_results();

    let (ids, count): (Box<dyn Iterator<Item = String>>, _) = match &arguments.only {
        Some(id) => (Box::new([population.endpoint(id)?.id].into_iter()), 1),
        None => (Box::new(population.ids()), population.size()),
    };
    show(&terminal::heading(&run, count).replacen("scenario", "endpoint", 1))?;
    // Only the reference probe can be told to take another name.
    let mut user_agents = population.second_visits();
    user_agents.retain(|_| arguments.exam.probe.is_empty());
    let mut tally = Tally::new(&population);
    let mut not_blocked = Vec::new();
    let progress = Progress::new(count);
    examine_all(
        &examiner,
        ids.map(|id| population.endpoint(&id)),
        |examined| {
            if !user_agents.is_empty()
                && outcome(&examined).is_some_and(|outcome| outcome != Outcome::Blocked)
            {
                not_blocked.push(examined.result.id.clone());
            }
            if arguments.only.is_some() {
                show(&render::one_visit(&examined))?;
            }
            tally.add(&examined, None)?;
            progress.advance(None)
        },
    )
    .await?;
    progress.finish();

    for user_agent in user_agents {
        let mut options = arguments.exam.clone();
        options.lab.seed = Some(run.seed);
        let mut examiner = options
            .examiner(arguments.invocation(), &Release::current())
            .await?;
        (examiner.probe).tell_the_reference_probe(&format!("--user-agent={user_agent}"));
        let endpoints = not_blocked.iter().map(|id| population.endpoint(id));
        examine_all(&Arc::new(examiner), endpoints, |examined| {
            tally.add(&examined, Some(user_agent))
        })
        .await?;
    }

    let mut results = tally.finish(run);
    results.run.duration_ms = u64::try_from(started.elapsed().as_millis())?;
    if arguments.only.is_none() {
        show(&render::tables(&results))?;
    }
    show(&render::conclusion(&results))?;
    arguments.files().write(&results)?;
    Ok(
        match (
            results.run.count(Status::Error),
            results.run.scenarios.len(),
        ) {
            (0, 0) => ExitCode::SUCCESS,
            (0, _) => ExitCode::from(FAILED),
            _ => ExitCode::from(NOT_RUN),
        },
    )
}

fn outcome(examined: &Examined) -> Option<Outcome> {
    Some(examined.grounds.as_ref()?.report.as_ref()?.outcome)
}

impl Arguments {
    /// The start of the command that visits one endpoint again.
    fn invocation(&self) -> Vec<String> {
        let mut words = run_command();
        words.pop();
        words.extend([
            "survey".into(),
            "--population".into(),
            self.population.clone(),
        ]);
        if self.scale.get() > 1 {
            words.extend(["--scale".into(), self.scale.to_string()]);
        }
        words
    }

    fn files(&self) -> OutputFiles<'_, SurveyResults> {
        let json = |results: &SurveyResults| Ok(serde_json::to_string_pretty(results)? + "\n");
        OutputFiles::new([
            ("--json", &self.json, Render::Whole(Kind::SurveyJson, json)),
            (
                "--html",
                &self.html,
                Render::Whole(Kind::Page, render::page),
            ),
        ])
    }
}
