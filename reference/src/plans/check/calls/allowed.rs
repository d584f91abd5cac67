//! Each listed choice, default, example and bound of a tool's inputs, one at a time.

use std::time::{Duration, Instant};

use coldconnect_golden::{Area, Check};
use serde_json::Value;

use super::candidates::{CANNOT_BE_TAKEN_BACK, fits};
use super::outcome::review_result;
use crate::findings::calls::{allowed_value_refused, excuse_the_size};
use crate::model::exchange::{Answer, Exchange};
use crate::model::text::shown;
use crate::model::tools::inputs::{Ground, Input, inputs};
use crate::model::{error_text, words};
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::writes::is_an_id;
use crate::plans::check::writes::verbs::Writing;

const MAX_CHOICES: usize = 32;
const MAX_CALLS: usize = 100;
const MAX_TIME: Duration = Duration::from_secs(30);
/// Whether a value at the bound of such an input is allowed depends on the server's data.
const PLACES: [&str; 9] = [
    "cursor", "id", "index", "line", "number", "offset", "page", "skip", "start",
];
const OF_A_SIZE: [&str; 14] = [
    "at least",
    "at most",
    "char",
    "character",
    "exceed",
    "few",
    "length",
    "limit",
    "long",
    "many",
    "max",
    "maximum",
    "minimum",
    "short",
];

pub async fn try_values(caller: &mut Caller<'_, '_>, callable: &Callable<'_>) -> Result<(), Stop> {
    let Some(base) = callable.working_arguments() else {
        return Ok(());
    };
    let inputs = inputs(callable.tool.input_schema());
    caller.record.ran(Check::Values, Some(callable.tool));
    let mut calls = Vec::new();
    for input in &inputs {
        for (ground, value) in values_of(caller, callable, input, base) {
            let arguments = input.set(base, Some(value.clone()));
            if calls.len() <= MAX_CALLS && fits(callable, &arguments) {
                calls.push((input, ground, value, arguments));
            }
        }
    }
    let expected = calls.iter().take(MAX_CALLS).map(|it| (callable, &it.3));
    caller.expect_calls(expected, false).await;
    let start = Instant::now();
    for (count, (input, ground, value, arguments)) in calls.into_iter().enumerate() {
        if count == MAX_CALLS || start.elapsed() > MAX_TIME {
            skip(
                caller,
                callable,
                input,
                &format!("A tool gets at most {MAX_CALLS} such calls, in {MAX_TIME:?}."),
            );
            return Ok(());
        }
        let what = format!(
            "A call with {} = {}",
            input.name(),
            shown(&value.to_string(), 60)
        );
        let exchange = caller.call_as(&what, callable, &arguments, None).await?;
        review_result(caller, callable, &exchange);
        if matches!(ground, Ground::Bound("maxLength" | "maxItems")) {
            excuse_the_size(&exchange, caller.findings());
        }
        if exchange.has_worked(callable.tool) {
            continue;
        }
        if let Some(excuse) = excuse(ground, input, &inputs, &exchange) {
            let reason = format!("{what} {}, but {excuse}.", exchange.how);
            skip(caller, callable, input, &reason);
            if exchange.answer == Answer::Silence {
                return Ok(());
            }
        } else if is_down_to_the_value(caller, callable, base, &arguments).await? {
            caller.findings().add([allowed_value_refused(
                callable.tool,
                input,
                &what,
                ground,
                &exchange,
            )]);
        } else {
            skip(
                caller,
                callable,
                input,
                "The tool's answers to the same call differ.",
            );
            return Ok(());
        }
    }
    Ok(())
}

fn values_of(
    caller: &mut Caller,
    callable: &Callable,
    input: &Input,
    base: &Value,
) -> Vec<(Ground, Value)> {
    let mut choices = input.choices();
    if choices.len() > MAX_CHOICES {
        let (count, seed) = (choices.len(), caller.options.seed);
        choices.rotate_left((seed.wrapping_mul(MAX_CHOICES as u64) % count as u64) as usize);
        choices.truncate(MAX_CHOICES);
        let reason = format!(
            "Only {MAX_CHOICES} of its {count} choices were tried. Another --seed tries others."
        );
        skip(caller, callable, input, &reason);
    }
    let mut values: Vec<(Ground, Value)> = Vec::new();
    for (ground, value) in choices
        .into_iter()
        .map(|it| (Ground::Choice, it))
        .chain(input.offers())
    {
        if input.value_in(base) != Some(&value) && values.iter().all(|(_, it)| *it != value) {
            values.push((ground, value));
        }
    }
    let tool = callable.tool;
    let only_adds =
        tool.hint("destructiveHint") == Some(false) && tool.hint("openWorldHint") != Some(true);
    let only_adds = (only_adds || caller.options.is_throwaway())
        && callable.writing == Some(Writing::Adds)
        && caller.can_take_back(&tool.name);
    let holds_the_name = input
        .value_in(base)
        .is_some_and(|it| caller.names.are_in(it));
    let may_vary = !callable.writes()
        || only_adds && caller.names.are_in(base) && !holds_the_name && !is_an_id(input);
    let offered = values.len();
    let slot = input.slot(tool);
    values.retain(|(_, value)| may_vary && slot.reads(value));
    if values.len() < offered && callable.writes() && !caller.can_take_back(&tool.name) {
        skip(caller, callable, input, CANNOT_BE_TAKEN_BACK);
    } else if values.len() < offered && callable.writes() {
        skip(
            caller,
            callable,
            input,
            "It writes, so it gets only values that are known to set nothing off.",
        );
    } else if values.len() < offered {
        skip(
            caller,
            callable,
            input,
            "Some of its values are not known to only read. Give those that do with --arguments.",
        );
    }
    values
}

/// Why a refusal may be right although the schema allows the value. It ends a sentence.
fn excuse(
    ground: Ground,
    input: &Input,
    all: &[Input],
    exchange: &Exchange,
) -> Option<&'static str> {
    match exchange.answer {
        Answer::Crash => return None,
        Answer::Refusal(_) | Answer::Result(_) => {}
        _ => return Some("that says nothing of the value"),
    }
    let said = error_text::words_of(&exchange.text);
    let says = |phrase: &str| words::has_phrase(&said, phrase);
    let is_about_a_size = OF_A_SIZE.iter().any(|it| says(it));
    let last = input.words().pop().unwrap_or_default();
    // Any list has a first page, though it may lack a later one.
    let is_lowest = matches!(ground, Ground::Bound("minimum" | "exclusiveMinimum"));
    let is_place =
        PLACES.contains(&&*last) && !(is_lowest && matches!(&*last, "offset" | "page" | "skip"));
    let is_another = |other: &&Input| !input.name().starts_with(&other.name());
    if all
        .iter()
        .filter(is_another)
        .any(|it| error_text::blames_input(&exchange.text, &it.words()))
    {
        return Some("the error is about another input");
    }
    match ground {
        Ground::Bound("minLength" | "maxLength" | "minItems" | "maxItems") if !is_about_a_size => {
            Some("the value was made up")
        }
        Ground::Bound(_) if is_place || error_text::lacks_data(&exchange.text) => {
            Some("that may depend on the server's data")
        }
        Ground::Example => Some("an example need not be in the server's data"),
        _ => None,
    }
}

/// Whether the first arguments still work, and these fail again.
async fn is_down_to_the_value(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
    base: &Value,
    arguments: &Value,
) -> Result<bool, Stop> {
    caller.drop_the_rest().await;
    Ok(caller.call(callable, base).await?.has_worked(callable.tool)
        && !caller
            .call(callable, arguments)
            .await?
            .has_worked(callable.tool))
}

fn skip(caller: &mut Caller, callable: &Callable, input: &Input, reason: &str) {
    let check = format!("each value of {}", input.name());
    caller
        .record
        .skip_part(Check::Values, Area::Contract, &check, callable.tool, reason);
}
