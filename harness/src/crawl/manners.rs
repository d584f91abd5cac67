//! What keeps a crawl a good guest once its visits have begun: the pace at hosts that they share,
//! and the hosts that are left alone.

use std::collections::{HashMap, HashSet};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use coldconnect_probe::Pacer;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::base::urls::public_suffix;

/// What is paced as one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PaceBy {
    Host,
    Domain,
}

impl PaceBy {
    pub fn key(self, host: &str) -> &str {
        let host = host.trim_end_matches('.');
        let tails = host.rmatch_indices('.').map(|(at, _)| &host[at + 1..]);
        // The list's private part names platforms, whose tenants share machines.
        let is_a_registry = |tail: &&str| {
            public_suffix(tail).is_some_and(|suffix| {
                suffix.as_bytes() == tail.as_bytes() && suffix.typ() != Some(psl::Type::Private)
            })
        };
        match self {
            Self::Host => host,
            Self::Domain => { tails }.find(|it| !is_a_registry(it)).unwrap_or(host),
        }
    }
}

#[derive(Debug)]
pub(super) struct Manners {
    by: PaceBy,
    /// Between visits to a host that the list does not name, such as an issuer.
    interval: Duration,
    next_turns: Mutex<HashMap<String, Instant>>,
    left_alone: Mutex<HashSet<String>>,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Manners {
    pub fn new(by: PaceBy, interval: Duration) -> Arc<Self> {
        Arc::new(Self {
            by,
            interval,
            next_turns: Mutex::default(),
            left_alone: Mutex::default(),
        })
    }

    pub fn leaves_alone(&self, key: &str) -> bool {
        locked(&self.left_alone).contains(key)
    }

    /// The pacer of one visit, which has had its turn at `host`.
    pub fn for_a_visit(self: &Arc<Self>, host: &str) -> Arc<Guest> {
        Arc::new(Guest {
            entered: Mutex::new(vec![self.by.key(host).to_owned()]),
            kept_from: Mutex::default(),
            manners: self.clone(),
        })
    }

    fn take_a_turn(&self, key: &str) -> Instant {
        let (mut turns, now) = (locked(&self.next_turns), Instant::now());
        let turn = turns.get(key).map_or(now, |next| now.max(*next));
        turns.insert(key.to_owned(), turn + self.interval);
        turn
    }
}

#[derive(Debug)]
pub(super) struct Guest {
    manners: Arc<Manners>,
    entered: Mutex<Vec<String>>,
    kept_from: Mutex<Option<String>>,
}

impl Guest {
    /// The host that it was not let in to. Its report is then not what a single probe would give.
    pub fn kept_from(&self) -> Option<String> {
        locked(&self.kept_from).clone()
    }

    fn key<'a>(&self, url: &'a Url) -> &'a str {
        self.manners.by.key(url.host_str().unwrap_or_default())
    }
}

impl Pacer for Guest {
    fn admit<'a>(&'a self, url: &'a Url) -> Pin<Box<dyn Future<Output = bool> + Send + 'a>> {
        Box::pin(async move {
            let key = self.key(url);
            let is_shut = || self.kept_from().is_some() || self.manners.leaves_alone(key);
            if !is_shut() && !locked(&self.entered).iter().any(|it| it == key) {
                locked(&self.entered).push(key.to_owned());
                sleep_until(self.manners.take_a_turn(key)).await;
            }
            // The limit may have been met during the wait.
            if is_shut() {
                locked(&self.kept_from).get_or_insert(key.to_owned());
                return false;
            }
            true
        })
    }

    fn blocked(&self, url: &Url) {
        locked(&self.manners.left_alone).insert(self.key(url).to_owned());
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("mcp.acme.example.com.", "example.com")]
    #[case("a.b.shop.co.uk", "shop.co.uk")]
    #[case("tenant.vercel.app", "vercel.app")]
    #[case("mcp.tenant.workers.dev", "workers.dev")]
    #[case("example.org", "example.org")]
    #[case("localhost", "localhost")]
    fn the_gentler_pace_is_by_domain(#[case] host: &str, #[case] domain: &str) {
        assert_eq!(PaceBy::Domain.key(host), domain);
        assert_eq!(PaceBy::Host.key(host), host.trim_end_matches('.'));
    }

    fn at(host: &str) -> Url {
        format!("https://{host}/").parse().unwrap()
    }

    #[tokio::test]
    async fn visits_take_turns_at_a_shared_issuer_and_nowhere_else() {
        let manners = Manners::new(PaceBy::Host, Duration::from_secs(3600));
        let [first, second] = ["a.test", "b.test"].map(|host| manners.for_a_visit(host));
        assert!(first.admit(&at("login.test")).await);
        assert_eq!(first.admit(&at("login.test")).now_or_never(), Some(true));
        assert_eq!(second.admit(&at("b.test")).now_or_never(), Some(true));
        assert!(second.admit(&at("other.test")).await);
        let issuer = at("login.test");
        let wait = tokio::time::timeout(Duration::from_millis(20), second.admit(&issuer));
        assert!(wait.await.is_err());
    }

    #[tokio::test]
    async fn a_visit_that_is_kept_from_one_host_sends_nothing_more() {
        let manners = Manners::new(PaceBy::Host, Duration::ZERO);
        let [first, second] = ["a.test", "b.test"].map(|host| manners.for_a_visit(host));
        first.blocked(&at("login.test"));
        assert!(second.admit(&at("b.test")).await);
        assert!(!second.admit(&at("login.test")).await);
        assert!(!second.admit(&at("b.test")).await);
        assert_eq!(second.kept_from().as_deref(), Some("login.test"));
        assert_eq!(first.kept_from(), None);
    }
}
