//! Finds and builds the workspace's binary.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn cargo() -> Command {
    in_the_workspace(Command::new(
        std::env::var_os("CARGO").unwrap_or("cargo".into()),
    ))
}

/// Prepares cargo, or a program that starts it.
pub fn in_the_workspace(mut cargo: Command) -> Command {
    cargo.current_dir(root());
    // `cargo run` describes this crate in variables that some build scripts watch, and they
    // would be rebuilt whenever the way of building changed.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds `coldconnect` with a cargo profile, `dev` or `release`, and gives its path.
///
/// `COLDCONNECT_BINARY` names a `dev` build to use as it is.
pub fn build(profile: &str) -> Result<PathBuf> {
    build_with(profile, &[])
}

fn build_with(profile: &str, options: &[&str]) -> Result<PathBuf> {
    if let Some(binary) = std::env::var_os("COLDCONNECT_BINARY").filter(|_| profile == "dev") {
        return Ok(std::path::absolute(binary)?);
    }
    let built = cargo()
        .args(["build", "--package", "coldconnect", "--profile", profile])
        .args(options)
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(built.status.success(), "coldconnect did not build");
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>();
    let mut binaries = messages
        .flatten()
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from));
    binaries.next().context("cargo named no binary")
}

/// Runs `coldconnect SUBCOMMAND ARGUMENTS` in this process's place.
pub fn forward(subcommand: &str, arguments: &[String]) -> Result<ExitCode> {
    // The crates that speak to models would only delay a first verdict.
    let options: &[&str] = match arguments.iter().any(|it| it.starts_with("--model")) {
        true => &[],
        false => &["--no-default-features"],
    };
    let mut command = Command::new(build_with("dev", options)?);
    command.arg(subcommand).args(arguments);
    command.env("COLDCONNECT_RUN_COMMAND", "cargo xtask conformance");
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command).into());
    #[cfg(not(unix))]
    Ok(ExitCode::from(
        command.status()?.code().map_or(2, |code| code as u8),
    ))
}

/// Runs a command to its end, with this process's streams. Anything but success is an error.
pub fn succeed(command: &mut Command) -> Result<()> {
    let name = command.get_program().to_string_lossy().into_owned();
    let status = command
        .status()
        .with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} failed: {status}");
    Ok(())
}

/// What a command prints, run from the root. If it fails, the error is its standard error.
pub fn output(command: &mut Command) -> Result<String> {
    let ran = command
        .current_dir(root())
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    match ran.status.success() {
        true => Ok(String::from_utf8(ran.stdout)?),
        false => bail!("{}", String::from_utf8_lossy(&ran.stderr)),
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
