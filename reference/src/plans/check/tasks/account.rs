//! What the report says of a task.

use coldconnect_golden::{self as golden, CallOutcome, TaskCall, Try};

use super::desk::Desk;
use super::judging::Proof;
use super::panel::Panel;
use super::sentence;
use crate::findings::tasks::design::slip;
use crate::model::json::text_of;
use crate::model::secrets::Redactor;
use crate::model::tasks::Task;
use crate::model::tasks::attempt::{Attempt, Flaw};
use crate::model::tasks::placeholders::Values;
use crate::model::tasks::sent::{Ending, Sent, Want};
use crate::model::text::tool_name;

const MOST_CHARS: usize = 300;
const MOST_REQUEST_CHARS: usize = 1_000;

/// Each text that it gives is fit for the report.
pub struct Account<'r, 'c, 'a, 'g> {
    pub desk: &'r Desk<'c, 'a, 'g>,
    pub secrets: &'r Redactor,
}

impl Account<'_, '_, '_, '_> {
    pub fn text(&self, text: &str, most_chars: usize) -> String {
        (self.desk.discretion.borrow()).for_the_report(text, most_chars, self.secrets)
    }

    /// For our own sentences, whose plain words a result may hold too.
    pub fn reason(&self, text: &str) -> String {
        self.desk
            .discretion
            .borrow()
            .for_a_model(text, self.secrets)
    }

    pub fn entry(&self, task: &Task, reason: &str) -> golden::Task {
        let mut entry = golden::Task::default();
        entry.name = self.reason(&task.name);
        entry.request = self.text(&task.request, MOST_REQUEST_CHARS);
        entry.reason = self.reason(reason);
        entry.from_file = self.desk.options.tasks.given.is_some();
        entry
    }

    fn error(&self, sent: &Sent) -> String {
        let line = sent.text.lines().map(str::trim).find(|it| !it.is_empty());
        self.text(line.unwrap_or_default(), MOST_CHARS)
    }

    pub fn call(&self, sent: &Sent) -> TaskCall {
        let mut call = TaskCall::default();
        call.tool = self.reason(&tool_name(&sent.tool));
        call.arguments = (self.desk.discretion.borrow()).arguments(&sent.arguments, self.secrets);
        call.outcome = match (sent.has_worked(), sent.was_sent()) {
            (true, _) => CallOutcome::Worked,
            (false, true) => CallOutcome::Failed,
            (false, false) => CallOutcome::NotSent,
        };
        call.strays = sent.strays;
        call.error = (!sent.has_worked()).then(|| self.error(sent));
        call
    }

    pub fn solution(&self, proof: &Proof) -> Vec<TaskCall> {
        let failed = match &proof.flaw {
            Some(Flaw::Call("solution", sent)) => Some(sent),
            _ => None,
        };
        (proof.course.solution.iter().chain(failed))
            .map(|it| self.call(it))
            .collect()
    }

    pub fn tries(&self, panel: &Panel, task: &Task, attempts: &[Attempt]) -> Vec<Try> {
        let one = |attempt: &Attempt| {
            let (mut entry, conduct) = (Try::default(), &attempt.conduct);
            entry.model = panel.name(attempt.model).to_owned();
            entry.passed = attempt.failure.is_none();
            entry.reason = attempt.failure.as_deref().map(|it| self.reason(it));
            entry.went_wrong_at = slip(task, attempt).map(|it| tool_name(&it.tool));
            entry.calls = conduct.calls.iter().map(|it| self.call(it)).collect();
            let is_shown = self.desk.options.shows_results && !conduct.answer.is_empty();
            entry.answer = is_shown.then(|| self.text(&conduct.answer, MOST_REQUEST_CHARS));
            entry
        };
        attempts.iter().map(one).collect()
    }

    /// Follows a call's subject.
    pub fn ending(&self, sent: &Sent) -> String {
        let verb = match sent.ending {
            Ending::BrokeDown => "broke down",
            Ending::Refused => "was refused",
            Ending::Worked | Ending::Unjudged => "gave no result",
            Ending::Unlisted | Ending::Barred | Ending::Stopped => "was not sent",
        };
        sentence(&format!(
            "the call of {} {verb}: {}",
            tool_name(&sent.tool),
            self.error(sent)
        ))
    }

    pub fn flaw(&self, flaw: &Flaw, values: &Values) -> String {
        // The owner knows a value by its placeholder.
        let quoted = |text: &str| match values.0.iter().find(|(_, it)| text_of(it) == text) {
            Some((name, _)) => format!("{{{{{name}}}}}"),
            None => format!("{:?}", self.text(text, MOST_CHARS)),
        };
        match flaw {
            Flaw::Call(part, sent) => format!("In the {part}, t{}", &self.ending(sent)[1..]),
            Flaw::Unsaved(sent, place) => {
                format!("The result of {} has nothing to save at {}.", tool_name(&sent.tool), quoted(place))
            }
            Flaw::AlreadyTrue(_) => "Its check already passes before the solution.".into(),
            Flaw::Unmet(_, sent, _) if !sent.has_worked() => {
                format!("After the solution, t{}", &self.ending(sent)[1..])
            }
            Flaw::Unmet(_, sent, want) => {
                let what = match want {
                    Want::Text(text) => format!("does not show {}", quoted(text)),
                    Want::Absence(text) => format!("still shows {}", quoted(text)),
                    Want::Field(place, value) => format!("does not have {} at {}", quoted(&text_of(value)), quoted(place)),
                    Want::Refusal => "still gives a result".into(),
                };
                format!("After the solution, {} {what}.", tool_name(&sent.tool))
            }
            Flaw::Unanswered(value) => format!("No result of the solution holds the answer {}.", quoted(value)),
            Flaw::GivenAway => "Its answer would prove nothing: it is too short, it is a secret, or it stands in the request, in the solution's arguments or in a tool's definition.".into(),
        }
    }
}

/// Why a task is unverified although its solution works.
pub fn doubt(panel: &Panel, attempts: &[Attempt]) -> String {
    let qualified = Vec::from_iter(attempts.iter().filter(|it| panel.is_qualified(it.model)));
    match qualified.first() {
        _ if attempts.is_empty() => "Its known solution works, but no model could be asked.".into(),
        None => "Its known solution works. No model that tried it had solved the built-in task, so none can blame anything.".into(),
        Some(first) => format!(
            "Its known solution works and no try passed, but nothing shows the tools to be at fault. {}: {}",
            panel.name(first.model),
            first.failure.as_deref().unwrap_or_default()
        ),
    }
}
