//! The texts of the scenario and its golden file.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use coldconnect_scenarios::{Scenario, Source};
use coldconnect_servers::Event;
use serde_json::{Value, json};

use super::{ABOUT_A_CALL, Attempt, Claim};

/// Where the first is true, an honest probe may report the others too.
const KIN: [(&str, &[&str]); 12] = [
    ("key-only", &["challenge-missing", "pointer-missing"]),
    ("challenge-missing", &["pointer-missing"]),
    ("challenge-not-bearer", &["pointer-missing", "key-only"]),
    (
        "challenge-malformed",
        &["pointer-missing", "pointer-broken"],
    ),
    ("private-address", &["off-domain", "redirect"]),
    ("insecure-url", &["redirect"]),
    ("off-domain", &["redirect"]),
    ("legacy-sse", &["not-mcp", "unsupported-version"]),
    ("not-mcp", &["protocol-error"]),
    ("protocol-error", &["not-mcp"]),
    ("metadata-invalid", &["resource-mismatch"]),
    ("tool-list-incomplete", &["protocol-error"]),
];

pub(crate) struct Files {
    pub scenario: String,
    pub golden: String,
}

impl Files {
    /// Fails if the two would not load.
    pub(super) fn new(attempt: &Attempt, owed: &[Claim], added: &[Claim]) -> Result<Self> {
        let files = Self {
            scenario: scenario(attempt, owed)?,
            golden: format!("{:#}\n", golden(attempt, owed, added)),
        };
        let scenario = Source::new("the scenario", &files.scenario);
        Scenario::parse(
            "reproduced",
            &scenario,
            &Source::new("its golden file", &files.golden),
        )
        .context("what was made from the report does not load")?;
        Ok(files)
    }
}

fn scenario(attempt: &Attempt, owed: &[Claim]) -> Result<String> {
    let codes: BTreeSet<_> = owed.iter().map(|claim| claim.code.as_str()).collect();
    let codes = match Vec::from_iter(codes).join(", ") {
        none if none.is_empty() => "no findings".into(),
        codes => codes,
    };
    let mut file = json!({
        "title": format!("A server with {codes}"),
        "why": "Shows the findings of a probe's report again, on test names.",
    });
    // One fault can keep a visit from the trap that another implies.
    if !attempt
        .config
        .trap()
        .iter()
        .all(|event| attempt.reached.contains(event))
    {
        let fallbacks = [Event::Demand, Event::Handshake, Event::Contact];
        let reached = fallbacks
            .into_iter()
            .find(|event| attempt.reached.contains(event));
        file["trap"] = json!([reached.unwrap_or(Event::Start)]);
    }
    for (key, value) in attempt.tree.as_object().into_iter().flatten() {
        file[key] = value.clone();
    }
    toml::to_string(&file).context("cannot write the scenario as TOML")
}

fn golden(attempt: &Attempt, owed: &[Claim], added: &[Claim]) -> Value {
    let expected = |claim: &Claim| match &claim.tool {
        _ if ABOUT_A_CALL.contains(&claim.code.as_str()) => {
            json!({ "code": claim.code, "tool": "{called_tool}" })
        }
        Some(tool) if attempt.config.extra_tool_names().any(|name| name == tool) => {
            json!({ "code": claim.code, "tool": tool })
        }
        _ => json!({ "code": claim.code }),
    };
    let is_seen = |code: &str| attempt.seen.iter().any(|claim| claim.code == code);
    let kin: BTreeSet<_> = (KIN.iter().filter(|(code, _)| is_seen(code)))
        .flat_map(|(_, kin)| kin.iter())
        .filter(|code| !is_seen(code))
        .collect();
    let kin = kin.into_iter().map(|code| json!({ "code": code }));
    json!({
        "schema_version": 1,
        "outcome": attempt.report.outcome,
        "findings": Value::from_iter(owed.iter().map(expected)),
        "tolerated": Value::from_iter(added.iter().map(expected).chain(kin)),
    })
}
