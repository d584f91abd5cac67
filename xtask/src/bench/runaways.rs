//! How soon a probe that runs away gets its verdict.

use anyhow::{Result, ensure};

use super::measure::cost_and_peaks;
use super::{Bench, row, time};

const RUNAWAY_TIMEOUT: f64 = 5.0;
const RUNAWAYS: [&str; 9] = [
    "hangs",
    "ignores_sigterm",
    "leaves_a_daemon",
    "crashes",
    "writes_2_gb",
    "prints_invalid_utf8",
    "nests_deeply",
    "opens_1000_connections",
    "sends_100000_requests",
];

impl Bench {
    pub(super) fn runaways(&self) -> Result<()> {
        let timeout = RUNAWAY_TIMEOUT.to_string();
        for misdeed in RUNAWAYS {
            let options = [
                "run",
                "--network",
                "sandbox",
                "--only",
                "open/healthy",
                "--timeout",
                &timeout,
            ];
            let mut command = self.coldconnect(&options);
            let (cost, peaks) = cost_and_peaks(command.args([
                "--",
                "python3",
                "harness/tests/unruly/runaway.py",
                misdeed,
            ]))?;
            ensure!(
                matches!(cost.code, Some(0 | 1)),
                "the probe that {misdeed} got no verdict"
            );
            row(
                &format!("a probe that {}", misdeed.replace('_', " ")),
                format!("verdict in {}", time(cost.seconds)),
                format!("timeout: {timeout} s"),
                format!("harness: {:.0} MiB", peaks.mib),
                "2 s more, 100 MiB",
                cost.seconds <= RUNAWAY_TIMEOUT + 2.0 && peaks.mib < 100.0,
            );
        }
        Ok(())
    }
}
