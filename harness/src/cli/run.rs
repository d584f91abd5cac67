//! The command line of `run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;

use super::options::{ExamOptions, SelectionOptions};
use crate::conformance::{self, Settings};

const MOST_TRIALS: u64 = 1000;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: SelectionOptions,

    #[command(flatten)]
    exam: ExamOptions,

    #[command(flatten)]
    repetition: Repetition,

    #[command(flatten)]
    known: KnownFailures,

    #[command(flatten)]
    outputs: Outputs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Programs that vary or cost money")]
struct Repetition {
    /// Visit each scenario this many times, and give pass rates for each scenario and rule
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_TRIALS))]
    trials: usize,

    /// The share of its trials that each scenario must pass, such as 0.8 or 80%
    #[arg(long, value_name = "RATE", default_value = "100%", requires = "trials", value_parser = parse_rate)]
    min_pass_rate: f64,

    /// Start no more visits once this many have failed; the run then fails
    #[arg(long, value_name = "N", conflicts_with = "update_baseline")]
    max_failures: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Known failures")]
struct KnownFailures {
    /// Excuse the failures listed in this TOML file; a stale or misspelt entry fails the run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Add this run's failures to the baseline and remove its stale entries, keeping the reasons
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Outputs")]
struct Outputs {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write a summary in Markdown; the file that $GITHUB_STEP_SUMMARY names is added to
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,

    /// Write the results as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Keep each scenario's wire record, report and standard error in this folder
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
}

impl From<Arguments> for Settings {
    fn from(arguments: Arguments) -> Self {
        let Arguments {
            repetition,
            known,
            outputs,
            ..
        } = arguments;
        Self {
            selection: arguments.selection.into(),
            exam: arguments.exam.into(),
            repetition: conformance::Repetition {
                trials: repetition.trials,
                min_pass_rate: repetition.min_pass_rate,
                max_failures: repetition.max_failures,
            },
            known: conformance::KnownFailures {
                baseline: known.baseline,
                update_baseline: known.update_baseline,
            },
            outputs: conformance::Outputs {
                json: outputs.json,
                junit: outputs.junit,
                markdown: outputs.markdown,
                html: outputs.html,
                artifacts: outputs.artifacts,
            },
            is_set_up: false,
        }
    }
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    // Dividing by 100 could land beside the rate that a count of visits gives.
    let decimal = (text.strip_suffix('%')).map_or(text.into(), |percent| format!("{percent}e-2"));
    (decimal.parse().ok())
        .filter(|rate| *rate > 0.0 && *rate <= 1.0)
        .ok_or("give a rate above 0 and up to 1, such as 0.8, or a percentage, such as 80%")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("0.8", Some(0.8))]
    #[case("57%", Some(57.0 / 100.0))]
    #[case("100%", Some(1.0))]
    #[case("80", None)]
    #[case("0", None)]
    #[case("NaN", None)]
    fn a_rate_is_a_share_or_a_percentage(#[case] text: &str, #[case] rate: Option<f64>) {
        assert_eq!(parse_rate(text).ok(), rate);
    }
}
