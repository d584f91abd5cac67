//! A pass rate, with the range in which the true one probably lies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The normal quantile for an interval of 95%.
const Z: f64 = 1.959_964;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Rate {
    pub passed: usize,
    /// The visits that were judged. A skip is not among them.
    pub of: usize,
    /// The ends of the 95% Wilson interval, from 0 to 1.
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// Wilson's interval stays honest with few visits, and when all of them pass.
    pub fn new(passed: usize, of: usize) -> Self {
        let (wins, all) = (passed as f64, of as f64);
        let variance = wins * (all - wins) / all.max(1.0);
        let spread = Z * (variance + Z * Z / 4.0).sqrt();
        let end = |offset: f64| {
            let share = (wins + Z * Z / 2.0 + offset) / (all + Z * Z);
            (share.clamp(0.0, 1.0) * 1e4).round() / 1e4
        };
        Self {
            passed,
            of,
            low: end(-spread),
            high: end(spread),
        }
    }

    /// Such as `4 of 5`, `80%` and `38% to 96%`.
    pub fn cells(&self) -> [String; 3] {
        let count = format!("{} of {}", self.passed, self.of);
        match (100 * self.passed).checked_div(self.of) {
            // Rounded down, so that only a clean record reads 100%.
            Some(percent) => [
                count,
                format!("{percent}%"),
                format!("{:.0}% to {:.0}%", 100.0 * self.low, 100.0 * self.high),
            ],
            None => [count, "-".into(), "-".into()],
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(81, 263, 0.2553, 0.3662)]
    #[case(15, 148, 0.0624, 0.1605)]
    #[case(0, 20, 0.0, 0.1611)]
    #[case(1, 29, 0.0061, 0.1718)]
    #[case(5, 5, 0.5655, 1.0)]
    #[case(0, 0, 0.0, 1.0)]
    fn the_interval_is_wilsons(
        #[case] passed: usize,
        #[case] of: usize,
        #[case] low: f64,
        #[case] high: f64,
    ) {
        let rate = Rate::new(passed, of);
        assert_eq!((rate.low, rate.high), (low, high));
    }
}
