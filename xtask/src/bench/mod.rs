//! `cargo xtask bench`: the speed figures, each beside what it is measured against. Linux only.

mod checks;
mod clients;
pub mod crawl;
mod first_verdict;
mod measure;
mod reports;
mod runaways;
mod surveys;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use self::measure::{Cost, cost, median};
use crate::third_party::{NO_TELEMETRY, npm_install};
use crate::workspace::{build, root};

/// The task by which this program starts itself inside a sandbox, to time another tool there.
pub const MEASURE_TASK: &str = "bench-measure";

const ROUNDS: usize = 7;
/// Short runs are noisier, so each round has this many of them.
const SHORT_RUNS: usize = 15;
const PEER_SCENARIOS: f64 = 48.0;
/// A reply that took this long was held back, or waited for.
const WAIT_MS: u64 = 250;

struct Bench {
    binary: PathBuf,
    peer: PathBuf,
    scratch: tempfile::TempDir,
}

/// `parts` picks among the benchmarks; none means all. `COLDCONNECT_RELEASE_BINARY` names a build
/// to measure in place of this checkout's.
pub fn run(parts: &[String]) -> Result<ExitCode> {
    type Part = fn(&Bench) -> Result<()>;
    let all: [(&str, Part); _] = [
        ("install", Bench::first_verdict),
        ("one", Bench::one_scenario),
        ("catalogue", Bench::catalogue),
        ("clients", Bench::clients),
        ("checks", Bench::checks),
        ("surveys", Bench::surveys),
        ("crawl", Bench::crawl),
        ("runaways", Bench::runaways),
        ("reports", Bench::reports),
    ];
    if let Some(unknown) = parts
        .iter()
        .find(|part| !all.iter().any(|(name, _)| name == part))
    {
        bail!(
            "no benchmark {unknown}; there are {}",
            all.map(|(name, _)| name).join(", ")
        );
    }
    let bench = Bench {
        binary: match std::env::var_os("COLDCONNECT_RELEASE_BINARY") {
            Some(binary) => std::path::absolute(binary)?,
            None => build("release")?,
        },
        peer: npm_install("interop/bench")?.join("node_modules/.bin/conformance"),
        scratch: tempfile::tempdir()?,
    };
    println!("| Work | Measured | Beside | Result | Target | |\n|---|---|---|---|---|---|");
    for (_, part) in all
        .iter()
        .filter(|(name, _)| parts.is_empty() || parts.iter().any(|part| part == name))
    {
        part(&bench)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Times `command` with none of the sandbox's variables, and prints its seconds and MiB.
pub fn measure_here(command: &[String]) -> Result<ExitCode> {
    let (program, arguments) = command.split_first().context("no command")?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default());
    let cost = cost(
        command.envs(
            NO_TELEMETRY
                .iter()
                .filter_map(|variable| variable.split_once('=')),
        ),
    )?;
    // It exits 1 when `true` fails its checks, as it should.
    ensure!(matches!(cost.code, Some(0 | 1)), "{program} did not run");
    println!("[{}, {}]", cost.seconds, cost.mib);
    Ok(ExitCode::SUCCESS)
}

fn row(work: &str, measured: String, beside: String, result: String, target: &str, is_met: bool) {
    println!(
        "| {work} | {measured} | {beside} | {result} | {target} | {} |",
        if is_met { "met" } else { "missed" }
    );
}

fn memory_row(work: &str, ours: Cost, peer: Cost, target: &str, most: f64) {
    let share = ours.mib / peer.mib;
    row(
        work,
        format!("{:.0} MiB", ours.mib),
        format!("peer: {:.0} MiB", peer.mib),
        format!("{:.0}%", share * 100.0),
        target,
        share <= most,
    );
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.1} ms", seconds * 1000.0)
    } else {
        format!("{seconds:.2} s")
    }
}

impl Bench {
    fn coldconnect(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .args(&arguments[..1])
            .args(["--seed", "1"])
            .args(&arguments[1..])
            .current_dir(root());
        command
    }

    /// A run that failed would be fast for the wrong reason.
    fn passing(&self, arguments: &[&str]) -> Result<Cost> {
        let cost = cost(&mut self.coldconnect(arguments))?;
        ensure!(
            cost.code == Some(0),
            "coldconnect {} did not pass",
            arguments.join(" ")
        );
        Ok(cost)
    }

    fn floor(&self) -> Result<Cost> {
        let cost = cost(
            Command::new("unshare")
                .arg("-rnmpf")
                .arg(&self.binary)
                .arg("--version"),
        )?;
        ensure!(cost.code == Some(0), "unshare -rnmpf failed");
        Ok(cost)
    }

    /// The other tool runs in a sandbox, and is timed from inside it.
    fn peer(&self, selection: [&str; 2]) -> Result<Cost> {
        let mut command = self.coldconnect(&["exec", "--network", "sandbox", "open/healthy", "--"]);
        command
            .arg(std::env::current_exe()?)
            .arg(MEASURE_TASK)
            .arg(&self.peer);
        let output = command
            .args(["client", "--command", "true"])
            .args(selection)
            .current_dir(&self.scratch)
            .output()?;
        let measured = serde_json::from_slice(&output.stdout);
        let [seconds, mib] =
            measured.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        Ok(Cost {
            seconds,
            mib,
            ..Cost::default()
        })
    }

    fn one_scenario(&self) -> Result<()> {
        let (mut ours, mut floors, mut peers) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            peers.push(self.peer(["--scenario", "initialize"])?);
            for _ in 0..SHORT_RUNS {
                ours.push(self.passing(&["run", "--only", "open/healthy"])?);
                floors.push(self.floor()?);
            }
        }
        let (ours, floor, peer) = (median(&ours), median(&floors), median(&peers));
        let faster = peer.seconds / ours.seconds;
        row(
            "one scenario: time",
            time(ours.seconds),
            format!("peer: {}", time(peer.seconds)),
            format!("{faster:.0} times faster"),
            "30 times",
            faster >= 30.0,
        );
        memory_row("one scenario: memory", ours, peer, "20%", 0.2);
        let slower = ours.seconds / floor.seconds;
        row(
            "one scenario: time",
            time(ours.seconds),
            format!("floor: {}", time(floor.seconds)),
            format!("{slower:.1} times"),
            "8 times",
            slower <= 8.0,
        );
        Ok(())
    }

    fn catalogue(&self) -> Result<()> {
        let file = self.scratch.path().join("results.json");
        let whole = || self.passing(&["run", "--json", &file.to_string_lossy()]);
        let whole = median(&[whole()?, whole()?, whole()?]);
        let waits = longest_replies(&file)?;
        let quick: Vec<_> = waits
            .iter()
            .filter(|(_, wait)| *wait < WAIT_MS)
            .map(|(id, _)| id.as_str())
            .collect();
        let arguments: Vec<_> = ["run"]
            .into_iter()
            .chain(quick.iter().flat_map(|id| ["--only", id]))
            .collect();
        let (mut ours, mut peers) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            peers.push(self.peer(["--suite", "all"])?);
            ours.push(self.passing(&arguments)?);
        }
        let (ours, peer) = (median(&ours), median(&peers));
        let (each, peer_each) = (
            ours.seconds / quick.len() as f64,
            peer.seconds / PEER_SCENARIOS,
        );
        let work = format!("the {} scenarios that do not wait", quick.len());
        row(
            &format!("{work}: time"),
            format!("{}, {} each", time(ours.seconds), time(each)),
            format!(
                "peer, {PEER_SCENARIOS} scenarios: {}, {} each",
                time(peer.seconds),
                time(peer_each)
            ),
            format!("{:.1} times faster", peer_each / each),
            "faster",
            each < peer_each,
        );
        memory_row(&format!("{work}: memory"), ours, peer, "50%", 0.5);
        let longest = waits.iter().map(|(_, wait)| *wait).max().unwrap_or(0) as f64 / 1000.0;
        let more = whole.seconds - longest;
        row(
            "the whole catalogue",
            time(whole.seconds),
            format!("its longest wait: {}", time(longest)),
            format!("{more:.2} s more"),
            "2 s",
            more <= 2.0,
        );
        Ok(())
    }
}

/// Each scenario's id in a results file, with the milliseconds that its slowest reply took.
fn longest_replies(results: &Path) -> Result<Vec<(String, u64)>> {
    let results: Value = serde_json::from_slice(&std::fs::read(results)?)?;
    let longest = |scenario: &Value| {
        let durations = scenario["wire"]
            .as_array()?
            .iter()
            .filter_map(|request| request["duration_ms"].as_u64());
        Some((
            scenario["id"].as_str()?.to_owned(),
            durations.max().unwrap_or(0),
        ))
    };
    Ok(results["scenarios"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(longest)
        .collect())
}
