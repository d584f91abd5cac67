//! What a kind of probe owes: rules, findings and report sections.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use coldconnect_golden::{Code, Outcome};
use coldconnect_scenarios::{Expected, Source, Subject};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::builtin::named_or_file;
use crate::base::glob::Pattern;
use crate::base::release::Release;
use crate::base::text::suggestion;
use crate::judge::rule::Rule;

pub(crate) const CORE: &str = "core";
pub(crate) const OUTSIDE_CHECK: &str = "outside-check";
pub(crate) const DIAGNOSIS: &str = "diagnosis";
pub(crate) const CLIENT: &str = "client";
pub(crate) const HOSTED_CLIENT: &str = "hosted-client";
pub(crate) const TESTER: &str = "tester";

/// Each with the release that added it. A released file is never edited: a change to a profile is
/// a new file, and a later row under the same name.
const BUILTIN: &[(&str, &str, &str)] = &[
    (CORE, "0.3.0", include_str!("../../profiles/core.toml")),
    (
        OUTSIDE_CHECK,
        "0.1.0",
        include_str!("../../profiles/outside-check.toml"),
    ),
    (
        "safety",
        "0.1.0",
        include_str!("../../profiles/safety.toml"),
    ),
    (
        "directory",
        "0.1.0",
        include_str!("../../profiles/directory.toml"),
    ),
    (
        "connect",
        "0.1.0",
        include_str!("../../profiles/connect.toml"),
    ),
    (
        DIAGNOSIS,
        "0.2.0",
        include_str!("../../profiles/diagnosis.toml"),
    ),
    (CLIENT, "0.2.0", include_str!("../../profiles/client.toml")),
    (
        HOSTED_CLIENT,
        "0.2.0",
        include_str!("../../profiles/hosted-client.toml"),
    ),
    (TESTER, "0.2.0", include_str!("../../profiles/tester.toml")),
];

/// The name and the text of each built-in profile, as `release` had it.
pub(crate) fn builtin(release: &Release) -> Vec<(&'static str, &'static str)> {
    let mut profiles = Vec::new();
    for (name, _, text) in BUILTIN
        .iter()
        .filter(|(_, since, _)| release.has_entry(since))
    {
        profiles.retain(|(older, _)| older != name);
        profiles.push((*name, *text));
    }
    profiles
}

/// What a probe is held to if no profile is named. A pinned run keeps the default of its release.
pub(crate) fn default(release: &Release) -> &'static str {
    match builtin(release).iter().any(|(name, _)| *name == CORE) {
        true => CORE,
        false => OUTSIDE_CHECK,
    }
}

/// The sections of a report whose facts can be owed.
const SECTIONS: [&str; 7] = [
    "initialize",
    "tools",
    "auth.headers",
    "auth.resource_metadata_url",
    "auth.resource_metadata",
    "auth.resource_matches",
    "auth.authorization_servers",
];

/// What a kind of probe owes. A key that is left out asks for all that the contract does.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "coldconnect profile")]
pub(crate) struct ProfileFile {
    description: String,
    /// The kind of program. It picks the scenarios, and the rules that there are to choose from.
    subject: Subject,
    /// The rules that are judged, as ids or globs.
    rules: Option<Vec<String>>,
    except_rules: Vec<String>,
    /// The findings that are owed, as codes or globs. Any other true finding is tolerated.
    findings: Option<Vec<String>>,
    except_findings: Vec<String>,
    /// Whether findings that a golden file marks as minor are owed.
    minor_findings: bool,
    /// Whether an owed finding needs its quotes and note.
    quotes: bool,
    /// The report sections whose facts are owed, as names or globs.
    sections: Option<Vec<String>>,
    discovery: Discovery,
    pages: Pages,
    /// Outcomes that the probe need not tell apart.
    alike_outcomes: Vec<Outcome>,
    /// Whether every fair reading of the brief passes, and not only the one that the rulings chose.
    lenient: bool,
}

impl Default for ProfileFile {
    fn default() -> Self {
        Self {
            description: String::new(),
            subject: Subject::Probe,
            rules: None,
            except_rules: Vec::new(),
            findings: None,
            except_findings: Vec::new(),
            minor_findings: true,
            quotes: true,
            sections: None,
            discovery: Discovery::Full,
            pages: Pages::All,
            alike_outcomes: Vec::new(),
            lenient: false,
        }
    }
}

/// Which documents `steps.discovery` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Discovery {
    /// All that the contract names.
    Full,
    /// The pointer, or both standard locations if there is none, and two documents of each issuer.
    Brief,
    /// As a client does: up to the first resource metadata, and the first issuer's first document.
    FirstFound,
    /// Only the challenge's pointer.
    Pointer,
}

/// How much of the tool list `steps.tools` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pages {
    All,
    First,
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// A built-in name, or the file as it was given.
    pub name: String,
    pub description: String,
    pub subject: Subject,
    pub rules: BTreeSet<Rule>,
    pub release: Release,
    pub findings: BTreeSet<Code>,
    minor_findings: bool,
    /// Whether it asks for every finding, and so for those of a golden file that start with `x-`.
    owes_own_codes: bool,
    pub quotes: bool,
    pub sections: BTreeSet<&'static str>,
    pub discovery: Discovery,
    pub pages: Pages,
    pub alike_outcomes: Vec<Outcome>,
    /// Of a lenient profile, the whole contract that it falls short of.
    pub whole: Option<Box<Profile>>,
}

impl Profile {
    /// Without the rules and the findings that came after `release`.
    pub fn load(name_or_file: &str, release: &Release) -> Result<Self> {
        let first = BUILTIN.iter().find(|(name, ..)| *name == name_or_file);
        if let Some((name, since, _)) = first.filter(|(_, since, _)| !release.has_entry(since)) {
            bail!("--suite {release} has no profile {name}, which came with {since}");
        }
        let source = &named_or_file("profile", name_or_file, &builtin(release))?;
        let file: ProfileFile = source.toml()?;
        let rule_ids: Vec<_> = (Rule::ALL.iter())
            .filter(|rule| rule.is_for(file.subject))
            .map(|rule| rule.id())
            .collect();
        let codes: Vec<_> = Code::ALL.iter().map(|code| code.as_str()).collect();
        let pick = |key, patterns: Option<&[String]>, known: &[&'static str]| {
            matching(source, key, patterns, known)
        };
        let rules = &pick("rules", file.rules.as_deref(), &rule_ids)?
            - &pick("except_rules", Some(&file.except_rules), &rule_ids)?;
        let mut rules: BTreeSet<_> = rules.into_iter().filter_map(Rule::find).collect();
        rules.retain(|rule| release.has_entry(rule.entry().since));
        rules.retain(|rule| {
            let family = rule.id().split('.').next().unwrap_or_default();
            !rule.is_opt_in() || file.rules.iter().flatten().any(|it| it.contains(family))
        });
        if rules.is_empty() {
            bail!(source.error_at_key(&["rules"], "no rule is left, so nothing could fail"));
        }
        // Otherwise output that is no report would slip past every rule that reads one.
        if rules.iter().any(|rule| !rule.is_wire_rule()) {
            rules.insert(Rule::ReportSchema);
        }
        let findings = &pick("findings", file.findings.as_deref(), &codes)?
            - &pick("except_findings", Some(&file.except_findings), &codes)?;
        let findings = findings.into_iter().filter_map(Code::parse);
        Ok(Self {
            name: name_or_file.to_owned(),
            release: release.clone(),
            findings: findings
                .filter(|code| release.has_entry(code.about().since))
                .collect(),
            rules,
            sections: pick("sections", file.sections.as_deref(), &SECTIONS)?,
            description: file.description,
            owes_own_codes: file.findings.is_none_or(|it| it == ["*"]),
            subject: file.subject,
            minor_findings: file.minor_findings,
            quotes: file.quotes,
            discovery: file.discovery,
            pages: file.pages,
            alike_outcomes: file.alike_outcomes,
            whole: match file.lenient {
                true => Some(Box::new(Self::load(OUTSIDE_CHECK, release)?)),
                false => None,
            },
        })
    }

    pub fn is_lenient(&self) -> bool {
        self.whole.is_some()
    }

    /// Whether a probe must report this finding of a golden file. A later release may let a newer
    /// code stand in for it, which leaves it owed.
    pub fn owes(&self, expected: &Expected) -> bool {
        let codes = expected.codes.iter().filter_map(|code| Code::parse(code));
        let mut codes = codes
            .filter(|code| self.release.has_entry(code.about().since))
            .peekable();
        let is_the_authors_own = expected.codes.iter().any(|code| code.starts_with("x-"));
        (codes.peek().is_some() || (is_the_authors_own && self.owes_own_codes))
            && codes.all(|code| self.findings.contains(&code))
            && self.release.has(expected.since.as_ref())
            && (self.minor_findings || !expected.minor)
    }
}

/// The known names that the patterns match; all of them without patterns. Each must match one.
fn matching(
    source: &Source,
    key: &str,
    patterns: Option<&[String]>,
    known: &[&'static str],
) -> Result<BTreeSet<&'static str>> {
    let Some(patterns) = patterns.filter(|patterns| *patterns != ["*"]) else {
        return Ok(known.iter().copied().collect());
    };
    let mut names = BTreeSet::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let error = |message: String| {
            source.error_at_key(&[key, &index.to_string()], format!("{key}: {message}"))
        };
        let glob = Pattern::new(pattern).map_err(|cause| error(cause.to_string()))?;
        let matched: Vec<_> = known.iter().filter(|name| glob.matches(name)).collect();
        if matched.is_empty() {
            bail!(error(format!(
                "{pattern:?} matches nothing{}",
                suggestion(pattern, known.iter().copied())
            )));
        }
        names.extend(matched);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_that_is_too_large_to_compile_is_refused() {
        let glob = format!("{}b{}", "{a,".repeat(300), "}".repeat(300));
        assert!(Pattern::in_any_case(&glob).is_err());
        let error = matching(&Source::new("p.toml", ""), "rules", Some(&[glob]), &["a"]);
        assert!(
            error
                .unwrap_err()
                .to_string()
                .starts_with("p.toml:1: rules:")
        );
    }
}
