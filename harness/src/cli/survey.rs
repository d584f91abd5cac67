//! The command line of `survey`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::options::ExamOptions;
use crate::survey::Settings;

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

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            population: arguments.population,
            scale: arguments.scale,
            only: arguments.only,
            exam: arguments.exam.into(),
            json: arguments.json,
            html: arguments.html,
        }
    }
}
