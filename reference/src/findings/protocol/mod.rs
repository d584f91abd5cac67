//! What the protocol asks of a server beyond its tools. A breach of a MUST is one code, whose cause
//! is the requirement's id in `data/requirements.toml`.

pub mod access;
pub mod clients;
pub mod envelopes;
mod input;
mod notices;
pub mod offers;
pub mod rounds;
pub mod wire;

use coldconnect_golden::Code;

use super::draft::Draft;
use super::list::Findings;
use crate::model::requirements::{Era, Requirement};
use crate::model::revision::Revision;

impl Findings {
    /// Notes that the requirement was put to the test. `seen` tells of a breach, as a sentence.
    fn hold(&mut self, id: &'static str, is_broken: bool, seen: impl FnOnce() -> String) {
        self.hold_as(id, is_broken, seen, |it| it);
    }

    fn hold_as(
        &mut self,
        id: &'static str,
        is_broken: bool,
        seen: impl FnOnce() -> String,
        refine: impl FnOnce(Draft) -> Draft,
    ) {
        let era = match self.now_in.or(self.opened_in) {
            Some(Revision::STATELESS) => Era::Stateless,
            _ => Era::Sessions,
        };
        let requirement = Requirement::find(id);
        debug_assert!(requirement.is_some(), "{id} is not in the table");
        let holds = |it: &&Requirement| {
            it.of.is_none_or(|of| of == era) && !(self.is_of_a_command && it.is_of_http())
        };
        let Some(it) = requirement.filter(holds) else {
            return;
        };
        self.tested.insert(id);
        if is_broken {
            let says = it.says.replace('`', "");
            let note = format!(
                "{} This breaks the requirement {id} ({}).",
                seen(),
                it.clause
            );
            let draft = (Draft::new(Code::RequirementBroken, id, note))
                .severity(it.gravity())
                .fix(format!("The server must {says}"));
            self.add([refine(draft).once_for(id)]);
        }
    }

    pub(super) fn answered_a_notification(&mut self) {
        let seen = || "A notification got a JSON-RPC response.".into();
        self.hold("notification-unanswered", true, seen);
    }

    /// Makes this request the evidence of what follows.
    fn about(&mut self, request: usize) -> &mut Self {
        self.at = Some(request);
        self
    }
}

/// A server's word, fit to stand in a note.
fn word(value: &serde_json::Value) -> String {
    crate::model::text::shown(&value.to_string(), 80)
}
