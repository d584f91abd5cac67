//! A golden file: a partial report, the findings that it tolerates, and the alternatives that it
//! accepts.

use std::collections::BTreeSet;
use std::fmt::Display;

use coldconnect_golden::{FindingCode, Outcome, Report};
use coldconnect_servers::{Config, Event};
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::source::{LoadError, Source};

/// What a probe should say about a scenario. Its strings may still hold placeholders.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Golden {
    /// The file's own reading, then its alternatives. A report must fit one whose condition holds.
    pub readings: Vec<Reading>,
    /// The release whose finding codes its author knew. It neither owes nor forbids a later code.
    pub written_for: Version,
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
    /// Which of its code's causes it is. A finding that names another is not this one.
    pub cause: Option<String>,
    pub quotes: Vec<String>,
    /// Clients have another way in, so a profile may leave it out.
    pub minor: bool,
    /// The release from which it is owed. None if it is as old as its scenario.
    pub since: Option<Version>,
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
    written_for: Option<String>,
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
    code: String,
    #[serde(default)]
    or: Vec<String>,
    tool: Option<String>,
    detail: Option<DetailFile>,
    #[serde(default)]
    quotes: Vec<String>,
    #[serde(default)]
    minor: bool,
    since: Option<String>,
    when: Option<Vec<Event>>,
    #[serde(default)]
    unless: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DetailFile {
    cause: String,
}

impl ToolChoice {
    fn parse(text: String) -> Result<Self, String> {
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
            _ => Err(format!(
                "unknown tool {text}; use a name, {{called_tool}}, {{flawed_tool}} or {{flawed_tool:FLAW}}"
            )),
        }
    }
}

/// A value in the file, for errors to name its line.
struct Place<'a> {
    source: &'a Source,
    pointer: String,
}

impl Place<'_> {
    fn at(&self, keys: impl Display) -> Self {
        Self {
            source: self.source,
            pointer: format!("{}/{keys}", self.pointer),
        }
    }

    fn error(&self, message: impl Display) -> LoadError {
        self.source.error_at_pointer(&self.pointer, message)
    }

    fn check_placeholders(&self, value: &Value, config: &Config) -> Result<(), LoadError> {
        let checked = config.check_placeholders(value);
        checked.map_err(|problem| self.at(problem.path.join("/")).error(problem.message))
    }
}

impl Golden {
    pub(crate) fn parse(source: &Source, config: &Config) -> Result<Self, LoadError> {
        let top = Place {
            source,
            pointer: String::new(),
        };
        let mut file: ReadingFile = source.json()?;
        let alternatives = std::mem::take(&mut file.alternatives);
        let written_for = match file.written_for.take() {
            None => Version::new(0, 1, 0),
            Some(text) => owed_since(&text, true).map_err(|message| {
                top.at("written_for")
                    .error(format!("written_for: {message}"))
            })?,
        };
        let mut readings = vec![reading(file, &top, config)?];
        for (index, file) in alternatives.into_iter().enumerate() {
            readings.push(reading(file, &top.at("alternatives").at(index), config)?);
        }
        Ok(Self {
            readings,
            written_for,
        })
    }
}

fn reading(file: ReadingFile, place: &Place, config: &Config) -> Result<Reading, LoadError> {
    if file.schema_version.is_some_and(|version| version != 1) {
        return Err(place
            .at("schema_version")
            .error("this release reads only schema_version 1"));
    }
    if file.written_for.is_some() {
        return Err(place
            .at("written_for")
            .error("written_for belongs at the top of the file"));
    }
    if !file.alternatives.is_empty() {
        return Err(place
            .at("alternatives")
            .error("an alternative cannot have alternatives of its own"));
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
    check_facts(&facts, place)?;
    place.check_placeholders(&json!(facts), config)?;

    let expected = |files: Vec<ExpectedFile>, key, owed| {
        (files.into_iter().enumerate())
            .map(|(index, file)| expected(file, owed, &place.at(key).at(index), config))
            .collect::<Result<_, _>>()
    };
    Ok(Reading {
        condition: Condition {
            when: Some(file.when),
            unless: file.unless,
        },
        outcome: file.outcome,
        facts,
        findings: expected(file.findings, "findings", true)?,
        tolerated: expected(file.tolerated, "tolerated", false)?,
    })
}

fn known_code(code: &str, place: &Place) -> Result<&'static str, LoadError> {
    if code.starts_with("x-") {
        // `Expected::codes` is public, and holds only text that lives for ever.
        return Ok(String::leak(code.to_owned()));
    }
    FindingCode::find(code)
        .map(|known| known.code)
        .ok_or_else(|| {
            place.error(format!(
                "unknown finding code `{code}`; `coldconnect list findings` shows them all"
            ))
        })
}

fn expected(
    file: ExpectedFile,
    owed: bool,
    place: &Place,
    config: &Config,
) -> Result<Expected, LoadError> {
    let code = known_code(&file.code, &place.at("code"))?;
    let mut codes = vec![code];
    for (index, other) in file.or.iter().enumerate() {
        codes.push(known_code(other, &place.at("or").at(index))?);
    }
    place
        .at("quotes")
        .check_placeholders(&json!(file.quotes), config)?;

    let tool = (file.tool.map_or(Ok(ToolChoice::Any), ToolChoice::parse))
        .map_err(|message| place.at("tool").error(message))?;
    // Orders can also stand in the server's own instructions, which belong to no tool.
    if owed
        && code != "tool-instructions"
        && FindingCode::find(code).is_some_and(FindingCode::names_a_tool)
        && tool == ToolChoice::Any
    {
        let message = format!("{code} is about one tool: say which, with \"tool\"");
        return Err(place.at("code").error(message));
    }
    // A finding about a tool that is not there could never be owed, and its check could never fail.
    let exists = match &tool {
        ToolChoice::Flawed(flaw) => config
            .tool_flaws()
            .any(|has| flaw.as_ref().is_none_or(|flaw| *flaw == has)),
        ToolChoice::Named(name) => config.extra_tool_names().any(|has| has == name),
        ToolChoice::Any | ToolChoice::Called => true,
    };
    if !exists {
        return Err(place
            .at("tool")
            .error("the scenario's tools.flaws and tools.extra hold no such tool"));
    }
    let since = (file.since.map(|text| owed_since(&text, owed)).transpose())
        .map_err(|message| place.at("since").error(format!("since: {message}")))?;
    Ok(Expected {
        since,
        codes,
        tool,
        cause: file.detail.map(|detail| detail.cause),
        quotes: file.quotes,
        minor: file.minor,
        condition: Condition {
            when: file.when,
            unless: file.unless,
        },
    })
}

fn owed_since(text: &str, owed: bool) -> Result<Version, &'static str> {
    if !owed {
        return Err("only an owed finding has one, as a tolerated one fails no build");
    }
    (Version::parse(text).ok())
        .filter(|version| version.pre.is_empty() && version.build.is_empty())
        .ok_or("not a version such as 0.1.0")
}

/// A report's reader ignores unknown keys. A golden file's must not, or a misspelt fact is lost.
fn check_facts(facts: &Map<String, Value>, place: &Place) -> Result<(), LoadError> {
    for (section, written) in facts {
        let Some(fields) = written.as_object() else {
            return Err(place
                .at(section)
                .error(format!("{section} must be an object")));
        };
        for (key, value) in fields {
            let written = json!({ key: value });
            let whole = json!({ "schema_version": 1, "outcome": "open", section: written });
            let report = Report::deserialize(whole).map_err(|error| {
                place
                    .at(section)
                    .at(key)
                    .error(format!("{section}.{key}: {error}"))
            })?;
            if let Some(keys) = unknown_key(&written, &json!(report)[section]) {
                let key = keys.rsplit('/').next().unwrap_or_default();
                let message = format!("unknown key `{key}` in {section}");
                return Err(place.at(section).at(&keys).error(message));
            }
        }
    }
    Ok(())
}

/// The keys and indexes that lead to it, between slashes.
fn unknown_key(written: &Value, kept: &Value) -> Option<String> {
    match written {
        Value::Object(fields) => fields.iter().find_map(|(key, value)| match kept.get(key) {
            Some(kept) => Some(format!("{key}/{}", unknown_key(value, kept)?)),
            None => Some(key.clone()),
        }),
        Value::Array(items) => {
            (items.iter().zip(kept.as_array()?).enumerate()).find_map(|(index, (item, kept))| {
                Some(format!("{index}/{}", unknown_key(item, kept)?))
            })
        }
        _ => None,
    }
}
