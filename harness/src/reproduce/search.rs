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
use super::draft::{Draft, Stocks};
use super::files::Files;
use super::names::Names;
use super::source::{Found, SourceReport, is_about_a_call};
use super::stock::{Catalogue, Stock};
use crate::evidence::reading::parse_report;
use crate::lab::process::Streams;
use crate::lab::{Command, Lab, Plan};

/// The report's own facts, then one stock fault after another for what those missed.
const MOST_DRAFTS: usize = 8;
const DEADLINE: Duration = Duration::from_secs(45);

/// A finding, as far as two reports can share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claim {
    pub code: String,
    pub known: Option<Code>,
    /// The tool's name in the scenario.
    pub tool: Option<String>,
}

impl Claim {
    pub fn new(finding: &Finding, name: impl Fn(&str) -> String) -> Self {
        let known = finding.known_code();
        let has_tool =
            known.is_some_and(|code| code.about().names_a_tool() && !is_about_a_call(code));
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
#[derive(Clone, PartialEq)]
pub(super) enum Verdict {
    Reproduced,
    /// The reference probe tells of the same reply with this code, which the report did not have.
    Renamed(Code),
    /// The scenario has the code, and the report does not say enough of the cause.
    StoodIn,
    /// The scenario has the code, by a tester's stock fault with another cause.
    OtherStock,
    /// The scenario has the code with this note.
    OtherCause(String),
    Missed(&'static str),
}

/// A draft, and what the reference probe made of it.
pub(super) struct Attempt {
    pub tree: serde_json::Value,
    pub config: Config,
    pub probed: SourceReport,
    pub seen: BTreeSet<Claim>,
    pub reached: BTreeSet<Event>,
}

/// The stock faults that are left for a finding, and how it has fared.
struct Choice<'a> {
    untried: std::slice::Iter<'a, Stock>,
    best: Option<(usize, Option<&'a Stock>)>,
}

impl<'a> Choice<'a> {
    /// What the next draft takes, after `tried` had this cost. None is the report's own facts.
    fn next(
        &mut self,
        tried: Option<&'a Stock>,
        cost: usize,
        may_hide_another: bool,
    ) -> Option<&'a Stock> {
        if self.best.is_none_or(|(least, _)| cost < least) {
            self.best = Some((cost, tried));
        }
        match cost <= Verdict::StoodIn.cost(false) && !may_hide_another {
            true => tried,
            false => self.untried.next().or(self.best?.1),
        }
    }
}

pub(super) async fn reproduce(source: &SourceReport, lab: &Lab) -> Result<Reproduction> {
    let (names, catalogue) = (Names::new(&source.report), Catalogue::new(source)?);
    let candidates = Vec::from_iter(source.all().map(|it| catalogue.candidates(source, it)));
    let mut choices = Vec::from_iter(candidates.iter().map(|it| Choice {
        untried: it.iter(),
        best: None,
    }));

    let (mut stocks, mut tried, mut attempts) = (Stocks::new(), Vec::new(), Vec::new());
    while attempts.len() < MOST_DRAFTS && !tried.contains(&stocks) {
        let attempt = attempt(Draft::new(source, &names, &stocks), lab).await?;
        let judged = Vec::from_iter(source.all().map(|found| {
            let stock = stocks.get(&found.index).copied();
            let comparison = Comparison {
                names: &names,
                is_stock: stock.is_some(),
            };
            let claim = Claim::new(found.finding, |tool| names.tool(tool));
            (
                stock,
                verdict(source, &attempt, &comparison, &claim, found),
                claim,
            )
        }));
        // A probe's visit is one line of steps, so a stock fault may end it before another is met.
        let is_one_hidden = !source.is_a_testers
            && (judged.iter()).any(|(stock, verdict, _)| {
                stock.is_some() && matches!(verdict, Verdict::Missed(_))
            });

        let (mut verdicts, mut next) = (BTreeMap::<_, Verdict>::new(), Stocks::new());
        let mut total = 0;
        for (index, (stock, verdict, claim)) in judged.into_iter().enumerate() {
            let cost = verdict.cost(stock.is_some());
            let chosen = choices[index].next(stock, cost, is_one_hidden && stock.is_some());
            next.extend(chosen.map(|it| (index, it)));
            total += cost;
            // A claim is as well shown as the worst of its findings.
            if verdicts
                .get(&claim)
                .is_none_or(|it| it.cost(false) < verdict.cost(false))
            {
                verdicts.insert(claim, verdict);
            }
        }
        attempts.push((total, attempt, Vec::from_iter(verdicts)));
        tried.push(std::mem::replace(&mut stocks, next));
    }
    let (_, best, verdicts) = (attempts.into_iter())
        .min_by_key(|(cost, ..)| *cost)
        .context("no draft was made")?;

    let is_owed = |seen: &Claim| {
        verdicts.iter().any(|(claim, verdict)| match verdict {
            Verdict::Reproduced | Verdict::StoodIn | Verdict::OtherStock => claim.is_met_by(seen),
            Verdict::Renamed(code) => seen.known == Some(*code),
            Verdict::OtherCause(_) | Verdict::Missed(_) => false,
        })
    };
    let (owed, mut added): (Vec<_>, Vec<_>) = best.seen.iter().cloned().partition(is_owed);
    let files = Files::new(&best, &owed, &added)?;
    added.retain(|seen| !verdicts.iter().any(|(claim, _)| claim.is_met_by(seen)));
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
    /// So is a stock fault that shows nothing, as it is no part of the report.
    fn cost(&self, is_stock: bool) -> usize {
        match self {
            Self::Missed(_) if is_stock => 6,
            Self::Reproduced | Self::Renamed(_) => 0,
            Self::StoodIn => 1,
            Self::OtherStock => 2,
            Self::Missed(_) => 4,
            Self::OtherCause(_) => 5,
        }
    }
}

fn verdict(
    source: &SourceReport,
    attempt: &Attempt,
    comparison: &Comparison,
    claim: &Claim,
    theirs: Found,
) -> Verdict {
    let is_it = |ours: &Found| claim.is_met_by(&Claim::new(ours.finding, str::to_owned));
    let compared = (attempt.probed.all().filter(is_it))
        .map(|ours| (comparison.likeness(theirs, ours), &ours.finding.note));
    match compared.max() {
        Some((Likeness::Same, _)) => Verdict::Reproduced,
        Some((Likeness::Unknown, _)) => Verdict::StoodIn,
        // A tester's report holds no schemas, so a stock fault is often the nearest that there is.
        Some(_) if source.is_a_testers && comparison.is_stock => Verdict::OtherStock,
        Some((_, note)) => Verdict::OtherCause(note.clone().unwrap_or_default()),
        None => match newer_code(source, attempt, comparison, theirs) {
            Some(code) => Verdict::Renamed(code),
            None => Verdict::Missed(why_missed(claim, source)),
        },
    }
}

/// The code that has since been made for the reply that an older probe quotes.
fn newer_code(
    source: &SourceReport,
    attempt: &Attempt,
    comparison: &Comparison,
    theirs: Found,
) -> Option<Code> {
    theirs.evidence.is_none().then_some(())?;
    let older = theirs.code()?;
    let is_it = |ours: &Found| {
        let is_new = |code: Code| code.refines(older) && source.with_code(code).next().is_none();
        ours.code().is_some_and(is_new) && comparison.quotes_the_same(theirs, *ours)
    };
    attempt.probed.all().find(is_it)?.code()
}

async fn attempt(draft: Draft<'_>, lab: &Lab) -> Result<Attempt> {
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
        Ok(report) => Ok(SourceReport::new(report)),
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
        probed,
        seen,
        reached: visit.record.reached,
    })
}

fn why_missed(claim: &Claim, source: &SourceReport) -> &'static str {
    match claim.known {
        None if claim.code.starts_with("x-") => "it is that probe's own code",
        None => "this release knows no such code",
        Some(Code::NetworkFailed) => "the fault is in the probe's own network, not in a server",
        Some(Code::ProxyFailed) => "the fault is in the probe's own proxy, not in a server",
        Some(code) if code.about().needs_more_than_defaults() => {
            "it takes --allow-writes, --throwaway or tasks, and a scenario is drafted without them"
        }
        Some(_) if source.is_a_testers => "coldconnect check does not see it in the scenario",
        Some(_) if source.report.findings.len() > 1 => {
            "the reference probe does not see it in a visit with this outcome and the other findings"
        }
        Some(_) => "the reference probe does not see it in a visit with this outcome",
    }
}
