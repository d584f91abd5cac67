//! Which id a result gives to a thing. A result also has those of parents, requests and other
//! people's records, so an id is only a claim until it has stood beside the thing's own name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::fields::{OTHER_IDS, PLAIN_IDS};
use super::verbs::{has_any, is_in, stem};
use crate::model::exchange::Exchange;
use crate::model::json::text_of;
use crate::model::{error_text, words};
use crate::plans::check::calls::outcome::data_of;
use crate::plans::check::names::marks;

pub const MOST_IDS: usize = 6;
const LONGEST_ID: usize = 200;
const MOST_READ_BYTES: usize = 4_000;
const MOST_JSON_BYTES: usize = 1 << 20;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)#?\w([\w./@-]*\w)?").expect("the tests use it"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Id {
    /// The last word of the key or the label under which it came.
    pub key: String,
    pub value: Value,
    pub is_proven: bool,
    /// Whether the server has called it the id of such a thing.
    pub is_labelled: bool,
}

/// No server gives such an id to a second thing.
pub fn is_unmistakable(id: &Value) -> bool {
    id.as_str()
        .is_some_and(|it| it.len() >= 20 && it.contains(char::is_numeric))
}

/// Its data, which may be JSON in the midst of a text. Otherwise it is that text.
pub fn data_in(exchange: &Exchange) -> Value {
    let data = data_of(exchange);
    let wrapped = data
        .as_object()
        .filter(|it| it.len() == 1)
        .and_then(|it| it.values().next());
    let text = wrapped
        .filter(|it| **it == *exchange.text)
        .unwrap_or(&data)
        .as_str();
    text.map_or_else(
        || data.clone(),
        |it| json_in(it).unwrap_or_else(|| it.into()),
    )
}

fn json_in(text: &str) -> Option<Value> {
    let start = text
        .find(['{', '['])
        .filter(|_| text.len() <= MOST_JSON_BYTES)?;
    let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let mut found = Vec::from_iter(stream.by_ref().map_while(Result::ok));
    let is_data = |it: &Value| it.is_object() || it.get(0).is_some_and(Value::is_object);
    // Where a name stands outside it, the JSON is only a part of the answer.
    let is_whole = marks(text).is_subset(&marks(&Value::from(found.clone()).to_string()));
    match found.len() {
        _ if !is_whole || !found.iter().all(is_data) => None,
        0 | 1 => found.pop(),
        _ => Some(found.into()),
    }
}

/// The innermost object with all that `data` has of a thing, and the object around it.
pub fn record_in<'v>(
    data: &'v Value,
    own: &BTreeSet<String>,
) -> Option<(&'v Value, Option<&'v Value>)> {
    let holds = |it: &Value| !marks(&it.to_string()).is_disjoint(own);
    let (mut now, mut found) = (Some(data).filter(|it| holds(it))?, None);
    loop {
        let parts: Vec<&Value> = match now {
            Value::Object(fields) => {
                found = Some((now, found.map(|(it, _)| it)));
                fields.values().filter(|it| holds(it)).collect()
            }
            Value::Array(items) => items.iter().filter(|it| holds(it)).collect(),
            _ => return found,
        };
        // Beside a record, an envelope may repeat its name in a sentence.
        let (inner, texts): (Vec<&Value>, Vec<&Value>) =
            parts.into_iter().partition(|it| !it.is_string());
        let is_a_record = |it: &Value| it.is_object() || it.get(0).is_some_and(Value::is_object);
        let has_it_all = |it: &Value| {
            let has = marks(&it.to_string());
            texts
                .iter()
                .all(|text| marks(&text.to_string()).is_subset(&has))
        };
        match inner.first() {
            Some(first) if is_a_record(first) && has_it_all(first) => now = first,
            _ => return found,
        }
    }
}

/// Those of the object itself, and not those of what it refers to.
pub fn ids_of(record: &Map<String, Value>, nouns: &[String], is_proven: bool) -> Vec<Id> {
    let id = |(key, value): (&String, &Value)| {
        let name = words::split(key);
        let (last, of) = name.split_last()?;
        let is_its_own = of
            .iter()
            .all(|it| nouns.contains(&stem(it)) || is_in("created inserted new", it))
            && of
                .last()
                .is_none_or(|it| !nouns[..nouns.len().saturating_sub(1)].contains(&stem(it)));
        let is_a_key =
            is_in(PLAIN_IDS, last) || is_in(OTHER_IDS, last) || is_in("key path uri", last);
        let value = value
            .as_array()
            .filter(|it| it.len() == 1)
            .map_or(value, |it| &it[0]);
        let is_plain = value.is_u64()
            || value
                .as_str()
                .is_some_and(|it| (1..=LONGEST_ID).contains(&it.len()));
        // A path that is not made of our name may be that of the folder, or of the store itself.
        let is_shared = is_in("path uri", last) && marks(&value.to_string()).is_empty();
        (is_a_key && is_plain && !is_shared && (is_its_own || is_in(PLAIN_IDS, last))).then(|| Id {
            key: last.strip_suffix('s').unwrap_or(last).to_owned(),
            value: value.clone(),
            is_proven: is_proven && is_its_own,
            is_labelled: is_its_own,
        })
    };
    let mut ids = Vec::from_iter(record.iter().filter_map(id));
    ids.sort_by_key(|it| (!it.is_labelled, !is_in(PLAIN_IDS, &it.key)));
    ids
}

/// The words of a text that may be an id, with the labelled ones first.
fn ids_in_text(text: &str, nouns: &[String]) -> Vec<Id> {
    let text = &text[..text.floor_char_boundary(MOST_READ_BYTES)];
    let tokens = Vec::from_iter(TOKEN.find_iter(text).map(|it| it.as_str()));
    let is_its_noun = |it: &String| nouns.contains(&stem(it));
    let is_of_a_creation =
        (tokens.first()).is_some_and(|it| is_in("added created saved", &it.to_lowercase()));
    let mut ids = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let before = words::split(&tokens[at.saturating_sub(4)..at].join(" "));
        let (last, earlier) = before
            .split_last()
            .map_or((None, &[][..]), |(it, rest)| (Some(it), rest));
        let is_after_id = last.is_some_and(|it| is_in(PLAIN_IDS, it));
        let value = token.trim_start_matches('#');
        let has_a_digit = value.contains(|it: char| it.is_ascii_digit());
        if !(has_a_digit || is_after_id && value.len() > 3)
            || value.len() > LONGEST_ID
            || !marks(value).is_empty()
        {
            continue;
        }
        // "Added to project Home (id 3)" and "user_id: 3" speak of another thing.
        let label = tokens[..at]
            .last()
            .map(|it| words::split(it))
            .unwrap_or_default();
        let is_anothers = earlier
            .iter()
            .rev()
            .take_while(|it| !is_its_noun(it))
            .any(|it| is_in("by for in of on to under", it))
            || label.len() > 1 && !is_its_noun(&label[0]);
        let is_labelled = (is_after_id || is_of_a_creation && token.starts_with('#'))
            && !is_anothers
            || last.is_some_and(is_its_noun) && has_a_digit;
        ids.push(Id {
            key: "id".into(),
            value: value.into(),
            is_proven: false,
            is_labelled,
        });
    }
    ids.sort_by_key(|it| !it.is_labelled);
    ids
}

/// What `data` says of the id of the thing with these marks. If `is_about_it`, all of it does.
pub fn claims(
    data: &Value,
    own: &BTreeSet<String>,
    nouns: &[String],
    is_about_it: bool,
) -> Vec<Id> {
    let holds = |text: &str| !marks(text).is_disjoint(own);
    let mut ids = Vec::new();
    if let Some((Value::Object(record), around)) = record_in(data, own) {
        // A sentence that holds the name does not make its neighbours the thing's.
        let is_a_value = |it: &Value| it.as_str().is_some_and(holds);
        let is_beside = (record.iter())
            .any(|(key, it)| is_a_value(it) && !is_in("message msg result status", key));
        ids.extend(ids_of(record, nouns, is_beside));
        let around = around.and_then(Value::as_object).filter(|_| ids.is_empty());
        ids.extend(around.into_iter().flat_map(|it| ids_of(it, nouns, false)));
    }
    match data {
        Value::String(text) => {
            let lines = Vec::from_iter(text.lines());
            let at = lines.iter().position(|it| holds(it));
            let mut on_its_line = at.map_or_else(Vec::new, |at| ids_in_text(lines[at], nouns));
            // In a text that has no other ids, "#17" and "[17]" are labels too.
            let has_ids = has_any(PLAIN_IDS, &error_text::words_of(text))
                || on_its_line.iter().any(|it| it.is_labelled);
            for id in on_its_line.iter_mut().filter(|_| !has_ids && !is_about_it) {
                let (value, line) = (text_of(&id.value), lines[at.unwrap_or_default()]);
                let line = line.trim_start_matches(['-', '*', ' ']);
                id.is_labelled = line.starts_with(&format!("#{value}"))
                    || line.starts_with(&format!("[{value}]"));
            }
            let is_alone = on_its_line.iter().filter(|it| it.is_labelled).count() == 1;
            on_its_line
                .iter_mut()
                .for_each(|it| it.is_proven = it.is_labelled && is_alone);
            ids.extend(on_its_line);
            let near = at.map(|at| lines[at.saturating_sub(2)..lines.len().min(at + 3)].join("\n"));
            let rest = ids_in_text(
                if is_about_it {
                    text
                } else {
                    near.as_deref().unwrap_or("")
                },
                nouns,
            );
            ids.extend(rest.into_iter().map(|it| Id {
                is_labelled: it.is_labelled && is_about_it,
                ..it
            }));
        }
        _ if !is_about_it || ids.iter().any(|it| it.is_labelled) => {}
        Value::Number(_) => ids.extend(ids_in_text(&data.to_string(), nouns)),
        _ => {
            let top = data.get(0).unwrap_or(data);
            let parts = Vec::from_iter(
                top.as_object()
                    .into_iter()
                    .flat_map(Map::values)
                    .map(|it| it.get(0).unwrap_or(it)),
            );
            let objects = parts.iter().chain([&top]).filter_map(|it| it.as_object());
            ids.extend(objects.flat_map(|it| ids_of(it, nouns, false)));
            let texts = parts.iter().filter(|it| it.is_string() || it.is_u64());
            ids.extend(texts.flat_map(|it| ids_in_text(&text_of(it), nouns)));
        }
    }
    let mut seen = BTreeSet::new();
    ids.sort_by_key(|it| (!it.is_proven, !it.is_labelled));
    ids.retain(|it| seen.insert((it.key.clone(), text_of(&it.value))));
    ids.truncate(MOST_IDS);
    ids
}

/// Whether the words of a success leave open that the write is done.
pub fn hedges(text: &str) -> bool {
    let said = error_text::words_of(text);
    let is_prose = error_text::as_json(text).is_none();
    let of_any = "accepted already approval awaiting cannot confirm duplicate ignored processing queued scheduled shortly skipped unchanged";
    let is_of_the_future = |at: usize| {
        said[at..]
            .iter()
            .take(3)
            .any(|it| is_in("recovered restored reversed undone", it))
    };
    said.iter().enumerate().any(|(at, it)| {
        let denies = is_in("not nothing review will", it)
            || it == "no"
                && said
                    .get(at + 1)
                    .is_some_and(|it| is_in("change matching such update", it));
        (is_in(of_any, it) || is_prose && denies) && !is_of_the_future(at)
    }) || error_text::as_json(text).is_some_and(|it| {
        let denies = |key| it[key] == false || it[key] == 0;
        ["created", "deleted", "ok", "removed", "success", "updated"]
            .into_iter()
            .any(|key| {
                denies(key) && it.get("id").is_none()
                    || it[key] == false && is_in("ok success", key)
            })
            || it["status"] == "pending" && marks(text).is_empty()
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const NAME: &str = "ccheck-0a1b2c-1";

    #[rstest]
    #[case(json!({"id": "request-1", "note": {"id": 7, "title": NAME, "user_id": 3}}), &["7"], &["3"])]
    #[case(json!({"id": 3, "notes": [{"id": 6, "title": "x"}, {"noteId": 7, "title": NAME}]}), &["7"], &[])]
    #[case(json!({"id": 7, "message": format!("Created {NAME}")}), &[], &["7"])]
    #[case(json!({"ok": true, "note_id": 7}), &[], &["7"])]
    #[case(json!({"id": 7, "fields": {"title": NAME}}), &[], &["7"])]
    #[case(json!("Created note 17"), &[], &["17"])]
    #[case(json!(format!("Created note #17: {NAME}. You have 3 now.")), &["17"], &["3"])]
    #[case(json!(format!("Added {NAME} to Home (id: 3)")), &[], &["3"])]
    #[case(json!(format!("**{NAME}**\n- ID: `n_x7`")), &[], &["n_x7"])]
    fn only_an_id_beside_the_name_is_proven(
        #[case] data: Value,
        #[case] proven: &[&str],
        #[case] claimed: &[&str],
    ) {
        let ids = claims(&data, &marks(NAME), &[stem("note")], true);
        let of = |is_proven| {
            Vec::from_iter(
                ids.iter()
                    .filter(|it| it.is_proven == is_proven)
                    .map(|it| text_of(&it.value)),
            )
        };
        assert_eq!(of(true), proven);
        assert_eq!(of(false), claimed);
    }

    #[rstest]
    #[case("Created: {\"id\": 7}.", Some(json!({"id": 7})))]
    #[case("```json\n[{\"id\": 7}]\n```", Some(json!([{"id": 7}])))]
    #[case("{\"id\": 6}\n{\"id\": 7}", Some(json!([{"id": 6}, {"id": 7}])))]
    #[case("[17] Milk", None)]
    fn finds_json_in_a_text(#[case] text: &str, #[case] expected: Option<Value>) {
        assert_eq!(json_in(text), expected);
    }
}
