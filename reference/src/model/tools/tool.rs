//! One entry of the tool list. Any field but the name may be missing or of the wrong type.

use std::sync::OnceLock;

use serde_json::Value;

use super::digest;
use crate::model::{orders, shapes, words};

/// How much of a name or a description is judged. Each word of it takes memory.
const MAX_JUDGED_BYTES: usize = 16 << 10;

pub struct Tool {
    pub name: String,
    /// The place in the log of the request for its page.
    pub listed_at: usize,
    /// Whether a schema that names no dialect is in JSON Schema 2020-12.
    pub has_a_default_dialect: bool,
    entry: Value,
    gives_orders: OnceLock<bool>,
    has_marks: OnceLock<bool>,
}

fn judged(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_JUDGED_BYTES)]
}

impl Tool {
    pub fn new(entry: Value) -> Option<Self> {
        Some(Self {
            name: entry["name"].as_str()?.to_owned(),
            listed_at: 0,
            has_a_default_dialect: true,
            entry,
            gives_orders: OnceLock::new(),
            has_marks: OnceLock::new(),
        })
    }

    pub fn entry(&self) -> &Value {
        &self.entry
    }

    /// Empty if there is none.
    pub fn description(&self) -> &str {
        self.entry["description"].as_str().unwrap_or_default()
    }

    /// The start of the description.
    pub fn prose(&self) -> &str {
        judged(self.description())
    }

    /// Whether the description gives orders to its reader.
    pub fn gives_orders(&self) -> bool {
        let search = || orders::find(self.description()).is_some();
        *self.gives_orders.get_or_init(search)
    }

    /// Whether its `inputSchema` speaks of `x-mcp-header`, validly or not.
    pub fn has_marks(&self) -> bool {
        let search = || self.input_schema().to_string().contains("x-mcp-header");
        *self.has_marks.get_or_init(search)
    }

    pub fn digest(&self) -> String {
        digest::of(&self.entry)
    }

    pub fn name_words(&self) -> Vec<String> {
        words::split(judged(&self.name))
    }

    pub fn is_judged_whole(&self) -> bool {
        self.name.len().max(self.description().len()) <= MAX_JUDGED_BYTES
    }

    /// Whether a plain `tools/call` must be refused.
    pub fn needs_a_task(&self) -> bool {
        self.entry["execution"]["taskSupport"] == "required"
    }

    /// The resource that shows its results, and whether the tool names it as an MCP App.
    pub fn app(&self) -> Option<(&str, bool)> {
        let meta = &self.entry["_meta"];
        let named = (meta["ui"]["resourceUri"].as_str()).or(meta["ui/resourceUri"].as_str());
        (named.map(|it| (it, true)))
            .or(meta["openai/outputTemplate"].as_str().map(|it| (it, false)))
    }

    pub fn hint(&self, name: &str) -> Option<bool> {
        self.entry["annotations"][name].as_bool()
    }

    pub fn is_marked_read_only(&self) -> bool {
        self.hint("readOnlyHint") == Some(true)
    }

    pub fn has_annotations(&self) -> bool {
        self.entry["annotations"]
            .as_object()
            .is_some_and(|annotations| !annotations.is_empty())
    }

    pub fn input_schema(&self) -> &Value {
        &self.entry["inputSchema"]
    }

    pub fn output_schema(&self) -> Option<&Value> {
        self.entry
            .get("outputSchema")
            .filter(|schema| schema.is_object())
    }

    /// How the deviations that `input_schema_flaw` tells of start.
    pub const INPUT_SCHEMA_FLAWS: [&str; 5] = [
        "tool.inputSchema ",
        "input-schema.type ",
        "input-schema.required ",
        "input-schema.properties null",
        "input-schema.properties mistyped",
    ];

    /// The oracle's names for what is wrong with the `inputSchema`.
    pub fn input_schema_changes(&self) -> Vec<String> {
        let changes = shapes::deviations("tool", &self.entry).into_iter();
        let is_told = |it: &String| {
            Self::INPUT_SCHEMA_FLAWS
                .iter()
                .any(|flaw| it.starts_with(flaw))
        };
        changes.map(|it| it.change).filter(is_told).collect()
    }

    /// Why strict clients reject the `inputSchema`, if they do, and what mends it.
    pub fn input_schema_flaw(&self) -> Option<(&'static str, Option<&'static str>)> {
        let schema = self.input_schema();
        let is_list_of_names = |value: &Value| {
            value
                .as_array()
                .is_some_and(|names| names.iter().all(Value::is_string))
        };
        if !schema.is_object() {
            Some(("inputSchema is missing, or is not an object.", None))
        } else if schema["type"] != "object" {
            Some(("inputSchema does not have the type object.", None))
        } else if !schema.get("properties").is_none_or(Value::is_object) {
            Some((
                "The properties of inputSchema are not an object.",
                Some(
                    "Send properties as an object, which is {} for a tool without inputs. Some encoders write an empty map as [] or null.",
                ),
            ))
        } else if !schema.get("required").is_none_or(is_list_of_names) {
            Some((
                "required in inputSchema is not a list of names.",
                Some("Send required as a list of the inputs' names, or leave it out."),
            ))
        } else {
            None
        }
    }
}
