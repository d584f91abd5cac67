//! What the suite says about its scenarios for clients.

use coldconnect_scenarios::{Expectation, Scenario, Subject};
use serde::Serialize;

use super::Topic;

#[derive(Serialize)]
pub(super) struct AboutScenario {
    id: String,
    title: String,
    why: String,
    spec: Vec<String>,
    since: Option<String>,
    subject: Subject,
    #[serde(flatten)]
    expectation: Expectation,
}

impl Topic for AboutScenario {
    fn name(&self) -> &str {
        &self.id
    }
    fn title(&self) -> &str {
        &self.title
    }
}

impl AboutScenario {
    pub(super) fn of(scenario: &Scenario) -> Self {
        Self {
            id: scenario.id.clone(),
            title: scenario.title.clone(),
            why: scenario.why.clone(),
            spec: scenario.spec.clone(),
            since: scenario.since.clone(),
            subject: scenario.subject,
            expectation: scenario.expectation.clone(),
        }
    }
}

pub(super) fn scenarios(scenarios: &[Scenario]) -> Vec<AboutScenario> {
    scenarios.iter().map(AboutScenario::of).collect()
}

/// What it takes to pass, with backticks around the twin.
pub(super) fn expected(expectation: &Expectation) -> String {
    let duty = match &expectation.feature {
        Some(feature) => format!("It gets a result, if it supports {feature}."),
        None if expectation.lawful => "It must get a result.".into(),
        None => "It may stop, and must break no rule.".into(),
    };
    let twin = expectation.twin.as_ref();
    duty + &twin.map_or(String::new(), |twin| format!(" The twin is `{twin}`."))
}
