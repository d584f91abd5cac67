//! Which built-in scenarios can stand in for a finding, the likeliest first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use coldconnect_golden::{Code, Outcome, golden_file};
use coldconnect_scenarios::{
    Expected, Scenario, ToolChoice, builtin, builtin_for_testers, builtin_ids,
    builtin_ids_for_testers, builtin_keys,
};
use serde_json::Value;

use super::{Stock, is_on_a_call, list, name_of};
use crate::reproduce::draft::Door;
use crate::reproduce::source::{Found, SourceReport};

const MOST_CANDIDATES: usize = 5;

/// The built-in scenarios that show each code of a report.
pub(in crate::reproduce) struct Catalogue(BTreeMap<Code, Vec<Entry>>);

struct Entry {
    stock: Stock,
    is_owed: bool,
    outcome: Outcome,
    /// How many findings it may bring that the report does not have.
    strangers: usize,
    /// The words of its id and its keys.
    words: BTreeSet<String>,
}

/// Whether the scenario's own golden file has the code, so that most scenarios need not be parsed.
fn mentions(id: &str, code: &str) -> bool {
    golden_file(id).is_some_and(|golden| golden.contains(&format!("\"{code}\"")))
}

/// Whether a built-in scenario asks a probe for this code. None does where it is a matter of
/// judgement or of speed.
pub(in crate::reproduce) fn is_asked_of_probes(code: Code) -> bool {
    let ids = builtin_ids()
        .into_iter()
        .filter(|id| mentions(id, code.as_str()));
    let readings = ids
        .filter_map(|id| builtin(&id)?.ok())
        .flat_map(|it| it.golden.readings);
    readings
        .flat_map(|it| it.findings)
        .any(|it| it.codes.contains(&code.as_str()))
}

impl Catalogue {
    pub fn new(source: &SourceReport) -> Result<Self> {
        let mut codes = BTreeSet::from_iter(source.all().filter_map(|it| it.code()));
        codes.retain(|it| !it.about().needs_more_than_defaults());
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        for id in builtin_ids().into_iter().chain(builtin_ids_for_testers()) {
            for &code in codes.iter().filter(|it| mentions(&id, it.as_str())) {
                let scenario = builtin(&id)
                    .or_else(|| builtin_for_testers(&id))
                    .transpose()?;
                let entry = scenario.and_then(|it| Entry::new(&it, code, &codes));
                entries.entry(code).or_default().extend(entry);
            }
        }
        Ok(Self(entries))
    }

    pub fn candidates(&self, source: &SourceReport, found: Found) -> Vec<Stock> {
        let report = &source.report;
        let all = found.code().and_then(|code| self.0.get(&code));
        let mut entries = Vec::from_iter(all.into_iter().flatten().filter(|it| {
            let is_fatal = matches!(it.outcome, Outcome::Failed | Outcome::Blocked);
            let hides_the_rest =
                is_fatal && it.outcome != report.outcome && report.findings.len() > 1;
            // A tester's fault is of use to a probe only where it lies in a tool.
            let is_usable =
                source.is_a_testers || it.stock.is_for_probes() || it.stock.tool.is_some();
            is_usable && !hides_the_rest
        }));
        let wants_a_tool =
            found.finding.tool.is_some() && (source.is_a_testers || !found.is_about_a_call());
        let (facts, door) = (facts(found), Door::in_report(source));
        entries.sort_by_cached_key(|entry| {
            let stock = &entry.stock;
            let takes_a_tool =
                stock.tool.is_some() || list(&stock.own, "/change").any(is_on_a_call);
            let is_in_the_server = !takes_a_tool && list(&stock.own, "/change").next().is_none();
            let doors = door.zip(Door::of(&stock.twin)).filter(|_| is_in_the_server);
            (
                // Only a tester that starts commands could visit it.
                stock.twin.get("stdio").is_some(),
                stock.is_a_flaw(),
                wants_a_tool && !takes_a_tool,
                !entry.is_owed,
                stock.is_for_probes() == source.is_a_testers,
                doors.is_some_and(|(ours, theirs)| ours != theirs),
                Reverse(facts.intersection(&entry.words).count()),
                entry.outcome != report.outcome,
                entry.strangers,
                stock.own.to_string().len(),
            )
        });
        let whole = entries.first().map(|it| Stock {
            is_whole: true,
            ..it.stock.clone()
        });
        let lean = entries
            .iter()
            .take(MOST_CANDIDATES)
            .map(|it| it.stock.clone());
        lean.chain(whole).collect()
    }
}

impl Entry {
    fn new(scenario: &Scenario, code: Code, reported: &BTreeSet<Code>) -> Option<Self> {
        let reading = scenario.golden.readings.first()?;
        let has_it = |it: &&Expected| it.codes.contains(&code.as_str());
        let expected = || reading.findings.iter().chain(&reading.tolerated);
        let keys = |id: Option<&str>| Value::Object(id.and_then(builtin_keys).unwrap_or_default());
        let mut stock = Stock {
            id: scenario.id.clone(),
            code,
            own: keys(Some(&scenario.id)),
            twin: keys(scenario.expectation.twin.as_deref()),
            tool: None,
            is_whole: false,
        };
        stock.tool = faulty_tool(&stock, expected().find(has_it)?);
        let is_reported = |code: &&str| Code::parse(code).is_some_and(|it| reported.contains(&it));
        Some(Self {
            is_owed: reading
                .findings
                .iter()
                .any(|it| it.codes[0] == code.as_str()),
            outcome: reading.outcome,
            strangers: expected()
                .filter(|it| mentions(&stock.id, it.codes[0]) && !it.codes.iter().any(is_reported))
                .count(),
            words: words(&format!("{} {}", stock.id, stock.own)).collect(),
            stock,
        })
    }
}

/// The one that the golden file names, or else the first that the scenario adds or alters.
fn faulty_tool(stock: &Stock, expected: &Expected) -> Option<String> {
    let named = match &expected.tool {
        ToolChoice::Named(name) => Some(name.as_str()),
        _ => None,
    };
    let changed = list(&stock.own, "/change").find_map(|it| it["tool"].as_str());
    let added = list(&stock.own, "/tools/extra").next().map(name_of);
    let is_altered = |list: &str| stock.own["tools"]["lists"].get(list).is_some();
    let reader = stock
        .tools()
        .find(|it| it["list"].as_str().is_some_and(is_altered));
    let name = named.or(changed).or(added).or(reader.map(name_of))?;
    stock
        .tools()
        .any(|it| name_of(it) == name)
        .then(|| name.to_owned())
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|it| !it.is_empty()).map(str::to_lowercase)
}

/// The words of a finding's detail and evidence, which a scenario with its cause tends to share.
fn facts(found: Found) -> BTreeSet<String> {
    let status = found
        .evidence
        .and_then(|it| it.status)
        .filter(|it| *it != 200);
    let names = found.names().filter(|it| !it.contains("://"));
    let told = [found.cause()]
        .into_iter()
        .chain(names)
        .chain(found.faults());
    told.flat_map(words)
        .chain(status.map(|it| it.to_string()))
        .collect()
}
