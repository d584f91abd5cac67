//! What a run does with a baseline.

use std::path::PathBuf;

use anyhow::Result;

use crate::base::files::check_writable;
use crate::base::text::printable;
use crate::run::Repeat;
use crate::run::baseline::{Baseline, Changes};
use crate::run::results::{Results, ScenarioResult};

pub(crate) struct KnownFailures {
    pub baseline: Option<PathBuf>,
    pub update_baseline: bool,
}

impl KnownFailures {
    pub fn load(&self) -> Result<Option<Baseline>> {
        let load = |path: &PathBuf| {
            if !self.update_baseline {
                return Baseline::load(path);
            }
            check_writable(path)?;
            Baseline::load_or_start(path)
        };
        self.baseline.as_ref().map(load).transpose()
    }

    /// Gives each scenario its verdict under the baseline. The command that repeats a stale
    /// entry takes the baseline along, as it would pass without it.
    pub fn apply(
        &self,
        baseline: &mut Baseline,
        repeat: &Repeat,
        known_ids: &[String],
        scenarios: &mut [ScenarioResult],
    ) {
        let Some(path) = &self.baseline else { return };
        for scenario in scenarios.iter_mut() {
            if self.update_baseline {
                baseline.accept(scenario);
            }
            if baseline.apply(scenario) {
                repeat.add_baseline(scenario, path, None);
            }
        }
        if !self.update_baseline {
            for (place, glob) in baseline.apply_stale_globs(known_ids, scenarios) {
                repeat.add_baseline(&mut scenarios[place], path, Some(&glob));
            }
        }
    }

    /// Writes the file if that was asked for, and says what changed.
    pub fn update(&self, known_ids: &[String], results: &Results) -> Result<String> {
        let Some(path) = self.baseline.as_ref().filter(|_| self.update_baseline) else {
            return Ok(String::new());
        };
        let Changes { added, removed } =
            Baseline::update(path, &results.rules, known_ids, &results.scenarios)?;
        let name = path.to_string_lossy();
        Ok(format!(
            "{}: {added} added, {removed} removed\n",
            printable(&name)
        ))
    }
}
