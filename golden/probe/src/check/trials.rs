//! The order of the requests. The harmless come first, so that a server that dies of bad input has
//! been seen whole.

use coldconnect_golden::Area;

use super::caller::{Caller, Stop};
use super::calls::Rounds;
use super::plan::{Subject, Uncalled};
use super::steps::Step;
use super::{access, dry_run, failures, protocol};
use crate::journal::tool_name;
use crate::tools::Tool;

/// Requests that the tools leave to the checks of the whole server, with room for one more tool.
const FOR_THE_WHOLE_SERVER: usize = 200;

/// Puts each step on the agenda, and notes each tool that is not called.
pub fn plan<'a>(caller: &mut Caller, tools: &'a [Tool]) -> Vec<Subject<'a>> {
    let (options, is_stateless) = (caller.options, caller.session.is_stateless());
    let mut subjects = Vec::new();
    let is_for_one_call = Step::FirstCall.area(options) == Some(Area::Connect);
    if let Some(area) = Step::FirstCall.area(options) {
        for tool in tools {
            match Subject::of(tool, is_stateless, options) {
                Ok(subject) => subjects.push(subject),
                Err(why) => {
                    let (notes, what) = (&mut caller.notes, Step::FirstCall.name());
                    notes.skip(area, what, Some(&tool.name), why.reason());
                    if matches!(why, Uncalled::Unmarked) {
                        notes.unmarked.push(tool_name(&tool.name));
                    }
                }
            }
        }
        let is_listed = |name: &&String| tools.iter().any(|it| it.name == **name);
        for name in options.arguments.keys().filter(|it| !is_listed(it)) {
            let reason = "The file of --arguments names it, but the server lists no such tool.";
            caller
                .notes
                .skip(area, Step::FirstCall.name(), Some(name), reason);
        }
    }
    subjects.sort_by_cached_key(Subject::turn);
    if is_for_one_call {
        // One call shows whether a client can get as far as a result.
        let plainest = subjects.into_iter().find(|it| {
            !it.writes() && dry_run::first_arguments(it, options, &caller.names).is_ok()
        });
        subjects = Vec::from_iter(plainest);
    }

    for step in [
        Step::FirstCall,
        Step::Values,
        Step::Access,
        Step::BadInput,
        Step::BadRequests,
    ] {
        let tools = match step {
            _ if step.area(options).is_none() => continue,
            Step::Access | Step::BadRequests => vec![None],
            _ => subjects.iter().map(|it| Some(it.tool)).collect(),
        };
        for (place, tool) in tools.into_iter().enumerate() {
            caller.notes.agenda.add(step, tool, place);
        }
    }
    subjects
}

/// Takes the steps on the agenda.
pub async fn take<'a>(
    caller: &mut Caller<'a, '_>,
    subjects: &mut [Subject<'a>],
) -> Result<(), Stop> {
    let reserve = FOR_THE_WHOLE_SERVER.min(caller.options.max_requests / 3);
    let mut rounds = Rounds::new(caller, subjects);
    while let Some((step, place)) = caller.notes.agenda.begin(caller.options) {
        let is_short = caller
            .options
            .max_requests
            .saturating_sub(caller.session.gate.spent())
            < reserve;
        match step {
            Step::FirstCall | Step::Values | Step::BadInput if is_short => {
                caller.notes.cut_short = true;
                let reason = "The budget of requests was nearly spent. --max-requests sets it.";
                let area = step.area(caller.options).unwrap_or(Area::Contract);
                caller
                    .notes
                    .skip(area, step.name(), Some(&subjects[place].tool.name), reason);
            }
            Step::FirstCall => {
                rounds.first_call(caller, subjects, place).await?;
                if place + 1 == subjects.len() {
                    failures::explain_refusals(caller).await?;
                }
            }
            Step::Values => rounds.values(caller, subjects, place).await?,
            Step::Access => access::try_others(caller).await?,
            Step::BadInput => rounds.bad_input(caller, &subjects[place]).await?,
            Step::BadRequests => protocol::try_bad_requests(caller).await?,
        }
        caller.notes.agenda.end();
    }
    Ok(())
}
