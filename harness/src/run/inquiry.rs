//! Makes the visits that one verdict needs: the scenario's own, a second where the order of events
//! is in doubt, and those to healthy servers that a refusal is held against.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use coldconnect_scenarios::Scenario;
use coldconnect_servers::{Config, Event, Meaning, PROVEN_DOMAIN, Servers};
use tokio::sync::OnceCell;

use super::diagnosis::diagnose;
use super::likeness::Mistake;
use super::results::ScenarioResult;
use super::schedule::Job;
use super::verdict::{Grounds, conclude};
use super::{Examiner, twins, unreadable};
use crate::evidence::claims::OnTwin;
use crate::evidence::trail::Trail;
use crate::evidence::{Control, Visit};
use crate::judge::rule::Rule;
use crate::lab::process::Streams;
use crate::lab::{Plan, Variable, for_a_tester, scenario_seed};

/// However patient a program is asked to be, no reply is held back for longer.
const LONGEST_HOLD: Duration = Duration::from_secs(10);

/// What the verdicts of one trial share.
#[derive(Default)]
pub(crate) struct Shared {
    controls: Controls,
    /// A client's or a tester's visits to lawful servers, by id.
    pub(super) twins: Controls<String>,
    /// What a tester made of each clean twin, by id.
    pub(super) on_twins: Controls<String, OnTwin>,
    /// What a client did wrong on each lawful twin, by id.
    pub(super) mistakes: Controls<String, Vec<Mistake>>,
}

/// A run's visit to each control's server. It is made when a scenario first needs it.
pub(super) struct Controls<Name = Control, Kept = Visit>(
    Mutex<BTreeMap<Name, Arc<OnceCell<Kept>>>>,
);

impl<Name, Kept> Default for Controls<Name, Kept> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Name: Ord, Kept> Controls<Name, Kept> {
    pub(super) fn cell(&self, control: Name) -> Arc<OnceCell<Kept>> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        cells.entry(control).or_default().clone()
    }
}

impl Examiner {
    pub(super) async fn inquire(
        &self,
        scenario: &Scenario,
        job: &mut Job,
    ) -> Result<(ScenarioResult, Grounds)> {
        let twin = self.try_twin(scenario).await?;
        let on_twin = self.try_clean_twin(scenario).await?;
        let visit = Visit {
            twin,
            on_twin: on_twin.clone(),
            ..self.first_visit(scenario, job).await?
        };
        let (mut result, mut grounds) = self.judged(scenario, self.adapted(visit).await?).await?;

        // A request that arrived after a reply may still have been sent without waiting for it.
        // Holding that reply back tells the two apart: only a request that waited comes after it.
        let doubted: Vec<_> = result
            .failures
            .iter()
            .filter_map(|it| it.presumes)
            .collect();
        if !doubted.is_empty() {
            job.resume().await?;
            let visit = Visit {
                twin,
                on_twin,
                ..self.visit_scenario(scenario, &doubted, job).await?
            };
            if has_waited(&visit, &doubted) {
                (result, grounds) = self.judged(scenario, self.adapted(visit).await?).await?;
            }
        }

        if !grounds.controls.is_empty() && !grounds.is_silent {
            let mut visit = grounds.visit;
            for control in grounds.controls {
                let healthy = self.control(control).await?;
                visit
                    .controls
                    .insert(control, control.is_shown_by(&Trail::new(&healthy)?));
            }
            (result, grounds) = self.judged(scenario, visit).await?;
        }
        result.on_twin = self.also_on_twin(scenario, &result, &grounds.visit).await?;
        Ok((result, grounds))
    }

    /// Fails if the probe cannot reach a healthy server.
    pub async fn preflight(&self) -> Result<()> {
        if self.terms.is_for_a_client() {
            return self.preflight_client().await;
        }
        let healthy = self.control(Control::Handshake).await?;
        diagnose(&self.lab, self.terms.noun(), &healthy)
            .map_or(Ok(()), |diagnosis| bail!(diagnosis))
    }

    /// Fails if the report cannot be read on a healthy server. `repeat` shows one scenario in full.
    pub(super) async fn check_its_report(&self, repeat: &str) -> Result<()> {
        self.preflight().await?;
        let healthy = self
            .adapted(self.control(Control::Handshake).await?)
            .await?;
        unreadable::diagnose(self, &healthy, repeat).map_or(Ok(()), |diagnosis| bail!(diagnosis))
    }

    /// Fails if the program has been seen to speak no MCP, and no rule in force would say so.
    pub fn check_that_it_speaks_mcp(&self) -> Result<()> {
        let cell = self.shared.controls.cell(Control::Handshake);
        let is_mute = |healthy: &Visit| !healthy.record.reached.contains(&Event::Handshake);
        if cell.get().is_some_and(is_mute) && !self.terms.rules().contains(&Rule::StepsInitialize) {
            bail!(
                "the program sends neither initialize nor server/discover to a healthy server, so it can pass nothing. Give the command that makes it connect to {{url}} over MCP"
            );
        }
        Ok(())
    }

    async fn control(&self, control: Control) -> Result<Visit> {
        let visit = async || {
            let server = match self.terms.is_for_a_tester() {
                true => control.server().for_a_tester(),
                false => control.server(),
            };
            self.visit("control", &server, Vec::new(), &[], &mut Job::default())
                .await
        };
        self.shared
            .controls
            .cell(control)
            .get_or_try_init(visit)
            .await
            .cloned()
    }

    pub(super) async fn visit_scenario(
        &self,
        scenario: &Scenario,
        held: &[Event],
        job: &mut Job,
    ) -> Result<Visit> {
        let variables = for_a_tester(&scenario.expectation);
        self.visit(&scenario.id, &scenario.config, variables, held, job)
            .await
    }

    /// The first reply that amounts to each of `held` is held back for as long as is fair.
    async fn visit(
        &self,
        id: &str,
        config: &Config,
        variables: Vec<Variable>,
        held: &[Event],
        job: &mut Job,
    ) -> Result<Visit> {
        let plan = Plan {
            id,
            command: &self.probe,
            domain: PROVEN_DOMAIN,
            streams: Streams::Captured,
            deadline: Some(self.terms.deadline),
            refuses_connections: config.refuses_connections(),
        };
        let hold = (self.lab.reply_timeout() * 2 / 3)
            .min(self.terms.deadline / 4)
            .min(LONGEST_HOLD);
        let stage = self.lab.stage(plan, |setting| {
            let setting = setting
                .clone()
                .with_seed(scenario_seed(self.seed(), id))
                .holding_first(held, hold);
            match self.terms.is_for_a_client() {
                // No rule for clients asks what was in flight beside a block or a demand.
                true => Servers::new(config, &setting.with_hold(Duration::ZERO)),
                false => Servers::new(config, &setting),
            }
        });
        let mut stage = stage.await?;
        stage.variables = variables;
        let servers = stage.servers.clone();
        let stop = stage.stop.clone();
        let watch = async {
            if config.is_for_a_client() {
                twins::watch(&servers, config, job, stop).await;
            } else if config.longest_wait().is_some() || !held.is_empty() {
                while servers.record().request_count == 0 {
                    servers.changed().await;
                }
                job.pause();
            }
            std::future::pending().await
        };
        let visit = tokio::select! {
            visit = stage.run() => visit,
            never = watch => never,
        };
        Ok(Visit {
            clock_tolerance: self.clock_tolerance,
            ..visit.with_context(|| self.probe.program.display().to_string())?
        })
    }

    pub(super) async fn adapted(&self, mut visit: Visit) -> Result<Visit> {
        if let Some(adapter) = &self.adapter {
            let report = adapter
                .adapt(&self.lab, &visit, self.terms.deadline)
                .await?;
            visit.unadapted = Some(std::mem::replace(&mut visit.output, report));
        }
        Ok(visit)
    }

    /// On a thread of its own, so that a heavy report delays neither the servers nor Ctrl-C.
    pub(super) async fn judged(
        &self,
        scenario: &Scenario,
        visit: Visit,
    ) -> Result<(ScenarioResult, Grounds)> {
        let (terms, scenario) = (self.terms.clone(), scenario.clone());
        let work = move || {
            let mut result = ScenarioResult::skipped(&scenario, None);
            let grounds = conclude(&terms, &scenario, visit, &mut result)?;
            Ok((result, grounds))
        };
        tokio::task::spawn_blocking(work).await?
    }
}

/// Whether the program came as far as the held replies, and stayed for them.
fn has_waited(visit: &Visit, held: &[Event]) -> bool {
    let replies = || {
        visit
            .record
            .exchanges
            .iter()
            .flat_map(|exchange| &exchange.reply)
    };
    let has_heard =
        |meanings: &[Meaning]| replies().any(|it| !it.unheard && meanings.contains(&it.meaning));
    held.iter().all(|event| match event {
        Event::Block => has_heard(&[Meaning::Block]),
        Event::Demand => has_heard(&[Meaning::Demand, Meaning::BlockOrDemand]),
        event => visit.record.reached.contains(event),
    })
}
