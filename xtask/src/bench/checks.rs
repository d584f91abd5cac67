//! `coldconnect check` on a local server with many tools, beside the published testers.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::measure::{Cost, median};
use super::{Bench, MEASURE_TASK, row, time};
use crate::interop::items;
use crate::third_party::{npm_install, pip_install};

const ROUNDS: usize = 3;
const URL: &str = "http://localhost:3000/mcp";
/// The server ends with the sandbox and cannot tidy up, so its files go into the scratch folder.
const BESIDE_THE_SERVER: &str = r#"TMPDIR=$PWD "$0" serve "$1" --plain --port 3000 --seed 1 > /dev/null 2>&1 & shift; sleep 1; "$@""#;
const TARGET_MIB: f64 = 100.0;

impl Bench {
    pub(super) fn checks(&self) -> Result<()> {
        let (small, large) = (self.server_with(50)?, self.server_with(1000)?);
        let (ours, requests) = self.check(&small, 50)?;
        let (name, peer) = self.fastest_tester(&small)?;
        row(
            &format!("`check` of 50 tools, in {requests} requests"),
            format!("{}, {:.0} MiB", time(ours.seconds), ours.mib),
            format!("{name}: {}, {:.0} MiB", time(peer.seconds), peer.mib),
            format!("{:.1} times faster", peer.seconds / ours.seconds),
            "half its time",
            ours.seconds <= peer.seconds / 2.0,
        );
        let (many, requests) = self.check(&large, 1000)?;
        let (name, peer) = self.fastest_tester(&large)?;
        row(
            &format!("`check` of 1,000 tools, in {requests} requests"),
            format!("{}, {:.0} MiB", time(many.seconds), many.mib),
            format!("{name}: {}, {:.0} MiB", time(peer.seconds), peer.mib),
            format!("{:.1} times its time", many.seconds / peer.seconds),
            "half its time, 100 MiB",
            many.mib < TARGET_MIB && many.seconds <= peer.seconds / 2.0,
        );
        Ok(())
    }

    fn server_with(&self, tools: usize) -> Result<PathBuf> {
        let file = self.scratch.path().join(format!("tools-{tools}.toml"));
        let heading =
            "title = 'Many tools'\nwhy = 'A benchmark.'\nsubject = 'tester'\nlawful = true";
        fs::write(
            &file,
            format!("{heading}\ntools = {{ count = {tools}, kind = 'varied' }}\n"),
        )?;
        fs::write(file.with_extension("json"), r#"{"outcome":"open"}"#)?;
        Ok(file)
    }

    /// The cost, and the number of requests.
    fn check(&self, server: &Path, tools: usize) -> Result<(Cost, usize)> {
        let binary = self.binary.to_string_lossy();
        let command = [
            &binary,
            "check",
            URL,
            "--format",
            "json",
            "--max-requests",
            "100000",
        ];
        // A check that left tools out would be fast for the wrong reason.
        let report = self.beside(server, &command)?;
        let mut checked = items(&report["checked"]).iter();
        ensure!(
            checked.any(|it| it["check"] == "bad-input" && items(&it["tools"]).len() == tools),
            "not all {tools} tools were checked"
        );
        Ok((
            self.timed(server, &command)?,
            items(&report["requests"]).len(),
        ))
    }

    fn fastest_tester(&self, server: &Path) -> Result<(&'static str, Cost)> {
        let mcpscore = pip_install("interop/published/mcpscore/requirements.txt")?.join("mcpscore");
        let mcpjam = npm_install("interop/published/node")?.join("mcpjam-checks.ts");
        let (mcpscore, mcpjam) = (mcpscore.to_string_lossy(), mcpjam.to_string_lossy());
        let mcpscore = self.timed(
            server,
            &[&mcpscore, URL, "--json", "--smoke", "--no-config"],
        )?;
        let mcpjam = self.timed(
            server,
            &["env", "PROBE_TIMEOUT_MS=3000", "node", &mcpjam, URL],
        )?;
        Ok(match mcpscore.seconds < mcpjam.seconds {
            true => ("mcpscore", mcpscore),
            false => ("MCPJam", mcpjam),
        })
    }

    fn timed(&self, server: &Path, command: &[&str]) -> Result<Cost> {
        let this = std::env::current_exe()?;
        let this = this.to_string_lossy();
        let command = [&[&this, MEASURE_TASK], command].concat();
        let once = |_| {
            let [seconds, mib] = serde_json::from_value(self.beside(server, &command)?)?;
            Ok(Cost {
                seconds,
                mib,
                ..Cost::default()
            })
        };
        Ok(median(&(0..ROUNDS).map(once).collect::<Result<Vec<_>>>()?))
    }

    /// The JSON that `command` prints, in a sandbox where the server listens on localhost.
    fn beside(&self, server: &Path, command: &[&str]) -> Result<Value> {
        let output = self
            .coldconnect(&["exec", "--network", "sandbox", "open/healthy", "--"])
            .args(["sh", "-c", BESIDE_THE_SERVER])
            .args([&self.binary, server])
            .args(command)
            .current_dir(&self.scratch)
            .output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
