//! The options of `run`, for the suite as a Rust test.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use super::failure;
use super::options::{ExamOptions, SelectionOptions};
use crate::conformance::suite::{self, Settings};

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
        let words = self.words();
        suite::run(Settings {
            selection: options.selection.into(),
            exam: options.exam.into(),
            baseline: options.baseline,
            error_text: Box::new(move |error| failure::message(error, &words)),
        })
    }
}
