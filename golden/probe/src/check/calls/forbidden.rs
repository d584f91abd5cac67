//! Each required input left out, each mistyped, and an id that nothing has.

use coldconnect_golden::{Area, Check, Code, Severity};

use super::candidates::unknown_id;
use super::inputs::{Input, inputs};
use super::outcome::is_a_hidden_failure;
use crate::check::caller::{Caller, Stop};
use crate::check::exchange::{Answer, Exchange};
use crate::check::plan::{Base, Subject};
use crate::check::protocol::report_breakdown;
use crate::check::steps::Step;
use crate::check::text::failure;
use crate::tools::{Fit, fit};

/// Each hang costs its whole wait, and so many show the habit.
const MOST_HANGS: usize = 3;
const MOST_OPTIONAL_INPUTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Wrong {
    Missing,
    Mistyped,
    Unknown,
}

/// How often each kind of bad input has gone unanswered, over all tools.
#[derive(Default)]
pub struct Hangs([usize; 3]);

pub async fn try_bad_input(
    caller: &mut Caller<'_, '_>,
    subject: &Subject<'_>,
    hangs: &mut Hangs,
) -> Result<(), Stop> {
    let Some(base) = &subject.base else {
        return Ok(());
    };
    let (tool, schema) = (subject.tool, subject.tool.input_schema());
    let inputs = inputs(schema);
    let (required, mut optional): (Vec<_>, Vec<_>) = inputs.iter().partition(|it| it.is_required);
    optional.truncate(MOST_OPTIONAL_INPUTS);
    let mut has_sent_any = false;
    for wrong in [Wrong::Missing, Wrong::Mistyped, Wrong::Unknown] {
        let targets = match wrong {
            // Without its filter, a tool that does not check might change everything.
            Wrong::Missing if subject.writes() && tool.hint("destructiveHint") != Some(false) => {
                if !required.is_empty() {
                    let reason = "It is not marked destructiveHint: false, and might then act on everything.";
                    let what = "leaving out a required input";
                    (caller.notes).skip_part(
                        Check::MissingInput,
                        Area::Contract,
                        what,
                        tool,
                        reason,
                    );
                }
                continue;
            }
            Wrong::Missing => required.clone(),
            Wrong::Mistyped if caller.options.covers(Area::Robustness) => {
                [&*required, &optional].concat()
            }
            Wrong::Unknown
                if base.worked && !subject.writes() && caller.options.covers(Area::Robustness) =>
            {
                required.clone()
            }
            Wrong::Mistyped | Wrong::Unknown => continue,
        };
        for input in targets {
            if hangs.0[wrong as usize] == MOST_HANGS {
                let reason =
                    format!("{MOST_HANGS} other tools had already left such a call unanswered.");
                (caller.notes).skip_part(
                    Check::BadInput,
                    Area::Robustness,
                    "bad input",
                    tool,
                    &reason,
                );
                break;
            }
            if input.slot(tool).can_act() {
                if wrong == Wrong::Mistyped || !caller.options.covers(Area::Robustness) {
                    let what = format!("a wrong or missing {}", input.name());
                    let reason = "It may pick an action, and a server may take anything for a yes.";
                    let area = Step::BadInput
                        .area(caller.options)
                        .unwrap_or(Area::Robustness);
                    caller.notes.skip(area, &what, Some(&tool.name), reason);
                }
                continue;
            }
            let (what, arguments) = match wrong {
                Wrong::Missing => (
                    format!("A call without {}", input.name()),
                    input.set(&base.arguments, None),
                ),
                Wrong::Mistyped => match input.mistyped(&base.arguments) {
                    Some((kind, arguments)) => (
                        format!("A call with {kind} for {}", input.name()),
                        arguments,
                    ),
                    None => continue,
                },
                Wrong::Unknown => {
                    match unknown_id(subject, input, &base.arguments, &caller.names) {
                        Some(arguments) => {
                            (format!("A call with a made-up {}", input.name()), arguments)
                        }
                        None => continue,
                    }
                }
            };
            if wrong == Wrong::Missing && fit(schema, &arguments) == Fit::Fits {
                continue;
            }
            has_sent_any = true;
            let exchange = caller.call_as(&what, subject, &arguments, true).await?;
            review(caller, subject, base, (wrong, input), &what, &exchange);
            if exchange.answer == Answer::Silence {
                hangs.0[wrong as usize] += 1;
                break;
            }
        }
    }
    caller.notes.ran(Check::MissingInput, Some(tool));
    if caller.options.covers(Area::Robustness) {
        caller.notes.ran(Check::BadInput, Some(tool));
    }
    if has_sent_any {
        caller.has_survived().await?;
    }
    Ok(())
}

fn review(
    caller: &mut Caller,
    subject: &Subject,
    base: &Base,
    (wrong, input): (Wrong, &Input),
    what: &str,
    exchange: &Exchange,
) {
    let (tool, journal) = (subject.tool, caller.journal());
    if exchange.result().is_none() {
        // A tool that crashes on any call has its finding.
        if !(base.crashed && exchange.answer == Answer::Crash) {
            report_breakdown(exchange, what, Some(tool), journal);
        }
        return;
    }
    let tells_of_it =
        failure::is_only_an_error(&exchange.text) || failure::may_tell_of_bad_input(&exchange.text);
    let (code, note) = match wrong {
        // To find nothing is an answer.
        Wrong::Unknown if !is_a_hidden_failure(subject, exchange) => return,
        Wrong::Unknown => (
            Code::ErrorAsSuccess,
            format!("{what} got an error that is not marked isError."),
        ),
        _ if tells_of_it && !(base.worked && base.read_like_a_failure) => (
            Code::ErrorAsSuccess,
            format!("{what} got a result that tells of the failure, and is not marked isError."),
        ),
        Wrong::Missing => (
            Code::RequiredInputIgnored,
            format!("{what} succeeded, although the schema requires it."),
        ),
        Wrong::Mistyped => (
            Code::MistypedInputAccepted,
            format!("{what} succeeded, although the schema forbids that."),
        ),
    };
    let entry = journal.find_in_tool(code, &tool.name, note, &[&exchange.quote()]);
    entry.at(exchange.request);
    if code == Code::RequiredInputIgnored && input.declared.get("default").is_some() {
        entry
            .severity(Severity::Low)
            .fix("The input has a default, so take it out of required.");
    }
}
