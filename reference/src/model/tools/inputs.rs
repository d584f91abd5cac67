//! A tool's inputs, and the values that its schema allows and forbids for each.

use serde_json::{Map, Value, json};

use super::arguments::sample_of;
use super::schema;
use super::schema::{Fit, fit};
use super::tool::Tool;
use super::values::Slot;
use crate::model::words;

const MAX_INPUTS: usize = 64;
const MAX_DEPTH: usize = 3;
const MAX_INDIRECTIONS: usize = 8;
/// A larger bound is that of a number's type, and no promise that anyone meant.
const LARGEST_BOUND: f64 = 1e6;
const LONGEST_TEXT: u64 = 10_000;
const LONGEST_LIST: u64 = 100;

/// In a path, each item of a list of objects.
const ITEM: &str = "[]";

pub struct Input<'a> {
    path: Vec<&'a str>,
    root: &'a Value,
    /// As the tool wrote it, with its description and its default.
    pub declared: &'a Value,
    /// Behind its references, and without the choice of null.
    pub schema: &'a Value,
    pub is_required: bool,
}

/// Why the schema allows a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    Choice,
    Default,
    Example,
    Bound(&'static str),
}

/// The inputs of the root, and those of the objects that it requires.
pub fn inputs(root: &Value) -> Vec<Input<'_>> {
    let mut found = Vec::new();
    collect(root, root, &[], &mut found);
    found
}

fn collect<'a>(root: &'a Value, object: &'a Value, path: &[&'a str], found: &mut Vec<Input<'a>>) {
    for (name, declared) in object["properties"].as_object().into_iter().flatten() {
        if found.len() == MAX_INPUTS {
            return;
        }
        let (path, schema) = ([path, &[name]].concat(), resolved(root, declared));
        let is_required = schema::required(object).any(|it| it == name);
        let has_parts = is_required && path.len() < MAX_DEPTH;
        found.push(Input {
            path: path.clone(),
            root,
            declared,
            schema,
            is_required,
        });
        if has_parts {
            collect(root, schema, &path, found);
        }
    }
}

/// The inputs that have no parts of their own, also those in optional objects and in batches. Such
/// an input is read with `values_in`, and set with `put`.
pub fn leaves(root: &Value) -> Vec<Input<'_>> {
    fn collect<'a>(
        root: &'a Value,
        object: &'a Value,
        (path, is_due): (&[&'a str], bool),
        found: &mut Vec<Input<'a>>,
    ) {
        for (name, declared) in object["properties"].as_object().into_iter().flatten() {
            if found.len() == MAX_INPUTS {
                return;
            }
            let (path, schema) = ([path, &[name]].concat(), resolved(root, declared));
            let is_required = is_due && schema::required(object).any(|it| it == name);
            let has_parts = |it: &Value| {
                path.len() <= MAX_DEPTH
                    && it["properties"]
                        .as_object()
                        .is_some_and(|it| !it.is_empty())
            };
            let item = resolved(root, &schema["items"]);
            if has_parts(schema) {
                collect(root, schema, (&path, is_required), found);
            } else if has_parts(item) {
                collect(
                    root,
                    item,
                    (&[&path[..], &[ITEM]].concat(), is_required),
                    found,
                );
            } else {
                found.push(Input {
                    path,
                    root,
                    declared,
                    schema,
                    is_required,
                });
            }
        }
    }
    let mut found = Vec::new();
    collect(root, root, (&[], true), &mut found);
    found
}

fn resolved<'a>(root: &'a Value, mut schema: &'a Value) -> &'a Value {
    for _ in 0..MAX_INDIRECTIONS {
        let mut branches = schema::branches(schema).filter(|it| it["type"] != "null");
        let only_branch = branches.next().filter(|_| branches.next().is_none());
        let only_branch = only_branch.filter(|_| schema.get("type").is_none());
        match schema::referent(root, schema).or(only_branch) {
            Some(next) => schema = next,
            None => break,
        }
    }
    schema
}

fn choices_of(schema: &Value) -> impl Iterator<Item = &Value> {
    let of_branches = schema::branches(schema).filter_map(|it| it.get("const"));
    (schema::list(&schema["enum"]).chain(of_branches)).filter(|it| !it.is_null())
}

impl Input<'_> {
    /// Its whole path, for people.
    pub fn name(&self) -> String {
        self.path.join(".").replace(".[]", ITEM)
    }

    pub fn words(&self) -> Vec<String> {
        let own = self.path.last().copied().unwrap_or_default();
        words::split(&own[..own.floor_char_boundary(200)])
    }

    pub fn description(&self) -> &str {
        let own = self.declared["description"].as_str();
        own.or(self.schema["description"].as_str())
            .unwrap_or_default()
    }

    pub fn has_type(&self, name: &str) -> bool {
        schema::types(self.schema).any(|it| it == name)
    }

    pub fn sample(&self) -> Option<Value> {
        sample_of(self.root, self.declared)
    }

    pub fn value_in<'v>(&self, arguments: &'v Value) -> Option<&'v Value> {
        (self.path.iter()).try_fold(arguments, |value, name| value.get(name))
    }

    /// For a list, the schema of its items.
    pub fn scalar(&self) -> &Value {
        match self.has_type("array") {
            true => resolved(self.root, &self.schema["items"]),
            false => self.schema,
        }
    }

    pub fn scalar_has_type(&self, name: &str) -> bool {
        let branches = schema::branches(self.scalar()).chain([self.scalar()]);
        branches.flat_map(schema::types).any(|it| it == name)
    }

    /// Each of its values, in every item of a batch and of its own list.
    pub fn values_in<'v>(&self, arguments: &'v Value) -> Vec<&'v Value> {
        let mut found = vec![arguments];
        for &name in &self.path {
            found = match name {
                ITEM => found.into_iter().flat_map(schema::list).collect(),
                _ => found.into_iter().filter_map(|it| it.get(name)).collect(),
            };
        }
        let each = |it: &'v Value| {
            it.as_array()
                .map_or(std::slice::from_ref(it), Vec::as_slice)
        };
        found
            .into_iter()
            .flat_map(each)
            .filter(|it| !it.is_null())
            .collect()
    }

    /// Each of its values, with `arguments` as they would be if their batch had that item alone.
    pub fn items_in(&self, arguments: &Value) -> Vec<(Value, Value)> {
        let to_the_batch = self
            .path
            .iter()
            .position(|it| *it == ITEM)
            .map(|at| &self.path[..at]);
        let batch =
            to_the_batch.and_then(|path| path.iter().try_fold(arguments, |it, name| it.get(name)));
        let alone = |item: &Value| {
            let mut alone = arguments.clone();
            let list = to_the_batch
                .into_iter()
                .flatten()
                .fold(&mut alone, |it, name| &mut it[*name]);
            *list = json!([item]);
            alone
        };
        let all = batch.map_or_else(
            || vec![arguments.clone()],
            |it| schema::list(it).map(alone).collect(),
        );
        let with_values = |it: &Value| {
            Vec::from_iter(
                self.values_in(it)
                    .into_iter()
                    .map(|value| (it.clone(), value.clone())),
            )
        };
        all.iter().flat_map(with_values).collect()
    }

    /// Makes what is missing on the way. In a list, the value stands alone.
    pub fn put(&self, arguments: &mut Value, value: Value) {
        let mut place = arguments;
        for &name in &self.path {
            match name {
                ITEM if place.get(0).is_none() => *place = json!([null]),
                ITEM => {}
                _ if !place.is_object() => *place = json!({}),
                _ => {}
            }
            place = if name == ITEM {
                &mut place[0]
            } else {
                &mut place[name]
            };
        }
        *place = match self.has_type("array") && !value.is_array() {
            true => json!([value]),
            false => value,
        };
    }

    /// `arguments` with this input set, or left out.
    pub fn set(&self, arguments: &Value, value: Option<Value>) -> Value {
        let mut changed = arguments.clone();
        let Some((last, parents)) = self.path.split_last() else {
            return changed;
        };
        let parent = (parents.iter()).try_fold(&mut changed, |value, name| value.get_mut(name));
        if let Some(fields) = parent.and_then(Value::as_object_mut) {
            match value {
                Some(value) => fields.insert((*last).to_owned(), value),
                None => fields.shift_remove(*last),
            };
        }
        changed
    }

    /// For a list, each choice of its items stands alone in one.
    pub fn choices(&self) -> Vec<Value> {
        let of_items = choices_of(resolved(self.root, &self.schema["items"]));
        let own = choices_of(self.schema).cloned();
        own.chain(of_items.map(|it| json!([it]))).collect()
    }

    /// What is known of the harm that its values can do.
    pub fn slot<'t>(&self, tool: &'t Tool) -> Slot<'t> {
        (self.path.iter()).fold(Slot::root(tool), |slot, name| slot.field(name))
    }

    /// The values other than choices that the schema offers, and those at its bounds.
    pub fn offers(&self) -> Vec<(Ground, Value)> {
        let mut offers = Vec::new();
        for schema in [self.declared, self.schema] {
            offers.extend(
                schema
                    .get("default")
                    .map(|it| (Ground::Default, it.clone())),
            );
            let examples = schema::list(&schema["examples"]).take(5);
            offers.extend(examples.map(|it| (Ground::Example, it.clone())));
        }
        offers.retain(|(_, value)| !value.is_null());
        if self.choices().is_empty() {
            let bounds = BOUNDS
                .iter()
                .filter_map(|it| Some((Ground::Bound(it), self.at(it)?)));
            offers.extend(bounds);
        }
        offers
    }

    fn at(&self, keyword: &str) -> Option<Value> {
        let bound = self.schema.get(keyword)?;
        let number = bound.as_f64().filter(|it| it.abs() <= LARGEST_BOUND)?;
        let whole = bound
            .as_i64()
            .or((number.fract() == 0.0).then_some(number as i64));
        let count = |most| {
            bound
                .as_u64()
                .filter(|&it| it <= most)
                .map(|it| it as usize)
        };
        match keyword {
            "minimum" | "maximum" => Some(whole.map_or_else(|| bound.clone(), Value::from)),
            "exclusiveMinimum" if self.has_type("integer") => Some((whole? + 1).into()),
            "exclusiveMaximum" if self.has_type("integer") => Some((whole? - 1).into()),
            "minLength" | "maxLength" if self.schema.get("format").is_none() => {
                Some("a".repeat(count(LONGEST_TEXT).filter(|&it| it > 0)?).into())
            }
            "minItems" | "maxItems" => {
                let item = sample_of(self.root, &self.schema["items"])?;
                Some(vec![item; count(LONGEST_LIST).filter(|&it| it > 0)?].into())
            }
            _ => None,
        }
    }

    /// `arguments` with a value of a type that the schema forbids, and that no server would convert.
    pub fn mistyped(&self, arguments: &Value) -> Option<(&'static str, Value)> {
        let object = Value::Object(Map::from_iter([("ccheck".to_owned(), true.into())]));
        let wrong = match self.has_type("string") || self.has_type("array") {
            true => [("an object", object), ("a number", 7.into())],
            false => [("a text", "ccheck".into()), ("an object", object)],
        };
        (wrong.into_iter())
            .map(|(kind, value)| (kind, self.set(arguments, Some(value))))
            .find(|(_, changed)| matches!(fit(self.root, changed), Fit::Breaks(_)))
    }
}

const BOUNDS: [&str; 8] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

#[cfg(test)]
mod tests {
    use super::*;

    /// As pydantic writes a model that is a tool's one parameter.
    fn wrapped() -> Value {
        json!({
            "type": "object",
            "required": ["params"],
            "properties": { "params": { "$ref": "#/$defs/Search" } },
            "$defs": {
                "Order": { "enum": ["new", "old"], "type": "string" },
                "Search": { "type": "object", "required": ["q"], "properties": {
                    "q": { "type": "string", "maxLength": 3 },
                    "order": { "anyOf": [{ "$ref": "#/$defs/Order" }, { "type": "null" }], "default": null },
                    "limit": { "type": "integer", "exclusiveMinimum": 0, "maximum": 9007199254740991u64, "default": 5 },
                } },
            },
        })
    }

    #[test]
    fn reads_through_references_and_wrappers() {
        let schema = wrapped();
        let all = inputs(&schema);
        let names = Vec::from_iter(all.iter().map(Input::name));
        assert_eq!(
            names,
            ["params", "params.q", "params.order", "params.limit"]
        );
        assert_eq!(
            all[1].offers(),
            [(Ground::Bound("maxLength"), json!("aaa"))]
        );
        assert_eq!(
            (all[2].choices(), all[2].offers()),
            (vec![json!("new"), json!("old")], vec![])
        );
        let limits = Vec::from_iter(all[3].offers().into_iter().map(|(_, it)| it));
        assert_eq!(limits, [5, 5, 1]);
    }

    #[test]
    fn changes_one_input_and_nothing_else() {
        let (schema, base) = (wrapped(), json!({ "params": { "q": "a", "limit": 2 } }));
        let all = inputs(&schema);
        assert_eq!(all[1].set(&base, None), json!({ "params": { "limit": 2 } }));
        let (kind, wrong) = all[3].mistyped(&base).unwrap();
        assert_eq!(
            (kind, wrong),
            (
                "a text",
                json!({ "params": { "q": "a", "limit": "ccheck" } })
            )
        );
    }

    #[test]
    fn an_input_of_any_type_cannot_be_mistyped() {
        let schema = json!({ "type": "object", "properties": { "value": {} } });
        assert!(inputs(&schema)[0].mistyped(&json!({})).is_none());
    }
}
