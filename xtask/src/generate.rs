//! Writes the schemas that are made from the binary's own types.

use std::fs;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::workspace;

/// Each line is a file, then the `coldconnect` arguments that print it. A test reads it too.
const GENERATED: &str = include_str!("../generated.txt");

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let only_checks = match arguments {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => bail!("usage: cargo xtask generate [--check]"),
    };
    let binary = workspace::build("dev")?;
    let mut code = ExitCode::SUCCESS;
    for (file, arguments) in GENERATED.lines().filter_map(|line| line.split_once(' ')) {
        let printed = Command::new(&binary)
            .args(arguments.split_whitespace())
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run coldconnect")?;
        ensure!(printed.status.success(), "cannot make {file}");
        let path = workspace::root().join(file);
        let committed = fs::read_to_string(&path).unwrap_or_default();
        if committed.replace("\r\n", "\n").as_bytes() == printed.stdout {
            continue;
        }
        if only_checks {
            eprintln!("{file} is out of date; run `cargo xtask generate`");
            code = ExitCode::FAILURE;
        } else {
            fs::write(&path, printed.stdout).with_context(|| format!("cannot write {file}"))?;
            println!("wrote {file}");
        }
    }
    Ok(code)
}
