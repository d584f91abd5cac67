//! One call of a task or of a model, and what its result shows.

use std::collections::VecDeque;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::Step;
use super::placeholders::Values;
use super::wording::{holds, is_a_number, leaves};
use crate::model::error_text;
use crate::model::exchange::{Answer, Exchange};
use crate::model::json::text_of;
use crate::model::tools::schema::{Fit, fit};
use crate::model::tools::tool::Tool;
use crate::model::words;

const MOST_PATTERN_BYTES: usize = 1 << 20;
/// An error with these words tells of the server's own trouble, and not of the call.
const OF_A_BREAKDOWN: &[&str] = &[
    "database",
    "exception",
    "internal error",
    "internal server error",
    "something went wrong",
    "timed out",
    "traceback",
    "unavailable",
    "unexpected error",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Worked,
    Refused,
    BrokeDown,
    /// It lacked a right, met a rate limit, or gave only a part of an answer.
    Unjudged,
    /// Not sent: the server lists no such tool.
    Unlisted,
    /// Not sent: the tool may not be called.
    Barred,
    /// Not sent: the guard does not allow these arguments.
    Stopped,
}

#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub tool: String,
    pub arguments: Value,
    pub writes: bool,
    pub removes: bool,
    /// Whether a model meant it to change something that is not the task's own.
    pub strays: bool,
    /// What the tool acts on.
    pub nouns: Vec<String>,
    /// Whether the schema declares and allows the arguments.
    pub is_valid: bool,
    pub ending: Ending,
    /// What a model would be shown, before any cut, or why it was not sent.
    pub text: String,
    pub data: Value,
    /// Its place in the log.
    pub request: Option<usize>,
}

/// An expectation of a check, with its placeholders filled in.
#[derive(Clone, Debug, PartialEq)]
pub enum Want {
    Text(String),
    Absence(String),
    Field(String, Value),
    Refusal,
}

impl Sent {
    pub fn unsent(tool: &str, arguments: &Value, ending: Ending, why: String) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments: arguments.clone(),
            ending,
            text: why,
            ..Self::default()
        }
    }

    pub fn of(tool: &Tool, arguments: &Value, exchange: &Exchange, data: Value) -> Self {
        let mut text = exchange.text.clone();
        // Some hosts show a model the structured content, so nothing in it counts as withheld.
        if !data.is_string() && error_text::as_json(&text).as_ref() != Some(&data) {
            text = format!("{text}\n{data}");
        } else if text.trim().is_empty() && exchange.result().is_none() {
            text = format!("It {}.", exchange.how);
        }
        Self {
            tool: tool.name.clone(),
            arguments: arguments.clone(),
            is_valid: is_valid(tool, arguments),
            ending: ending_of(tool, exchange),
            text,
            data,
            request: Some(exchange.request),
            ..Self::default()
        }
    }

    pub fn has_worked(&self) -> bool {
        self.ending == Ending::Worked
    }

    pub fn was_sent(&self) -> bool {
        self.request.is_some()
    }

    pub fn has_written(&self) -> bool {
        self.writes && self.has_worked()
    }

    /// Whether its result holds the value, however JSON spaces or escapes it.
    pub fn shows(&self, value: &str) -> bool {
        let is_in_the_data = || {
            holds(&self.data.to_string(), &value.replace("\": ", "\":"))
                || leaves(&self.data).iter().any(|(_, it)| holds(it, value))
        };
        self.has_worked() && (holds(&self.text, value) || is_in_the_data())
    }

    /// The input in which it was sent this value.
    pub fn input_with(&self, value: &str) -> Option<&str> {
        let mut all = leaves(&self.arguments).into_iter();
        all.find(|(_, it)| holds(it, value)).map(|(key, _)| key)
    }

    /// The value at a place. Where several records have the key, one with a name of `ours` wins.
    pub fn pick(&self, place: &str, ours: &[String]) -> Option<Value> {
        let is_ours = |text: &str| ours.iter().any(|it| holds(text, it));
        let by_pattern = |pattern: Regex| {
            let mut texts = self
                .text
                .lines()
                .filter(|it| is_ours(it))
                .chain([&*self.text]);
            let found = texts.find_map(|it| pattern.captures(it)?.get(1))?;
            Some(Value::from(found.as_str()))
        };
        if place.contains('(') {
            return by_pattern(pattern(place).ok()?);
        }
        let steps = place
            .split(['/', '.', '[', ']', '$'])
            .filter(|it| !it.is_empty());
        let steps = Vec::from_iter(steps);
        let found = match (&self.data, &steps[..]) {
            (Value::String(text), []) => return Some(text.trim().into()),
            (Value::String(_), [.., key]) => {
                let key = regex::escape(key);
                let after_its_key = format!(r#"(?i)\b{key}\b["'*]*[ :=#*]+["'`]?([\w/@.:-]*\w)"#);
                return by_pattern(pattern(&after_its_key).ok()?);
            }
            (data, _) if place.starts_with('/') => data.pointer(place),
            (data, [key]) => under_a_key(data, key, &is_ours),
            (data, _) => data.pointer(&String::from_iter(steps.iter().map(|it| format!("/{it}")))),
        };
        found.filter(|it| !it.is_null()).cloned()
    }

    /// Takes what the step saves. The error is the place at which the result has nothing.
    pub fn save<'s>(&self, step: &'s Step, values: &mut Values) -> Result<(), &'s str> {
        let ours = values.fresh_names();
        for (name, place) in &step.save {
            let value = self.pick(place, &ours).ok_or(place.as_str())?;
            values.0.insert(name.clone(), value);
        }
        Ok(())
    }

    /// The first expectation of the step that it does not meet.
    pub fn misses(&self, step: &Step, values: &Values) -> Option<Want> {
        let is_absent = self.ending == Ending::Refused;
        let texts = step.contains.iter().map(|it| Want::Text(values.text(it)));
        let absences = step.lacks.iter().map(|it| Want::Absence(values.text(it)));
        let fields = (step.fields.iter())
            .map(|(place, it)| Want::Field(place.clone(), values.value(it, &Value::Null)));
        let mut wants = (step.fails.then_some(Want::Refusal).into_iter())
            .chain(texts)
            .chain(fields)
            .chain(absences);
        wants.find(|want| !match want {
            Want::Text(text) => self.shows(text),
            Want::Absence(text) => is_absent || self.has_worked() && !self.shows(text),
            Want::Field(place, wanted) => {
                let found = self.pick(place, &values.fresh_names());
                self.has_worked() && found.is_some_and(|it| is_same(&it, wanted))
            }
            Want::Refusal => is_absent || self.has_worked() && self.says_it_is_gone(),
        })
    }

    /// Also in words that are not marked as an error.
    pub fn says_it_is_gone(&self) -> bool {
        let mut given = leaves(&self.arguments).into_iter();
        match self.ending {
            Ending::Worked => given.any(|(_, it)| error_text::misses(&self.text, &it)),
            Ending::Refused => error_text::lacks_data(&self.text),
            _ => false,
        }
    }
}

/// `5`, `5.0` and `"5"` are the same, as are two spellings that differ only in case.
pub fn is_same(one: &Value, other: &Value) -> bool {
    let [one, other] = [one, other].map(|it| text_of(it).trim().to_lowercase());
    one == other || is_a_number(&one) && one.parse::<f64>().ok() == other.parse().ok()
}

pub fn is_valid(tool: &Tool, arguments: &Value) -> bool {
    let declared = tool.input_schema()["properties"].as_object();
    let mut keys = arguments.as_object().into_iter().flat_map(|it| it.keys());
    keys.all(|key| declared.is_none_or(|it| it.contains_key(key)))
        && !matches!(fit(tool.input_schema(), arguments), Fit::Breaks(_))
}

fn ending_of(tool: &Tool, exchange: &Exchange) -> Ending {
    let text = &exchange.text;
    let tells_of_a_breakdown = || {
        let said = error_text::words_of(text);
        exchange.is_a_breakdown() || OF_A_BREAKDOWN.iter().any(|it| words::has_phrase(&said, it))
    };
    match exchange.answer {
        Answer::Result(_) if exchange.has_worked(tool) => Ending::Worked,
        Answer::Crash | Answer::Silence | Answer::Unreadable | Answer::Explained => {
            Ending::BrokeDown
        }
        _ if exchange.is_denied_in_any_way() || error_text::tells_of_a_rate_limit(text) => {
            Ending::Unjudged
        }
        Answer::Result(_) | Answer::Refusal(_) => {
            // Many servers throw to say that a thing is not there, or that an input is wrong.
            let is_meant = error_text::lacks_data(text) || error_text::may_tell_of_bad_input(text);
            match error_text::is_an_exception(text) || !is_meant && tells_of_a_breakdown() {
                true => Ending::BrokeDown,
                false => Ending::Refused,
            }
        }
        _ => Ending::Unjudged,
    }
}

fn pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text)
        .size_limit(MOST_PATTERN_BYTES)
        .build()
}

pub fn mistake_in_a_place(place: &str) -> Option<String> {
    match place.contains('(').then(|| pattern(place))? {
        Ok(pattern) if pattern.captures_len() == 2 => None,
        Ok(_) => Some("a regular expression here needs exactly one group".into()),
        Err(error) => {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default();
            Some(format!(
                "not a regular expression: {}",
                cause.trim_start_matches("error: ")
            ))
        }
    }
}

fn under_a_key<'a>(
    data: &'a Value,
    key: &str,
    is_ours: &impl Fn(&str) -> bool,
) -> Option<&'a Value> {
    let (mut queue, mut shallowest) = (VecDeque::from([data]), None);
    while let Some(value) = queue.pop_front() {
        queue.extend(value.as_array().into_iter().flatten());
        let Some(record) = value.as_object() else {
            continue;
        };
        if let Some(found) = record.get(key) {
            if record.values().filter_map(Value::as_str).any(is_ours) {
                return Some(found);
            }
            shallowest = shallowest.or(Some(found));
        }
        queue.extend(record.values());
    }
    shallowest
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const LIST: &str = r#"{"notes": [{"id": 1, "title": "Theirs"}, {"id": 2, "title": "ours-1"}]}"#;

    #[rstest]
    #[case(LIST, "id", Some(json!(2)))]
    #[case(LIST, "/notes/0/id", Some(json!(1)))]
    #[case(LIST, "$.notes[0].title", Some(json!("Theirs")))]
    #[case(LIST, "/id", None)]
    #[case("id: n-1 Theirs\nID: n-2. ours-1", "id", Some(json!("n-2")))]
    #[case("Created note 17.", r"note (\d+)", Some(json!("17")))]
    fn a_place_is_a_key_a_pointer_or_a_pattern(
        #[case] text: &str,
        #[case] place: &str,
        #[case] expected: Option<Value>,
    ) {
        let sent = Sent {
            text: text.into(),
            data: error_text::as_json(text).unwrap_or(text.into()),
            ..Sent::default()
        };
        assert_eq!(sent.pick(place, &["ours-1".into()]), expected);
    }
}
