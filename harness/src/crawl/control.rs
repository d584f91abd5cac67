//! Silence counts against a server only beside a control: some host that has answered before must
//! still answer. Otherwise the silence may be that of our own proxy, resolver or network.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use coldconnect_probe::{Options, fetch_guarded};
use url::Url;

use super::manners::{Manners, locked};
use crate::base::runtime::on_one_thread;

/// What any crawler asks for, and the cheapest thing that shows the whole way to be open.
const PATH: &str = "/robots.txt";
const MOST_HOSTS_KEPT: usize = 256;
/// One of them may have gone down itself.
const HOSTS_TRIED: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// Between two requests to one host.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OurSide {
    Works,
    IsDown,
    /// No host has answered yet.
    Unknown,
}

#[derive(Default)]
pub(super) struct Control {
    /// The next to be asked is at the front. Each has the time at which it was last asked.
    hosts: Mutex<VecDeque<(Url, Option<Instant>)>>,
    /// When the latest test began, and what it gave. It is locked throughout a test, so that all
    /// the visits which wait meanwhile share the next one.
    latest: Mutex<Option<(Instant, OurSide)>>,
}

impl Control {
    /// This URL has answered, and has not turned us away.
    pub fn add(&self, url: &str) {
        let Ok(url) = Url::parse(url).and_then(|url| url.join(PATH)) else {
            return;
        };
        let mut hosts = locked(&self.hosts);
        if hosts.iter().all(|(known, _)| *known != url) {
            hosts.push_front((url, None));
            hosts.truncate(MOST_HOSTS_KEPT);
        }
    }

    pub fn has_a_host(&self) -> bool {
        !locked(&self.hosts).is_empty()
    }

    /// Blocks until a test that began after this call has ended.
    pub fn test(&self, visit: &Options, manners: &Arc<Manners>) -> Result<OurSide> {
        let asked = Instant::now();
        let mut latest = locked(&self.latest);
        if let Some((_, side)) = latest.filter(|(began, _)| *began >= asked) {
            return Ok(side);
        }
        let (mut began, mut side) = (asked, OurSide::Unknown);
        let count = locked(&self.hosts).len().min(HOSTS_TRIED);
        for _ in 0..count {
            let Some((url, last_asked)) = locked(&self.hosts).pop_front() else {
                break;
            };
            let host = url.host_str().unwrap_or_default();
            std::thread::sleep(
                last_asked.map_or(Duration::ZERO, |it| INTERVAL.saturating_sub(it.elapsed())),
            );
            began = Instant::now();
            let guest = manners.for_a_visit(host);
            let mut options = visit.clone();
            (options.url, options.domain) = (url.to_string(), None);
            options.timeout = visit.timeout.min(LONGEST_WAIT);
            options.pacer = Some(guest.clone());
            let urls = [options.url.clone()];
            let fetched = on_one_thread(async { Ok(fetch_guarded(&options, &urls).await?) })?;
            let status = (fetched.into_iter()).find_map(|it| Some(it.reply.ok()?.status));
            // A host that is left alone was not asked, and one that objects is not asked again.
            if guest.kept_from().is_some() {
                continue;
            }
            if !matches!(status, Some(403 | 429)) {
                locked(&self.hosts).push_back((url, Some(Instant::now())));
            }
            side = status.map_or(OurSide::IsDown, |_| OurSide::Works);
            if side == OurSide::Works {
                break;
            }
        }
        *latest = Some((began, side));
        Ok(side)
    }
}
