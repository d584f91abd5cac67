//! What a rule is. The rules themselves are in the table.

use std::fmt;

use coldconnect_golden::Report;
use coldconnect_prose::Prose;
use serde::Serialize;

use super::case::{Case, Evidence};
use super::failures::Failures;
pub(crate) use super::table::Rule;
use super::table::{ALSO_FOR_TESTERS, TABLE};
use crate::evidence::reading::Output;

pub(crate) struct Entry {
    pub id: &'static str,
    pub subject: Subject,
    /// The release that added it.
    pub since: &'static str,
    /// When it holds.
    pub sentence: &'static str,
    /// The rule is judged wherever there is evidence for one of these.
    pub(super) checks: &'static [Check],
    /// The section under docs/ that it rests on, or for a client the clause or the advisory.
    pub source: &'static str,
    /// What breaking it does.
    pub effect: &'static str,
    pub fix: &'static str,
    /// Those that put it to the test, as ids or globs.
    pub scenarios: &'static [&'static str],
}

/// The kind of program that a rule is for.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    Every,
    Probe,
    /// A tool that is asked only why a server does not work.
    Diagnostic,
    Client,
    Tester,
}

/// One way to find a rule broken, with what it needs besides the list of requests.
#[expect(
    clippy::enum_variant_names,
    reason = "the table imports them beside the evidence of the same names"
)]
pub(super) enum Check {
    OfVisit(&'static [Evidence], fn(&Case, &mut Failures)),
    OfReport(&'static [Evidence], fn(&Case, &Report, &mut Failures)),
    OfProse(fn(&Case, &Prose, &mut Failures)),
}

impl Check {
    fn needs(&self) -> impl Iterator<Item = &Evidence> {
        let (form, more) = match self {
            Self::OfVisit(needs, _) => (None, *needs),
            Self::OfReport(needs, _) => (Some(&Evidence::Report), *needs),
            Self::OfProse(_) => (Some(&Evidence::Prose), &[][..]),
        };
        form.into_iter().chain(more)
    }

    fn has_evidence(&self, evidence: &[Evidence]) -> bool {
        self.needs().all(|need| evidence.contains(need))
    }

    /// Output that is no report gives a check of the report nothing to read.
    pub fn run(&self, case: &Case, failures: &mut Failures) {
        match (self, case.output) {
            _ if !self.has_evidence(case.evidence) => {}
            (Self::OfVisit(_, check), _) => check(case, failures),
            (Self::OfReport(_, check), Output::Report(report)) => check(case, report, failures),
            (Self::OfProse(check), _) => case.prose.iter().for_each(|it| check(case, it, failures)),
            _ => {}
        }
    }
}

impl Rule {
    pub fn find(id: &str) -> Option<Rule> {
        Rule::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    pub fn entry(self) -> &'static Entry {
        &TABLE[self as usize]
    }

    pub fn id(self) -> &'static str {
        self.entry().id
    }

    pub fn sentence(self) -> &'static str {
        self.entry().sentence
    }

    /// Whether a profile must name its family to have it: `*` alone stands for the contract.
    pub fn is_opt_in(self) -> bool {
        matches!(self.entry().subject, Subject::Diagnostic)
    }

    /// Whether a profile for this kind of program can have it.
    pub fn is_for(self, program: coldconnect_scenarios::Subject) -> bool {
        match self.entry().subject {
            // A tester sends bad input on purpose, so it is not held to all that others are.
            subject if program == coldconnect_scenarios::Subject::Tester => {
                matches!(subject, Subject::Tester) || ALSO_FOR_TESTERS.contains(&self)
            }
            Subject::Tester => false,
            Subject::Every => true,
            subject => matches!(subject, Subject::Client) == program.is_a_client(),
        }
    }

    /// Whether it rests on a bare SHOULD, so that breaking it is a note and fails nothing.
    pub fn is_advice(self) -> bool {
        self.id().starts_with("should.")
    }

    pub fn can_be_judged_by(self, evidence: &[Evidence]) -> bool {
        (self.entry().checks.iter()).any(|check| check.has_evidence(evidence))
    }

    /// Whether it is judged from the wire alone, never from the probe's word.
    pub fn is_wire_rule(self) -> bool {
        self.can_be_judged_by(Evidence::OF_A_SILENT_RUN)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}
