//! The options that several subcommands share.

mod exam;
mod models;
mod selection;
mod surroundings;
mod visit;

use std::io::IsTerminal;

use coldconnect_golden::Severity;

pub(crate) use exam::{ExamOptions, parse_timeout};
pub(crate) use models::ModelOptions;
pub(crate) use selection::SelectionOptions;
pub(crate) use surroundings::{EnvOption, Surroundings, callers_secrets};
pub(crate) use visit::{DOMAIN_VARIABLE, VisitOptions};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Json,
    Text,
}

impl Format {
    pub fn is_text(chosen: Option<Self>) -> bool {
        chosen.map_or_else(
            || std::io::stdout().is_terminal(),
            |format| format == Self::Text,
        )
    }
}

/// The value of `--fail-on`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Threshold {
    High,
    Medium,
    Low,
    Never,
}

impl Threshold {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::High => Some(Severity::High),
            Self::Medium => Some(Severity::Medium),
            Self::Low => Some(Severity::Low),
            Self::Never => None,
        }
    }
}
