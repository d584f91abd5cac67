//! A key of the baseline that holds one name, or a list of names.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toml_edit::{Array, Item, Value};

/// A longer list has a line for each name, so that a change to it shows in a diff.
const MOST_ON_ONE_LINE: usize = 3;

/// There is at least one.
#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub(super) struct Names(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
enum Written {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<Written> for Names {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::One(name) => Ok(Self(vec![name])),
            Written::Many(names) if names.is_empty() => {
                Err("the list is empty, so it excuses nothing")
            }
            Written::Many(names) => Ok(Self(names)),
        }
    }
}

impl JsonSchema for Names {
    fn schema_name() -> Cow<'static, str> {
        "Names".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "array"], "items": { "type": "string" }, "minItems": 1 })
    }
}

impl Names {
    pub fn written<'a>(names: impl IntoIterator<Item = &'a String>) -> Value {
        let mut list = Array::from_iter(names);
        match list.len() {
            1 => return list.remove(0),
            ..=MOST_ON_ONE_LINE => {}
            _ => {
                list.iter_mut()
                    .for_each(|it| it.decor_mut().set_prefix("\n  "));
                list.set_trailing_comma(true);
                list.set_trailing("\n");
            }
        }
        list.into()
    }

    /// Makes the key hold these names, and keeps the comments of those that stay.
    pub fn rewrite(item: &mut Item, names: &BTreeSet<String>) {
        match item.as_value_mut() {
            Some(Value::Array(list)) => {
                list.retain(|it| it.as_str().is_some_and(|it| names.contains(it)));
                let there = HashSet::<String>::from_iter(
                    list.iter().filter_map(Value::as_str).map(String::from),
                );
                let space = if list.to_string().trim().contains('\n') {
                    "\n  "
                } else {
                    " "
                };
                for name in names.iter().filter(|it| !there.contains(*it)) {
                    list.push_formatted(Value::from(name).decorated(space, ""));
                }
            }
            Some(one) => {
                let decor = one.decor().clone();
                *one = Self::written(names);
                *one.decor_mut() = decor;
            }
            None => {}
        }
    }
}
