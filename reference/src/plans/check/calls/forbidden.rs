//! Each required input left out, each mistyped, and an id that nothing has.

use coldconnect_golden::{Area, Check};

use super::candidates::{CANNOT_BE_TAKEN_BACK, unknown_id};
use crate::findings::calls::{Wrong, bad_input};
use crate::model::exchange::Answer;
use crate::model::tools::inputs::inputs;
use crate::model::tools::schema::{Fit, fit};
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::steps::Step;

/// Each hang costs its whole wait, and so many show the habit.
const MOST_HANGS: usize = 3;
const MOST_OPTIONAL_INPUTS: usize = 4;

/// Once the server has survived a kind of bad input in this many tools, the rest go side by side.
const TAME_AFTER: usize = 3;

/// For each kind of bad input, how many tools have left it unanswered, and how many have borne it.
#[derive(Default)]
pub struct Hangs {
    hung: [usize; 3],
    survived: [usize; 3],
}

pub async fn try_bad_input(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
    hangs: &mut Hangs,
) -> Result<(), Stop> {
    let Some(base) = &callable.base else {
        return Ok(());
    };
    let (tool, schema) = (callable.tool, callable.tool.input_schema());
    if callable.writes() && !caller.can_take_back(&tool.name) {
        let area = Step::BadInput
            .area(caller.options)
            .unwrap_or(Area::Robustness);
        (caller.record).skip(
            area,
            Step::BadInput.name(),
            Some(&tool.name),
            CANNOT_BE_TAKEN_BACK,
        );
        return Ok(());
    }
    let inputs = inputs(schema);
    let (required, mut optional): (Vec<_>, Vec<_>) = inputs.iter().partition(|it| it.is_required);
    optional.truncate(MOST_OPTIONAL_INPUTS);
    let mut calls = Vec::new();
    for wrong in [Wrong::Missing, Wrong::Mistyped, Wrong::Unknown] {
        let targets = match wrong {
            // Without its filter, a tool that does not check might change everything.
            Wrong::Missing
                if callable.writes()
                    && tool.hint("destructiveHint") != Some(false)
                    && !caller.options.is_throwaway() =>
            {
                if !required.is_empty() {
                    let reason = "It is not marked destructiveHint: false, and might then act on everything.";
                    let what = "leaving out a required input";
                    (caller.record).skip_part(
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
                if base.worked && !callable.writes() && caller.options.covers(Area::Robustness) =>
            {
                required.clone()
            }
            Wrong::Mistyped | Wrong::Unknown => continue,
        };
        for input in targets {
            if input.slot(tool).can_act() && !(callable.writes() && caller.options.is_throwaway()) {
                if wrong == Wrong::Mistyped || !caller.options.covers(Area::Robustness) {
                    let what = format!("a wrong or missing {}", input.name());
                    let reason = "It may pick an action, and a server may take anything for a yes.";
                    let area = Step::BadInput
                        .area(caller.options)
                        .unwrap_or(Area::Robustness);
                    caller.record.skip(area, &what, Some(&tool.name), reason);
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
                    match unknown_id(callable, input, &base.arguments, &caller.names) {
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
            calls.push((wrong, input, what, arguments));
        }
    }
    let is_tame = |wrong: Wrong| {
        hangs.survived[wrong as usize] >= TAME_AFTER && hangs.hung[wrong as usize] == 0
    };
    let expected = calls.iter().take_while(|it| is_tame(it.0));
    caller
        .expect_calls(expected.map(|it| (callable, &it.3)), true)
        .await;
    let (mut has_hung, mut is_sent) = ([false; 3], [false; 3]);
    for (wrong, input, what, arguments) in calls {
        if has_hung[wrong as usize] {
            continue;
        } else if hangs.hung[wrong as usize] == MOST_HANGS {
            let reason =
                format!("{MOST_HANGS} other tools had already left such a call unanswered.");
            (caller.record).skip_part(
                Check::BadInput,
                Area::Robustness,
                "bad input",
                tool,
                &reason,
            );
            continue;
        }
        is_sent[wrong as usize] = true;
        let exchange = (caller.call_as(&what, callable, &arguments, Some(wrong.cause()))).await?;
        if !exchange.was_sent && exchange.answer == Answer::Explained {
            let (check, area) = match wrong {
                Wrong::Missing => (Check::MissingInput, Area::Contract),
                _ => (Check::BadInput, Area::Robustness),
            };
            let what = format!("a wrong or missing {}", input.name());
            (caller.record).skip_part(check, area, &what, tool, &exchange.text);
            continue;
        }
        // A tool that crashes on any call has its finding.
        if !(base.crashed && exchange.answer == Answer::Crash) {
            let always_complains = base.worked && base.read_like_a_failure;
            (caller.findings()).add(bad_input(
                tool,
                (wrong, input),
                &what,
                &exchange,
                always_complains,
            ));
        }
        has_hung[wrong as usize] = exchange.answer == Answer::Silence;
        hangs.hung[wrong as usize] += usize::from(has_hung[wrong as usize]);
    }
    caller.record.ran(Check::MissingInput, Some(tool));
    if caller.options.covers(Area::Robustness) {
        caller.record.ran(Check::BadInput, Some(tool));
    }
    if is_sent.contains(&true) && caller.has_survived().await? {
        (hangs.survived.iter_mut().zip(is_sent)).for_each(|(count, it)| *count += usize::from(it));
    }
    Ok(())
}
