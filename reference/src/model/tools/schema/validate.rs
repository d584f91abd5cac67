//! Holds a value to a schema, within a bound on time and memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use jsonschema::{Draft, PatternOptions, Registry, Validator};
use serde_json::{Value, json};

use super::cost::{Affordable, affordable};
use super::walk::holds;
use crate::model::json::weight;

const MAX_SCHEMA_WEIGHT: usize = 16 << 20;
const MAX_COMPILED_PATTERN_BYTES: usize = 256 << 10;
/// Values are tried tool by tool, against its schemas of input and output in turn.
const MOST_KEPT: usize = 2;
const MAX_KEPT_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Fit {
    Fits,
    /// How the value first breaks the schema.
    Breaks(String),
    /// The schema is broken, or too costly to apply.
    Unknown,
}

pub fn fit(schema: &Value, value: &Value) -> Fit {
    if weight(schema.to_string().as_bytes()) > MAX_SCHEMA_WEIGHT {
        return Fit::Unknown;
    }
    match apply(schema, value) {
        // Patterns are the usual cost, and what breaks the rest of a schema breaks the whole.
        Fit::Unknown if !holds(schema, &may_reward_a_mismatch) => {
            let mut relaxed = schema.clone();
            remove_patterns(&mut relaxed);
            match apply(&relaxed, value) {
                // With no string to match, no pattern had a say.
                Fit::Fits if value != &json!({}) => Fit::Unknown,
                fit => fit,
            }
        }
        fit => fit,
    }
}

fn may_reward_a_mismatch(schema: &Value) -> bool {
    (["oneOf", "not", "if", "maxContains"].iter()).any(|keyword| schema.get(keyword).is_some())
}

fn remove_patterns(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.retain(|keyword, held| keyword != "pattern" || !held.is_string());
            (fields.iter_mut())
                .filter(|(keyword, _)| !matches!(keyword.as_str(), "const" | "enum"))
                .for_each(|(_, held)| remove_patterns(held));
        }
        Value::Array(items) => items.iter_mut().for_each(remove_patterns),
        _ => {}
    }
}

fn apply(schema: &Value, value: &Value) -> Fit {
    let affordable = affordable(schema, value);
    let validator = (affordable != Affordable::Nothing).then(|| compiled(schema));
    let Some(validator) = validator.flatten() else {
        return Fit::Unknown;
    };
    if affordable == Affordable::Verdict {
        return match validator.is_valid(value) {
            true => Fit::Fits,
            false => Fit::Breaks("somewhere in a value too large to search for the place".into()),
        };
    }
    match validator.validate(value) {
        Ok(()) => Fit::Fits,
        Err(error) => Fit::Breaks(match error.instance_path().as_str() {
            "" => error.masked().to_string(),
            path => format!("at {path}, {}", error.masked()),
        }),
    }
}

fn compiled(schema: &Value) -> Option<Rc<Validator>> {
    thread_local! {
        static KEPT: RefCell<VecDeque<(String, Rc<Validator>)>> = RefCell::default();
    }
    // As text, because the order of its keys decides which error comes first.
    let text = schema.to_string();
    KEPT.with_borrow_mut(|kept| {
        if let Some((_, validator)) = kept.iter().find(|(known, _)| *known == text) {
            return Some(validator.clone());
        }
        kept.truncate(MOST_KEPT - 1);
        let validator = Rc::new(compile(schema)?);
        if text.len() <= MAX_KEPT_BYTES {
            kept.push_front((text, validator.clone()));
        }
        Some(validator)
    })
}

/// The library checks a root schema against its meta-schema, and compiling the one of 2020-12 is a
/// cost that every visit would pay. So the root is a reference in the smallest draft, and the server's
/// schema, behind it, keeps its own draft.
fn compile(schema: &Value) -> Option<Validator> {
    const ID: &str = "https://tool.invalid/schema";
    let registry = Registry::new().add(ID, schema).ok()?.prepare().ok()?;
    // This engine never backtracks, and so refuses a look-around.
    let patterns = PatternOptions::regex()
        .size_limit(MAX_COMPILED_PATTERN_BYTES)
        .dfa_size_limit(MAX_COMPILED_PATTERN_BYTES);
    let options = jsonschema::options()
        .with_pattern_options(patterns)
        .offline()
        .with_draft(Draft::Draft4)
        .with_registry(&registry);
    options.build(&json!({ "$ref": ID })).ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

    #[rstest]
    #[case(json!({"type": "integer"}), json!(1.0), true)]
    #[case(json!({"format": "date"}), json!("soon"), true)]
    #[case(json!({"pattern": "^[a-z]+$"}), json!("A"), false)]
    #[case(json!({"const": 1}), json!(2), false)]
    #[case(json!({"exclusiveMinimum": 1}), json!(1), false)]
    #[case(json!({"prefixItems": [{"type": "string"}]}), json!([1]), false)]
    #[case(json!({"$ref": "#/$defs/a", "$defs": {"a": {}}, "maximum": 0}), json!(1), false)]
    #[case(json!({"$id": "urn:a", "$ref": "#/$defs/a", "$defs": {"a": false}}), json!(1), false)]
    #[case(json!({"$schema": DRAFT_7, "items": [{"type": "string"}]}), json!([1]), false)]
    #[case(json!({"properties": {"a": {}}, "unevaluatedProperties": false}), json!({"a": 1}), true)]
    #[case(json!({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}), json!({"b": 1}), false)]
    fn applies_the_schemas_own_draft(
        #[case] schema: Value,
        #[case] value: Value,
        #[case] fits: bool,
    ) {
        let fit = fit(&schema, &value);
        assert_ne!(fit, Fit::Unknown);
        assert_eq!(fit == Fit::Fits, fits);
    }

    #[rstest]
    #[case(json!({"$ref": "https://elsewhere.invalid/schema"}))]
    #[case(json!({"$ref": "#"}))]
    #[case(json!({"type": 7}))]
    #[case(json!({"properties": []}))]
    #[case(json!({"pattern": "("}))]
    fn a_broken_schema_decides_nothing(#[case] schema: Value) {
        assert_eq!(fit(&schema, &json!("a")), Fit::Unknown);
    }

    #[test]
    fn a_tree_of_choices_is_checked_only_while_it_is_shallow() {
        let branch = |name: &str| json!({"type": "object", "required": [name], "properties": {"next": {"$ref": "#"}}});
        let schema = json!({"oneOf": [branch("a"), branch("b"), branch("c")]});
        let tree = |depth| (0..depth).fold(json!(7), |next, _| json!({"a": 1, "next": next}));
        assert!(matches!(fit(&schema, &tree(3)), Fit::Breaks(_)));
        assert_eq!(fit(&schema, &tree(13)), Fit::Unknown);
    }

    #[test]
    fn costly_patterns_are_skipped_and_the_rest_is_checked() {
        let property = json!({"type": "string", "pattern": "^\\p{L}{1,150}$"});
        let properties = Value::from_iter((0..500).map(|n| (format!("p{n}"), property.clone())));
        let schema = json!({ "properties": properties });
        assert_eq!(fit(&schema, &json!({})), Fit::Fits);
        assert_eq!(fit(&schema, &json!({"p1": "a"})), Fit::Unknown);
        assert!(matches!(fit(&schema, &json!({"p1": 1})), Fit::Breaks(_)));
    }

    #[rstest]
    #[case(40, Fit::Fits)]
    #[case(1_000, Fit::Unknown)]
    fn references_that_double_are_compiled_once_or_never(
        #[case] levels: usize,
        #[case] expected: Fit,
    ) {
        let level = |n: usize| {
            let next = json!({"$ref": format!("#/$defs/d{}", (n + 1) % levels)});
            (
                format!("d{n}"),
                json!({"properties": {"a": next, "b": next}}),
            )
        };
        let schema =
            json!({"$ref": "#/$defs/d0", "$defs": Value::from_iter((0..levels).map(level))});
        assert_eq!(fit(&schema, &json!({"a": {}})), expected);
    }

    #[test]
    fn many_rows_of_optional_fields_are_checked() {
        let optional = json!({"anyOf": [{"type": "integer"}, {"type": "null"}]});
        let fields = Value::from_iter((0..40).map(|n| (format!("f{n}"), optional.clone())));
        let schema = json!({"items": {"properties": fields}});
        let mut rows = vec![Value::from_iter((0..40).map(|n| (format!("f{n}"), n))); 2_000];
        rows[1_999]["f9"] = "nine".into();
        let rows = Value::from(rows);
        assert!(matches!(fit(&schema, &rows), Fit::Breaks(how) if how.contains("/1999/f9")));
        let or_null = json!({"anyOf": [schema, {"type": "null"}]});
        assert!(matches!(fit(&or_null, &rows), Fit::Breaks(_)));
    }

    #[test]
    fn the_last_of_many_rows_is_checked() {
        let schema = json!({"items": {"additionalProperties": {"type": "integer"}}});
        let row = Value::from_iter((0..10).map(|n| (format!("f{n}"), n)));
        let mut rows = vec![row; 10_000];
        rows[9_999]["f9"] = "nine".into();
        assert!(matches!(fit(&schema, &rows.into()), Fit::Breaks(how) if how.contains("/9999/f9")));
    }
}
