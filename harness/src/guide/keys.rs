//! A JSON Schema as a list of keys, for a person at a terminal.

use serde_json::Value;

use super::wrapped;

pub(super) struct Key {
    /// The names of the tables above it and its own, with dots between them.
    pub path: String,
    /// Its meaning, default and choices, as indented lines.
    pub about: String,
}

pub(super) fn all(schema: &Value) -> Vec<Key> {
    let mut keys = Vec::new();
    list_below(schema, schema, "", &mut Vec::new(), &mut keys);
    keys
}

/// `outer` holds the schemas of the keys above, so that a type which holds itself ends.
fn list_below<'a>(
    root: &'a Value,
    schema: &'a Value,
    path: &str,
    outer: &mut Vec<&'a Value>,
    keys: &mut Vec<Key>,
) {
    if outer.iter().any(|it| std::ptr::eq(*it, schema)) {
        return;
    }
    outer.push(schema);
    let tables = parts(root, schema).into_iter();
    for (key, inner) in tables
        .filter_map(|it| it["properties"].as_object())
        .flatten()
    {
        keys.push(Key {
            path: format!("{path}{key}"),
            about: described(&parts(root, inner)),
        });
        list_below(root, inner, &format!("{path}{key}."), outer, keys);
    }
    outer.pop();
}

/// The schema, then what it refers to, its alternatives, and what its lists and maps hold.
fn parts<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut parts = vec![schema];
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let reference = part["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        let alternatives = ["allOf", "anyOf", "oneOf"].map(|key| part[key].as_array());
        let held = ["items", "additionalProperties"].map(|key| part.get(key));
        let further = (reference.and_then(|it| root.pointer(it)).into_iter())
            .chain(alternatives.into_iter().flatten().flatten())
            .chain(held.into_iter().flatten());
        for part in further {
            if !parts.iter().any(|it| std::ptr::eq(*it, part)) {
                parts.push(part);
            }
        }
        next += 1;
    }
    parts
}

fn described(parts: &[&Value]) -> String {
    let description = |part: &Value| Some(part["description"].as_str()?.replace('\n', " "));
    let is_a_choice = |part: &Value| part["const"].is_string();
    let mut about_the_key = parts.iter().filter(|it| !is_a_choice(it));
    let meaning = about_the_key.find_map(|it| description(it));
    let default = match &parts[0]["default"] {
        Value::Null | Value::Object(_) | Value::Bool(false) => None,
        Value::Array(items) if items.is_empty() => None,
        _ if meaning.as_ref().is_some_and(|it| it.contains("Default: ")) => None,
        value => Some(format!("Default: {value}.")),
    };
    let mut text = String::new();
    text.extend(meaning.iter().chain(&default).map(|it| wrapped(it, "  ")));
    for part in parts {
        let plain = part["enum"].as_array().into_iter().flatten();
        let plain: Vec<_> = plain.filter_map(Value::as_str).collect();
        let choice = match (part["const"].as_str(), description(part)) {
            (Some(choice), Some(meaning)) => format!("{choice}: {meaning}"),
            (Some(choice), None) => choice.to_owned(),
            (None, _) => plain.join(" | "),
        };
        text.extend((!choice.is_empty()).then(|| wrapped(&choice, "  | ")));
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_type_that_holds_itself_ends() {
        let schema = json!({
            "properties": {"tree": {"$ref": "#/$defs/Tree"}},
            "$defs": {"Tree": {"properties": {"below": {"items": {"$ref": "#/$defs/Tree"}}}}},
        });
        let paths = Vec::from_iter(all(&schema).into_iter().map(|key| key.path));
        assert_eq!(paths, ["tree", "tree.below", "tree.below.below"]);
    }
}
