//! `coldconnect survey`: runs a probe on a population of endpoints, and counts what it reports.

mod charts;
mod members;
mod published;
mod render;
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
use crate::base::environment::run_command;
use crate::base::exit::{FAILED, NOT_RUN};
use crate::base::progress::Progress;
use crate::base::release::Release;
use crate::evidence::reading::ReportKind;
use crate::output::files::{Kind, OutputFiles, Render};
use crate::output::results::terminal;
use crate::population::Population;
use crate::run::results::Status;
use crate::run::{ExamSettings, Examined, examine_all};

pub(crate) struct Settings {
    /// A built-in name, or a file.
    pub population: String,
    pub scale: NonZeroUsize,
    /// The one endpoint to visit.
    pub only: Option<String>,
    pub exam: ExamSettings,
    pub json: Option<PathBuf>,
    pub html: Option<PathBuf>,
}

pub(crate) async fn execute(mut settings: Settings) -> Result<ExitCode> {
    let started = Instant::now();
    ensure!(
        settings.exam.report == ReportKind::Json,
        "a survey counts JSON reports; --adapter can make them from other output"
    );
    let population = Population::load(&settings.population, settings.scale.get())?;
    let file = Some(Path::new(&settings.population)).filter(|path| path.is_file());
    settings.files().check(&[("--population", file)])?;
    let is_quiet = settings.files().take_standard_output();
    let show = |text: &str| if is_quiet { Ok(()) } else { print(text) };
    settings.exam.profile = settings.exam.profile.or(population.profile.clone());
    let examiner = Arc::new(
        settings
            .exam
            .examiner(settings.invocation(), &Release::current())
            .await?,
    );
    let run = examiner.empty_results();

    let (ids, count): (Box<dyn Iterator<Item = String>>, _) = match &settings.only {
        Some(id) => (Box::new([population.endpoint(id)?.id].into_iter()), 1),
        None => (Box::new(population.ids()), population.size()),
    };
    show(&terminal::heading(&run, count).replacen("scenario", "endpoint", 1))?;
    // Only the reference probe can be told to take another name.
    let mut user_agents = population.second_visits();
    user_agents.retain(|_| settings.exam.probe.is_empty());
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
            if settings.only.is_some() {
                show(&render::one_visit(&examined))?;
            }
            tally.add(&examined, None)?;
            progress.advance(None)
        },
    )
    .await?;
    progress.finish();

    for user_agent in user_agents {
        let mut options = settings.exam.clone();
        options.lab.seed = Some(run.seed);
        let mut examiner = options
            .examiner(settings.invocation(), &Release::current())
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
    if settings.only.is_none() {
        show(&render::tables(&results))?;
    }
    show(&render::conclusion(&results))?;
    settings.files().write(&results)?;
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

impl Settings {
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
