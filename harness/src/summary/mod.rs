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

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Files of reports, from a crawl or from any probe; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Also list what changed since the run in these files
    #[arg(long, value_name = "FILE", num_args = 1..)]
    earlier: Vec<PathBuf>,

    /// Print every endpoint behind each figure
    #[arg(long)]
    endpoints: bool,

    /// Write the figures, each with its endpoints, as JSON
    #[arg(long, value_name = "FILE", value_parser = output, help_heading = "Outputs")]
    json: Option<PathBuf>,

    /// Write a row for each endpoint of each figure
    #[arg(long, value_name = "FILE", value_parser = output, help_heading = "Outputs")]
    csv: Option<PathBuf>,

    /// Write a self-contained page with bar charts
    #[arg(long, value_name = "FILE", value_parser = output, help_heading = "Outputs")]
    html: Option<PathBuf>,
}

fn output(name: &str) -> Result<PathBuf> {
    Ok(if name == "-" { "/dev/stdout" } else { name }.into())
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let outputs = OutputFiles::new([
        (
            "--json",
            &arguments.json,
            Render::Whole(Kind::SummaryJson, render::json),
        ),
        (
            "--csv",
            &arguments.csv,
            Render::Whole(Kind::SummaryCsv, render::csv),
        ),
        (
            "--html",
            &arguments.html,
            Render::Whole(Kind::Page, render::page),
        ),
    ]);
    let inputs = arguments.files.iter().chain(&arguments.earlier);
    outputs.check(&Vec::from_iter(
        inputs.map(|it| ("an input", Some(it.as_path()))),
    ))?;

    let figures = tables::figures()?;
    let is_compared = !arguments.earlier.is_empty();
    let read = |files| Run::read(files, &figures, is_compared);
    let run = read(&arguments.files)?;
    let earlier = is_compared.then(|| read(&arguments.earlier)).transpose()?;
    let summary = Summary::of(&run, earlier.as_ref(), &figures);
    if !outputs.take_standard_output() {
        print(&render::text(&summary, arguments.endpoints))?;
    }
    outputs.write(&summary)?;
    Ok(ExitCode::SUCCESS)
}
