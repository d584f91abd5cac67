//! Finds the schemas within a schema, as a compiler meets them.

use std::collections::HashSet;

use serde_json::Value;

use crate::model::text::clipped;

/// The rest of a larger schema is not looked at.
pub const MAX_PARTS: usize = 5_000;
const MAX_PLACE_CHARS: usize = 200;

pub const HOLDS_A_SCHEMA: [&str; 11] = [
    "additionalItems",
    "additionalProperties",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
pub const HOLDS_A_LIST: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];
pub const HOLDS_A_MAP: [&str; 3] = ["dependentSchemas", "patternProperties", "properties"];

pub struct Part<'a> {
    /// A JSON pointer, for people to read.
    pub place: String,
    pub schema: &'a Value,
}

/// The root and each object schema that it leads to, once. An unused definition harms no one, so
/// it is left out.
pub fn parts(root: &Value) -> Vec<Part<'_>> {
    let mut parts = vec![Part {
        place: "#".to_owned(),
        schema: root,
    }];
    let mut seen = HashSet::from([std::ptr::from_ref(root)]);
    let mut next = 0;
    while let Some(part) = parts.get(next) {
        let (place, schema) = (part.place.clone(), part.schema);
        let referent = referent(root, schema).zip(schema["$ref"].as_str());
        let referent = referent.map(|(referent, name)| (name.to_owned(), referent));
        let children = children(schema).map(|(step, child)| (format!("{place}/{step}"), child));
        for (place, schema) in children.chain(referent) {
            if parts.len() == MAX_PARTS {
                return parts;
            }
            if schema.is_object() && seen.insert(std::ptr::from_ref(schema)) {
                let place = clipped(&place, MAX_PLACE_CHARS);
                parts.push(Part { place, schema });
            }
        }
        next += 1;
    }
    parts
}

/// The schemas directly within one, each with the step to it.
fn children(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    let fields = schema.as_object().into_iter().flatten();
    fields.flat_map(|(keyword, held)| -> Box<dyn Iterator<Item = _>> {
        let name = keyword.as_str();
        match held {
            Value::Array(list) if HOLDS_A_LIST.contains(&name) || name == "items" => Box::new(
                (list.iter().enumerate()).map(move |(index, it)| (format!("{name}/{index}"), it)),
            ),
            Value::Object(map) if HOLDS_A_MAP.contains(&name) || name == "dependencies" => {
                Box::new(
                    map.iter()
                        .map(move |(key, it)| (format!("{name}/{key}"), it)),
                )
            }
            _ if HOLDS_A_SCHEMA.contains(&name) => Box::new([(keyword.clone(), held)].into_iter()),
            _ => Box::new(std::iter::empty()),
        }
    })
}

/// What the schema's `$ref` names by a JSON pointer within the same document.
pub fn referent<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(pointer).or_else(|| {
        let as_query = pointer
            .replace('+', "%2B")
            .replace('&', "%26")
            .replace('=', "%3D");
        let (decoded, _) = url::form_urlencoded::parse(as_query.as_bytes()).next()?;
        root.pointer(&decoded)
    })
}

/// Whether any object within `value`, a schema or not, passes the test.
pub fn holds(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Object(fields) => test(value) || fields.values().any(|it| holds(it, test)),
        Value::Array(items) => items.iter().any(|it| holds(it, test)),
        _ => false,
    }
}

/// Whether a part has a name of its own, so that a `$ref` may mean more than a pointer from the root.
pub fn has_named_parts(root: &Value) -> bool {
    let has_name = |it: &Value| {
        it["$anchor"].is_string()
            || it["$dynamicAnchor"].is_string()
            || (it["$id"].is_string() && !std::ptr::eq(it, root))
    };
    holds(root, &has_name)
}
