//! Reads and applies the JSON Schemas that a server wrote. No reference is ever fetched.

mod cost;
mod validate;
mod walk;

use serde_json::Value;

pub use validate::{Fit, fit};
pub use walk::{HOLDS_A_LIST, HOLDS_A_MAP, HOLDS_A_SCHEMA, Part, has_named_parts, parts, referent};

/// Empty for anything but an array.
pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    list(&schema["required"]).filter_map(Value::as_str)
}

pub fn types(schema: &Value) -> impl Iterator<Item = &str> {
    let named = &schema["type"];
    list(named).chain([named]).filter_map(Value::as_str)
}

/// The schemas of `anyOf`, `oneOf` and `allOf`.
pub fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    (["anyOf", "oneOf", "allOf"].into_iter()).flat_map(|keyword| list(&schema[keyword]))
}
