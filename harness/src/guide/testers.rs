//! What the suite says about its scenarios for testers.

use coldconnect_scenarios::Scenario;
use serde::Serialize;

use super::{Topic, clients};

#[derive(Serialize)]
pub(super) struct AboutScenario {
    #[serde(flatten)]
    as_for_a_client: clients::AboutScenario,
    /// For each finding that is owed, the codes of which any will do.
    findings: Vec<Vec<&'static str>>,
}

impl Topic for AboutScenario {
    fn name(&self) -> &str {
        self.as_for_a_client.name()
    }
    fn title(&self) -> &str {
        self.as_for_a_client.title()
    }
}

fn owed(scenario: &Scenario) -> Vec<Vec<&'static str>> {
    let findings = scenario.golden.readings[0].findings.iter();
    let mut owed: Vec<_> = findings.map(|it| it.codes.clone()).collect();
    owed.dedup();
    owed
}

pub(super) fn scenarios(scenarios: &[Scenario]) -> Vec<AboutScenario> {
    let about = |scenario: &Scenario| AboutScenario {
        as_for_a_client: clients::AboutScenario::of(scenario),
        findings: owed(scenario),
    };
    scenarios.iter().map(about).collect()
}

/// What it takes to pass, with backticks around each name.
pub(super) fn expected(scenario: &Scenario) -> String {
    let expectation = &scenario.expectation;
    let owed = owed(scenario).into_iter();
    let owed: Vec<_> = owed.map(|it| format!("`{}`", it.join("` or `"))).collect();
    let duty = match &expectation.feature {
        _ if !owed.is_empty() => format!("It reports {}.", owed.join(", and ")),
        Some(feature) => format!("It gets in if it supports {feature}, and raises no alarm."),
        None if expectation.lawful => "It gets in, and raises no alarm.".into(),
        None => "It breaks no rule.".into(),
    };
    let writes = (expectation.allow_writes.iter()).map(|it| format!(" It may call `{it}`."));
    let twin = (expectation.twin.iter()).map(|twin| format!(" The twin is `{twin}`."));
    [duty].into_iter().chain(writes).chain(twin).collect()
}
