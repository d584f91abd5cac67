//! The built-in scenarios. Each is parsed only when it is asked for.

use include_dir::{Dir, include_dir};
use serde_json::{Map, Value};

use crate::scenario::Scenario;
use crate::source::{LoadError, Source};
use crate::tester::server_keys;

static CATALOGUE: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalogue");
static FOR_CLIENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/client");
const CLIENT_PREFIX: &str = "client/";
static FOR_TESTERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/tester");
const TESTER_PREFIX: &str = "tester/";

/// The ids of the built-in scenarios for probes, sorted.
pub fn builtin_ids() -> Vec<String> {
    ids_in(&CATALOGUE, "")
}

#[doc(hidden)]
pub fn builtin_ids_for_clients() -> Vec<String> {
    ids_in(&FOR_CLIENTS, CLIENT_PREFIX)
}

#[doc(hidden)]
pub fn builtin_ids_for_testers() -> Vec<String> {
    ids_in(&FOR_TESTERS, TESTER_PREFIX)
}

fn ids_in(folder: &Dir, prefix: &str) -> Vec<String> {
    let files = folder.dirs().flat_map(Dir::files);
    let mut ids: Vec<_> = files
        .filter_map(|file| {
            file.path()
                .to_str()?
                .strip_suffix(".toml")
                .map(|id| format!("{prefix}{id}"))
        })
        .collect();
    ids.sort();
    ids
}

/// The built-in scenario for probes with this id, if there is one.
pub fn builtin(id: &str) -> Option<Result<Scenario, LoadError>> {
    Some(with_its_golden(id, &source_for_probes(id)?))
}

fn source_for_probes(id: &str) -> Option<Source> {
    let name = format!("{id}.toml");
    Some(Source::new(
        &name,
        CATALOGUE.get_file(&name)?.contents_utf8()?,
    ))
}

/// The server of a built-in scenario for probes or testers as its file writes it, without its twin's keys.
#[doc(hidden)]
pub fn builtin_keys(id: &str) -> Option<Map<String, Value>> {
    server_keys(&source_for_testers(id).or_else(|| source_for_probes(id))?).ok()
}

#[doc(hidden)]
pub fn builtin_for_testers(id: &str) -> Option<Result<Scenario, LoadError>> {
    Some(with_its_golden(id, &source_for_testers(id)?))
}

pub(crate) fn source_for_testers(id: &str) -> Option<Source> {
    let name = format!("{id}.toml");
    let file = FOR_TESTERS.get_file(name.strip_prefix(TESTER_PREFIX)?)?;
    Some(Source::new(&name, file.contents_utf8()?))
}

fn with_its_golden(id: &str, scenario: &Source) -> Result<Scenario, LoadError> {
    match coldconnect_golden::golden_file(id) {
        Some(golden) => Scenario::parse(id, scenario, &Source::new(format!("{id}.json"), golden))
            .map(kept_up_to_date),
        None => Err(scenario.error_at(None, format!("no golden file golden/reports/{id}.json"))),
    }
}

/// The built-in golden files are revised with each new finding code.
fn kept_up_to_date(mut scenario: Scenario) -> Scenario {
    let release = env!("CARGO_PKG_VERSION").parse();
    scenario.golden.written_for = release.expect("cargo checks the version");
    scenario.is_built_in = true;
    scenario
}

#[doc(hidden)]
pub fn builtin_for_clients(id: &str) -> Option<Result<Scenario, LoadError>> {
    let name = format!("{id}.toml");
    let file = FOR_CLIENTS.get_file(name.strip_prefix(CLIENT_PREFIX)?)?;
    let scenario = Source::new(&name, file.contents_utf8()?);
    let no_golden = || Err(scenario.error_at(None, "it needs a client as its subject"));
    Some(Scenario::read(id, &scenario, no_golden))
}
