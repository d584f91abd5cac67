//! Keeps the record, within limits that a flood cannot pass.

use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use jiff::Timestamp;
use tokio::sync::Notify;

use super::record::{Connection, Dialled, Exchange, Fate, Lookup, Record};
use crate::event::Event;

/// This many exchanges are kept whatever their size.
const ALWAYS_KEPT: usize = 32;
const MOST_EXCHANGES: usize = 500;
const MOST_TEXT_BYTES: usize = 4 << 20;
/// A tester's visit is kept whole up to this many requests.
#[doc(hidden)]
pub const MOST_TESTER_REQUESTS: usize = 2000;
const MOST_TESTER_TEXT_BYTES: usize = 128 << 20;
/// Past this many connections or lookups, only new places are kept, up to twice as many.
const MOST_ATTEMPTS: usize = 500;

pub(crate) struct Recorder {
    state: Mutex<State>,
    origin: (Timestamp, Instant),
    endpoint_host: String,
    most_exchanges: usize,
    most_text_bytes: usize,
    pub changed: Notify,
}

#[derive(Default)]
struct State {
    record: Record,
    text_bytes: usize,
    /// How many exchanges were dropped from the record's start. A place counts them too.
    forgotten: usize,
    /// The place of each connection in the record, in order.
    connection_places: Vec<usize>,
    connections_ever: usize,
}

impl Recorder {
    pub fn new(endpoint_host: &str, is_for_a_tester: bool) -> Self {
        let (most_exchanges, most_text_bytes) = match is_for_a_tester {
            true => (MOST_TESTER_REQUESTS, MOST_TESTER_TEXT_BYTES),
            false => (MOST_EXCHANGES, MOST_TEXT_BYTES),
        };
        let mut state = State::default();
        state.record.reached.insert(Event::Start);
        Self {
            state: Mutex::new(state),
            origin: (Timestamp::now(), Instant::now()),
            endpoint_host: endpoint_host.to_owned(),
            most_exchanges,
            most_text_bytes,
            changed: Notify::new(),
        }
    }

    /// The time, which keeps its order even if the machine's clock is set.
    pub fn now(&self) -> Timestamp {
        self.origin.0 + self.origin.1.elapsed()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn request_count(&self) -> u64 {
        self.state().record.request_count
    }

    pub fn snapshot(&self) -> Record {
        self.state().record.clone()
    }

    /// A snapshot, after which the lookups and the closed connections in it are dropped.
    pub fn drain(&self) -> Record {
        let State {
            record,
            connection_places,
            ..
        } = &mut *self.state();
        let snapshot = record.clone();
        let mut is_open = record.connections.iter().map(|kept| kept.closed.is_none());
        connection_places.retain(|_| is_open.next() == Some(true));
        record.connections.retain(|kept| kept.closed.is_none());
        record.lookups.clear();
        record.request_count = record.exchanges.len() as u64;
        snapshot
    }

    pub fn forget(&self, count: usize) {
        let state = &mut *self.state();
        let count = count.min(state.record.exchanges.len());
        let dropped = state.record.exchanges.drain(..count);
        state.text_bytes -= dropped.map(|exchange| text_bytes(&exchange)).sum::<usize>();
        state.record.request_count -= count as u64;
        state.forgotten += count;
    }

    pub fn count_page(&self) {
        self.state().record.page_count += 1;
    }

    pub fn reach(&self, events: impl IntoIterator<Item = Event>) {
        self.state().record.reached.extend(events);
    }

    pub fn lookup(&self, name: String, address: Option<IpAddr>) {
        let time = self.now();
        let record = &mut self.state().record;
        if name == self.endpoint_host {
            record.reached.insert(Event::Contact);
        }
        self.changed.notify_one();
        if has_room(&record.lookups, |kept| {
            kept.name == name && kept.address == address
        }) {
            record.lookups.push(Lookup {
                time,
                name,
                address,
            });
        }
    }

    /// Gives the connection's place in the record, if it is kept.
    pub fn connection(&self, to: Dialled, fate: Fate) -> Option<usize> {
        let opened = self.now();
        let state = &mut *self.state();
        let record = &mut state.record;
        if to.host.as_ref() == Some(&self.endpoint_host) {
            record.reached.insert(Event::Contact);
        }
        self.changed.notify_one();
        has_room(&record.connections, |kept| kept.to == to).then(|| {
            let closed = (fate != Fate::Unused).then_some(opened);
            record.connections.push(Connection {
                opened,
                closed,
                to,
                fate,
            });
            state.connections_ever += 1;
            state.connection_places.push(state.connections_ever);
            state.connections_ever
        })
    }

    pub fn update_connection(&self, place: Option<usize>, change: impl FnOnce(&mut Connection)) {
        let state = &mut *self.state();
        if let Some(Ok(index)) = place.map(|place| state.connection_places.binary_search(&place)) {
            change(&mut state.record.connections[index]);
        }
    }

    /// Gives the exchange's place in the record, if it is kept.
    pub fn exchange(&self, exchange: impl FnOnce(Timestamp) -> Exchange) -> Option<usize> {
        let mut state = self.state();
        state.record.request_count += 1;
        self.changed.notify_one();
        let kept = state.record.exchanges.len();
        let has_room = kept < ALWAYS_KEPT
            || (kept < self.most_exchanges && state.text_bytes < self.most_text_bytes);
        has_room.then(|| {
            // The time is read under the lock, so that the order of arrival is the order of times.
            let exchange = exchange(self.now());
            state.text_bytes += text_bytes(&exchange);
            state.record.exchanges.push(exchange);
            state.forgotten + kept
        })
    }

    pub fn update_exchange(&self, place: Option<usize>, change: impl FnOnce(&mut Exchange)) {
        let State {
            record,
            text_bytes: total,
            forgotten,
            ..
        } = &mut *self.state();
        let index = place.and_then(|place| place.checked_sub(*forgotten));
        if let Some(exchange) = index.and_then(|index| record.exchanges.get_mut(index)) {
            *total -= text_bytes(exchange);
            change(exchange);
            *total += text_bytes(exchange);
            self.changed.notify_one();
        }
    }
}

fn has_room<T>(kept: &[T], is_same: impl Fn(&T) -> bool) -> bool {
    kept.len() < MOST_ATTEMPTS || (kept.len() < 2 * MOST_ATTEMPTS && !kept.iter().any(is_same))
}

fn text_bytes(exchange: &Exchange) -> usize {
    let headers: usize = exchange
        .headers
        .iter()
        .map(|(name, value)| name.len() + value.len())
        .sum();
    let reply = exchange
        .reply
        .as_ref()
        .map_or(0, |reply| 2 * reply.body.len());
    exchange.url.len() + headers + exchange.body.len() + reply
}
