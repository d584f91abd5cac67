//! The options that say which scenarios a command is about.

use std::path::PathBuf;

use coldconnect_scenarios::Subject;

use crate::base::release::Release;
use crate::run::selection::{Selection, Shard};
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

impl From<SelectionOptions> for Selection {
    fn from(options: SelectionOptions) -> Self {
        Self {
            subject: Subject::default(),
            set: options.set,
            only: options.only,
            exclude: options.exclude,
            scenarios: options.scenarios,
            suite: options.suite,
            shard: options.shard,
        }
    }
}
