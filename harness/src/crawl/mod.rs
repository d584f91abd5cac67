//! `coldconnect probe --from`: a visit to every endpoint of a list.

mod control;
mod list;
mod manners;
mod output;
mod queue;
mod visits;

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use coldconnect_golden::Severity;
use coldconnect_probe::Options;
use indicatif::HumanDuration;
use ring::digest::{SHA256, digest};

use self::control::Control;
use self::list::List;
use self::manners::Manners;
pub(crate) use self::manners::PaceBy;
use self::output::CrawlFile;
pub(crate) use self::output::Earlier;
use self::queue::Queue;
use self::visits::{Done, InDoubt, Visits};
use crate::base::console::{note, print_aside};
use crate::base::exit::{FAILED, INTERRUPTED, UNFINISHED};
use crate::base::text::{counted, printable};
use crate::output::crawl_line::{Reason, identity};
use crate::output::files::{Guard, Kind};
use crate::run::selection::Shard;

/// Four for its runtime, and the rest for lookups and connections, of which most visits have one
/// or two. A visit that ran short would call its server unreachable.
const FILES_A_VISIT: u64 = 9;
/// Its own, and one for a lookup.
const THREADS_A_VISIT: u64 = 2;
/// As much as a single probe has on the main thread.
const STACK_BYTES: usize = 8 << 20;
const MOST_BAD_LINES_SHOWN: usize = 10;

pub(crate) struct Settings {
    pub from: PathBuf,
    pub out: PathBuf,
    pub earlier: Earlier,
    pub url_column: Option<String>,
    pub shard: Option<Shard>,
    pub jobs: NonZeroU16,
    pub pace_by: PaceBy,
    pub pace_ms: u32,
    pub issuer_pace_ms: u32,
}

impl Settings {
    /// `options` are those of every visit, but for the URL and the domain.
    pub fn execute(&self, options: &Options, fail_on: Option<Severity>) -> Result<ExitCode> {
        let (from, out) = (&self.from, &self.out);
        let started = Instant::now();
        if out != Path::new("-") {
            Guard::of_inputs([("--from", from.as_path())]).admit("--out", out, Kind::Crawl)?;
        }
        let mut list = self.read_list(from)?;
        let (mut output, reported) = CrawlFile::open(out, self.earlier)?;
        print_aside(&introduction(&list))?;

        let (total, mut done) = (list.endpoints.len(), Done::default());
        let control = Arc::new(Control::default());
        if !reported.is_empty() {
            list.endpoints.retain(|endpoint| {
                let Some(kept) = reported.get(&*identity(&endpoint.url)) else {
                    return true;
                };
                done.gravest = done.gravest.max(kept.gravest);
                if kept.has_answered {
                    control.add(&endpoint.url);
                }
                false
            });
            let (kept, left) = (counted(reported.len(), "report"), list.endpoints.len());
            print_aside(&format!("{kept} kept, {left} to go\n"))?;
        }
        drop(reported);

        let (done, is_interrupted) = self.visit_all(&list, options, &mut output, control, done)?;
        if !is_interrupted {
            output.finish(&[&list.bad_lines[..], &list.unsuited, &done.unvisited].concat())?;
        }
        let made = if output.is_untouched() {
            0
        } else {
            done.reports
        };
        let have = total - list.endpoints.len() + made;
        let way_on = match (output.can_be_resumed(), output.is_untouched()) {
            (true, _) => " The same command with --resume goes on.",
            (_, true) => {
                " The earlier reports were left as they were, so run the same command again."
            }
            _ => "",
        };
        let count = format!("Reports on {have} of {}", counted(total, "endpoint"));
        if is_interrupted {
            print_aside(&format!("Interrupted. {count}.{way_on}\n"))?;
            return Ok(ExitCode::from(INTERRUPTED));
        }
        print_aside(&format!(
            "{count} in {:.1} s.\n",
            started.elapsed().as_secs_f64()
        ))?;
        for (why, words) in [
            (Reason::LeftAlone, "left alone after a rate limit"),
            (Reason::Crashed, "on which the probe crashed"),
            (
                Reason::OurSide,
                "not reached, as this machine's proxy, resolver or network seems to be down",
            ),
        ] {
            let records = Vec::from_iter(done.unvisited.iter().filter(|it| it.unvisited == why));
            if let Some(first) = records.first() {
                let (count, cause) = (counted(records.len(), "endpoint"), printable(&first.cause));
                print_aside(&note(&format!("{count} {words}.{way_on}")))?;
                print_aside(&format!("  {}: {cause}\n", printable(&first.place)))?;
            }
        }
        Ok(ExitCode::from(match fail_on {
            _ if have < total => UNFINISHED,
            Some(threshold) if done.gravest >= Some(threshold) => FAILED,
            _ => 0,
        }))
    }

    fn read_list(&self, from: &Path) -> Result<List> {
        let mut list = List::read(from, self.url_column.as_deref())?;
        if let Some(shard) = self.shard {
            // A published hash, so that every machine and every release splits a list alike.
            list.endpoints.retain(|endpoint| {
                let hash = digest(&SHA256, self.pace_by.key(&endpoint.host).as_bytes());
                shard
                    .holds((hash.as_ref()[..8].iter()).fold(0, |sum, it| sum << 8 | u64::from(*it)))
            });
            list.bad_lines.retain(|_| shard.holds(0));
            list.unsuited.retain(|_| shard.holds(0));
        }
        Ok(list)
    }

    /// Also says whether Ctrl-C cut it short.
    fn visit_all(
        &self,
        list: &List,
        options: &Options,
        output: &mut CrawlFile,
        control: Arc<Control>,
        done: Done,
    ) -> Result<(Done, bool)> {
        let wanted = usize::from(self.jobs.get());
        let runtime = crate::lab::runtime_from(
            tokio::runtime::Builder::new_current_thread()
                .thread_stack_size(STACK_BYTES)
                .max_blocking_threads(wanted),
        )?;
        let jobs = crate::lab::that_fit(wanted, FILES_A_VISIT, THREADS_A_VISIT);
        if jobs < wanted.min(list.endpoints.len()) {
            print_aside(&note(&format!(
                "The limits on open files and threads leave room for {} at once.",
                counted(jobs, "visit")
            )))?;
        }
        let hosts = Vec::from_iter(list.endpoints.iter().map(|it| self.pace_by.key(&it.host)));
        let pace = Duration::from_millis(self.pace_ms.into());
        let queue = Queue::new(&hosts, pace);
        if let Some((endpoint, count)) = queue.largest_host()
            && pace * count as u32 > Duration::from_secs(60)
        {
            print_aside(&note(&format!(
                "{} has {count} of the endpoints, which take about {} at --pace-ms {}.",
                hosts[endpoint],
                HumanDuration(pace * count as u32),
                self.pace_ms
            )))?;
        }
        drop(hosts);
        let mut visits = Visits {
            list,
            queue,
            control,
            in_doubt: InDoubt::default(),
            pace_by: self.pace_by,
            manners: Manners::new(
                self.pace_by,
                Duration::from_millis(self.issuer_pace_ms.into()),
            ),
            options,
            jobs,
            output,
            done,
        };
        // Any other signal may end the process as it would, since that loses nothing either.
        let is_interrupted = runtime.block_on(async {
            tokio::select! {
                biased;
                Ok(()) = tokio::signal::ctrl_c() => Ok(true),
                ended = visits.make() => ended.map(|()| false),
            }
        });
        runtime.shutdown_background();
        Ok((visits.done, is_interrupted?))
    }
}

fn introduction(list: &List) -> String {
    let skipped = &list.skipped;
    let skipped: Vec<_> = [
        (skipped.repeated, "repeated"),
        (skipped.without_a_remote, "with no remote"),
        (skipped.templated, "with a templated URL"),
        (skipped.deleted, "deleted"),
        (skipped.deprecated, "deprecated"),
        (skipped.superseded, "with a later version"),
        (list.unsuited.len(), "declared to need SSE or a header"),
        (skipped.commented_out, "commented out"),
        (list.bad_lines.len(), "bad"),
    ]
    .iter()
    .filter(|(count, _)| *count > 0)
    .map(|(count, words)| format!("{count} {words}"))
    .collect();
    let mut text = counted(list.endpoints.len(), "endpoint");
    if !skipped.is_empty() {
        text += &format!("; skipped: {}", skipped.join(", "));
    }
    text.push('\n');
    for bad in list.bad_lines.iter().take(MOST_BAD_LINES_SHOWN) {
        text += &format!("  {}: {}\n", printable(&bad.place), printable(&bad.cause));
    }
    text.extend(list.remark.as_deref().map(note));
    if list.has_more_pages {
        text +=
            &note("The last page has a nextCursor, so the registry has more servers than these.");
    }
    text
}
