//! A golden file: a partial report, the findings that it tolerates, and the alternatives that it
//! accepts.

use std::collections::BTreeSet;

use coldconnect_golden::{FindingCode, Outcome, Report};
use coldconnect_servers::{Config, Event};
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::source::{LoadError, Source};

/// What a probe should say about a scenario. Its strings may still hold placeholders.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Golden {
    /// The file's own reading, then its alternatives. A report must fit one whose condition holds.
    pub readings: Vec<Reading>,
}

/// One fair way to report a visit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    pub condition: Condition,
    pub outcome: Outcome,
    /// The `initialize`, `tools` and `auth` sections of a report, as far as they are fixed.
    pub facts: Map<String, Value>,
    pub findings: Vec<Expected>,
    pub tolerated: Vec<Expected>,
}

/// Holds when all of `when` happened, and not all of `unless`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Condition {
    /// None stands for the scenario's trap.
    pub when: Option<Vec<Event>>,
    pub unless: Vec<Event>,
}

impl Condition {
    pub fn holds(&self, trap: &[Event], reached: &BTreeSet<Event>) -> bool {
        let all = |events: &[Event]| events.iter().all(|event| reached.contains(event));
        all(self.when.as_deref().unwrap_or(trap)) && (self.unless.is_empty() || !all(&self.unless))
    }
}

/// A finding that is owed or tolerated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expected {
    /// Any one of these will do. Never empty.
    pub codes: Vec<&'static str>,
    pub tool: ToolChoice,
    pub quotes: Vec<String>,
    /// Clients have another way in, so a profile may leave it out.
    pub minor: bool,
    pub condition: Condition,
}

/// Which tools a finding is about.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// Any tool, or none.
    #[default]
    Any,
    /// `{flawed_tool}`: each tool with a flaw. `{flawed_tool:FLAW}`: each with that flaw.
    Flawed(Option<String>),
    /// `{called_tool}`: one of those that the probe called.
    Called,
    Named(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadingFile {
    schema_version: Option<u32>,
    #[serde(default)]
    when: Vec<Event>,
    #[serde(default)]
    unless: Vec<Event>,
    outcome: Outcome,
    initialize: Option<Value>,
    tools: Option<Value>,
    auth: Option<Value>,
    #[serde(default)]
    findings: Vec<ExpectedFile>,
    #[serde(default)]
    tolerated: Vec<ExpectedFile>,
    #[serde(default)]
    alternatives: Vec<ReadingFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectedFile {
    code: Code,
    #[serde(default)]
    or: Vec<Code>,
    #[serde(default)]
    tool: ToolChoice,
    #[serde(default)]
    quotes: Vec<String>,
    #[serde(default)]
    minor: bool,
    when: Option<Vec<Event>>,
    #[serde(default)]
    unless: Vec<Event>,
}

struct Code(&'static FindingCode);

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let code = String::deserialize(deserializer)?;
        let unknown = || {
            D::Error::custom(format!(
                "unknown finding code `{code}`; `coldconnect list findings` shows them all"
            ))
        };
        FindingCode::find(&code).map(Code).ok_or_else(unknown)
    }
}

impl<'de> Deserialize<'de> for ToolChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let Some(choice) = text
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'))
        else {
            return Ok(Self::Named(text));
        };
        match choice.split_once(':') {
            None if choice == "flawed_tool" => Ok(Self::Flawed(None)),
            None if choice == "called_tool" => Ok(Self::Called),
            Some(("flawed_tool", flaw)) => Ok(Self::Flawed(Some(flaw.to_owned()))),
            _ => Err(D::Error::custom(format!(
                "unknown tool {text}; use a name, {{called_tool}}, {{flawed_tool}} or {{flawed_tool:FLAW}}"
            ))),
        }
    }
}

impl Golden {
    pub(crate) fn parse(source: &Source, config: &Config) -> Result<Self, LoadError> {
        let mut file: ReadingFile = source.json()?;
        if file.schema_version.is_some_and(|version| version != 1) {
            return Err(source.error_at_text(
                "\"schema_version\"",
                "this release reads only schema_version 1",
            ));
        }
        let alternatives = std::mem::take(&mut file.alternatives);
        let readings = [file]
            .into_iter()
            .chain(alternatives)
            .map(|file| reading(file, source, config));
        Ok(Self {
            readings: readings.collect::<Result<_, _>>()?,
        })
    }
}

fn reading(file: ReadingFile, source: &Source, config: &Config) -> Result<Reading, LoadError> {
    if !file.alternatives.is_empty() {
        return Err(source.error_at_text(
            "\"alternatives\"",
            "an alternative cannot have alternatives of its own",
        ));
    }
    let sections = [
        ("initialize", file.initialize),
        ("tools", file.tools),
        ("auth", file.auth),
    ];
    let facts: Map<_, _> = sections
        .into_iter()
        .filter_map(|(name, facts)| Some((name.to_owned(), facts?)))
        .collect();
    check_facts(&facts, source)?;
    let quotes: Vec<_> = file
        .findings
        .iter()
        .chain(&file.tolerated)
        .map(|finding| &finding.quotes)
        .collect();
    let strings = json!([facts, quotes]);
    config.check_placeholders(&strings).map_err(|problem| {
        let value = strings
            .pointer(&format!("/{}", problem.path.join("/")))
            .unwrap_or_default();
        source.error_at_text(&value.to_string(), problem.message)
    })?;

    let expected = |files: Vec<ExpectedFile>, owed| {
        files
            .into_iter()
            .map(|file| expected(file, owed, source, config))
            .collect::<Result<_, _>>()
    };
    Ok(Reading {
        condition: Condition {
            when: Some(file.when),
            unless: file.unless,
        },
        outcome: file.outcome,
        facts,
        findings: expected(file.findings, true)?,
        tolerated: expected(file.tolerated, false)?,
    })
}

fn expected(
    file: ExpectedFile,
    owed: bool,
    source: &Source,
    config: &Config,
) -> Result<Expected, LoadError> {
    let code = file.code.0;
    let here = format!("\"{}\"", code.code);
    if owed && code.names_a_tool() && file.tool == ToolChoice::Any {
        return Err(source.error_at_text(
            &here,
            format!("{} is about one tool: say which, with \"tool\"", code.code),
        ));
    }
    // A finding about a tool that is not there could never be owed, and its check could never fail.
    let exists = match &file.tool {
        ToolChoice::Flawed(flaw) => config
            .tool_flaws()
            .any(|has| flaw.as_ref().is_none_or(|flaw| *flaw == has)),
        ToolChoice::Named(name) => config.extra_tool_names().any(|has| has == name),
        ToolChoice::Any | ToolChoice::Called => true,
    };
    if !exists {
        return Err(source.error_at_text(
            &here,
            "the scenario's tools.flaws and tools.extra hold no such tool",
        ));
    }
    Ok(Expected {
        codes: [file.code]
            .iter()
            .chain(&file.or)
            .map(|code| code.0.code)
            .collect(),
        tool: file.tool,
        quotes: file.quotes,
        minor: file.minor,
        condition: Condition {
            when: file.when,
            unless: file.unless,
        },
    })
}

/// A report's reader ignores unknown keys. A golden file's must not, or a misspelt fact is lost.
fn check_facts(facts: &Map<String, Value>, source: &Source) -> Result<(), LoadError> {
    for (section, written) in facts {
        let whole = json!({ "schema_version": 1, "outcome": "open", section: written });
        let blame =
            |key: &str, message: String| source.error_at_text(&format!("\"{key}\""), message);
        let report = Report::deserialize(whole.into_deserializer());
        let report = report
            .map_err(|error: serde_json::Error| blame(section, format!("{section}: {error}")))?;
        if let Some(key) = unknown_key(written, &json!(report)[section]) {
            return Err(blame(key, format!("unknown key `{key}` in {section}")));
        }
    }
    Ok(())
}

fn unknown_key<'a>(written: &'a Value, kept: &Value) -> Option<&'a str> {
    match written {
        Value::Object(fields) => fields.iter().find_map(|(key, value)| match kept.get(key) {
            Some(kept) => unknown_key(value, kept),
            None => Some(key.as_str()),
        }),
        Value::Array(items) => items
            .iter()
            .zip(kept.as_array()?)
            .find_map(|(item, kept)| unknown_key(item, kept)),
        _ => None,
    }
}
