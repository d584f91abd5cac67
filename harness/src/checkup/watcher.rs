//! What a user sees while a check runs: its progress, and the page at which to sign in.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use coldconnect_probe::check::Event;

use crate::base::browser;
use crate::base::console::{note, print_aside};
use crate::base::environment::setting;
use crate::base::progress::Progress;
use crate::base::text::{clipped, printable};

/// Where there is no bar, as in CI. A short check prints no line.
const SECONDS_BETWEEN_LINES: u64 = 5;

pub(super) struct Watcher {
    progress: Progress,
    started: Instant,
    /// The number of the last interval that has its line.
    told: AtomicU64,
}

impl Watcher {
    pub fn new() -> Self {
        Self {
            progress: Progress::of_steps("connecting"),
            started: Instant::now(),
            told: AtomicU64::new(0),
        }
    }

    pub fn tell(&self, event: Event) {
        match event {
            Event::Progress { step, done, total } => {
                let step = printable(&clipped(step, 100)).into_owned();
                self.progress.reach(done, total, &step);
                let interval = self.started.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
                if !self.progress.has_bar()
                    && self.told.swap(interval, Ordering::Relaxed) < interval
                {
                    self.say(&format!("{done}/{total} {step}\n"));
                }
            }
            Event::Waiting { tool } => {
                self.say(&format!("{} has not answered yet.\n", printable(tool)));
            }
            Event::Notice { text } => self.say(&note(&printable(text))),
            Event::Approve { url } => {
                self.progress.reach(0, 1, "waiting for you to sign in");
                let shown = printable(url);
                self.say(&format!(
                    "Sign in with your browser. If it does not open, go to:\n\n  {shown}\n\n"
                ));
                if let Err(error) = open_browser(url) {
                    self.say(&note(&format!("Cannot open a browser: {error}")));
                }
            }
            _ => {}
        }
    }

    pub fn finish(&self) {
        self.progress.finish();
    }

    fn say(&self, text: &str) {
        // The check goes on without standard error, as its report may still be written.
        let _ = self.progress.around(|| print_aside(text));
    }
}

/// Does not wait, as the browser may not end before the check has answered its redirect.
fn open_browser(url: &str) -> io::Result<()> {
    match setting("BROWSER") {
        Some(named) => browser::start_detached(&mut browser::command(&named, url)),
        None => open::that_detached(url),
    }
}
