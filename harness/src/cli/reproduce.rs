//! The command line of `reproduce`.

use std::path::PathBuf;

use crate::reproduce::Settings;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A version 1 report, from any probe or tester
    #[arg(value_name = "REPORT.json")]
    report: PathBuf,

    /// The scenario to write. Its golden file, FILE.json, goes beside it
    #[arg(long, value_name = "FILE.toml")]
    out: PathBuf,

    /// Overwrite the scenario and its golden file
    #[arg(long)]
    force: bool,
}

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            report: arguments.report,
            out: arguments.out,
            force: arguments.force,
        }
    }
}
