//! The suite as trials of `cargo test` and nextest.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use coldconnect_scenarios::Scenario;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::base::text::printable;
use crate::output::results::terminal::Explained;
use crate::run::baseline::Baseline;
use crate::run::results::Status;
use crate::run::{ExamSettings, Examiner, Job, Selection};

pub(crate) struct Settings {
    pub selection: Selection,
    pub exam: ExamSettings,
    pub baseline: Option<PathBuf>,
    /// Leaves out the secrets among the options.
    pub error_text: Box<dyn Fn(&anyhow::Error) -> String + Send + Sync>,
}

struct Shared {
    settings: Settings,
    baseline: Option<Baseline>,
    /// The same, once the rules in force are known.
    judging: OnceLock<Baseline>,
    /// Made by the first trial that runs, so that listing the trials starts nothing.
    examiner: OnceCell<Examiner>,
}

pub(crate) fn run(settings: Settings) -> Result<ExitCode> {
    let selected = settings.selection.load_for(settings.exam.subject()?)?;
    let baseline = settings
        .baseline
        .as_deref()
        .map(Baseline::load)
        .transpose()?;
    if let Some(baseline) = &baseline {
        let misspelt = baseline.misspelt(&selected.known_ids);
        ensure!(misspelt.is_empty(), misspelt.join("; "));
    }
    let mut arguments = Arguments::from_args();
    // One thread a core is too few for scenarios that wait.
    arguments.test_threads.get_or_insert(settings.exam.jobs());

    let runtime = crate::lab::runtime()?;
    let shared = Arc::new(Shared {
        settings,
        baseline,
        judging: OnceLock::new(),
        examiner: OnceCell::new(),
    });
    let trial = |scenario| trial(runtime.handle().clone(), shared.clone(), scenario);
    let trials = selected.scenarios.into_iter().map(trial).collect();
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn trial(runtime: Handle, shared: Arc<Shared>, scenario: Scenario) -> Trial {
    Trial::ignorable_test(scenario.id.clone(), move || {
        // On the runtime's own threads, as a sandbox ends with the thread that made it.
        runtime.block_on(runtime.spawn(async move { shared.examine(&scenario).await }))?
    })
}

impl Shared {
    async fn examine(&self, scenario: &Scenario) -> Result<Completion, Failed> {
        let whole = |error: anyhow::Error| (self.settings.error_text)(&error);
        let invocation = [
            vec!["coldconnect".into(), "run".into()],
            self.settings.selection.words_to_repeat(),
        ]
        .concat();
        let release = self.settings.selection.release();
        let examiner = self
            .examiner
            .get_or_try_init(|| self.settings.exam.examiner(invocation, &release));
        let examiner = examiner.await.map_err(whole)?;
        let mut examined = examiner
            .examine(scenario, &mut Job::default())
            .await
            .map_err(whole)?;
        // Sending nothing passes some scenarios, but only for a probe that can send something.
        if examined
            .grounds
            .is_some_and(|grounds| !grounds.visit.has_arrived())
        {
            examiner.preflight().await.map_err(whole)?;
        }
        examiner.check_that_it_speaks_mcp().map_err(whole)?;
        let result = &mut examined.result;
        if let Some(baseline) = &self.baseline {
            let judging = || baseline.clone().judging(&examiner.terms.rules());
            let is_stale = self.judging.get_or_init(judging).apply(result);
            if let Some(path) = self.settings.baseline.as_ref().filter(|_| is_stale) {
                examiner.repeat.add_baseline(result, path, None);
            }
        }
        match result.status {
            Status::Passed => Ok(Completion::Completed),
            Status::Skipped | Status::KnownFailure => Ok(Completion::ignored_with(printable(
                result.reason.as_deref().unwrap_or_default(),
            ))),
            Status::Failed | Status::Error => Err(Explained(result).plain().into()),
        }
    }
}
