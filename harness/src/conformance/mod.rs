//! `coldconnect run`: judges a program against the scenarios.

mod known;
mod outputs;
pub(crate) mod suite;
mod visits;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

pub(crate) use self::known::KnownFailures;
pub(crate) use self::outputs::Outputs;
pub(crate) use self::visits::Repetition;
use self::visits::Visits;
use crate::base::console::{print, print_aside};
use crate::base::environment::run_command;
use crate::base::exit::{FAILED, NOT_RUN};
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::judge::rule::Rule;
use crate::output::results::terminal;
use crate::run::areas::AreaScore;
use crate::run::baseline::Baseline;
use crate::run::results::Status;
use crate::run::scorecard::Scorecard;
use crate::run::{ExamSettings, Selection};

pub(crate) struct Settings {
    pub selection: Selection,
    pub exam: ExamSettings,
    pub repetition: Repetition,
    pub known: KnownFailures,
    pub outputs: Outputs,
    /// The program is known to work, so a visit without a request or a report is only a failure.
    pub is_set_up: bool,
}

pub(crate) async fn execute(settings: Settings) -> Result<ExitCode> {
    let started = Instant::now();
    let Settings {
        selection,
        exam,
        repetition,
        known,
        outputs,
        is_set_up,
    } = settings;
    let selected = selection.load_for(exam.subject()?)?;
    let baseline = known.load()?;
    let invocation = [run_command(), selection.words_to_repeat()].concat();
    let mut examiner = exam.examiner(invocation, &selection.release()).await?;
    // One scenario fits on a screen as it is, and a baseline may say that the report is no news.
    let is_expected = |baseline: &Baseline| {
        (selected.scenarios.iter()).any(|it| baseline.excuses(&it.id, Rule::ReportSchema))
    };
    examiner.stops_if_unreadable =
        !is_set_up && selected.scenarios.len() > 1 && !baseline.as_ref().is_some_and(is_expected);
    examiner.stops_if_silent = !is_set_up;
    let examiner = Arc::new(examiner);
    outputs.check(known.baseline.as_deref())?;
    let print = if outputs.files().take_standard_output() {
        print_aside
    } else {
        print
    };

    let mut results = examiner.empty_results();
    let mut baseline = baseline.map(|baseline| baseline.judging(&results.rules));
    if let Some(baseline) = &baseline {
        results.baseline_problems = baseline.misspelt(&selected.known_ids);
    }
    if selected.too_new > 0 {
        results.notes.push(format!(
            "--suite leaves out {} added later.",
            counted(selected.too_new, "scenario")
        ));
    }
    print(&terminal::heading(&results, selected.scenarios.len()))?;

    let progress = Progress::new(selected.scenarios.len() * repetition.trials);
    let visits = Visits {
        examiner: &examiner,
        selected: &selected,
        repetition: &repetition,
        outputs: &outputs,
        baseline: baseline.as_mut(),
        is_updating: known.update_baseline,
    };
    (visits.make(progress.printing_with(print), &mut results)).await?;
    if let Some(baseline) = &mut baseline {
        let scenarios = &mut results.scenarios;
        known.apply(baseline, &examiner.repeat, &selected.known_ids, scenarios);
    }
    results.scorecard = Scorecard::of(&results.scenarios);
    results.areas = AreaScore::all(&results);
    results.duration_ms = u64::try_from(started.elapsed().as_millis())?;

    // No baseline may come to excuse a program that speaks no MCP.
    let update = || {
        examiner
            .check_that_it_speaks_mcp()
            .and_then(|()| known.update(&selected.known_ids, &results))
    };
    // Each is tried, so that one full disk does not lose the others.
    let endings = [
        print(&terminal::conclusion(&results)),
        update().and_then(|news| print(&news)),
        outputs.files().write(&results),
    ];
    endings.into_iter().collect::<Result<()>>()?;
    Ok(if results.count(Status::Error) > 0 {
        ExitCode::from(NOT_RUN)
    } else if results.is_success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(FAILED)
    })
}
