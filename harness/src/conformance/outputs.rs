//! The files that a run is asked for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::output::files::{Kind, OutputFiles, Render};
use crate::output::results::{artifacts, html, junit, markdown};
use crate::run::Examined;
use crate::run::results::Results;

pub(crate) struct Outputs {
    pub json: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub markdown: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub artifacts: Option<PathBuf>,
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
