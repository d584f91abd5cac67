//! What one reading shows of one thing.

use std::collections::BTreeSet;

use serde_json::Value;

use super::fields::key_of;
use super::ids::{data_in, ids_of, record_in};
use super::kit::{Shape, Way};
use super::ledger::Thing;
use super::verbs::{has_any, is_in, stem};
use crate::model::exchange::{Answer, Exchange};
use crate::model::json::text_of;
use crate::model::{error_text, words};
use crate::plans::check::names::marks;

const OF_DELETION: &str =
    "archived canceled cancelled deleted inactive removed tombstone trash trashed";
const OF_ABSENCE: &str =
    "absent deleted enoent missing nil no none not nothing null undefined unknown";
const OF_MORE: &str = "continuation cursor more next offset truncated";
const SELECTING: &str = "active approved assigned featured first last latest newest oldest only open pending pinned popular public published recent recently today top unread upcoming visible";
const LONGEST_REMARK: usize = 300;
/// A list of fewer is not one page of many, unless it says so.
const FEW: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Shown,
    /// It is shown as deleted.
    Marked,
    Absent,
    /// The id leads to something else.
    Another,
    Unclear,
}

pub struct Sight {
    pub tool: String,
    pub arguments: Value,
    pub exchange: Exchange,
    pub(super) way: Way,
    pub(super) seen: Seen,
    pub(super) data: Value,
    /// The part about the thing: an object, or a text.
    pub(super) record: Value,
    /// The thing's names that it shows.
    pub(super) marks: BTreeSet<String>,
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_empty),
        Value::Object(fields) => fields.values().all(is_empty),
        other => other.is_null() || other == false || other == 0,
    }
}

/// What stands under the key, however deep.
pub fn under<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    match value {
        Value::Object(fields) => (fields
            .iter()
            .find(|(name, _)| key_of(&words::split(name)) == key)
            .map(|it| it.1))
        .or_else(|| fields.values().find_map(|it| under(it, key))),
        Value::Array(items) => items.iter().find_map(|it| under(it, key)),
        _ => None,
    }
}

fn with_id<'v>(data: &'v Value, thing: &Thing, nouns: &[String]) -> Option<&'v Value> {
    let id = text_of(thing.id()?);
    match data {
        Value::Object(fields)
            if ids_of(fields, nouns, true)
                .iter()
                .any(|it| it.is_proven && text_of(&it.value) == id) =>
        {
            Some(data)
        }
        Value::Object(fields) => fields.values().find_map(|it| with_id(it, thing, nouns)),
        Value::Array(items) => items.iter().find_map(|it| with_id(it, thing, nouns)),
        _ => None,
    }
}

fn is_marked_as_deleted(record: &Value) -> bool {
    let says_so = |text: &str| has_any(OF_DELETION, &error_text::words_of(text));
    match record {
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            says_so(key) && !is_empty(value)
                || has_any("active enabled exists", &words::split(key)) && value == false
                || value.is_string() && is_marked_as_deleted(value)
        }),
        Value::String(text) => text.split(['\n', ',']).any(|part| {
            let denies = has_any(
                "0 false never no none null",
                &error_text::words_of(part)
                    .into_iter()
                    .rev()
                    .take(1)
                    .collect::<Vec<_>>(),
            );
            says_so(part) && !denies
        }),
        _ => false,
    }
}

impl Sight {
    pub(super) fn new(
        (way, reader): (Way, &Shape),
        arguments: Value,
        exchange: Exchange,
        thing: &Thing,
        creator: &Shape,
    ) -> Self {
        let data = data_in(&exchange);
        let mut sight = Self {
            tool: reader.name().to_owned(),
            marks: &marks(&format!("{data}\n{}", exchange.text)) & &thing.marks,
            record: Value::Null,
            seen: Seen::Unclear,
            arguments,
            exchange,
            way,
            data,
        };
        sight.record = match &sight.data {
            Value::String(text)
                if way != Way::Lookup && !(way == Way::Akin && reader.query().is_none()) =>
            {
                Vec::from_iter(text.lines().filter(|it| thing.holds(it)))
                    .join("\n")
                    .into()
            }
            Value::String(_) => sight.data.clone(),
            data => (with_id(data, thing, &creator.nouns).filter(|it| {
                way <= Way::Search && (sight.marks.is_empty() || thing.holds(&it.to_string()))
            }))
            .or(record_in(data, &thing.marks).map(|it| it.0))
            .cloned()
            .unwrap_or_default(),
        };
        sight.seen = sight.judge(reader, thing, creator);
        sight
    }

    fn judge(&self, reader: &Shape, thing: &Thing, creator: &Shape) -> Seen {
        let text = &self.exchange.text;
        let was_a_witness = thing.shown_by.contains(&self.tool);
        let says_no = error_text::lacks_data(text)
            || text.len() <= LONGEST_REMARK
                && !self.data.is_object()
                && has_any(OF_ABSENCE, &error_text::words_of(text));
        let asked = marks(&self.arguments.to_string());
        let has_more_than_an_echo = !self.marks.is_subset(&asked);
        match self.exchange.answer {
            Answer::Result(_) if self.exchange.has_worked(reader.tool()) => {}
            Answer::Result(_) | Answer::Refusal(_)
                if self.way != Way::List
                    && (says_no || was_a_witness && self.way == Way::Lookup) =>
            {
                return Seen::Absent;
            }
            _ => return Seen::Unclear,
        }
        // A new folder or project is empty, and that is not its absence.
        let may_be_empty = self.way == Way::Lookup
            && !was_a_witness
            && !self.says_that_it_is_missing(thing, creator);
        let beside_the_echo = |it: &Value| {
            it.as_object().is_some_and(|it| {
                it.values().all(|it| {
                    is_empty(it) || it == true || thing.holds(&it.to_string()) && it.is_string()
                })
            })
        };
        let name = creator.naming().and_then(|it| {
            under(
                if self.record.is_null() {
                    &self.data
                } else {
                    &self.record
                },
                &it.key,
            )
        });
        let has_another_name =
            name.is_some_and(|it| it.is_string() && !is_empty(it) && !thing.holds(&text_of(it)));
        let is_shown = if has_more_than_an_echo {
            true
        } else if !self.marks.is_empty() {
            // An answer may repeat the question, whether or not it has found anything.
            let is_an_item = self.record.is_object() && self.record != self.data;
            match () {
                () if is_an_item => true,
                () if may_be_empty && (says_no || beside_the_echo(&self.data)) => {
                    return Seen::Unclear;
                }
                () if says_no || beside_the_echo(&self.data) => return Seen::Absent,
                () if self.way == Way::Lookup && thing.marks.len() == 1 => true,
                () => return Seen::Unclear,
            }
        } else if self.way == Way::Lookup && !says_no && !is_empty(&self.data) {
            match () {
                () if has_another_name && thing.is_named() && !thing.was_changed => {
                    return Seen::Another;
                }
                () if self.record.is_object() && self.data.get("found") != Some(&false.into()) => {
                    true
                }
                () if was_a_witness && !thing.was_changed && !thing.marks.is_empty() => false,
                () => return Seen::Unclear,
            }
        } else if may_be_empty && !self.record.is_object() {
            return Seen::Unclear;
        } else {
            self.record.is_object() && !says_no && (!has_another_name || thing.was_changed)
        };
        match is_shown {
            true if is_marked_as_deleted(&self.record) => Seen::Marked,
            true => Seen::Shown,
            false => Seen::Absent,
        }
    }

    /// In a result that is no error.
    fn says_that_it_is_missing(&self, thing: &Thing, creator: &Shape) -> bool {
        let said = error_text::words_of(&self.exchange.text);
        let names_its_kind = |it: &[String]| {
            is_in("no unknown", &it[0])
                && (creator.nouns.contains(&stem(&it[1])) || is_in("such value", &it[1]))
        };
        let denies = |(key, value): (&String, &Value)| match value {
            Value::Null => {
                thing.marks.len() > 1 && is_in("data item result value", key)
                    || creator.nouns.contains(&stem(key))
            }
            _ => is_in("exists found", key) && value == false,
        };
        ["not found", "not exist", "doesn t exist", "not set"]
            .iter()
            .any(|it| words::has_phrase(&said, it))
            || said.windows(2).any(names_its_kind)
            || matches!(&said[..], [only] if is_in("nil none null undefined", only))
            || self
                .data
                .as_object()
                .is_some_and(|it| it.iter().any(denies))
    }

    pub fn shows(&self) -> bool {
        self.seen == Seen::Shown
    }

    pub(super) fn denies(&self) -> bool {
        matches!(self.seen, Seen::Absent | Seen::Another | Seen::Marked)
    }

    /// Whether it is empty, or gives the names of such things.
    pub(super) fn shows_names(&self, creator: &Shape) -> bool {
        is_empty(&self.data)
            || creator
                .naming()
                .is_some_and(|it| under(&self.data, &it.key).is_some())
    }

    /// What it shows under this key. In a text, that is the rest of the line with this label.
    pub(super) fn value_of(&self, key: &str) -> Option<Value> {
        let Value::String(text) = &self.record else {
            return under(&self.record, key).cloned();
        };
        let labelled = text.lines().filter_map(|it| it.split_once(':'));
        let value = { labelled }
            .find(|(label, _)| key_of(&words::split(label)) == key)?
            .1;
        Some(value.trim_matches([' ', '*', '`']).into())
    }

    /// Whether this is a list of everything, and not a page or a selection.
    pub(super) fn is_a_whole_list(&self, reader: &Shape) -> bool {
        fn longest(data: &Value) -> usize {
            match data {
                Value::Array(items) => items.len(),
                Value::Object(fields) => fields.values().map(longest).max().unwrap_or(0),
                _ => 0,
            }
        }
        let said = words::split(reader.tool().prose());
        let says_all = has_any("all every", &said);
        // "Newest first" is an order, and "the newest" a selection.
        let selects = said.iter().enumerate().any(|(at, word)| {
            let is_an_order = said.get(at + 1).is_some_and(|it| it == "first")
                || word == "first" && at > 0 && said[at - 1] != "the";
            is_in(SELECTING, word) && !is_an_order
        });
        let filters = reader.fields.iter().any(|it| {
            let is_a_size = it.has_any("count limit max offset page size skip sort order format");
            !is_a_size && it.default().is_some_and(|it| it != "all" && it != false)
                || it.input.is_required && it.used_as == super::fields::Use::Content
        });
        let (count, tells_of_more) = match &self.data {
            Value::String(text) => (
                text.lines().count(),
                has_any("more next page showing truncated", &words::split(text)),
            ),
            data => {
                let fields = data.as_object().into_iter().flatten();
                let fields = fields
                    .clone()
                    .chain(fields.filter_map(|it| it.1.as_object()).flatten());
                let is_a_sign = |(key, value): (&String, &Value)| {
                    let is_larger = has_any("count total", &words::split(key))
                        && value.as_u64() > Some(longest(data) as u64);
                    is_larger
                        || words::split(key).iter().any(|it| is_in(OF_MORE, it)) && !is_empty(value)
                };
                (longest(data), { fields }.any(is_a_sign))
            }
        };
        let mut sizes = reader
            .fields
            .iter()
            .filter(|it| it.has_any("count cursor limit max offset page size"))
            .peekable();
        let has_pages = sizes.peek().is_some();
        let is_unknown = self.data.is_string();
        let may_be_a_page = match sizes
            .filter_map(|it| it.default()?.as_u64())
            .find(|it| *it > 1)
        {
            Some(size) => count as u64 >= size,
            None if has_pages => {
                count >= 3 && (is_unknown || count <= 5 || count.is_multiple_of(5))
            }
            None => {
                count >= if says_all { 2 * FEW } else { FEW }
                    && (is_unknown || count.is_multiple_of(5))
            }
        };
        self.way == Way::List
            && self.exchange.has_worked(reader.tool())
            && !(selects || filters || tells_of_more || may_be_a_page)
    }
}
