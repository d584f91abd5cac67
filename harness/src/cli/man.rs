use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

#[derive(clap::Args)]
pub(super) struct Arguments {
    folder: PathBuf,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    clap_mangen::generate_to(super::Cli::command(), &arguments.folder)
        .with_context(|| format!("cannot write into {}", arguments.folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
