//! What a tool that the owner lets write may be sent. It never gets the id of anything that was
//! there before, unless the owner gave it.

use serde_json::Value;

use super::calls::candidates::NO_ARGUMENTS;
use super::calls::harvest::{nouns, singular};
use super::names::Names;
use crate::model::tools::arguments::{Arguments, Source, samples};
use crate::model::tools::inputs::{Input, inputs};
use crate::model::tools::schema::{Fit, fit};
use crate::model::tools::tool::Tool;
use crate::model::tools::values::made_harmless;
use crate::model::vocabulary::{DESTROYING, has_foreign_harm};
use crate::model::words;

pub const NOTHING_OF_OUR_OWN: &str = "It may change or destroy what is there, so it gets only an id that this check created. Give one with --arguments.";

/// An id that is unlikely to be anyone's.
pub const UNUSED_NUMBER: u64 = 2_000_000_011;
const ADDING: &[&str] = &[
    "add", "append", "create", "insert", "new", "post", "record", "save", "submit",
];
const ALTERING: &[&str] = &[
    "archive", "close", "drop", "edit", "merge", "modify", "move", "patch", "put", "rename",
    "replace", "set", "update", "upsert",
];
const FREE_TEXTS: &[&str] = &[
    "body",
    "comment",
    "content",
    "description",
    "item",
    "key",
    "label",
    "message",
    "name",
    "note",
    "reason",
    "subject",
    "summary",
    "text",
    "title",
];
const OF_MANY: &[&str] = &["all", "bulk", "every", "matching"];
/// A made-up number under any other name may be a real record's id.
const QUANTITIES: &[&str] = &[
    "age",
    "amount",
    "count",
    "day",
    "duration",
    "height",
    "hour",
    "latitude",
    "length",
    "longitude",
    "minute",
    "price",
    "priority",
    "qty",
    "quantity",
    "rating",
    "score",
    "second",
    "size",
    "total",
    "value",
    "weight",
    "width",
    "year",
];
const IDS: &[&str] = &["id", "index", "nr", "number", "ref", "sku", "slug", "uuid"];

/// In the order in which such tools are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writing {
    Adds,
    Alters,
    Removes,
}

/// The specification takes a tool without hints to be destructive.
pub fn kind(tool: &Tool) -> Writing {
    let name = tool.name_words();
    let opening = words::split(words::sentences(tool.prose()).next().unwrap_or_default());
    let alters = |said: &[String]| said.iter().any(|it| words::is_among(it, ALTERING));
    let is_named_to_add = name.iter().take(2).any(|it| words::is_among(it, ADDING));
    let opens_by_adding = (opening.first()).is_some_and(|it| words::is_among(it, ADDING));
    let has_a_target = inputs(tool.input_schema()).iter().any(is_an_id);
    if DESTROYING.has_any(&name)
        || words::split(tool.prose())
            .iter()
            .any(|it| it.ends_with('s') && DESTROYING.has(it))
        || DESTROYING.has_any(&opening)
        || has_foreign_harm(tool.prose())
    {
        return Writing::Removes;
    }
    let only_adds = match tool.hint("destructiveHint") {
        _ if alters(&name) || alters(&opening[..opening.len().min(3)]) => false,
        Some(true) => false,
        _ if name
            .iter()
            .chain(&opening)
            .any(|it| words::is_among(it, OF_MANY)) =>
        {
            false
        }
        Some(false) => is_named_to_add || !has_a_target && opens_by_adding,
        None => is_named_to_add,
    };
    match only_adds {
        true => Writing::Adds,
        false => Writing::Alters,
    }
}

fn is_among_last(input: &Input, names: &[&str]) -> bool {
    (input.words().last()).is_some_and(|it| words::is_among(it, names))
}

pub fn is_an_id(input: &Input) -> bool {
    is_among_last(input, IDS)
}

/// What a tool's name says that it acts on.
fn things(tool: &Tool) -> Vec<String> {
    let is_a_verb = |it: &str| {
        words::is_among(it, ADDING) || words::is_among(it, ALTERING) || DESTROYING.has(it)
    };
    let mut nouns = nouns(tool);
    nouns.drain(
        ..nouns
            .iter()
            .position(|it| is_a_verb(it))
            .map_or(0, |at| at + 1),
    );
    nouns
}

/// Whether what `adder` creates is what `other` acts on.
pub fn are_of_one_thing(adder: &Tool, other: &Tool) -> bool {
    let things_of_it = things(adder);
    !things_of_it.is_empty() && things_of_it == things(other)
}

/// Something that this run created, by the server's own word.
struct Creation<'a> {
    by: &'a Tool,
    /// The key under which its id came, or else the input that took its name.
    key: Vec<String>,
    id: Value,
}

#[derive(Default)]
pub struct Creations<'a>(Vec<Creation<'a>>);

impl<'a> Creations<'a> {
    /// An id counts only beside the name that the call gave, as a result also has those of parents.
    pub fn gather(&mut self, by: &'a Tool, arguments: &Value, result: &Value, names: &Names) {
        let inner = result.as_object().into_iter().flat_map(|it| it.values());
        let records = inner.chain([result]).filter_map(Value::as_object);
        let is_ours = |it: &Value| it.is_string() && names.are_in(it);
        let of_its_own = |key: &[String]| match key {
            [last] => words::is_among(last, IDS),
            [of @ .., last] => words::is_among(last, IDS) && of == things(by),
            [] => false,
        };
        for record in records.filter(|it| it.values().any(is_ours)) {
            let fields = record
                .iter()
                .map(|(key, id)| (words::split(key), id.clone()));
            let ids = fields.filter(|(key, id)| of_its_own(key) && (id.is_string() || id.is_u64()));
            self.0.extend(ids.map(|(key, id)| Creation { by, key, id }));
        }
        let named = arguments.as_object().into_iter().flatten();
        self.0.extend(
            named
                .filter(|(_, it)| is_ours(it))
                .map(|(key, id)| Creation {
                    by,
                    key: words::split(key),
                    id: id.clone(),
                }),
        );
    }

    fn id_for(&self, tool: &Tool, input: &Input) -> Option<Value> {
        let name = Vec::from_iter(input.words().iter().map(|it| singular(it)));
        let (last, of) = name.split_last()?;
        let is_its_own = of.is_empty() || of == things(tool);
        let fits = |it: &&Creation| {
            is_its_own && are_of_one_thing(it.by, tool) && it.key.last() == Some(last)
        };
        let id = match &self.0.iter().find(fits)?.id {
            Value::Number(number) if input.has_type("string") => number.to_string().into(),
            id => id.clone(),
        };
        Some(match input.has_type("array") {
            true => vec![id].into(),
            false => id,
        })
    }
}

/// The arguments of a writing tool's first call. The error says why there are none.
pub fn arguments(
    tool: &Tool,
    writing: Writing,
    created: &Creations,
    names: &Names,
) -> Result<Arguments, String> {
    let none = || NO_ARGUMENTS.to_owned();
    let sample = samples(tool.input_schema()).next().ok_or_else(none)?;
    let mut values = made_harmless(tool, sample)
        .map_err(|it| it.reason())?
        .values;
    let all = inputs(tool.input_schema());
    let adds = writing == Writing::Adds;
    let has_an_id = all.iter().any(is_an_id);
    let mut has_a_target = false;
    // A choice among keys or names is one among things that are there.
    let names_a_thing = |it: &Input| is_an_id(it) || is_among_last(it, &["key", "name"]);
    if (all.iter()).any(|it| it.is_required && !it.choices().is_empty() && names_a_thing(it)) {
        return Err(NOTHING_OF_OUR_OWN.into());
    }
    for input in all.iter().filter(|it| it.choices().is_empty()) {
        let by_default = input
            .declared
            .get("default")
            .filter(|it| is_an_id(input) && !it.is_null());
        let now = input.value_in(&values).or(by_default).cloned();
        // Beside an id, a name is what the thing is to be called.
        let own = (!adds && (is_an_id(input) || !has_an_id)).then(|| created.id_for(tool, input));
        let is_free_text = is_among_last(input, FREE_TEXTS);
        let fresh = || Value::from(names.of("0"));
        let value = match (own.flatten(), &now) {
            (Some(id), _) if !has_a_target => {
                has_a_target = true;
                id
            }
            (_, Some(Value::Bool(_) | Value::Object(_))) => continue,
            (_, Some(Value::String(_))) if !adds && is_free_text => fresh(),
            (_, Some(_)) if !adds => return Err(NOTHING_OF_OUR_OWN.into()),
            (_, Some(Value::Number(_))) if !is_among_last(input, QUANTITIES) => {
                UNUSED_NUMBER.into()
            }
            (_, Some(Value::Array(_))) if is_an_id(input) => vec![fresh()].into(),
            (_, Some(Value::String(text)))
                if is_an_id(input)
                    || is_free_text
                    || text == "test"
                    || tool.hint("destructiveHint").is_none() =>
            {
                fresh()
            }
            (_, None) if adds && is_among_last(input, &["name", "title"]) => fresh(),
            _ => continue,
        };
        let changed = input.set(&values, Some(value));
        if fit(tool.input_schema(), &changed) == Fit::Fits {
            values = changed;
        } else if !adds || now.is_some() && is_an_id(input) {
            return Err(NOTHING_OF_OUR_OWN.into());
        }
    }
    match adds || has_a_target {
        true => Ok(Arguments {
            values,
            source: Source::MadeUp,
        }),
        false => Err(NOTHING_OF_OUR_OWN.into()),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn tool(name: &str, destroys: Option<bool>, inputs: Value, required: &[&str]) -> Tool {
        let schema = json!({"type": "object", "properties": inputs, "required": required});
        let hints = json!({ "destructiveHint": destroys });
        Tool::new(json!({"name": name, "inputSchema": schema, "annotations": hints})).unwrap()
    }

    #[rstest]
    #[case("add_note", None, Writing::Adds)]
    #[case("add_note", Some(true), Writing::Alters)]
    #[case("create_or_update_file", Some(false), Writing::Alters)]
    #[case("bulk_add_tag", Some(false), Writing::Alters)]
    #[case("finish_order", Some(false), Writing::Alters)]
    #[case("ticket_schliessen", None, Writing::Alters)]
    #[case("delete_order", Some(false), Writing::Removes)]
    fn a_tool_may_destroy_unless_it_is_known_to_add(
        #[case] name: &str,
        #[case] destroys: Option<bool>,
        #[case] expected: Writing,
    ) {
        assert_eq!(
            kind(&tool(name, destroys, json!({"id": {}}), &[])),
            expected
        );
    }

    #[rstest]
    #[case(json!({"record": {"type": "integer"}}), Some(json!({"record": UNUSED_NUMBER})))]
    #[case(json!({"quantity": {"type": "integer"}}), Some(json!({"quantity": 1})))]
    #[case(json!({"key": {"enum": ["theme"]}}), None)]
    fn a_tool_that_adds_gets_no_real_id(#[case] inputs: Value, #[case] expected: Option<Value>) {
        let name = inputs.as_object().unwrap().keys().next().unwrap().clone();
        let tool = tool("add_label", Some(false), inputs, &[&name]);
        let sent = arguments(&tool, Writing::Adds, &Creations::default(), &Names::new(7));
        assert_eq!(sent.ok().map(|it| it.values), expected);
    }

    #[rstest]
    #[case("delete_order", json!({"id": {"examples": ["ORD-1042"]}}), &["id"], Some(json!({"id": "ORD-7"})))]
    #[case("delete_orders", json!({"order_ids": {"type": "array"}}), &[], Some(json!({"order_ids": ["ORD-7"]})))]
    #[case("delete_orders", json!({"status": {"type": "string"}}), &[], None)]
    #[case("delete_customer", json!({"id": {"examples": ["C-1"]}}), &["id"], None)]
    #[case("delete_order", json!({"customer_id": {}}), &["customer_id"], None)]
    #[case("delete_order", json!({"id": {}, "shop": {"examples": ["main"]}}), &["id", "shop"], None)]
    #[case("close_issue", json!({"issue_number": {"type": "integer"}}), &["issue_number"], None)]
    fn a_tool_that_may_destroy_gets_only_what_this_run_created(
        #[case] name: &str,
        #[case] inputs: Value,
        #[case] required: &[&str],
        #[case] expected: Option<Value>,
    ) {
        let (names, adder) = (Names::new(7), tool("create_order", None, json!({}), &[]));
        let order = json!({"id": "ORD-7", "title": names.of("1"), "customer_id": "C-1"});
        let result = json!({"id": "request-1", "order": order, "customer": {"id": "C-1"}});
        let mut created = Creations::default();
        created.gather(&adder, &json!({}), &result, &names);
        let tool = tool(name, None, inputs, required);
        let sent = |created| arguments(&tool, kind(&tool), created, &names).ok();
        assert_eq!(sent(&created).map(|it| it.values), expected);
        let nothing = Creations::default();
        assert!(sent(&nothing).is_none());
    }
}
