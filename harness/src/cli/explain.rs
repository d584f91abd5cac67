use std::process::ExitCode;

use anyhow::Result;

use crate::guide::explain;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A finding code, a rule, or a scenario's id or file
    #[arg(value_name = "CODE|RULE|SCENARIO")]
    name: String,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    super::print(&explain(&arguments.name, &super::run_command())?)?;
    Ok(ExitCode::SUCCESS)
}
