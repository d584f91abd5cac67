//! The baseline as a TOML file: read strictly, and edited without losing what its owner wrote.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use coldconnect_scenarios::{LoadError, Source};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::findings::FindingEntry;
use crate::base::versioned::{Lines, check_version};

const VERSION: u32 = 1;
const ENTRIES: &str = "known";

pub(super) const EMPTY: &str = "\
# Known failures, for `coldconnect run --baseline`. An entry without a rule covers its whole scenario.
schema_version = 1
";

/// The failures of a program that do not fail a run, and the findings on a server that do not fail a check.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "coldconnect baseline, version 1")]
pub(crate) struct BaselineFile {
    #[serde(rename = "schema_version")]
    #[schemars(extend("const" = VERSION))]
    _schema_version: u32,
    #[serde(default)]
    known: Vec<EntryFile>,
    #[serde(default)]
    pub(super) finding: Vec<FindingEntry>,
}

/// One known failure.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Entry")]
struct EntryFile {
    /// A scenario's id, or a glob such as `auth/*`.
    #[schemars(with = "String")]
    scenario: Spanned<String>,
    /// A rule's id, or a glob such as `report.*`. Without it, every rule is excused.
    #[schemars(with = "Option<String>")]
    rule: Option<Spanned<String>>,
    /// Why the failure is accepted.
    #[schemars(length(min = 1))]
    reason: String,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub scenario: String,
    pub rule: Option<String>,
    pub reason: String,
    /// Its index in the file, unless it is new.
    pub place: Option<usize>,
    /// That of its scenario.
    pub line: usize,
    pub rule_line: usize,
}

/// How many entries an update touched.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Changes {
    pub added: usize,
    pub removed: usize,
}

fn error_at(source: &Source, place: usize, key: &str, message: String) -> LoadError {
    source.error_at_key(&[ENTRIES, &place.to_string(), key], message)
}

pub(super) fn parse(source: &Source) -> Result<BaselineFile> {
    check_version(source, VERSION)?;
    Ok(source.toml()?)
}

/// A file that does not exist yet holds `empty`.
pub(super) fn source_or(path: &Path, empty: &str) -> Result<Source> {
    match path.try_exists() {
        Ok(false) => Ok(Source::new(path.display().to_string(), empty)),
        _ => Ok(Source::read(path)?),
    }
}

pub(super) fn read(source: &Source) -> Result<Vec<Entry>> {
    let lines = Lines::of(source);
    let entry = |(place, file): (usize, EntryFile)| Entry {
        place: Some(place),
        line: lines.at(&file.scenario),
        rule_line: lines.at(file.rule.as_ref().unwrap_or(&file.scenario)),
        scenario: file.scenario.into_inner(),
        rule: file.rule.map(Spanned::into_inner),
        reason: file.reason,
    };
    let files = parse(source)?.known;
    let entries: Vec<_> = files.into_iter().enumerate().map(entry).collect();
    let mut seen = BTreeSet::new();
    for (place, entry) in entries.iter().enumerate() {
        if entry.reason.trim().is_empty() {
            let message = "reason: say why the failure is accepted".into();
            bail!(error_at(source, place, "reason", message));
        }
        if !seen.insert((&entry.scenario, &entry.rule)) {
            let rule = entry.rule.as_deref().unwrap_or("every rule");
            let message = format!("a second entry for {rule} in {}", entry.scenario);
            bail!(error_at(source, place, "scenario", message));
        }
    }
    Ok(entries)
}

/// The file's text with exactly these entries: its own as they were written, then the new ones.
pub(super) fn edited(source: &Source, entries: &[Entry]) -> Result<(String, Changes)> {
    let kept = entries.iter().filter_map(|entry| entry.place).collect();
    let new = entries.iter().filter(|entry| entry.place.is_none());
    with_entries(source, ENTRIES, |_| (), &kept, new.map(table).collect())
}

/// The file's text, in whose list `key` only the `kept` places stay, with `new` after them.
/// `edit` gets the list first.
pub(super) fn with_entries(
    source: &Source,
    key: &str,
    edit: impl FnOnce(&mut Item),
    kept: &BTreeSet<usize>,
    new: Vec<Table>,
) -> Result<(String, Changes)> {
    let mut document: DocumentMut = source.text().parse()?;
    let added = new.len();
    let mut count = 0;
    let mut is_kept = || {
        count += 1;
        kept.contains(&(count - 1))
    };
    let entries = document.entry(key).or_insert(ArrayOfTables::new().into());
    edit(entries);
    match entries {
        Item::ArrayOfTables(tables) => {
            tables.retain(|_| is_kept());
            tables.extend(new);
        }
        Item::Value(toml_edit::Value::Array(inline)) => {
            inline.retain(|_| is_kept());
            for entry in new {
                let entry = toml_edit::Value::from(entry.into_inline_table());
                inline.push_formatted(entry.decorated("\n  ", ""));
            }
        }
        _ => bail!(source.error_at_key(&[key], format!("{key}: not a list of entries"))),
    }
    let mut text = document.to_string();
    if source.text().contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let removed = count - kept.len();
    Ok((text, Changes { added, removed }))
}

fn table(entry: &Entry) -> Table {
    let mut table = Table::new();
    table["scenario"] = value(&entry.scenario);
    if let Some(rule) = &entry.rule {
        table["rule"] = value(rule);
    }
    table["reason"] = value(&entry.reason);
    table
}
