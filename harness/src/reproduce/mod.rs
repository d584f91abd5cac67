//! `coldconnect reproduce`: turns a report into a scenario that shows the same findings.

mod auth;
mod cause;
mod draft;
mod files;
mod golden;
mod names;
mod replay;
mod route;
mod schemas;
mod search;
mod source;
mod stock;
mod tools;
mod transport;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use coldconnect_golden::Code;
use coldconnect_scenarios::id_of_file;

use self::search::{Reproduction, Verdict, reproduce};
use self::source::SourceReport;
use crate::base::console::print;
use crate::base::files::write_atomically;
use crate::base::text::{clipped, printable, shell_words};
use crate::evidence::reading::report_in_file;
use crate::lab::{Lab, LabOptions, Variable};
use crate::output::files::{Guard, Kind};

/// How much longer than a slow reply a probe waits for it.
const SPARE_WAIT_MS: u64 = 3_000;

pub(crate) struct Settings {
    pub report: PathBuf,
    /// The scenario to write. Its golden file goes beside it.
    pub out: PathBuf,
    /// Whether both may be overwritten.
    pub force: bool,
}

pub(crate) async fn execute(settings: Settings) -> Result<ExitCode> {
    let file = coldconnect_scenarios::Source::read(&settings.report)?;
    let source = SourceReport::new(report_in_file(&settings.report, file.text())?);
    let (out, golden) = (&settings.out, &settings.out.with_extension("json"));
    ensure!(
        out.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case("toml")),
        "{}: a scenario's name ends in .toml",
        out.display()
    );
    let id = id_of_file(out)?;
    let mut guard = Guard::of_inputs([("the report", settings.report.as_path())]);
    for path in [out, golden] {
        let shown = path.display();
        guard.admit("--out", path, Kind::Scenario)?;
        ensure!(
            settings.force || path.symlink_metadata().is_err(),
            "{shown} exists; --force overwrites it"
        );
    }

    // The suite's usual wait is too short for any reply that is slow.
    let delay = source
        .with_code(Code::SlowReply)
        .map(replay::delay_ms)
        .max();
    let wait = delay.map(|delay| Variable {
        name: "PROBE_TIMEOUT_MS".into(),
        value: (delay + SPARE_WAIT_MS).to_string(),
    });
    let wait_option = (wait.as_ref()).map(|it| format!(" --env {}={}", it.name, it.value));
    let lab = Lab::open(LabOptions {
        env: Vec::from_iter(wait),
        seed: Some(0),
        ..LabOptions::default()
    });
    let made = reproduce(&source, &lab.await?).await?;

    write_atomically(golden, &made.files.golden)?;
    write_atomically(out, &made.files.scenario)?;

    // The file, as its folder may hold other things, such as the report.
    let file = out.to_string_lossy();
    let mut run = vec!["coldconnect", "run", "--scenarios", &file, "--only", &id];
    if source.is_a_testers {
        run.extend(["--profile", "tester"]);
    }
    let mut lines = account(&made);
    lines.push(format!("Wrote {} and {}.", out.display(), golden.display()));
    lines.push(format!(
        "Run it with: {}{}",
        shell_words(run),
        wait_option.unwrap_or_default()
    ));
    print(
        &lines
            .iter()
            .map(|line| printable(line) + "\n")
            .collect::<String>(),
    )?;
    Ok(ExitCode::SUCCESS)
}

fn account(made: &Reproduction) -> Vec<String> {
    let verdicts = made.verdicts.iter().map(|(claim, verdict)| {
        let claim = clipped(&claim.to_string(), 200);
        match verdict {
            Verdict::Reproduced => format!("reproduced      {claim}"),
            Verdict::Renamed(code) => {
                format!("reproduced      {claim}, which the reference probe reports as {code}")
            }
            Verdict::StoodIn | Verdict::OtherStock => {
                format!("same code only  {claim}: the scenario's cause may be another")
            }
            Verdict::OtherCause(note) => format!(
                "not reproduced  {claim}: the scenario has this code for another cause ({})",
                clipped(note.trim_end_matches('.'), 300)
            ),
            Verdict::Missed(why) => format!("not reproduced  {claim}: {why}"),
        }
    });
    let outcome = (made.outcomes.iter()).map(|(first, again)| {
        format!("not reproduced  the outcome {first}: the scenario's is {again}")
    });
    let added = (made.added.iter())
        .map(|claim| format!("also shown      {claim}, which the golden file tolerates"));
    verdicts.chain(outcome).chain(added).collect()
}
