//! When a request may leave.

use std::fmt::Debug;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::model::options::Pacer;

/// Keeps a least interval between the starts of any two requests.
#[derive(Debug)]
pub struct EvenPace {
    interval: Duration,
    next: Mutex<Instant>,
}

impl EvenPace {
    pub fn new(requests_a_second: u32) -> Self {
        Self {
            interval: Duration::from_secs(1) / requests_a_second.max(1),
            next: Mutex::new(Instant::now()),
        }
    }
}

impl Pacer for EvenPace {
    fn admit<'a>(&'a self, _: &'a Url) -> Pin<Box<dyn Future<Output = bool> + Send + 'a>> {
        let mut next = self.next.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = (*next).max(Instant::now());
        *next = turn + self.interval;
        Box::pin(async move {
            sleep_until(turn).await;
            true
        })
    }
}
