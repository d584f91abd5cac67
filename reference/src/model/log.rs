//! The record of a visit: each request, each error, and what was seen on the way.

use coldconnect_golden::{ErrorEntry, Evidence, RequestEntry};

use super::secrets::masked;
use super::seen::Seen;
use super::text::shown;

const MAX_ERROR_CHARS: usize = 1_000;

#[derive(Default)]
pub struct Log {
    pub requests: Vec<RequestEntry>,
    pub errors: Vec<ErrorEntry>,
    /// One for each of `requests`.
    pub exchanges: Vec<Evidence>,
    /// The place of the request whose reply was read last.
    latest: Option<usize>,
    /// Not yet reviewed, each with the request that showed it.
    seen: Vec<(Option<usize>, Seen)>,
}

impl Log {
    pub fn add(&mut self, mut request: RequestEntry, mut evidence: Evidence) -> usize {
        request.url = masked(&request.url).into_owned();
        evidence.request = self.requests.len();
        self.latest = Some(evidence.request);
        self.requests.push(request);
        self.exchanges.push(evidence);
        self.requests.len() - 1
    }

    /// Adds its reply to the request at this place.
    pub fn answer(&mut self, request: usize, reply: Evidence) {
        self.requests[request].status = reply.status;
        let it = &mut self.exchanges[request];
        (it.status, it.headers, it.body) = (reply.status, reply.headers, reply.body);
    }

    /// Makes an earlier request the latest, as more of its reply has come.
    pub fn return_to(&mut self, request: usize) {
        self.latest = Some(request);
    }

    pub fn latest(&self) -> Option<usize> {
        self.latest
    }

    /// Records an error of the latest request, at that request's time.
    pub fn error(&mut self, text: impl AsRef<str>) {
        self.errors.push(ErrorEntry {
            time: self.latest.and_then(|it| self.requests[it].time.clone()),
            text: shown(text.as_ref(), MAX_ERROR_CHARS),
        });
    }

    /// Record something about the latest request.
    pub fn see(&mut self, seen: impl Into<Seen>) {
        self.seen.push((self.latest, seen.into()));
    }

    pub fn see_at(&mut self, request: usize, seen: impl Into<Seen>) {
        self.seen.push((Some(request), seen.into()));
    }

    pub fn take_seen(&mut self) -> Vec<(Option<usize>, Seen)> {
        std::mem::take(&mut self.seen)
    }
}
