//! A client's or a tester's visits to lawful servers. Each is made once, and serves as its own
//! scenario, as the twin of others, and as the preflight.

use std::time::Duration;

use anyhow::{Context, Result};
use coldconnect_scenarios::{Scenario, Subject, builtin_for_clients, builtin_for_testers};
use coldconnect_servers::{Config, Event, Fate, MOST_TESTER_REQUESTS, Servers};
use tokio_util::sync::CancellationToken;

use super::Examiner;
use super::diagnosis::{Unfit, diagnose_client};
use super::likeness::Mistake;
use super::results::{AlsoOnTwin, ScenarioResult};
use super::schedule::Job;
use crate::evidence::Visit;
use crate::evidence::claims::OnTwin;
use crate::evidence::trail::Trail;
use crate::judge::{has_completed, most_requests};

const OPEN: &str = "client/lawful/open";
const OAUTH: &str = "client/lawful/oauth";
const KEY: &str = "client/lawful/key";
const PRE_REGISTERED: &str = "client/lawful/pre-registered";

/// A client that has sent nothing for this long is waiting, as for a callback that will not come.
const QUIET: Duration = Duration::from_secs(2);

impl Examiner {
    /// Whether the client completes the scenario's twin, if it has one.
    pub(super) async fn try_twin(&self, scenario: &Scenario) -> Result<Option<bool>> {
        if !scenario.subject.is_a_client() {
            return Ok(None);
        }
        // A client that varies may stumble in a later trial, which must not end the run.
        if self.trial == 0 {
            self.preflight_client().await?;
        }
        match &scenario.expectation.twin {
            Some(twin) => Ok(Some(self.try_lawful(twin).await?.0)),
            None => Ok(None),
        }
    }

    /// Which of a client's failures on a faulty server it also has on the lawful twin.
    pub(super) async fn also_on_twin(
        &self,
        scenario: &Scenario,
        result: &ScenarioResult,
        visit: &Visit,
    ) -> Result<Option<AlsoOnTwin>> {
        let is_an_attack = scenario.subject.is_a_client() && !scenario.expectation.lawful;
        let twin = scenario.expectation.twin.as_ref();
        let Some(id) = twin.filter(|_| is_an_attack && !result.failures.is_empty()) else {
            return Ok(None);
        };
        let mistakes = |result: &ScenarioResult, visit: &Visit| {
            let trail = Trail::new(visit)?;
            let mistakes = result.failures.iter().map(|it| Mistake::of(it, &trail));
            anyhow::Ok(Vec::from_iter(mistakes))
        };
        let here = mistakes(result, visit)?;
        let judge = async || {
            let twin = builtin_for_clients(id).with_context(|| format!("no scenario {id}"))??;
            let visit = self.first_visit(&twin, &mut Job::default()).await?;
            let (result, grounds) = self.judged(&twin, visit).await?;
            mistakes(&result, &grounds.visit)
        };
        let cell = self.shared.mistakes.cell(id.clone());
        let there = cell.get_or_try_init(judge).await?;
        let is_repeated = |place: &usize| there.iter().any(|it| here[*place].repeats(it));
        Ok((!there.is_empty()).then(|| AlsoOnTwin {
            id: id.clone(),
            failures: (0..here.len()).filter(is_repeated).collect(),
        }))
    }

    /// What the tester makes of the scenario's clean twin, if it has one.
    pub(super) async fn try_clean_twin(&self, scenario: &Scenario) -> Result<Option<OnTwin>> {
        let (Subject::Tester, Some(id)) = (scenario.subject, &scenario.expectation.twin) else {
            return Ok(None);
        };
        let read = async || {
            let twin = builtin_for_testers(id).with_context(|| format!("no scenario {id}"))??;
            let visit = self.first_visit(&twin, &mut Job::default()).await?;
            anyhow::Ok(OnTwin::read(
                &self.adapted(visit).await?,
                self.terms.report,
            )?)
        };
        let cell = self.shared.on_twins.cell(id.clone());
        Ok(Some(cell.get_or_try_init(read).await?.clone()))
    }

    /// The scenario's own visit, which has already been made if it is another's twin.
    pub(super) async fn first_visit(&self, scenario: &Scenario, job: &mut Job) -> Result<Visit> {
        let visit = self.visit_scenario(scenario, &[], job);
        if !scenario.expectation.lawful {
            return visit.await;
        }
        let cell = self.shared.twins.cell(scenario.id.clone());
        cell.get_or_try_init(|| visit).await.cloned()
    }

    async fn try_lawful(&self, id: &str) -> Result<(bool, Visit)> {
        let scenario = builtin_for_clients(id).with_context(|| format!("no scenario {id}"))??;
        let visit = self.first_visit(&scenario, &mut Job::default()).await?;
        Ok((has_completed(&scenario, &Trail::new(&visit)?), visit))
    }

    /// Fails with one diagnosis where every scenario would fail or be skipped for one cause. A
    /// client is free to have no OAuth, but one that starts a sign-in is meant to finish it.
    pub(super) async fn preflight_client(&self) -> Result<()> {
        let (has_signed_in, mut telling) = self.try_lawful(OAUTH).await?;
        if has_signed_in {
            return Ok(());
        }
        let record = &telling.record;
        let has_tried = record.reached.contains(&Event::IssuerDocument)
            || (record.connections.iter()).any(|it| it.fate == Fate::TlsFailed);
        let other_ways: &[&str] = match has_tried {
            _ if !telling.has_arrived() => &[],
            true => &[PRE_REGISTERED],
            false => &[KEY, PRE_REGISTERED, OPEN],
        };
        let mut id = OAUTH;
        for other in other_ways {
            match self.try_lawful(other).await? {
                (true, _) => return Ok(()),
                (false, visit) if !has_tried => (id, telling) = (other, visit),
                (false, _) => {}
            }
        }
        Err(Unfit(diagnose_client(&self.lab, id, &telling)?).into())
    }
}

/// Frees the job of a client or a tester that only waits, and stops one that is past every limit.
pub(super) async fn watch(
    servers: &Servers,
    config: &Config,
    job: &mut Job,
    stop: CancellationToken,
) {
    let most = match config.is_for_a_tester() {
        true => MOST_TESTER_REQUESTS as u64,
        false => most_requests(config),
    };
    while servers.request_count() <= most {
        let is_quiet = tokio::time::timeout(QUIET, servers.changed())
            .await
            .is_err();
        if is_quiet && servers.request_count() > 0 {
            job.pause();
        }
    }
    stop.cancel();
}
