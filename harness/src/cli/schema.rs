use std::process::ExitCode;

use anyhow::Result;
use coldconnect_golden::Report;
use coldconnect_scenarios::Scenario;
use schemars::schema_for;

use crate::base::console::print_plain;
use crate::judge::profile::ProfileFile;
use crate::lab::MapFile;
use crate::population::PopulationFile;
use crate::run::baseline::BaselineFile;
use crate::run::results::Results;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(value_enum, default_value = "report")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// What a probe prints
    Report,
    /// What our own probe, check and rehearse write
    OwnReport,
    /// A scenario file
    Scenario,
    /// A file for --profile
    Profile,
    /// A file for --baseline
    Baseline,
    /// A file for --output-map
    OutputMap,
    /// What --json writes
    Results,
    /// A file for survey --population
    Population,
}

pub(super) fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let schema = match arguments.format {
        Format::Report => Report::json_schema(),
        Format::OwnReport => Report::own_json_schema(),
        Format::Scenario => Scenario::json_schema(),
        Format::Profile => schema_for!(ProfileFile).to_value(),
        Format::Baseline => schema_for!(BaselineFile).to_value(),
        Format::OutputMap => schema_for!(MapFile).to_value(),
        Format::Results => schema_for!(Results).to_value(),
        Format::Population => schema_for!(PopulationFile).to_value(),
    };
    print_plain(&format!("{schema:#}\n"))?;
    Ok(ExitCode::SUCCESS)
}
