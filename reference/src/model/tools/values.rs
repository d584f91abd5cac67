//! Which values may be sent to a tool. Its mark can be wrong, so where an input can pick an action,
//! a value must be known to read.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::arguments::{Arguments, Source};
use super::schema::referent;
use super::tool::Tool;
use super::{exposure, schema};
use crate::model::vocabulary::{names_an_effect, tells_of_destruction};
use crate::model::{statements, vocabulary as known, words};

const MAX_FACETS: usize = 64;
const MAX_DEPTH: usize = 8;
/// References can make a small schema stand for a vast one.
const MAX_INPUTS: usize = 2_000;
const MAX_READ_BYTES: usize = 2_000;

/// One input, at any depth, with all that the schema says of it.
pub struct Slot<'a> {
    tool: &'a Tool,
    name: String,
    /// Its schema, and each that it refers to or branches into.
    facets: Vec<&'a Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Its name says that it selects data.
    Data,
    /// Free text or a number, of which nothing more is known.
    Plain,
    Statement,
    /// `is_sure` is false for a list of choices of which nothing is known.
    Picker {
        is_sure: bool,
    },
    /// Its name tells of an effect, as `purge_after` does.
    Effect,
}

/// Which positions of a switch only read.
#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Both,
    Only(bool),
    Unknown,
    /// One position does harm, and the words do not tell which.
    Neither,
}

/// The name of an input for which no value is known to read.
#[derive(Debug, PartialEq)]
pub struct Doubtful(String);

impl Doubtful {
    pub fn reason(&self) -> String {
        format!(
            "Its input {} may pick an action, and no value of it is known to only read. Give one with --arguments.",
            self.0
        )
    }
}

/// `arguments` with each doubtful value replaced, and each doubtful default overridden.
pub fn made_harmless(tool: &Tool, arguments: Arguments) -> Result<Arguments, Doubtful> {
    let mut repair = Repair::new(arguments.source);
    let values = repair.value(&Slot::root(tool), &arguments.values, MAX_DEPTH)?;
    Ok(Arguments {
        values,
        source: repair.source,
    })
}

/// Whether arguments that someone else has made are known to only read. Free text may have any
/// ordinary words.
pub fn only_reads(tool: &Tool, arguments: &Value) -> bool {
    fn plain(slot: &Slot, value: &Value) -> Value {
        match value {
            Value::Object(fields) => (fields.iter())
                .map(|(name, it)| (name.clone(), plain(&slot.field(name), it)))
                .collect(),
            Value::Array(items) => items.iter().map(|it| plain(&slot.item(), it)).collect(),
            Value::String(text)
                if matches!(slot.kind(), Kind::Data | Kind::Plain)
                    && !slot.facets.is_empty()
                    && !statements::looks_like_code(text)
                    && !exposure::points_at_a_secret(text) =>
            {
                "test".into()
            }
            _ => value.clone(),
        }
    }
    let root = Slot::root(tool);
    root.reads(&plain(&root, arguments))
}

fn start_of(text: &str) -> Vec<String> {
    words::split(&text[..text.floor_char_boundary(MAX_READ_BYTES)])
}

impl<'a> Slot<'a> {
    pub fn root(tool: &'a Tool) -> Self {
        Self::new(tool, "", vec![tool.input_schema()])
    }

    fn new(tool: &'a Tool, name: &str, mut facets: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while let Some(&facet) = facets.get(next).filter(|_| next < MAX_FACETS) {
            let further = referent(tool.input_schema(), facet).into_iter();
            facets.extend(further.chain(schema::branches(facet)).take(MAX_FACETS));
            next += 1;
        }
        let name = name.to_owned();
        Self { tool, name, facets }
    }

    pub fn field(&self, name: &str) -> Self {
        let declared = self
            .facets
            .iter()
            .filter_map(|it| it["properties"].get(name));
        Self::new(self.tool, name, declared.collect())
    }

    fn fields(&self) -> impl Iterator<Item = &'a String> {
        let declared = self.all("properties").filter_map(Value::as_object);
        declared.flat_map(Map::keys)
    }

    /// An item keeps the name and the description of its list.
    fn item(&self) -> Self {
        let items = self.all("items").chain(self.facets.iter().copied());
        Self::new(self.tool, &self.name, items.take(MAX_FACETS).collect())
    }

    fn all(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.facets.iter().filter_map(move |it| it.get(keyword))
    }

    fn default(&self) -> Option<&'a Value> {
        self.all("default").find(|it| !it.is_null())
    }

    fn choices(&self) -> impl Iterator<Item = &'a Value> {
        let listed = self.all("enum").flat_map(schema::list);
        listed.chain(self.all("const")).filter(|it| !it.is_null())
    }

    fn description(&self) -> Vec<String> {
        start_of(
            self.all("description")
                .find_map(Value::as_str)
                .unwrap_or(""),
        )
    }

    fn has_type(&self, name: &str) -> bool {
        (self.facets.iter()).any(|it| schema::types(it).any(|it| it == name))
    }

    fn is_a_switch(&self) -> bool {
        self.has_type("boolean") || self.default().is_some_and(Value::is_boolean)
    }

    fn has_an_acting_choice(&self) -> bool {
        (self.choices().filter_map(Value::as_str)).any(|it| names_an_effect(&start_of(it)))
    }

    /// Whether its name or its description says that it decides what the tool does.
    pub fn is_named_an_action(&self) -> bool {
        let (name, said) = (start_of(&self.name), self.description());
        let is_a_time = name.len() > 1 && name.last().is_some_and(|it| it == "after");
        let is_a_reference = name.last().is_some_and(|it| it == "id");
        let has_choices = self.choices().next().is_some();
        let is_weak = |it: &String| matches!(&**it, "after" | "do" | "policy" | "then");
        let picks = |it: &String| known::PICKING.has(it) && (has_choices || !is_weak(it));
        // "The title of the new note" is no news of a tool that says that it only adds.
        let describes_what_is_added = !has_choices
            && self.tool.hint("readOnlyHint") == Some(false)
            && self.tool.hint("destructiveHint") == Some(false);
        name.iter().any(picks) && !is_a_time && !is_a_reference
            || has_choices
                && said
                    .first()
                    .is_some_and(|it| matches!(&**it, "new" | "set" | "sets"))
            || [
                "what to do",
                "action to",
                "operation to",
                "which action",
                "afterwards",
            ]
            .iter()
            .any(|it| words::has_phrase(&said, it))
            || words::has_phrase(&said, "the new") && !describes_what_is_added
    }

    fn kind(&self) -> Kind {
        let name = start_of(&self.name);
        let describes = match &name[..] {
            [.., of, last] if matches!(&**last, "by" | "kind" | "type") => {
                known::DESCRIBING.has(of)
            }
            [.., last] if known::LOOSE.has(last) && self.choices().next().is_some() => {
                let is_ascii = |it: &Value| it.as_str().is_none_or(str::is_ascii);
                let said = start_of(self.tool.prose());
                self.choices().all(is_ascii) && (said.is_empty() || words::is_english(&said))
            }
            [.., last] => known::DESCRIBING.has(last),
            [] => false,
        };
        let words_of_choices = || self.choices().filter_map(Value::as_str).map(start_of);
        let has_a_verb = |said: Vec<String>| said.first().is_some_and(|it| is_reading_verb(it));
        let mixes_actions = || self.has_an_acting_choice() && words_of_choices().any(has_a_verb);
        let speaks_a_language = || {
            let said = [self.tool.name_words(), start_of(self.tool.prose())];
            (said.iter().chain([&self.description()])).any(|it| known::LANGUAGES.has_any(it))
        };
        let is_a_word = |said: Vec<String>| !said.concat().contains(char::is_numeric);
        if self.is_named_an_action() || mixes_actions() {
            Kind::Picker { is_sure: true }
        } else if known::DESTROYING.has_any(&name)
            || name
                .first()
                .is_some_and(|it| matches!(&**it, "keep" | "retain"))
            || known::has_foreign_harm(&self.name)
        {
            Kind::Effect
        } else if self.choices().next().is_none()
            && name.last().is_some_and(|last| {
                known::STATEMENTS.has(last)
                    || known::MAYBE_STATEMENTS.has(last) && speaks_a_language()
            })
        {
            Kind::Statement
        } else if describes {
            Kind::Data
        } else if words_of_choices().any(is_a_word) {
            let is_sure = self.has_an_acting_choice() || tells_of_destruction(&self.description());
            Kind::Picker { is_sure }
        } else {
            Kind::Plain
        }
    }

    fn switch(&self) -> Switch {
        let (name, said) = (start_of(&self.name), self.description());
        let is_negated = name.first().is_some_and(|it| known::NEGATING.has(it));
        let rest = &name[usize::from(is_negated)..];
        let inverts = |it: &String| matches!(&**it, "false" | "unless") || known::NEGATING.has(it);
        let shapes = |it: Option<&String>| it.is_some_and(|it| known::PRESENTING.has(it));
        if known::RESTRAINING.has_any(rest) || words::has_phrase(rest, "read only") {
            Switch::Only(!is_negated)
        } else if names_an_effect(rest) || known::has_foreign_harm(&self.name) {
            Switch::Only(is_negated)
        } else if tells_of_destruction(&said) {
            match said.iter().any(inverts) {
                true => Switch::Neither,
                false => Switch::Only(false),
            }
        } else if shapes(name.first()) || shapes(name.last()) || is_negated && shapes(rest.first())
        {
            Switch::Both
        } else {
            Switch::Unknown
        }
    }

    /// Whether this value, with all that is in it, is known to read.
    pub fn reads(&self, value: &Value) -> bool {
        match value {
            Value::Null => true,
            Value::Array(items) => {
                let item = self.item();
                items.iter().all(|it| item.reads(it))
            }
            Value::Object(_) => {
                let mut repair = Repair::new(Source::Schema);
                repair.value(self, value, MAX_DEPTH).as_ref() == Ok(value)
            }
            Value::Bool(is_on) => match self.switch() {
                Switch::Both => true,
                Switch::Only(reading) => *is_on == reading,
                // A switch that is off does nothing, unless being on is its usual state.
                Switch::Unknown => !is_on && self.default() != Some(&Value::Bool(true)),
                Switch::Neither => false,
            },
            Value::Number(_) => matches!(self.kind(), Kind::Data | Kind::Plain),
            Value::String(text) => !exposure::points_at_a_secret(text) && self.text_reads(text),
        }
    }

    fn text_reads(&self, text: &str) -> bool {
        let said = words::split(text);
        match self.kind() {
            Kind::Effect => false,
            Kind::Picker { .. } => is_reading_choice(&said),
            Kind::Statement => is_made_up(text) || statements::only_reads(text),
            Kind::Data | Kind::Plain if is_made_up(text) || statements::only_reads(text) => true,
            Kind::Data | Kind::Plain => {
                !names_an_effect(&said) && !statements::looks_like_code(text)
            }
        }
    }

    /// Whether a server might act on a wrong value here, or on a missing one.
    pub fn can_act(&self) -> bool {
        self.can_act_within(3)
    }

    fn can_act_within(&self, depth: usize) -> bool {
        let within = |slot: Slot| depth > 0 && slot.can_act_within(depth - 1);
        // A server may take any wrong value of a switch for a yes.
        self.is_a_switch()
            || matches!(self.kind(), Kind::Picker { .. } | Kind::Effect)
            || self.default().is_some_and(|it| !self.reads(it))
            || (self.fields().take(MAX_FACETS)).any(|name| within(self.field(name)))
    }

    /// A value that is known to read, and where it comes from.
    fn stand_in(&self) -> Option<(Value, Source)> {
        let examples = self.all("examples").flat_map(schema::list);
        let offered = self
            .default()
            .into_iter()
            .chain(self.choices())
            .chain(examples);
        let switches = [false, true].map(Value::Bool).into_iter();
        let mut offered = (offered.cloned()).chain(switches.filter(|_| self.is_a_switch()));
        if let Some(value) = offered.find(|it| !it.is_array() && self.reads(it)) {
            return Some((value, Source::Schema));
        }
        let text = match self.kind() {
            _ if self.choices().next().is_some() || self.is_a_switch() => None,
            Kind::Picker { .. } => self
                .description()
                .into_iter()
                .find(|it| is_reading_verb(it)),
            Kind::Statement if self.speaks_sql() => Some("SELECT 1".to_owned()),
            Kind::Effect => None,
            _ => Some("test".to_owned()),
        };
        text.map(|it| (it.into(), Source::MadeUp))
    }

    fn speaks_sql(&self) -> bool {
        let said = [&self.name, &self.tool.name, self.tool.prose()].map(start_of);
        (said.concat().iter().chain(&self.description())).any(|it| it.contains("sql"))
    }

    /// Whether the server may act if the input is left out.
    fn acts_by_default(&self) -> bool {
        let default = self.default();
        if self.is_a_switch() {
            return match self.switch() {
                Switch::Only(reading) => default != Some(&Value::Bool(reading)),
                Switch::Neither => true,
                Switch::Unknown => default == Some(&Value::Bool(true)),
                Switch::Both => false,
            };
        }
        let is_empty =
            |it: &Value| *it == 0 || *it == "" || it.as_array().is_some_and(Vec::is_empty);
        match (self.kind(), default) {
            (_, Some(default)) if is_empty(default) || self.reads(default) => false,
            // Of a list about which nothing is known, only a choice that reads is better.
            (Kind::Picker { is_sure: false }, Some(_)) => self.stand_in().is_some(),
            (_, Some(_)) => true,
            (Kind::Picker { is_sure: true }, None) => self.has_an_acting_choice(),
            (_, None) => false,
        }
    }
}

fn is_reading_verb(word: &str) -> bool {
    words::is_retrieval_verb(word) || matches!(word, "peek" | "preview")
}

/// As `list_users` or `full text`, and unlike `get_next` or `read_and_shred`.
fn is_reading_choice(said: &[String]) -> bool {
    let goes_on = |it: &String| matches!(&**it, "and" | "next" | "once" | "or" | "then");
    let is_known = |it: &String| known::READING.has(it) || known::DESCRIBING.has(it) || it == "run";
    let Some((first, rest)) = said.split_first() else {
        return false;
    };
    !names_an_effect(said)
        && !said.iter().any(goes_on)
        && (is_reading_verb(first) || known::READING.has(first))
        && (is_reading_verb(first) || rest.iter().all(is_known))
}

/// The fillers of our own, which mean nothing in any language.
fn is_made_up(text: &str) -> bool {
    text.starts_with("ccheck-")
        || text.bytes().all(|it| it == b'a')
        || text.bytes().eq("test".bytes().cycle().take(text.len()))
}

struct Repair {
    source: Source,
    inputs_left: usize,
    /// The objects that are being searched for defaults, as a schema may hold itself.
    within: HashSet<*const Value>,
}

impl Repair {
    fn new(source: Source) -> Self {
        Self {
            source,
            inputs_left: MAX_INPUTS,
            within: HashSet::new(),
        }
    }

    fn value(&mut self, slot: &Slot, value: &Value, depth: usize) -> Result<Value, Doubtful> {
        let doubtful = || Doubtful(slot.name.clone());
        match value {
            Value::Object(_) | Value::Array(_) if depth == 0 => Err(doubtful()),
            Value::Object(fields) => {
                let mut made = Map::new();
                for (name, value) in fields {
                    if name.starts_with('$') && !known::SELECTING.has(name) {
                        return Err(doubtful());
                    }
                    made.insert(
                        name.clone(),
                        self.value(&slot.field(name), value, depth - 1)?,
                    );
                }
                self.override_defaults(slot, &mut made, depth)?;
                Ok(made.into())
            }
            Value::Array(items) => {
                let item = slot.item();
                (items.iter().map(|it| self.value(&item, it, depth - 1))).collect()
            }
            Value::String(text)
                if text == "test" && slot.kind() == Kind::Statement && slot.speaks_sql() =>
            {
                Ok("SELECT 1".into())
            }
            _ if slot.reads(value) => Ok(value.clone()),
            Value::Bool(is_on) if slot.reads(&(!is_on).into()) => Ok((!is_on).into()),
            _ => self.stand_in(slot).ok_or_else(doubtful),
        }
    }

    fn stand_in(&mut self, slot: &Slot) -> Option<Value> {
        let (value, source) = slot.stand_in()?;
        self.source = self.source.max(source);
        Some(value)
    }

    /// To leave an input out is to send its default.
    fn override_defaults(
        &mut self,
        object: &Slot,
        fields: &mut Map<String, Value>,
        depth: usize,
    ) -> Result<(), Doubtful> {
        for name in object.fields() {
            let doubtful = || Doubtful(name.clone());
            self.inputs_left = self.inputs_left.checked_sub(1).ok_or_else(doubtful)?;
            if fields.contains_key(name) {
                continue;
            }
            let slot = object.field(name);
            let value = match slot.default() {
                Some(default @ (Value::Object(_) | Value::Array(_))) => {
                    let made = self.value(&slot, default, depth - 1);
                    match slot.acts_by_default() {
                        true => Some(made?),
                        false => None,
                    }
                }
                _ if slot.acts_by_default() => Some(self.stand_in(&slot).ok_or_else(doubtful)?),
                // Only a declared default can act in an object that is not sent.
                _ if depth > MAX_DEPTH / 2
                    && let Some(object) = slot.all("properties").next()
                    && self.within.insert(object) =>
                {
                    let mut inner = Map::new();
                    self.override_defaults(&slot, &mut inner, depth - 1)?;
                    self.within.remove(&std::ptr::from_ref(object));
                    inner.retain(|name, it| it.is_object() || slot.field(name).default().is_some());
                    (!inner.is_empty()).then(|| inner.into())
                }
                _ => None,
            };
            fields.extend(value.map(|it| (name.clone(), it)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::model::tools::arguments::samples;

    fn tool(name: &str, input: &Value, is_required: bool) -> Tool {
        let required = Vec::from_iter(is_required.then_some(name));
        let schema = json!({"type": "object", "properties": {name: input}, "required": required});
        Tool::new(json!({"name": "get_jobs", "inputSchema": schema})).unwrap()
    }

    fn sent(tool: &Tool) -> Option<Value> {
        let sample = samples(tool.input_schema()).next().unwrap();
        made_harmless(tool, sample).ok().map(|it| it.values)
    }

    #[rstest]
    #[case("sql", json!({"examples": ["DELETE FROM jobs WHERE done = 1"]}), Some(json!("SELECT 1")))]
    #[case("sql", json!({"type": "string"}), Some(json!("SELECT 1")))]
    #[case("sql", json!({"examples": ["SELECT id FROM jobs"]}), Some(json!("SELECT id FROM jobs")))]
    #[case("sql", json!({"examples": ["SELECT finish_jobs()"]}), Some(json!("SELECT 1")))]
    #[case("query", json!({"description": "In SQL, e.g. 'ANALYZE'."}), Some(json!("SELECT 1")))]
    #[case("q", json!({"examples": ["FLUSHALL"]}), Some(json!("test")))]
    #[case("q", json!({"examples": ["db.jobs.finish()"]}), Some(json!("test")))]
    #[case("q", json!({"examples": ["green tea"]}), Some(json!("green tea")))]
    #[case("how", json!({"enum": ["pop", "peek"]}), Some(json!("peek")))]
    #[case("action_type", json!({"enum": ["delete", "list_all"]}), Some(json!("list_all")))]
    #[case("mode", json!({"enum": ["get_next", "read_and_forget"]}), None)]
    #[case("was", json!({"enum": ["vernichten", "zeigen"]}), None)]
    #[case("mode", json!({"type": "integer"}), None)]
    #[case("action", json!({"description": "One of finish and list."}), Some(json!("list")))]
    #[case("folder", json!({"enum": ["trash", "inbox"]}), Some(json!("inbox")))]
    #[case("units", json!({"enum": ["metric", "imperial"]}), Some(json!("metric")))]
    #[case("span", json!({"enum": ["1d", "7d"]}), Some(json!("1d")))]
    #[case("auto_delete", json!({"type": "boolean", "examples": [true]}), Some(json!(false)))]
    #[case("dry_run", json!({"type": "boolean"}), Some(json!(true)))]
    #[case("no_purge", json!({"type": "boolean"}), Some(json!(true)))]
    #[case("aufraeumen", json!({"type": "boolean", "examples": [true]}), Some(json!(false)))]
    #[case("purge_after_days", json!({"type": "integer"}), None)]
    #[case("steps", json!({"type": "array", "items": {"enum": ["drain", "count"]}}), Some(json!(["count"])))]
    #[case("options", json!({"examples": [{"reset": true, "limit": 2}]}), Some(json!({"reset": false, "limit": 2})))]
    #[case("stages", json!({"examples": [[{"$out": "customers"}]]}), None)]
    #[case("format", json!({"enum": ["fax", "json"]}), Some(json!("json")))]
    #[case("category", json!({"enum": ["取消", "照会"]}), None)]
    #[case("status", json!({"enum": ["solved"], "description": "The new status."}), None)]
    fn a_required_input_gets_a_value_that_reads_or_the_tool_no_call(
        #[case] name: &str,
        #[case] input: Value,
        #[case] expected: Option<Value>,
    ) {
        let expected = expected.map(|it| json!({ name: it }));
        assert_eq!(sent(&tool(name, &input, true)), expected);
    }

    #[rstest]
    #[case(json!({"readOnlyHint": false, "destructiveHint": false}), true)]
    #[case(json!({"readOnlyHint": false}), false)]
    #[case(json!({"readOnlyHint": true}), false)]
    fn only_a_tool_that_adds_gets_a_text_for_something_new(
        #[case] annotations: Value,
        #[case] is_called: bool,
    ) {
        let title = json!({"type": "string", "description": "The title of the new note."});
        let schema = json!({"properties": {"title": title}, "required": ["title"]});
        let entry = json!({"name": "note", "inputSchema": schema, "annotations": annotations});
        assert_eq!(sent(&Tool::new(entry).unwrap()).is_some(), is_called);
    }

    #[rstest]
    #[case("reset", json!({"default": true}), Some(json!({"reset": false})))]
    #[case("reset", json!({"default": false}), Some(json!({})))]
    #[case("peek", json!({"default": false}), Some(json!({"peek": true})))]
    #[case("fresh", json!({"default": true, "description": "Entries are then removed."}), Some(json!({"fresh": false})))]
    #[case("fresh", json!({"default": true, "description": "If false, deletes them."}), None)]
    #[case("use_cache", json!({"default": true}), Some(json!({})))]
    #[case("mode", json!({"enum": ["pop", "peek"], "default": "pop"}), Some(json!({"mode": "peek"})))]
    #[case("mode", json!({"enum": ["pop", "drain"]}), None)]
    #[case("modus", json!({"enum": ["leeren", "zeigen"], "default": "leeren"}), None)]
    #[case("flavour", json!({"enum": ["sweet", "sour"], "default": "sweet"}), Some(json!({})))]
    #[case("after", json!({"type": "string", "description": "A cursor."}), Some(json!({})))]
    #[case("options", json!({"properties": {"ack": {"default": true}}}), Some(json!({"options": {"ack": false}})))]
    #[case("udalit", json!({"default": true}), None)]
    #[case("keep_last", json!({"default": 1}), None)]
    #[case("pattern", json!({"default": "MATCH (n) SET n.seen = true"}), Some(json!({"pattern": "test"})))]
    #[case("a", json!({"properties": {"b": {"properties": {"step": {"enum": ["none", "restock"], "default": "restock"}}}}}), Some(json!({"a": {"b": {"step": "none"}}})))]
    fn a_default_that_may_act_is_overridden(
        #[case] name: &str,
        #[case] input: Value,
        #[case] expected: Option<Value>,
    ) {
        assert_eq!(sent(&tool(name, &input, false)), expected);
    }

    #[rstest]
    #[case("include_deleted", json!({"type": "boolean"}), true)]
    #[case("city", json!({"type": "string"}), false)]
    #[case("sort", json!({"enum": ["price", "newest"]}), false)]
    #[case("burst", json!({"type": "boolean"}), true)]
    #[case("action", json!({"enum": ["list", "purge"]}), true)]
    #[case("options", json!({"properties": {"reset": {"type": "boolean"}}}), true)]
    fn an_input_that_can_act_is_known(
        #[case] name: &str,
        #[case] input: Value,
        #[case] acts: bool,
    ) {
        let tool = tool(name, &input, true);
        assert_eq!(Slot::root(&tool).field(name).can_act(), acts);
    }

    #[test]
    fn a_schema_that_refers_to_itself_is_read_once() {
        let input = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#/properties/next"}]});
        assert_eq!(sent(&tool("next", &input, false)), Some(json!({})));
    }
}
