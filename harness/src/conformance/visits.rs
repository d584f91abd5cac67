//! Makes a run's visits, and shows each as it ends.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;

use super::outputs::Outputs;
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::output::results::terminal;
use crate::run::baseline::Baseline;
use crate::run::results::{Results, Status};
use crate::run::selection::Selected;
use crate::run::trials::Trials;
use crate::run::{Examiner, examine_each};

/// How often each scenario is visited, and when a run gives up.
pub(crate) struct Repetition {
    pub trials: usize,
    /// The share of its trials that each scenario must pass.
    pub min_pass_rate: f64,
    pub max_failures: Option<NonZeroUsize>,
}

pub(super) struct Visits<'a> {
    pub examiner: &'a Arc<Examiner>,
    pub selected: &'a Selected,
    pub repetition: &'a Repetition,
    pub outputs: &'a Outputs,
    /// With `--update-baseline`, it takes in each failure.
    pub baseline: Option<&'a mut Baseline>,
    pub is_updating: bool,
}

impl Visits<'_> {
    /// Puts their verdicts into `results`.
    pub async fn make(mut self, progress: Progress, results: &mut Results) -> Result<()> {
        let count = self.repetition.trials;
        let mut scenarios = Vec::from_iter(&self.selected.scenarios);
        // Those that wait start first, so that their waits pass while the others run.
        scenarios.sort_by_key(|scenario| std::cmp::Reverse(scenario.config.longest_wait()));
        // One whole trial comes before the next, so a run that stops early has still seen the most.
        let visits = (0..count).flat_map(|trial| {
            let examiner = self.examiner.for_trial(trial);
            (scenarios.iter()).map(move |scenario| Ok((examiner.clone(), (*scenario).clone())))
        });
        let failures = AtomicUsize::new(0);
        let most_failures = self.repetition.max_failures.map_or(usize::MAX, Into::into);
        let visits = visits.take_while(|_| failures.load(Relaxed) < most_failures);

        let mut trials = Trials::new(count, self.repetition.min_pass_rate, &results.rules);
        let mut unmade = count * scenarios.len();
        examine_each(self.examiner, visits, |mut examined| {
            let trial = (count > 1).then_some(examined.trial + 1);
            let result = &mut examined.result;
            let baseline = self.baseline.as_deref();
            // Only where the mistake is still reported, or a narrow run would hide it.
            let is_reported = |twin: &str, rule| {
                self.selected.in_any_shard.iter().any(|id| id == twin)
                    || baseline.is_some_and(|it| it.excuses(twin, rule))
            };
            if !self.examiner.no_skips {
                result.leave_to_the_twin(is_reported);
            }
            if let Some(baseline) = &mut self.baseline {
                if self.is_updating && count == 1 {
                    baseline.accept(result);
                }
                baseline.excuse(result);
            }
            failures.fetch_add(usize::from(result.is_bad()), Relaxed);
            unmade -= 1;
            self.outputs.write_artifacts(&examined, trial)?;

            // A run of one trial can already tell that an entry is stale.
            let mut shown = examined.result.clone();
            if let Some(baseline) = self.baseline.as_ref().filter(|_| count == 1) {
                baseline.apply(&mut shown);
            }
            let has_line = shown.status != Status::Passed || !progress.has_bar();
            let line = has_line.then(|| terminal::status_line(&shown, trial));
            trials.add(examined.trial + 1, examined.seed, examined.result);
            progress.advance(line.as_deref())
        })
        .await?;
        progress.finish();

        (results.scenarios, results.trials) = trials.finish();
        results.visits_not_made = unmade;
        if unmade > 0 {
            results.notes.push(format!(
                "--max-failures stopped the run after {}.",
                counted(failures.into_inner(), "failure")
            ));
        }
        Ok(())
    }
}
