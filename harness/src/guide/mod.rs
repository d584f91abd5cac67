//! What the suite says about itself: the facts behind `list`, `explain` and `schema`.

mod clients;
pub(crate) mod explain;
mod keys;
pub(crate) mod list;
mod pages;
mod requirements;
pub(crate) mod schema;
mod server_requirements;
mod testers;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use coldconnect_golden::{FindingCode, Outcome};
use coldconnect_scenarios::{Expected, Scenario, builtin_for_testers, builtin_ids_for_testers};
use serde::Serialize;

use crate::base::glob::Pattern;
use crate::base::release::Release;
use crate::base::text::printable;
use crate::judge::profile::{self, Profile};
use crate::judge::rule::{Rule, Subject};
use crate::run::{Selection, every_builtin_id};

const WIDTH: usize = 88;

/// A paragraph for the terminal, with `indent` before its first line and as many spaces before the rest.
fn wrapped(paragraph: &str, indent: &str) -> String {
    let spaces = " ".repeat(indent.len());
    let layout = textwrap::Options::new(WIDTH)
        .initial_indent(indent)
        .subsequent_indent(&spaces)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&printable(paragraph), &layout) + "\n"
}

/// Something that `coldconnect list` lists. Its fields are the JSON format.
pub(crate) trait Topic: Serialize {
    fn name(&self) -> &str;
    fn title(&self) -> &str;
}

#[derive(Serialize)]
pub(crate) struct AboutScenario {
    id: String,
    title: String,
    why: String,
    spec: Vec<String>,
    seen: Option<String>,
    since: Option<String>,
    outcome: Outcome,
    /// The golden file's own reading, without its alternatives.
    findings: Vec<&'static str>,
}

#[derive(Serialize)]
pub(crate) struct AboutRule {
    id: Rule,
    /// `wire` or `report`.
    kind: &'static str,
    sentence: &'static str,
    subject: Subject,
    since: &'static str,
    effect: &'static str,
    fix: &'static str,
    clause: &'static str,
    scenarios: Vec<String>,
    /// The built-in profiles that judge it.
    profiles: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct AboutFinding {
    #[serde(flatten)]
    finding: &'static FindingCode,
    /// Those that owe it, or else those that tolerate it. The plainest comes first.
    scenarios: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct AboutProfile {
    name: String,
    description: String,
    rules: BTreeSet<Rule>,
    findings: BTreeSet<&'static str>,
    sections: BTreeSet<&'static str>,
}

impl Topic for AboutScenario {
    fn name(&self) -> &str {
        &self.id
    }
    fn title(&self) -> &str {
        &self.title
    }
}

impl Topic for AboutRule {
    fn name(&self) -> &str {
        self.id.id()
    }
    fn title(&self) -> &str {
        self.sentence
    }
}

impl Topic for AboutFinding {
    fn name(&self) -> &str {
        self.finding.code
    }
    fn title(&self) -> &str {
        self.finding.meaning
    }
}

impl Topic for AboutProfile {
    fn name(&self) -> &str {
        &self.name
    }
    fn title(&self) -> &str {
        &self.description
    }
}

impl AboutScenario {
    fn new(scenario: &Scenario) -> Self {
        let reading = &scenario.golden.readings[0];
        let mut findings = Vec::new();
        for finding in &reading.findings {
            if !findings.contains(&finding.codes[0]) {
                findings.push(finding.codes[0]);
            }
        }
        Self {
            id: scenario.id.clone(),
            title: scenario.title.clone(),
            why: scenario.why.clone(),
            spec: scenario.spec.clone(),
            seen: scenario.seen.clone(),
            since: scenario.since.clone(),
            outcome: reading.outcome,
            findings,
        }
    }
}

impl AboutFinding {
    fn new(finding: &'static FindingCode, catalogue: &[Scenario]) -> Self {
        let names_it = |expected: &[Expected]| {
            expected
                .iter()
                .any(|expected| expected.codes[0] == finding.code)
        };
        let owes = |scenario: &&Scenario| names_it(&scenario.golden.readings[0].findings);
        let mentions = |scenario: &&Scenario| {
            let mut readings = scenario.golden.readings.iter();
            readings.any(|reading| names_it(&reading.findings) || names_it(&reading.tolerated))
        };
        let mut showing: Vec<_> = catalogue.iter().filter(owes).collect();
        if showing.is_empty() {
            showing.extend(catalogue.iter().filter(mentions));
        }
        // A fault that stands alone, and that was met in the field, makes the best example.
        showing.sort_by_key(|scenario| {
            (
                scenario.expectation.twin.is_some(),
                scenario.golden.readings[0].findings.len(),
                scenario.seen.is_none(),
            )
        });
        Self {
            finding,
            scenarios: showing.iter().map(|scenario| scenario.id.clone()).collect(),
        }
    }
}

pub(crate) fn scenarios(scenarios: &[Scenario]) -> Vec<AboutScenario> {
    scenarios.iter().map(AboutScenario::new).collect()
}

/// The built-in scenarios that can show a finding: those for probes, then those for testers.
fn with_findings() -> Result<Vec<Scenario>> {
    let mut scenarios = Selection::default().load()?.scenarios;
    let for_testers = builtin_ids_for_testers().into_iter();
    for scenario in for_testers.filter_map(|id| builtin_for_testers(&id)) {
        scenarios.push(scenario?);
    }
    Ok(scenarios)
}

pub(crate) fn findings(catalogue: &[Scenario]) -> Vec<AboutFinding> {
    let about = |finding| AboutFinding::new(finding, catalogue);
    FindingCode::all().iter().map(about).collect()
}

pub(crate) fn rules() -> Result<Vec<AboutRule>> {
    let (ids, profiles) = (every_builtin_id(), profiles()?);
    let about = |&rule: &Rule| {
        let entry = rule.entry();
        let mut scenarios = Vec::new();
        for pattern in entry.scenarios {
            let glob = Pattern::new(pattern)?;
            let before = scenarios.len();
            scenarios.extend(ids.iter().filter(|id| glob.matches(id)).cloned());
            ensure!(
                scenarios.len() > before,
                "{rule}: {pattern} matches no scenario"
            );
        }
        let judging = profiles
            .iter()
            .filter(|profile| profile.rules.contains(&rule));
        Ok(AboutRule {
            id: rule,
            kind: if rule.is_wire_rule() {
                "wire"
            } else {
                "report"
            },
            sentence: rule.sentence(),
            subject: entry.subject,
            since: entry.since,
            effect: entry.effect,
            fix: entry.fix,
            clause: entry.source,
            scenarios,
            profiles: judging.map(|profile| profile.name.clone()).collect(),
        })
    };
    Rule::ALL.iter().map(about).collect()
}

pub(crate) fn profiles() -> Result<Vec<AboutProfile>> {
    let release = Release::current();
    let about = |(name, _): &(&str, &str)| {
        let profile = Profile::load(name, &release)?;
        Ok(AboutProfile {
            name: profile.name,
            description: profile.description,
            rules: profile.rules,
            findings: profile.findings.iter().map(|code| code.as_str()).collect(),
            sections: profile.sections,
        })
    };
    profile::builtin(&release).iter().map(about).collect()
}
