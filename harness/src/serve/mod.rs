//! One scenario's servers for a person to try: what `serve` and `exec` share.

mod changes;
mod curl;
pub(crate) mod exec;
mod live_log;
mod population;
pub(crate) mod standalone;
mod tour;

use anyhow::Result;
use coldconnect_scenarios::Scenario;
use coldconnect_servers::{Config, Setting};

use self::live_log::LiveLog;
pub(crate) use self::population::PopulationChoice;
use crate::base::console::{BOLD, note};
use crate::base::text::printable;
use crate::run::{find_scenario, find_scenario_to_serve};

pub(crate) struct ScenarioChoice {
    /// An id, or a file.
    pub scenario: String,
    /// Whether its fault is mended.
    pub fixed: bool,
}

/// A scenario, as it is or mended.
pub(crate) struct ServedScenario {
    pub scenario: Scenario,
    /// What is served.
    pub config: Config,
    is_fixed: bool,
}

/// The twin that `--fixed` serves. A user's scenario for testers is mended instead, as its tools
/// may be the user's own.
fn healthy_twin(scenario: &Scenario) -> Option<&str> {
    let is_mended = scenario.config.is_for_a_tester() && !scenario.is_built_in;
    scenario.expectation.twin.as_deref().filter(|_| !is_mended)
}

impl ScenarioChoice {
    pub fn load(&self) -> Result<ServedScenario> {
        let scenario = find_scenario_to_serve(&self.scenario)?;
        Ok(ServedScenario {
            config: match (self.fixed, healthy_twin(&scenario)) {
                (false, _) => scenario.config.clone(),
                _ if scenario.expectation.lawful => scenario.config.clone(),
                (true, Some(twin)) => find_scenario(twin)?.config,
                (true, None) => scenario.config.mended(),
            },
            scenario,
            is_fixed: self.fixed,
        })
    }
}

impl ServedScenario {
    /// Its name and, for `--fixed`, what was mended.
    pub async fn introduction(&self, setting: &Setting) -> Result<String> {
        let scenario = &self.scenario;
        let mut text = format!(
            "{BOLD}{}{}{BOLD:#}: {}\n",
            printable(&scenario.id),
            if self.is_fixed { ", fixed" } else { "" },
            printable(&scenario.title)
        );
        if !self.is_fixed {
            return Ok(text);
        }
        // A twin is served whole, and has no fault left.
        let left = match healthy_twin(scenario) {
            Some(_) => String::new(),
            None => changes::left_unmended(scenario),
        };
        if self.config == scenario.config && !left.is_empty() {
            return Ok(text + &left);
        }
        if self.config == scenario.config {
            return Ok(text + &note("There is nothing to mend: --fixed serves the same server."));
        }
        let readings = &scenario.golden.readings;
        if let Some(twin) = healthy_twin(scenario) {
            text += &note(&format!("--fixed serves its healthy twin, {twin}."));
        } else if !readings.is_empty() && readings.iter().all(|it| it.findings.is_empty()) {
            text += &note(
                "A probe has no finding on this scenario. --fixed serves the usual form of its server.",
            );
        }
        Ok(text + &changes::describe(&scenario.config, &self.config, setting).await? + &left)
    }
}
