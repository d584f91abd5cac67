//! Judges again the visits that the end-to-end tests kept. It takes seconds where they take
//! minutes, which is what mutation testing needs: see docs/proof.md.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use coldconnect_scenarios::{Scenario, builtin, load_directory};
use coldconnect_servers::{PROVEN_DOMAIN, Record, Servers, Setting};
use serde::Deserialize;
use serde_json::json;

use crate::judge::reading::Output;
use crate::judge::trail::Trail;
use crate::judge::{Case, ReportKind, Terms, judge};
use crate::lab::scenario_seed;
use crate::process::Ending;
use crate::profile::Profile;
use crate::results::{Failure, Results, ScenarioResult, Status};
use crate::run::verdict::filled;

#[derive(Deserialize)]
struct Kept {
    #[serde(flatten)]
    results: Results,
    saying: String,
}

#[derive(Deserialize)]
struct Wire {
    record: Record,
}

#[test]
#[ignore = "needs the visits that the end-to-end tests keep in COLDCONNECT_VISITS"]
fn kept_visits_get_the_same_verdicts() {
    let root = PathBuf::from(std::env::var_os("COLDCONNECT_VISITS").expect("it is set"));
    let own = load_directory(Path::new("tests/probes/scenarios")).unwrap();
    let setting = Setting::new(0).unwrap();
    let folders = fs::read_dir(root).unwrap();
    let folders: BTreeSet<_> = folders.map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let kept = fs::read(folder.join("results.json")).unwrap();
        let kept: Kept = serde_json::from_slice(&kept).unwrap();
        for result in &kept.results.scenarios {
            let scenario = own.iter().find(|own| own.id == result.id).cloned();
            let scenario = scenario.unwrap_or_else(|| builtin(&result.id).unwrap().unwrap());
            let seed = scenario_seed(kept.results.seed, &result.id);
            let servers = Servers::new(&scenario.config, &setting.clone().with_seed(seed)).unwrap();
            replay(&folder.join(&result.id), &kept, result, &scenario, &servers);
        }
    }
}

/// Asserts no more than the end-to-end test did.
fn replay(
    folder: &Path,
    kept: &Kept,
    result: &ScenarioResult,
    scenario: &Scenario,
    servers: &Servers,
) {
    let read = |name| fs::read(folder.join(name));
    let Wire { record } = serde_json::from_slice(&read("wire.json").unwrap()).unwrap();
    let printed = read("report.json").or_else(|_| read("report.txt")).unwrap();
    let results = &kept.results;
    let report = <ReportKind as clap::ValueEnum>::from_str(&results.report, false).unwrap();
    let closings = record.connections.iter().filter_map(|each| each.closed);
    let end = closings.max().unwrap_or_default();
    // Only the messages tell how the process ended, and whether it opened a browser.
    let says = |failures: &[Failure], text: &str| json!(failures).to_string().contains(text);
    let case = Case {
        terms: &Terms {
            profile: Profile::load(&results.profile).unwrap(),
            report,
            max_requests: results.max_requests,
            max_tool_calls: results.max_tool_calls,
            deadline: Duration::from_secs(6),
        },
        trap: &scenario.trap,
        golden: &filled(&scenario.golden, servers).unwrap(),
        trail: &Trail::new(&record, servers.url(), PROVEN_DOMAIN, end).unwrap(),
        ending: match &result.failures {
            failures if says(failures, "still running") => Ending::TimedOut,
            failures if says(failures, "by signal") => Ending::Signalled(9),
            _ => Ending::Exited(0),
        },
        opened_browser: says(&result.failures, "opened a browser"),
        output: &Output::read(&printed, report),
    };
    let failures = judge(&case);
    let rules = |failures: &[Failure]| -> BTreeSet<_> {
        failures.iter().map(|failure| failure.rule).collect()
    };
    let is_skipped = failures.is_empty() && !case.unreached().is_empty();
    assert_eq!(rules(&failures), rules(&result.failures), "{folder:?}");
    assert_eq!(is_skipped, result.status == Status::Skipped, "{folder:?}");
    assert!(
        kept.saying.is_empty() || says(&failures, &kept.saying),
        "{folder:?}"
    );
}
