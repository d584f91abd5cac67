//! `coldconnect schema`: the JSON Schema of each format.

use std::process::ExitCode;

use anyhow::Result;
use coldconnect_golden::Report;
use coldconnect_probe::check::TaskFile;
use coldconnect_scenarios::Scenario;
use schemars::schema_for;

use super::keys;
use crate::base::console::{print, print_plain};
use crate::judge::profile::ProfileFile;
use crate::lab::MapFile;
use crate::population::PopulationFile;
use crate::run::baseline::BaselineFile;
use crate::run::results::Results;

#[derive(Clone, Copy)]
pub(crate) enum FileFormat {
    Report,
    OwnReport,
    Scenario,
    Profile,
    Baseline,
    OutputMap,
    Results,
    Population,
    Tasks,
}

pub(crate) fn execute(format: FileFormat, as_keys: bool) -> Result<ExitCode> {
    let schema = match format {
        FileFormat::Report => Report::json_schema(),
        FileFormat::OwnReport => Report::own_json_schema(),
        FileFormat::Scenario => Scenario::json_schema(),
        FileFormat::Profile => schema_for!(ProfileFile).to_value(),
        FileFormat::Baseline => schema_for!(BaselineFile).to_value(),
        FileFormat::OutputMap => schema_for!(MapFile).to_value(),
        FileFormat::Results => schema_for!(Results).to_value(),
        FileFormat::Population => schema_for!(PopulationFile).to_value(),
        FileFormat::Tasks => schema_for!(TaskFile).to_value(),
    };
    match as_keys {
        true => print(&keys::listed(&schema))?,
        false => print_plain(&format!("{schema:#}\n"))?,
    }
    Ok(ExitCode::SUCCESS)
}
