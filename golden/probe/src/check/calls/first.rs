//! A tool's first calls: finds arguments that work, and says why if there are none.

use coldconnect_golden::{Area, Call, Check, Code, Severity};
use serde_json::Value;

use super::candidates::{Known, NO_ARGUMENTS, candidates, fits, given};
use super::harvest::Harvest;
use super::inputs::{Input, inputs};
use super::outcome::{data_of, has_worked, review_result};
use crate::check::caller::{Caller, Stop};
use crate::check::exchange::{Answer, Exchange};
use crate::check::failures::Failure;
use crate::check::plan::{Base, Subject};
use crate::check::steps::Step;
use crate::check::text::failure;
use crate::check::writers::{Writing, is_an_id};
use crate::journal::response;
use crate::journal::secrets::{mask_texts, masked_name};
use crate::tools::words;

const MAX_CALLS_IN_THE_REPORT: usize = 200;
const MAX_REPAIRS: usize = 8;
/// How a description says that an optional input is needed after all.
const OF_A_NEED: [&str; 7] = [
    "at least one",
    "either",
    "exactly one",
    "must",
    "needed",
    "one of",
    "required",
];

pub async fn find_base<'a>(
    caller: &mut Caller<'a, '_>,
    subject: &mut Subject<'a>,
    known: &mut Known<'a>,
) -> Result<(), Stop> {
    let inputs = inputs(subject.tool.input_schema());
    let given = given(subject, caller.options);
    let is_given = !given.is_empty();
    let area = Step::FirstCall
        .area(caller.options)
        .unwrap_or(Area::Contract);
    let skip = |caller: &mut Caller, what, reason: &str| {
        (caller.notes).skip(area, what, Some(&subject.tool.name), reason);
    };
    let made = match is_given {
        true => Ok(given),
        false => candidates(subject, known, &caller.names),
    };
    let mut tries = match made {
        Ok(tries) => tries,
        Err(reason) => {
            skip(caller, Step::FirstCall.name(), &reason);
            return Ok(());
        }
    };
    let start = tries.first().map(|it| it.values.clone());
    tries.retain(|it| is_given || fits(subject, &it.values));

    let (mut failed, mut worked) = (None, None);
    for arguments in tries {
        let exchange = caller.call(subject, &arguments.values).await?;
        record(caller, subject, &exchange);
        review_result(caller, subject, &exchange);
        if has_worked(subject, &exchange) {
            worked.get_or_insert((arguments.values, exchange));
        } else {
            failed.get_or_insert((arguments, exchange));
        }
        let is_hopeless = failed.as_ref().is_some_and(|(_, it)| !may_go_better(it));
        if !is_given && worked.is_some() || is_hopeless {
            break;
        }
    }
    let may_be_repaired = worked.is_none()
        && !subject.may_destroy()
        && failed.as_ref().is_none_or(|(_, it)| may_go_better(it));
    if let Some(start) = start.filter(|_| may_be_repaired) {
        let refusal = failed.as_ref().map(|(_, it)| it);
        worked = repair(caller, subject, &inputs, &known.harvest, &start, refusal).await?;
        failed.take_if(|_| worked.is_some());
    }

    match &failed {
        Some((arguments, exchange)) if is_given || worked.is_none() => {
            let failure = Failure::new(subject.tool, arguments, is_given, exchange);
            skip(caller, "its results, choices and bounds", failure.reason());
            caller.notes.failures.push(failure);
        }
        None if worked.is_none() => skip(caller, Step::FirstCall.name(), NO_ARGUMENTS),
        _ => {}
    }
    if let Some((arguments, exchange)) = &worked {
        let (tool, data) = (subject.tool, data_of(exchange));
        caller.notes.ran(Check::Result, Some(tool));
        match subject.writing {
            None => {
                known.harvest.gather(tool, &data);
                caller.control.get_or_insert((tool, arguments.clone()));
            }
            Some(Writing::Adds) => {
                (known.created).gather(tool, &exchange.arguments, &data, &caller.names)
            }
            Some(_) => {}
        }
    }
    if subject.may_destroy() {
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
    subject.base = worked.or(failed).map(|(arguments, exchange)| Base {
        arguments,
        worked: has_worked,
        took: exchange.took,
        crashed: exchange.answer == Answer::Crash,
        read_like_a_failure: failure::may_tell_of_bad_input(&exchange.text)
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
    subject: &Subject<'_>,
    inputs: &[Input<'_>],
    harvest: &Harvest,
    start: &Value,
    refusal: Option<&Exchange>,
) -> Result<Option<(Value, Exchange)>, Stop> {
    let said = refusal
        .map(|it| failure::words_of(&it.text))
        .unwrap_or_default();
    let mut repairs = Vec::new();
    for input in inputs {
        let values = match input.value_in(start) {
            Some(now) => Vec::from_iter(input.choices().into_iter().filter(|it| it != now).take(2)),
            None if subject.writes() && is_an_id(input) => Vec::new(),
            None => {
                let real = harvest
                    .value_for(subject.tool, input)
                    .filter(|_| !subject.writes());
                Vec::from_iter(real.into_iter().chain(input.sample()))
            }
        };
        let slot = input.slot(subject.tool);
        let harmless = values.into_iter().filter(|it| slot.reads(it));
        repairs.extend(harmless.map(|it| (input, input.set(start, Some(it)))));
    }
    repairs.sort_by_key(|(input, _)| !words::has_phrase(&said, &input.words().join(" ")));
    let repairs = repairs.into_iter().filter(|(_, it)| fits(subject, it));
    for (input, arguments) in Vec::from_iter(repairs.take(MAX_REPAIRS)) {
        let exchange = caller.call(subject, &arguments).await?;
        record(caller, subject, &exchange);
        review_result(caller, subject, &exchange);
        if has_worked(subject, &exchange) {
            if input.value_in(start).is_none() && refusal.is_some() {
                confirm_the_need(caller, subject, input, start).await?;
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
    subject: &Subject<'_>,
    input: &Input<'_>,
    without: &Value,
) -> Result<(), Stop> {
    let again = caller.call(subject, without).await?;
    if has_worked(subject, &again) || !may_go_better(&again) {
        return Ok(());
    }
    let name = input.name();
    let note = format!(
        "The schema does not require {name}. A call with it works, and a call without it {}.",
        again.how
    );
    let says_a_need = |text: &str| {
        let said = failure::words_of(text);
        OF_A_NEED.iter().any(|it| words::has_phrase(&said, it))
    };
    let own_name = input.words().join(" ");
    let names_it = |sentence: &&str| words::has_phrase(&failure::words_of(sentence), &own_name);
    let is_documented = words::sentences(subject.tool.prose())
        .filter(names_it)
        .any(says_a_need)
        || says_a_need(input.description()) && input.choices().is_empty();
    let (tool, quote) = (&subject.tool.name, again.quote());
    let entry = caller
        .journal()
        .find_in_tool(Code::OptionalInputNeeded, tool, note, &[&quote]);
    entry.at(again.request);
    if is_documented {
        // No host takes a choice between inputs at a schema's root, so words are the way to say it.
        entry.severity(Severity::Low).fix("The description says so, which may be enough. If the input is always needed, list it under required.");
    }
    Ok(())
}

/// Keeps a tool's first call for the report.
fn record(caller: &mut Caller, subject: &Subject, exchange: &Exchange) {
    caller.notes.ran(Check::Call, Some(subject.tool));
    let tool = masked_name(&subject.tool.name).into_owned();
    let calls = &mut caller.notes.report.calls;
    if calls.len() == MAX_CALLS_IN_THE_REPORT || calls.last().is_some_and(|it| it.tool == tool) {
        return;
    }
    let response = match &exchange.answer {
        Answer::Result(it) | Answer::Refusal(it) => response::for_the_report(it.clone()),
        _ => Value::Null,
    };
    let mut arguments = exchange.arguments.clone();
    mask_texts(&mut arguments);
    calls.push(Call {
        tool,
        arguments,
        response,
    });
}
