//! The arguments to try for a tool's first call, with the likeliest to work first.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::harvest::Harvest;
use crate::model::tools::arguments::{Arguments, Source, samples};
use crate::model::tools::inputs::{Input, inputs};
use crate::model::tools::schema::{Fit, fit};
use crate::model::tools::values::made_harmless;
use crate::model::words;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::names::Names;
use crate::plans::check::options::Options;
use crate::plans::check::writes::arguments::Fill;
use crate::plans::check::writes::kit::{Shape, Turn};
use crate::plans::check::writes::{Forbidden, NOTHING_OF_OUR_OWN, Thing, UNUSED_NUMBER, inert};

pub const NO_ARGUMENTS: &str =
    "No arguments that fit its schema could be made. Give some with --arguments.";

pub const CANNOT_BE_TAKEN_BACK: &str =
    "What such calls add could not be removed again, so they were not made.";

/// A call that has created something.
pub struct Recipe {
    pub arguments: Value,
    /// The start of its result.
    pub said: String,
}

/// What earlier results have shown.
#[derive(Default)]
pub struct Known {
    pub harvest: Harvest,
    /// By the name of each tool.
    pub recipes: HashMap<String, Recipe>,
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

/// Something of this run's own for the tool's first call. A tool that changes or removes gets a new
/// one, unless that would be left on the server.
pub async fn subject(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
    known: &Known,
) -> Result<Option<Thing>, Stop> {
    let kit = caller.kit.clone();
    let shape = kit
        .shape(&callable.tool.name)
        .filter(|it| !it.creates() && kit.turn(it.name()) != Turn::Reads);
    let Some(shape) = shape else {
        return Ok(None);
    };
    for creator in kit.creators_for(shape) {
        let Some(recipe) = known.recipes.get(creator.name()) else {
            continue;
        };
        let can_be_sent = |caller: &Caller, thing: &Thing| {
            let arguments = caller.guard().change(shape, thing);
            arguments.is_some_and(|it| caller.guard().judge(shape, &it, false).is_ok())
        };
        let first = caller.record.ledger.latest_of(creator.name()).cloned();
        if first.as_ref().is_some_and(|it| !can_be_sent(caller, it)) {
            continue;
        }
        let is_the_remover = kit
            .removers(creator)
            .iter()
            .any(|it| it.name() == shape.name());
        if !shape.reads
            && (caller.can_take_back(creator.name()) || first.is_none() && is_the_remover)
        {
            let own = Some(recipe.arguments.clone()).filter(|it| caller.names.are_in(it));
            if let Some(arguments) = own.or_else(|| {
                caller
                    .guard()
                    .creations(creator, &known.harvest, Fill::Least)
                    .pop()
            }) {
                caller.call(&creator.callable, &arguments).await?;
            }
        }
        if let Some(thing) = caller.record.ledger.latest_of(creator.name()) {
            return Ok(Some(thing.clone()));
        }
    }
    Ok(None)
}

/// They need not fit the schema, which may ask for one of several optional inputs. The error says
/// why there are none.
pub fn candidates(
    callable: &Callable,
    known: &Known,
    caller: &Caller,
    subject: Option<&Thing>,
) -> Result<Vec<Arguments>, String> {
    let (guard, is_throwaway) = (caller.guard(), caller.options.is_throwaway());
    let made_up = |values| Arguments {
        values,
        source: Source::MadeUp,
    };
    let Some(shape) = caller.kit.shape(&callable.tool.name) else {
        return for_a_reader(callable, known);
    };
    let own = subject.and_then(|it| guard.change(shape, it));
    let any = || {
        guard
            .any_arguments(shape, &known.harvest)
            .filter(|_| is_throwaway)
    };
    if !callable.writes() {
        let usual = for_a_reader(callable, known)
            .or_else(|why| any().map(|it| vec![made_up(it)]).ok_or(why));
        let mut all = match (own.map(made_up), usual) {
            (Some(own), usual) => {
                Vec::from_iter([own].into_iter().chain(usual.unwrap_or_default()))
            }
            (None, usual) => usual?,
        };
        all.extend(
            any()
                .filter(|it| all.iter().all(|known| known.values != *it))
                .map(made_up),
        );
        all.iter_mut()
            .filter(|_| is_throwaway)
            .for_each(|it| inert::make_inert(shape, &mut it.values));
        return Ok(all);
    }
    let mut all = Vec::from_iter(
        own.into_iter()
            .chain(for_a_creator(shape, known, caller))
            .chain(any()),
    );
    let mut seen = HashSet::new();
    all.retain(|it| seen.insert(it.to_string()));
    let mut why = if shape.creates() {
        NO_ARGUMENTS
    } else {
        NOTHING_OF_OUR_OWN
    }
    .to_owned();
    all.retain(|it| {
        guard
            .judge(shape, it, false)
            .map_err(|Forbidden(reason)| why = reason)
            .is_ok()
    });
    let source = |values: &Value| {
        samples(callable.tool.input_schema())
            .next()
            .filter(|it| it.values == *values)
            .map(|it| it.source)
    };
    let all = Vec::from_iter(all.into_iter().map(|values| {
        Arguments {
            source: source(&values)
                .filter(|_| is_throwaway)
                .map_or(Source::MadeUp, |it| it.max(Source::OptionalInputs)),
            values,
        }
    }));
    if all.is_empty() { Err(why) } else { Ok(all) }
}

/// What cannot be removed is created only once, so that thing must serve its life cycle too.
fn for_a_creator(shape: &Shape, known: &Known, caller: &Caller) -> Vec<Value> {
    let is_for_good =
        !caller.options.is_throwaway() && caller.kit.remover_of(shape.name()).is_none();
    let fills = Fill::RICHEST_FIRST.into_iter();
    let fills = fills.filter(|it| shape.creates() && (is_for_good || *it == Fill::Least));
    fills
        .flat_map(|it| caller.guard().creations(shape, &known.harvest, it))
        .collect()
}

fn for_a_reader(callable: &Callable, known: &Known) -> Result<Vec<Arguments>, String> {
    let tool = callable.tool;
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
