//! What a scenario's own tools do: they read and write lists of items, and fill in their `output`.

use std::collections::{BTreeMap, VecDeque};
use std::sync::PoisonError;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Toolbox, failure, is_same};
use crate::config::tools::{Effect, Extra, Faults, Tools};
use crate::placeholders::LIVE;

/// A list takes no more than this many new items.
const MOST_ADDED: usize = 256;

type Item = Map<String, Value>;

type Lists = BTreeMap<String, Vec<Item>>;

pub(super) struct State {
    lists: Lists,
    /// The lists before each of the latest calls, newest first, as far back as any tool lags.
    earlier: VecDeque<Lists>,
    longest_lag: usize,
    /// Each item that a call added, with its list. It stays here after it is removed.
    added: Vec<(String, Item)>,
    calls: u64,
}

impl State {
    pub fn new(config: &Tools) -> Self {
        let lags = config.extra.iter().filter_map(|it| it.lags);
        Self {
            lists: config.lists.clone(),
            earlier: VecDeque::new(),
            longest_lag: lags.max().unwrap_or_default() as usize,
            added: Vec::new(),
            calls: 0,
        }
    }

    fn count_a_call(&mut self) {
        self.calls += 1;
        if self.longest_lag > 0 {
            self.earlier.truncate(self.longest_lag);
            self.earlier.push_front(self.lists.clone());
        }
    }

    /// Has the tool's effect, and gives the items that it touched. None if the list is full.
    fn act(
        &mut self,
        tool: &Extra,
        faults: &Faults,
        given: &Item,
        first: &Lists,
    ) -> Option<Vec<Item>> {
        let Some(name) = tool.list.as_ref().filter(|it| first.contains_key(*it)) else {
            return Some(Vec::new());
        };
        let mut forgotten = faults.forgets.then(|| self.lists[name].clone());
        let list = forgotten.as_mut().or(self.lists.get_mut(name))?;
        Some(match tool.does {
            Effect::Reads => {
                let lagging = tool
                    .lags
                    .and_then(|lag| self.earlier.get(lag as usize).or(self.earlier.back()));
                let seen = faults
                    .stale
                    .then_some(first)
                    .or(lagging)
                    .map_or(&*list, |it| &it[name]);
                Vec::from_iter(seen.iter().filter(|it| is_read(tool, it, given)).cloned())
            }
            Effect::Adds if self.added.len() == MOST_ADDED => return None,
            Effect::Adds => {
                let id = format!("new-{}", self.added.len() + 1);
                let mut item = Item::from_iter([("id".into(), id.into())]);
                item.extend(tool.sets.clone().into_iter().chain(given.clone()));
                list.push(item.clone());
                self.added.push((name.clone(), item.clone()));
                vec![item]
            }
            Effect::Updates => {
                let update = |item: &mut Item| {
                    let texts = item
                        .values_mut()
                        .filter(|it| faults.replaces && it.is_string());
                    texts.for_each(|it| *it = "".into());
                    let mut fields = given.clone();
                    fields.retain(|name, _| item.contains_key(name));
                    item.extend(fields.into_iter().chain(tool.sets.clone()));
                    item.clone()
                };
                Vec::from_iter(list.iter_mut().filter(|it| matches(it, given)).map(update))
            }
            Effect::Removes => {
                let place = list.iter().position(|item| matches(item, given));
                Vec::from_iter(place.map(|place| list.remove(place)))
            }
        })
    }
}

fn is_read(tool: &Extra, item: &Item, given: &Item) -> bool {
    let sought = tool
        .searches
        .as_ref()
        .and_then(|it| given.get(it)?.as_str());
    let mut texts = item.values().filter_map(Value::as_str);
    matches(item, given)
        && (tool.only.iter()).all(|(name, value)| item.get(name) == Some(value))
        && sought.is_none_or(|sought| texts.any(|it| it.contains(sought)))
}

/// An `id` alone picks an item. Otherwise each argument that is one of its fields must equal it.
fn matches(item: &Item, given: &Item) -> bool {
    match given.get("id") {
        Some(id) => item.get("id") == Some(id),
        None => {
            (given.iter()).all(|(name, value)| item.get(name).is_none_or(|it| is_same(it, value)))
        }
    }
}

/// An input that is null counts as left out.
fn given(tool: &Extra, arguments: &Value) -> Item {
    let mut given = arguments.as_object().cloned().unwrap_or_default();
    given.retain(|_, value| !value.is_null());
    let id = tool.id_input.as_ref().and_then(|it| given.shift_remove(it));
    given.extend(id.map(|it| ("id".to_owned(), it)));
    given
}

/// What the tool makes of its arguments before it acts.
fn as_taken(tool: &Extra, faults: &Faults, mut given: Item) -> Item {
    given.retain(|name, _| !faults.ignores.contains(name));
    for (name, value) in &mut given {
        if let (Value::String(text), false) = (value, name == "id") {
            text.retain(|it| !faults.strips.contains(it));
            if let Some(most) = tool.trims {
                *text = text.trim().chars().take(most).collect();
            }
        }
    }
    given
}

impl Toolbox {
    /// Whether the arguments pick an item that a call added, and none that was there at the start.
    pub(super) fn picks_only_new_items(&self, tool: &Extra, arguments: &Value) -> bool {
        let (given, list) = (
            given(tool, arguments),
            tool.list.as_deref().unwrap_or_default(),
        );
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut old = self.config.lists.get(list).into_iter().flatten();
        (state.added.iter()).any(|(to, item)| to == list && matches(item, &given))
            && !old.any(|item| matches(item, &given))
    }

    /// The result of a call whose arguments fit. None leaves it to the stock.
    pub(super) fn behave(&self, tool: &Extra, arguments: &Value) -> Option<Value> {
        let faults = self
            .config
            .faults
            .get(tool.name())
            .cloned()
            .unwrap_or_default();
        let given = as_taken(tool, &faults, given(tool, arguments));
        let mut texts = given.values().filter_map(Value::as_str);
        if (faults.fails_on.as_ref()).is_some_and(|bad| texts.any(|it| it.contains(bad))) {
            return Some(failure(
                "SyntaxError: unexpected character in the statement",
            ));
        }
        let needed = &tool.needs_one_of;
        if !needed.is_empty() && !needed.iter().any(|name| given.contains_key(name)) {
            return Some(failure(&format!("Give one of: {}.", needed.join(", "))));
        }
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.count_a_call();
        let Some(mut items) = state.act(tool, &faults, &given, &self.config.lists) else {
            return Some(failure("The quota of new items is used up."));
        };
        let Some(output) = &tool.output else {
            return tool.result.clone().map(Value::Object);
        };

        let (count, first) = (items.len(), items.first().cloned());
        let limit = given.get("limit").and_then(Value::as_u64);
        items.truncate(limit.map_or(count, |limit| limit as usize));
        let id = first.as_ref().and_then(|it| it.get("id")).cloned();
        // In the order of `LIVE`.
        let values = [
            Some(json!(padded(items, tool.pads_to))),
            first.map(Value::Object),
            Some(count.into()),
            Some(state.calls.into()),
            Some(Timestamp::now().to_string().into()),
            id,
        ];
        Some(match filled(output, &values) {
            None => failure("Not found: no item matches these arguments."),
            Some(shown) if output.is_string() => {
                json!({ "content": [{ "type": "text", "text": as_text(&shown) }] })
            }
            Some(shown) => json!({
                "content": [{ "type": "text", "text": shown.to_string() }],
                "structuredContent": shown,
            }),
        })
    }
}

fn padded(items: Vec<Item>, bytes: usize) -> Vec<Item> {
    let rounds = bytes.div_ceil(json!(items).to_string().len()).max(1);
    std::iter::repeat_n(items, rounds).flatten().collect()
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

/// A placeholder that is a whole string keeps its value's type. None if one has no value.
fn filled(output: &Value, values: &[Option<Value>; LIVE.len()]) -> Option<Value> {
    Some(match output {
        Value::String(text) => {
            let mut shown = String::new();
            for character in text.chars() {
                match LIVE
                    .iter()
                    .position(|(_, mark)| mark.starts_with(character))
                {
                    Some(place) if text == LIVE[place].1 => return values[place].clone(),
                    Some(place) => shown.push_str(&as_text(values[place].as_ref()?)),
                    None => shown.push(character),
                }
            }
            shown.into()
        }
        Value::Array(items) => {
            (items.iter().map(|item| filled(item, values))).collect::<Option<_>>()?
        }
        Value::Object(fields) => (fields.iter())
            .map(|(name, field)| Some((name.clone(), filled(field, values)?)))
            .collect::<Option<Item>>()?
            .into(),
        plain => plain.clone(),
    })
}
