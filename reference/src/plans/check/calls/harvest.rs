//! Ids and names from earlier results, as arguments that mean something to a later tool.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::model::secrets::masked;
use crate::model::tools::inputs::Input;
use crate::model::tools::schema;
use crate::model::tools::tool::Tool;
use crate::model::words;

const MAX_KEYS: usize = 5_000;
const MAX_VALUE_BYTES: usize = 200;
const MAX_DEPTH: usize = 6;
const MAX_TEXT_BYTES: usize = 4_000;

/// As `Project ID: p-7`, or `(id=7)`.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)\b((?:[a-z]+_)?(?:id|key|name|path|slug))[*'"]* ?[:=][ *`'"]*([\w./-]*\w)"#)
        .expect("the tests use it")
});
/// The first word after a bullet, or a line of one word or of words with commas between them.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^\s*(?:(?:[-*]|\d+\.) [*`]*([\w./-]*\w)|(?:[\w ]+: )?[\['"]*([\w./-]*\w)['"\]]*(?:,|\s*$))"#).expect("the tests use it")
});

/// The first value under each key, such as "order id".
#[derive(Default)]
pub struct Harvest(HashMap<String, Value>);

impl Harvest {
    /// Gives the values that it has read out of plain text.
    pub fn gather(&mut self, tool: &Tool, data: &Value) -> Vec<String> {
        let nouns = nouns(tool);
        let lists = (tool.name_words().iter()).any(|it| it == "list")
            || tool.name.ends_with('s') && schema::required(tool.input_schema()).next().is_none();
        let noun = nouns.last().filter(|_| lists);
        // A bare list has no key, and Python's SDK gives it one that means nothing.
        let bare = data.get("result").or(data.get("content")).unwrap_or(data);
        let fields = bare.as_str().map(|it| fields_of_a_text(it, noun));
        let first = bare.get(0).filter(|it| !it.is_object()).zip(noun);
        let first = first.map(|(value, noun)| Map::from_iter([(noun.clone(), value.clone())]));
        let read = fields.or(first).unwrap_or_default();
        self.walk(&read.clone().into(), &nouns, 1);
        self.walk(data, &nouns, MAX_DEPTH);
        read.values()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    }

    /// One that the server has named as its own.
    pub fn folder(&self) -> Option<&str> {
        let folders = ["directory", "folder", "root"].into_iter();
        (folders.filter_map(|it| self.0.get(it)?.as_str())).find(|it| Path::new(it).is_absolute())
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
        let mut keys = Vec::from_iter(of_its_nouns.chain([
            key.clone(),
            format!("{key} id"),
            format!("{key} name"),
        ]));
        // A list of projects may call its entries what another tool takes as `project_name`.
        let (of, last) = key.rsplit_once(' ').unwrap_or(("", &key));
        if words::is_among(last, &["id", "key", "name", "path", "slug"]) {
            let things = if of.is_empty() {
                nouns(tool)
            } else {
                vec![of.to_owned()]
            };
            let forms = |it: &String| [it.clone(), format!("{it} id"), format!("{it} name")];
            keys.extend(things.iter().flat_map(forms));
        }
        keys.extend([singular(&key), format!("{} id", singular(&key))]);
        let is_a_folder = words::is_among(last, &["dir", "directory", "folder", "path", "root"]);
        let folder = self.folder().filter(|_| is_a_folder).map(Value::from);
        match keys
            .iter()
            .find_map(|key| self.0.get(key))
            .or(folder.as_ref())?
        {
            value if input.has_type("array") => Some(vec![value.clone()].into()),
            Value::String(text) if input.has_type("integer") => {
                text.parse().ok().map(Value::Number)
            }
            Value::Number(number) if input.has_type("string") => Some(number.to_string().into()),
            value => Some(value.clone()),
        }
    }
}

/// The labelled ids and names in a text, and the first entry if it is a list of `noun`.
fn fields_of_a_text(text: &str, noun: Option<&String>) -> Map<String, Value> {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let mut fields = Map::new();
    for found in LABELLED.captures_iter(text) {
        fields.entry(&found[1]).or_insert(found[2].into());
    }
    let first = text.lines().find_map(|it| ENTRY.captures(it));
    let first = first.and_then(|it| Some(it.get(1).or(it.get(2))?.as_str()));
    fields.extend(noun.zip(first).map(|(noun, it)| (noun.clone(), it.into())));
    fields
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
    #[case(json!("proj"), "project")]
    #[case(json!("Projects:\n- **proj** (3 files)\n- other"), "project_name")]
    #[case(json!("Found projects: proj, other"), "projectId")]
    #[case(json!("1. Home (id: proj)"), "project_id")]
    #[case(json!(["proj"]), "project")]
    #[case(json!({"result": ["proj"]}), "projectName")]
    #[case(json!({"projects": [{"name": "proj"}]}), "project_key")]
    fn a_list_in_any_form_gives_its_first_entry(#[case] result: Value, #[case] input: &str) {
        let tool = |name: &str| Tool::new(json!({ "name": name })).unwrap();
        let mut harvest = Harvest::default();
        harvest.gather(&tool("list_projects"), &result);
        let schema = json!({ "properties": { input: { "type": "string" } } });
        let value = harvest.value_for(&tool("list_files"), &inputs(&schema)[0]);
        assert_eq!(value, Some("proj".into()));
    }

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
