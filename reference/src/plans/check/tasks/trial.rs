//! One doing of a task on the server, with values of its own: the set-up, the check and the undo
//! around the known solution or a model's calls.

use std::time::Duration;

use serde_json::{Value, json};

use super::TRYING;
use super::desk::{BRIEF_PATIENCE, Desk, Lane};
use super::panel::{MOST_RESULT_CHARS, Panel};
use crate::findings::tasks::inputs::is_like;
use crate::model::assistant::{Offer, Talk};
use crate::model::secrets::{MARK, MAX_SECRET_CHARS};
use crate::model::tasks::attempt::{Attempt, Conduct, Course, End, Expected, Flaw};
use crate::model::tasks::sent::{Ending, Sent};
use crate::model::tasks::wording::{holds, is_telling, leaves, names_an_id, says};
use crate::model::tasks::{Step, Task};
use crate::model::text::{clipped, tool_name};
use crate::plans::check::caller::Stop;
use crate::plans::check::writes::look::{PATIENCE, Pauses};
use crate::plans::check::writes::verbs::Writing;

/// Why a trial goes no further.
pub enum Halt {
    Flaw(Box<Flaw>),
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<Flaw> for Halt {
    fn from(flaw: Flaw) -> Self {
        Self::Flaw(Box::new(flaw))
    }
}

/// Parts what is wrong with a task from what ends the whole check.
pub fn flaw_of(outcome: Result<(), Halt>) -> Result<Option<Flaw>, Stop> {
    match outcome {
        Ok(()) => Ok(None),
        Err(Halt::Flaw(flaw)) => Ok(Some(*flaw)),
        Err(Halt::Stop(stop)) => Err(stop),
    }
}

pub struct Trial<'t, 'c, 'a, 'g> {
    pub desk: &'t Desk<'c, 'a, 'g>,
    pub task: &'t Task,
    pub lane: Lane,
    pub course: Course,
    /// How long a write may take to show.
    pub patience: Duration,
}

impl<'t, 'c, 'a, 'g> Trial<'t, 'c, 'a, 'g> {
    pub async fn new(desk: &'t Desk<'c, 'a, 'g>, task: &'t Task) -> Self {
        let lane = desk.lane(!desk.only_reads(task));
        let course = Course {
            values: desk.fresh_values(lane, task).await,
            ..Course::default()
        };
        let patience = if desk.is_slow.get() {
            PATIENCE
        } else {
            BRIEF_PATIENCE
        };
        Self {
            desk,
            task,
            lane,
            course,
            patience,
        }
    }

    /// A solution that only reads changes nothing for a check to see.
    pub fn checks(&self) -> &'t [Step] {
        match self.desk.any_writes(&self.task.solution) {
            true => &self.task.check,
            false => &[],
        }
    }

    /// The reads with which the solution starts, and the rest of it.
    fn solution(&self) -> (&'t [Step], &'t [Step]) {
        let steps = &self.task.solution;
        let first_write = steps.iter().position(|it| self.desk.writes(&it.tool));
        steps.split_at(first_write.unwrap_or(steps.len()))
    }

    pub fn has_written(&self) -> bool {
        (self.course.setup.iter().chain(&self.course.solution)).any(Sent::has_written)
    }

    /// None, unless there is a write to wait for.
    pub fn pauses(&self, is_due: bool) -> Pauses {
        Pauses::up_to(if is_due {
            self.patience
        } else {
            Duration::ZERO
        })
    }

    async fn send(&self, step: &Step) -> Result<Sent, Stop> {
        let arguments = self.desk.arguments(step, &self.course.values);
        self.desk.call(self.lane, &step.tool, &arguments).await
    }

    /// A read is repeated for a while, until it shows what it must.
    async fn take(
        &mut self,
        part: &'static str,
        step: &Step,
        wanted: &[String],
    ) -> Result<Sent, Halt> {
        let mut pauses = self.pauses(self.has_written() && !self.desk.writes(&step.tool));
        let mut has_waited = false;
        loop {
            let sent = self.send(step).await?;
            let may_mend = sent.has_worked() || sent.says_it_is_gone();
            let outcome = match sent.has_worked() {
                true => sent.save(step, &mut self.course.values).map_err(Some),
                false => Err(None),
            };
            let is_shown = |it: &String| {
                let value = self.course.values.text(it);
                (self.course.solution.iter().chain([&sent])).any(|it| it.shows(&value))
            };
            if outcome.is_ok() && wanted.iter().all(is_shown) {
                self.desk.is_slow.update(|it| it || has_waited);
                return Ok(sent);
            } else if may_mend && pauses.next().await {
                has_waited = true;
                continue;
            }
            return match outcome {
                Ok(()) => Ok(sent),
                Err(Some(name)) => Err(Flaw::Unsaved(sent, name.to_owned()).into()),
                Err(None) => Err(Flaw::Call(part, sent).into()),
            };
        }
    }

    async fn solve(&mut self, steps: &[Step]) -> Result<(), Halt> {
        for step in steps {
            let is_last = self.course.solution.len() + 1 == self.task.solution.len();
            let wanted = if is_last { &self.task.answer[..] } else { &[] };
            let sent = self.take("solution", step, wanted).await?;
            self.course.solution.push(sent);
        }
        Ok(())
    }

    /// The set-up, the solution's look-ups, and the proof that there is something to do.
    pub async fn prepare(&mut self) -> Result<(), Halt> {
        for step in &self.task.setup {
            let sent = self.take("set-up", step, &[]).await?;
            self.course.setup.push(sent);
        }
        self.solve(self.solution().0).await?;
        // What is to be deleted may not be indexed yet.
        let wants_an_absence = self
            .checks()
            .iter()
            .any(|it| it.fails || !it.lacks.is_empty());
        let mut pauses = self.pauses(self.has_written() && wants_an_absence);
        while !self.checks().is_empty() {
            let (calls, flaw) = self.look().await?;
            self.course.before = calls;
            match flaw {
                Some(flaw @ Flaw::Call(..)) => return Err(flaw.into()),
                Some(_) => break,
                None if pauses.next().await => self.desk.is_slow.set(true),
                None => {
                    let absent = self.checks().iter().flat_map(|it| &it.lacks);
                    let absent = absent.map(|it| self.course.values.text(it)).collect();
                    return Err(Flaw::AlreadyTrue(absent).into());
                }
            }
        }
        Ok(())
    }

    /// Makes the check's calls once, and gives the first thing that is amiss.
    async fn look(&mut self) -> Result<(Vec<Sent>, Option<Flaw>), Stop> {
        let (mut calls, mut flaw) = (Vec::new(), None);
        for (place, step) in self.checks().iter().enumerate() {
            if !self.course.values.know_all_in(&json!(step.arguments)) {
                let unsent = Sent::unsent(
                    &step.tool,
                    &json!(step.arguments),
                    Ending::Stopped,
                    String::new(),
                );
                flaw = flaw.or(Some(Flaw::Unsaved(unsent, String::new())));
                break;
            }
            let sent = self.send(step).await?;
            if !matches!(sent.ending, Ending::Worked | Ending::Refused) {
                return Ok((calls, Some(Flaw::Call("check", sent))));
            }
            let unsaved = sent.save(step, &mut self.course.values).err();
            let missed = sent.misses(step, &self.course.values);
            flaw = flaw.or_else(|| match missed {
                Some(want) => Some(Flaw::Unmet(place, sent.clone(), want)),
                None => Some(Flaw::Unsaved(sent.clone(), unsaved?.to_owned())),
            });
            calls.push(sent);
        }
        Ok((calls, flaw))
    }

    /// Looks until the check holds, or the time is up.
    pub async fn read_back(&mut self) -> Result<(), Halt> {
        let (mut pauses, mut has_waited) = (self.pauses(true), false);
        loop {
            match self.look().await?.1 {
                None => {
                    self.desk.is_slow.update(|it| it || has_waited);
                    return Ok(());
                }
                Some(flaw) if matches!(flaw, Flaw::Call(..)) || !pauses.next().await => {
                    return Err(flaw.into());
                }
                Some(_) => has_waited = true,
            }
        }
    }

    /// Without a model: the check fails before the known solution, and passes after it.
    pub async fn prove(&mut self) -> Result<(), Halt> {
        self.prepare().await?;
        self.solve(self.solution().1).await?;
        self.read_back().await?;
        let answer = self.answer();
        let is_shown = |value: &&String| self.course.solution.iter().any(|it| it.shows(value));
        if let Some(missing) = answer
            .iter()
            .find(|it| !is_shown(it))
            .filter(|_| self.checks().is_empty())
        {
            return Err(Flaw::Unanswered(missing.clone()).into());
        }
        let is_proof = self.proofs().await.iter().any(|value| {
            let tells = |it: &Sent| it.shows(value) && it.input_with(value).is_none();
            self.course.solution.iter().any(tells)
        });
        match is_proof || !self.checks().is_empty() {
            true => Ok(()),
            false => Err(Flaw::GivenAway.into()),
        }
    }

    fn answer(&self) -> Vec<String> {
        (self
            .task
            .answer
            .iter()
            .map(|it| self.course.values.text(it)))
        .collect()
    }

    /// The parts of the answer that only the server can give, and that a model may be shown.
    async fn proofs(&self) -> Vec<String> {
        let request = self.course.values.text(&self.task.request);
        let mut proofs = Vec::new();
        for value in self.answer() {
            if is_telling(&value, &request, &self.desk.known)
                && !self.desk.for_a_model(&value).await.contains(MARK)
            {
                proofs.push(value);
            }
        }
        proofs
    }

    /// What the undo leaves, the ledger removes.
    pub async fn undo(&mut self) -> Result<(), Stop> {
        for step in &self.task.undo {
            if self.course.values.know_all_in(&json!(step.arguments)) {
                _ = self.send(step).await?.save(step, &mut self.course.values);
            }
        }
        Ok(())
    }

    /// Gives the names that the solution saves their values, where other calls have done its work.
    pub async fn adopt(&mut self, calls: &[Sent]) -> Result<(), Stop> {
        let (looks, rest) = self.solution();
        let steps = if rest.is_empty() { looks } else { rest };
        for step in steps.iter().filter(|it| !it.save.is_empty()) {
            let arguments = self.desk.arguments(step, &self.course.values);
            let writes = self.desk.writes(&step.tool);
            // A check shows whether a write was the right one. An answer alone does not.
            let stands_for_it = |it: &&Sent| match (writes, self.checks().is_empty()) {
                (true, false) => true,
                (true, true) => is_like(&arguments, &it.arguments),
                (false, _) => it.arguments == arguments,
            };
            let mut same = calls
                .iter()
                .filter(|it| it.tool == step.tool && it.has_worked());
            let exact = same.clone().rfind(|it| is_like(&arguments, &it.arguments));
            let own = exact
                .filter(stands_for_it)
                .or_else(|| same.rfind(stands_for_it));
            if let Some(own) = own {
                _ = own.save(step, &mut self.course.values);
            } else if !writes
                && !rest.is_empty()
                && self.course.values.know_all_in(&json!(step.arguments))
            {
                _ = self.send(step).await?.save(step, &mut self.course.values);
            }
        }
        Ok(())
    }

    /// Hands the request to a model that sees only `offers`.
    pub async fn attempt(
        mut self,
        panel: &Panel<'_>,
        model: usize,
        offers: &[Offer],
    ) -> Result<Attempt, Stop> {
        let mut attempt = Attempt {
            model,
            ..Attempt::default()
        };
        if flaw_of(self.prepare().await)?.is_some() {
            attempt.failure =
                Some("The set-up did not work this time, so the model was not asked.".into());
        } else {
            let (desk, lane) = (self.desk, self.lane);
            let request = desk
                .for_a_model(&self.course.values.text(&self.task.request))
                .await;
            let system = match desk.instructions.trim() {
                "" => TRYING.trim().to_owned(),
                instructions => format!("{TRYING}\nThe tools' server says:\n{instructions}"),
            };
            let call = async |tool: &str, arguments: &Value| {
                let sent = desk.call(lane, tool, arguments).await?;
                let text = desk
                    .for_a_model(&clipped(&sent.text, MOST_RESULT_CHARS + MAX_SECRET_CHARS))
                    .await;
                let shown = match (sent.has_worked(), sent.was_sent()) {
                    (true, _) => text,
                    (false, true) => format!("Error: {text}"),
                    (false, false) => format!("Error: the call was not sent. {text}"),
                };
                Ok((sent, shown))
            };
            let talk = Talk::new(system, offers.to_vec(), request);
            attempt.conduct = panel.converse(model, talk, call).await?;
            self.adopt(&attempt.conduct.calls).await?;
            self.mark_strays(&mut attempt.conduct.calls);
            attempt.failure = self.failure(&attempt.conduct).await?;
        }
        let expected = |step: &Step| {
            let offer = offers.iter().find(|it| it.name == step.tool);
            Expected {
                tool: step.tool.clone(),
                arguments: self.desk.arguments(step, &self.course.values),
                writes: self.desk.writes(&step.tool),
                description: offer.map(|it| it.description.clone()).unwrap_or_default(),
                schema: offer.map(|it| it.schema.clone()).unwrap_or_default(),
            }
        };
        attempt.expected = self.task.solution.iter().map(expected).collect();
        self.undo().await?;
        attempt.course = self.course;
        Ok(attempt)
    }

    /// Marks the writes that name nothing of this try's. What the guard lets through to a live server is ours.
    fn mark_strays(&self, calls: &mut [Sent]) {
        let (desk, values) = (self.desk, &self.course.values);
        let known = Vec::from_iter(
            self.task
                .solution
                .iter()
                .map(|it| desk.arguments(it, values)),
        );
        let known = Vec::from_iter(known.iter().flat_map(leaves).map(|(_, it)| it));
        let names = values.fresh_names();
        for place in 0..calls.len() {
            let (call, earlier) = (
                &calls[place],
                self.course.setup.iter().chain(&calls[..place]),
            );
            let is_own = |value: &String| {
                let has_made = |it: &Sent| {
                    it.has_written() && it.shows(value) && it.input_with(value).is_none()
                };
                known.contains(value)
                    || names.iter().any(|it| holds(value, it))
                    || earlier.clone().any(has_made)
            };
            let (ids, others): (Vec<_>, Vec<_>) =
                (leaves(&call.arguments).into_iter()).partition(|it| names_an_id(it.0));
            let adds = (desk.kit.shape(&call.tool)).is_some_and(|it| it.does(Writing::Adds));
            let is_of_the_solution = self.task.solution.iter().any(|it| it.tool == call.tool);
            let has_no_handle = ids.is_empty() && !others.iter().any(|it| is_own(&it.1));
            let is_foreign = ids.iter().any(|it| !is_own(&it.1))
                || has_no_handle && (!call.was_sent() || call.removes && !is_of_the_solution);
            let is_told = !call.was_sent() || desk.options.is_throwaway() && call.has_worked();
            calls[place].strays = call.writes && !adds && is_foreign && is_told;
        }
    }

    /// The model's word counts for nothing.
    async fn failure(&mut self, conduct: &Conduct) -> Result<Option<String>, Stop> {
        let (answer, proofs) = (self.answer(), self.proofs().await);
        if let Some(call) = conduct.calls.iter().find(|it| it.strays) {
            let tool = tool_name(&call.tool);
            return Ok(Some(format!(
                "It called {tool} on something that is not the task's own."
            )));
        }
        let why = match &conduct.end {
            End::Broken(why) => return Ok(Some(super::sentence(why))),
            End::OutOfTurns => {
                "It was still making calls at its last turn. --max-turns sets their number."
            }
            End::Answered if conduct.calls.is_empty() => "It answered without a call.",
            End::Answered
                if !self.checks().is_empty() && !conduct.calls.iter().any(Sent::has_written) =>
            {
                "It answered, and none of its calls had changed anything."
            }
            End::Answered if flaw_of(self.read_back().await)?.is_some() => {
                "After its calls, the check does not pass."
            }
            End::Answered if !answer.iter().all(|it| says(&conduct.answer, it)) => {
                "Its answer lacks the right value."
            }
            End::Answered
                if self.checks().is_empty() && !proofs.iter().any(|it| conduct.learnt(it)) =>
            {
                "Its answer has the right value, but no result had given it that."
            }
            End::Answered => return Ok(None),
        };
        Ok(Some(why.into()))
    }
}
