//! `cargo xtask steady [RUNS] [OPTIONS] [-- PROBE]`: many runs, each under another seed and with
//! every core kept busy, must give the same verdicts.

use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{build, cores};

const DEFAULT_RUNS: u32 = 30;

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let (runs, options) = match arguments.first().and_then(|runs| runs.parse().ok()) {
        Some(runs) => (runs, &arguments[1..]),
        None => (DEFAULT_RUNS, arguments),
    };
    ensure!(runs >= 2, "it takes two runs to compare");
    let binary = build("dev")?;
    for _ in 0..cores() {
        // They end with this process.
        std::thread::spawn(|| {
            loop {
                std::hint::spin_loop();
            }
        });
    }

    let mut first = None;
    for seed in 1..=runs {
        let mut command = Command::new(&binary);
        command
            .args(["run", "--json", "/dev/stdout", "--seed", &seed.to_string()])
            .args(["--profile", "outside-check"])
            .args(options);
        let output = command.stderr(Stdio::piped()).output()?;
        let results: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let verdicts: Vec<_> = results["scenarios"]
            .as_array()
            .into_iter()
            .flatten()
            .map(verdict)
            .collect();
        let passed = verdicts
            .iter()
            .filter(|verdict| verdict.contains("\"passed\""))
            .count();
        println!("seed {seed}: {passed} of {} passed", verdicts.len());
        let first = first.get_or_insert_with(|| verdicts.clone());
        if let Some((was, is)) = first.iter().zip(&verdicts).find(|(was, is)| was != is) {
            eprintln!("a verdict changed\n  seed 1: {was}\n  seed {seed}: {is}");
            return Ok(ExitCode::FAILURE);
        }
    }
    println!("{runs} runs gave the same verdicts");
    Ok(ExitCode::SUCCESS)
}

fn verdict(scenario: &Value) -> String {
    let mut rules: Vec<_> = scenario["failures"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|failure| failure["rule"].as_str())
        .collect();
    rules.dedup();
    format!(
        "{} {} {}",
        scenario["id"],
        scenario["status"],
        rules.join(" ")
    )
}
