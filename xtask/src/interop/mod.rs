//! Runs other people's clients against the fake servers, always inside the sandbox.

pub mod clients;
pub mod examples;
mod junit;
pub mod oracle;
mod page;
pub mod pages;
pub mod published;
pub mod sdks;
pub mod testers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::third_party::NO_TELEMETRY;
use crate::workspace::{self, root};

/// Fixed, because the tables quote text that the servers draw from it.
const SEED: &str = "7";
/// These programs are slow to start, and more at once would miss their own timeouts.
const JOBS: usize = 2;

struct Harness(PathBuf);

impl Harness {
    fn build() -> Result<Self> {
        workspace::build("dev").map(Self)
    }

    fn sandboxed(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(root()).arg(subcommand);
        command.args(["--network", "sandbox", "--fresh-home", "--seed", SEED]);
        for variable in NO_TELEMETRY {
            command.args(["--env", variable]);
        }
        command
    }

    /// What `coldconnect list` says of the scenarios that a profile is for.
    fn list(&self, profile: &str) -> Result<Value> {
        let words = ["list", "scenarios", "--format=json", "--profile", profile];
        let listed = Command::new(&self.0).args(words).output()?;
        Ok(serde_json::from_slice(&listed.stdout)?)
    }

    /// The results of `coldconnect run`. They are kept under `target/interop/`, with its text.
    fn judge(&self, name: &str, options: &[&str], probe: &[String]) -> Result<Value> {
        let folder = root().join("target/interop");
        fs::create_dir_all(&folder)?;
        let (json, text) = (format!("{name}.json"), format!("{name}.txt"));
        let status = self
            .sandboxed("run")
            .args(["--jobs", &JOBS.to_string(), "--json"])
            .arg(folder.join(&json))
            .args(options)
            .arg("--")
            .args(probe)
            .stdout(fs::File::create(folder.join(&text))?)
            .status()?;
        ensure!(
            matches!(status.code(), Some(0 | 1)),
            "{name} could not be judged: see target/interop/{text}"
        );
        let results: Value = serde_json::from_slice(&fs::read(folder.join(json))?)?;
        let count = |status| with_status(&results, status).count();
        println!(
            "{name}: {} passed, {} failed, {} skipped (target/interop/{text})",
            count("passed"),
            count("failed"),
            count("skipped")
        );
        Ok(results)
    }
}

/// Does `work` on each of `inputs`, a few at a time, and gives the outcomes in their order.
pub fn in_parallel<I: Sync, O: Send>(
    inputs: &[I],
    work: impl Fn(&I) -> Result<O> + Sync,
) -> Result<Vec<O>> {
    with_jobs(JOBS, inputs, work)
}

fn with_jobs<I: Sync, O: Send>(
    jobs: usize,
    inputs: &[I],
    work: impl Fn(&I) -> Result<O> + Sync,
) -> Result<Vec<O>> {
    let mut outcomes: Vec<_> = inputs.iter().map(|_| None).collect();
    let queue = Mutex::new(inputs.iter().zip(&mut outcomes));
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some((input, outcome)) =
                    queue.lock().ok().and_then(|mut queue| queue.next())
                {
                    *outcome = Some(work(input));
                }
            });
        }
    });
    outcomes.into_iter().flatten().collect()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn with_status<'a>(results: &'a Value, status: &'a str) -> impl Iterator<Item = &'a Value> {
    let scenarios = items(&results["scenarios"]).iter();
    scenarios.filter(move |scenario| scenario["status"] == status)
}

fn word(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The ids in one family of the catalogue, sorted.
fn family(name: &str) -> Result<Vec<String>> {
    let folder = root().join("scenarios/catalogue").join(name);
    let mut ids = Vec::new();
    for file in fs::read_dir(&folder).with_context(|| word(&folder))? {
        let file = file?.file_name();
        let stem = file.to_str().and_then(|file| file.strip_suffix(".toml"));
        ids.extend(stem.map(|stem| format!("{name}/{stem}")));
    }
    ids.sort();
    Ok(ids)
}

/// A task's one flag, if it was given.
fn flag<'a>(task: &str, arguments: &'a [String], known: &[&str]) -> Result<Option<&'a str>> {
    match arguments {
        [] => Ok(None),
        [one] if known.contains(&one.as_str()) => Ok(Some(one)),
        _ if known.is_empty() => bail!("usage: cargo xtask {task}"),
        _ => bail!("usage: cargo xtask {task} [{}]", known.join(" | ")),
    }
}

fn conclude(problems: &[String]) -> ExitCode {
    for problem in problems {
        eprintln!("failed: {problem}");
    }
    ExitCode::from(u8::from(!problems.is_empty()))
}
