//! What the suite says about its scenarios for clients.

use coldconnect_scenarios::{Expectation, Scenario, Subject};
use serde::Serialize;

use super::Topic;
use super::pages::{GENERATED, prose};
use crate::base::markdown::{code, table, text};
use crate::base::text::counted;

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

    fn folder(&self) -> &str {
        self.id.rsplit('/').nth(1).unwrap_or("other")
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

pub(super) fn catalogue(scenarios: &[AboutScenario]) -> String {
    let page = format!(
        "{GENERATED}\n\n# Scenarios for clients\n\n\
         There are {}. A client that does not complete a scenario's twin is skipped there, unless it breaks\n\
         [a rule](rules.md). The family `private` is only for `--profile hosted-client`.\n\
         [Test your client](guides/test-a-client.md) says how to run them.\n",
        counted(scenarios.len(), "scenario")
    );
    let rows = scenarios.iter().map(|it| (it, expected(&it.expectation)));
    page + &families("The client", &Vec::from_iter(rows))
}

/// A section for each folder. Each scenario comes with its cell under the heading `program`.
pub(super) fn families(program: &str, scenarios: &[(&AboutScenario, String)]) -> String {
    let mut sections = String::new();
    for family in scenarios.chunk_by(|(a, _), (b, _)| a.folder() == b.folder()) {
        let rows = family.iter().map(|(scenario, expected)| {
            let title = prose(scenario.title.trim_end_matches('.'));
            [
                code(&scenario.id),
                format!("**{title}.** {}", prose(&scenario.why)),
                prose(expected),
                text(&scenario.spec.join("; ")),
            ]
        });
        let table = table(["Scenario", "What it shows", program, "Basis"], rows);
        sections += &format!("\n## {}\n\n{table}", text(family[0].0.folder()));
    }
    sections
}
