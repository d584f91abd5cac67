//! The order of the requests. The harmless come first, so that a server that dies of bad input has
//! been seen whole.

use std::rc::Rc;

use coldconnect_golden::Area;

use super::callable::{Callable, Uncalled};
use super::caller::{Caller, Stop};
use super::calls::Rounds;
use super::steps::Step;
use super::writes::clean_up::open_the_ledger;
use super::writes::kit::{Kit, Turn};
use super::{access, bad_requests, dry_run, protocol, tasks, throwaway};
use crate::model::text::tool_name;
use crate::model::tools::tool::Tool;

/// Requests that the tools leave to the checks of the whole server, with room for one more tool.
const FOR_THE_WHOLE_SERVER: usize = 500;

/// Puts each step on the agenda, and notes each tool that is not called.
pub fn plan<'a>(caller: &mut Caller<'a, '_>, tools: &'a [Tool]) -> Vec<Callable<'a>> {
    let (options, is_stateless) = (caller.options, caller.session.is_stateless());
    let kit = Rc::new(Kit::new(tools, is_stateless, options));
    caller.kit = kit.clone();
    open_the_ledger(caller, tools);
    let mut callables = Vec::new();
    let is_for_one_call = Step::FirstCall.area(options) == Some(Area::Connect);
    if let Some(area) = Step::FirstCall.area(options) {
        callables.extend(kit.callables().map(Callable::anew));
        for (tool, why) in &kit.uncalled {
            let (record, what) = (&mut caller.record, Step::FirstCall.name());
            record.skip(area, what, Some(&tool.name), why.reason());
            if matches!(why, Uncalled::Unmarked) {
                record.unmarked.push(tool_name(&tool.name));
            }
        }
        throwaway::offer(caller, tools, &callables, area);
        let is_listed = |name: &&String| tools.iter().any(|it| it.name == **name);
        for name in options.arguments.keys().filter(|it| !is_listed(it)) {
            let reason = "The file of --arguments names it, but the server lists no such tool.";
            caller
                .record
                .skip(area, Step::FirstCall.name(), Some(name), reason);
        }
    }
    callables.sort_by_cached_key(|it| (kit.turn(&it.tool.name), it.turn()));
    if is_for_one_call {
        // One call shows whether a client can get as far as a result.
        let plainest = callables
            .into_iter()
            .find(|it| !it.writes() && dry_run::first_arguments(it, caller).is_ok());
        callables = Vec::from_iter(plainest);
    }

    let turns = Vec::from_iter(callables.iter().map(|it| kit.turn(&it.tool.name)));
    let add = |caller: &mut Caller, step: Step, is_due: &dyn Fn(Turn) -> bool| {
        let due =
            (callables.iter().zip(&turns).enumerate()).filter(|(_, (_, turn))| is_due(**turn));
        for (place, (callable, _)) in due.filter(|_| step.area(options).is_some()) {
            caller.record.agenda.add(step, Some(callable.tool), place);
        }
    };
    // What may destroy gets one call, unless nothing lasts.
    let gets_more = |turn| turn < Turn::Alters || options.is_throwaway();
    add(caller, Step::FirstCall, &|it| it < Turn::Alters);
    add(caller, Step::LifeCycle, &|it| {
        matches!(it, Turn::Creates(_))
    });
    add(caller, Step::FirstCall, &|it| it == Turn::Alters);
    for step in [
        Step::Values,
        Step::Tasks,
        Step::Access,
        Step::BadInput,
        Step::Protocol,
        Step::CleanUp,
        Step::BadRequests,
        Step::Issuer,
        Step::Paths,
        Step::Effects,
    ] {
        let tools = match step {
            _ if step.area(options).is_none() => continue,
            Step::Access if options.program.is_some() => continue,
            Step::Paths | Step::Effects if !options.is_throwaway() || !options.makes_calls => {
                continue;
            }
            Step::Paths | Step::Effects | Step::Tasks => vec![None],
            Step::Issuer if caller.options.sign_in.is_none() => continue,
            Step::Access | Step::Protocol | Step::BadRequests | Step::Issuer => vec![None],
            Step::CleanUp => {
                add(caller, Step::FirstCall, &|it| it > Turn::Alters);
                add(caller, Step::BadInput, &|it| {
                    it > Turn::Alters && gets_more(it)
                });
                let has_a_writer = kit.callables().any(Callable::writes);
                Vec::from_iter((has_a_writer && !options.is_throwaway()).then_some(None))
            }
            _ => {
                add(caller, step, &|it| {
                    it < Turn::Alters
                        || it == Turn::Alters && step == Step::BadInput && gets_more(it)
                });
                continue;
            }
        };
        for (place, tool) in tools.into_iter().enumerate() {
            caller.record.agenda.add(step, tool, place);
        }
    }
    callables
}

/// Takes the steps on the agenda.
pub async fn take<'a>(
    caller: &mut Caller<'a, '_>,
    tools: &'a [Tool],
    callables: &mut [Callable<'a>],
) -> Result<(), Stop> {
    let reserve = FOR_THE_WHOLE_SERVER.min(caller.options.max_requests / 3);
    let mut rounds = Rounds::new(caller, callables);
    while let Some((step, place)) = caller.record.agenda.begin(caller.options) {
        let is_short = caller
            .options
            .max_requests
            .saturating_sub(caller.session.transport.spent())
            < reserve;
        match step {
            Step::FirstCall | Step::LifeCycle | Step::Values | Step::BadInput if is_short => {
                caller.record.cut_short = true;
                let reason = "The budget of requests was nearly spent. --max-requests sets it.";
                let area = step.area(caller.options).unwrap_or(Area::Contract);
                caller
                    .record
                    .skip(area, step.name(), Some(&callables[place].tool.name), reason);
            }
            Step::FirstCall => {
                if !rounds.first_call(caller, callables, place).await? {
                    caller.record.agenda.postpone();
                    continue;
                }
                if !caller.record.agenda.is_next(Step::FirstCall) {
                    caller.stop_listening().await;
                    caller.explain_refusals().await?;
                }
            }
            Step::LifeCycle => rounds.life_cycle(caller, &callables[place]).await?,
            Step::CleanUp => caller.clean_up_all().await?,
            Step::Values => rounds.values(caller, callables, place).await?,
            Step::Tasks => tasks::test(caller, tools).await?,
            Step::Access => access::try_others(caller).await?,
            Step::BadInput => rounds.bad_input(caller, &callables[place]).await?,
            Step::Protocol => protocol::test(caller, tools, callables).await?,
            Step::BadRequests => bad_requests::try_bad_requests(caller).await?,
            Step::Paths => throwaway::try_paths(caller, callables).await?,
            Step::Effects => throwaway::trace_effects(caller, callables).await?,
            Step::Issuer => protocol::test_the_issuer(caller).await,
        }
        caller.drop_the_rest().await;
        caller.record.agenda.end();
    }
    Ok(())
}
