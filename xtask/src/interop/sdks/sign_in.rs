//! What each SDK does when a server asks it to sign in.

use anyhow::Result;
use serde_json::Value;

use super::clients::{self, Client};
use crate::interop::page::tsv;
use crate::interop::{Harness, family, items, text};

const HEALTHY: &str = "auth/healthy";
/// Every SDK must stop on these, with an error that names the cause, and pass their fixed twins.
const FATAL: [(&str, &str); 2] = [
    ("metadata/resource-other-host", "resource"),
    ("issuer/registration-refused", "regist"),
];
const ENDPOINT: &str = "https://mcp.acme.example.com/mcp";
const STOCK_TOOLS: usize = 5;
const MOST_CHARACTERS: usize = 160;

pub fn prove(
    harness: &Harness,
    clients: &[Client],
    is_picked: impl Fn(&String) -> bool,
    problems: &mut Vec<String>,
) -> Result<String> {
    let mut ids = vec![HEALTHY.to_owned()];
    ids.extend(FATAL.map(|(id, _)| format!("{id} --fixed")));
    let must_pass = ids.clone();
    ids.extend([family("metadata")?, family("issuer")?].concat());
    ids.retain(is_picked);
    let clients: Vec<_> = clients.iter().collect();

    let mut rows = Vec::new();
    for (id, visits) in ids.iter().zip(clients::visit(harness, &ids, &clients)?) {
        let fatal = FATAL.iter().find(|(fatal, _)| fatal == id);
        let mut row = vec![id.clone()];
        for (client, got) in clients.iter().zip(&visits) {
            let error = got["error"].as_str();
            let problem = match fatal {
                Some((_, cause)) if text(&got["error"]).to_lowercase().contains(cause) => None,
                Some(_) => Some(format!("it should stop for that fault, and got {got}")),
                None if error.is_some() && !must_pass.contains(id) => None,
                None if signed_in_and_called(got) => None,
                None => Some(format!("it should sign in and call a tool, and got {got}")),
            };
            problems.extend(problem.map(|problem| format!("{} on {id}: {problem}", client.name)));
            row.push(cell(got));
        }
        rows.push(row);
    }
    let mut heading = vec!["Scenario"];
    heading.extend(clients.iter().map(|client| client.name));
    Ok(tsv(&heading, rows))
}

fn signed_in_and_called(got: &Value) -> bool {
    got["resource"].is_string()
        && items(&got["tools"]).len() == STOCK_TOOLS
        && got["result"]["summary"].is_string()
}

fn cell(got: &Value) -> String {
    match (got["error"].as_str(), text(&got["resource"])) {
        (Some(error), _) => {
            let words = error.split_whitespace().collect::<Vec<_>>().join(" ");
            let mut start: String = words.chars().take(MOST_CHARACTERS).collect();
            start.extend((start.len() < words.len()).then_some('…'));
            format!("stops: {start}")
        }
        (None, "") => "signs in, naming no resource".to_owned(),
        (None, ENDPOINT) => "signs in".to_owned(),
        (None, resource) => format!("signs in, for {resource}"),
    }
}
