//! Installs other people's programs, at the versions that the repository pins.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::workspace::{root, succeed};

/// As `KEY=VALUE`, for every third-party program that is run.
pub const NO_TELEMETRY: [&str; 3] = [
    "DO_NOT_TRACK=1",
    "MCPJAM_TELEMETRY_DISABLED=1",
    "FASTMCP_CHECK_FOR_UPDATES=off",
];

/// Installs the lock file's packages beside it, unless that is done. `folder` is from the root.
pub fn npm_install(folder: &str) -> Result<PathBuf> {
    let has_current_node = Command::new("node")
        .args([
            "-e",
            "process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)",
        ])
        .status();
    ensure!(
        has_current_node.is_ok_and(|status| status.success()),
        "this needs Node 24 or later on PATH"
    );
    let folder = root().join(folder);
    unless_installed(
        &folder.join("package-lock.json"),
        &folder.join("node_modules"),
        || {
            succeed(
                Command::new("npm")
                    .args([
                        "ci",
                        "--ignore-scripts",
                        "--no-audit",
                        "--no-fund",
                        "--no-update-notifier",
                    ])
                    .current_dir(&folder),
            )
        },
    )?;
    Ok(folder)
}

/// As `virtual_environment`, for programs that need a current Python.
pub fn pip_install(requirements: &str) -> Result<PathBuf> {
    let has_current_python = Command::new("python3")
        .args(["-c", "import sys; sys.exit(sys.version_info < (3, 12))"])
        .status();
    ensure!(
        has_current_python.is_ok_and(|status| status.success()),
        "this needs Python 3.12 or later as python3 on PATH"
    );
    virtual_environment(requirements)
}

/// Installs a requirements file into a virtual environment of its own, and gives its `bin`.
pub fn virtual_environment(requirements: &str) -> Result<PathBuf> {
    let environment = root()
        .join("target/venv")
        .join(requirements.trim_end_matches(".txt").replace('/', "-"));
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let requirements = root().join(requirements);
    unless_installed(&requirements, &environment, || {
        succeed(
            Command::new("python3")
                .args(["-m", "venv", "--clear"])
                .arg(&environment),
        )?;
        let mut pip = Command::new(programs.join("pip"));
        succeed(
            pip.args([
                "install",
                "--quiet",
                "--disable-pip-version-check",
                "--requirement",
            ])
            .arg(&requirements),
        )
    })?;
    Ok(programs)
}

/// Unpacks the source of the one package that a requirements file pins, and gives its folder.
/// `programs` is the `bin` of a virtual environment.
pub fn python_source(programs: &Path, requirement: &str) -> Result<PathBuf> {
    let folder = (root().join("target/sources"))
        .join(requirement.trim_end_matches(".txt").replace('/', "-"));
    let requirement = root().join(requirement);
    unless_installed(&requirement, &folder, || {
        let download = tempfile::tempdir()?;
        let pins = fs::read_to_string(&requirement)?;
        let pin = pins.lines().find_map(|line| line.split_once("=="));
        let (name, _) = pin.context("the requirements pin no package")?;
        let mut pip = Command::new(programs.join("pip"));
        pip.args(["download", "--quiet", "--disable-pip-version-check"]);
        pip.args(["--no-deps", "--no-binary", name, "--requirement"]);
        succeed(pip.arg(&requirement).arg("--dest").arg(download.path()))?;
        fs::create_dir_all(&folder)?;
        for archive in fs::read_dir(&download)? {
            let mut tar = Command::new("tar");
            tar.args(["--strip-components=1", "-xzf"]);
            succeed(tar.arg(archive?.path()).current_dir(&folder))?;
        }
        Ok(())
    })?;
    Ok(folder)
}

/// Installs the conda-forge packages that a file lists into a prefix of their own, and gives it.
pub fn conda_install(packages: &str) -> Result<PathBuf> {
    let prefix =
        (root().join("target/conda")).join(packages.trim_end_matches(".txt").replace('/', "-"));
    let packages = root().join(packages);
    unless_installed(&packages, &prefix, || {
        let mut micromamba = Command::new("micromamba");
        micromamba.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
        ]);
        succeed(
            micromamba
                .arg("--prefix")
                .arg(&prefix)
                .arg("--file")
                .arg(&packages),
        )
    })?;
    Ok(prefix)
}

/// A copy of the pins, kept with what was installed from them, shows whether they have changed.
fn unless_installed(
    pins: &Path,
    destination: &Path,
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let wanted = fs::read(pins).with_context(|| pins.display().to_string())?;
    let copy = destination.join(".installed-from");
    if fs::read(&copy).ok().as_ref() != Some(&wanted) {
        install()?;
        fs::write(copy, wanted)?;
    }
    Ok(())
}
