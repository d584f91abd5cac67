//! Looks for the draft that shows most of a report's findings, each with its own cause.
//!
//! Faults hide and cause one another in too many ways to foresee. So each draft is shown to the
//! reference probe, or to `coldconnect check` if a tester wrote the report, on the fake servers, and
//! its golden file owes only what was seen there.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use coldconnect_golden::{Code, Finding, Outcome};
use coldconnect_servers::{Config, Event, PROVEN_DOMAIN, Servers};

use super::cause::{Comparison, Likeness};
use super::draft::Draft;
use super::files::Files;
use super::names::Names;
use super::source::{Found, Source};
use crate::evidence::reading::parse_report;
use crate::lab::process::Streams;
use crate::lab::{Command, Lab, Plan};

/// The report's own facts, then stock faults for what those missed, then for what those hid.
const MOST_DRAFTS: usize = 3;
const DEADLINE: Duration = Duration::from_secs(45);
/// One call is made, to a tool of the probe's choice.
pub(super) const ABOUT_A_CALL: [Code; 3] = [
    Code::ToolFailed,
    Code::ToolInconclusive,
    Code::ToolOutputWrong,
];

/// A finding, as far as two reports can share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claim {
    pub code: String,
    pub known: Option<Code>,
    /// The tool's name in the scenario.
    pub tool: Option<String>,
}

impl Claim {
    pub(super) fn is_among(&self, codes: &[Code]) -> bool {
        self.known.is_some_and(|code| codes.contains(&code))
    }

    pub fn new(finding: &Finding, name: impl Fn(&str) -> String) -> Self {
        let known = finding.known_code();
        let has_tool =
            known.is_some_and(|code| code.about().names_a_tool() && !ABOUT_A_CALL.contains(&code));
        Self {
            code: finding.code.clone(),
            known,
            tool: finding.tool.as_deref().filter(|_| has_tool).map(name),
        }
    }

    pub fn is_met_by(&self, seen: &Self) -> bool {
        self.code == seen.code && (self.tool.is_none() || self.tool == seen.tool)
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.tool {
            Some(tool) => write!(f, "{} on {tool}", self.code),
            None => f.write_str(&self.code),
        }
    }
}

pub(super) struct Reproduction {
    pub files: Files,
    pub verdicts: Vec<(Claim, Verdict)>,
    /// What the reference probe finds in the scenario besides.
    pub added: Vec<Claim>,
    /// The report's outcome and the scenario's, if they differ.
    pub outcomes: Option<(Outcome, Outcome)>,
}

/// What became of a finding of the report.
#[derive(PartialEq)]
pub(super) enum Verdict {
    Reproduced,
    /// The reference probe tells of the same reply with this code, which the report did not have.
    Renamed(Code),
    /// The scenario has the code, and the report does not say enough of the cause.
    StoodIn,
    /// The scenario has the code with this note.
    OtherCause(String),
    Missed(&'static str),
}

/// A draft, and what the reference probe made of it.
pub(super) struct Attempt {
    pub tree: serde_json::Value,
    pub config: Config,
    pub stock: BTreeSet<Claim>,
    pub probed: Source,
    pub seen: BTreeSet<Claim>,
    pub reached: BTreeSet<Event>,
}

pub(super) async fn reproduce(source: &Source, lab: &Lab) -> Result<Reproduction> {
    let names = Names::new(&source.report);
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for found in source.all() {
        let claim = Claim::new(found.finding, |tool| names.tool(tool));
        claims.entry(claim).or_default().push(found);
    }

    let mut stock = BTreeSet::new();
    let mut attempts = Vec::new();
    while attempts.len() < MOST_DRAFTS {
        let attempt = attempt(Draft::new(source, &names, &stock), lab).await?;
        let verdict = |(claim, findings): (&Claim, &Vec<_>)| {
            (
                claim.clone(),
                verdict(source, &names, &attempt, claim, findings),
            )
        };
        let verdicts = Vec::from_iter(claims.iter().map(verdict));
        let failed = verdicts.iter().filter(|(claim, verdict)| {
            claim.known.is_some() && matches!(verdict, Verdict::Missed(_) | Verdict::OtherCause(_))
        });
        stock.extend(failed.map(|(claim, _)| claim.clone()));
        let is_last = stock == attempt.stock;
        attempts.push((attempt, verdicts));
        if is_last {
            break;
        }
    }
    let (best, verdicts) = (attempts.into_iter())
        .min_by_key(|(_, verdicts)| verdicts.iter().map(|(_, it)| it.cost()).sum::<usize>())
        .context("no draft was made")?;

    let is_owed = |seen: &Claim| {
        verdicts.iter().any(|(claim, verdict)| match verdict {
            Verdict::Reproduced | Verdict::StoodIn => claim.is_met_by(seen),
            Verdict::Renamed(code) => seen.known == Some(*code),
            Verdict::OtherCause(_) | Verdict::Missed(_) => false,
        })
    };
    let (owed, mut added): (Vec<_>, Vec<_>) = best.seen.iter().cloned().partition(is_owed);
    let files = Files::new(&best, &owed, &added)?;
    added.retain(|seen| !claims.keys().any(|claim| claim.is_met_by(seen)));
    let outcomes = (source.report.outcome, best.probed.report.outcome);
    Ok(Reproduction {
        files,
        verdicts,
        added,
        outcomes: Some(outcomes).filter(|(first, again)| first != again),
    })
}

impl Verdict {
    /// A finding with another cause misleads, and so is worse than none.
    fn cost(&self) -> usize {
        match self {
            Self::Reproduced | Self::Renamed(_) => 0,
            Self::StoodIn => 1,
            Self::Missed(_) => 2,
            Self::OtherCause(_) => 3,
        }
    }
}

/// A claim is as well shown as the worst of its findings.
fn verdict(
    source: &Source,
    names: &Names,
    attempt: &Attempt,
    claim: &Claim,
    findings: &[Found],
) -> Verdict {
    let comparison = Comparison {
        names,
        shares_words: source.report.client == attempt.probed.report.client,
        is_a_testers: source.is_a_testers,
        is_stock: attempt.stock.contains(claim),
    };
    let is_it = |ours: &Found| claim.is_met_by(&Claim::new(ours.finding, str::to_owned));
    let candidates = Vec::from_iter(attempt.probed.all().filter(is_it));
    let closest = |theirs: &Found| {
        let compared =
            (candidates.iter()).map(|ours| (comparison.likeness(*theirs, *ours), ours.note()));
        compared.max()
    };
    match findings.iter().map(closest).min().flatten() {
        Some((Likeness::Same, _)) => Verdict::Reproduced,
        Some((Likeness::Unknown, _)) => Verdict::StoodIn,
        Some((Likeness::OtherCause, note)) => Verdict::OtherCause(note.to_owned()),
        None => match newer_code(source, attempt, &comparison, findings) {
            Some(code) => Verdict::Renamed(code),
            None => Verdict::Missed(why_missed(claim, source)),
        },
    }
}

/// The code that has since been made for the reply that an older probe quotes.
fn newer_code(
    source: &Source,
    attempt: &Attempt,
    comparison: &Comparison,
    findings: &[Found],
) -> Option<Code> {
    let theirs = *findings.first().filter(|it| it.evidence.is_none())?;
    let older = theirs.code()?;
    let is_it = |ours: &Found| {
        let is_new = |code: Code| code.refines(older) && source.with_code(code).next().is_none();
        ours.code().is_some_and(is_new) && comparison.quotes_the_same(theirs, *ours)
    };
    attempt.probed.all().find(is_it)?.code()
}

async fn attempt(draft: Draft<'_>, lab: &Lab) -> Result<Attempt> {
    let stock = draft.stock.clone();
    let (command, program) = match draft.source.is_a_testers {
        true => (Command::tester(&[])?, "coldconnect check"),
        false => (Command::probe(&[])?, "the reference probe"),
    };
    let (tree, config) = draft.build();
    let plan = Plan {
        id: "reproduce",
        command: &command,
        domain: PROVEN_DOMAIN,
        streams: Streams::Captured,
        deadline: Some(DEADLINE),
        refuses_connections: config.refuses_connections(),
    };
    let stage = lab.stage(plan, |setting| Servers::new(&config, setting));
    let visit = stage.await?.run().await?;
    let read = |text: &str| match parse_report(text) {
        Ok(report) => Ok(Source::new(report)),
        Err(causes) => Err(causes.join("; ")),
    };
    let probed = (visit.output.text().and_then(read))
        .map_err(|cause| anyhow!("{program} gave no report on the draft: {cause}"))?;
    let seen = (probed.all().filter(|found| found.code().is_some()))
        .map(|found| Claim::new(found.finding, str::to_owned))
        .collect();
    Ok(Attempt {
        tree,
        config,
        stock,
        probed,
        seen,
        reached: visit.record.reached,
    })
}

fn why_missed(claim: &Claim, source: &Source) -> &'static str {
    match claim.known {
        None if claim.code.starts_with("x-") => "it is that probe's own code",
        None => "this release knows no such code",
        Some(Code::NetworkFailed) => "the fault is in the probe's own network, not in a server",
        Some(Code::ProxyFailed) => "the fault is in the probe's own proxy, not in a server",
        Some(_) if source.is_a_testers => "coldconnect check does not see it in the scenario",
        Some(_) if source.report.findings.len() > 1 => {
            "the reference probe does not see it in a visit with this outcome and the other findings"
        }
        Some(_) => "the reference probe does not see it in a visit with this outcome",
    }
}
