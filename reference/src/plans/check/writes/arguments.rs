//! Makes the arguments with which a tool creates a thing, or is pointed at one. The guard judges
//! them like any others.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::fields::{Field, PATHS, Use, goes_further};
use super::guard::{Guard, UNUSED_NUMBER};
use super::ids::Id;
use super::inert::make_inert;
use super::kit::Shape;
use super::ledger::Thing;
use super::verbs::{has_any, is_in};
use crate::model::json::text_of;
use crate::model::tools::arguments::samples;
use crate::model::tools::schema::{Fit, fit};
use crate::model::tools::values::made_harmless;
use crate::model::vocabulary::names_an_effect;
use crate::model::words;
use crate::plans::check::calls::harvest::Harvest;

/// Ordinary text that trips careless code. Its last word shows that none of it was cut off.
pub const AWKWARD: [&str; 7] = ["c++", "it's", "\"so\"", "50%", "привет", "東京", "fin"];
const USUAL_ENDINGS: &str = "csv docx ipynb json md pptx xlsx";
const KINDS_OF_FILE: [(&str, &str); 5] = [
    ("markdown", "md"),
    ("word document", "docx"),
    ("excel", "xlsx"),
    ("workbook", "xlsx"),
    ("powerpoint", "pptx"),
];
const MOST_OPTIONAL_FIELDS: usize = 8;

/// Which optional inputs a creation gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Least,
    /// The choices, and the texts that are known to take any words.
    Usual {
        is_awkward: bool,
    },
    /// Also each other text that has no known form.
    All {
        is_awkward: bool,
    },
}

impl Fill {
    pub const RICHEST_FIRST: [Self; 5] = [
        Self::All { is_awkward: true },
        Self::All { is_awkward: false },
        Self::Usual { is_awkward: true },
        Self::Usual { is_awkward: false },
        Self::Least,
    ];
}

pub fn with_awkward(text: &str) -> String {
    format!("{text} {}", AWKWARD.join(" "))
}

/// The same with a new file of the kind that the error asks for, as in "must be a .xlsx file".
pub fn with_another_ending(arguments: &Value, error: &str) -> Option<Value> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)[ ('"*]\.([a-z][a-z0-9]{1,4})\b"#).expect("the tests use it")
    });
    static OURS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(ccheck-\w{6}-0[a-z]?)\.txt""#).expect("the tests use it")
    });
    let named = NAMED
        .captures_iter(error)
        .filter_map(|it| Some(it.get(1)?.as_str()));
    let ending = named
        .filter(|it| *it != "txt")
        .min_by_key(|it| !is_in(USUAL_ENDINGS, it))?;
    let text = Some(arguments.to_string()).filter(|it| OURS.is_match(it))?;
    serde_json::from_str(&OURS.replace_all(&text, format!("$1.{ending}\""))).ok()
}

/// Sets the input unless its own schema forbids the value. Says whether it did.
pub fn try_to_put(shape: &Shape, field: &Field, arguments: &mut Value, value: Value) -> bool {
    let value = match (&value, field.takes_text()) {
        (Value::Number(_), true) if field.input.scalar_has_type("string") => text_of(&value).into(),
        (Value::String(text), false) if field.input.choices().is_empty() => {
            text.parse().map_or(value, Value::Number)
        }
        _ => value,
    };
    let fits = |it: &Value| fit(shape.tool().input_schema(), it) == Fit::Fits;
    // A name may have to be an identifier.
    let plain = value
        .as_str()
        .filter(|it| it.starts_with("ccheck-"))
        .map(|it| it.replace('-', "_").into());
    for value in [value].into_iter().chain(plain) {
        let mut changed = arguments.clone();
        field.input.put(&mut changed, value);
        if fits(&changed) || !fits(arguments) {
            *arguments = changed;
            return true;
        }
    }
    false
}

/// Where the usual filler breaks a required text's pattern, one of the commonest forms may fit it.
fn fit_the_pattern(field: &Field, arguments: &mut Value) {
    const FORMS: [&str; 8] = [
        "00000000-0000-4000-8000-000000000000",
        "1",
        "2025-01-15",
        "12:00",
        "TEST",
        "TEST-1",
        "#000000",
        "000000000000000000000000",
    ];
    let schema = field.input.scalar();
    let fits = |it: &Value| fit(schema, it) == Fit::Fits;
    if schema.get("pattern").is_some()
        && !field.input.values_in(arguments).into_iter().all(fits)
        && let Some(form) = FORMS.into_iter().map(Value::from).find(fits)
    {
        field.input.put(arguments, form);
    }
}

/// Another value than `now`, which sets nothing off.
pub fn other_value(field: &Field, now: Option<&Value>) -> Option<Value> {
    let is_new = |it: &Value| {
        now.or(field.default())
            .is_none_or(|now| !text_of(now).eq_ignore_ascii_case(&text_of(it)))
    };
    let choices = field.input.choices();
    let candidates = if field.is_a_switch() {
        let is_content = field.safe_position().is_none() && field.acting_position().is_none();
        Vec::from_iter(
            [true, false]
                .map(Value::from)
                .into_iter()
                .filter(|_| is_content),
        )
    } else if !choices.is_empty() {
        let is_calm = |it: &Value| {
            !it.is_array() && !goes_further(it) && !names_an_effect(&words::split(&text_of(it)))
        };
        Vec::from_iter(choices.into_iter().rev().filter(is_calm))
    } else if field.input.has_type("integer") || field.input.has_type("number") {
        [3, 2].map(Value::from).into()
    } else {
        Vec::new()
    };
    candidates.into_iter().find(is_new)
}

impl Guard<'_, '_> {
    /// The smallest arguments, with each switch and choice in a position that does only what the
    /// tool is named for.
    fn start(&self, shape: &Shape) -> Option<Value> {
        let sample = samples(shape.tool().input_schema()).next()?;
        if !shape.callable.writes() && !self.options.is_throwaway() {
            return made_harmless(shape.tool(), sample).ok().map(|it| it.values);
        }
        let mut arguments = sample.values;
        for field in &shape.fields {
            fit_the_pattern(field, &mut arguments);
            let now = field
                .input
                .values_in(&arguments)
                .first()
                .copied()
                .or(field.default())
                .cloned();
            let wanted = match field.is_a_switch() {
                true => field
                    .safe_position()
                    .or(field.acting_position())
                    .map(Value::from),
                false
                    if now.as_ref().is_some_and(goes_further)
                        && !field.input.choices().is_empty() =>
                {
                    other_value(field, now.as_ref())
                }
                false => None,
            };
            if let Some(wanted) = wanted.filter(|it| now.as_ref().unwrap_or(&false.into()) != it) {
                try_to_put(shape, field, &mut arguments, wanted);
            }
        }
        Some(arguments)
    }

    /// A name that stands in for the fresh one of each call. Each field has a letter of its own.
    fn text_for(&self, shape: &Shape, field: &Field) -> String {
        let place = shape
            .fields
            .iter()
            .position(|it| std::ptr::eq(it, field))
            .unwrap_or(0);
        let letter = char::from(b'a' + (place % 26) as u8);
        let name = self.names.of(&if shape.is_naming(field) {
            "0".into()
        } else {
            format!("0{letter}")
        });
        let said = [
            shape.tool().name_words(),
            words::split(field.input.description()),
        ]
        .concat();
        let is_of_a_file = (field.ends_in(PATHS) || field.has_any("destination"))
            && !has_any("dir directory folder", &shape.tool().name_words());
        let example = field
            .input
            .sample()
            .and_then(|it| Some(it.as_str()?.rsplit_once('.')?.1.to_owned()));
        let ending = example.or(said.iter().find(|it| is_in(USUAL_ENDINGS, it)).cloned());
        match ending.filter(|it| it.chars().all(char::is_alphanumeric)) {
            _ if field.ends_in("email") || field.input.scalar()["format"] == "email" => {
                format!("{name}@probe.invalid")
            }
            _ if !is_of_a_file => name,
            Some(ending) => format!("{name}.{ending}"),
            None => {
                let said = [said, words::split(shape.tool().prose())].concat();
                let kind = KINDS_OF_FILE
                    .iter()
                    .find(|it| words::has_phrase(&said, it.0));
                format!("{name}.{}", kind.map_or("txt", |it| it.1))
            }
        }
    }

    /// Gives a required text a name of this run, unless the schema offers a value that means more.
    fn fill(&self, shape: &Shape, field: &Field, arguments: &mut Value) {
        let is_filler = field
            .input
            .values_in(arguments)
            .iter()
            .all(|it| *it == "test");
        let is_an_address = field.ends_in("email") || field.input.scalar()["format"] == "email";
        if field.takes_text()
            && (is_filler || field.is_free_text() || is_an_address || field.used_as != Use::Content)
        {
            try_to_put(shape, field, arguments, self.text_for(shape, field).into());
        }
    }

    /// Those for a new thing, with the likeliest to work first.
    pub fn creations(&self, shape: &Shape, harvest: &Harvest, fill: Fill) -> Vec<Value> {
        let Some(mut arguments) = self.start(shape) else {
            return Vec::new();
        };
        let given = self
            .options
            .arguments
            .get(shape.name())
            .and_then(|it| it.first());
        let given = given.map_or(Value::Null, |it| it.clone().into());
        let mut optional = 0;
        for field in &shape.fields {
            let is_naming = shape.is_naming(field);
            let owners = field.input.values_in(&given).first().copied().cloned();
            let is_due = field.input.is_required || field.points() && field.default().is_some();
            if let Some(value) = owners.filter(|_| !is_naming && !field.is_free_text()) {
                try_to_put(shape, field, &mut arguments, value);
            } else if is_naming || is_due && field.used_as == Use::Content {
                match is_naming {
                    true => {
                        _ = try_to_put(
                            shape,
                            field,
                            &mut arguments,
                            self.text_for(shape, field).into(),
                        )
                    }
                    false => self.fill(shape, field, &mut arguments),
                }
            } else if is_due {
                self.point(shape, field, harvest, &mut arguments);
            } else if fill != Fill::Least
                && field.used_as == Use::Content
                && optional < MOST_OPTIONAL_FIELDS
            {
                let value = match field.is_free_text()
                    || field.is_open_text() && matches!(fill, Fill::All { .. })
                {
                    true => Some(self.text_for(shape, field).into()),
                    // Any other might keep the thing out of a list, or change how it is stored.
                    false => other_value(field, None)
                        .filter(|_| !field.is_a_switch() && self.is_plain_data(shape, field)),
                };
                optional += usize::from(
                    value.is_some_and(|it| try_to_put(shape, field, &mut arguments, it)),
                );
            }
        }
        if matches!(
            fill,
            Fill::Usual { is_awkward: true } | Fill::All { is_awkward: true }
        ) {
            self.make_awkward(shape, &mut arguments);
        }
        make_inert(shape, &mut arguments);
        let mut all = vec![arguments.clone()];
        // A server that keeps to some folders may not take a bare name.
        if let Some(field) = shape
            .naming()
            .filter(|it| it.ends_in("dir directory filepath path"))
            && let Some(folder) = harvest.folder()
            && let Some(name) = field
                .input
                .values_in(&arguments)
                .first()
                .map(|it| text_of(it))
            && try_to_put(
                shape,
                field,
                &mut arguments,
                format!("{}/{name}", folder.trim_end_matches('/')).into(),
            )
        {
            all.insert(0, arguments);
        }
        all
    }

    fn is_plain_data(&self, shape: &Shape, field: &Field) -> bool {
        let filters = |it: &Shape| {
            it.fields
                .iter()
                .any(|it| it.key == field.key && it.default().is_some())
        };
        let is_known = !field.input.choices().is_empty()
            || field.ends_in("amount importance price priority quantity rating score");
        is_known
            && !field.has_any("action encoding folder format kind mode operation scope stage state status type visibility")
            && !self.kit.readers(shape).iter().any(|it| filters(it.1))
    }

    /// A thing that is found by its name keeps a plain one, so that it can be removed in any case.
    fn make_awkward(&self, shape: &Shape, arguments: &mut Value) {
        let is_set = |it: &&Field| {
            it.is_free_text()
                && !it.ends_in("label tag")
                && !it.input.values_in(arguments).is_empty()
        };
        let is_found_by_id = self
            .kit
            .removers(shape)
            .iter()
            .all(|it| it.fields.iter().any(|it| it.used_as == Use::Id));
        let mut texts = Vec::from_iter(shape.fields.iter().filter(is_set));
        texts.retain(|it| {
            it.used_as == Use::Content && !shape.is_naming(it)
                || shape.is_naming(it) && is_found_by_id
        });
        texts.sort_by_key(|it| shape.is_naming(it));
        texts.iter().any(|it| {
            try_to_put(
                shape,
                it,
                arguments,
                with_awkward(&self.text_for(shape, it)).into(),
            )
        });
    }

    /// Gives a creation the thing that it is to lie in or to belong to.
    fn point(&self, shape: &Shape, field: &Field, harvest: &Harvest, arguments: &mut Value) {
        let own = self
            .ledger
            .there()
            .find_map(|it| self.kit.handles(shape, field, it).into_iter().next());
        let any = || {
            self.ledger
                .there()
                .find(|it| field.is_an_end() && it.is_named())
                .map(|it| it.name.as_str().into())
        };
        let may_be_real = self.options.is_throwaway()
            || field.used_as == Use::Place && !self.kit.removers(shape).is_empty();
        let real = || {
            harvest
                .value_for(shape.tool(), &field.input)
                .filter(|_| may_be_real)
        };
        if own
            .or_else(any)
            .or_else(real)
            .is_some_and(|it| try_to_put(shape, field, arguments, it))
        {
            return;
        }
        let is_offered = field.default().is_some() || !field.input.choices().is_empty();
        if field.takes_text() && !(field.used_as == Use::Place && is_offered) {
            self.fill(shape, field, arguments);
        } else if !is_offered && !self.options.is_throwaway() {
            try_to_put(shape, field, arguments, UNUSED_NUMBER.into());
        }
    }

    /// Those that point the tool at `thing`. A tool that reads may be tried with an id that is
    /// only claimed.
    pub fn address(&self, shape: &Shape, thing: &Thing, claim: Option<&Id>) -> Option<Value> {
        let mut arguments = self.start(shape)?;
        let (creator, parent) = (
            self.kit.shape(&thing.by)?,
            thing.parent.map(|it| &self.ledger.things[it]),
        );
        let is_a_list = shape.reads && is_in("find list ls search", &shape.verb);
        let mut has_a_handle = false;
        let mut fields = Vec::from_iter(&shape.fields);
        fields.sort_by_key(|it| (!it.input.is_required, it.used_as != Use::Id));
        for field in fields {
            let is_required = field.input.is_required;
            let handle = |thing| self.kit.handles(shape, field, thing).into_iter().next();
            let claimed = || {
                claim
                    .filter(|_| {
                        field.used_as == Use::Id && self.kit.points_at(shape, field, creator)
                    })
                    .map(|it| it.value.clone())
            };
            let is_a_query = shape.reads && shape.query().is_some_and(|it| it.key == field.key);
            let is_the_new_name = field.used_as == Use::NewName
                || has_a_handle
                    && field.has_any("target to")
                    && !thing.scope.contains_key(&field.key);
            let value = if let Some(value) = thing.scope.get(&field.key) {
                value.clone()
            } else if is_the_new_name && is_required {
                self.new_name(shape, field, thing).into()
            } else if (is_required || !has_a_handle && !is_a_list)
                && let Some(value) = claimed().or_else(|| handle(thing))
            {
                has_a_handle = true;
                value
            } else if is_a_query {
                thing.marks.first()?.as_str().into()
            } else if !is_required || self.options.is_throwaway() && field.ends_in("idx index") {
                continue;
            } else if let Some(value) = parent.and_then(handle) {
                value
            } else if shape.reads && field.is_a_title() {
                parent.unwrap_or(thing).name.as_str().into()
            } else if field.points() && !self.options.is_throwaway()
                || field.points() && shape.reads
            {
                return None;
            } else if field.has_any("find old search")
                && let Some(text) = self.content_of(creator, thing)
            {
                text
            } else {
                if !shape.reads && field.used_as == Use::Content {
                    self.fill(shape, field, &mut arguments);
                }
                continue;
            };
            try_to_put(shape, field, &mut arguments, value).then_some(())?;
        }
        let needs_a_handle = !shape.reads
            || !is_a_list
                && shape
                    .fields
                    .iter()
                    .any(|it| it.used_as == Use::Id && self.kit.points_at(shape, it, creator));
        (has_a_handle || !needs_a_handle).then_some(arguments)
    }

    /// Beside the old one, if that is a path.
    fn new_name(&self, shape: &Shape, field: &Field, thing: &Thing) -> String {
        let name = self.text_for(shape, field);
        let is_of_a_path = self
            .kit
            .shape(&thing.by)
            .and_then(Shape::naming)
            .is_some_and(|it| it.ends_in(PATHS));
        match thing.name.rsplit_once('/').filter(|_| is_of_a_path) {
            Some((folder, _)) => format!("{folder}/{name}"),
            None => name,
        }
    }

    fn content_of(&self, creator: &Shape, thing: &Thing) -> Option<Value> {
        let field = creator
            .fields
            .iter()
            .find(|it| it.used_as == Use::Content && it.is_free_text())?;
        field
            .input
            .values_in(&thing.arguments)
            .first()
            .copied()
            .cloned()
    }

    /// The same, with something to change where no input is required.
    pub fn change(&self, shape: &Shape, thing: &Thing) -> Option<Value> {
        let mut arguments = self.address(shape, thing, None)?;
        let content = || {
            shape
                .fields
                .iter()
                .filter(|it| it.used_as == Use::Content && !shape.reads)
        };
        if content().all(|it| !it.input.is_required)
            && let Some(field) = content().find(|it| it.is_free_text())
        {
            self.fill(shape, field, &mut arguments);
        }
        make_inert(shape, &mut arguments);
        Some(arguments)
    }

    /// For a sandbox, where a tool may get what is there already.
    pub fn any_arguments(&self, shape: &Shape, harvest: &Harvest) -> Option<Value> {
        let sample = samples(shape.tool().input_schema()).next()?;
        let (mut arguments, harmless) =
            (self.start(shape)?, made_harmless(shape.tool(), sample).ok());
        for field in shape
            .fields
            .iter()
            .filter(|it| it.input.is_required && it.input.choices().is_empty())
        {
            let real = harvest
                .value_for(shape.tool(), &field.input)
                .filter(|_| field.points() || field.used_as == Use::Place);
            let statement = harmless
                .as_ref()
                .filter(|_| field.used_as == Use::Selector)
                .and_then(|it| field.input.values_in(&it.values).first().copied().cloned());
            if let Some(value) = real.or(statement) {
                try_to_put(shape, field, &mut arguments, value);
            }
        }
        make_inert(shape, &mut arguments);
        Some(arguments)
    }
}
