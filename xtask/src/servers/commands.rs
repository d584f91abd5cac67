//! Runs `check --throwaway` on a published server that is a command, and counts how far that gets.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::FOLDER;
use super::sandbox::isolated;
use super::setup::{Setup, strings};
use crate::interop::items;
use crate::third_party::{NO_TELEMETRY, npm_install};
use crate::workspace::succeed;

const LEAST_CALLED: f64 = 0.9;

#[derive(Default)]
pub struct Commands {
    /// For each server, how many tools were listed, were called and gave a result, and the time.
    rows: Vec<(String, [usize; 3], Duration)>,
}

impl Commands {
    /// Gives the report, and leaves it in `reports`. For a review, the tools go there too.
    pub fn check(
        &mut self,
        setup: &Setup,
        binary: &Path,
        reports: &Path,
        is_reviewed: bool,
    ) -> Result<Value> {
        let scratch = tempfile::Builder::new().prefix("home").tempdir()?;
        let home = scratch.path().to_str().context("the home is not Unicode")?;
        let binary = binary.to_str().context("the binary is not Unicode")?;
        let file = |extension: &str| reports.join(format!("{}.{extension}", setup.name));
        let process = &setup.install(home)?[0];
        fs::write(scratch.path().join("notes.md"), "# Notes\n\nBuy tea.\n")?;
        if let Some((program, words)) = Vec::from_iter(strings(&process["prepare"])).split_first() {
            succeed(isolated(program, home).args(words))?;
        }
        let own = process["env"].as_object().into_iter().flatten();
        let own = own.filter_map(|(name, value)| Some(format!("{name}={}", value.as_str()?)));
        let variables = Vec::from_iter(own.chain(NO_TELEMETRY.map(String::from)));

        let (before, start) = (files_in(scratch.path())?, Instant::now());
        let output = isolated(binary, home)
            .args(["check", "--throwaway", "--format", "json", "--seed", "1"])
            .args(is_reviewed.then_some("--show-results"))
            .args(variables.iter().flat_map(|it| ["--env", it]))
            .arg("--")
            .args(strings(&process["command"]))
            .output()?;
        let took = start.elapsed();
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0 | 1)), "{said}");
        ensure!(files_in(scratch.path())? == before, "the home has changed");
        fs::write(file("check.json"), &output.stdout)?;
        let report: Value = serde_json::from_slice(&output.stdout)?;

        if is_reviewed {
            isolated(binary, home)
                .args(["exec", "open/healthy", "--network", "sandbox", "--", "env"])
                .args(&variables)
                .arg("node")
                .arg(npm_install(&format!("{FOLDER}/node"))?.join("list-tools.ts"))
                .args(strings(&process["command"]))
                .stdout(File::create(file("tools"))?)
                .stderr(File::create(file("log"))?)
                .status()?;
        }
        let counts = ["definition", "call", "result"].map(|check| {
            let checked = items(&report["checked"])
                .iter()
                .filter(|it| it["check"] == check);
            checked.flat_map(|it| items(&it["tools"])).count()
        });
        self.rows.push((setup.name.clone(), counts, took));
        Ok(report)
    }

    fn totals(&self) -> [usize; 3] {
        [0, 1, 2].map(|column| self.rows.iter().map(|it| it.1[column]).sum())
    }

    pub fn meets_the_target(&self) -> bool {
        let [listed, called, _] = self.totals();
        called as f64 >= LEAST_CALLED * listed as f64
    }
}

/// Each file and folder, with its size and the time of its last change.
fn files_in(folder: &Path) -> Result<BTreeMap<PathBuf, (u64, SystemTime)>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let about = entry.metadata()?;
        files.insert(entry.path(), (about.len(), about.modified()?));
        if about.is_dir() {
            files.append(&mut files_in(&entry.path())?);
        }
    }
    Ok(files)
}

impl fmt::Display for Commands {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let head = "| Under `--throwaway` | Tools | Called | Gave a result | Seconds |";
        writeln!(out, "{head}\n|---|---|---|---|---|")?;
        let all = (
            "All".into(),
            self.totals(),
            self.rows.iter().map(|it| it.2).sum(),
        );
        for (name, [listed, called, answered], took) in self.rows.iter().chain([&all]) {
            let seconds = took.as_secs_f64();
            writeln!(
                out,
                "| {name} | {listed} | {called} | {answered} | {seconds:.1} |"
            )?;
        }
        Ok(())
    }
}
