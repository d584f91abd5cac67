//! The command line of `summary`.

use std::path::PathBuf;

use anyhow::Result;

use crate::summary::Settings;

#[derive(clap::Args)]
pub(super) struct Arguments {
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

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            files: arguments.files,
            earlier: arguments.earlier,
            endpoints: arguments.endpoints,
            json: arguments.json,
            csv: arguments.csv,
            html: arguments.html,
        }
    }
}
