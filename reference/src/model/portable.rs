//! Tools in a form that every provider takes. A provider refuses a whole request for one name or
//! schema that it dislikes. The review of the definitions reports those, so here they are mended.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::assistant::{Call, Offer};
use super::tools::schema::{self, HOLDS_A_LIST, HOLDS_A_MAP, HOLDS_A_SCHEMA};

const LONGEST_NAME: usize = 64;
const NOT_AT_THE_ROOT: [&str; 5] = ["allOf", "anyOf", "oneOf", "enum", "not"];

pub struct Portable {
    pub offers: Vec<Offer>,
    /// By the name on offer: the tool's own name, and those of the inputs that were renamed.
    real: HashMap<String, (String, HashMap<String, String>)>,
}

impl Portable {
    /// No tool is offered under a name of `reserved`.
    pub fn new(offers: &[Offer], reserved: &[&str]) -> Self {
        let names = fitted(offers.iter().map(|it| it.name.as_str()), "_-", reserved);
        let (mut portable, mut real) = (Vec::new(), HashMap::new());
        for (offer, name) in offers.iter().zip(names) {
            let mut description = offer.description.clone();
            let mut schema = plain_root(&offer.schema, &mut description);
            let inputs = rename_inputs(&mut schema);
            modernise(&mut schema);
            real.insert(name.clone(), (offer.name.clone(), inputs));
            portable.push(Offer {
                name,
                description,
                schema,
            });
        }
        Self {
            offers: portable,
            real,
        }
    }

    /// The call as the server knows it.
    pub fn restore(&self, call: Call) -> Call {
        let Some((tool, inputs)) = self.real.get(&call.tool) else {
            return call;
        };
        let restored = |(name, value)| (inputs.get(&name).cloned().unwrap_or(name), value);
        Call {
            tool: tool.clone(),
            arguments: call.arguments.into_iter().map(restored).collect(),
        }
    }
}

/// A distinct name for each. One that fits already stays as it is.
fn fitted<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    punctuation: &str,
    reserved: &[&str],
) -> Vec<String> {
    let fit = |name: &str| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
        let starts_well =
            !name.is_empty() && !name.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c));
        let letters = name.chars().map(|c| if is_allowed(c) { c } else { '_' });
        let letters = (!starts_well).then_some('_').into_iter().chain(letters);
        letters.take(LONGEST_NAME).collect::<String>()
    };
    let mut kept: HashSet<_> = (names.clone())
        .filter(|name| fit(name) == *name && !reserved.contains(name))
        .collect();
    let mut taken: HashSet<_> = kept
        .iter()
        .chain(reserved)
        .map(|it| it.to_string())
        .collect();
    let mut number = 1;
    let distinct = |name: &str| {
        let stem = fit(name);
        let mut free = stem.clone();
        while !kept.remove(name) && !taken.insert(free.clone()) {
            number += 1;
            let suffix = format!("_{number}");
            free = format!("{stem:.0$}{suffix}", LONGEST_NAME - suffix.len());
        }
        free
    };
    names.map(distinct).collect()
}

/// An object with properties. What its root may not say goes into the tool's description.
fn plain_root(whole: &Value, description: &mut String) -> Value {
    let resolved = |part| schema::referent(whole, part).unwrap_or(part);
    let mut root = whole.as_object().cloned().unwrap_or_default();
    root.extend(resolved(whole).as_object().cloned().unwrap_or_default());
    let mut root = Value::Object(root);
    let own = resolved(whole);
    let mut properties = root["properties"].as_object().cloned().unwrap_or_default();
    for branch in schema::branches(own).map(resolved) {
        for (name, property) in branch["properties"].as_object().into_iter().flatten() {
            properties.entry(name).or_insert_with(|| property.clone());
        }
    }
    let always = schema::list(&own["allOf"]).map(resolved);
    let mut seen = HashSet::new();
    let required = [own].into_iter().chain(always).flat_map(schema::required);
    root["required"] = required.filter(|it| seen.insert(*it)).collect();
    (root["type"], root["properties"]) = ("object".into(), properties.into());
    if let Some(root) = root.as_object_mut() {
        for keyword in NOT_AT_THE_ROOT {
            if let Some(rule) = root.shift_remove(keyword) {
                *description +=
                    &format!("\nThe arguments must also fit {}", json!({keyword: rule}));
            }
        }
        root.retain(|keyword, _| !["$schema", "$ref"].contains(&keyword.as_str()));
    }
    root
}

/// Gives the real name of each input by its new one.
fn rename_inputs(root: &mut Value) -> HashMap<String, String> {
    let Value::Object(properties) = root["properties"].take() else {
        return HashMap::new();
    };
    let names = fitted(properties.keys().map(String::as_str), "_-.", &[]);
    let new: HashMap<_, _> = properties.keys().cloned().zip(names.clone()).collect();
    let required = schema::required(root).map(|it| new.get(it).map_or(it, String::as_str));
    root["required"] = required.collect::<Value>();
    root["properties"] = Map::from_iter(names.into_iter().zip(properties.into_values())).into();
    new.into_iter().map(|(real, new)| (new, real)).collect()
}

/// Says the same in the words of draft 2020-12, and gives each array its `items`.
fn modernise(part: &mut Value) {
    let is_array = schema::types(part).any(|it| it == "array");
    let Some(fields) = part.as_object_mut() else {
        return;
    };
    if let Some(Value::Array(tuple)) = fields.get("items").cloned() {
        fields.insert("prefixItems".into(), tuple.into());
        fields.shift_remove("items");
    }
    if is_array {
        fields.entry("items").or_insert(json!({}));
    }
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if fields.get(flag) == Some(&Value::Bool(true))
            && let Some(value) = fields.shift_remove(bound)
        {
            fields.insert(flag.into(), value);
        }
    }
    let is_an_old_flag = |it: &str| it == "required" || it.starts_with("exclusiveM");
    fields.retain(|keyword, held| !(held.is_boolean() && is_an_old_flag(keyword)));
    for (keyword, held) in fields {
        let keyword = keyword.as_str();
        let holds_a_map =
            HOLDS_A_MAP.contains(&keyword) || ["$defs", "definitions"].contains(&keyword);
        match held {
            Value::Object(map) if holds_a_map => {
                for part in map.values_mut() {
                    // Ollama reads a property only as an object.
                    if let Some(allows) = part.as_bool() {
                        *part = if allows {
                            json!({})
                        } else {
                            json!({"not": {}})
                        };
                    }
                    modernise(part);
                }
            }
            Value::Array(list) if HOLDS_A_LIST.contains(&keyword) => {
                list.iter_mut().for_each(modernise)
            }
            _ if HOLDS_A_SCHEMA.contains(&keyword) => modernise(held),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn offer(name: &str, schema: Value) -> Offer {
        let (name, description) = (name.to_owned(), String::new());
        Offer {
            name,
            description,
            schema,
        }
    }

    #[test]
    fn each_tool_has_a_name_that_leads_back_to_it() {
        let long = "x".repeat(70);
        let names = [
            "a.b",
            "a_b",
            "3d",
            "web_search",
            "",
            "größe",
            &long,
            &long[1..],
        ];
        let portable = Portable::new(&names.map(|it| offer(it, json!({}))), &["web_search"]);
        let offered = Vec::from_iter(portable.offers.iter().map(|it| it.name.as_str()));
        assert_eq!(
            offered[..6],
            ["a_b_2", "a_b", "_3d", "web_search_3", "_", "gr__e"]
        );
        for (name, real) in offered.into_iter().zip(names) {
            assert!(name.len() <= LONGEST_NAME);
            let (tool, arguments) = (name.to_owned(), Map::new());
            assert_eq!(portable.restore(Call { tool, arguments }).tool, real);
        }
    }

    #[test]
    fn a_renamed_input_is_restored() {
        let schema = json!({"properties": {"ids[]": {}, "q": {}}, "required": ["ids[]"]});
        let portable = Portable::new(&[offer("find", schema)], &[]);
        assert_eq!(portable.offers[0].schema["required"], json!(["ids__"]));
        let arguments = json!({"ids__": 1, "q": 2}).as_object().unwrap().clone();
        let call = portable.restore(Call {
            tool: "find".into(),
            arguments,
        });
        assert_eq!(Value::from(call.arguments), json!({"ids[]": 1, "q": 2}));
    }

    #[rstest]
    #[case(json!(null), json!({}), json!([]))]
    #[case(json!({"anyOf": [{"properties": {"a": {}}, "required": ["a"]}, {"properties": {"b": true}}]}), json!({"a": {}, "b": {}}), json!([]))]
    #[case(json!({"allOf": [{"$ref": "#/$defs/x"}], "$defs": {"x": {"properties": {"a": {}}, "required": ["a"]}}}), json!({"a": {}}), json!(["a"]))]
    #[case(json!({"$ref": "#/$defs/x", "$defs": {"x": {"properties": {"a": {}}, "required": ["a"]}}}), json!({"a": {}}), json!(["a"]))]
    #[case(json!({"properties": {"a": {"anyOf": [{"type": "array"}]}}}), json!({"a": {"anyOf": [{"type": "array", "items": {}}]}}), json!([]))]
    #[case(json!({"properties": {"a": {"minimum": 0, "exclusiveMinimum": true, "required": true}}}), json!({"a": {"exclusiveMinimum": 0}}), json!([]))]
    #[case(json!({"properties": {"a": {"default": {"type": "array"}}}}), json!({"a": {"default": {"type": "array"}}}), json!([]))]
    fn the_root_becomes_a_plain_object(
        #[case] schema: Value,
        #[case] properties: Value,
        #[case] required: Value,
    ) {
        let portable = Portable::new(&[offer("t", schema.clone())], &[]);
        let Offer {
            schema: root,
            description,
            ..
        } = &portable.offers[0];
        assert_eq!(
            [&root["type"], &root["properties"], &root["required"]],
            [&json!("object"), &properties, &required]
        );
        for keyword in NOT_AT_THE_ROOT {
            assert!(root.get(keyword).is_none());
            assert_eq!(description.contains(keyword), schema.get(keyword).is_some());
        }
    }
}
