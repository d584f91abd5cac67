//! Ids and names from earlier results, as arguments that mean something to a later tool.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::secrets::masked;
use crate::model::tools::inputs::Input;
use crate::model::tools::tool::Tool;
use crate::model::words;

const MAX_KEYS: usize = 5_000;
const MAX_VALUE_BYTES: usize = 200;
const MAX_DEPTH: usize = 6;

/// The first value under each key, such as "order id".
#[derive(Default)]
pub struct Harvest(HashMap<String, Value>);

impl Harvest {
    pub fn gather(&mut self, tool: &Tool, data: &Value) {
        self.walk(data, &nouns(tool), MAX_DEPTH);
    }

    fn walk(&mut self, data: &Value, owners: &[String], depth: usize) {
        let first = data.as_array().and_then(|it| it.first()).unwrap_or(data);
        let fields = first.as_object().into_iter().flatten();
        for (key, value) in fields.filter(|(key, _)| depth > 0 && key.len() <= MAX_VALUE_BYTES) {
            let key = words::split(key).join(" ");
            let item = value.as_array().and_then(|it| it.first()).unwrap_or(value);
            if item.is_object() {
                self.walk(item, &[&[singular(&key)], owners].concat(), depth - 1);
                continue;
            }
            let key = if value.is_array() {
                singular(&key)
            } else {
                key
            };
            let as_field = format!("{key}: {item}");
            let is_harmless = as_field.len() <= MAX_VALUE_BYTES && masked(&as_field) == as_field;
            if (item.is_string() || item.is_number()) && is_harmless && self.0.len() < MAX_KEYS {
                for key in owners
                    .iter()
                    .map(|it| format!("{it} {key}"))
                    .chain([key.clone()])
                {
                    self.0.entry(key).or_insert_with(|| item.clone());
                }
            }
        }
    }

    pub fn value_for(&self, tool: &Tool, input: &Input) -> Option<Value> {
        let key = input.words().join(" ");
        let of_its_nouns = nouns(tool).into_iter().map(|noun| format!("{noun} {key}"));
        let keys = of_its_nouns.chain([key.clone(), format!("{key} id"), format!("{key} name")]);
        match keys.filter_map(|key| self.0.get(&key)).next()? {
            Value::Number(number) if input.has_type("string") => Some(number.to_string().into()),
            value => Some(value.clone()),
        }
    }
}

/// What a tool's name says that it is about.
pub fn nouns(tool: &Tool) -> Vec<String> {
    let name = tool.name_words().into_iter().take(8);
    name.filter(|word| !words::is_retrieval_verb(word))
        .map(|it| singular(&it))
        .collect()
}

pub fn singular(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.strip_suffix('s').unwrap_or(word).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::model::tools::inputs::inputs;

    #[rstest]
    #[case("get_order", "id", Some("A-1"))]
    #[case("track_parcel", "orderId", Some("A-1"))]
    #[case("get_customer", "id", Some("7"))]
    #[case("get_weather", "city", Some("Oslo"))]
    #[case("get_order", "token", None)]
    fn gives_an_input_the_value_of_its_name(
        #[case] name: &str,
        #[case] input: &str,
        #[case] expected: Option<&str>,
    ) {
        let tool = |name: &str| Tool::new(json!({ "name": name })).unwrap();
        let mut harvest = Harvest::default();
        let order = json!({ "id": "A-1", "token": "k7q2k7q2", "customer": { "id": 7 } });
        harvest.gather(
            &tool("list_orders"),
            &json!({ "items": [order], "cities": ["Oslo"] }),
        );
        let schema = json!({ "properties": { input: { "type": "string" } } });
        let value = harvest.value_for(&tool(name), &inputs(&schema)[0]);
        assert_eq!(value, expected.map(Value::from));
    }
}
