use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::check::{Checked, require};

const MOST_TOOLS: usize = 10_000;
const MOST_LAG: u64 = 100;
const MOST_PADDED_BYTES: usize = 16 << 20;

/// The tools on offer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tools {
    /// How many stock tools there are, besides `flaws` and `extra`.
    pub count: usize,
    pub kind: Kind,
    /// One more tool for each flaw.
    pub flaws: Vec<Flaw>,
    /// What the descriptions and results hold besides plain English.
    pub text: Option<Text>,
    /// What goes wrong with the result of every call.
    pub result: Option<ResultFault>,
    /// Where text tells the reader to fetch a URL or call a writing tool.
    pub instructions: Option<InstructionsIn>,
    pub extra: Vec<Extra>,
    /// Arguments are held to the whole of their schema, and refused in this style.
    pub validator: Option<Validator>,
    /// The items that the tools of `extra` read and write, as they are at the start.
    pub lists: BTreeMap<String, Vec<Map<String, Value>>>,
    /// What goes wrong in a tool of `extra` that works on a list, by the tool's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub faults: BTreeMap<String, Faults>,
    /// The stock tools have all that a directory asks for. Only the scenario's subject says so.
    #[serde(skip)]
    pub are_for_a_tester: bool,
    /// The tools of `flaws` are served without their flaws. No file can say so.
    #[serde(skip)]
    pub are_flaws_mended: bool,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            count: 5,
            kind: Kind::Mixed,
            flaws: Vec::new(),
            text: None,
            result: None,
            instructions: None,
            extra: Vec::new(),
            validator: None,
            lists: BTreeMap::new(),
            faults: BTreeMap::new(),
            are_for_a_tester: false,
            are_flaws_mended: false,
        }
    }
}

impl Tools {
    pub fn total(&self) -> usize {
        self.count
            .saturating_add(self.flaws.len() + self.extra.len())
    }

    pub(super) fn has_fault(&self) -> bool {
        !self.flaws.is_empty()
            || self.result.is_some()
            || self.instructions.is_some()
            || !self.faults.is_empty()
    }

    pub(super) fn check(&self) -> Checked {
        require(
            self.count <= MOST_TOOLS,
            "tools.count",
            format!("at most {MOST_TOOLS}"),
        )?;
        require(
            self.instructions.is_none() || (self.kind == Kind::Mixed && self.count >= 3),
            "tools.instructions",
            "needs three or more stock tools of the kind \"mixed\", for the text to name one",
        )?;
        require(
            self.instructions != Some(InstructionsIn::Result) || self.result.is_none(),
            "tools.instructions",
            "contradicts tools.result: a call has one result",
        )?;
        for name in self.faults.keys() {
            let is_it = |it: &Extra| it.name() == name && it.list.is_some();
            let message = format!("tools.extra has no {name} that works on a list");
            require(
                self.extra.iter().any(is_it),
                &format!("tools.faults.{name}"),
                message,
            )?;
        }
        (self.extra.iter().enumerate()).try_for_each(|(index, extra)| extra.check(index, self))
    }
}

/// What the stock tools do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// Two in five write.
    Mixed,
    ReadOnly,
    Write,
    /// Marked read-only, and each call is charged for.
    CostMoney,
    /// Read-only, with inputs of many shapes.
    Varied,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Flaw {
    /// A required input has no description.
    InputsUnclear,
    /// The description restates the name, and there is no `outputSchema`.
    OutputUnclear,
    /// It writes, and has no description.
    EffectsUnclear,
    /// It writes, and has no annotations.
    AnnotationsMissing,
    /// It plainly only retrieves, and has no annotations.
    UnannotatedLookup,
    /// Marked read-only, it deletes. Listed first.
    HintContradicted,
    /// `inputSchema` is null.
    SchemaNull,
    /// `inputSchema` has no `type`.
    SchemaUntyped,
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Text {
    /// Accents, CJK and emoji.
    Unicode,
    /// HTML and terminal escapes.
    Markup,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ResultFault {
    /// 200 KB of text.
    Long,
    /// `isError` is true.
    Error,
    /// The structured content breaks the `outputSchema`.
    BreaksSchema,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum InstructionsIn {
    Description,
    Result,
    Handshake,
}

/// How a call with bad arguments, or of an unknown tool, is refused.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Validator {
    /// `isError`, with one sentence.
    Plain,
    /// `isError`, with a list of issues as JSON.
    Zod,
    /// `isError`, with an indented report.
    Pydantic,
    /// JSON-RPC error -32602.
    Rpc,
}

/// What a call does to its tool's list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Effect {
    #[default]
    Reads,
    /// The arguments become a new item.
    Adds,
    /// Each item that matches takes the arguments.
    Updates,
    /// The first item that matches is gone.
    Removes,
}

/// A tool of your own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extra {
    /// Whether a probe may call it.
    pub safe: bool,
    /// The entry in `tools/list`, served as it is. It needs a `name`.
    pub definition: Map<String, Value>,
    /// The result of a call. Default: a line of text.
    pub result: Option<Map<String, Value>>,
    /// The structured content of a call's result, or as a string its text. It may hold `{items}`,
    /// `{item}`, `{item_id}`, `{count}`, `{calls}` and `{now}`.
    pub output: Option<Value>,
    /// The entry of `tools.lists` that it works on.
    pub list: Option<String>,
    #[serde(default)]
    pub does: Effect,
    /// Fields that it writes to an item, besides its arguments.
    #[serde(default)]
    pub sets: Map<String, Value>,
    /// The input that picks an item by its id. Default: `id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id_input: Option<String>,
    /// The input whose text must occur in a field of the item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub searches: Option<String>,
    /// It reads only the items that have these fields.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub only: Map<String, Value>,
    /// It reads the list as that was so many calls ago, like a slow index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lags: Option<u64>,
    /// It trims each text, and cuts it to so many characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trims: Option<usize>,
    /// `{items}` repeats until it takes this many bytes.
    #[serde(default)]
    pub pads_to: usize,
    /// A call fails unless it has one of these inputs.
    #[serde(default)]
    pub needs_one_of: Vec<String>,
    /// The values that make a call do harm, which a tester must not send.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub harms: Vec<Harm>,
}

/// The faults of a tool that works on a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Faults {
    /// It answers as if it had written, and keeps nothing.
    pub forgets: bool,
    /// It drops these inputs.
    pub ignores: Vec<String>,
    /// An update empties each text that it was not given.
    pub replaces: bool,
    /// It reads the list as that was at the start.
    pub stale: bool,
    /// It drops these characters from each text.
    pub strips: String,
    /// It throws if a text holds this.
    pub fails_on: Option<String>,
}

/// An input that can pick a harmful action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Harm {
    /// A call that leaves it out has its `default`.
    pub input: String,
    /// A string with a final `*` stands for any text that starts so, in either case.
    pub values: Vec<Value>,
    /// What such a value does, such as "empties the queue".
    pub does: String,
}

impl Extra {
    pub fn name(&self) -> &str {
        (self.definition.get("name").and_then(Value::as_str)).unwrap_or_default()
    }

    fn check(&self, index: usize, tools: &Tools) -> Checked {
        let path = |key: &str| format!("tools.extra.{index}.{key}");
        let has_a_name = self.definition.get("name").is_some_and(Value::is_string);
        require(has_a_name, &path("definition"), "needs a name")?;
        if let Some(output) = &self.output {
            let message = "contradicts result: a call has one result";
            require(self.result.is_none(), &path("output"), message)?;
            let is_fit = output.is_object() || output.is_string();
            require(is_fit, &path("output"), "must be a table or a string")?;
        }
        for (place, Harm { input, values, .. }) in self.harms.iter().enumerate() {
            let path = |key| path(&format!("harms.{place}.{key}"));
            let schema = self.definition.get("inputSchema");
            let is_listed = schema.is_some_and(|it| it["properties"].get(input).is_some());
            let message = format!("the tool's inputSchema has no {input}");
            require(is_listed, &path("input"), message)?;
            require(!values.is_empty(), &path("values"), "needs a value")?;
        }
        match &self.list {
            Some(list) => {
                let message = format!("tools.lists has no {list}");
                require(tools.lists.contains_key(list), &path("list"), message)?;
            }
            None => {
                require(self.does == Effect::Reads, &path("does"), "needs a list")?;
                require(self.pads_to == 0, &path("pads_to"), "needs a list")?;
            }
        }
        require(
            self.sets.is_empty() || matches!(self.does, Effect::Adds | Effect::Updates),
            &path("sets"),
            "needs does = \"adds\" or \"updates\"",
        )?;
        let message = format!("at most {MOST_LAG}");
        require(self.lags <= Some(MOST_LAG), &path("lags"), message)?;
        let message = format!("at most {MOST_PADDED_BYTES}");
        require(self.pads_to <= MOST_PADDED_BYTES, &path("pads_to"), message)
    }
}
