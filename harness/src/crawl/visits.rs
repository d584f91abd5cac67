//! Makes the visits, many at once, and writes each report as it comes.

use std::collections::{HashMap, HashSet};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use coldconnect_golden::{Code, Report, Severity};
use coldconnect_probe::secrets::distinct_url;
use coldconnect_probe::{Options, masked, probe};
use tokio::sync::oneshot;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};

use super::control::{Control, OurSide};
use super::list::{Endpoint, List};
use super::manners::{Manners, PaceBy};
use super::output::{CrawlFile, line_of};
use super::queue::{Queue, Turn};
use crate::base::progress::Progress;
use crate::base::runtime::on_one_thread;
use crate::output::crawl_line::{Reason, Unvisited, is_about_our_side};

/// Where there is no bar, as in a job's log, a line takes its place this often.
const LINE_EVERY: Duration = Duration::from_secs(30);
/// If this many hosts are silent and none answers, we are the likelier cause.
const TOO_MANY_SILENT_HOSTS: usize = 5;

pub(super) struct Visits<'a> {
    pub list: &'a List,
    pub queue: Queue,
    pub control: Arc<Control>,
    pub in_doubt: InDoubt,
    pub pace_by: PaceBy,
    pub manners: Arc<Manners>,
    /// What every visit has in common.
    pub options: &'a Options,
    pub jobs: usize,
    pub output: &'a mut CrawlFile,
    pub done: Done,
}

#[derive(Default)]
pub(super) struct Done {
    pub reports: usize,
    pub gravest: Option<Severity>,
    pub unvisited: Vec<Unvisited>,
}

/// The visits that ended without any reply, before any host had answered.
#[derive(Default)]
pub(super) struct InDoubt {
    /// Each endpoint, with why it has no report.
    causes: Vec<(usize, String)>,
    /// Only while there are too few silent hosts to suspect our side.
    reports: Vec<Written>,
    silent_hosts: HashSet<String>,
}

struct Written {
    line: String,
    gravest: Option<Severity>,
}

enum Ending {
    Report(Written),
    /// It sent nothing, so it needs no control and is none.
    Unsent(Written),
    /// With the error.
    Silent(Written, String),
    Unvisited(Reason, String),
}

impl Visits<'_> {
    /// Dropping it loses nothing but the visits that are under way or in doubt.
    pub async fn make(&mut self) -> Result<()> {
        self.empty_the_queue(self.list.endpoints.len()).await?;
        if self.control.has_a_host() && !self.in_doubt.causes.is_empty() {
            // Our side works now, and may not have then.
            let again = Vec::from_iter(
                std::mem::take(&mut self.in_doubt)
                    .causes
                    .iter()
                    .map(|it| it.0),
            );
            let host = |it: &usize| self.pace_by.key(&self.list.endpoints[*it].host);
            self.queue = self
                .queue
                .again(&again, &Vec::from_iter(again.iter().map(host)));
            self.empty_the_queue(again.len()).await?;
        }
        let doubt = std::mem::take(&mut self.in_doubt);
        // A proxy answers alike whether the server is down or its own way out is.
        let is_proxied = (doubt.causes.iter()).any(|(endpoint, _)| {
            coldconnect_probe::is_proxied(&self.list.endpoints[*endpoint].url)
        });
        if doubt.silent_hosts.len() < TOO_MANY_SILENT_HOSTS && !is_proxied {
            doubt.reports.iter().try_for_each(|it| self.write(it))?;
        } else {
            for (endpoint, error) in doubt.causes {
                let cause = format!("{error}; no other host answered either");
                self.go_without(endpoint, Reason::OurSide, cause);
            }
        }
        Ok(())
    }

    async fn empty_the_queue(&mut self, total: usize) -> Result<()> {
        let progress = Progress::new(total).printing_with(crate::base::console::print_aside);
        let (started, mut told) = (Instant::now(), Instant::now());
        let (mut open, mut turns) = (JoinSet::new(), HashMap::new());
        let (before, mut shown) = (self.ended(), 0);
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
            while before + shown < self.ended() {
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

    fn ended(&self) -> usize {
        self.done.reports + self.done.unvisited.len() + self.in_doubt.causes.len()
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
        let (control, manners) = (self.control.clone(), self.manners.clone());
        move || {
            let (mut visit, mut starting) = (pin!(probe(&options)), Some(starting));
            let report = on_one_thread(poll_fn(|context| {
                let polled = visit.as_mut().poll(context);
                starting.take();
                polled.map_err(Into::into)
            }))?;
            match guest.kept_from() {
                Some(host) => Ok(Ending::Unvisited(Reason::LeftAlone, left_alone(&host))),
                None => Ending::of(&report, &control, || control.test(&options, &manners)),
            }
        }
    }

    fn record(&mut self, turn: Turn, ending: Result<Result<Ending>, JoinError>) -> Result<()> {
        match ending {
            Ok(Ok(Ending::Report(report))) => {
                self.output.begin()?;
                self.write(&report)?;
            }
            Ok(Ok(Ending::Unsent(report))) => self.write(&report)?,
            Ok(Ok(Ending::Silent(report, error))) => {
                let doubt = &mut self.in_doubt;
                doubt.causes.push((turn.endpoint, error));
                if doubt.silent_hosts.len() < TOO_MANY_SILENT_HOSTS {
                    (doubt.silent_hosts).insert(self.list.endpoints[turn.endpoint].host.clone());
                    doubt.reports.push(report);
                }
            }
            Ok(Ok(Ending::Unvisited(why, cause))) => self.go_without(turn.endpoint, why, cause),
            // The set-up is unusable, and would be for every other visit too.
            Ok(Err(error)) => return Err(error),
            Err(panic) => self.go_without(turn.endpoint, Reason::Crashed, panic.to_string()),
        }
        self.queue.end(turn);
        let host = self.pace_by.key(&self.list.endpoints[turn.endpoint].host);
        if self.manners.leaves_alone(host) {
            for endpoint in self.queue.leave(turn) {
                self.go_without(endpoint, Reason::LeftAlone, left_alone(host));
            }
        }
        Ok(())
    }

    fn write(&mut self, report: &Written) -> Result<()> {
        self.output.append(&report.line)?;
        self.done.reports += 1;
        self.done.gravest = self.done.gravest.max(report.gravest);
        Ok(())
    }

    fn go_without(&mut self, endpoint: usize, why: Reason, cause: String) {
        let endpoint = &self.list.endpoints[endpoint];
        self.done.unvisited.push(Unvisited {
            unvisited: why,
            place: self.list.place(endpoint.number),
            url: Some(distinct_url(&endpoint.url)),
            cause: masked(&cause).into_owned(),
        });
    }
}

fn left_alone(host: &str) -> String {
    format!("{host} answered another visit with a rate limit")
}

impl Ending {
    fn of(
        report: &Report,
        control: &Control,
        test_our_side: impl FnOnce() -> Result<OurSide>,
    ) -> Result<Self> {
        if let Some(ours) = (report.findings.iter()).find(|it| is_about_our_side(&it.code)) {
            return Ok(Self::Unvisited(
                Reason::OurSide,
                ours.note.clone().unwrap_or_default(),
            ));
        }
        let written = Written {
            line: line_of(report)?,
            gravest: report.gravest(),
        };
        let has = |code: Code| report.findings.iter().any(|it| it.code == code.as_str());
        let answered = report.requests.iter().find(|it| it.status.is_some());
        if let Some(request) = answered.filter(|_| !has(Code::BotBlock) && !has(Code::RateLimited))
        {
            control.add(&request.url);
        }
        // A reply that has begun may stall too.
        let met_silence =
            report.requests.iter().any(|it| it.status.is_none()) || has(Code::Timeout);
        if report.requests.is_empty() {
            return Ok(Self::Unsent(written));
        } else if !met_silence {
            return Ok(Self::Report(written));
        }
        let error = report.errors.last().map_or("no reply", |it| &it.text);
        Ok(match test_our_side()? {
            OurSide::Unknown if answered.is_none() => Self::Silent(written, error.to_owned()),
            OurSide::Unknown | OurSide::Works => Self::Report(written),
            OurSide::IsDown => {
                let cause = format!("{error}; hosts that had answered were silent too");
                Self::Unvisited(Reason::OurSide, cause)
            }
        })
    }
}
