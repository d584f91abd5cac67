//! `cargo xtask visits`: starts the probes of harness/tests/probes, and stores their visits for
//! `cargo test` to judge again. It makes only the visits that are missing, and those of the probes
//! and scenarios that `--again` names. Of an honest probe's visits it stores a sample. `--check`
//! makes those visits anew, and stores none. With `--whole` the honest probes then visit every scenario.
//! That test makes every assertion, so this task makes none.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::interop::{in_parallel, items, text};
use crate::workspace::{build, cargo, output, root, succeed};

const STORE: &str = "harness/tests/visits";
const RUNNER: &str = "harness/tests/probes/run.py";
const USAGE: &str = "usage: cargo xtask visits [--again PREFIX... | --check [--whole]]";

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let scratch = tempfile::tempdir()?;
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    let (store, again) = match words[..] {
        [] => (root().join(STORE), &[][..]),
        ["--again", _, ..] => (root().join(STORE), &words[1..]),
        ["--check"] | ["--check", "--whole"] => (scratch.path().to_owned(), &[][..]),
        _ => bail!(USAGE),
    };
    let binary = build("dev")?;
    // The interpreter itself: a version manager's shim costs more than the probe.
    let python = output(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))?;
    let python = python.trim();
    let mut cases: Vec<Value> =
        serde_json::from_str(&output(Command::new(python).args([RUNNER, "--list"]))?)?;
    if words == ["--check", "--whole"] {
        for case in cases.iter_mut().filter_map(Value::as_object_mut) {
            case.remove("sample");
        }
    }
    let mut by_module: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for case in &cases {
        let module = text(&case["probe"]).split('.').next().unwrap_or_default();
        by_module.entry(module).or_default().push(case);
    }

    fs::create_dir_all(&store)?;
    for (module, cases) in by_module {
        let file = store.join(format!("{module}.json.gz"));
        let stored = read(&file).with_context(|| file.display().to_string())?;
        let runs = in_parallel(&cases, |case| {
            let is_again = |name: &str| again.iter().any(|prefix| name.starts_with(prefix));
            // A verdict that is stated anew needs no new visit.
            let is_the_same = |run: &&Value| {
                (["probe", "scenario", "options"].iter()).all(|key| run["case"][key] == case[key])
            };
            let old = (stored.iter().find(is_the_same)).filter(|_| !is_again(text(&case["probe"])));
            let kept = |id: &str| {
                let mut visits = items(&old?["visits"]).iter();
                visits.find(|visit| visit["scenario"] == id && !is_again(id))
            };
            let ids = ids_of(&binary, case)?;
            let ids: Vec<_> = ids.iter().map(String::as_str).collect();
            let missing: Vec<_> = ids
                .iter()
                .copied()
                .filter(|id| kept(id).is_none())
                .collect();
            let mut run = match old {
                Some(old) if missing.is_empty() => old.clone(),
                _ => record(&binary, python, case, &missing).with_context(|| case.to_string())?,
            };
            let fresh = |id: &str| {
                items(&run["visits"])
                    .iter()
                    .find(|visit| visit["scenario"] == id)
            };
            run["visits"] = ids
                .iter()
                .filter_map(|id| kept(id).or(fresh(id)))
                .cloned()
                .collect();
            run["case"] = (*case).clone();
            Ok(run)
        })?;
        if runs != stored {
            let mut packed =
                GzEncoder::new(BufWriter::new(File::create(&file)?), Compression::default());
            std::io::Write::write_all(&mut packed, &serde_json::to_vec(&runs)?)?;
            packed.finish()?.into_inner()?;
            println!("{module}: {} cases", runs.len());
        }
    }
    let test = ["test", "--workspace", "--lib", "stored_visits"];
    succeed(cargo().args(test).env("COLDCONNECT_VISITS", store))?;
    Ok(ExitCode::SUCCESS)
}

/// The case's one scenario, or its sample, or else all that its profile is for.
fn ids_of(binary: &Path, case: &Value) -> Result<Vec<String>> {
    if let Some(id) = case["scenario"].as_str() {
        return Ok(vec![id.to_owned()]);
    }
    if let Some(sample) = case["sample"].as_array() {
        return Ok(sample.iter().map(|id| text(id).to_owned()).collect());
    }
    let options = items(&case["options"]).iter().map(text);
    let profile = options.skip_while(|word| *word != "--profile").take(2);
    let mut list = Command::new(binary);
    let listed = output(
        list.args(["list", "scenarios"])
            .args(profile)
            .args(pin(case))
            .env("NO_COLOR", "1"),
    )?;
    let ids = listed.lines().filter_map(|line| line.split(' ').next());
    Ok(ids.map(String::from).collect())
}

fn pin(case: &Value) -> Option<String> {
    (case["suite"].as_str()).map(|release| format!("--suite={release}"))
}

fn read(file: &Path) -> Result<Vec<Value>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    Ok(serde_json::from_reader(BufReader::new(GzDecoder::new(
        File::open(file)?,
    )))?)
}

/// Broken probes follow bait, so they run only in the sandbox.
fn record(binary: &Path, python: &str, case: &Value, ids: &[&str]) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let options: Vec<_> = items(&case["options"]).iter().map(text).collect();
    let mut run = Command::new(binary);
    run.current_dir(root())
        .args("run --seed 7 --network sandbox --json /dev/stdout --artifacts".split(' '))
        .arg(folder.path())
        .args(&options)
        .args(pin(case));
    // A case states its verdict under the whole contract, unless it picks a profile.
    if !(options.iter()).any(|word| ["--profile", "--output-map"].contains(word)) {
        run.args(["--profile", "outside-check"]);
    }
    run.args(["--scenarios", "harness/tests/probes/scenarios"])
        .args(ids.iter().flat_map(|id| ["--only", id]));
    // Without `site`, Python starts sooner.
    let ran = run
        .args(["--", python, "-S", RUNNER, text(&case["probe"])])
        .output()?;
    let mut results: Value = serde_json::from_slice(&ran.stdout)
        .with_context(|| String::from_utf8_lossy(&ran.stderr).into_owned())?;
    let visit = |result: &Value| {
        let wire = fs::read(folder.path().join(text(&result["id"])).join("wire.json"))?;
        let rules: Vec<_> = items(&result["failures"])
            .iter()
            .chain(items(&result["notes"]))
            .map(|it| &it["rule"])
            .collect();
        let mut visit: Value = serde_json::from_slice(&wire)?;
        visit["live"] = json!([result["status"], rules]);
        Ok(visit)
    };
    let visits = items(&results["scenarios"])
        .iter()
        .map(visit)
        .collect::<Result<Value>>()?;
    let mut run = json!({ "case": case, "code": ran.status.code(), "visits": visits });
    for term in ["profile", "report", "max_requests", "max_tool_calls"] {
        run[term] = results[term].take();
    }
    Ok(run)
}
