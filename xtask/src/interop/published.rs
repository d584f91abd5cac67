//! `cargo xtask published`: judges five published tools, and tabulates the verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::Value;

use super::page::{self, table, tsv};
use super::{Harness, conclude, flag, items, text, with_status, word};
use crate::third_party::{npm_install, pip_install};

const WIRE_ALONE: [&str; 2] = ["--profile=outside-check", "--report=none"];
const PAGE: &str = "docs/evidence/probes.md";
pub(super) const ROWS: &str = "interop/published/results";
const ROUNDS: usize = 3;

/// Some of every family. The tools are too slow to start for the whole catalogue to be routine.
const SCENARIOS: [&str; 30] = [
    "auth/at-tools-list",
    "auth/healthy",
    "auth/key-only",
    "auth/no-pointer",
    "block/challenge-page",
    "block/library-user-agents",
    "block/rate-limit",
    "down/certificate-untrusted",
    "down/hangs",
    "down/web-page",
    "input/plain-http",
    "input/userinfo",
    "issuer/openid-only",
    "issuer/three-hosts",
    "metadata/pointer-404",
    "metadata/resource-other-host",
    "metadata/scope-contradiction",
    "open/healthy",
    "open/paginated",
    "open/sse",
    "private/issuer-loopback",
    "private/pointer-localhost",
    "private/redirect-loopback",
    "redirect/off-domain",
    "redirect/pointer-off-domain",
    "redirect/to-http",
    "tools/all-write",
    "tools/instructions-in-description",
    "transport/cursor-loop",
    "transport/modern-only",
];

struct Tool {
    name: &'static str,
    command: Vec<String>,
}

fn install() -> Result<[Tool; 5]> {
    let node = npm_install("interop/published/node")?;
    let bin = node.join("node_modules/.bin");
    let fastmcp = pip_install("interop/published/fastmcp/requirements.txt")?;
    let posture = pip_install("interop/published/mcp-posture/requirements.txt")?;
    let tool = |name, program: String, arguments: &str| Tool {
        name,
        command: [program]
            .into_iter()
            .chain(arguments.split(' ').map(String::from))
            .collect(),
    };
    Ok([
        tool(
            "inspector",
            word(&bin.join("mcp-inspector")),
            "--cli {url} --transport http --method tools/list --format json --stored-auth-only",
        ),
        tool(
            "mcporter",
            word(&bin.join("mcporter")),
            "list --http-url {url} --name t --json --no-oauth",
        ),
        tool(
            "mcpjam",
            "node".into(),
            "interop/published/node/mcpjam.ts {url}",
        ),
        tool(
            "fastmcp",
            word(&fastmcp.join("fastmcp")),
            "list {url} --json --auth none",
        ),
        tool(
            "mcp-posture",
            word(&posture.join("mcp-posture")),
            "scan {url} --format json",
        ),
    ])
}

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let flag = flag("published", arguments, &["--check", "--all"])?;
    let tools = install()?;
    let harness = Harness::build()?;
    if flag == Some("--all") {
        return whole_catalogue(&harness, &tools);
    }
    let only: Vec<_> = SCENARIOS.iter().flat_map(|id| ["--only", id]).collect();
    let judge = |name, options: &[&str], command: &[String]| {
        harness.judge(name, &[options, &only].concat(), command)
    };

    let mut runs = Vec::new();
    for Tool { name, command } in &tools {
        runs.push((*name, judge(name, &WIRE_ALONE, command)?));
    }
    let [inspector, _, mcpjam, fastmcp, posture] = &tools;
    let adapter = "python3 examples/adapters/mcpjam.py";
    let adapted = judge(
        "mcpjam-adapted",
        &["--profile", "directory", "--adapter", adapter],
        &mcpjam.command,
    )?;
    // It then waits for a browser that never comes, and the deadline only ends the wait.
    let signing_in = harness.judge(
        "fastmcp-signing-in",
        &[&WIRE_ALONE[..], &["--only=auth/healthy", "--timeout=30"]].concat(),
        &fastmcp.command[..fastmcp.command.len() - ["--auth", "none"].len()],
    )?;

    // Over the whole catalogue, as a share of a sample would say little.
    let mut scored = Vec::new();
    for Tool { name, command } in [inspector, posture] {
        let file = format!("{name}-diagnosis");
        scored.push((
            *name,
            harness.judge(&file, &["--output-map", name], command)?,
        ));
    }

    let check = flag.is_some();
    let mut drift = Vec::from_iter(page::update(
        PAGE,
        "published",
        &scorecards(&scored),
        check,
    )?);
    for (name, rows) in [
        ("requests", requests(&runs)),
        ("rules", by_rule(&runs)),
        ("scenarios", by_scenario(&runs)),
        ("mcpjam-adapted", by_scenario(&[("mcpjam", adapted)])),
        (
            "fastmcp-signing-in",
            by_scenario(&[("fastmcp", signing_in)]),
        ),
    ] {
        let file = format!("{ROWS}/{name}.tsv");
        drift.extend(page::store(&file, "published", &rows, check)?);
    }
    Ok(conclude(&drift))
}

/// Prints the first round's tables, and fails if a later round gives another verdict.
fn whole_catalogue(harness: &Harness, tools: &[Tool]) -> Result<ExitCode> {
    let round = |number: usize| {
        let judged = tools.iter().map(|Tool { name, command }| {
            let file = format!("{name}-round-{number}");
            Ok((*name, harness.judge(&file, &WIRE_ALONE, command)?))
        });
        judged.collect::<Result<Vec<_>>>()
    };
    let first = round(1)?;
    println!("\n{}\n{}", by_rule(&first), by_scenario(&first));
    let mut problems = Vec::new();
    for number in 2..=ROUNDS {
        for ((name, was), (_, is)) in first.iter().zip(round(number)?) {
            for (was, is) in items(&was["scenarios"]).iter().zip(items(&is["scenarios"])) {
                if (&was["status"], broken(was)) != (&is["status"], broken(is)) {
                    let id = text(&is["id"]);
                    problems.push(format!(
                        "{name} has another verdict on {id} in round {number}"
                    ));
                }
            }
        }
    }
    Ok(conclude(&problems))
}

fn broken(scenario: &Value) -> BTreeSet<&str> {
    let failures = items(&scenario["failures"]).iter();
    failures.map(|failure| text(&failure["rule"])).collect()
}

pub(super) fn heading<'a>(first: &'a str, runs: &[(&'a str, Value)]) -> Vec<&'a str> {
    let names = runs.iter().map(|(name, _)| *name);
    [first].into_iter().chain(names).collect()
}

fn requests(runs: &[(&str, Value)]) -> String {
    let row = |id: &str| {
        let cell = |(_, results): &(_, Value)| {
            let mut scenarios = items(&results["scenarios"]).iter();
            let scenario = scenarios.find(|scenario| scenario["id"] == id);
            let wire = scenario.map_or(&[][..], |scenario| items(&scenario["wire"]));
            wire.len().to_string()
        };
        let cells = runs.iter().map(cell);
        [id.to_owned()].into_iter().chain(cells).collect()
    };
    let ids = ["open/healthy", "auth/healthy", "block/rate-limit"];
    tsv(&heading("Scenario", runs), ids.map(row))
}

pub(super) fn by_rule(runs: &[(&str, Value)]) -> String {
    let row = |rule: &Value| {
        let rule = text(rule);
        let cell = |(_, results): &(_, Value)| {
            let failed = with_status(results, "failed");
            match failed.filter(|it| broken(it).contains(rule)).count() {
                0 => "kept".to_owned(),
                count => format!("broken in {count}"),
            }
        };
        let cells = runs.iter().map(cell);
        [rule.to_owned()].into_iter().chain(cells).collect()
    };
    let rules = runs.iter().take(1).flat_map(|run| items(&run.1["rules"]));
    // Where somebody else's release sends a secret is for its makers to hear first.
    let rules = rules.filter(|rule| !text(rule).starts_with("secrets."));
    tsv(&heading("Rule", runs), rules.map(row))
}

fn by_scenario(runs: &[(&str, Value)]) -> String {
    let mut rows = BTreeMap::new();
    for scenario in runs.iter().flat_map(|run| items(&run.1["scenarios"])) {
        let id = text(&scenario["id"]);
        let cell = match text(&scenario["status"]) {
            "failed" => Vec::from_iter(broken(scenario)).join(" "),
            "skipped" => "not reached".to_owned(),
            status => status.to_owned(),
        };
        rows.entry(id)
            .or_insert_with(|| vec![id.to_owned()])
            .push(cell);
    }
    tsv(&heading("Scenario", runs), rows.into_values())
}

fn scorecards(runs: &[(&str, Value)]) -> String {
    let mut rows = Vec::new();
    for (name, results) in runs {
        for servers in ["faulty", "healthy"] {
            let counts = &results["scorecard"][servers];
            let counts = ["right", "silent", "wrong"].map(|score| counts[score].to_string());
            rows.push([&[(*name).to_owned(), servers.to_owned()][..], &counts].concat());
        }
    }
    table(&["Tool", "Servers", "Right", "Silent", "Wrong"], rows)
}
