//! The options that say how often each scenario is visited, and when a run gives up.

use std::num::NonZeroUsize;

use clap::builder::RangedU64ValueParser;

const MOST_TRIALS: u64 = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "Programs that vary or cost money")]
pub(super) struct Repetition {
    /// Visit each scenario this many times, and give pass rates for each scenario and rule
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_TRIALS))]
    pub trials: usize,

    /// The share of its trials that each scenario must pass, such as 0.8 or 80%
    #[arg(long, value_name = "RATE", default_value = "100%", requires = "trials", value_parser = parse_rate)]
    pub min_pass_rate: f64,

    /// Start no more visits once this many have failed; the run then fails
    #[arg(long, value_name = "N", conflicts_with = "update_baseline")]
    pub max_failures: Option<NonZeroUsize>,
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
