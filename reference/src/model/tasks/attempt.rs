//! What was seen when a task was done once: by its known solution, or by a model.

use serde_json::Value;

use super::placeholders::Values;
use super::sent::{Sent, Want};
use super::wording::{holds, leaves, names_an_id, says};

/// The calls of a task's own, in one try.
#[derive(Debug, Default)]
pub struct Course {
    pub values: Values,
    pub setup: Vec<Sent>,
    pub solution: Vec<Sent>,
    /// Those of the check, before anything was solved.
    pub before: Vec<Sent>,
}

/// Why a replay did not prove its task.
#[derive(Debug)]
pub enum Flaw {
    /// A call did not work. The text says of which part.
    Call(&'static str, Sent),
    /// Its result has nothing to save at this place.
    Unsaved(Sent, String),
    /// The check held before the solution. These are the texts that it wants to be absent.
    AlreadyTrue(Vec<String>),
    /// The call at this place in the check does not meet an expectation.
    Unmet(usize, Sent, Want),
    /// No result of the solution holds this part of the answer.
    Unanswered(String),
    /// A model could give the answer without the server.
    GivenAway,
}

/// Why a model said no more.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum End {
    #[default]
    Answered,
    /// It was still making calls at its last turn.
    OutOfTurns,
    /// The model, its provider or a cap ended it, which says nothing of the tools.
    Broken(String),
}

/// A model's side of a try.
#[derive(Debug, Default)]
pub struct Conduct {
    pub request: String,
    pub calls: Vec<Sent>,
    pub answer: String,
    pub end: End,
    /// Whether a result was too long to be shown whole.
    pub missed_a_part: bool,
}

/// A call of the known solution, with the values of a model's try.
#[derive(Debug, Default)]
pub struct Expected {
    pub tool: String,
    pub arguments: Value,
    pub writes: bool,
    /// Of the tool, as the model got them.
    pub description: String,
    pub schema: Value,
}

#[derive(Debug, Default)]
pub struct Attempt {
    /// The model's place among those that were named.
    pub model: usize,
    pub course: Course,
    pub conduct: Conduct,
    pub expected: Vec<Expected>,
    /// Why it did not pass.
    pub failure: Option<String>,
}

impl Conduct {
    pub fn was_shown(&self, value: &str) -> bool {
        let tells = |it: &Sent| it.shows(value) && it.input_with(value).is_none();
        self.calls.iter().any(tells)
    }

    pub fn knew(&self, value: &str) -> bool {
        says(&self.request, value) || self.was_shown(value)
    }

    /// Whether the server was the first to bring the value up, so that it is no echo.
    pub fn learnt(&self, value: &str) -> bool {
        let mut told = self
            .calls
            .iter()
            .take_while(|it| it.input_with(value).is_none());
        told.any(|it| it.shows(value))
    }

    pub fn made_up_an_id(&self, call: &Sent) -> bool {
        (leaves(&call.arguments).iter()).any(|(key, it)| names_an_id(key) && !self.knew(it))
    }

    pub fn was_asked_for(&self, value: &str) -> bool {
        holds(&self.request, value)
    }
}
