//! `coldconnect schema`: the JSON Schema of each format.

use std::process::ExitCode;

use anyhow::Result;
use coldconnect_golden::Report;
use coldconnect_probe::check::TaskFile;
use coldconnect_scenarios::Scenario;
use schemars::schema_for;
use serde_json::Value;

use super::keys::{self, Key};
use crate::base::console::{BOLD, print, print_plain};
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

/// The formats whose keys `explain` knows. Our own report has all the keys of a probe's.
const EXPLAINED: [(FileFormat, &str); 8] = [
    (FileFormat::Scenario, "a scenario"),
    (FileFormat::OwnReport, "a report"),
    (FileFormat::Results, "a run's results"),
    (FileFormat::Profile, "a profile"),
    (FileFormat::Baseline, "a baseline"),
    (FileFormat::OutputMap, "an output map"),
    (FileFormat::Population, "a population"),
    (FileFormat::Tasks, "a file of tasks"),
];

fn schema_of(format: FileFormat) -> Value {
    match format {
        FileFormat::Report => Report::json_schema(),
        FileFormat::OwnReport => Report::own_json_schema(),
        FileFormat::Scenario => Scenario::json_schema(),
        FileFormat::Profile => schema_for!(ProfileFile).to_value(),
        FileFormat::Baseline => schema_for!(BaselineFile).to_value(),
        FileFormat::OutputMap => schema_for!(MapFile).to_value(),
        FileFormat::Results => schema_for!(Results).to_value(),
        FileFormat::Population => schema_for!(PopulationFile).to_value(),
        FileFormat::Tasks => schema_for!(TaskFile).to_value(),
    }
}

/// What each format says of a key with this name or dotted path. It is empty if none has one.
pub(super) fn explained(name: &str) -> String {
    let ending = format!(".{name}");
    let mut entries = Vec::new();
    for (format, file) in EXPLAINED {
        for Key { path, about } in keys::all(&schema_of(format)) {
            if path == name || path.ends_with(&ending) {
                entries.push(format!("{BOLD}{path}{BOLD:#} is a key of {file}.\n{about}"));
            }
        }
    }
    entries.join("\n")
}

pub(crate) fn execute(format: FileFormat, as_keys: bool) -> Result<ExitCode> {
    let schema = schema_of(format);
    let entry = |Key { path, about }| format!("{BOLD}{path}{BOLD:#}\n{about}");
    match as_keys {
        true => print(&String::from_iter(
            keys::all(&schema).into_iter().map(entry),
        ))?,
        false => print_plain(&format!("{schema:#}\n"))?,
    }
    Ok(ExitCode::SUCCESS)
}
