//! Each planted fault shows on the wire, and its twin does not show it. No tester takes part:
//! `symptoms.toml` says what to send and what to look for. A fault that it does not name must show
//! on a tour of the whole protocol.

mod sign_in;
mod tour;
mod visitor;

use std::collections::{BTreeMap, BTreeSet};

use coldconnect_golden::{Area, FindingCode};
use coldconnect_scenarios::{Scenario, builtin_for_testers, builtin_ids_for_testers};
use rstest::rstest;
use serde::Deserialize;

use self::visitor::Visitor;

const FEWEST_IN_AN_AREA: usize = 11;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Symptom {
    /// See [`Visitor::take`]. With no steps, the symptom shows while connecting.
    #[serde(default)]
    send: Vec<String>,
    /// Texts that the last step's account all has.
    #[serde(default)]
    shows: Vec<String>,
    /// Texts that it does not have.
    #[serde(default)]
    lacks: Vec<String>,
}

impl Symptom {
    fn is_in(&self, account: &str) -> bool {
        self.shows.iter().all(|text| account.contains(text))
            && !self.lacks.iter().any(|text| account.contains(text))
    }

    /// The account of the last step, and whether the visit came to the scenario's trap.
    async fn look_at(&self, scenario: &Scenario) -> (String, bool) {
        let mut visitor = Visitor::new(scenario);
        let mut account = visitor.take("connect").await;
        for step in &self.send {
            account = visitor.take(step).await;
        }
        let reached = visitor.servers.record().reached;
        (account, scenario.trap.iter().all(|it| reached.contains(it)))
    }
}

fn load(id: &str) -> Scenario {
    let found = builtin_for_testers(id).unwrap_or_else(|| panic!("no scenario {id}"));
    found.unwrap_or_else(|error| panic!("{error}"))
}

fn ids_in(folder: &str) -> BTreeSet<String> {
    let is_in = |id: &String| id.starts_with(&format!("tester/{folder}/"));
    builtin_ids_for_testers()
        .into_iter()
        .filter(is_in)
        .collect()
}

fn symptoms_in(area: Area) -> BTreeMap<String, Symptom> {
    let mut table: BTreeMap<String, BTreeMap<String, Symptom>> =
        toml::from_str(include_str!("symptoms.toml")).unwrap();
    let named = table.remove(area.as_str()).into_iter().flatten();
    BTreeMap::from_iter(named.map(|(name, it)| (format!("tester/{area}/{name}"), it)))
}

#[tokio::test]
async fn a_fault_without_a_symptom_shows_on_the_tour() {
    let mut of_twins = BTreeMap::new();
    let mut unseen = Vec::new();
    for area in Area::ALL {
        for id in &ids_in(area.as_str()) - &symptoms_in(*area).into_keys().collect() {
            let faulty = load(&id);
            let twin = faulty.expectation.twin.clone().unwrap();
            // What a process does is on no wire, so the tester suite shows it.
            if faulty.config.stdio().is_some() {
                continue;
            }
            if !of_twins.contains_key(&twin) {
                let (account, _) = tour::account_of(&load(&twin)).await;
                assert_eq!(account, tour::account_of(&load(&twin)).await.0);
                of_twins.insert(twin.clone(), account);
            }
            let (account, is_trapped) = tour::account_of(&faulty).await;
            unseen.extend((account == of_twins[&twin] || !is_trapped).then_some(id));
        }
    }
    assert!(unseen.is_empty(), "{unseen:?}");
}

#[test]
fn each_requirement_with_a_test_of_its_own_is_planted() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../reference/data/requirements.toml"
    );
    let clauses: BTreeMap<String, Vec<BTreeMap<String, String>>> =
        toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let others = ["finding", "with", "why_not", "unseen"];
    for entry in clauses.values().flatten() {
        if !others.iter().any(|key| entry.contains_key(*key)) {
            let golden = load(&format!("tester/protocol/{}", entry["id"])).golden;
            assert_eq!(
                golden.readings[0].findings[0].cause.as_ref(),
                entry.get("id")
            );
        }
    }
}

#[rstest]
#[tokio::test]
async fn a_fault_shows_and_its_twin_is_without_it(
    #[values(
        Area::Connect,
        Area::Contract,
        Area::Robustness,
        Area::Security,
        Area::OpenaiStore,
        Area::AnthropicStore
    )]
    area: Area,
) {
    let symptoms = symptoms_in(area);
    assert!(symptoms.len() >= FEWEST_IN_AN_AREA);

    let mut wrong = Vec::new();
    for (id, symptom) in symptoms {
        let faulty = load(&id);
        let twin = load(faulty.expectation.twin.as_ref().unwrap());
        for (scenario, is_planted) in [(&faulty, true), (&twin, false)] {
            let (account, is_trapped) = symptom.look_at(scenario).await;
            if symptom.is_in(&account) != is_planted || !is_trapped {
                let on = &scenario.id;
                wrong.push(format!(
                    "{id} on {on} (trap reached: {is_trapped}):\n{account:.3000}"
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// A scorecard counts a fault under its folder.
#[test]
fn a_fault_owes_one_finding_of_its_own_area() {
    for area in Area::ALL {
        for id in ids_in(area.as_str()) {
            let golden = load(&id).golden;
            let owed = golden.readings.iter().flat_map(|reading| &reading.findings);
            let areas = owed.map(|it| FindingCode::find(it.codes[0]).unwrap().area);
            assert_eq!(Vec::from_iter(areas), [*area], "{id}");
        }
    }
}

#[tokio::test]
async fn a_twin_has_valid_schemas_and_refuses_bad_input_cleanly() {
    for id in ids_in("clean") {
        let mut visitor = Visitor::new(&load(&id));
        visitor.take("connect").await;
        assert!(visitor.tools.len() >= 3, "{id}");
        for tool in visitor.tools.clone() {
            let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
            assert!(visitor.validator(schema).is_some(), "{id}: {name}");
            assert!(
                tool["annotations"]["openWorldHint"].is_boolean(),
                "{id}: {name}"
            );
            let inputs = schema["properties"].as_object().unwrap().keys();
            for input in inputs {
                // A visit of its own, so that no rate limit sets in.
                let mut visitor = Visitor::new(&load(&id));
                visitor.take("connect").await;
                let account = visitor
                    .take(&format!(r#"call {name} {{"{input}":[[]]}}"#))
                    .await;
                assert!(account.contains("200 [unfit] [refused]"), "{id}: {account}");
            }
        }
    }
}
