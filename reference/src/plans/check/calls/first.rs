//! A tool's first calls: finds arguments that work, and says why if there are none.

use std::collections::VecDeque;

use coldconnect_golden::{Area, Check};
use serde_json::Value;

use super::candidates::{Known, NO_ARGUMENTS, Recipe, candidates, fits, given, subject};
use super::harvest::Harvest;
use super::outcome::{data_of, review_result};
use crate::findings::calls::optional_input_needed;
use crate::findings::first_calls::FailedCall;
use crate::model::exchange::{Answer, Exchange};
use crate::model::secrets::masked_name;
use crate::model::tools::arguments::Arguments;
use crate::model::tools::inputs::{Input, inputs};
use crate::model::{error_text, words};
use crate::plans::check::ahead::Start;
use crate::plans::check::callable::{Base, Callable};
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::steps::Step;
use crate::plans::check::throwaway::with_real_paths;
use crate::plans::check::writes::arguments::with_another_ending;
use crate::plans::check::writes::kit::Turn;
use crate::plans::check::writes::verbs::Writing;
use crate::plans::check::writes::{Thing, is_an_id};

const MAX_CALLS_IN_THE_REPORT: usize = 200;
const MAX_REPAIRS: usize = 8;
const NEEDS_MORE: &str =
    "It asks the client for something, or runs only as a task, so its output was not seen.";

pub async fn find_base<'a>(
    caller: &mut Caller<'a, '_>,
    callable: &mut Callable<'a>,
    known: &mut Known,
) -> Result<(), Stop> {
    let inputs = inputs(callable.tool.input_schema());
    let given = given(callable, caller.options);
    let is_given = !given.is_empty();
    let area = Step::FirstCall
        .area(caller.options)
        .unwrap_or(Area::Contract);
    let skip = |caller: &mut Caller, what, reason: &str| {
        (caller.record).skip(area, what, Some(&callable.tool.name), reason);
    };
    let was_parked = callable.tries.is_some();
    let mut changed = None;
    let made = match callable.tries.take() {
        Some(tries) => Ok(tries),
        None if is_given => Ok(given),
        None => {
            let subject = Box::pin(subject(caller, callable, known)).await?;
            let made = candidates(callable, known, caller, subject.as_ref());
            let can_be_read =
                |it: &Thing| callable.writing == Some(Writing::Alters) && !it.shown_by.is_empty();
            if let Some(thing) = subject.filter(can_be_read) {
                changed = Some((Box::pin(caller.read_back(&thing)).await?, thing));
            }
            made
        }
    };
    let mut tries = match made {
        Ok(tries) => tries,
        Err(reason) => {
            skip(caller, Step::FirstCall.name(), &reason);
            return Ok(());
        }
    };
    let start = tries.first().map(|it| it.values.clone());
    if !is_given {
        tries.extend(with_real_paths(callable, &tries, caller.options));
    }
    tries.retain(|it| is_given || fits(callable, &it.values));

    if let Some(first) = tries.first().filter(|_| !was_parked) {
        match caller.begin(callable, &first.values).await? {
            Start::InTurn => {}
            Start::Parked => {
                callable.tries = Some(tries);
                return Ok(());
            }
            Start::AsksAside => {
                skip(caller, "its results, choices and bounds", NEEDS_MORE);
                callable.wants_more = Some(first.values.clone());
                return Ok(());
            }
        }
    }

    let (mut failed, mut worked) = (None, None);
    let mut tries = VecDeque::from(tries);
    while let Some(arguments) = tries.pop_front() {
        let mut exchange = caller.call(callable, &arguments.values).await?;
        if !exchange.was_sent && callable.writes() && exchange.answer == Answer::Explained {
            skip(caller, Step::FirstCall.name(), &exchange.text);
            return Ok(());
        }
        // It may have waited in line behind a slow call that did end.
        let may_have_queued = caller.ahead.may_have_queued && known.has_a_slow_answer;
        if exchange.was_ahead && exchange.answer == Answer::Silence && may_have_queued {
            exchange = caller.call(callable, &arguments.values).await?;
        }
        known.has_a_slow_answer |= was_parked && exchange.answer != Answer::Silence;
        note_call(caller, callable, &exchange);
        if matches!(exchange.answer, Answer::Interim(_) | Answer::Unequipped) {
            skip(caller, "its results, choices and bounds", NEEDS_MORE);
            callable.wants_more = Some(arguments.values);
            return Ok(());
        }
        review_result(caller, callable, &exchange);
        if exchange.has_worked(callable.tool) {
            worked.get_or_insert((arguments.values, exchange));
        } else {
            let retry = with_another_ending(&arguments.values, &exchange.text)
                .filter(|_| callable.writes() && !is_given);
            tries.extend(retry.map(|values| Arguments {
                values,
                ..arguments
            }));
            failed.get_or_insert((arguments, exchange));
        }
        let is_hopeless = failed.as_ref().is_some_and(|(_, it)| !may_go_better(it));
        if !is_given && worked.is_some() || is_hopeless {
            break;
        }
    }
    if let Some((before, thing)) = changed {
        Box::pin(caller.confirm_a_change(&callable.tool.name, &thing, &before)).await?;
    }
    let gets_one_call = callable.may_destroy() && !caller.options.is_throwaway();
    let may_be_repaired = worked.is_none()
        && !gets_one_call
        && failed.as_ref().is_none_or(|(_, it)| may_go_better(it));
    if let Some(start) = start.filter(|_| may_be_repaired) {
        let refusal = failed.as_ref().map(|(_, it)| it);
        worked = repair(caller, callable, &inputs, &known.harvest, &start, refusal).await?;
        failed.take_if(|_| worked.is_some());
    }

    match &failed {
        Some((arguments, exchange)) if is_given || worked.is_none() => {
            let failure = FailedCall::new(callable.tool, arguments, is_given, exchange);
            skip(caller, "its results, choices and bounds", failure.reason());
            caller.record.failures.push(failure);
        }
        None if worked.is_none() => skip(caller, Step::FirstCall.name(), NO_ARGUMENTS),
        _ => {}
    }
    if let Some((arguments, exchange)) = &worked {
        let (tool, data) = (callable.tool, data_of(exchange));
        caller.record.ran(Check::Result, Some(tool));
        let creates = caller.kit.shape(&tool.name).is_some_and(|it| it.creates());
        // What the check has created may be gone by the time that the call is repeated.
        let is_about_ours =
            caller.record.ledger.has_written() && caller.kit.turn(&tool.name) != Turn::Reads;
        if !callable.writes() || caller.options.is_throwaway() {
            caller
                .record
                .privacy
                .note_returned(&known.harvest.gather(tool, &data));
        }
        if creates {
            let (arguments, said) = (arguments.clone(), exchange.abridged().text);
            known
                .recipes
                .insert(tool.name.clone(), Recipe { arguments, said });
        } else if !callable.writes() && !is_about_ours {
            caller.control.get_or_insert((tool, arguments.clone()));
        }
    }
    if gets_one_call {
        let reason = "It may destroy, so it gets no call but the first.";
        if worked.is_some() {
            skip(caller, "its choices, its bounds and bad input", reason);
        }
        return Ok(());
    }
    let failed = failed
        .filter(|(_, it)| may_go_better(it))
        .map(|(it, exchange)| (it.values, exchange));
    let has_worked = worked.is_some();
    callable.base = worked.or(failed).map(|(arguments, exchange)| Base {
        arguments,
        worked: has_worked,
        took: exchange.took,
        crashed: exchange.answer == Answer::Crash,
        read_like_a_failure: error_text::may_tell_of_bad_input(&exchange.text)
            && exchange.result().is_some(),
    });
    Ok(())
}

/// Whether other arguments could get another answer.
fn may_go_better(exchange: &Exchange) -> bool {
    matches!(
        exchange.answer,
        Answer::Result(_) | Answer::Refusal(_) | Answer::Crash
    )
}

/// Tries each optional input, and each other choice of a required one.
async fn repair(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
    inputs: &[Input<'_>],
    harvest: &Harvest,
    start: &Value,
    refusal: Option<&Exchange>,
) -> Result<Option<(Value, Exchange)>, Stop> {
    let said = refusal
        .map(|it| error_text::words_of(&it.text))
        .unwrap_or_default();
    let mut repairs = Vec::new();
    for input in inputs {
        let values = match input.value_in(start) {
            Some(now) => Vec::from_iter(input.choices().into_iter().filter(|it| it != now).take(2)),
            None if callable.writes() && is_an_id(input) && !caller.options.is_throwaway() => {
                Vec::new()
            }
            None => {
                let real = harvest
                    .value_for(callable.tool, input)
                    .filter(|_| !callable.writes() || caller.options.is_throwaway());
                Vec::from_iter(real.into_iter().chain(input.sample()))
            }
        };
        let slot = input.slot(callable.tool);
        let harmless = values.into_iter().filter(|it| slot.reads(it));
        repairs.extend(harmless.map(|it| (input, input.set(start, Some(it)))));
    }
    repairs.sort_by_key(|(input, _)| !words::has_phrase(&said, &input.words().join(" ")));
    let repairs = repairs.into_iter().filter(|(_, it)| fits(callable, it));
    for (input, arguments) in Vec::from_iter(repairs.take(MAX_REPAIRS)) {
        let exchange = caller.call(callable, &arguments).await?;
        if !exchange.was_sent && callable.writes() {
            continue;
        }
        note_call(caller, callable, &exchange);
        review_result(caller, callable, &exchange);
        if exchange.has_worked(callable.tool) {
            if input.value_in(start).is_none() && refusal.is_some() {
                confirm_the_need(caller, callable, input, start).await?;
            }
            return Ok(Some((arguments, exchange)));
        } else if !may_go_better(&exchange) {
            break;
        }
    }
    Ok(None)
}

async fn confirm_the_need(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
    input: &Input<'_>,
    without: &Value,
) -> Result<(), Stop> {
    let again = caller.call(callable, without).await?;
    if again.has_worked(callable.tool) || !may_go_better(&again) {
        return Ok(());
    }
    caller
        .findings()
        .add([optional_input_needed(callable.tool, input, &again)]);
    Ok(())
}

/// Keeps a tool's first call for the report.
fn note_call(caller: &mut Caller, callable: &Callable, exchange: &Exchange) {
    caller.record.ran(Check::Call, Some(callable.tool));
    let tool = masked_name(&callable.tool.name);
    let calls = &mut caller.record.report.calls;
    if calls.len() == MAX_CALLS_IN_THE_REPORT || calls.last().is_some_and(|it| it.tool == tool) {
        return;
    }
    calls.push(exchange.as_call(callable.tool));
}
