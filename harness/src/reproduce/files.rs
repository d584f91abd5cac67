//! The texts of the scenario and its golden file.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use coldconnect_scenarios::{Scenario, Source};
use coldconnect_servers::Event;
use serde_json::json;

use super::golden::golden;
use super::search::{Attempt, Claim};

/// The clean twin that adds nothing to a scenario's own keys.
const TWIN: &str = "tester/clean/stock";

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
    if attempt.config.is_for_a_tester() {
        file["why"] = "Shows the findings of a tester's report again, on test names.".into();
        (file["subject"], file["twin"]) = ("tester".into(), TWIN.into());
    }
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
