//! Reads and applies the JSON Schemas that a server wrote.

use jsonschema::{Draft, Registry, Validator};
use serde_json::{Value, json};

/// The schema cannot be applied, so nothing is known of the value.
#[derive(Debug)]
pub struct UnusableSchema;

/// How the value first breaks the schema, if it does. No reference is fetched.
pub fn first_violation(schema: &Value, value: &Value) -> Result<Option<String>, UnusableSchema> {
    let validator = compile(schema).ok_or(UnusableSchema)?;
    Ok(validator
        .validate(value)
        .err()
        .map(|error| match error.instance_path().as_str() {
            "" => error.masked().to_string(),
            path => format!("at {path}, {}", error.masked()),
        }))
}

/// The library checks a root schema against its meta-schema, and compiling the one of 2020-12 is a
/// cost that every visit would pay. So the root is a reference in the smallest draft, and the server's
/// schema, behind it, keeps its own draft.
fn compile(schema: &Value) -> Option<Validator> {
    const ID: &str = "https://tool.invalid/schema";
    let registry = Registry::new().add(ID, schema).ok()?.prepare().ok()?;
    let options = jsonschema::options()
        .offline()
        .with_draft(Draft::Draft4)
        .with_registry(&registry);
    options.build(&json!({ "$ref": ID })).ok()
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

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

    #[rstest]
    #[case(json!({"type": "integer"}), json!(1.0), true)]
    #[case(json!({"format": "date"}), json!("soon"), true)]
    #[case(json!({"$ref": "#"}), json!(1), true)]
    #[case(json!({"const": 1}), json!(2), false)]
    #[case(json!({"exclusiveMinimum": 1}), json!(1), false)]
    #[case(json!({"prefixItems": [{"type": "string"}]}), json!([1]), false)]
    #[case(json!({"$ref": "#/$defs/a", "$defs": {"a": {}}, "maximum": 0}), json!(1), false)]
    #[case(json!({"$id": "urn:a", "$ref": "#/$defs/a", "$defs": {"a": false}}), json!(1), false)]
    #[case(json!({"$schema": DRAFT_7, "items": [{"type": "string"}]}), json!([1]), false)]
    fn applies_the_schemas_own_draft(
        #[case] schema: Value,
        #[case] value: Value,
        #[case] fits: bool,
    ) {
        assert_eq!(first_violation(&schema, &value).unwrap().is_none(), fits);
    }

    #[rstest]
    #[case(json!({"$ref": "https://elsewhere.invalid/schema"}))]
    #[case(json!({"type": 7}))]
    #[case(json!({"properties": []}))]
    #[case(json!({"pattern": "("}))]
    fn a_broken_schema_decides_nothing(#[case] schema: Value) {
        assert!(first_violation(&schema, &json!({})).is_err());
    }
}
