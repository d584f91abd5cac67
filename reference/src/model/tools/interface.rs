//! Boils a tool's definition down to what its callers rely on, so that two reports can be compared.
//! A schema that is only written in another way gives the same result.

use std::collections::{BTreeMap, BTreeSet};

use coldconnect_golden::{Interface, Shape};
use serde_json::{Value, json};

use super::tool::Tool;
use super::{digest, schema};
use crate::model::secrets::{Redactor, masked_name};
use crate::model::text::{clipped, tool_name};

/// Of all tools together, each field and each choice counting as one.
const MOST_PARTS: usize = 12_000;
const MOST_PARTS_OF_A_TOOL: usize = 2_000;
/// Each reference and each branch is a level too.
const MOST_DEPTH: usize = 24;
const MOST_CHARS: usize = 80;

const HINTS: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];
const LIMITS: [&str; 11] = [
    "minimum",
    "exclusiveMinimum",
    "minLength",
    "minItems",
    "maximum",
    "exclusiveMaximum",
    "maxLength",
    "maxItems",
    "multipleOf",
    "pattern",
    "format",
];

/// By name. A tool that is past the limits is left out.
pub fn of_all(tools: &[Tool]) -> BTreeMap<String, Interface> {
    let mut left = MOST_PARTS;
    let of_one = |tool: &Tool| {
        let allowed = left.min(MOST_PARTS_OF_A_TOOL);
        let mut room = allowed;
        let interface = of(tool, &mut room)?;
        left -= allowed - room;
        Some((tool_name(&tool.name), interface))
    };
    tools.iter().filter_map(of_one).collect()
}

fn of(tool: &Tool, room: &mut usize) -> Option<Interface> {
    let mut read = |root| {
        let open = Vec::new();
        Reader { root, room, open }.read(root)
    };
    let (entry, mut interface) = (tool.entry(), Interface::default());
    interface.input = read(tool.input_schema())?;
    if let Some(output) = tool.output_schema() {
        interface.output = Some(read(output)?);
    }
    let titles = [&entry["title"], &entry["annotations"]["title"]];
    interface.wording = digest::short(&json!([titles, tool.description()]).to_string());
    let hint = |name: &&str| Some(((*name).to_owned(), tool.hint(name)?));
    interface.hints = HINTS.iter().filter_map(hint).collect();
    interface.needs_a_task = tool.needs_a_task();
    Some(interface)
}

/// Cuts the user's secrets from the server's texts.
pub fn redact(interface: &mut Interface, secrets: &Redactor) {
    let shapes = [&mut interface.input].into_iter();
    (shapes.chain(&mut interface.output)).for_each(|it| redact_shape(it, secrets));
}

fn redact_shape(shape: &mut Shape, secrets: &Redactor) {
    for texts in shape.choices.iter_mut().chain(&mut shape.types) {
        *texts = texts.iter().map(|it| secrets.text(it)).collect();
    }
    shape
        .limits
        .values_mut()
        .for_each(|it| _ = secrets.json(it));
    for (name, mut field) in std::mem::take(&mut shape.fields) {
        redact_shape(&mut field, secrets);
        shape.fields.insert(secrets.text(&name), field);
    }
    (shape.items.iter_mut()).for_each(|it| redact_shape(it, secrets));
}

/// Long texts that start alike stay apart.
fn brief(text: &str) -> String {
    let text = masked_name(text);
    match text.chars().nth(MOST_CHARS) {
        Some(_) => format!("{} {}", clipped(&text, MOST_CHARS), digest::short(&text)),
        None => text.into_owned(),
    }
}

fn in_order(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

struct Reader<'a, 'b> {
    root: &'a Value,
    room: &'b mut usize,
    /// The schemas that are being read, outermost first.
    open: Vec<&'a Value>,
}

impl<'a> Reader<'a, '_> {
    fn spend(&mut self, parts: usize) -> Option<()> {
        *self.room = self.room.checked_sub(parts)?;
        Some(())
    }

    /// None once the room is used up.
    fn read(&mut self, schema: &'a Value) -> Option<Shape> {
        self.spend(1)?;
        let is_in_a_circle = self.open.iter().any(|it| std::ptr::eq(*it, schema));
        if is_in_a_circle || self.open.len() == MOST_DEPTH {
            let mut shape = Shape::default();
            shape.unread = true;
            return Some(shape);
        }
        self.open.push(schema);
        let mut shape = self.own(schema)?;
        let referent = schema::referent(self.root, schema);
        shape.unread = referent.is_none() && schema.get("$ref").is_some();
        for part in referent.into_iter().chain(schema::list(&schema["allOf"])) {
            shape = both(shape, self.read(part)?);
        }
        for keyword in ["anyOf", "oneOf"] {
            let branches = schema::list(&schema[keyword]).map(|it| self.read(it));
            let branches: Vec<_> = branches.collect::<Option<_>>()?;
            if let Some(any) = branches.into_iter().reduce(either) {
                shape = both(shape, any);
            }
        }
        self.open.pop();
        Some(shape)
    }

    fn own(&mut self, schema: &'a Value) -> Option<Shape> {
        let mut shape = Shape::default();
        let choices = Vec::from_iter(schema::list(&schema["enum"]).chain(schema.get("const")));
        let mut types = BTreeSet::from_iter(schema::types(schema).take(7).map(brief));
        self.spend(choices.len() + schema::required(schema).count() / 4)?;
        if types.is_empty() {
            types.extend(choices.iter().map(|it| type_of(it).to_owned()));
        }
        shape.types = (!types.is_empty() || *schema == false).then_some(types);
        let listed = choices.iter().filter(|it| !it.is_null());
        shape.choices = (!choices.is_empty()).then(|| {
            listed
                .map(|it| brief(&in_order(it)))
                .collect::<BTreeSet<_>>()
        });
        let limit = |keyword: &&str| {
            let value = match &schema[*keyword] {
                Value::String(text) => brief(text).into(),
                number @ Value::Number(_) => number.clone(),
                _ => return None,
            };
            Some(((*keyword).to_owned(), value))
        };
        shape.limits = LIMITS.iter().filter_map(limit).collect();
        for (keyword, strict) in [("additionalProperties", false), ("uniqueItems", true)] {
            (shape.limits)
                .extend((schema[keyword] == strict).then(|| (keyword.into(), strict.into())));
        }
        shape.default = schema.get("default").map(|it| digest::short(&in_order(it)));
        shape.wording = schema["description"].as_str().map(digest::short);
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            shape.fields.insert(brief(name), self.read(field)?);
        }
        for name in schema::required(schema) {
            shape.fields.entry(brief(name)).or_default().required = true;
        }
        if schema["items"].is_object() {
            shape.items = Some(Box::new(self.read(&schema["items"])?));
        }
        Some(shape)
    }
}

fn merged<T>(one: Option<T>, other: Option<T>, merge: impl FnOnce(T, T) -> T) -> Option<T> {
    match (one, other) {
        (Some(one), Some(other)) => Some(merge(one, other)),
        (one, other) => one.or(other),
    }
}

/// What fits both. The words and the default of `one` win.
fn both(mut one: Shape, other: Shape) -> Shape {
    one.required |= other.required;
    one.unread |= other.unread;
    one.types = merged(one.types, other.types, |one, other| {
        let takes = |all: &BTreeSet<String>, it: &String| {
            all.contains(it) || it == "integer" && all.contains("number")
        };
        let common = (one.union(&other)).filter(|it| takes(&one, it) && takes(&other, it));
        common.cloned().collect()
    });
    one.choices = merged(one.choices, other.choices, |one, other| &one & &other);
    one.limits.extend(other.limits);
    one.default = one.default.or(other.default);
    one.wording = one.wording.or(other.wording);
    for (name, field) in other.fields {
        let own = one.fields.remove(&name).unwrap_or_default();
        one.fields.insert(name, both(own, field));
    }
    one.items = merged(one.items, other.items, |a, b| Box::new(both(*a, *b)));
    one
}

/// What fits at least one of them.
fn either(mut one: Shape, mut other: Shape) -> Shape {
    let is_null =
        |it: &Shape| (it.types.as_ref()).is_some_and(|it| it.iter().all(|it| it == "null"));
    one.choices = match (is_null(&one), is_null(&other)) {
        (true, _) => other.choices,
        (_, true) => one.choices,
        _ => one.choices.zip(other.choices).map(|(a, b)| &a | &b),
    };
    let types = one.types.zip(other.types);
    // Limits and fields bind only values of their own type, so they hold where the types are apart.
    if types.as_ref().is_none_or(|(a, b)| !a.is_disjoint(b)) {
        (one.limits).retain(|keyword, limit| other.limits.get(keyword) == Some(limit));
        other.limits.clear();
        let is_required = |it: &Shape| it.required;
        for (name, field) in &mut one.fields {
            field.required &= other.fields.get(name).is_some_and(is_required);
        }
        for (name, field) in &mut other.fields {
            field.required &= one.fields.get(name).is_some_and(is_required);
        }
    }
    one.types = types.map(|(a, b)| &a | &b);
    one.limits.extend(other.limits);
    one.unread |= other.unread;
    one.default = one.default.or(other.default);
    one.wording = one.wording.or(other.wording);
    for (name, field) in other.fields {
        let field = merged(one.fields.remove(&name), Some(field), either);
        one.fields.extend(field.map(|it| (name, it)));
    }
    one.items = merged(one.items, other.items, |a, b| Box::new(either(*a, *b)));
    one
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tool(name: &str, schema: Value) -> Tool {
        Tool::new(json!({ "name": name, "inputSchema": schema })).unwrap()
    }

    #[test]
    fn a_schema_that_explodes_costs_no_other_tool_its_place() {
        let level = |at: usize| {
            let next = json!({ "$ref": format!("#/$defs/{}", at + 1) });
            (at.to_string(), json!({ "allOf": vec![next; 9] }))
        };
        let levels = serde_json::Map::from_iter((0..30).map(level));
        let tools = [
            tool("bomb", json!({ "$ref": "#/$defs/0", "$defs": levels })),
            tool(
                "circle",
                json!({ "properties": { "next": { "$ref": "#" } } }),
            ),
        ];
        let all = of_all(&tools);
        assert_eq!(Vec::from_iter(all.keys()), ["circle"]);
        assert!(all["circle"].input.fields["next"].unread);
    }

    #[test]
    fn it_holds_no_secret() {
        let field = json!({ "enum": ["k7q2-of-the-shop"], "default": "hunter2-hunter2" });
        let mut all = of_all(&[tool("a", json!({ "properties": { "key": field } }))]);
        let mut secrets = Redactor::default();
        secrets.learn("k7q2-of-the-shop");
        all.values_mut().for_each(|it| redact(it, &secrets));
        let text = json!(all).to_string();
        assert!(text.contains("[...]") && !text.contains("k7q2") && !text.contains("hunter2"));
    }
}
