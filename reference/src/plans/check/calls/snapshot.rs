//! A result as a set of parts, so that two can be compared although a clock ticks in both.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::outcome::data_of;
use crate::model::exchange::Exchange;

const MAX_PARTS: usize = 2_000;

/// Times of day, Unix times and spans of time.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\d{1,2}:\d\d(:\d\d([.,]\d+)?)?|\b1\d{9}(\d{3})?(\.\d+)?\b|\d+(\.\d+)? ?(ms|s|sec|seconds?|minutes?)\b")
        .expect("the tests use it")
});

pub struct Snapshot {
    pub request: usize,
    /// For the hash of each place in the result, the hash of what stands there.
    parts: HashMap<u64, u64>,
}

impl Snapshot {
    pub fn of(exchange: &Exchange) -> Self {
        Self::of_data(exchange.request, &data_of(exchange))
    }

    fn of_data(request: usize, data: &Value) -> Self {
        let mut snapshot = Self {
            request,
            parts: HashMap::new(),
        };
        snapshot.add(0, data);
        snapshot
    }

    fn add(&mut self, place: u64, value: &Value) {
        match value {
            _ if self.parts.len() >= MAX_PARTS => {}
            Value::Array(items) => {
                // What is added to a list changes its length, wherever it is put.
                self.parts.insert(place, items.len() as u64);
                (items.iter().enumerate()).for_each(|(at, it)| self.add(hash((place, at)), it));
            }
            Value::Object(fields) => (fields.iter().filter(|(key, _)| !is_a_clock(key)))
                .for_each(|(key, it)| self.add(hash((place, key)), it)),
            Value::String(text) => {
                let text = CLOCK.replace_all(text, "");
                self.parts
                    .insert(place, text.split_whitespace().count() as u64);
                let words = text.split_whitespace().take(MAX_PARTS).enumerate();
                self.parts
                    .extend(words.map(|(at, word)| (hash((place, at)), hash(word))));
            }
            other => {
                _ = self
                    .parts
                    .insert(place, hash(CLOCK.replace_all(&other.to_string(), "")))
            }
        }
    }

    /// The places that both have, with something else in each.
    pub fn changes<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u64> + 'a {
        let differs =
            |(place, value): &(&u64, &u64)| other.parts.get(place).is_some_and(|it| it != *value);
        self.parts.iter().filter(differs).map(|(place, _)| *place)
    }
}

fn is_a_clock(key: &str) -> bool {
    let key = key.to_lowercase();
    ["uptime", "elapsed", "duration", "latency", "seconds"]
        .iter()
        .any(|it| key.contains(it))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(json!({"at": "2026-01-01T10:00:01Z", "n": 1}), json!({"at": "2026-01-01T10:00:02Z", "n": 1}), false)]
    #[case(json!({"now": 1790000000, "uptimeSeconds": 4}), json!({"now": 1790000001, "uptimeSeconds": 5}), false)]
    #[case(json!("3 notes, in 12 ms"), json!("3 notes, in 9 ms"), false)]
    #[case(json!("3 notes, in 12 ms"), json!("4 notes, in 12 ms"), true)]
    #[case(json!({"notes": []}), json!({"notes": ["a"]}), true)]
    #[case(json!([{"read": false}]), json!([{"read": true}]), true)]
    fn a_clock_is_no_change(#[case] earlier: Value, #[case] later: Value, #[case] differs: bool) {
        let (earlier, later) = (Snapshot::of_data(0, &earlier), Snapshot::of_data(1, &later));
        assert_eq!(earlier.changes(&later).next().is_some(), differs);
    }
}
