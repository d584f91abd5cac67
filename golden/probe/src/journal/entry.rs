//! One finding, while the visit can still learn more about it.

use std::collections::BTreeSet;

use coldconnect_golden::{Area, Code, Details, Evidence, Finding, Severity};
use serde_json::Value;

use super::measured::{severity_of, stopped_by};
use super::{MAX_NOTE_CHARS, MAX_SHORT_CHARS, shown};

pub struct Entry {
    pub(super) finding: Finding,
    pub(super) details: Details,
    pub(super) request: Option<usize>,
    pub(super) area: Area,
    part_at_fault: Option<String>,
    summary: Option<String>,
    faults: Vec<String>,
    fields: Vec<(String, Option<Value>)>,
}

impl Entry {
    pub(super) fn new(finding: Finding, details: Details, request: Option<usize>) -> Self {
        Self {
            area: (finding.known_code()).map_or(Area::Connect, |it| it.about().area),
            finding,
            details,
            request,
            part_at_fault: None,
            summary: None,
            faults: Vec::new(),
            fields: Vec::new(),
        }
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.details.severity = severity;
        self
    }

    /// For a code that can stand in several areas.
    pub fn area(&mut self, area: Area) -> &mut Self {
        self.area = area;
        self
    }

    /// For a fault that harms users although the SDKs get past it.
    pub fn at_least(&mut self, severity: Severity) -> &mut Self {
        self.severity(self.details.severity.max(severity))
    }

    /// Adds a sentence to the note.
    pub fn remark(&mut self, sentence: &str) -> &mut Self {
        (self.finding.note.get_or_insert_default()).extend([" ", sentence]);
        self
    }

    /// For when the visit has shown that what was measured elsewhere does not hold here.
    pub fn overrule(&mut self, severity: Severity, why: &str) -> &mut Self {
        self.details.stops = None;
        self.severity(severity).remark(why)
    }

    /// One sentence.
    pub fn fix(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.details.fix = shown(text.as_ref(), MAX_NOTE_CHARS);
        self
    }

    /// Takes the severity from what the official SDKs did on a server with this change.
    pub fn measured(&mut self, change: &str) -> &mut Self {
        self.measured_all([change])
    }

    /// The same for several changes at once. One that was never measured leaves the usual severity.
    pub fn measured_all<'a>(&mut self, changes: impl IntoIterator<Item = &'a str>) -> &mut Self {
        self.faults = changes.into_iter().map(String::from).collect();
        let measured: Option<Vec<_>> = self.faults.iter().map(|it| stopped_by(it)).collect();
        if let Some(stops) = measured {
            let stops = BTreeSet::from_iter(stops.into_iter().flatten());
            self.details.severity = severity_of(&stops);
            self.details.stops = Some(stops.into_iter().map(String::from).collect());
        }
        self
    }

    /// The place in the log of the request that shows it.
    pub fn at(&mut self, request: usize) -> &mut Self {
        self.request = Some(request);
        self
    }

    /// Shows this text of the server's in place of the start of the reply's body.
    pub fn showing(&mut self, part_at_fault: &str) -> &mut Self {
        self.part_at_fault = Some(shown(part_at_fault, MAX_SHORT_CHARS));
        self
    }

    /// Our own words for the part at fault. A probe shows them in place of any quote. A tester
    /// never does, as its evidence is held to the wire.
    pub fn summing_up(&mut self, summary: &str) -> &mut Self {
        self.summary = Some(shown(summary, MAX_SHORT_CHARS));
        self
    }

    /// A field at fault, and what stood there, if anything did.
    pub fn in_field(&mut self, pointer: &str, served: Option<&Value>) -> &mut Self {
        let served = served.map(|value| match value {
            Value::String(text) => shown(text, MAX_SHORT_CHARS).into(),
            other => other.clone(),
        });
        self.fields.push((shown(pointer, MAX_SHORT_CHARS), served));
        self
    }

    /// Keeps a code that programs look for, though another finding has the cause.
    pub fn follows_from(&mut self, cause: Code) -> &mut Self {
        self.details.follows_from = Some(cause.to_string());
        self.details.stops = None;
        self.severity(Severity::Low)
            .fix(format!("Mend {cause}, which causes this."))
    }

    pub(super) fn finish(
        mut self,
        evidence: Option<Evidence>,
        untold: usize,
        is_a_testers: bool,
    ) -> (Finding, Details) {
        let note = self.finding.note.get_or_insert_default();
        match self.details.stops.as_deref() {
            None => {}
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
        self.details.area = is_a_testers.then_some(self.area);
        self.details.evidence = evidence;
        if let Some(evidence) = &mut self.details.evidence {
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
        (self.finding, self.details)
    }
}
