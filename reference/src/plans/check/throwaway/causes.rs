//! Finds out whether a call is the cause of what was seen while it ran.
//!
//! A server also writes and connects as it starts, and on timers. So an effect counts only if it
//! comes again with the call, and stays away from a server that is left alone.

use std::time::{Duration, Instant};

use coldconnect_golden::{Area, Check};
use serde_json::Value;
use tokio::time::sleep;

use super::watch::Sighting;
use crate::findings::throwaway::{Proof, review_effects};
use crate::model::effect::Effect;
use crate::model::tools::tool::Tool;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};

/// How long after its reply a call may still be doing something.
const LINGERING: Duration = Duration::from_millis(200);
const LEAST_QUIET: Duration = Duration::from_millis(100);
const LONGEST_START_UP: Duration = Duration::from_secs(3);
const MOST_NEW_SANDBOXES: usize = 10;
const MOST_WAITED_FOR: usize = 50;

#[derive(Default)]
struct Inquiry {
    /// What the server does with no call at all.
    background: Vec<Effect>,
    /// What a call has been shown to cause.
    explained: Vec<Effect>,
    /// What may be the late work of some call.
    loose: Vec<Effect>,
}

pub async fn trace_effects(caller: &mut Caller<'_, '_>, all: &[Callable<'_>]) -> Result<(), Stop> {
    let has_marks = |it: &&Callable| {
        it.tool.is_marked_read_only() || it.tool.hint("openWorldHint") == Some(false)
    };
    let mut sighted = std::mem::take(&mut caller.record.sightings.of_tools);
    let was_called = Vec::from_iter(all.iter().filter(|it| sighted.contains_key(&it.tool.name)));
    let mut inquiry = Inquiry::default();
    if was_called.iter().any(has_marks) {
        sleep(LINGERING).await;
        caller.record.sightings.look_between_calls(caller.options);
    }
    let mut only_once = Vec::new();
    for callable in was_called.iter().copied().filter(has_marks) {
        let tool = callable.tool;
        for mut sighting in sighted.remove(&tool.name).unwrap_or_default() {
            (sighting.effects).retain(|it| it.belies(tool) && !it.is_among(&inquiry.background));
            if sighting.effects.is_empty() {
                continue;
            }
            let arguments = &sighting.arguments;
            let again = inquiry
                .repeat(caller, tool, arguments, Duration::ZERO)
                .await?;
            (sighting.effects).retain(|it| it.is_grave() && !it.is_among(&again));
            only_once.push((tool, sighting));
        }
    }

    // What a call does after its reply is seen between calls, or during the next one.
    let mut loose = std::mem::take(&mut caller.record.sightings.strays);
    loose.append(&mut inquiry.loose);
    loose.extend(only_once.iter().flat_map(|it| it.1.effects.iter().cloned()));
    let waited_for = was_called.iter().copied().filter(has_marks);
    for callable in waited_for.filter(|it| it.is_quick()).take(MOST_WAITED_FOR) {
        let tool = callable.tool;
        let is_open = |it: &Effect| it.is_grave() && it.belies(tool) && !inquiry.knows(it);
        if let (true, Some(arguments)) = (loose.iter().any(is_open), callable.working_arguments()) {
            inquiry.repeat(caller, tool, arguments, LINGERING).await?;
        }
    }

    for (_, sighting) in &mut only_once {
        (sighting.effects).retain(|it| !it.is_among(&inquiry.background));
    }
    only_once.retain(|it| !it.1.effects.is_empty());
    let left_open = only_once.split_off(only_once.len().min(MOST_NEW_SANDBOXES));
    for (tool, sighting) in &only_once {
        let is_another = |it: &&Callable| !std::ptr::eq(it.tool, *tool) && !it.writes();
        let bystander = all.iter().filter(is_another).find(|it| it.is_quick());
        try_in_a_new_sandbox(caller, tool, sighting, bystander).await?;
    }

    for callable in was_called {
        let reason = if caller.record.sightings.is_partial {
            "The server wrote more files than the check can watch.".to_owned()
        } else if left_open.iter().any(|it| std::ptr::eq(it.0, callable.tool)) {
            format!(
                "Something happened during a call to it. The check traces {MOST_NEW_SANDBOXES} such events."
            )
        } else {
            caller.record.ran(Check::Effects, Some(callable.tool));
            continue;
        };
        let (what, tool) = ("what it does in the sandbox", Some(&*callable.tool.name));
        caller.record.skip(Area::Security, what, tool, &reason);
    }
    Ok(())
}

impl Inquiry {
    fn knows(&self, effect: &Effect) -> bool {
        effect.is_among(&self.background) || effect.is_among(&self.explained)
    }

    /// Gives what each of three calls has caused, which then has its finding.
    async fn repeat(
        &mut self,
        caller: &mut Caller<'_, '_>,
        tool: &Tool,
        arguments: &Value,
        lingering: Duration,
    ) -> Result<Vec<Effect>, Stop> {
        let start = Instant::now();
        let (mut request, mut effects) = call(caller, tool, arguments, lingering).await?;
        for is_last in [false, true] {
            if is_last && !effects.is_empty() {
                // A timer that has struck during both calls must strike within this time too.
                let time = start.elapsed();
                let mut quiet = leave_alone(caller, time).await?;
                effects.retain(|it| !it.is_among(&quiet));
                quiet.retain(|it| !self.knows(it));
                if !quiet.is_empty() {
                    wait_and_look(caller, LINGERING).await;
                    self.background.extend(leave_alone(caller, time).await?);
                    self.loose.extend(quiet);
                }
            }
            effects.retain(|it| !it.is_among(&self.background));
            if effects.is_empty() {
                return Ok(effects);
            }
            let (latest, again) = call(caller, tool, arguments, lingering).await?;
            effects.retain(|it| it.is_among(&again));
            request = latest;
        }
        review_effects(tool, &effects, Proof::EachTime, request, caller.findings());
        self.explained.extend(effects.iter().cloned());
        Ok(effects)
    }
}

/// For what a call does only once, such as removing a file.
async fn try_in_a_new_sandbox(
    caller: &mut Caller<'_, '_>,
    tool: &Tool,
    sighting: &Sighting,
    bystander: Option<&Callable<'_>>,
) -> Result<(), Stop> {
    caller.options.throwaway.iter().for_each(|it| it.renew());
    if let Some(stdio) = &mut caller.session.transport.stdio {
        stdio.start_over();
    }
    if !caller.reopen().await {
        return Err(Stop("The server did not start in a new sandbox.".into()));
    }
    // Some servers finish starting up at their first call, whichever that is.
    if let Some((other, arguments)) =
        bystander.and_then(|it| Some((it.tool, it.working_arguments()?)))
    {
        call(caller, other, arguments, Duration::ZERO).await?;
    }
    leave_alone(caller, sighting.age.min(LONGEST_START_UP) + LINGERING).await?;
    let background = leave_alone(caller, sighting.took).await?;
    let (request, mut effects) = call(caller, tool, &sighting.arguments, Duration::ZERO).await?;
    effects.retain(|it| it.is_among(&sighting.effects) && !it.is_among(&background));
    let proof = Proof::InANewSandbox;
    review_effects(tool, &effects, proof, request, caller.findings());
    Ok(())
}

/// Gives the request's place in the log, and those of its effects that belie the tool's marks.
async fn call(
    caller: &mut Caller<'_, '_>,
    tool: &Tool,
    arguments: &Value,
    lingering: Duration,
) -> Result<(usize, Vec<Effect>), Stop> {
    let request = caller.session.call_request(tool, arguments);
    let exchange = caller.once(request).await?;
    let mut effects = wait_and_look(caller, lingering).await;
    effects.retain(|it| it.belies(tool));
    Ok((exchange.request, effects))
}

/// A request that calls no tool shows what the server does about any message at all.
async fn leave_alone(caller: &mut Caller<'_, '_>, time: Duration) -> Result<Vec<Effect>, Stop> {
    let request = caller.trifle();
    caller.once(request).await?;
    Ok(wait_and_look(caller, time + LEAST_QUIET).await)
}

async fn wait_and_look(caller: &mut Caller<'_, '_>, time: Duration) -> Vec<Effect> {
    sleep(time).await;
    let sightings = &mut caller.record.sightings;
    sightings.look(caller.options);
    std::mem::take(&mut sightings.recent)
}
