//! Decides beforehand whether a validation is affordable, because the validator cannot be stopped.

use std::collections::HashMap;

use serde_json::Value;

use super::list;
use super::walk::{MAX_PARTS, Part, has_named_parts, parts, referent};

const MAX_PATTERNS: usize = 48;
const MAX_PATTERN_BYTES: usize = 1_000;
/// The compiler and the validator recurse, so this bounds their stacks.
const MAX_LEVELS: usize = 200;
/// What any value may cost. A larger one may cost more, in step with its size.
const STEPS_FOR_ANY_VALUE: usize = 1_000_000;
const STEPS_FOR_A_MEMBER: usize = 100;
const MAX_STEPS: usize = 50_000_000;
/// To say why a value fits no branch, the validator keeps an error for every step in them.
const MAX_EXPLAINED_STEPS: usize = 40_000;
const STEPS_FOR_A_MATCHED_BYTE: usize = 20;
/// Where they lead depends on the way by which they were reached, which is not worked out here.
const UNBOUNDED: [&str; 2] = ["$dynamicRef", "$recursiveRef"];
/// Beside one of these, the validator compiles and applies the other keywords a second time.
const UNEVALUATED: [&str; 2] = ["unevaluatedItems", "unevaluatedProperties"];
const IN_PLACE: [&str; 6] = ["$ref", "allOf", "anyOf", "dependentSchemas", "if", "oneOf"];
/// Each of them may double the work of compiling.
const MAX_DOUBLED_PARTS: usize = 1 << 16;

#[derive(PartialEq)]
pub enum Affordable {
    Nothing,
    /// Whether the value fits, but not why.
    Verdict,
    Explanation,
}

pub fn affordable(root: &Value, value: &Value) -> Affordable {
    let mut meter = Meter {
        root,
        steps_left: MAX_STEPS.min(STEPS_FOR_ANY_VALUE + STEPS_FOR_A_MEMBER * size(value)),
        most_in_branches: 0,
    };
    match compiles_cheaply(root) && meter.apply(root, value, 0).is_some() {
        false => Affordable::Nothing,
        true if meter.most_in_branches > MAX_EXPLAINED_STEPS => Affordable::Verdict,
        true => Affordable::Explanation,
    }
}

fn size(value: &Value) -> usize {
    1 + value.as_str().map_or(0, str::len) / 4 + members(value).map(size).sum::<usize>()
}

fn has_any(schema: &Value, keywords: &[&str]) -> bool {
    keywords.iter().any(|it| schema.get(it).is_some())
}

fn compiles_cheaply(root: &Value) -> bool {
    let parts = parts(root);
    let patterns: Vec<_> = parts.iter().flat_map(patterns_of).collect();
    let is_bounded = |part: &Part| {
        !has_any(part.schema, &UNBOUNDED)
            && (part.schema.get("$ref").is_none() || referent(root, part.schema).is_some())
    };
    // No chain of references is longer than one that passes through them all.
    let referents: HashMap<_, _> = (parts.iter())
        .filter_map(|part| referent(root, part.schema))
        .map(|it| (std::ptr::from_ref(it), it))
        .collect();
    let doubles = |it: &&Part| has_any(it.schema, &UNEVALUATED) && has_any(it.schema, &IN_PLACE);
    let doublings = parts.iter().filter(doubles).count().min(32);
    parts.len() < MAX_PARTS
        && (parts.len() as u64) << doublings <= MAX_DOUBLED_PARTS as u64
        && patterns.len() <= MAX_PATTERNS
        && patterns.iter().all(|it| it.len() <= MAX_PATTERN_BYTES)
        && parts.iter().all(is_bounded)
        && referents.len() <= MAX_LEVELS
        && referents.values().map(|it| height(it)).sum::<usize>() <= MAX_LEVELS
        && (referents.is_empty() || !has_named_parts(root))
}

fn patterns_of<'a>(part: &Part<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let keys = fields(&part.schema["patternProperties"]).map(|(key, _)| key.as_str());
    keys.chain(part.schema["pattern"].as_str())
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = &Value> {
    list(value).chain(fields(value).map(|(_, member)| member))
}

fn height(value: &Value) -> usize {
    members(value).map(|it| 1 + height(it)).max().unwrap_or(0)
}

/// Counts the steps of a validator that takes no short cut. `None` means too many.
struct Meter<'a> {
    root: &'a Value,
    steps_left: usize,
    /// The most steps that one `anyOf` or `oneOf` took.
    most_in_branches: usize,
}

impl Meter<'_> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        Some(())
    }

    /// For a value that is compared, or copied into an error.
    fn read(&mut self, value: &Value) -> Option<()> {
        self.spend(1 + value.as_str().map_or(0, str::len) / 256)?;
        members(value).try_for_each(|member| self.read(member))
    }

    fn apply(&mut self, schema: &Value, value: &Value, level: usize) -> Option<()> {
        self.spend(1).filter(|_| level < MAX_LEVELS)?;
        let (level, at_the_start) = (level + 1, self.steps_left);
        let text_bytes = value.as_str().map_or(0, str::len);
        for (keyword, held) in fields(schema) {
            self.spend(1)?;
            match keyword.as_str() {
                "$ref" => self.apply(referent(self.root, schema)?, value, level)?,
                "allOf" => list(held).try_for_each(|it| self.apply(it, value, level))?,
                "anyOf" | "oneOf" => {
                    let before = self.steps_left;
                    list(held).try_for_each(|it| self.apply(it, value, level))?;
                    self.most_in_branches = self.most_in_branches.max(before - self.steps_left);
                }
                "if" | "then" | "else" => self.apply(held, value, level)?,
                "not" => self.read(held).and(self.apply(held, value, level))?,
                "dependencies" | "dependentSchemas" => {
                    members(held).try_for_each(|it| self.apply(it, value, level))?;
                }
                "properties" => {
                    for (name, field) in fields(value) {
                        self.apply(&held[name], field, level)?;
                    }
                }
                "patternProperties" | "propertyNames" => {
                    for (name, field) in fields(value) {
                        self.apply(held, &name.as_str().into(), level)?;
                        for it in members(held) {
                            self.spend(name.len() * STEPS_FOR_A_MATCHED_BYTE)?;
                            self.apply(it, field, level)?;
                        }
                    }
                }
                "prefixItems" | "items" if held.is_array() => {
                    for (it, item) in list(held).zip(list(value)) {
                        self.apply(it, item, level)?;
                    }
                }
                "items"
                | "additionalItems"
                | "contains"
                | "additionalProperties"
                | "unevaluatedItems"
                | "unevaluatedProperties" => {
                    members(value).try_for_each(|it| self.apply(held, it, level))?;
                }
                "pattern" => self.spend(text_bytes * STEPS_FOR_A_MATCHED_BYTE)?,
                "minLength" | "maxLength" | "format" | "contentEncoding" | "contentMediaType" => {
                    self.spend(text_bytes / 64)?;
                }
                "const" | "enum" | "required" | "dependentRequired" => self.read(held)?,
                "uniqueItems" => self.read(value)?,
                _ => {}
            }
        }
        match has_any(schema, &UNEVALUATED) {
            true => self.spend(at_the_start - self.steps_left),
            false => Some(()),
        }
    }
}
