//! Reads and applies the JSON Schemas that a server wrote.

use serde_json::Value;

/// The schema cannot be applied, so nothing is known of the value.
#[derive(Debug)]
pub struct UnusableSchema;

/// How the value first breaks the schema, if it does. No reference is fetched.
pub fn first_violation(schema: &Value, value: &Value) -> Result<Option<String>, UnusableSchema> {
    let validator = jsonschema::options()
        .offline()
        .build(schema)
        .map_err(|_| UnusableSchema)?;
    Ok(validator
        .validate(value)
        .err()
        .map(|error| match error.instance_path().as_str() {
            "" => error.masked().to_string(),
            path => format!("at {path}, {}", error.masked()),
        }))
}

pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// What the schema's `$ref` names within the same document.
pub fn referent<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}
