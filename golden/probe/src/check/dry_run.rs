//! What a check would call, and why.

use coldconnect_golden::PlannedCall;
use serde_json::Value;

use super::caller::Caller;
use super::calls::{Known, NO_ARGUMENTS, candidates, fits, given};
use super::names::Names;
use super::options::Options;
use super::plan::Subject;
use super::steps::Step;
use super::writers::{Writing, are_of_one_thing};
use crate::journal::secrets::mask_texts;
use crate::journal::tool_name;

/// Those of the first call, before any result has shown a real id. The error says why there are none.
pub fn first_arguments(
    subject: &Subject,
    options: &Options,
    names: &Names,
) -> Result<Value, String> {
    if let Some(given) = given(subject, options).into_iter().next() {
        return Ok(given.values);
    }
    let made = candidates(subject, &Known::default(), names)?.into_iter();
    let mut made = made.map(|it| it.values);
    made.find(|it| fits(subject, it))
        .ok_or_else(|| NO_ARGUMENTS.into())
}

/// The tools that would be called come first, in their order.
pub fn plan(caller: &Caller, subjects: &[Subject]) -> Vec<PlannedCall> {
    let planned = |subject: &Subject| {
        let makes_its_own = |it: &Subject| {
            it.writing == Some(Writing::Adds) && are_of_one_thing(it.tool, subject.tool)
        };
        let (called, reason, mut arguments) =
            match first_arguments(subject, caller.options, &caller.names) {
                Ok(arguments) => (true, subject.ground.to_owned(), Some(arguments)),
                Err(_) if subject.may_destroy() && subjects.iter().any(makes_its_own) => {
                    let only_if = "It is called only if this check creates something for it.";
                    (true, format!("{} {only_if}", subject.ground), None)
                }
                Err(reason) => (false, reason, None),
            };
        arguments.iter_mut().for_each(mask_texts);
        let tool = tool_name(&subject.tool.name);
        PlannedCall {
            tool,
            called,
            reason,
            arguments,
        }
    };
    let skipped = (caller.notes.not_checked.iter()).filter(|it| it.check == Step::FirstCall.name());
    let skipped = skipped.map(|it| PlannedCall {
        tool: it.tool.clone().unwrap_or_default(),
        called: false,
        reason: it.reason.clone(),
        arguments: None,
    });
    let mut plan = Vec::from_iter(subjects.iter().map(planned).chain(skipped));
    plan.sort_by_key(|it| !it.called);
    plan
}
