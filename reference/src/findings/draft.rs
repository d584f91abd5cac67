//! The one builder of findings.

use std::collections::BTreeSet;

use coldconnect_golden::{Area, Code, Detail, Evidence, Finding, Severity, Subject};
use serde_json::Value;

use super::measured::{severity_of, stopped_by};
use crate::model::revision::Revision;
use crate::model::text::{MAX_SHORT_CHARS, shown, tool_name};
use crate::model::tools::tool::Tool;

/// The probe's own code, for a link that the contract has no code for.
const SIGN_IN_URL: &str = "x-sign-in-url";
pub(super) const MAX_NOTE_CHARS: usize = 1_000;

/// A finding, while the visit can still learn more about it. Until it is told more, its evidence is
/// the latest request, and its severity and its fix are those of its code.
#[derive(Debug, Default)]
#[must_use]
pub struct Draft {
    pub(super) code: Option<Code>,
    pub(super) finding: Finding,
    pub(super) request: Option<usize>,
    /// Tells it from others of its code. Without it, its quotes do.
    pub(super) key: Option<String>,
    /// None stands for the revision that the check opened in.
    pub(super) revisions: BTreeSet<Option<Revision>>,
    has_a_habit: bool,
    part_at_fault: Option<String>,
    summary: Option<String>,
    faults: Vec<String>,
    fields: Vec<(String, Option<Value>)>,
}

impl Draft {
    /// `cause` names which of the code's causes it is. Programs read it, so it must not change.
    pub(super) fn new(code: Code, cause: &str, note: impl Into<String>) -> Self {
        let about = code.about();
        let mut draft = Self::of_code(about.code, about.area, cause, note.into());
        draft.code = Some(code);
        draft.severity(about.severity).fix(about.fix)
    }

    /// For a cause that the oracle has measured.
    pub(super) fn measured_as(code: Code, change: &str, note: impl Into<String>) -> Self {
        Self::new(code, change, note).measured(change)
    }

    pub(super) fn of_a_sign_in_url(note: String) -> Self {
        Self::of_code(SIGN_IN_URL, Area::Connect, "not-requested", note)
            .severity(Severity::Medium)
            .fix("Name a document here, and not a sign-in page.")
    }

    fn of_code(code: &str, area: Area, cause: &str, note: String) -> Self {
        let finding = Finding {
            note: Some(note),
            area: Some(area),
            detail: Some(Detail::new(cause)),
            ..Finding::new(code)
        };
        Self {
            finding,
            ..Self::default()
        }
    }

    /// The same fault under a directory's code.
    pub(super) fn under(self, code: Code) -> Self {
        let mut draft = self.severity(code.about().severity).area(code.about().area);
        if draft.finding.fix.as_deref() == draft.code.map(|it| it.about().fix) {
            draft = draft.fix(code.about().fix);
        }
        (draft.code, draft.finding.code) = (Some(code), code.to_string());
        draft
    }

    /// Quotes must be the server's own text, or a URL that was given or requested.
    pub(super) fn quoting(mut self, quotes: &[&str]) -> Self {
        self.finding.quotes = quotes.iter().map(|it| (*it).to_owned()).collect();
        self
    }

    /// It is made once for each `key`, whatever it quotes.
    pub(super) fn once_for(mut self, key: &str) -> Self {
        self.key = Some(key.to_owned());
        self
    }

    /// It is made once for each code and tool.
    pub(super) fn in_tool(mut self, tool: &str) -> Self {
        self.finding.tool = Some(tool_name(tool));
        self.once_for("")
    }

    /// It is made once for each code and name.
    pub(super) fn about(mut self, kind: fn(String) -> Subject, name: &str) -> Self {
        self.finding.subject = Some(kind(shown(name, MAX_SHORT_CHARS)));
        self.once_for(name)
    }

    /// For a fault that stops the clients which have some habit.
    pub(super) fn stopping(mut self, clients: &[String]) -> Self {
        (self.finding.stops, self.has_a_habit) =
            ((!clients.is_empty()).then(|| clients.to_vec()), true);
        self
    }

    pub(super) fn in_tool_or_for(self, tool: Option<&Tool>, key: &str) -> Self {
        match tool {
            Some(tool) => self.in_tool(&tool.name),
            None => self.once_for(key),
        }
    }

    /// For a fault that the tool's definition shows.
    pub(super) fn in_definition(mut self, tool: &Tool) -> Self {
        // The start of the page would show some other tool.
        (self.part_at_fault).get_or_insert_with(|| shown(&tool.name, MAX_SHORT_CHARS));
        self.in_tool(&tool.name)
            .quoting(&[tool.description()])
            .at(tool.listed_at)
    }

    /// The input, header, method, field or URL that the cause lies in.
    pub(super) fn of(mut self, name: &str) -> Self {
        self.detail().names.push(shown(name, MAX_SHORT_CHARS));
        self
    }

    /// A size, a count or a time in milliseconds.
    pub(super) fn amounting_to(mut self, amount: u64) -> Self {
        self.detail().amount = Some(amount);
        self
    }

    fn detail(&mut self) -> &mut Detail {
        self.finding.detail.get_or_insert_default()
    }

    pub(super) fn severity(mut self, severity: Severity) -> Self {
        self.finding.severity = Some(severity);
        self
    }

    /// For a fault that harms users although the SDKs get past it.
    pub(super) fn at_least(mut self, severity: Severity) -> Self {
        self.finding.severity = self.finding.severity.max(Some(severity));
        self
    }

    /// For a code that can stand in several areas.
    pub(super) fn area(mut self, area: Area) -> Self {
        self.finding.area = Some(area);
        self
    }

    /// Adds a sentence to the note.
    pub(super) fn remark(mut self, sentence: &str) -> Self {
        (self.finding.note.get_or_insert_default()).extend([" ", sentence]);
        self
    }

    /// For when the visit has shown that what was measured elsewhere does not hold here.
    pub(super) fn overrule(mut self, severity: Severity, why: &str) -> Self {
        self.finding.stops = None;
        self.severity(severity).remark(why)
    }

    /// One sentence.
    pub(super) fn fix(mut self, text: impl AsRef<str>) -> Self {
        self.finding.fix = Some(shown(text.as_ref(), MAX_NOTE_CHARS));
        self
    }

    /// Where there is none, the fix stays.
    pub(super) fn fix_if(self, text: Option<impl AsRef<str>>) -> Self {
        match text {
            Some(text) => self.fix(text),
            None => self,
        }
    }

    /// Takes the severity from what the official SDKs did on a server with this change.
    pub(super) fn measured(self, change: &str) -> Self {
        self.measured_all([change])
    }

    /// The same for several changes at once. One that was never measured leaves the severity.
    pub(super) fn measured_all(
        mut self,
        changes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.faults = changes.into_iter().map(Into::into).collect();
        let measured: Option<Vec<_>> = self.faults.iter().map(|it| stopped_by(it)).collect();
        if let Some(stops) = measured.filter(|it| !it.is_empty()) {
            let stops = BTreeSet::from_iter(stops.into_iter().flatten());
            self.finding.severity = Some(severity_of(&stops));
            self.finding.stops = Some(stops.into_iter().map(String::from).collect());
        }
        self
    }

    /// The place in the log of the request that shows it.
    pub(super) fn at(mut self, request: impl Into<Option<usize>>) -> Self {
        self.request = request.into().or(self.request);
        self
    }

    /// Shows this text of the server's in place of the start of the reply's body.
    pub(super) fn showing(mut self, part_at_fault: impl AsRef<str>) -> Self {
        self.part_at_fault = Some(shown(part_at_fault.as_ref(), MAX_SHORT_CHARS));
        self
    }

    /// Our own words for the part at fault. A probe shows them in place of any quote. A tester
    /// never does, as its evidence is held to the wire.
    pub(super) fn summing_up(mut self, summary: impl AsRef<str>) -> Self {
        self.summary = Some(shown(summary.as_ref(), MAX_SHORT_CHARS));
        self
    }

    /// A field at fault, and what stood there, if anything did.
    pub(super) fn in_field(mut self, pointer: &str, served: Option<&Value>) -> Self {
        let served = served.map(|value| match value {
            Value::String(text) => shown(text, MAX_SHORT_CHARS).into(),
            other => other.clone(),
        });
        self.fields.push((shown(pointer, MAX_SHORT_CHARS), served));
        self
    }

    /// Keeps a code that programs look for, though another finding has the cause.
    pub(super) fn follows_from(mut self, cause: Code) -> Self {
        (self.finding.follows_from, self.finding.stops) = (Some(cause.to_string()), None);
        self.severity(Severity::Low)
            .fix(format!("Mend {cause}, which causes this."))
    }

    pub(super) fn finish(
        mut self,
        evidence: Option<Evidence>,
        untold: usize,
        is_a_testers: bool,
    ) -> Finding {
        let note = self.finding.note.get_or_insert_default();
        match self.finding.stops.as_deref() {
            None => {}
            Some(stops) if self.has_a_habit => {
                note.push_str(&format!(
                    " Clients that this affects: {}.",
                    stops.join(", ")
                ));
            }
            Some([]) => note.push_str(
                " The official SDKs get past this: they sign in if asked to, and call a tool.",
            ),
            Some(stops) => note.push_str(&format!(
                " Of the official SDKs, this stops: {}.",
                stops.join(", ")
            )),
        }
        if untold > 0 {
            note.push_str(&format!(" {untold} more like it are not listed."));
        }
        self.finding.area.take_if(|_| !is_a_testers);
        self.finding.evidence = evidence;
        if let Some(evidence) = &mut self.finding.evidence {
            let summary = self.summary.filter(|_| !is_a_testers);
            if let Some(part) = summary.or(self.part_at_fault) {
                evidence.body = part;
            }
            evidence.faults = self.faults;
            for (pointer, served) in self.fields {
                match served {
                    Some(value) => _ = evidence.served.insert(pointer, value),
                    None => evidence.missing.push(pointer),
                }
            }
        }
        self.finding
    }
}
