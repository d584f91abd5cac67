//! `coldconnect summary`: a survey's figures from files of reports, and what changed between runs.

mod changes;
mod endpoint;
mod files;
mod render;
mod tables;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use self::files::Run;
use self::tables::Summary;
use crate::base::console::print;
use crate::output::files::{Kind, OutputFiles, Render};

pub(crate) struct Settings {
    pub files: Vec<PathBuf>,
    /// The files of the run to compare with.
    pub earlier: Vec<PathBuf>,
    /// Whether every endpoint behind each figure is printed.
    pub endpoints: bool,
    pub json: Option<PathBuf>,
    pub csv: Option<PathBuf>,
    pub html: Option<PathBuf>,
}

pub(crate) fn execute(settings: &Settings) -> Result<ExitCode> {
    let outputs = OutputFiles::new([
        (
            "--json",
            &settings.json,
            Render::Whole(Kind::SummaryJson, render::json),
        ),
        (
            "--csv",
            &settings.csv,
            Render::Whole(Kind::SummaryCsv, render::csv),
        ),
        (
            "--html",
            &settings.html,
            Render::Whole(Kind::Page, render::page),
        ),
    ]);
    let inputs = settings.files.iter().chain(&settings.earlier);
    outputs.check(&Vec::from_iter(
        inputs.map(|it| ("an input", Some(it.as_path()))),
    ))?;

    let figures = tables::figures()?;
    let is_compared = !settings.earlier.is_empty();
    let read = |files| Run::read(files, &figures, is_compared);
    let run = read(&settings.files)?;
    let earlier = is_compared.then(|| read(&settings.earlier)).transpose()?;
    let summary = Summary::of(&run, earlier.as_ref(), &figures);
    if !outputs.take_standard_output() {
        print(&render::text(&summary, settings.endpoints))?;
    }
    outputs.write(&summary)?;
    Ok(ExitCode::SUCCESS)
}
