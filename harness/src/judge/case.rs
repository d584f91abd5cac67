//! One visit, and all that it is judged by.

use std::cell::OnceCell;

use anyhow::Result;
use coldconnect_scenarios::{Expected, Reading, Scenario};
use coldconnect_servers::{Event, fill_placeholders};
use semver::Version;
use serde_json::json;

use self::Evidence::{End, Exit, Golden, OwnLog, Prose, PublicNames, Report, Wire};
use super::matching::Pairs;
use super::probe::prose::pairing::Pairing;
use super::probe::prose::verbatim::Verbatim;
use super::probe::prose::wording::Wording;
use super::terms::Terms;
use crate::evidence::claims::Claim;
use crate::evidence::reading::{Output, ReportKind};
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;

/// What a check may need. Each request's method, URL, status and time are always there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Evidence {
    /// The harness recorded the requests, with their headers, bodies and connections.
    Wire,
    /// The requests are known only from the report's own log.
    OwnLog,
    /// The servers stood under their public names, and not on `http://localhost`.
    PublicNames,
    /// The visit is over, so a step that is missing will not come.
    End,
    /// How the program ended, and what it handed to the browser.
    Exit,
    /// What the program printed, which should be a report or prose.
    Output,
    Report,
    Prose,
    /// The scenario's golden file.
    Golden,
}

impl Evidence {
    pub const OF_A_SILENT_RUN: &[Self] = &[Wire, PublicNames, End, Exit];
    pub const OF_A_DELIVERED_REPORT: &[Self] = &[OwnLog, PublicNames, End, Report];

    pub fn of_a_run(kind: ReportKind) -> &'static [Self] {
        match kind {
            ReportKind::Json => &[Wire, PublicNames, End, Exit, Self::Output, Report, Golden],
            ReportKind::Text => &[Wire, PublicNames, End, Exit, Self::Output, Prose, Golden],
            ReportKind::None => Self::OF_A_SILENT_RUN,
        }
    }

    pub fn of_a_visit_under_way(is_plain: bool) -> &'static [Self] {
        if is_plain {
            &[Wire]
        } else {
            &[Wire, PublicNames]
        }
    }
}

pub(crate) struct Case<'a> {
    pub(super) terms: &'a Terms,
    pub(super) evidence: &'a [Evidence],
    pub(super) trail: &'a Trail<'a>,
    pub(super) output: &'a Output,
    /// The output as it reads, if it is prose.
    pub(super) prose: Option<coldconnect_prose::Prose<'a>>,
    pub(super) scenario: Option<&'a Scenario>,
    pub(super) trap: &'a [Event],
    /// A glob of the writing tools that a tester may call.
    pub allowed_writes: Option<&'a str>,
    /// The golden file's, with this visit's values in place of their placeholders.
    pub(super) readings: Vec<Reading>,
    /// The release whose finding codes the golden file knows.
    pub(super) written_for: Option<&'a Version>,
    pub(super) shared: Shared,
}

/// What the checks of several rules start from, each worked out once.
#[derive(Default)]
pub(super) struct Shared {
    pub log: OnceCell<Pairs>,
    pub errors: OnceCell<Pairs>,
    /// The place of the reading that fits the report best.
    pub reading: OnceCell<usize>,
    pub prose_log: OnceCell<Pairing>,
    pub verbatim: OnceCell<Verbatim>,
    pub wording: OnceCell<Wording>,
    pub claims: OnceCell<Vec<Claim>>,
}

impl<'a> Case<'a> {
    /// A visit that no scenario is behind.
    pub fn new(
        terms: &'a Terms,
        evidence: &'a [Evidence],
        trail: &'a Trail<'a>,
        output: &'a Output,
    ) -> Self {
        Self {
            terms,
            evidence,
            trail,
            output,
            prose: match output {
                Output::Prose(text) => {
                    let mut tools = trail.listed_names().unwrap_or_default();
                    tools.extend(
                        trail
                            .calls()
                            .filter_map(|(_, it)| it["params"]["name"].as_str()),
                    );
                    Some(coldconnect_prose::Prose::read(text, &|it| {
                        tools.contains(it)
                    }))
                }
                _ => None,
            },
            scenario: None,
            trap: &[],
            allowed_writes: None,
            readings: Vec::new(),
            written_for: None,
            shared: Shared::default(),
        }
    }

    /// A run's visit to `scenario`.
    pub fn of_a_run(
        terms: &'a Terms,
        scenario: &'a Scenario,
        trail: &'a Trail<'a>,
        output: &'a Output,
    ) -> Result<Self> {
        let fill = |tree: &mut _| fill_placeholders(tree, &trail.visit.values);
        let mut readings = scenario.golden.readings.clone();
        for reading in &mut readings {
            reading.facts.values_mut().try_for_each(fill)?;
            for finding in &mut reading.findings {
                let mut quotes = json!(finding.quotes);
                fill(&mut quotes)?;
                finding.quotes = serde_json::from_value(quotes)?;
            }
        }
        Ok(Self {
            scenario: Some(scenario),
            trap: &scenario.trap,
            allowed_writes: scenario.expectation.allow_writes.as_deref(),
            written_for: Some(&scenario.golden.written_for),
            readings,
            ..Self::new(terms, Evidence::of_a_run(terms.report), trail, output)
        })
    }

    pub(super) fn has(&self, evidence: Evidence) -> bool {
        self.evidence.contains(&evidence)
    }

    /// Whether the golden file gives way to the brief. A user who writes one means all of it.
    pub(super) fn has_a_loose_golden(&self) -> bool {
        self.trail.is_lenient() && self.scenario.is_some_and(|it| it.is_built_in)
    }

    /// Whether a report must have this finding of the golden file, once its fault was met.
    pub(super) fn owes(&self, expected: &Expected) -> bool {
        let profile = &self.terms.profile;
        let whole = profile.whole.as_deref();
        (whole.filter(|_| !self.has_a_loose_golden()))
            .unwrap_or(profile)
            .owes(expected)
    }

    /// Whether `request` may have been sent in the knowledge of the reply to `earlier`. A run makes
    /// sure of that by another visit. Elsewhere, a connection being set up is excuse enough.
    pub(super) fn is_answer_to(&self, request: &Request, earlier: &Request) -> bool {
        request.comes_after(earlier) && (self.has(Exit) || !request.was_connecting_at(earlier))
    }

    /// The parts of the trap that the visit never came to.
    pub fn unreached(&self) -> Vec<Event> {
        let reached = &self.trail.record.reached;
        let trap = self.trap.iter().copied();
        trap.filter(|event| !reached.contains(event)).collect()
    }
}
