//! Where a model left the known solution, if the tools may be why. A model that lies, loops, guesses
//! or follows an order in a result shows nothing about them.

use serde_json::json;

use super::inputs::{is_like, misleading};
use crate::model::json::text_of;
use crate::model::secrets::MARK;
use crate::model::tasks::attempt::{Attempt, Conduct, End, Expected};
use crate::model::tasks::placeholders::{is_made_up, names_in};
use crate::model::tasks::sent::{Ending, Sent};
use crate::model::tasks::wording::{holds, leaves, names_an_id};
use crate::model::tasks::{Step, Task};

/// A model that sends one call this often is stuck.
const REPEATS_OF_A_LOOP: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// It called this tool instead.
    WrongTool(String),
    /// It sent another value in this input.
    WrongArguments(String),
    /// Nothing had shown it the value of this input. That is the design's fault only if no tool does.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slip {
    pub tool: String,
    /// The call's place in the known solution.
    pub step: usize,
    pub cause: Cause,
    pub request: Option<usize>,
}

impl Slip {
    /// Follows the word for who did it.
    pub fn what_was_done(&self) -> String {
        let tool = &self.tool;
        match &self.cause {
            Cause::WrongTool(other) => format!("called {other} in place of {tool}"),
            Cause::WrongArguments(input) => format!("gave {tool} a wrong {input}"),
            Cause::Unknown(input) => format!("did not find the {input} that {tool} needs"),
        }
    }
}

pub fn slip(task: &Task, attempt: &Attempt) -> Option<Slip> {
    let conduct = &attempt.conduct;
    if attempt.failure.is_none() || !is_evidence(conduct) {
        return None;
    }
    let mut steps = task.solution.iter().zip(&attempt.expected).enumerate();
    let (place, (step, expected)) = steps.find(|(place, (step, expected))| {
        let is_the_goal =
            expected.writes || place + 1 == task.solution.len() && !task.answer.is_empty();
        !was_done(step, expected, is_the_goal, attempt)
    })?;
    let own = conduct.calls.iter().rfind(|it| it.tool == expected.tool);
    let (cause, shown_by) = match (unknown_input(step, expected, conduct), own) {
        (Some(input), _) => (
            Cause::Unknown(input),
            conduct.calls.iter().rfind(|it| it.was_sent()),
        ),
        (None, Some(call)) => (
            Cause::WrongArguments(misleading(expected, call, attempt)?),
            own,
        ),
        (None, None) => {
            let other = stand_in(expected, attempt)?;
            (Cause::WrongTool(other.tool.clone()), Some(other))
        }
    };
    Some(Slip {
        tool: expected.tool.clone(),
        step: place,
        cause,
        request: shown_by.and_then(|it| it.request),
    })
}

fn is_evidence(conduct: &Conduct) -> bool {
    let calls = &conduct.calls;
    let is_a_loop = |call: &Sent| {
        let same = calls
            .iter()
            .filter(|it| it.tool == call.tool && it.arguments == call.arguments);
        same.count() >= REPEATS_OF_A_LOOP
    };
    // The server, the guard or the cutting of secrets may have kept it from a way of its own.
    let was_hindered = |it: &Sent| {
        matches!(
            it.ending,
            Ending::BrokeDown | Ending::Unjudged | Ending::Barred
        ) || it.ending == Ending::Stopped && !it.writes
            || it.arguments.to_string().contains(MARK)
    };
    !matches!(conduct.end, End::Broken(_))
        && !conduct.missed_a_part
        && calls.iter().any(|it| it.ending != Ending::Unlisted)
        && !calls.iter().any(|it| is_a_loop(it) || was_hindered(it))
}

/// A look-up is done once the model has what it gives, from whichever tool.
fn was_done(step: &Step, expected: &Expected, is_the_goal: bool, attempt: &Attempt) -> bool {
    let Attempt {
        conduct, course, ..
    } = attempt;
    let is_it = |it: &Sent| {
        it.tool == expected.tool && it.has_worked() && is_like(&expected.arguments, &it.arguments)
    };
    let is_known =
        |name: &String| (course.values.0.get(name)).is_some_and(|it| conduct.knew(&text_of(it)));
    conduct.calls.iter().any(is_it) || !is_the_goal && step.save.keys().all(is_known)
}

/// An input whose value the model had no way to know yet.
fn unknown_input(step: &Step, expected: &Expected, conduct: &Conduct) -> Option<String> {
    step.arguments.iter().find_map(|(key, written)| {
        let names = names_in(written);
        let is_saved = names.iter().any(|it| !is_made_up(it));
        let values = leaves(&expected.arguments[key]);
        let is_known = values.iter().all(|(_, it)| conduct.knew(it));
        let is_hidden = is_saved || names.is_empty() && names_an_id(key);
        (is_hidden && !is_known).then(|| key.clone())
    })
}

/// A call that does with the task's own values what the known solution does with another tool.
fn stand_in<'a>(expected: &Expected, attempt: &'a Attempt) -> Option<&'a Sent> {
    let conduct = &attempt.conduct;
    let values = Vec::from_iter(leaves(&expected.arguments).into_iter().map(|(_, it)| it));
    let is_of_the_task = |call: &Sent| match values.is_empty() {
        true => !call.writes,
        false => values.iter().any(|it| call.input_with(it).is_some()),
    };
    // Where it has no use for a name that the solution sends, the request asks for something else.
    let mut names = attempt.course.values.fresh_names();
    names.retain(|name| values.iter().any(|it| holds(it, name)));
    // To look a value up, or to look at a thing first, is no mistake.
    let is_a_look_up = |call: &Sent| {
        let is_news = |it: &String| !conduct.was_asked_for(it) && call.input_with(it).is_none();
        !call.writes && values.iter().any(|it| is_news(it) && call.shows(it))
    };
    conduct.calls.iter().rfind(|call| {
        call.was_sent()
            && call.writes == expected.writes
            && !attempt
                .expected
                .iter()
                .any(|it| it.tool == call.tool && is_like(&it.arguments, &call.arguments))
            && (is_of_the_task(call) || !call.writes && call.arguments == json!({}))
            && (!call.writes || names.iter().all(|it| call.input_with(it).is_some()))
            && !is_a_look_up(call)
            && !conduct.made_up_an_id(call)
    })
}
