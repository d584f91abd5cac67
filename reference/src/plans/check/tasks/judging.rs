//! From a task to its result: the proof, the models' tries, and the blame.

use std::collections::BTreeSet;

use coldconnect_golden::TaskResult;
use futures_util::future::try_join_all;
use serde_json::json;

use super::desk::{BRIEF_PATIENCE, Desk};
use super::experiments::{self, Echo};
use super::panel::Panel;
use super::trial::{Trial, flaw_of};
use crate::findings::tasks::design::{Cause, Slip, slip};
use crate::findings::tasks::server::{Fault, NOT_READ_BACK, Voucher, fault};
use crate::model::assistant::Offer;
use crate::model::tasks::attempt::{Attempt, Course, Flaw};
use crate::model::tasks::placeholders::names_in;
use crate::model::tasks::sent::{Ending, Sent};
use crate::model::tasks::wording::{names_the_tool, says};
use crate::model::tasks::{Step, Task};
use crate::model::text::tool_name;
use crate::plans::check::caller::Stop;
use crate::plans::check::writes::look::PATIENCE;

/// How often a model must go wrong at one tool, where no other model does.
const TRIES_OF_A_LONE_MODEL: usize = 3;

/// What the replays of a task's known solution showed.
pub struct Proof {
    pub course: Course,
    pub flaw: Option<Flaw>,
    pub fault: Option<Fault>,
    /// Whether a first replay had failed in another way.
    pub is_unsteady: bool,
}

/// What the models' tries showed.
pub enum Blame {
    Nobody,
    /// A valid call of a model's broke down, and did so again without the model.
    Server(Box<Sent>),
    /// So many models went wrong in this way.
    Design(Slip, usize),
}

impl Blame {
    pub fn result(&self, attempts: &[Attempt]) -> TaskResult {
        match self {
            Self::Server(_) => TaskResult::Server,
            Self::Design(..) => TaskResult::Design,
            Self::Nobody if attempts.iter().any(|it| it.failure.is_none()) => TaskResult::Pass,
            Self::Nobody => TaskResult::Unverified,
        }
    }
}

/// Why the task's words would make any pass worthless.
pub fn giveaway(desk: &Desk, task: &Task) -> Option<String> {
    if let Some(tool) = desk
        .tools
        .iter()
        .find(|it| names_the_tool(&task.request, &it.name))
    {
        return Some(format!(
            "Its request names the tool {}, which no user would do.",
            tool_name(&tool.name)
        ));
    }
    let rests_on_its_answer = task.check.is_empty() || !desk.any_writes(&task.solution);
    let is_told = !task.answer.is_empty() && task.answer.iter().all(|it| says(&task.request, it));
    (rests_on_its_answer && is_told).then(|| "Its request gives away its answer.".into())
}

/// Why none of the task's calls is sent.
pub fn obstacle(desk: &Desk, task: &Task) -> Option<String> {
    for step in task.steps() {
        let name = tool_name(&step.tool);
        match (desk.tool(&step.tool), desk.kit.callable(&step.tool)) {
            // The replay shows that the server has lost the tool.
            (None, _) if task.has_worked_before() => {}
            (None, _) => return Some(format!("The server lists no tool {name}.")),
            (_, Err(why)) => {
                return Some(format!("It needs {name}, which is not called. {}", why.0));
            }
            _ => {}
        }
    }
    let is_listed = |it: &Step| desk.tool(&it.tool).is_some();
    if let Some(step) = task.check.iter().find(|it| desk.writes(&it.tool)) {
        let name = tool_name(&step.tool);
        Some(format!(
            "Its check calls {name}, which is not known to only read."
        ))
    } else if task.answer.is_empty()
        && !desk.any_writes(&task.solution)
        && task.solution.iter().all(is_listed)
    {
        Some("Its solution only reads, so no check can fail before it and pass after it. It needs an answer.".into())
    } else {
        None
    }
}

/// Runs `work` as the task needs: what writes is cleaned up after.
async fn alone<T>(
    desk: &Desk<'_, '_, '_>,
    task: &Task,
    work: impl Future<Output = Result<T, Stop>>,
) -> Result<T, Stop> {
    match desk.only_reads(task) {
        true => work.await,
        false => desk.tidily(work).await,
    }
}

pub async fn prove(desk: &Desk<'_, '_, '_>, task: &Task, voucher: Voucher) -> Result<Proof, Stop> {
    // One of the two replays that blame the server waits as long as an index may take.
    let (is_slow, is_patient) = (desk.is_slow.get(), !desk.has_waited_in_vain.get());
    let first = alone(
        desk,
        task,
        replay(desk, task, voucher, is_slow || is_patient),
    )
    .await?;
    let Some(suspected) = &first.fault else {
        return Ok(first);
    };
    let mut second = alone(
        desk,
        task,
        replay(desk, task, voucher, is_slow || !is_patient),
    )
    .await?;
    let is_the_same = |it: &mut Fault| (&it.tool, it.cause) == (&suspected.tool, suspected.cause);
    second.fault = second.fault.take_if(is_the_same);
    second.is_unsteady = second.fault.is_none() && desk.is_slow.get() == is_slow;
    Ok(second)
}

async fn replay(
    desk: &Desk<'_, '_, '_>,
    task: &Task,
    voucher: Voucher,
    is_patient: bool,
) -> Result<Proof, Stop> {
    let mut trial = Trial::new(desk, task).await;
    trial.patience = if is_patient { PATIENCE } else { BRIEF_PATIENCE };
    let flaw = flaw_of(trial.prove().await)?;
    if trial.has_written()
        && matches!(
            flaw,
            Some(Flaw::Unmet(..) | Flaw::Unsaved(..) | Flaw::Unanswered(_))
        )
    {
        desk.has_waited_in_vain.set(true);
    }
    let mut fault = flaw
        .as_ref()
        .and_then(|it| fault(&trial.course, it, voucher));
    if let Some(Fault {
        tool,
        unless_shown: Some(value),
        ..
    }) = &fault
        && experiments::may_be_shown(&trial, value, tool).await?
    {
        fault = None;
    }
    // The clean-up need not wait for the same write again.
    if let Some(fault) = fault
        .as_ref()
        .filter(|it| is_patient && it.cause == NOT_READ_BACK)
    {
        desk.caller()
            .await
            .record
            .ledger
            .broken
            .insert(fault.tool.clone());
    }
    trial.undo().await?;
    Ok(Proof {
        course: trial.course,
        flaw,
        fault,
        is_unsteady: false,
    })
}

/// Whether no try can disturb another: the guard keeps each to its own things, and each of those has
/// a value that no other try has.
fn is_isolated(desk: &Desk, task: &Task) -> bool {
    let has_its_own = |value| !names_in(&value).is_empty();
    let writes_its_own = |it: &Step| !desk.writes(&it.tool) || has_its_own(json!(it.arguments));
    let reads_its_own = |it: &Step| {
        let expected = it.contains.iter().chain(&it.lacks).map(|it| json!(it));
        has_its_own(json!(it.arguments))
            || it.fields.is_empty() && expected.into_iter().all(has_its_own)
    };
    desk.only_reads(task)
        || !desk.options.is_throwaway()
            && task.setup.iter().chain(&task.solution).all(writes_its_own)
            && task.check.iter().all(reads_its_own)
            && task.answer.iter().all(|it| has_its_own(json!(it)))
}

/// One try for each entry of `models`.
pub async fn attempts(
    desk: &Desk<'_, '_, '_>,
    panel: &Panel<'_>,
    task: &Task,
    models: &[usize],
    offers: &[Offer],
) -> Result<Vec<Attempt>, Stop> {
    let one = async |model: &usize| {
        Trial::new(desk, task)
            .await
            .attempt(panel, *model, offers)
            .await
    };
    let mut all = Vec::new();
    let together = if is_isolated(desk, task) {
        models.len()
    } else {
        1
    };
    for group in models.chunks(together.max(1)) {
        all.extend(alone(desk, task, try_join_all(group.iter().map(&one))).await?);
    }
    Ok(all)
}

/// May add tries, where one model alone has gone wrong.
pub async fn blame(
    desk: &Desk<'_, '_, '_>,
    panel: &Panel<'_>,
    task: &Task,
    tried: &mut Vec<Attempt>,
) -> Result<Blame, Stop> {
    for attempt in tried
        .iter()
        .filter(|it| it.failure.is_some() && panel.is_qualified(it.model))
    {
        let conduct = &attempt.conduct;
        let broke = |it: &&Sent| {
            it.ending == Ending::BrokeDown && it.is_valid && !conduct.made_up_an_id(it)
        };
        if let Some(first) = conduct.calls.iter().find(broke)
            && let Echo::Breakdown(again) =
                alone(desk, task, experiments::replay(desk, task, attempt)).await?
            && again.tool == first.tool
        {
            return Ok(Blame::Server(again));
        }
    }
    let slip_of = |it: &Attempt| slip(task, it).filter(|_| panel.is_qualified(it.model));
    let slips = Vec::from_iter(
        tried
            .iter()
            .enumerate()
            .filter_map(|(place, it)| Some((place, slip_of(it)?))),
    );
    let mut sound = Vec::new();
    let mut findable = BTreeSet::new();
    let has_passed = tried.iter().any(|it| it.failure.is_none());
    for (place, slip) in &slips {
        let is_shared = slips
            .iter()
            .any(|(other, it)| other != place && it.tool == slip.tool);
        let is_the_design = match &slip.cause {
            _ if has_passed && !is_shared => false,
            Cause::Unknown(input) if has_passed || findable.contains(input) => false,
            Cause::Unknown(_)
                if sound.iter().any(|(_, it): &(_, &Slip)| {
                    (it.step, &it.cause) == (slip.step, &slip.cause)
                }) =>
            {
                true
            }
            Cause::Unknown(input) => {
                let is_found = alone(
                    desk,
                    task,
                    experiments::is_findable(desk, task, slip.step, input),
                )
                .await?;
                findable.extend(is_found.then(|| input.clone()));
                !is_found
            }
            _ => matches!(
                alone(desk, task, experiments::replay(desk, task, &tried[*place])).await?,
                Echo::Same
            ),
        };
        sound.extend(is_the_design.then_some((tried[*place].model, slip)));
    }
    for (_, slip) in &sound {
        let models = sound.iter().filter(|(_, it)| it.tool == slip.tool).count();
        if models > 1 {
            return Ok(Blame::Design((*slip).clone(), models));
        }
    }
    // Where another model has found the way, one model's habit says nothing of the tool.
    if let Some((model, slip)) = sound.first().filter(|_| !has_passed) {
        let more = attempts(
            desk,
            panel,
            task,
            &[*model; TRIES_OF_A_LONE_MODEL - 1],
            &desk.offers,
        )
        .await?;
        let is_steady = more
            .iter()
            .all(|it| slip_of(it).is_some_and(|it| it.tool == slip.tool));
        tried.extend(more);
        if is_steady {
            return Ok(Blame::Design((*slip).clone(), 1));
        }
    }
    Ok(Blame::Nobody)
}
