//! Where a model left the known solution, if the tools may be why. A model that lies, loops, guesses
//! or follows an order in a result shows nothing about them.

use serde_json::{Value, json};

use crate::model::secrets::MARK;
use crate::model::tasks::attempt::{Attempt, Conduct, End, Expected};
use crate::model::tasks::placeholders::{is_made_up, names_in};
use crate::model::tasks::sent::{Ending, Sent, is_same};
use crate::model::tasks::wording::{holds, leaves, names_an_id, text_of};
use crate::model::tasks::{Step, Task};

/// A model that sends one call this often is stuck.
const REPEATS_OF_A_LOOP: usize = 3;
/// Between the usual units of time, money, length and size.
const FACTORS: [f64; 10] = [7., 10., 24., 60., 100., 1e3, 1024., 3600., 6e4, 86400.];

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
        // Only what a set-up has made is sure to be there for a model to find.
        (Some((input, true)), _) => (
            Cause::Unknown(input),
            conduct.calls.iter().rfind(|it| it.was_sent()),
        ),
        (Some((_, false)), _) => return None,
        (None, Some(call)) => (
            Cause::WrongArguments(wrong_input(expected, call, attempt)?),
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

pub fn is_like(expected: &Value, given: &Value) -> bool {
    let mut wanted = expected.as_object().into_iter().flatten();
    wanted.all(|(key, it)| is_same(it, &given[key]))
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

/// An input whose value the model had no way to know yet, and whether an earlier call saved it.
fn unknown_input(step: &Step, expected: &Expected, conduct: &Conduct) -> Option<(String, bool)> {
    step.arguments.iter().find_map(|(key, written)| {
        let names = names_in(written);
        let is_saved = names.iter().any(|it| !is_made_up(it));
        let values = leaves(&expected.arguments[key]);
        let is_known = values.iter().all(|(_, it)| conduct.knew(it));
        let is_hidden = is_saved || names.is_empty() && names_an_id(key);
        (is_hidden && !is_known).then(|| (key.clone(), is_saved))
    })
}

/// The input that the model got wrong although it kept to what it was told.
fn wrong_input(expected: &Expected, call: &Sent, attempt: &Attempt) -> Option<String> {
    let Attempt {
        conduct, course, ..
    } = attempt;
    let ours = course.values.fresh_names();
    let words = (ours.iter()).fold(conduct.request.clone(), |words, it| words.replace(it, ""));
    let has_a_digit = |text: &str| {
        let text = (ours.iter()).fold(text.to_owned(), |text, it| text.replace(it, ""));
        text.contains(|c: char| c.is_ascii_digit())
    };
    let is_misled = |(key, right): &(&String, &Value)| {
        let given = &call.arguments[*key];
        let (wanted, sent) = (text_of(right), text_of(given));
        // The task is unfair, if its words lack a name that its solution sends.
        let is_withheld = |it: &String| holds(&wanted, it) && !conduct.knew(it);
        let is_misplaced =
            conduct.knew(&wanted) && call.input_with(&wanted).is_some_and(|it| it != *key);
        if is_same(right, given) || ours.iter().any(is_withheld) {
            false
        } else if given.is_null() {
            right.is_boolean() || is_misplaced || call.ending == Ending::Refused && call.is_valid
        } else if names_an_id(key) {
            // Another field of the right record, and not another record.
            let has_it = |call: &Sent, is_the_key: &dyn Fn(&str) -> bool| {
                (leaves(&call.data).iter()).any(|(key, it)| *it == sent && is_the_key(key))
            };
            course.setup.iter().any(|it| has_it(it, &|_| true))
                && !conduct
                    .calls
                    .iter()
                    .any(|it| has_it(it, &|it| it == "id" || it == *key))
        } else {
            let is_in_another_form = !conduct.was_asked_for(&wanted)
                && has_a_digit(&wanted)
                && has_a_digit(&sent)
                && has_a_digit(&words);
            is_misplaced
                || conduct.was_asked_for(&sent)
                || is_in_another_form
                || is_in_another_unit(right, given)
        }
    };
    let mut inputs = expected.arguments.as_object().into_iter().flatten();
    let (input, _) = inputs.find(is_misled)?;
    let is_its_own_doing = conduct.made_up_an_id(call) || !call.was_sent() && !names_an_id(input);
    (!is_its_own_doing).then(|| input.clone())
}

fn is_in_another_unit(right: &Value, given: &Value) -> bool {
    let (Some(right), Some(given)) = (right.as_f64(), given.as_f64()) else {
        return false;
    };
    let ratio = right.max(given) / right.min(given);
    FACTORS.iter().any(|it| (ratio - it).abs() < 1e-6)
}

/// A call that does with the task's own values what the known solution does with another tool.
fn stand_in<'a>(expected: &Expected, attempt: &'a Attempt) -> Option<&'a Sent> {
    let conduct = &attempt.conduct;
    let values = Vec::from_iter(leaves(&expected.arguments).into_iter().map(|(_, it)| it));
    let is_of_the_task = |call: &Sent| match values.is_empty() {
        true => !call.writes,
        false => values.iter().any(|it| call.input_with(it).is_some()),
    };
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
            && !is_a_look_up(call)
            && !conduct.made_up_an_id(call)
    })
}
