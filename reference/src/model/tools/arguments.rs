//! Makes the smallest arguments that a schema is likely to accept. The caller validates them.

use serde_json::{Map, Value, json};

use super::example::example_in;
use super::schema;
use super::schema::{referent, required};
use crate::model::words;

const MAX_DEPTH: usize = 8;
const MAX_VALUES: usize = 256;
const MAX_STRING_CHARS: u64 = 1024;
const MAX_ARGUMENT_BYTES: usize = 16 << 10;

/// Where arguments come from, with the likeliest to mean something to the tool first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    NoInputs,
    /// None is required, though the tool may still need one.
    OptionalInputs,
    Schema,
    Description,
    MadeUp,
}

#[derive(Debug)]
pub struct Arguments {
    pub values: Value,
    /// That of the most doubtful value.
    pub source: Source,
}

/// The arguments with the descriptions' examples, and then those without, in case one was misread.
pub fn samples(schema: &Value) -> impl Iterator<Item = Arguments> {
    let first = sample(schema, true);
    let has_any = first
        .as_ref()
        .is_some_and(|it| it.source >= Source::Description);
    first
        .into_iter()
        .chain(has_any.then(|| sample(schema, false)).flatten())
}

/// A value for one of the inputs of `root`.
pub fn sample_of(root: &Value, input: &Value) -> Option<Value> {
    Sampler::new(root, true).value(input, 0)
}

fn sample(schema: &Value, reads_descriptions: bool) -> Option<Arguments> {
    let mut sampler = Sampler::new(schema, reads_descriptions);
    let values = sampler.object(schema, 0)?;
    let source = sampler.source;
    Some(Arguments { values, source })
}

struct Sampler<'a> {
    root: &'a Value,
    reads_descriptions: bool,
    values_left: usize,
    bytes_left: usize,
    source: Source,
}

impl<'a> Sampler<'a> {
    fn new(root: &'a Value, reads_descriptions: bool) -> Self {
        Self {
            root,
            reads_descriptions,
            values_left: MAX_VALUES,
            bytes_left: MAX_ARGUMENT_BYTES,
            source: match root["properties"].as_object() {
                Some(inputs) if !inputs.is_empty() => Source::OptionalInputs,
                _ => Source::NoInputs,
            },
        }
    }

    fn take(&mut self, value: &Value, source: Source) -> Option<Value> {
        self.bytes_left = self.bytes_left.checked_sub(value.to_string().len())?;
        self.source = self.source.max(source);
        Some(value.clone())
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        self.values_left = self
            .values_left
            .checked_sub(1)
            .filter(|_| depth < MAX_DEPTH)?;
        // The server's own values are the likeliest to mean something to the tool.
        let offered = [
            &schema["const"],
            &schema["examples"][0],
            &schema["example"],
            &schema["default"],
            &schema["enum"][0],
        ];
        if let Some(value) = offered.into_iter().find(|value| !value.is_null()) {
            return self.take(value, Source::Schema);
        }
        if let Some(example) = described_example(schema).filter(|_| self.reads_descriptions) {
            return self.take(&example, Source::Description);
        }
        if let Some(referent) = referent(self.root, schema) {
            return self.value(referent, depth + 1);
        }
        let branches = ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|key| schema[key].as_array());
        if let (Some(branches), None) = (branches, schema.get("type")) {
            let branch = branches.iter().find(|branch| branch["type"] != "null")?;
            return self.value(branch, depth + 1);
        }
        match type_of(schema) {
            "object" => {
                // An object with no required field comes out empty, which is a guess too.
                if required(schema).next().is_none() {
                    self.source = Source::MadeUp;
                }
                self.object(schema, depth)
            }
            "array" => {
                let length = schema["minItems"].as_u64().unwrap_or(1);
                let length = length.min(schema["maxItems"].as_u64().unwrap_or(length));
                (0..length)
                    .map(|_| self.value(&schema["items"], depth + 1))
                    .collect()
            }
            "integer" | "number" => self.take(&number(schema), Source::MadeUp),
            "boolean" => self.take(&json!(false), Source::Schema),
            "null" => self.take(&Value::Null, Source::Schema),
            _ => self.take(&json!(string(schema)), Source::MadeUp),
        }
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        required(schema)
            .map(|name| {
                self.bytes_left = self.bytes_left.checked_sub(name.len())?;
                let value = self.value(&schema["properties"][name], depth + 1)?;
                // A bare word is no expression in any language, and a number is one in nearly all.
                let is_computed = (words::split(name).last()).is_some_and(|it| {
                    words::is_among(it, &["equation", "expr", "expression", "formula"])
                });
                let is_filler = is_computed
                    && value == "test"
                    && schema["properties"][name].get("minLength").is_none();
                Some((name.to_owned(), if is_filler { "1".into() } else { value }))
            })
            .collect::<Option<Map<_, _>>>()
            .map(Value::Object)
    }
}

fn described_example(schema: &Value) -> Option<Value> {
    let example = example_in(schema["description"].as_str()?)?;
    match type_of(schema) {
        "string" if schema.get("$ref").is_none() => Some(example.into()),
        "integer" | "number" => example.parse().ok().map(Value::Number),
        _ => None,
    }
}

fn type_of(schema: &Value) -> &str {
    match schema::types(schema).find(|&name| name != "null") {
        Some(name) => name,
        None if schema.get("type").is_some() => "null",
        None if schema.get("properties").is_some() => "object",
        None => "string",
    }
}

/// The allowed number nearest to 1, and a whole one where there is room.
fn number(schema: &Value) -> Value {
    let bound = |key: &str| schema[key].as_f64();
    let (above, below) = (bound("exclusiveMinimum"), bound("exclusiveMaximum"));
    let lowest = bound("minimum")
        .map(f64::ceil)
        .or(above.map(|limit| limit.floor() + 1.0));
    let highest = bound("maximum")
        .map(f64::floor)
        .or(below.map(|limit| limit.ceil() - 1.0));
    let (lowest, highest) = (lowest.unwrap_or(f64::MIN), highest.unwrap_or(f64::MAX));
    let mut number = match (bound("minimum").or(above), bound("maximum").or(below)) {
        (Some(low), Some(high)) if lowest > highest => low.midpoint(high),
        _ => 1.0_f64.max(lowest).min(highest),
    };
    if let Some(step) = bound("multipleOf").filter(|&step| step > 0.0) {
        number = (number / step).ceil() * step;
    }
    if number.fract() == 0.0 {
        json!(number as i64)
    } else {
        json!(number)
    }
}

fn string(schema: &Value) -> String {
    // A tool may visit the address that it is given, so these name the reserved top-level domain.
    let text = match schema["format"].as_str().unwrap_or_default() {
        "date" => "2025-01-15",
        "date-time" => "2025-01-15T12:00:00Z",
        "time" => "12:00:00Z",
        "duration" => "PT1H",
        "email" => "nobody@probe.invalid",
        "hostname" => "probe.invalid",
        "uri" | "url" | "uri-reference" => "https://probe.invalid/",
        "uuid" => "00000000-0000-4000-8000-000000000000",
        _ => "test",
    };
    let shortest = schema["minLength"].as_u64().unwrap_or(0);
    let longest = schema["maxLength"]
        .as_u64()
        .unwrap_or(u64::MAX)
        .min(MAX_STRING_CHARS);
    let length = (text.len() as u64).max(shortest).min(longest);
    text.chars().cycle().take(length as usize).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn sample_of(property: Value) -> Option<Value> {
        let schema = json!({
            "required": ["x"],
            "properties": {"x": property, "optional": {}},
            "$defs": {"unit": {"enum": ["km"]}},
        });
        samples(&schema).next().map(|it| it.values["x"].clone())
    }

    #[rstest]
    #[case(json!({"type": "string", "examples": ["Oslo"]}), json!("Oslo"))]
    #[case(json!({"description": "A zone (e.g., 'Asia/Tokyo')."}), json!("Asia/Tokyo"))]
    #[case(json!({"type": "integer", "description": "A year, such as 1999."}), json!(1999))]
    #[case(json!({"type": "string", "minLength": 6}), json!("testte"))]
    #[case(json!({"type": ["null", "string"], "maxLength": 2}), json!("te"))]
    #[case(json!({"type": "string", "format": "date"}), json!("2025-01-15"))]
    #[case(json!({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5}), json!(15))]
    #[case(json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}), json!(0.5))]
    #[case(json!({"type": "number", "maximum": -3}), json!(-3))]
    #[case(json!({"type": "array", "items": {"$ref": "#/$defs/unit"}}), json!(["km"]))]
    #[case(json!({"anyOf": [{"type": "null"}, {"type": "boolean"}]}), json!(false))]
    fn fits_the_schema(#[case] property: Value, #[case] expected: Value) {
        assert_eq!(sample_of(property), Some(expected));
    }

    #[rstest]
    #[case(json!({"$ref": "#"}))]
    #[case(json!({"type": "array", "minItems": u64::MAX}))]
    #[case(json!({"default": "x".repeat(20_000)}))]
    fn gives_up_on_a_boundless_schema(#[case] property: Value) {
        assert_eq!(sample_of(property), None);
    }
}
