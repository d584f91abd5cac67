//! The arguments to try for a tool's first call, with the likeliest to work first.

use serde_json::Value;

use super::harvest::Harvest;
use crate::model::tools::arguments::{Arguments, Source, samples};
use crate::model::tools::inputs::{Input, inputs};
use crate::model::tools::schema::{Fit, fit};
use crate::model::tools::values::made_harmless;
use crate::model::words;
use crate::plans::check::callable::Callable;
use crate::plans::check::names::Names;
use crate::plans::check::options::Options;
use crate::plans::check::writers;
use crate::plans::check::writers::{Creations, UNUSED_NUMBER};

pub const NO_ARGUMENTS: &str =
    "No arguments that fit its schema could be made. Give some with --arguments.";

/// What earlier results have shown.
#[derive(Default)]
pub struct Known<'a> {
    pub harvest: Harvest,
    pub created: Creations<'a>,
    /// Whether a call that the check went on without has been answered.
    pub has_a_slow_answer: bool,
}

/// The owner's arguments for the tool.
pub fn given(callable: &Callable, options: &Options) -> Vec<Arguments> {
    let given = options.arguments.get(&callable.tool.name).into_iter();
    Vec::from_iter(given.flatten().map(|values| Arguments {
        values: values.clone().into(),
        source: Source::Schema,
    }))
}

/// They need not fit the schema, which may ask for one of several optional inputs. The error says
/// why there are none.
pub fn candidates(
    callable: &Callable,
    known: &Known,
    names: &Names,
) -> Result<Vec<Arguments>, String> {
    let tool = callable.tool;
    if let Some(writing) = callable.writing {
        return writers::arguments(tool, writing, &known.created, names).map(|it| vec![it]);
    }
    let (mut all, mut reason) = (Vec::new(), NO_ARGUMENTS.to_owned());
    for sample in samples(tool.input_schema()) {
        match made_harmless(tool, sample) {
            Ok(arguments) => all.push(arguments),
            Err(doubtful) => reason = doubtful.reason(),
        }
    }
    let first = all.first().ok_or(reason)?;
    let mut values = first.values.clone();
    let inputs = inputs(tool.input_schema());
    for input in inputs
        .iter()
        .filter(|it| it.is_required && it.choices().is_empty())
    {
        let real = known.harvest.value_for(tool, input);
        let real = real.filter(|it| input.slot(tool).reads(it));
        let changed = real.map(|it| input.set(&values, Some(it)));
        values = changed.filter(|it| fits(callable, it)).unwrap_or(values);
    }
    if values != first.values {
        // Real ids come before made-up ones, and after the server's own examples.
        let place = usize::from(first.source < Source::MadeUp);
        let source = Source::Description;
        all.insert(place, Arguments { values, source });
    }
    all.dedup_by(|a, b| a.values == b.values);
    Ok(all)
}

/// `arguments` with an id that fits the schema and that nothing has, if the input is an id.
pub fn unknown_id(
    callable: &Callable,
    input: &Input,
    arguments: &Value,
    names: &Names,
) -> Option<Value> {
    let is_an_id =
        |word: &String| words::is_among(word, &["id", "name", "number", "sku", "slug", "uuid"]);
    input.words().last().filter(|it| is_an_id(it))?;
    let mut values = vec![names.of("unknown").into(), UNUSED_NUMBER.into()];
    // With other digits, a real id still fits its pattern.
    let real = input.value_in(arguments).and_then(Value::as_str);
    values.extend(real.map(|it| it.replace(|c: char| c.is_ascii_digit(), "9").into()));
    let mut changed = values.into_iter().map(|it| input.set(arguments, Some(it)));
    changed.find(|it| it != arguments && fits(callable, it))
}

pub fn fits(callable: &Callable, arguments: &Value) -> bool {
    fit(callable.tool.input_schema(), arguments) == Fit::Fits
}
