//! `cargo xtask installs`: each way to install gives one binary that works outside the checkout.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};

use crate::dist;
use crate::workspace::{VERSION, cargo, root, succeed, target_folder};

const LIBRARIES: [&str; 5] = [
    "coldconnect-golden",
    "coldconnect-probe",
    "coldconnect-prose",
    "coldconnect-scenarios",
    "coldconnect-servers",
];

pub fn run() -> Result<ExitCode> {
    let scratch = tempfile::tempdir()?;
    let repository = format!("file://{}", root().display());
    install_and_run(
        &scratch.path().join("from-git"),
        ["--locked", "--git", &repository, "coldconnect"]
            .map(String::from)
            .into(),
    )?;

    let mut package = cargo();
    package.args([
        "package",
        "--workspace",
        "--exclude",
        "xtask",
        "--no-verify",
        "--allow-dirty",
        "--target-dir",
    ]);
    succeed(package.arg(scratch.path()))?;
    let unpacked = |name: &str| scratch.path().join(format!("{name}-{VERSION}"));
    for name in LIBRARIES.into_iter().chain(["coldconnect"]) {
        let archive = scratch
            .path()
            .join(format!("package/{name}-{VERSION}.crate"));
        succeed(
            Command::new("tar")
                .arg("-xzf")
                .arg(archive)
                .current_dir(&scratch),
        )?;
    }
    // The other packages stand in for the registry, so nothing of the checkout is read.
    let mut source: Vec<_> = LIBRARIES
        .iter()
        .map(|name| format!("--config=patch.crates-io.{name}.path={:?}", unpacked(name)))
        .collect();
    source.push(format!("--path={}", unpacked("coldconnect").display()));
    install_and_run(&scratch.path().join("from-packages"), source)?;

    let packages = scratch.path().join("dist");
    dist::for_a_trial("dev", &packages)?;
    succeed(Command::new(root().join("packaging/try")).arg(packages))?;
    Ok(ExitCode::SUCCESS)
}

fn install_and_run(prefix: &Path, source: Vec<String>) -> Result<()> {
    let mut install = cargo();
    // Unoptimised, and beside the dependencies that are built already, as what matters here is
    // which files are there.
    install
        .args(["install", "--debug", "--quiet", "--target-dir"])
        .arg(target_folder());
    succeed(
        install
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .arg("--root")
            .arg(prefix)
            .args(source),
    )?;
    let binaries = fs::read_dir(prefix.join("bin"))?.count();
    ensure!(binaries == 1, "{binaries} binaries were installed");
    succeed(
        Command::new(prefix.join("bin/coldconnect"))
            .args(["run", "--html", "results.html"])
            .current_dir(prefix),
    )
}
