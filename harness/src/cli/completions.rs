use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::base::console::print_plain;

#[derive(clap::Args)]
pub(super) struct Arguments {
    shell: clap_complete::Shell,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut super::Cli::command(),
        "coldconnect",
        &mut script,
    );
    print_plain(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
