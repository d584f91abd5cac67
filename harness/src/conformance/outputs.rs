//! The options that ask for files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::output::files::{Kind, OutputFiles, Render};
use crate::output::results::{artifacts, html, junit, markdown};
use crate::run::Examined;
use crate::run::results::Results;

#[derive(clap::Args)]
#[command(next_help_heading = "Outputs")]
pub(crate) struct Outputs {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write a summary in Markdown; the file that $GITHUB_STEP_SUMMARY names is added to
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Write the results as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Keep each scenario's wire record, report and standard error in this folder
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
}

impl Outputs {
    pub(super) fn files(&self) -> OutputFiles<'_, Results> {
        let json = |results: &Results| Ok(serde_json::to_string_pretty(results)? + "\n");
        OutputFiles::new([
            ("--json", &self.json, Render::Whole(Kind::RunJson, json)),
            (
                "--junit",
                &self.junit,
                Render::Whole(Kind::Junit, junit::render),
            ),
            (
                "--markdown",
                &self.markdown,
                Render::Summary(markdown::render),
            ),
            (
                "--html",
                &self.html,
                Render::Whole(Kind::Page, html::render),
            ),
        ])
    }

    /// Refuses a path that cannot be written, or that would replace another output or the baseline.
    pub fn check(&self, baseline: Option<&Path>) -> Result<()> {
        if let Some(folder) = &self.artifacts {
            artifacts::check(folder).context("--artifacts")?;
        }
        self.files().check(&[("--baseline", baseline)])
    }

    pub fn write_artifacts(&self, examined: &Examined, trial: Option<usize>) -> Result<()> {
        self.artifacts
            .as_ref()
            .map_or(Ok(()), |folder| artifacts::write(folder, examined, trial))
    }
}
