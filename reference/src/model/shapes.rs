//! Holds results and documents to the fields that MCP's schema, RFC 9728, RFC 8414 and OpenID
//! Connect Discovery give them.
//!
//! In `data/shapes.json`, a `!` marks a required field. A type is a plain one, another shape,
//! `[type]` for a list, `{type}` for a map, or `=a|b` for a choice. The shape `name:kind` adds to
//! `name` where the field `type` is `kind`. Each field there has been tried on the official SDKs.
//! `data/offer-shapes.json` has the results that only a check asks for, and those have not.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use url::Url;

static SHAPES: LazyLock<Value> = LazyLock::new(|| {
    let files = [
        include_str!("../../data/shapes.json"),
        include_str!("../../data/offer-shapes.json"),
    ];
    let read = |text| serde_json::from_str::<Map<_, _>>(text).expect("the tests read it");
    files.into_iter().flat_map(read).collect()
});

/// One field that is not as it must be.
#[derive(Debug)]
pub struct Deviation {
    /// Where it first stands, such as `tools[2].description`.
    pub place: String,
    /// The oracle's name for it, such as `tool.description null`.
    pub change: String,
    pub is_required: bool,
    flaw: Flaw,
    due: &'static str,
    /// A JSON pointer to the field, or to its first bad item.
    pub pointer: String,
    pub served: Option<Value>,
}

/// Where a value stands: as a note tells it, and as a JSON pointer.
#[derive(Default)]
struct Place {
    told: String,
    pointer: String,
}

impl Place {
    fn field(&self, name: &str) -> Self {
        let dot = if self.told.is_empty() { "" } else { "." };
        let key = name.replace('~', "~0").replace('/', "~1");
        Self {
            told: format!("{}{dot}{name}", self.told),
            pointer: format!("{}/{key}", self.pointer),
        }
    }

    fn item(&self, index: usize) -> Self {
        Self {
            told: format!("{}[{index}]", self.told),
            pointer: format!("{}/{index}", self.pointer),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    Missing,
    Null,
    Mistyped,
    /// The type is right, and the value is none that it allows.
    Unfit,
    /// An item of the list or the map has one of these flaws.
    BadItem,
}

/// Each kind of deviation once, in the order of the shapes.
pub fn deviations(shape: &str, value: &Value) -> Vec<Deviation> {
    let mut found = Vec::new();
    check_shape(shape, value, &Place::default(), &mut found);
    found
}

fn check_shape(shape: &str, value: &Value, place: &Place, found: &mut Vec<Deviation>) {
    for (key, due) in SHAPES[shape].as_object().into_iter().flatten() {
        let (name, due) = (key.trim_end_matches('!'), due.as_str().unwrap_or_default());
        // Contents without a blob must have a text.
        let is_required = name != key
            || (shape, name) == ("resource-contents", "text") && value.get("blob").is_none();
        let place = || place.field(name);
        let flaw = match value.get(name) {
            None => is_required.then_some(Flaw::Missing),
            Some(field) => check(due, field, &place, found),
        };
        let Some(flaw) = flaw else { continue };
        let change = format!("{shape}.{name} {}", flaw.name());
        if found.iter().all(|known| known.change != change) {
            let (at, served) = culprit(due, value.get(name), place());
            found.push(Deviation {
                place: place().told,
                pointer: at.pointer,
                served: served.map(outline),
                change,
                is_required,
                flaw,
                due,
            });
        }
    }
    if let Some(kind) = value["type"].as_str().filter(|_| !shape.contains(':')) {
        check_shape(&format!("{shape}:{kind}"), value, place, found);
    }
}

/// The first bad item of a flawed field, or else the field itself.
fn culprit<'a>(due: &str, field: Option<&'a Value>, place: Place) -> (Place, Option<&'a Value>) {
    let inner = due.get(1..due.len() - 1).unwrap_or_default();
    let is_bad = |item| check(inner, item, &Place::default, &mut Vec::new()).is_some();
    let item = match field {
        Some(Value::Array(list)) if due.starts_with('[') => (list.iter().enumerate())
            .find(|(_, item)| is_bad(*item))
            .map(|(index, item)| (place.item(index), Some(item))),
        Some(Value::Object(map)) if due.starts_with('{') => (map.iter())
            .find(|(_, item)| is_bad(*item))
            .map(|(key, item)| (place.field(key), Some(item))),
        _ => None,
    };
    item.unwrap_or((place, field))
}

/// What a list or an object holds may be large or secret, and is no part of its flaw.
fn outline(value: &Value) -> Value {
    match value {
        Value::Array(_) => json!([]),
        Value::Object(_) => json!({}),
        plain => plain.clone(),
    }
}

/// The value's own flaw. Those inside it go to `found`.
fn check(
    due: &str,
    value: &Value,
    place: &dyn Fn() -> Place,
    found: &mut Vec<Deviation>,
) -> Option<Flaw> {
    let inner = due.get(1..due.len() - 1).unwrap_or_default();
    let mut items = |items: &mut dyn Iterator<Item = &Value>| {
        let flawed = items
            .enumerate()
            .filter(|(index, item)| check(inner, item, &|| place().item(*index), found).is_some());
        (flawed.count() > 0).then_some(Flaw::BadItem)
    };
    let fits = match (due, value) {
        (_, Value::Null) => return Some(Flaw::Null),
        (_, Value::Array(list)) if due.starts_with('[') => return items(&mut list.iter()),
        (_, Value::Object(map)) if due.starts_with('{') => return items(&mut map.values()),
        (_, Value::Object(_)) if SHAPES.get(due).is_some() => {
            check_shape(due, value, &place(), found);
            true
        }
        (_, Value::String(text)) if due.starts_with('=') => {
            due[1..].split('|').any(|it| it == text)
        }
        ("string", Value::String(_))
        | ("boolean", Value::Bool(_))
        | ("object", Value::Object(_)) => true,
        ("url", Value::String(text)) => Url::parse(text).is_ok(),
        ("time", Value::String(text)) => text.parse::<jiff::Timestamp>().is_ok(),
        ("base64", Value::String(text)) => BASE64_STANDARD.decode(text).is_ok(),
        ("count", Value::Number(number)) => number
            .as_f64()
            .is_some_and(|it| it >= 0.0 && it.fract() == 0.0),
        ("fraction", Value::Number(number)) => {
            number.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it))
        }
        _ => return Some(Flaw::Mistyped),
    };
    (!fits).then_some(Flaw::Unfit)
}

impl Flaw {
    fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Null => "null",
            Self::Mistyped => "mistyped",
            Self::Unfit => "unfit",
            Self::BadItem => "bad-item",
        }
    }
}

fn described(due: &str) -> String {
    let inner = || described(&due[1..due.len() - 1]);
    match due {
        _ if due.starts_with('[') => format!("a list in which each item is {}", inner()),
        _ if due.starts_with('{') => format!("an object in which each value is {}", inner()),
        _ if due.starts_with('=') => format!("\"{}\"", due[1..].replace('|', "\" or \"")),
        "string" => "a string".into(),
        "boolean" => "a boolean".into(),
        "url" => "an absolute URL".into(),
        "time" => "an ISO 8601 time with its zone".into(),
        "base64" => "Base64 text".into(),
        "count" => "a whole number from 0".into(),
        "fraction" => "a number from 0 to 1".into(),
        _ => "an object".into(),
    }
}

impl Deviation {
    /// The last key of its place.
    pub fn field(&self) -> &str {
        self.place.rsplit('.').next().unwrap_or_default()
    }

    pub fn told(&self) -> String {
        match self.flaw {
            Flaw::Missing => format!("{} is missing", self.place),
            Flaw::Null => format!("{} is null", self.place),
            _ => format!("{} must be {}", self.place, described(self.due)),
        }
    }

    pub fn repair(&self) -> String {
        match self.flaw {
            Flaw::Null if !self.is_required => {
                format!("leave {} out in place of sending null", self.field())
            }
            _ => format!("send {} as {}", self.field(), described(self.due)),
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("list-result", json!({"tools": []}), &[])]
    #[case("list-result", json!({"tools": [], "nextCursor": null}), &["list-result.nextCursor null"])]
    #[case("list-result", json!({"tools": [7, {}, {}]}), &["tool.name missing", "tool.inputSchema missing", "list-result.tools bad-item"])]
    #[case("call-result", json!({"content": [{"type": "text", "text": {}}]}), &["content:text.text mistyped"])]
    #[case("call-result", json!({"content": [{"type": "json"}]}), &["content.type unfit"])]
    #[case("resource-metadata", json!({"resource": "/mcp", "authorization_servers": "a"}), &["resource-metadata.resource unfit", "resource-metadata.authorization_servers mistyped"])]
    fn each_kind_is_found_once(
        #[case] shape: &str,
        #[case] value: Value,
        #[case] expected: &[&str],
    ) {
        let found = deviations(shape, &value);
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.change)), expected);
    }

    #[rstest]
    #[case("call-result", json!({}), "/content", None)]
    #[case("call-result", json!({"content": [{"type": "text", "text": {"key": "k"}}]}), "/content/0/text", Some(json!({})))]
    #[case("execution", json!({"taskSupport": null}), "/taskSupport", Some(json!(null)))]
    #[case("icon", json!({"src": "a", "sizes": ["any", 48]}), "/sizes/1", Some(json!(48)))]
    #[case("capabilities", json!({"experimental": {"a/b": true}}), "/experimental/a~1b", Some(json!(true)))]
    fn a_deviation_points_at_what_was_served(
        #[case] shape: &str,
        #[case] value: Value,
        #[case] pointer: &str,
        #[case] served: Option<Value>,
    ) {
        let found = deviations(shape, &value).remove(0);
        assert_eq!((&*found.pointer, found.served), (pointer, served));
    }
}
