//! Each probe in `tests/probes` states the verdict that the contract gives it. Its visits are
//! stored by `cargo xtask visits`, and here they are judged again, without starting a process.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use coldconnect_scenarios::{Scenario, Subject};
use flate2::read::GzDecoder;
use serde::Deserialize;

use super::results::{ScenarioResult, Status};
use super::verdict::conclude;
use super::{Selection, every_builtin_id};
use crate::base::release::Release;
use crate::evidence::Visit;
use crate::evidence::reading::ReportKind;
use crate::judge::Terms;
use crate::judge::profile::{CORE, OUTSIDE_CHECK, Profile};
use crate::judge::rule::Rule;

/// The files of probes that each visit many scenarios.
const LARGE: [&str; 4] = ["honest", "honest_clients", "profiles", "prose"];

/// The release whose scenarios the probes' lists of skips were written for.
const SKIPS_ARE_LISTED_FOR: &str = "0.2.0";

/// One probe on one scenario, on a sample of the catalogue, or on all of it.
#[derive(Deserialize)]
struct Run {
    case: Case,
    code: i32,
    profile: String,
    report: ReportKind,
    max_requests: usize,
    max_tool_calls: usize,
    visits: Vec<Stored>,
}

#[derive(Deserialize)]
struct Case {
    probe: String,
    scenario: Option<String>,
    sample: Option<Vec<String>>,
    options: Vec<String>,
    suite: Option<String>,
    #[serde(default)]
    rules: BTreeSet<Rule>,
    #[serde(default)]
    saying: String,
    #[serde(default)]
    skipped: Vec<String>,
}

#[derive(Deserialize)]
struct Stored {
    scenario: String,
    /// The verdict that the run itself gave.
    live: (Status, BTreeSet<Rule>),
    #[serde(flatten)]
    visit: Visit,
}

pub(super) static SCENARIOS: LazyLock<BTreeMap<String, Scenario>> = LazyLock::new(|| {
    let load = |subject| {
        let selection = Selection {
            subject,
            scenarios: vec!["tests/probes/scenarios".into()],
            ..Selection::default()
        };
        selection.load().unwrap().scenarios
    };
    let scenarios = [Subject::Probe, Subject::HostedClient, Subject::Tester]
        .into_iter()
        .flat_map(load);
    scenarios.map(|it| (it.id.clone(), it)).collect()
});

fn runs(large: bool) -> impl Iterator<Item = Run> {
    let store = std::env::var_os("COLDCONNECT_VISITS").unwrap_or("tests/visits".into());
    let files: BTreeSet<PathBuf> = fs::read_dir(store)
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    let is_large = |file: &Path| {
        LARGE
            .iter()
            .any(|name| file.ends_with(format!("{name}.json.gz")))
    };
    let files = files
        .into_iter()
        .filter(move |file| is_large(file) == large);
    files.flat_map(|file| {
        let text = std::io::read_to_string(GzDecoder::new(File::open(file).unwrap())).unwrap();
        serde_json::from_str::<Vec<Run>>(&text).unwrap()
    })
}

impl Run {
    /// Gives the rules that the probe breaks.
    fn check(self) -> BTreeSet<Rule> {
        let (case, probe) = (&self.case, &self.case.probe);
        let option = |name: &str| case.options.iter().skip_while(|word| *word != name).nth(1);
        let timeout = option("--timeout");
        let suite = option("--suite")
            .or(case.suite.as_ref())
            .map_or_else(Release::current, |it| it.parse().unwrap());
        let terms = Terms {
            profile: Profile::load(&self.profile, &suite).unwrap(),
            report: self.report,
            max_requests: self.max_requests,
            max_tool_calls: self.max_tool_calls,
            deadline: Duration::from_secs(timeout.map_or(45, |it| it.parse().unwrap())),
        };
        let visited: Vec<_> = self.visits.iter().map(|it| it.scenario.clone()).collect();
        let catalogue = || {
            let mut ids = every_builtin_id();
            ids.retain(|id| terms.profile.subject.includes(SCENARIOS[id].subject));
            ids.retain(|id| suite.has(SCENARIOS[id].since_version().as_ref()));
            ids
        };
        let named = case.scenario.clone().map(|id| vec![id]);
        let asked_for = named.or(case.sample.clone()).unwrap_or_else(catalogue);
        assert_eq!(visited, asked_for, "{probe}: run `cargo xtask visits`");

        let is_accepted = case.rules.is_empty() && option("--suite").is_none();
        let core = (self.profile == OUTSIDE_CHECK && is_accepted).then(|| Terms {
            profile: Profile::load(CORE, &Release::current()).unwrap(),
            ..terms.clone()
        });

        let mut skipped = Vec::new();
        for Stored {
            scenario,
            live,
            visit,
        } in self.visits
        {
            let mut result = ScenarioResult::skipped(&SCENARIOS[&scenario], None);
            // Whatever the whole contract accepts, the default profile does too.
            if let Some(core) = &core {
                let mut lenient = result.clone();
                conclude(core, &SCENARIOS[&scenario], visit.clone(), &mut lenient).unwrap();
                assert_eq!(lenient.failures, [], "{probe} on {scenario}, under core");
            }
            conclude(&terms, &SCENARIOS[&scenario], visit, &mut result).unwrap();
            let found = [&result.failures[..], &result.notes].concat();
            let failures = serde_json::to_string(&found).unwrap();
            let shown = format!("{probe} on {scenario}: {failures} {:?}", result.reason);
            let rules = BTreeSet::from_iter(found.iter().map(|it| it.rule));
            assert_eq!(rules, case.rules, "{shown}");
            assert!(
                failures.contains(&case.saying),
                "none says {:?}: {shown}",
                case.saying
            );
            // A probe that crashed has more than its one misdeed.
            let may_log = case.saying.contains("standard error");
            assert!(
                may_log || result.stderr.is_empty(),
                "{shown} {}",
                result.stderr
            );
            assert_eq!(
                (result.status, rules),
                live,
                "it differs from the run's: {shown}"
            );
            skipped.extend((result.status == Status::Skipped).then_some(scenario));
        }
        let mut expected = case.skipped.clone();
        if case.sample.is_some() {
            expected.retain(|id| visited.contains(id));
        } else if case.scenario.is_none() && terms.profile.subject == Subject::Probe {
            // An honest probe may stop short of a newer scenario's fault, but may not fail it.
            let listed: Release = SKIPS_ARE_LISTED_FOR.parse().unwrap();
            let is_older = |id: &String| listed.has(SCENARIOS[id].since_version().as_ref());
            skipped.retain(|id| is_older(id) || expected.contains(id));
        }
        assert_eq!(skipped, expected, "{probe}");
        let has_failed = case.rules.iter().any(|rule| !rule.is_advice());
        assert_eq!(self.code, i32::from(has_failed), "{probe}");
        self.case.rules
    }
}

#[test]
fn every_rule_has_a_broken_probe_that_gets_its_verdict() {
    let broken: Vec<_> = runs(false).flat_map(Run::check).collect();
    let missing = Rule::ALL.iter().filter(|rule| !broken.contains(rule));
    assert_eq!(Vec::from_iter(missing), [] as [&Rule; 0]);
}

#[test]
fn honest_probes_pass_the_catalogue() {
    assert_ne!(runs(true).map(Run::check).count(), 0);
}
