//! The options of the area `happy-path`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;
use coldconnect_golden::Area;
use coldconnect_probe::check::{Caps, Options};

use crate::checkup::{TaskFiles, read_tasks};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Users' tasks")]
pub(super) struct TaskOptions {
    /// Use the tasks of this TOML file; without --model, replay their solutions
    #[arg(long, value_name = "FILE", conflicts_with_all = ["tools", "no_calls"])]
    tasks: Option<PathBuf>,

    /// Add the tasks that were proven to this file, for --tasks
    #[arg(long, value_name = "FILE")]
    save_tasks: Option<PathBuf>,

    /// Have a model write at most this many tasks
    #[arg(long, value_name = "COUNT", default_value_t = Caps::USUAL.tasks, value_parser = up_to(100))]
    max_tasks: usize,

    /// Give a model at most this many turns in one try
    #[arg(long, value_name = "COUNT", default_value_t = Caps::USUAL.turns, value_parser = up_to(100))]
    max_turns: usize,

    /// Let a model make at most this many calls in one try
    #[arg(long, value_name = "COUNT", default_value_t = Caps::USUAL.calls, value_parser = up_to(500))]
    max_calls: usize,

    /// Let all models together use about this many tokens at most
    #[arg(long, value_name = "COUNT", default_value_t = Caps::USUAL.tokens, value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: u64,

    /// Ask no model after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Caps::USUAL.time.as_secs(), value_parser = clap::value_parser!(u64).range(1..=3000))]
    max_model_seconds: u64,
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

impl TaskOptions {
    /// Comes after the models and the other areas are set.
    pub fn apply(&self, only: &[Area], options: &mut Options) -> Result<()> {
        let is_asked_for = self.tasks.is_some() || !options.models.is_empty();
        let is_named = only.contains(&Area::HappyPath);
        if !is_asked_for {
            ensure!(!is_named, "--only happy-path needs --model or --tasks");
            ensure!(
                self.save_tasks.is_none(),
                "--save-tasks needs --model or --tasks"
            );
            return Ok(());
        }
        ensure!(options.makes_calls, "no task can be tried under --no-calls");
        (options.areas).extend((is_named || only.is_empty()).then_some(Area::HappyPath));
        options.tasks.given = self.tasks.as_deref().map(read_tasks).transpose()?;
        options.tasks.caps = Caps {
            tasks: self.max_tasks,
            turns: self.max_turns,
            calls: self.max_calls,
            tokens: self.max_tokens,
            time: Duration::from_secs(self.max_model_seconds),
        };
        Ok(())
    }

    pub fn files(&self) -> TaskFiles {
        TaskFiles {
            given: self.tasks.clone(),
            saved: self.save_tasks.clone(),
        }
    }
}
