//! The command line of `list`.

use super::options::SelectionOptions;
use crate::guide::list::{Format, Settings, What};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(value_enum, default_value = "scenarios")]
    what: What,

    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// List the scenarios that this profile is for, such as client or tester [default: those for probes]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,

    #[command(flatten)]
    selection: SelectionOptions,
}

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        Self {
            what: arguments.what,
            format: arguments.format,
            profile: arguments.profile,
            selection: arguments.selection.into(),
        }
    }
}
