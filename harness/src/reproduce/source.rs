//! A report with the evidence that its findings may carry.

use coldconnect_golden::{Area, Code, Evidence, Finding, Report};
use coldconnect_servers::Config;

pub(super) struct SourceReport {
    pub report: Report,
    /// A tester wrote it, so only a tester can be expected to find the same.
    pub is_a_testers: bool,
    /// A tester came as far as a tool list, whatever a newcomer meets.
    pub got_in: bool,
}

/// A finding, with what the report knows of its cause.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    /// Its place among the report's findings.
    pub index: usize,
    pub finding: &'a Finding,
    pub evidence: Option<&'a Evidence>,
    /// Another finding has its cause.
    pub is_derived: bool,
}

pub(super) fn is_about_a_call(code: Code) -> bool {
    code.about().seen_after.contains(&"tool-call")
}

impl SourceReport {
    pub fn new(report: Report) -> Self {
        let codes = || report.findings.iter().filter_map(Finding::known_code);
        let is_a_testers = report.check.is_some() || codes().any(|it| it.about().by_tester);
        let is_past_the_door = codes().any(|it| it.about().area != Area::Connect);
        Self {
            is_a_testers,
            got_in: is_a_testers
                && (report.check.as_ref()).map_or(is_past_the_door, |it| it.got_in),
            report,
        }
    }

    /// The servers as they are for the kind of program that wrote the report.
    pub fn served(&self, config: Config) -> Config {
        match self.is_a_testers {
            true => config.for_a_tester(),
            false => config,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Found<'_>> {
        self.report
            .findings
            .iter()
            .enumerate()
            .map(|(index, finding)| Found {
                index,
                finding,
                evidence: finding.evidence.as_ref(),
                is_derived: finding.follows_from.is_some(),
            })
    }

    pub fn with_code(&self, code: Code) -> impl Iterator<Item = Found<'_>> {
        self.all().filter(move |found| found.code() == Some(code))
    }
}

impl<'a> Found<'a> {
    pub fn code(&self) -> Option<Code> {
        self.finding.known_code()
    }

    /// Empty for a finding without a detail.
    pub fn cause(&self) -> &'a str {
        self.finding.detail.as_ref().map_or("", |it| &it.cause)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.finding.detail.iter().flat_map(|it| &it.names);
        names.map(String::as_str)
    }

    /// A probe makes one call, to a tool of its choice.
    pub fn is_about_a_call(&self) -> bool {
        self.code().is_some_and(is_about_a_call)
    }

    pub fn faults(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let faults = self.evidence.into_iter().flat_map(|it| &it.faults);
        faults.map(String::as_str)
    }

    /// Whether the evidence says which fields are at fault.
    pub fn has_fields(&self) -> bool {
        self.evidence
            .is_some_and(|it| !it.served.is_empty() || !it.missing.is_empty())
    }
}
