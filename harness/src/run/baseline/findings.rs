//! The `[[finding]]` entries of a baseline: findings on a server that do not fail `check`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use coldconnect_golden::{Finding, FindingCode, Severity};
use coldconnect_probe::causes::{Group, telling_cause};
use coldconnect_scenarios::Source;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml_edit::{Item, Table, value};

use super::names::Names;
use super::{Changes, MOST_CHARACTERS_QUOTED, UNEXPLAINED, file};
use crate::base::files::write_atomically;
use crate::base::glob::Pattern;
use crate::base::text::{clipped, printable, suggestion};
use crate::base::versioned::Lines;

const ENTRIES: &str = "finding";
/// Of one entry, as each counts on each of its tools.
const MOST_CODES: usize = 16;

const EMPTY: &str = "\
# Known findings, for `coldconnect check --baseline`. An entry without a tool covers every tool.
schema_version = 1
";

/// One known cause.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Finding")]
pub(super) struct FindingEntry {
    /// A finding code, or a list of those that tell of one fault.
    #[schemars(with = "Names")]
    code: Spanned<Names>,
    /// A tool's name, a glob such as `legacy_*`, or a list of these. Without it, every finding with the code is excused.
    tool: Option<Names>,
    /// Only findings with this cause, such as a requirement's id. Without it, every cause is excused.
    cause: Option<String>,
    /// The gravest severity that is excused. Without it, every one is.
    #[schemars(with = "Option<String>", extend("enum" = ["high", "medium", "low"]))]
    severity: Option<Severity>,
    /// Why the finding is accepted.
    #[schemars(length(min = 1))]
    reason: String,
}

pub(crate) struct KnownFindings {
    source: Source,
    /// Each with its line.
    entries: Vec<(FindingEntry, usize)>,
    parts: Vec<Part>,
    /// The places of the parts that name one tool, by code and tool.
    exact: HashMap<(String, String), Vec<usize>>,
    /// The places of the others, by code: those with a glob before those with no tool.
    broad: HashMap<String, Vec<usize>>,
}

/// One of an entry's codes, on one of its tools or globs.
struct Part {
    entry: usize,
    code: String,
    /// As it is written, and as a pattern.
    tool: Option<(String, Pattern)>,
}

/// What is left of an entry once its stale codes and tools are gone.
#[derive(Default)]
struct Living<'a> {
    codes: HashSet<&'a str>,
    tools: HashSet<&'a str>,
}

impl KnownFindings {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(Source::read(path)?)
    }

    /// A file that does not exist yet is an empty baseline.
    pub fn load_or_start(path: &Path) -> Result<Self> {
        Self::parse(file::source_or(path, EMPTY)?)
    }

    pub fn parse(source: Source) -> Result<Self> {
        let lines = Lines::of(&source);
        let (mut entries, mut parts, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (place, entry) in file::parse(&source)?.finding.into_iter().enumerate() {
            let error =
                |key, message| source.error_at_key(&[ENTRIES, &place.to_string(), key], message);
            let codes = &entry.code.get_ref().0;
            let is_unknown =
                |it: &&String| FindingCode::find(it).is_none() && !it.starts_with("x-");
            if let Some(code) = codes.iter().find(is_unknown) {
                let hint = suggestion(code, FindingCode::all().iter().map(|it| it.code));
                let code = clipped(code, MOST_CHARACTERS_QUOTED);
                bail!(error("code", format!("no finding code {code}{hint}")));
            }
            if codes.len() > MOST_CODES {
                bail!(error(
                    "code",
                    format!("code: more than the limit of {MOST_CODES} codes")
                ));
            }
            if entry.reason.trim().is_empty() {
                bail!(error(
                    "reason",
                    "reason: say why the finding is accepted".into()
                ));
            }
            if !seen.insert(entry.key()) {
                let name = entry.name(codes, entry.tools());
                bail!(error("code", format!("a second entry for {name}")));
            }
            for text in entry
                .tools()
                .iter()
                .map(Some)
                .chain(entry.tool.is_none().then_some(None))
            {
                let pattern = (text.map(|it| Pattern::new(it)).transpose())
                    .map_err(|why| error("tool", format!("tool: not a glob: {}", why.kind())))?;
                parts.extend(codes.iter().map(|code| Part {
                    entry: place,
                    code: code.clone(),
                    tool: text.cloned().zip(pattern.clone()),
                }));
            }
            let line = lines.at(&entry.code);
            entries.push((entry, line));
        }
        let (mut exact, mut broad) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (place, Part { code, tool, .. }) in parts.iter().enumerate() {
            match tool {
                Some((_, Pattern::Exact(tool))) => {
                    exact.entry((code.clone(), tool.clone())).or_default()
                }
                _ => broad.entry(code.clone()).or_default(),
            }
            .push(place);
        }
        for places in broad.values_mut() {
            places.sort_by_key(|place| parts[*place].tool.is_none());
        }
        Ok(Self {
            source,
            entries,
            parts,
            exact,
            broad,
        })
    }

    fn entry_of(&self, part: usize) -> &FindingEntry {
        &self.entries[self.parts[part].entry].0
    }

    /// The places of the parts about this finding, whatever its severity, narrowest first.
    fn about(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        let tool = finding.tool.as_ref();
        let exact = tool.and_then(|tool| self.exact.get(&(finding.code.clone(), tool.clone())));
        let fits = move |place: &&usize| match &self.parts[**place].tool {
            Some((_, glob)) => tool.is_some_and(|tool| glob.matches(tool)),
            None => true,
        };
        let broad = self.broad.get(&finding.code).into_iter().flatten();
        let cause = finding.detail.as_ref().map(|it| &it.cause);
        (exact
            .into_iter()
            .flatten()
            .chain(broad.filter(fits))
            .copied())
        .filter(move |place| {
            (self.entry_of(*place).cause.as_ref()).is_none_or(|it| cause == Some(it))
        })
    }

    /// Why the finding is accepted, if it is.
    pub fn reason(&self, finding: &Finding) -> Option<&str> {
        let mut entries = self.about(finding).map(|place| self.entry_of(place));
        let excusing = entries.find(|entry| {
            entry
                .severity
                .is_none_or(|most| finding.gravity() <= Some(most))
        });
        excusing.map(|entry| entry.reason.as_str())
    }

    /// For each entry, what some finding may still be about. `was_looked_for` says whether the run
    /// would have shown a code with that cause on those tools: a part is stale only if it would.
    fn living(
        &self,
        findings: &[Finding],
        was_looked_for: impl Fn(&str, Option<&str>, Option<&Pattern>) -> bool,
    ) -> Vec<Living<'_>> {
        let used: HashSet<_> = findings.iter().flat_map(|it| self.about(it)).collect();
        let mut living = Vec::from_iter(self.entries.iter().map(|_| Living::default()));
        for (place, Part { entry, code, tool }) in self.parts.iter().enumerate() {
            let (cause, pattern) = (
                self.entry_of(place).cause.as_deref(),
                tool.as_ref().map(|it| &it.1),
            );
            if used.contains(&place) || !was_looked_for(code, cause, pattern) {
                living[*entry].codes.insert(code);
                living[*entry].tools.extend(tool.as_ref().map(|it| &*it.0));
            }
        }
        living
    }

    /// A message for each entry that is stale, or has stale parts.
    pub fn stale(
        &self,
        findings: &[Finding],
        was_looked_for: impl Fn(&str, Option<&str>, Option<&Pattern>) -> bool,
    ) -> Vec<String> {
        let message = |((entry, line), living): (&(FindingEntry, usize), Living)| {
            let gone = |all: &[String], left: &HashSet<&str>| {
                Vec::from_iter(all.iter().filter(|it| !left.contains(it.as_str())).cloned())
            };
            let all_codes = &entry.code.get_ref().0;
            let (codes, tools) = (
                gone(all_codes, &living.codes),
                gone(entry.tools(), &living.tools),
            );
            let name = match (&codes[..], &tools[..]) {
                ([], []) => return None,
                (_, []) => entry.name(&codes, entry.tools()),
                _ => entry.name(all_codes, &tools),
            };
            Some(format!(
                "{}:{line}: {name} is no longer found",
                self.source.name()
            ))
        };
        let living = self.living(findings, was_looked_for);
        self.entries
            .iter()
            .zip(living)
            .filter_map(message)
            .collect()
    }

    /// Brings the file in line with these findings. It is read again first, so that what was
    /// edited during the run is kept. `into_causes` sorts out those that it does not excuse yet.
    pub fn update<'a>(
        path: &Path,
        findings: &'a [Finding],
        into_causes: impl Fn(Vec<&'a Finding>) -> Vec<Group<'a>>,
        was_looked_for: impl Fn(&str, Option<&str>, Option<&Pattern>) -> bool,
    ) -> Result<Changes> {
        let known = Self::load_or_start(path)?;
        let living = known.living(findings, was_looked_for);
        // By its place, each entry that stays, as it will then be.
        let (mut kept, mut seen) = (BTreeMap::new(), HashSet::new());
        for (place, ((entry, _), living)) in known.entries.iter().zip(&living).enumerate() {
            let mut key = entry.key();
            key.codes.retain(|it| living.codes.contains(it.as_str()));
            key.tools.retain(|it| living.tools.contains(it.as_str()));
            if !key.codes.is_empty() && seen.insert(key.clone()) {
                kept.insert(place, key);
            }
        }
        let unexcused = findings.iter().filter(|it| known.reason(it).is_none());
        let (mut new, mut grown) = (Vec::new(), 0);
        for key in into_causes(unexcused.collect())
            .iter()
            .flat_map(Key::of_a_group)
        {
            // An owner's reason was given for the tools that stood beside it, and for no other.
            let open = kept.iter_mut().find(|(place, it)| {
                known.entries[**place].0.reason.starts_with(UNEXPLAINED)
                    && it.takes_the_tools_of(&key)
            });
            match open {
                Some((_, entry)) => {
                    entry.tools.extend(key.tools);
                    grown += 1;
                }
                None if seen.insert(key.clone()) => new.push(key.table()),
                None => {}
            }
        }
        let mut shrunk = 0;
        let edit = |entries: &mut Item| {
            for (&place, key) in &kept {
                let (entry, was) = (&mut entries[place], known.entries[place].0.key());
                shrunk += usize::from(was.codes != key.codes || !was.tools.is_subset(&key.tools));
                if was.codes != key.codes {
                    Names::rewrite(&mut entry["code"], &BTreeSet::from_iter(key.codes.clone()));
                }
                if was.tools != key.tools {
                    Names::rewrite(&mut entry["tool"], &key.tools);
                }
            }
        };
        let places = kept.keys().copied().collect();
        let (text, mut changes) = file::with_entries(&known.source, ENTRIES, edit, &places, new)?;
        (changes.added, changes.removed) = (changes.added + grown, changes.removed + shrunk);
        if changes != Changes::default() || !path.exists() {
            write_atomically(path, text)?;
        }
        Ok(changes)
    }
}

impl FindingEntry {
    fn tools(&self) -> &[String] {
        self.tool.as_ref().map_or(&[], |it| &it.0)
    }

    fn key(&self) -> Key {
        Key {
            codes: self.code.get_ref().0.clone(),
            tools: self.tools().iter().cloned().collect(),
            cause: self.cause.clone(),
            severity: self.severity.map(|it| it.to_string()),
        }
    }

    fn name(&self, codes: &[String], tools: &[String]) -> String {
        let tools = (!tools.is_empty()).then(|| format!(" in {}", tools.join(", ")));
        let cause = self.cause.as_ref().map(|cause| format!(" ({cause})"));
        let name = [Some(codes.join(", ")), cause, tools]
            .map(Option::unwrap_or_default)
            .concat();
        clipped(&name, MOST_CHARACTERS_QUOTED)
    }
}

/// All of an entry but its reason. No two entries have the same.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    codes: Vec<String>,
    tools: BTreeSet<String>,
    cause: Option<String>,
    severity: Option<String>,
}

impl Key {
    /// One, unless the cause has findings both in tools and outside them, or in the protocol.
    fn of_a_group(group: &Group) -> Vec<Self> {
        let mut keys = Vec::<Self>::new();
        for finding in group.findings.iter().chain(&group.also) {
            let cause = telling_cause(finding).map(String::from);
            let fits =
                |it: &Self| it.cause == cause && it.tools.is_empty() == finding.tool.is_none();
            let place = keys.iter().position(fits).unwrap_or_else(|| {
                keys.push(Self {
                    codes: Vec::new(),
                    tools: BTreeSet::new(),
                    cause: cause.clone(),
                    severity: finding.gravity().map(|it| it.to_string()),
                });
                keys.len() - 1
            });
            let key = &mut keys[place];
            if !key.codes.contains(&finding.code) {
                key.codes.push(finding.code.clone());
            }
            key.tools
                .extend(finding.tool.as_deref().map(Pattern::escaped));
        }
        keys
    }

    fn takes_the_tools_of(&self, other: &Self) -> bool {
        (&self.codes, &self.cause, &self.severity) == (&other.codes, &other.cause, &other.severity)
            && !self.tools.is_empty()
            && !other.tools.is_empty()
    }

    fn table(&self) -> Table {
        let mut table = Table::new();
        table["code"] = value(Names::written(&self.codes));
        if !self.tools.is_empty() {
            table["tool"] = value(Names::written(&self.tools));
        }
        for (name, text) in [("cause", &self.cause), ("severity", &self.severity)] {
            text.iter().for_each(|text| table[name] = value(text));
        }
        // A server's words would outlive the fault in a file that people commit and agents read.
        let code = self.codes[0].as_str();
        let meaning = FindingCode::find(code).map_or(code, |it| it.meaning);
        let meaning = clipped(meaning, MOST_CHARACTERS_QUOTED);
        table["reason"] = value(format!("{UNEXPLAINED}: {}", printable(&meaning)));
        table
    }
}
