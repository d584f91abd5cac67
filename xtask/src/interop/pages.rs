//! `cargo xtask pages`: makes one page of each kind, and tries them in Chromium and Firefox.
//! The same commands write JUnit files, which are held to a schema.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use super::{Harness, flag, junit};
use crate::third_party::npm_install;
use crate::workspace::{root, succeed};

/// Each command, and its exit code. The small budgets give failures in some families only.
const MAKERS: &[(&str, i32)] = &[
    (
        "run --seed 7 --network proxy --only auth/* --only block/* --only down/no-such-host --only down/refused --only open/* \
         --max-requests 4 --max-tool-calls 0 --json results.json --html results.html --junit results.xml",
        1,
    ),
    (
        "run --seed 7 --network proxy --only block/rate-limit --only open/healthy --trials 3 --max-requests 2 \
         --json agent.json --html agent.html --junit agent.xml",
        1,
    ),
    (
        "run --seed 7 --profile tester --only tester/robustness/trace-of-python --only tester/openai-store/password-as-input \
         --html tester.html --junit tester.xml -- BINARY check {url} --no-calls",
        1,
    ),
    (
        "run --seed 7 --profile client --only client/callback/missing-iss --only client/callback/missing-state \
         --html client.html -- BINARY check {url} --sign-in --only connect",
        0,
    ),
    (
        "compare results.json results.json --html comparison-alike.html",
        0,
    ),
    (
        "compare ../../harness/tests/samples/results-v1.json agent.json --html comparison.html",
        0,
    ),
    (
        "survey --seed 7 --population registry-36 --json survey.json --html survey.html",
        0,
    ),
    (
        "survey --seed 7 --population ../../harness/tests/samples/population-v1.toml \
         --html survey-wrong.html -- BINARY probe --format text {url}",
        1,
    ),
    ("summary crawl.jsonl --html summary.html", 0),
    (
        "check --tools ../../harness/tests/samples/check-tools-v1.json --html check.html",
        0,
    ),
    (
        "exec --seed 7 tester/robustness/trace-of-python -- BINARY check {url} --format text --html check-live.html --junit check.xml",
        0,
    ),
    (
        "exec --seed 7 tester/clean/notes -- BINARY check {url} --only happy-path --tasks ../../harness/tests/samples/tasks-v1.toml \
         --json check-tasks.json --html check-tasks.html --junit check-tasks.xml",
        0,
    ),
];

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    flag("pages", arguments, &[])?;
    let browsers = [find(&["chromium"])?, find(&["firefox-esr", "firefox"])?];
    let tests = npm_install("interop/pages")?.join("pages.ts");
    let harness = Harness::build()?;
    let folder = root().join("target/pages");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("crawl.jsonl"), long_crawl()?)?;
    for &(words, code) in MAKERS {
        let mut maker = Command::new(&harness.0);
        maker.args(words.split(' ').map(|word| match word {
            "BINARY" => harness.0.as_os_str(),
            _ => word.as_ref(),
        }));
        let made = maker.current_dir(&folder).output()?;
        let said = String::from_utf8_lossy(&made.stderr);
        ensure!(
            made.status.code() == Some(code),
            "{words}: {}\n{said}",
            made.status
        );
    }
    junit::validate(&folder)?;
    // Any scenario's sandbox will do: the browsers only need a loopback with no way out.
    let mut node = harness.sandboxed("exec");
    succeed(
        node.args(["open/healthy", "--", "node"])
            .args([tests, folder])
            .args(browsers),
    )?;
    Ok(ExitCode::SUCCESS)
}

/// The sample's reports under many names, so that a figure's list is longer than its box.
fn long_crawl() -> Result<String> {
    let sample = fs::read_to_string(root().join("harness/tests/samples/crawl-v1.jsonl"))?;
    let copy = |number| sample.replace("://", &format!("://copy-{number}."));
    Ok((1..=30).map(copy).collect())
}

/// In the sandbox, a browser's name leads to a stand-in.
fn find(names: &[&str]) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = std::env::split_paths(&path);
    let mut files = places.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    (files.find(|file| file.is_file())).with_context(|| format!("this needs {} on PATH", names[0]))
}
