//! Runs many scenarios at once, and stops early for a probe that reaches none of them, or
//! whose report can never be read.

use std::sync::Arc;

use anyhow::{Result, bail};
use coldconnect_scenarios::Scenario;
use coldconnect_servers::Event;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;

use super::diagnosis::diagnose;
use super::{Examined, Examiner};
use crate::judge::rule::Rule;

/// This many visits without a request, and none with one, mean that the probe cannot connect.
const SILENT_VISITS: usize = 4;
/// After this many outputs that are no report, and none that is, a healthy server is tried.
const UNREADABLE_REPORTS: usize = 4;
/// Scenarios that only wait hold no job, but they do hold a process.
const MOST_WAITING: usize = 64;

/// One of the places among which programs take turns. The default waits for none.
#[derive(Default)]
pub(crate) struct Job {
    slot: Option<OwnedSemaphorePermit>,
    slots: Option<Arc<Semaphore>>,
}

impl Job {
    /// Lets another program start, as this one only waits.
    pub(super) fn pause(&mut self) {
        self.slot = None;
    }

    pub(super) async fn resume(&mut self) -> Result<()> {
        if let Some(slots) = self.slots.clone().filter(|_| self.slot.is_none()) {
            self.slot = Some(slots.acquire_owned().await?);
        }
        Ok(())
    }
}

/// Gives each verdict to `deliver` as it comes. Scenarios start in the order given.
pub(crate) async fn examine_all(
    examiner: &Arc<Examiner>,
    scenarios: impl IntoIterator<Item = Result<Scenario>>,
    deliver: impl FnMut(Examined) -> Result<()>,
) -> Result<()> {
    let visits = (scenarios.into_iter()).map(|scenario| Ok((examiner.clone(), scenario?)));
    examine_each(examiner, visits, deliver).await
}

/// The same, where each visit names the examiner of its trial. A visit is taken from `visits` only
/// when it can start, so what was delivered can end them.
pub(crate) async fn examine_each(
    first: &Examiner,
    mut visits: impl Iterator<Item = Result<(Arc<Examiner>, Scenario)>>,
    mut deliver: impl FnMut(Examined) -> Result<()>,
) -> Result<()> {
    let jobs = first.jobs.min(Semaphore::MAX_PERMITS - MOST_WAITING);
    let most_running = if jobs == 1 { 1 } else { jobs + MOST_WAITING };
    let slots = Arc::new(Semaphore::new(jobs));
    let mut running = JoinSet::new();
    let mut preflight = Preflight {
        has_arrived: !first.stops_if_silent,
        is_readable: !first.stops_if_unreadable,
        held: Vec::new(),
    };
    let mut has_more = true;
    while has_more || !running.is_empty() {
        tokio::select! {
            biased;
            Some(examined) = running.join_next() => preflight.hear(first, examined??).await?.into_iter().try_for_each(&mut deliver)?,
            slot = slots.clone().acquire_owned(), if has_more && running.len() < most_running => {
                let mut job = Job { slot: Some(slot?), slots: Some(slots.clone()) };
                match visits.next().transpose()? {
                    Some((examiner, scenario)) => drop(running.spawn(async move { examiner.examine(&scenario, &mut job).await })),
                    None => has_more = false,
                }
            }
        }
    }
    let held = preflight.end(first).await?;
    held.into_iter().try_for_each(deliver)
}

/// Holds verdicts back until the probe has reached some server, and has printed a report. The
/// scenarios are the preflight, so a probe that works pays nothing for it.
struct Preflight {
    has_arrived: bool,
    is_readable: bool,
    held: Vec<Examined>,
}

fn is_unreadable(examined: &Examined) -> bool {
    (examined.result.broken_rules()).contains(&Rule::ReportSchema)
}

impl Preflight {
    /// The verdicts that may now be shown.
    async fn hear(&mut self, examiner: &Examiner, examined: Examined) -> Result<Vec<Examined>> {
        if let Some(grounds) = &examined.grounds {
            self.has_arrived |= grounds.visit.has_arrived();
            // The report of a visit that ended at the door has too few parts to show much.
            let got_an_answer = [Event::HandshakeCompleted, Event::Demand]
                .iter()
                .any(|event| grounds.visit.record.reached.contains(event));
            self.is_readable |= got_an_answer && !is_unreadable(&examined);
        }
        self.held.push(examined);
        if !self.has_arrived {
            return match self.diagnoses(examiner).nth(SILENT_VISITS - 1) {
                Some(diagnosis) => bail!(diagnosis),
                None => Ok(Vec::new()),
            };
        }
        self.check_reports(examiner, UNREADABLE_REPORTS).await?;
        let is_in_doubt = !self.is_readable && self.held.iter().any(is_unreadable);
        // No verdict waits for long, as --max-failures must get to count it.
        if is_in_doubt && self.held.len() < 2 * UNREADABLE_REPORTS {
            return Ok(Vec::new());
        }
        Ok(std::mem::take(&mut self.held))
    }

    async fn check_reports(&mut self, examiner: &Examiner, enough: usize) -> Result<()> {
        let unreadable = Vec::from_iter(self.held.iter().filter(|it| is_unreadable(it)));
        if !self.is_readable && unreadable.len() >= enough {
            let repeat = &unreadable[0].result.repeat;
            examiner.check_its_report(repeat).await?;
            self.is_readable = true;
        }
        Ok(())
    }

    fn diagnoses(&self, examiner: &Examiner) -> impl Iterator<Item = String> {
        let visits = self.held.iter().flat_map(|examined| &examined.grounds);
        let silent = visits.filter(|grounds| grounds.is_silent);
        silent.filter_map(|grounds| diagnose(&examiner.lab, examiner.terms.noun(), &grounds.visit))
    }

    async fn end(mut self, examiner: &Examiner) -> Result<Vec<Examined>> {
        if !self.has_arrived && self.held.iter().any(|examined| examined.grounds.is_some()) {
            if let Some(diagnosis) = self.diagnoses(examiner).next() {
                bail!(diagnosis);
            }
            examiner.preflight().await?;
        }
        self.check_reports(examiner, 2).await?;
        Ok(self.held)
    }
}
