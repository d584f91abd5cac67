//! Which official SDKs each change to a healthy server stops. `cargo xtask oracle` writes the table.

use std::collections::BTreeSet;

use coldconnect_golden::Severity;

/// A heading with the SDKs' names, then each change with what each SDK did.
const TABLE: &str = include_str!("../../data/sdks.tsv");

/// None if the change was never measured.
pub fn stopped_by(change: &str) -> Option<Vec<&'static str>> {
    let mut rows = TABLE.lines().map(|line| line.split('\t'));
    let heading = rows.next()?;
    let row = rows.find(|row| row.clone().next() == Some(change))?;
    let stopped = heading.zip(row).filter(|(_, cell)| *cell == "stops");
    Some(stopped.map(|(sdk, _)| sdk).collect())
}

pub fn stops_an_sdk(change: &str) -> bool {
    stopped_by(change).is_some_and(|stops| !stops.is_empty())
}

/// Nearly every host is built on the TypeScript or the Python SDK.
pub fn severity_of(stops: &BTreeSet<&str>) -> Severity {
    match stops.iter().any(|sdk| *sdk != "Rust") {
        true => Severity::High,
        false if stops.is_empty() => Severity::Low,
        false => Severity::Medium,
    }
}
