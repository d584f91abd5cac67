use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::{FAILED, NOT_RUN, print, run_command};
use crate::output::terminal;
use crate::results::Status;
use crate::run::{ExamOptions, Examiner, Selection, examine_all};
use crate::text::counted;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    exam: ExamOptions,

    /// Write the results as JSON
    #[arg(long, value_name = "FILE", help_heading = "Outputs")]
    json: Option<PathBuf>,
}

pub(super) async fn execute(arguments: Arguments) -> Result<ExitCode> {
    let started = Instant::now();
    let mut selected = arguments.selection.load()?;
    let invocation = [run_command(), arguments.selection.words_to_repeat()].concat();
    let examiner = Arc::new(Examiner::new(arguments.exam, invocation).await?);
    let mut results = examiner.empty_results();
    if selected.too_new > 0 {
        results.notes.push(format!(
            "--suite leaves out {} added later.",
            counted(selected.too_new, "scenario")
        ));
    }
    print(&terminal::heading(&results, selected.scenarios.len()))?;

    // Those that wait start first, so that their waits pass while the others run.
    selected
        .scenarios
        .sort_by_key(|scenario| std::cmp::Reverse(scenario.config.longest_wait()));
    examine_all(
        &examiner,
        selected.scenarios.into_iter().map(Ok),
        |examined| {
            print(&format!("{}\n", terminal::status_line(&examined.result)))?;
            results.scenarios.push(examined.result);
            Ok(())
        },
    )
    .await?;
    results.scenarios.sort_by(|a, b| a.id.cmp(&b.id));
    results.duration_ms = u64::try_from(started.elapsed().as_millis())?;

    print(&terminal::conclusion(&results))?;
    if let Some(path) = &arguments.json {
        std::fs::write(path, serde_json::to_string_pretty(&results)?)
            .with_context(|| path.display().to_string())?;
    }
    Ok(
        match (results.count(Status::Error), results.count(Status::Failed)) {
            (0, 0) => ExitCode::SUCCESS,
            (0, _) => ExitCode::from(FAILED),
            _ => ExitCode::from(NOT_RUN),
        },
    )
}
