//! The suite as trials of `cargo test` and nextest.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use clap::Parser;
use coldconnect_scenarios::Scenario;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::base::text::printable;
use crate::cli::failure;
use crate::cli::options::{ExamOptions, SelectionOptions};
use crate::output::results::terminal::Explained;
use crate::run::baseline::Baseline;
use crate::run::results::Status;
use crate::run::{Examiner, Job};

/// Runs the suite from a test that has `harness = false`, with one trial for each scenario.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     coldconnect::Suite::new(["target/debug/my-probe", "{url}"])
///         .options(["--profile", "connect"])
///         .run()
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Suite {
    probe: Vec<String>,
    options: Vec<String>,
}

#[derive(Parser)]
#[command(name = "Suite::options", no_binary_name = true)]
struct Options {
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    exam: ExamOptions,
    /// The failures that are known, each with its reason
    #[arg(long, value_name = "FILE")]
    baseline: Option<std::path::PathBuf>,
}

struct Shared {
    options: Options,
    /// What `options` were read from.
    words: Vec<String>,
    baseline: Option<Baseline>,
    /// The same, once the rules in force are known.
    judging: OnceLock<Baseline>,
    /// Made by the first trial that runs, so that listing the trials starts nothing.
    examiner: OnceCell<Examiner>,
}

impl Suite {
    /// The probe's program and arguments, as after `coldconnect run --`.
    pub fn new(probe: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            probe: probe.into_iter().map(Into::into).collect(),
            options: Vec::new(),
        }
    }

    /// Adds options of `coldconnect run`: any but those that write a file.
    pub fn options(mut self, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.extend(options.into_iter().map(Into::into));
        self
    }

    /// Runs the trials that the test runner's arguments pick. A skipped scenario is ignored, with
    /// its reason.
    #[must_use = "return it from main, or the test passes whatever happened"]
    pub fn run(self) -> ExitCode {
        // For a client, the stand-in for a browser is the running binary, which here is the test.
        if let Some(code) = crate::lab::stand_in_if_asked() {
            return code;
        }
        let words = self.words();
        (self.try_run()).unwrap_or_else(|error| failure::report(&error, &words))
    }

    fn words(&self) -> Vec<String> {
        [&self.options[..], &["--".into()], &self.probe].concat()
    }

    fn try_run(self) -> Result<ExitCode> {
        // The default probe is the running binary, which here is the test itself.
        ensure!(
            !self.probe.is_empty(),
            "Suite::new needs the probe's program"
        );
        let options = failure::parse::<Options>(self.words().into_iter().map(Into::into));
        let selected = options.selection.load_for(options.exam.subject()?)?;
        let baseline = options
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
        arguments.test_threads.get_or_insert(options.exam.jobs());

        let runtime = crate::lab::runtime()?;
        let shared = Arc::new(Shared {
            options,
            words: self.words(),
            baseline,
            judging: OnceLock::new(),
            examiner: OnceCell::new(),
        });
        let trial = |scenario| trial(runtime.handle().clone(), shared.clone(), scenario);
        let trials = selected.scenarios.into_iter().map(trial).collect();
        Ok(libtest_mimic::run(&arguments, trials).exit_code())
    }
}

fn trial(runtime: Handle, shared: Arc<Shared>, scenario: Scenario) -> Trial {
    Trial::ignorable_test(scenario.id.clone(), move || {
        // On the runtime's own threads, as a sandbox ends with the thread that made it.
        runtime.block_on(runtime.spawn(async move { shared.examine(&scenario).await }))?
    })
}

impl Shared {
    async fn examine(&self, scenario: &Scenario) -> Result<Completion, Failed> {
        let whole = |error: anyhow::Error| failure::message(&error, &self.words);
        let invocation = [
            vec!["coldconnect".into(), "run".into()],
            self.options.selection.words_to_repeat(),
        ]
        .concat();
        let release = self.options.selection.release();
        let examiner = self
            .examiner
            .get_or_try_init(|| self.options.exam.examiner(invocation, &release));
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
            if let Some(path) = self.options.baseline.as_ref().filter(|_| is_stale) {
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
