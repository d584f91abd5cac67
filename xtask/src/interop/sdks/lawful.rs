//! Each SDK lists the tools of every lawful open server, and calls one.

use anyhow::Result;
use serde_json::Value;

use super::clients::{self, Client, TYPESCRIPT_1};
use crate::interop::page::tsv;
use crate::interop::{Harness, family, items, text};

const LAWFUL_TRANSPORTS: [&str; 3] = [
    "transport/sse-",
    "transport/initialized-",
    "transport/modern-only",
];
/// Where the server's newest revision is not the one that the reference probe opens with.
const BOTH_ERAS: &str = "open/dual-era";

/// A scenario that an SDK cannot use, through no fault of the server.
struct Limit {
    client: &'static str,
    scenario: &'static str,
    /// Part of the error that it stops with.
    error: &'static str,
    reason: &'static str,
}

const LIMITS: [Limit; 1] = [Limit {
    client: TYPESCRIPT_1,
    scenario: "transport/modern-only",
    error: "-32022",
    reason: "it does not speak 2026-07-28",
}];

pub fn prove(
    harness: &Harness,
    clients: &[Client],
    is_picked: impl Fn(&String) -> bool,
    problems: &mut Vec<String>,
) -> Result<String> {
    let mut ids = family("open")?;
    let is_lawful = |id: &String| LAWFUL_TRANSPORTS.iter().any(|it| id.starts_with(it));
    ids.extend(family("transport")?.into_iter().filter(is_lawful));
    ids.retain(is_picked);
    let clients: Vec<_> = clients.iter().collect();

    let mut rows = Vec::new();
    for (id, visits) in ids.iter().zip(clients::visit(harness, &ids, &clients)?) {
        let report = clients::reference(harness, id)?;
        let tools = items(&report["tools"]["names"]).len();
        let mut row = vec![id.clone(), tools.to_string()];
        for (client, got) in clients.iter().zip(&visits) {
            match verdict(client, id, got, &report) {
                Ok(cell) => row.push(cell),
                Err(problem) => problems.push(format!("{} on {id}: {problem}", client.name)),
            }
        }
        rows.push(row);
    }
    let mut heading = vec!["Scenario", "Tools"];
    heading.extend(clients.iter().map(|client| client.name));
    Ok(tsv(&heading, rows))
}

fn verdict(client: &Client, id: &str, got: &Value, report: &Value) -> Result<String, String> {
    let is_here = |limit: &&Limit| (limit.client, limit.scenario) == (client.name, id);
    if let Some(Limit { error, reason, .. }) = LIMITS.iter().find(is_here) {
        return match text(&got["error"]).contains(error) {
            true => Ok(format!("cannot: {reason}")),
            false => Err(format!("it should stop with {error}, and got {got}")),
        };
    }
    if let Some(difference) = clients::difference(got, report) {
        return Err(difference);
    }
    let due = match id {
        BOTH_ERAS => client.revision,
        _ => text(&report["initialize"]["protocol_version"]),
    };
    match text(&got["protocol_version"]) {
        agreed if agreed == due => Ok(agreed.to_owned()),
        agreed => Err(format!("it agreed on revision {agreed:?}, not {due}")),
    }
}
