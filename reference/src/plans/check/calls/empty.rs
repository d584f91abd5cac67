//! An empty text in each required input whose schema allows one. Models send it often.

use coldconnect_golden::Area;

use super::candidates::fits;
use crate::findings::calls::excuse_the_size;
use crate::findings::empty_text::{CAUSE, review};
use crate::model::exchange::Answer;
use crate::model::tools::inputs::{Input, inputs};
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};

const MOST_INPUTS: usize = 2;

/// To a tool that writes, an empty name may stand for everything. Says whether the tool hung.
pub async fn try_empty_texts(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
) -> Result<bool, Stop> {
    let is_due = caller.options.covers(Area::Robustness)
        && (!callable.writes() || caller.options.is_throwaway());
    let Some(base) = callable.working_arguments().filter(|_| is_due) else {
        return Ok(false);
    };
    let tool = callable.tool;
    let is_text = |it: &Input| it.is_required && it.has_type("string") && !it.slot(tool).can_act();
    let calls = inputs(tool.input_schema()).into_iter().filter(is_text);
    let calls = calls.map(|it| (it.name(), it.set(base, Some("".into()))));
    for (input, arguments) in calls.filter(|it| fits(callable, &it.1)).take(MOST_INPUTS) {
        let what = format!("A call with an empty {input}");
        let exchange = (caller.call_as(&what, callable, &arguments, Some(CAUSE))).await?;
        // It may well match everything.
        excuse_the_size(&exchange, caller.findings());
        caller
            .findings()
            .add(review(tool, &input, &what, &exchange));
        if exchange.answer == Answer::Silence {
            return Ok(true);
        }
    }
    Ok(false)
}
