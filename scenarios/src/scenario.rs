use coldconnect_servers::{Config, Event};
use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use crate::client::{Expectation, Subject};
use crate::golden::Golden;
use crate::source::{LoadError, Source};
use crate::tester;

/// One server with one fault, and what a probe should say about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// Its path in the catalogue, without the extension.
    pub id: String,
    pub title: String,
    pub why: String,
    pub spec: Vec<String>,
    pub seen: Option<String>,
    /// The suite version that added it.
    pub since: Option<String>,
    /// What a visit must come to for the scenario to pass.
    pub trap: Vec<Event>,
    pub config: Config,
    /// In a scenario for clients, it has no reading.
    pub golden: Golden,
    #[doc(hidden)]
    pub subject: Subject,
    #[doc(hidden)]
    pub expectation: Expectation,
    /// It and its golden file come with the suite.
    #[doc(hidden)]
    pub is_built_in: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Heading {
    /// The fault, in one line.
    title: String,
    /// What the scenario is there to show.
    why: String,
    /// The clauses that it rests on.
    #[serde(default)]
    spec: Vec<String>,
    /// Where the fault was seen.
    seen: Option<String>,
    /// The suite version that added it, such as `0.1.0`.
    since: Option<String>,
    /// What a visit must come to for the scenario to pass. Default: derived from the fault.
    trap: Option<Vec<Event>>,
    /// The kind of program that it is for. One for clients has no golden file.
    #[serde(default)]
    subject: Subject,
}

pub(crate) const HEADING_KEYS: [&str; 7] =
    ["title", "why", "spec", "seen", "since", "trap", "subject"];

/// A coldconnect scenario: one server with one fault.
#[derive(JsonSchema)]
#[schemars(title = "coldconnect scenario", deny_unknown_fields)]
#[expect(
    dead_code,
    reason = "only its schema is used: flattening would lose the lines of errors"
)]
struct File {
    #[serde(flatten)]
    heading: Heading,
    #[serde(flatten)]
    expectation: Expectation,
    #[serde(flatten)]
    config: Config,
}

impl Scenario {
    /// Reads a scenario and its golden file, strictly.
    pub fn parse(id: &str, scenario: &Source, golden: &Source) -> Result<Self, LoadError> {
        Self::read(id, scenario, || Ok(Some(golden.clone())))
    }

    /// `golden` is asked for only if the scenario is for probes or testers. If it gives none,
    /// the scenario has no reading.
    pub(crate) fn read(
        id: &str,
        scenario: &Source,
        golden: impl FnOnce() -> Result<Option<Source>, LoadError>,
    ) -> Result<Self, LoadError> {
        let scenario = &scenario.with_plain_line_ends();
        let table = DeTable::parse(scenario.text()).map_err(|error| scenario.toml_error(&error))?;
        let span = table.span();
        let (heading, config): (DeTable, DeTable) = table
            .into_inner()
            .into_iter()
            .partition(|(key, _)| HEADING_KEYS.contains(&key.get_ref().as_ref()));
        let (expectation, config): (DeTable, DeTable) = config
            .into_iter()
            .partition(|(key, _)| Expectation::KEYS.contains(&key.get_ref().as_ref()));
        let for_clients = (expectation.keys().chain(config.keys()))
            .map(|key| key.get_ref().to_string())
            .find(|key| key == "client" || Expectation::KEYS.contains(&key.as_str()));
        let reader = |table| Deserializer::from(Spanned::new(span.clone(), table));
        let mut config =
            Config::deserialize(reader(config)).map_err(|error| scenario.toml_error(&error))?;
        let heading =
            Heading::deserialize(reader(heading)).map_err(|error| scenario.toml_error(&error))?;
        let mut expectation = Expectation::deserialize(reader(expectation))
            .map_err(|error| scenario.toml_error(&error))?;
        let is_tester = heading.subject == Subject::Tester;
        let mut twin = None;
        if is_tester {
            twin = tester::twin(&expectation, scenario)?;
            if let Some(twin) = &twin {
                config = tester::planted(scenario, twin)?;
                let inherited = twin.expectation.allow_writes.clone();
                expectation.allow_writes = expectation.allow_writes.or(inherited);
            }
            config = config.for_a_tester();
        } else if heading.subject.is_a_client() {
            expectation.check(heading.trap.is_some(), scenario)?;
            config = config.for_a_client();
        } else if let Some(key) = for_clients {
            let subject = if key == "allow_writes" {
                "tester"
            } else {
                "client"
            };
            let message = format!("{key}: only for {subject}s; add subject = \"{subject}\"");
            return Err(scenario.error_at_key(&[&key], message));
        }

        config
            .check()
            .map_err(|problem| scenario.error_at_key(&problem.path, &problem))?;
        if heading
            .since
            .as_deref()
            .is_some_and(|since| Self::version_numbers(since).is_none())
        {
            return Err(scenario.error_at_key(&["since"], "since: not a version such as 0.1.0"));
        }
        if heading.trap.as_ref().is_some_and(Vec::is_empty) {
            return Err(scenario.error_at_key(&["trap"], "trap: needs at least one event"));
        }
        let golden = match heading.subject.is_a_client() {
            true => None,
            false => golden()?,
        };
        Ok(Self {
            id: id.to_owned(),
            title: heading.title,
            why: heading.why,
            spec: heading.spec,
            seen: heading.seen,
            since: heading.since,
            trap: heading.trap.unwrap_or_else(|| match expectation.lawful {
                true if is_tester => vec![Event::HandshakeCompleted, Event::ToolList],
                true => vec![Event::ToolCall],
                false => config.trap(),
            }),
            golden: match golden {
                None => Golden {
                    readings: Vec::new(),
                    written_for: Version::new(0, 2, 0),
                },
                Some(golden) if is_tester => {
                    tester::owed_always(Golden::parse(&golden, &config)?, twin.as_ref())
                }
                Some(golden) => Golden::parse(&golden, &config)?,
            },
            subject: heading.subject,
            expectation,
            config,
            is_built_in: false,
        })
    }

    /// The release that added it, if it says.
    pub fn since_version(&self) -> Option<Version> {
        let numbers = Self::version_numbers(self.since.as_deref()?)?;
        let [major, minor, patch] = numbers.map(u64::from);
        Some(Version::new(major, minor, patch))
    }

    /// The three numbers of a suite version, which compare as versions do.
    // Not `Version::parse`, which refuses what stored files may hold, such as `2026.01.05`.
    #[doc(hidden)]
    pub fn version_numbers(version: &str) -> Option<[u32; 3]> {
        let numbers: Option<Vec<_>> = version
            .split('.')
            .map(|number| number.parse().ok())
            .collect();
        numbers?.try_into().ok()
    }

    /// The JSON Schema of a scenario file, for editors.
    pub fn json_schema() -> Value {
        schemars::schema_for!(File).to_value()
    }
}
