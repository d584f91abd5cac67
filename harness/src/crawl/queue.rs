//! Which endpoint is visited next. A host that must wait takes up no job meanwhile.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::time::Duration;

use tokio::time::Instant;

/// A second visit may start beside a slow one, and no third.
const MOST_AT_A_HOST: u8 = 2;

pub(super) struct Queue {
    /// The endpoints' numbers, with those of one host together.
    order: Vec<usize>,
    /// The largest first, as they take the longest. Equals are shuffled, since neighbours in a list
    /// often share a platform or an issuer.
    hosts: Vec<Host>,
    /// How many hosts have had a first visit.
    begun: usize,
    /// Those among them that have room and more to visit, by the time of their next turn.
    turns: BinaryHeap<Reverse<(Instant, usize)>>,
    interval: Duration,
}

struct Host {
    /// A part of `order`.
    waiting: Range<usize>,
    open: u8,
    next_turn: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Turn {
    pub endpoint: usize,
    host: usize,
}

impl Queue {
    /// `keys` has each endpoint's host. Visits to one host start at least `interval` apart.
    pub fn new(keys: &[&str], interval: Duration) -> Self {
        let mut order = Vec::from_iter(0..keys.len());
        order.sort_by_key(|endpoint| keys[*endpoint]);
        let mut end = 0;
        let host = |same: &[usize]| {
            end += same.len();
            Host {
                waiting: end - same.len()..end,
                open: 0,
                next_turn: None,
            }
        };
        let mut hosts = Vec::from_iter(order.chunk_by(|a, b| keys[*a] == keys[*b]).map(host));
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        hosts.sort_by_cached_key(|Host { waiting, .. }| {
            (
                Reverse(waiting.len()),
                hasher.hash_one(keys[order[waiting.start]]),
            )
        });
        Self {
            order,
            hosts,
            begun: 0,
            turns: BinaryHeap::new(),
            interval,
        }
    }

    /// A queue at the same pace for some of the endpoints, whose hosts are `keys`.
    pub fn again(&self, endpoints: &[usize], keys: &[&str]) -> Self {
        let mut queue = Self::new(keys, self.interval);
        (queue.order.iter_mut()).for_each(|place| *place = endpoints[*place]);
        queue
    }

    /// The host with the most endpoints: one of them, and their number.
    pub fn largest_host(&self) -> Option<(usize, usize)> {
        let waiting = &self.hosts.first()?.waiting;
        Some((*self.order.get(waiting.start)?, waiting.len()))
    }

    /// A visit that may start now.
    pub fn take(&mut self, now: Instant) -> Option<Turn> {
        let place = match self.turns.peek() {
            Some(Reverse((turn, _))) if *turn <= now => self.turns.pop()?.0.1,
            _ if self.begun < self.hosts.len() => {
                self.begun += 1;
                self.begun - 1
            }
            _ => return None,
        };
        let host = &mut self.hosts[place];
        let endpoint = self.order[host.waiting.next()?];
        host.open += 1;
        host.next_turn = Some(now + self.interval);
        if host.open < MOST_AT_A_HOST {
            self.line_up(place);
        }
        Some(Turn {
            endpoint,
            host: place,
        })
    }

    /// When `take` will have more, unless a visit has to end first.
    pub fn next_turn(&self, now: Instant) -> Option<Instant> {
        let of_a_new_host = (self.begun < self.hosts.len()).then_some(now);
        of_a_new_host.or(self.turns.peek().map(|Reverse((turn, _))| *turn))
    }

    pub fn end(&mut self, turn: Turn) {
        self.hosts[turn.host].open -= 1;
        if self.hosts[turn.host].open + 1 == MOST_AT_A_HOST {
            self.line_up(turn.host);
        }
    }

    /// Gives up the endpoints that wait at the host of `turn`.
    pub fn leave(&mut self, turn: Turn) -> Vec<usize> {
        self.turns.retain(|Reverse((_, host))| *host != turn.host);
        self.order[std::mem::take(&mut self.hosts[turn.host].waiting)].to_vec()
    }

    fn line_up(&mut self, place: usize) {
        let host = &self.hosts[place];
        let turn = host.next_turn.filter(|_| !host.waiting.is_empty());
        self.turns.extend(turn.map(|turn| Reverse((turn, place))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn all(queue: &mut Queue, now: Instant) -> Vec<Turn> {
        std::iter::from_fn(|| queue.take(now)).collect()
    }

    fn endpoints(turns: &[Turn]) -> Vec<usize> {
        turns.iter().map(|turn| turn.endpoint).collect()
    }

    #[test]
    fn a_large_host_starts_first_keeps_its_pace_and_holds_up_no_other() {
        let mut queue = Queue::new(&["a", "big", "big", "big", "big", "b"], SECOND);
        let start = Instant::now();
        let first = all(&mut queue, start);
        assert!(matches!(endpoints(&first)[..], [1, 0, 5] | [1, 5, 0]));
        assert_eq!(queue.next_turn(start), Some(start + SECOND));
        let second = all(&mut queue, start + SECOND);
        assert_eq!(endpoints(&second), [2]);

        // Two are open there, however long they take.
        assert_eq!(all(&mut queue, start + SECOND * 9), []);
        queue.end(first[0]);
        queue.end(second[0]);
        assert_eq!(endpoints(&all(&mut queue, start + SECOND * 9)), [3]);
        assert_eq!(endpoints(&all(&mut queue, start + SECOND * 10)), [4]);
        assert_eq!(queue.next_turn(Instant::now()), None);
    }

    #[test]
    fn a_host_that_is_left_gives_up_the_rest() {
        let mut queue = Queue::new(&["a", "a", "a"], SECOND);
        let turn = queue.take(Instant::now()).unwrap();
        queue.end(turn);
        assert_eq!(queue.leave(turn), [1, 2]);
        assert_eq!(queue.next_turn(Instant::now()), None);
    }
}
