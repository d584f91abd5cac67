//! What a check would call, and why.

use coldconnect_golden::PlannedCall;
use serde_json::Value;

use super::callable::Callable;
use super::caller::Caller;
use super::calls::candidates::{Known, NO_ARGUMENTS, candidates, fits, given};
use super::steps::Step;
use crate::model::secrets::mask_texts;
use crate::model::text::tool_name;

/// Those of the first call, before any result has shown a real id. The error says why there are none.
pub fn first_arguments(callable: &Callable, caller: &Caller) -> Result<Value, String> {
    if let Some(given) = given(callable, caller.options).into_iter().next() {
        return Ok(given.values);
    }
    let made = candidates(callable, &Known::default(), caller, None)?.into_iter();
    let mut made = made.map(|it| it.values);
    made.find(|it| fits(callable, it))
        .ok_or_else(|| NO_ARGUMENTS.into())
}

/// The tools that would be called come first, in their order.
pub fn plan(caller: &Caller, callables: &[Callable]) -> Vec<PlannedCall> {
    let planned = |callable: &Callable| {
        let shape = caller.kit.shape(&callable.tool.name);
        let has_a_creator = || shape.is_some_and(|it| !caller.kit.creators_for(it).is_empty());
        let (called, reason, mut arguments) = match first_arguments(callable, caller) {
            Ok(arguments) => (true, callable.ground.to_owned(), Some(arguments)),
            Err(_) if callable.may_destroy() && has_a_creator() => {
                let only_if = "It is called only if this check creates something for it.";
                (true, format!("{} {only_if}", callable.ground), None)
            }
            Err(reason) => (false, reason, None),
        };
        arguments.iter_mut().for_each(mask_texts);
        let tool = tool_name(&callable.tool.name);
        PlannedCall {
            tool,
            called,
            reason,
            arguments,
        }
    };
    let skipped =
        (caller.record.not_checked.iter()).filter(|it| it.check == Step::FirstCall.name());
    let skipped = skipped.map(|it| PlannedCall {
        tool: it.tool.clone().unwrap_or_default(),
        called: false,
        reason: it.reason.clone(),
        arguments: None,
    });
    let mut plan = Vec::from_iter(callables.iter().map(planned).chain(skipped));
    plan.sort_by_key(|it| !it.called);
    plan
}
