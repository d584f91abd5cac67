//! Makes the visits, many at once, and writes each report as it comes.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use coldconnect_golden::Severity;
use coldconnect_probe::secrets::distinct_url;
use coldconnect_probe::{Options, masked, probe_in_detail};
use tokio::sync::oneshot;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};

use super::line::{Unvisited, Why};
use super::list::{Endpoint, List};
use super::manners::{Manners, PaceBy};
use super::output::{Output, line_of};
use super::queue::{Queue, Turn};
use crate::base::progress::Progress;
use crate::commands::on_one_thread;

/// Where there is no bar, as in a job's log, a line takes its place this often.
const LINE_EVERY: Duration = Duration::from_secs(30);

pub(super) struct Visits<'a> {
    pub list: &'a List,
    pub queue: Queue,
    pub pace_by: PaceBy,
    pub manners: Arc<Manners>,
    /// What every visit has in common.
    pub options: &'a Options,
    pub jobs: usize,
    pub output: &'a mut Output,
    pub done: Done,
}

#[derive(Default)]
pub(super) struct Done {
    pub reports: usize,
    pub gravest: Option<Severity>,
    pub unvisited: Vec<Unvisited>,
}

enum Ending {
    Report(String, Option<Severity>),
    KeptFrom(String),
}

impl Visits<'_> {
    /// Dropping it loses nothing but the visits that are under way.
    pub async fn make(&mut self) -> Result<()> {
        let total = self.list.endpoints.len();
        let progress = Progress::new(total).printing_with(crate::base::console::print_aside);
        let (started, mut told) = (Instant::now(), Instant::now());
        let (mut open, mut turns) = (JoinSet::new(), HashMap::new());
        let mut shown = 0;
        loop {
            if open.len() < self.jobs
                && let Some(turn) = self.queue.take(Instant::now())
            {
                let (starting, has_started) = oneshot::channel();
                let visit = self.visit(&self.list.endpoints[turn.endpoint], starting);
                turns.insert(open.spawn_blocking(visit).id(), turn);
                // A busy machine thus takes on fewer visits, and its delays are not put down to
                // the servers.
                let _ = has_started.await;
            }
            let next_turn =
                (self.queue.next_turn(Instant::now())).filter(|_| open.len() < self.jobs);
            let until_then = async {
                if let Some(turn) = next_turn.filter(|turn| *turn > Instant::now()) {
                    sleep_until(turn).await;
                }
            };
            tokio::select! {
                biased;
                Some(ended) = open.join_next_with_id() => {
                    let id = ended.as_ref().map_or_else(JoinError::id, |(id, _)| *id);
                    let turn = turns.remove(&id).expect("each task has its turn");
                    self.record(turn, ended.map(|(_, ending)| ending))?;
                }
                () = until_then, if next_turn.is_some() => {}
                else => return Ok(()),
            }
            while shown < self.done.reports + self.done.unvisited.len() {
                shown += 1;
                let line = (!progress.has_bar() && told.elapsed() >= LINE_EVERY).then(|| {
                    told = Instant::now();
                    let left = (started.elapsed()).mul_f64((total - shown) as f64 / shown as f64);
                    format!(
                        "{shown}/{total}, about {} left",
                        indicatif::HumanDuration(left)
                    )
                });
                progress.advance(line.as_deref())?;
            }
        }
    }

    /// A visit has a thread of its own, so that judging a huge list of tools cannot make another
    /// server look slow. It drops `starting` when it first has to wait.
    fn visit(
        &self,
        endpoint: &Endpoint,
        starting: oneshot::Sender<()>,
    ) -> impl FnOnce() -> Result<Ending> + use<> {
        let guest = self.manners.for_a_visit(&endpoint.host);
        let mut options = self.options.clone();
        options.url.clone_from(&endpoint.url);
        options.domain.clone_from(&endpoint.domain);
        options.pacer = Some(guest.clone());
        move || {
            let (mut visit, mut starting) = (pin!(probe_in_detail(&options)), Some(starting));
            let report = on_one_thread(poll_fn(|context| {
                let polled = visit.as_mut().poll(context);
                starting.take();
                polled.map_err(Into::into)
            }))?;
            Ok(match guest.kept_from() {
                Some(host) => Ending::KeptFrom(host),
                None => Ending::Report(line_of(&report)?, report.gravest()),
            })
        }
    }

    fn record(&mut self, turn: Turn, ending: Result<Result<Ending>, JoinError>) -> Result<()> {
        match ending {
            Ok(Ok(Ending::Report(line, gravest))) => {
                self.output.append(&line)?;
                self.done.reports += 1;
                self.done.gravest = self.done.gravest.max(gravest);
            }
            Ok(Ok(Ending::KeptFrom(host))) => self.leave_alone(turn.endpoint, &host),
            // The set-up is unusable, and would be for every other visit too.
            Ok(Err(error)) => return Err(error),
            Err(panic) => self.go_without(turn.endpoint, Why::Crashed, panic.to_string()),
        }
        self.queue.end(turn);
        let host = self.pace_by.key(&self.list.endpoints[turn.endpoint].host);
        if self.manners.leaves_alone(host) {
            for endpoint in self.queue.leave(turn) {
                self.leave_alone(endpoint, host);
            }
        }
        Ok(())
    }

    fn leave_alone(&mut self, endpoint: usize, host: &str) {
        let cause = format!("{host} answered another visit with a rate limit");
        self.go_without(endpoint, Why::LeftAlone, cause);
    }

    fn go_without(&mut self, endpoint: usize, why: Why, cause: String) {
        let endpoint = &self.list.endpoints[endpoint];
        self.done.unvisited.push(Unvisited {
            unvisited: why,
            place: self.list.place(endpoint.number),
            url: Some(distinct_url(&endpoint.url)),
            cause: masked(&cause).into_owned(),
        });
    }
}
