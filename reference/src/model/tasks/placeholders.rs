//! The values that make each try of a task its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::wording::leaves;
use crate::model::json::text_of;
use crate::model::tools::schema;

/// After a backslash, the braces stand for themselves.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(\\?)\{\{ *([A-Za-z_][\w.:-]*) *\}\}").expect("the tests use it")
});

fn is_of(kind: &str, name: &str) -> bool {
    name.split('.').next() == Some(kind)
}

pub fn is_a_fresh_name(name: &str) -> bool {
    is_of("fresh", name)
}

pub fn is_a_fresh_number(name: &str) -> bool {
    is_of("number", name)
}

pub fn is_made_up(name: &str) -> bool {
    is_a_fresh_name(name) || is_a_fresh_number(name)
}

pub fn may_be_saved(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(is_plain)
        && !is_made_up(name)
}

pub fn names_in(value: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (_, text) in leaves(value) {
        let found = PLACEHOLDER.captures_iter(&text);
        names.extend(found.filter(|it| it[1].is_empty()).map(|it| it[2].into()));
    }
    names
}

/// What the placeholders stand for in one try.
#[derive(Clone, Debug, Default)]
pub struct Values(pub BTreeMap<String, Value>);

impl Values {
    pub fn fresh_names(&self) -> Vec<String> {
        let fresh = self.0.iter().filter(|(name, _)| is_a_fresh_name(name));
        fresh.map(|(_, value)| text_of(value)).collect()
    }

    pub fn know_all_in(&self, value: &Value) -> bool {
        names_in(value).iter().all(|it| self.0.contains_key(it))
    }

    /// A placeholder without a value stays.
    pub fn text(&self, text: &str) -> String {
        let filled = |found: &Captures| match (found[1].is_empty(), self.0.get(&found[2])) {
            (false, _) => found[0][1..].to_owned(),
            (true, Some(value)) => text_of(value),
            (true, None) => found[0].to_owned(),
        };
        PLACEHOLDER.replace_all(text, filled).into_owned()
    }

    /// A text that is just one placeholder takes its value's type, or the one that `schema` wants.
    pub fn value(&self, value: &Value, schema: &Value) -> Value {
        match value {
            Value::String(text) => {
                let whole = (PLACEHOLDER.captures(text))
                    .filter(|it| it[0].len() == text.len() && it[1].is_empty());
                match whole.and_then(|it| self.0.get(&it[2])) {
                    Some(value) => typed(value, schema),
                    None => self.text(text).into(),
                }
            }
            Value::Array(items) => (items.iter())
                .map(|it| self.value(it, &schema["items"]))
                .collect(),
            Value::Object(fields) => self.arguments(fields, schema),
            other => other.clone(),
        }
    }

    pub fn arguments(&self, fields: &Map<String, Value>, schema: &Value) -> Value {
        let filled =
            |(key, it): (&String, _)| (key.clone(), self.value(it, &schema["properties"][key]));
        Value::Object(fields.iter().map(filled).collect())
    }
}

fn typed(value: &Value, schema: &Value) -> Value {
    let takes = |wanted: &[&str]| {
        let all = [schema].into_iter().chain(schema::branches(schema));
        all.flat_map(schema::types).any(|it| wanted.contains(&it))
    };
    let (takes_text, takes_numbers) = (takes(&["string"]), takes(&["integer", "number"]));
    match value {
        Value::Number(number) if takes_text && !takes_numbers => number.to_string().into(),
        Value::String(text) if takes_numbers && !takes_text => {
            text.parse().map_or_else(|_| value.clone(), Value::Number)
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_takes_the_type_of_its_input() {
        let values = Values([("id".into(), json!("7")), ("number".into(), json!(41))].into());
        let schema = json!({"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}});
        let written =
            json!({"a": "{{id}}", "b": "{{ number }}", "c": ["{{number}}", "No. {{id}} \\{{id}}"]});
        let filled = json!({"a": 7, "b": "41", "c": [41, "No. 7 {{id}}"]});
        assert_eq!(values.value(&written, &schema), filled);
    }
}
