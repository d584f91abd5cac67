//! Each listed choice, default, example and bound of a tool's inputs, one at a time.

use std::time::{Duration, Instant};

use coldconnect_golden::{Area, Check, Code, Severity};
use serde_json::Value;

use super::candidates::fits;
use super::inputs::{Ground, Input, inputs};
use super::outcome::{has_worked, review_result};
use crate::check::caller::{Caller, Stop};
use crate::check::exchange::{Answer, Exchange};
use crate::check::plan::Subject;
use crate::check::text::failure;
use crate::check::writers::is_an_id;
use crate::journal::shown;
use crate::tools::words;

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

pub async fn try_values(caller: &mut Caller<'_, '_>, subject: &Subject<'_>) -> Result<(), Stop> {
    let Some(base) = subject.working_arguments() else {
        return Ok(());
    };
    let inputs = inputs(subject.tool.input_schema());
    caller.notes.ran(Check::Values, Some(subject.tool));
    let (mut calls, start) = (0, Instant::now());
    for input in &inputs {
        for (ground, value) in values_of(caller, subject, input, base) {
            let arguments = input.set(base, Some(value.clone()));
            if !fits(subject, &arguments) {
                continue;
            }
            calls += 1;
            if calls > MAX_CALLS || start.elapsed() > MAX_TIME {
                skip(
                    caller,
                    subject,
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
            let exchange = caller.call_as(&what, subject, &arguments, false).await?;
            review_result(caller, subject, &exchange);
            if matches!(ground, Ground::Bound("maxLength" | "maxItems"))
                && let Some(entry) = caller
                    .journal()
                    .shown_by(Code::ResultTooLarge, exchange.request)
            {
                // No model sends so much by chance.
                entry.severity(Severity::Low);
            }
            if has_worked(subject, &exchange) {
                continue;
            }
            if let Some(excuse) = excuse(ground, input, &inputs, &exchange) {
                let reason = format!("{what} {}, but {excuse}.", exchange.how);
                skip(caller, subject, input, &reason);
                if exchange.answer == Answer::Silence {
                    return Ok(());
                }
            } else if is_down_to_the_value(caller, subject, base, &arguments).await? {
                report(caller, subject, &what, ground, &exchange);
            } else {
                skip(
                    caller,
                    subject,
                    input,
                    "The tool's answers to the same call differ.",
                );
                return Ok(());
            }
        }
    }
    Ok(())
}

fn values_of(
    caller: &mut Caller,
    subject: &Subject,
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
        skip(caller, subject, input, &reason);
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
    let tool = subject.tool;
    let only_adds =
        tool.hint("destructiveHint") == Some(false) && tool.hint("openWorldHint") != Some(true);
    let holds_the_name = input
        .value_in(base)
        .is_some_and(|it| caller.names.are_in(it));
    let may_vary = !subject.writes()
        || only_adds && caller.names.are_in(base) && !holds_the_name && !is_an_id(input);
    let offered = values.len();
    let slot = input.slot(tool);
    values.retain(|(_, value)| may_vary && slot.reads(value));
    if values.len() < offered {
        skip(
            caller,
            subject,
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
    let said = failure::words_of(&exchange.text);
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
        .any(|it| failure::blames_input(&exchange.text, &it.words()))
    {
        return Some("the error is about another input");
    }
    match ground {
        Ground::Bound("minLength" | "maxLength" | "minItems" | "maxItems") if !is_about_a_size => {
            Some("the value was made up")
        }
        Ground::Bound(_) if is_place || failure::lacks_data(&exchange.text) => {
            Some("that may depend on the server's data")
        }
        Ground::Example => Some("an example need not be in the server's data"),
        _ => None,
    }
}

/// Whether the first arguments still work, and these fail again.
async fn is_down_to_the_value(
    caller: &mut Caller<'_, '_>,
    subject: &Subject<'_>,
    base: &Value,
    arguments: &Value,
) -> Result<bool, Stop> {
    Ok(has_worked(subject, &caller.call(subject, base).await?)
        && !has_worked(subject, &caller.call(subject, arguments).await?))
}

fn report(caller: &mut Caller, subject: &Subject, what: &str, ground: Ground, exchange: &Exchange) {
    let why = match ground {
        Ground::Choice => "a listed choice".to_owned(),
        Ground::Default => "its default".to_owned(),
        Ground::Example => "its example".to_owned(),
        Ground::Bound(keyword) => format!("within its {keyword}"),
    };
    let how = match exchange.answer {
        Answer::Result(_) => "gave a result that tells of a failure",
        _ => &exchange.how,
    };
    let note = format!("{what}, which is {why}, {how}. The same call without that change works.");
    let (tool, quote) = (&subject.tool.name, exchange.quote());
    let entry = caller
        .journal()
        .find_in_tool(Code::AllowedValueRefused, tool, note, &[&quote]);
    entry.at(exchange.request);
    if failure::lacks_data(&exchange.text) {
        entry
            .severity(Severity::Low)
            .fix("If the value is allowed and merely matches nothing, return an empty result.");
    }
}

fn skip(caller: &mut Caller, subject: &Subject, input: &Input, reason: &str) {
    let check = format!("each value of {}", input.name());
    caller
        .notes
        .skip_part(Check::Values, Area::Contract, &check, subject.tool, reason);
}
