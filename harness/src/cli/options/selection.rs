//! The options that say which scenarios a command is about.

use std::path::PathBuf;

use anyhow::Result;
use coldconnect_scenarios::Subject;

use crate::base::release::Release;
use crate::run::selection::{Selected, Selection, Shard};
use crate::run::sets::Set;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Which scenarios")]
pub(crate) struct SelectionOptions {
    /// Only the scenarios of this named set: agents, a short one for programs that are slow or cost money
    #[arg(long, value_name = "NAME")]
    pub set: Option<Set>,

    /// Only the scenarios whose id matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,

    /// Leave out the scenarios whose id matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    /// Also load the scenarios and golden files in this folder, or this one scenario file (repeatable)
    #[arg(long, value_name = "DIR")]
    pub scenarios: Vec<PathBuf>,

    /// Leave out the scenarios, rules, profiles and owed findings that were added after this release
    #[arg(long, value_name = "VERSION")]
    pub suite: Option<Release>,

    /// Only the Kth of N equal parts
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

impl SelectionOptions {
    pub fn load_for(&self, subject: Subject) -> Result<Selected> {
        let selection = Selection {
            subject,
            set: self.set,
            only: self.only.clone(),
            exclude: self.exclude.clone(),
            scenarios: self.scenarios.clone(),
            suite: self.suite.clone(),
            shard: self.shard,
        };
        selection.load()
    }

    pub fn release(&self) -> Release {
        self.suite.clone().unwrap_or_else(Release::current)
    }

    /// The words that make the same scenarios known again, under the same release.
    pub fn words_to_repeat(&self) -> Vec<String> {
        let folders = (self.scenarios.iter())
            .map(|folder| ["--scenarios".into(), folder.display().to_string()]);
        let pin = (self.suite.iter()).map(|release| ["--suite".into(), release.to_string()]);
        folders.chain(pin).flatten().collect()
    }
}
