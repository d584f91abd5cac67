//! The `[[finding]]` entries of a baseline: findings on a server that do not fail `check`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use coldconnect_golden::{Area, Finding, FindingCode, Severity};
use coldconnect_scenarios::Source;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml_edit::{Table, value};

use super::{Changes, MOST_CHARACTERS_QUOTED, UNEXPLAINED, file};
use crate::base::files::write_atomically;
use crate::base::glob::Pattern;
use crate::base::text::{clipped, printable, suggestion};
use crate::base::versioned::Lines;

const ENTRIES: &str = "finding";

const EMPTY: &str = "\
# Known findings, for `coldconnect check --baseline`. An entry without a tool covers every tool.
schema_version = 1
";

/// One known finding.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Finding")]
pub(super) struct FindingEntry {
    /// A finding code.
    #[schemars(with = "String")]
    code: Spanned<String>,
    /// A tool's name, or a glob such as `legacy_*`. Without it, every finding with the code is excused.
    tool: Option<String>,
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
    entries: Vec<Known>,
    /// The places of the entries that name one tool, by code and tool.
    exact: HashMap<(String, String), Vec<usize>>,
    /// The places of the others, by code: those with a glob before those with no tool.
    broad: HashMap<String, Vec<usize>>,
}

struct Known {
    entry: FindingEntry,
    tools: Option<Pattern>,
    line: usize,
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
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        let (mut exact, mut broad) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (place, entry) in file::parse(&source)?.finding.into_iter().enumerate() {
            let error =
                |key, message| source.error_at_key(&[ENTRIES, &place.to_string(), key], message);
            let code = entry.code.get_ref().clone();
            if FindingCode::find(&code).is_none() && !code.starts_with("x-") {
                let hint = suggestion(&code, FindingCode::all().iter().map(|it| it.code));
                let code = clipped(&code, MOST_CHARACTERS_QUOTED);
                bail!(error("code", format!("no finding code {code}{hint}")));
            }
            if entry.reason.trim().is_empty() {
                bail!(error(
                    "reason",
                    "reason: say why the finding is accepted".into()
                ));
            }
            if !seen.insert((
                code.clone(),
                entry.tool.clone(),
                entry.cause.clone(),
                entry.severity.map(|it| it as u8),
            )) {
                bail!(error(
                    "code",
                    format!("a second entry for {}", entry.name())
                ));
            }
            let tools = (entry.tool.as_deref().map(Pattern::new).transpose())
                .map_err(|why| error("tool", format!("tool: not a glob: {}", why.kind())))?;
            match &tools {
                Some(Pattern::Exact(tool)) => exact.entry((code, tool.clone())).or_default(),
                _ => broad.entry(code).or_default(),
            }
            .push(place);
            let line = lines.at(&entry.code);
            entries.push(Known { entry, tools, line });
        }
        for places in broad.values_mut() {
            places.sort_by_key(|place| entries[*place].tools.is_none());
        }
        Ok(Self {
            source,
            entries,
            exact,
            broad,
        })
    }

    /// The places of the entries about this finding, whatever its severity, narrowest first.
    fn about(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        let tool = finding.tool.as_ref();
        let exact = tool.and_then(|tool| self.exact.get(&(finding.code.clone(), tool.clone())));
        let fits = move |place: &&usize| match &self.entries[**place].tools {
            Some(glob) => tool.is_some_and(|tool| glob.matches(tool)),
            None => true,
        };
        let broad = self.broad.get(&finding.code).into_iter().flatten();
        exact
            .into_iter()
            .flatten()
            .chain(broad.filter(fits))
            .copied()
            .filter(|place| {
                let named = self.entries[*place].entry.cause.as_ref();
                named.is_none_or(|it| {
                    finding
                        .detail
                        .as_ref()
                        .is_some_and(|detail| detail.cause == *it)
                })
            })
    }

    /// Why the finding is accepted, if it is.
    pub fn reason(&self, finding: &Finding) -> Option<&str> {
        let mut entries = self.about(finding).map(|place| &self.entries[place].entry);
        let excusing = entries.find(|entry| {
            entry
                .severity
                .is_none_or(|most| finding.gravity() <= Some(most))
        });
        excusing.map(|entry| entry.reason.as_str())
    }

    /// The places of the entries that no finding is about. `was_looked_for` says whether the run
    /// would have shown a code with that cause on those tools: an entry is stale only if it would.
    fn stale_places(
        &self,
        findings: &[Finding],
        was_looked_for: impl Fn(&str, Option<&str>, Option<&Pattern>) -> bool,
    ) -> BTreeSet<usize> {
        let used: HashSet<_> = findings.iter().flat_map(|it| self.about(it)).collect();
        let is_stale = |place: &usize| {
            let Known { entry, tools, .. } = &self.entries[*place];
            !used.contains(place)
                && was_looked_for(entry.code.get_ref(), entry.cause.as_deref(), tools.as_ref())
        };
        (0..self.entries.len()).filter(is_stale).collect()
    }

    /// A message for each stale entry.
    pub fn stale(
        &self,
        findings: &[Finding],
        was_looked_for: impl Fn(&str, Option<&str>, Option<&Pattern>) -> bool,
    ) -> Vec<String> {
        let message = |place: usize| {
            let Known { entry, line, .. } = &self.entries[place];
            format!(
                "{}:{line}: {} is no longer found",
                self.source.name(),
                entry.name()
            )
        };
        let stale = self.stale_places(findings, was_looked_for);
        stale.into_iter().map(message).collect()
    }

    /// Brings the file in line with these findings. It is read again first, so that what was
    /// edited during the run is kept.
    pub fn update(
        path: &Path,
        findings: &[Finding],
        was_looked_for: impl Fn(&str, Option<&str>, Option<&Pattern>) -> bool,
    ) -> Result<Changes> {
        let known = Self::load_or_start(path)?;
        let stale = known.stale_places(findings, was_looked_for);
        let kept = (0..known.entries.len()).filter(|place| !stale.contains(place));
        let mut new = Vec::from_iter(findings);
        new.retain(|finding| known.reason(finding).is_none());
        new.sort_by_key(|it| {
            (
                &it.code,
                &it.tool,
                telling_cause(it),
                std::cmp::Reverse(it.gravity()),
            )
        });
        new.dedup_by_key(|it| (&it.code, &it.tool, telling_cause(it)));
        let new = new.into_iter().map(table).collect();
        let (text, changes) = file::with_entries(&known.source, ENTRIES, &kept.collect(), new)?;
        if changes != Changes::default() || !path.exists() {
            write_atomically(path, text)?;
        }
        Ok(changes)
    }
}

impl FindingEntry {
    fn name(&self) -> String {
        let tool = self.tool.as_ref().map(|tool| format!(" in {tool}"));
        let cause = self.cause.as_ref().map(|cause| format!(" ({cause})"));
        let name = [Some(self.code.get_ref().clone()), cause, tool]
            .map(Option::unwrap_or_default)
            .concat();
        clipped(&name, MOST_CHARACTERS_QUOTED)
    }
}

/// The protocol's few codes each stand for many faults, and to accept one must not excuse the rest.
fn telling_cause(finding: &Finding) -> Option<&str> {
    let is_of_the_protocol = FindingCode::find(&finding.code)?.area == Area::Protocol;
    Some(
        &finding
            .detail
            .as_ref()
            .filter(|_| is_of_the_protocol)?
            .cause,
    )
}

fn table(finding: &Finding) -> Table {
    let mut table = Table::new();
    table["code"] = value(&finding.code);
    if let Some(tool) = &finding.tool {
        table["tool"] = value(Pattern::escaped(tool));
    }
    if let Some(cause) = telling_cause(finding) {
        table["cause"] = value(cause);
    }
    if let Some(severity) = finding.gravity() {
        table["severity"] = value(severity.to_string());
    }
    // A server's words would outlive the fault in a file that people commit and agents read.
    let meaning = FindingCode::find(&finding.code).map_or(&*finding.code, |it| it.meaning);
    let meaning = clipped(meaning, MOST_CHARACTERS_QUOTED);
    table["reason"] = value(format!("{UNEXPLAINED}: {}", printable(&meaning)));
    table
}
