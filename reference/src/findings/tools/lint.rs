//! Finds what keeps a schema from compiling, without compiling it. The work is linear in its size.

use coldconnect_golden::{Code, Severity};
use serde_json::Value;

use crate::findings::draft::Draft;
use crate::model::text::clipped;
use crate::model::tools::schema::{
    HOLDS_A_LIST, HOLDS_A_MAP, HOLDS_A_SCHEMA, Part, has_named_parts, referent,
};

const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];
/// A longer pattern is not checked, as its parser recurses.
const MAX_PATTERN_BYTES: usize = 1_000;
const MAX_SHOWN_CHARS: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Draft4,
    /// From draft 6 to 2019-09.
    Earlier,
    Current,
    Unknown,
}

/// What is wrong, the oracle's name for it, and the repair.
struct Flaw {
    what: String,
    change: &'static str,
    fix: String,
    part_at_fault: String,
}

/// `parts` starts with the root.
pub fn unusable(side: Side, parts: &[Part], has_a_default_dialect: bool) -> Option<Draft> {
    let root = parts.first()?.schema;
    let dialect = match has_a_default_dialect || root["$schema"].is_string() {
        true => dialect_of(root),
        false => Dialect::Earlier,
    };
    // Only output schemas are compiled by clients, so only their dialect matters.
    let flaw = (dangling_reference(root, parts))
        .or_else(|| parts.iter().find_map(|part| bad_keyword(part, dialect)))
        .or_else(|| parts.iter().find_map(bad_pattern))
        .or_else(|| odd_dialect(root, dialect).filter(|_| side == Side::Output))?;
    let (field, subject) = match side {
        Side::Input => ("inputSchema", "input-schema"),
        Side::Output => ("outputSchema", "output-schema"),
    };
    let change = format!("{subject} {}", flaw.change);
    let fault = Draft::new(
        Code::ToolSchemaUnusable,
        &change,
        format!("{field} {}.", flaw.what),
    )
    .fix(flaw.fix)
    .summing_up(flaw.part_at_fault);
    Some(match (side, flaw.change) {
        // JSON Schema only recommends ECMA-262, and the server's own engine may read the pattern.
        (Side::Input, "bad-pattern") => fault.severity(Severity::Low),
        // SDKs pass an input schema on unread, and then a model's API refuses it.
        (Side::Input, _) => fault.measured(&change).at_least(Severity::Medium),
        (Side::Output, _) => fault.measured(&change),
    })
}

/// What is wrong for a reader that knows no other draft. It follows the schema's name in a sentence.
pub fn unlike_2020_12(parts: &[Part]) -> Option<String> {
    let flaw = parts
        .iter()
        .find_map(|it| bad_keyword(it, Dialect::Current));
    flaw.map(|it| it.what)
}

fn dialect_of(root: &Value) -> Dialect {
    let Some(uri) = root["$schema"].as_str() else {
        return Dialect::Current;
    };
    let name = uri.split_once("://json-schema.org/").map(|(_, name)| name);
    match name.unwrap_or_default().trim_end_matches('#') {
        "draft/2020-12/schema" => Dialect::Current,
        "draft/2019-09/schema" | "draft-07/schema" | "draft-06/schema" => Dialect::Earlier,
        "draft-04/schema" => Dialect::Draft4,
        _ => Dialect::Unknown,
    }
}

fn shown(keyword: &str, value: &Value) -> String {
    format!(
        "\"{keyword}\": {}",
        clipped(&value.to_string(), MAX_SHOWN_CHARS)
    )
}

fn odd_dialect(root: &Value, dialect: Dialect) -> Option<Flaw> {
    let change = match dialect {
        Dialect::Draft4 => "draft-04",
        Dialect::Unknown => "unknown-dialect",
        Dialect::Earlier | Dialect::Current => return None,
    };
    let part_at_fault = shown("$schema", &root["$schema"]);
    Some(Flaw {
        what: format!("has {part_at_fault}, a dialect that clients need not know"),
        change,
        fix: "Write the schema in JSON Schema 2020-12, and leave $schema out.".to_owned(),
        part_at_fault,
    })
}

fn dangling_reference(root: &Value, parts: &[Part]) -> Option<Flaw> {
    let dangles = |part: &&Part| {
        part.schema["$ref"].as_str().is_some_and(|name| {
            // Validators carry the meta-schemas, and a root's $id gives other ways to spell a pointer.
            let may_be_known = name.contains("://json-schema.org/")
                || (root["$id"].is_string() && !name.starts_with('#'));
            !name.is_empty() && !may_be_known && referent(root, part.schema).is_none()
        })
    };
    let part = parts
        .iter()
        .find(dangles)
        .filter(|_| !has_named_parts(root))?;
    let part_at_fault = shown("$ref", &part.schema["$ref"]);
    Some(Flaw {
        what: format!("has {part_at_fault} at {}, which names nothing in that schema", part.place),
        change: "dangling-ref",
        fix: "Put the definition that the $ref names under $defs in the same schema, or write it in place.".to_owned(),
        part_at_fault,
    })
}

fn bad_pattern(part: &Part) -> Option<Flaw> {
    let keys = part.schema["patternProperties"]
        .as_object()
        .into_iter()
        .flatten();
    let mut patterns = keys
        .map(|(key, _)| key.as_str())
        .chain(part.schema["pattern"].as_str());
    let pattern = patterns.find(|pattern| {
        pattern.len() <= MAX_PATTERN_BYTES && !jsonschema_regex::is_valid_ecma_regex(pattern)
    })?;
    let part_at_fault = shown("pattern", &pattern.into());
    Some(Flaw {
        what: format!(
            "has {part_at_fault} at {}, which JavaScript cannot compile",
            part.place
        ),
        change: "bad-pattern",
        fix: "Write the pattern as an ECMA-262 regular expression that is valid with the u flag."
            .to_owned(),
        part_at_fault,
    })
}

fn bad_keyword(part: &Part, dialect: Dialect) -> Option<Flaw> {
    part.schema
        .as_object()?
        .iter()
        .find_map(|(keyword, value)| {
            // The shape of the tool list covers these, and one cause gives one finding.
            let is_told =
                part.place == "#" && matches!(&**keyword, "type" | "required" | "properties");
            let due = due_instead(keyword, value, dialect).filter(|_| !is_told)?;
            let part_at_fault = shown(keyword, value);
            Some(Flaw {
                what: format!(
                    "has {part_at_fault} at {}, where JSON Schema needs {due}",
                    part.place
                ),
                change: "invalid",
                fix: format!("Make {keyword} {due}, or leave it out."),
                part_at_fault,
            })
        })
}

/// What the keyword must hold, if it holds something else.
fn due_instead(keyword: &str, value: &Value, dialect: Dialect) -> Option<&'static str> {
    let is_schema = |it: &Value| it.is_object() || it.is_boolean();
    let is_type = |it: &Value| it.as_str().is_some_and(|name| TYPES.contains(&name));
    let is_list_of =
        |test: &dyn Fn(&Value) -> bool| value.as_array().is_some_and(|it| it.iter().all(test));
    let is_filled = value.get(0).is_some();
    let (fits, due) = match keyword {
        _ if dialect == Dialect::Unknown => return None,
        "type" => (
            is_type(value) || (is_filled && is_list_of(&is_type)),
            "one of string, number, integer, boolean, array, object and null",
        ),
        "required" => (is_list_of(&Value::is_string), "a list of property names"),
        "enum" | "examples" => (value.is_array(), "a list"),
        "items" if dialect != Dialect::Current && value.is_array() => {
            (is_list_of(&is_schema), "a schema or a list of schemas")
        }
        "items" if value.is_array() => (false, "one schema (a tuple goes in prefixItems)"),
        "exclusiveMinimum" | "exclusiveMaximum" if dialect == Dialect::Draft4 => return None,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            (value.is_number(), "a number")
        }
        "multipleOf" => (
            value.as_f64().is_some_and(|it| it > 0.0),
            "a number above 0",
        ),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            (
                value
                    .as_f64()
                    .is_some_and(|it| it >= 0.0 && it.fract() == 0.0),
                "a whole number of 0 or more",
            )
        }
        "$ref" | "description" | "format" | "pattern" | "title" => (value.is_string(), "a string"),
        "uniqueItems" => (value.is_boolean(), "true or false"),
        _ if HOLDS_A_SCHEMA.contains(&keyword) => (is_schema(value), "a schema"),
        _ if HOLDS_A_LIST.contains(&keyword) => (
            is_filled && is_list_of(&is_schema),
            "a list of one or more schemas",
        ),
        _ if HOLDS_A_MAP.contains(&keyword) => (
            value
                .as_object()
                .is_some_and(|map| map.values().all(is_schema)),
            "an object of schemas",
        ),
        _ => return None,
    };
    (!fits).then_some(due)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::model::tools::schema::parts;

    fn with(property: Value) -> Value {
        json!({"properties": {"a": property}, "$defs": {"a b": {}, "unused": {"$ref": "#/no"}}})
    }

    #[rstest]
    #[case(with(json!({"$ref": "#/$defs/Town"})), "dangling-ref", "#/$defs/Town")]
    #[case(with(json!({"items": {"$ref": "town.json"}})), "dangling-ref", "#/properties/a/items")]
    #[case(with(json!({"type": "strng"})), "invalid", "strng")]
    #[case(with(json!({"required": true})), "invalid", "required")]
    #[case(with(json!({"exclusiveMinimum": true})), "invalid", "exclusiveMinimum")]
    #[case(with(json!({"items": [{}]})), "invalid", "prefixItems")]
    #[case(with(json!({"pattern": "(?P<year>x)"})), "bad-pattern", "(?P<year>x)")]
    #[case(json!({"$schema": "http://json-schema.org/draft-04/schema#"}), "draft-04", "draft-04")]
    #[case(json!({"$schema": "https://a.example/own"}), "unknown-dialect", "a.example")]
    fn names_the_flaw(#[case] schema: Value, #[case] change: &str, #[case] named: &str) {
        let fault = unusable(Side::Output, &parts(&schema), true).unwrap();
        assert_eq!(
            fault.finding.detail.unwrap().cause,
            format!("output-schema {change}")
        );
        let note = fault.finding.note.unwrap();
        assert!(note.contains(named), "{note}");
    }

    #[rstest]
    #[case(with(json!({"$ref": "#"})))]
    #[case(with(json!({"$ref": "#/$defs/a%20b"})))]
    #[case(with(json!({"$ref": "#town", "$defs": {"t": {"$anchor": "town"}}})))]
    #[case(with(json!({"properties": {"type": {}, "$ref": {}}, "default": {"type": "cat"}})))]
    #[case(with(json!({"pattern": "^(?!\\.)\\p{L}{1,150}$"})))]
    #[case(json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{}]}))]
    fn a_lawful_schema_has_no_flaw(#[case] schema: Value) {
        let fault = unusable(Side::Output, &parts(&schema), true);
        assert!(fault.is_none(), "{fault:?}");
    }
}
