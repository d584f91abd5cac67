//! A scenario for testers: a clean twin, or one fault planted in a twin.

use coldconnect_servers::Config;
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::catalogue::{builtin_for_testers, source_for_testers};
use crate::client::Expectation;
use crate::golden::Golden;
use crate::scenario::{HEADING_KEYS, Scenario};
use crate::source::{LoadError, Source};

/// The lists to which a scenario adds. Any other replaces its twin's.
const JOINED: [&str; 3] = ["route", "change", "extra"];

/// The twin that the scenario names. None if it is clean itself.
pub(crate) fn twin(
    expectation: &Expectation,
    source: &Source,
) -> Result<Option<Scenario>, LoadError> {
    let error = |key, message: &str| Err(source.error_at_key(&[key], format!("{key}: {message}")));
    if expectation.lawful == expectation.twin.is_some() {
        let message = "a tester's scenario needs either lawful = true, or a twin";
        return error("subject", message);
    }
    let Some(id) = &expectation.twin else {
        return Ok(None);
    };
    if expectation.feature.is_some() {
        return error(
            "feature",
            "only a lawful scenario has one; its twin says it",
        );
    }
    match builtin_for_testers(id).transpose()? {
        Some(twin) if twin.expectation.lawful => Ok(Some(twin)),
        _ => error("twin", &format!("{id} is no built-in clean twin")),
    }
}

/// The twin's server with the scenario's keys, so that the two differ in nothing else.
pub(crate) fn planted(source: &Source, twin: &Scenario) -> Result<Config, LoadError> {
    let clean = source_for_testers(&twin.id).expect("the twin was loaded from there");
    let mut keys = server_keys(source)?;
    fill_in(&mut keys, server_keys(&clean)?);
    Config::deserialize(Value::Object(keys)).map_err(|error| source.error_at_key(&["twin"], error))
}

/// The keys that describe the server.
pub(crate) fn server_keys(source: &Source) -> Result<Map<String, Value>, LoadError> {
    let mut keys: Map<String, Value> = source.with_plain_line_ends().toml()?;
    keys.retain(|key, _| !HEADING_KEYS.contains(&&**key) && !Expectation::KEYS.contains(&&**key));
    Ok(keys)
}

/// The scenario's own entries stay first, so that an error's index still leads to its line.
fn fill_in(own: &mut Map<String, Value>, twin: Map<String, Value>) {
    for (key, inherited) in twin {
        match (own.get_mut(&key), inherited) {
            (Some(Value::Object(own)), Value::Object(inherited)) => fill_in(own, inherited),
            (Some(Value::Array(own)), Value::Array(inherited)) if JOINED.contains(&&*key) => {
                own.extend(inherited);
            }
            (Some(_), _) => {}
            (None, inherited) => drop(own.insert(key, inherited)),
        }
    }
}

/// A tester that never tries what shows the fault has missed it, so by default nothing need have
/// happened for a finding to be owed. What is true of the twin is still true here.
pub(crate) fn owed_always(mut golden: Golden, twin: Option<&Scenario>) -> Golden {
    // No earlier release had testers, so its author knew at least their codes.
    golden.written_for = golden.written_for.max(Version::new(0, 2, 0));
    let inherited =
        (twin.iter().flat_map(|twin| &twin.golden.readings)).flat_map(|reading| &reading.tolerated);
    for reading in &mut golden.readings {
        reading.tolerated.extend(inherited.clone().cloned());
        for expected in reading.findings.iter_mut().chain(&mut reading.tolerated) {
            expected.condition.when.get_or_insert_default();
        }
    }
    golden
}
