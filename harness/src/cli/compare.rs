//! The command line of `compare`.

use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files that `run --json` wrote. Each becomes a column, under the file's name
    #[arg(value_name = "RESULTS", required = true)]
    pub files: Vec<PathBuf>,

    /// Write the page here
    #[arg(long, value_name = "FILE")]
    pub html: PathBuf,
}
