//! Thousands of endpoints: time, memory and leaks.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::measure::{Cost, cost_and_peaks, namespaces_and_mounts};
use super::{Bench, row, time};
use crate::workspace::cores;

const ENDPOINTS: usize = 2282;

impl Bench {
    pub(super) fn surveys(&self) -> Result<()> {
        let before = namespaces_and_mounts()?;
        let started = Instant::now();
        std::thread::scope(|scope| {
            let share = |core| {
                (core..ENDPOINTS)
                    .step_by(cores())
                    .try_for_each(|_| self.floor().map(drop))
            };
            let launchers: Vec<_> = (0..cores())
                .map(|core| scope.spawn(move || share(core)))
                .collect();
            launchers
                .into_iter()
                .try_for_each(|launcher| launcher.join().ok().context("a launcher failed")?)
        })?;
        let floor = started.elapsed().as_secs_f64();
        let survey = |scale| {
            // The kernel frees namespaces late, and one run should not pay for the one before.
            std::thread::sleep(Duration::from_secs(2));
            let (cost, peaks) = cost_and_peaks(&mut self.coldconnect(&[
                "survey",
                "--population",
                "directory-2282",
                "--scale",
                scale,
            ]))?;
            ensure!(
                cost.code == Some(0),
                "the survey was not reproduced at scale {scale}"
            );
            Ok((cost, peaks))
        };
        let ((small, small_peaks), (large, large_peaks)) = (survey("1")?, survey("10")?);
        let after = namespaces_and_mounts()?;

        let slower = small.seconds / floor;
        row(
            "2,282 endpoints: time",
            time(small.seconds),
            format!("2,282 floors: {}", time(floor)),
            format!("{slower:.1} times"),
            "4 times",
            slower <= 4.0,
        );
        row(
            "2,282 endpoints: memory",
            format!("{:.0} MiB", small.mib),
            String::new(),
            String::new(),
            "100 MiB",
            small.mib < 100.0,
        );
        let longer = large.seconds / small.seconds;
        let both = |cost: Cost| format!("{}, {:.0} MiB", time(cost.seconds), cost.mib);
        row(
            "22,820 endpoints",
            both(large),
            format!("2,282: {}", both(small)),
            format!("{longer:.1} times"),
            "11 times",
            longer <= 11.0,
        );
        // One descriptor lost for each endpoint, or even for one in ten, would pass this number.
        let keeps_none =
            large_peaks.descriptors < ENDPOINTS && after.0 <= before.0 && after.1 <= before.1;
        row(
            "22,820 endpoints: leaks",
            format!("at most {} descriptors", large_peaks.descriptors),
            format!("2,282: at most {}", small_peaks.descriptors),
            format!(
                "{} namespaces and {} mounts left",
                after.0.saturating_sub(before.0),
                after.1.saturating_sub(before.1)
            ),
            "none",
            keeps_none,
        );
        Ok(())
    }
}
