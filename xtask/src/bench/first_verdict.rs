//! From an empty folder and an empty cache to a verdict.

use std::process::Command;

use anyhow::{Result, ensure};

use super::measure::{Cost, cost, median};
use super::{Bench, row, time};
use crate::dist;
use crate::third_party::virtual_environment;
use crate::workspace::root;

const MOST_SECONDS: f64 = 5.0;
const ROUNDS: usize = 3;

/// Each way's name, and what comes before `run`. `$0` is the folder of packages.
const WAYS: [(&str, &str); 3] = [
    (
        "pip",
        r#"python3 -m venv . && bin/pip install --no-index --find-links "$0" coldconnect && bin/coldconnect"#,
    ),
    ("uvx", r#""$UVX" --no-index --find-links "$0" coldconnect"#),
    (
        "npm",
        r#"echo {} > package.json && npm install --offline "$0"/*.tgz && npx coldconnect"#,
    ),
];
const PEERS_INSTALL: &str = r#"cp "$PEER"/package*.json . && npm ci --ignore-scripts"#;

impl Bench {
    pub(super) fn first_verdict(&self) -> Result<()> {
        let packages = self.scratch.path().join("dist");
        dist::for_a_trial("release", &packages)?;
        let uvx = virtual_environment("packaging/requirements-uv.txt")?.join("uvx");
        let once = |script: &str| -> Result<Cost> {
            let folder = tempfile::tempdir()?;
            let mut shell = Command::new("sh");
            (shell.args(["-c", script]).arg(&packages))
                .current_dir(&folder)
                .envs([("UVX", &uvx), ("PEER", &root().join("interop/bench"))])
                .env("UV_CACHE_DIR", folder.path().join("uv-cache"))
                .env("npm_config_cache", folder.path().join("npm-cache"))
                .envs(
                    ["audit", "fund", "update_notifier"]
                        .map(|it| (format!("npm_config_{it}"), "false")),
                );
            let cost = cost(&mut shell)?;
            ensure!(cost.code == Some(0), "this failed: {script}");
            Ok(cost)
        };
        let seconds = |script: &str| -> Result<f64> {
            let costs: Result<Vec<_>> = (0..ROUNDS).map(|_| once(script)).collect();
            Ok(median(&costs?).seconds)
        };
        let peer = seconds(PEERS_INSTALL)? + self.peer(["--scenario", "initialize"])?.seconds;
        for (way, script) in WAYS {
            let ours = seconds(&format!("{script} run --only open/healthy"))?;
            row(
                &format!("from nothing to a verdict: {way}"),
                time(ours),
                format!("peer: {}", time(peer)),
                format!("{:.1} times faster", peer / ours),
                "5 s",
                ours <= MOST_SECONDS,
            );
        }
        Ok(())
    }
}
