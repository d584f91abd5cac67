//! All that the outputs say of one check, worked out once so that they agree.

use std::collections::HashMap;
use std::path::PathBuf;

use coldconnect_golden::{Area, Check, Checkup, Gate, LeftOnServer, Report, Severity, Task};
use serde::Serialize;

use super::areas::{self, AreaLine};
use super::causes::{self, Cause, Standing};
use super::coverage::Coverage;
use super::earlier::Earlier;
use super::remarks::{self, Remark};
use super::stores::Stores;
use crate::base::glob::Pattern;
use crate::base::text::{counted, printable, shell_words};
use crate::output::changes::ToolList;
use crate::output::notices::BREAKING;
use crate::run::baseline::KnownFindings;

/// Stands in every output for people.
pub(super) const NO_PROMISE: &str = "These checks are mechanical. They cannot show that a server is safe, or that a directory will accept it.";

/// What the user asked for.
pub(super) struct Invocation {
    /// The saved list of tools, where no server was visited.
    pub file: Option<String>,
    pub areas: Vec<Area>,
    pub fail_on: Option<Severity>,
    pub forbids_skips: bool,
    pub stores: Stores,
    pub baseline: Option<KnownFindings>,
    pub earlier: Option<Earlier>,
    /// Where the server's source is.
    pub source: PathBuf,
    /// The command that makes this check again.
    pub repeat: String,
}

#[derive(Serialize)]
pub(super) struct Digest {
    #[serde(skip)]
    pub report: Report,
    /// The endpoint, or the file.
    pub subject: String,
    pub facts: Vec<(&'static str, String)>,
    /// The count of findings, and what it must be read with.
    pub tally: String,
    pub is_without_calls: bool,
    pub unmarked: Option<Unmarked>,
    pub shortfall: Option<&'static str>,
    pub gate: Option<Gate>,
    pub areas: Vec<AreaLine>,
    /// In the order of their standings.
    pub causes: Vec<Cause>,
    pub remarks: Vec<Remark>,
    /// Since the earlier check, but for what stands among the causes.
    pub changes: Vec<String>,
    pub stale: Vec<String>,
    pub gaps: Vec<Gap>,
    pub left: Vec<LeftOnServer>,
    /// The costliest first.
    pub tools: Vec<ToolLine>,
    pub tokens: u64,
    pub repeat: String,
    #[serde(skip)]
    pub source: PathBuf,
}

/// The tools that were left alone for lack of a mark.
#[derive(Serialize)]
pub(super) struct Unmarked {
    pub sentence: String,
    /// For a shell. It holds the server's text.
    pub option: String,
}

/// One check that was not made for one reason, with each tool that it was not made on.
#[derive(Serialize)]
pub(super) struct Gap {
    pub area: Area,
    pub check: String,
    pub reason: String,
    pub tools: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct ToolLine {
    pub name: String,
    pub tokens: u64,
    /// The code and the id of each cause that it has a part in.
    pub causes: Vec<(String, String)>,
    pub was_called: bool,
}

impl Digest {
    /// Also writes into the report what the baseline and the gate make of it.
    pub fn new(mut report: Report, invocation: &Invocation) -> Self {
        let listed = invocation
            .earlier
            .as_ref()
            .and_then(|_| ToolList::of(&report));
        let mut checkup = report.check.take().unwrap_or_default();
        let baseline = invocation.baseline.as_ref();
        for finding in &mut report.findings {
            finding.known = baseline.and_then(|it| it.reason(finding)).map(String::from);
        }
        checkup.changes = invocation.earlier.as_ref().map(|earlier| {
            let coverage = Coverage::new(&checkup, &invocation.areas);
            earlier.changes(&report, listed, &coverage, |it| {
                invocation.stores.counts(it)
            })
        });
        let coverage = Coverage::new(&checkup, &invocation.areas);
        let causes = causes::all(&report, checkup.changes.as_ref(), invocation);
        let gaps = gaps(&checkup, &invocation.stores);
        let tools = tools(&causes, &checkup, &coverage);
        let changes = (checkup.changes.as_ref().zip(invocation.earlier.as_ref()))
            .map(|(changes, earlier)| remarks::lines_of_changes(changes, earlier.allows_breaking));
        let is_without_calls = invocation.file.is_none() && coverage.count(Check::Call) == 0;
        let stale = baseline.map(|it| {
            it.stale(&report.findings, |code, cause, tools| {
                coverage.looked_for(code, cause, tools)
            })
        });
        let mut digest = Self {
            subject: (invocation.file.clone().or(report.url.clone()))
                .or(checkup.command.clone())
                .unwrap_or_default(),
            facts: facts(&report, &checkup, &coverage),
            tally: match (is_without_calls, coverage.count(Check::Result)) {
                (true, _) => "No tool was called. ",
                (false, 0) if invocation.file.is_none() => "No tool gave a result. ",
                _ => "",
            }
            .to_owned()
                + &tally(&causes, &gaps),
            is_without_calls,
            unmarked: Unmarked::new(&checkup.unmarked),
            shortfall: coverage.shortfall(),
            gate: (invocation.fail_on).map(|it| {
                gate(
                    it,
                    &causes,
                    coverage.shortfall(),
                    &checkup.tasks,
                    invocation.forbids_skips,
                )
            }),
            areas: Vec::new(),
            causes,
            remarks: Vec::new(),
            changes: changes.unwrap_or_default(),
            stale: stale.unwrap_or_default(),
            gaps,
            left: checkup.left_behind(),
            tokens: tools.iter().map(|it| it.tokens).sum(),
            tools,
            repeat: invocation.repeat.clone(),
            source: invocation.source.clone(),
            report,
        };
        digest.areas = areas::lines(&digest, &checkup, &coverage, invocation);
        digest.remarks = remarks::all(&digest, &checkup, &coverage, invocation);
        (checkup.stale_in_baseline, checkup.gate) = (digest.stale.clone(), digest.gate.clone());
        digest.report.check = Some(checkup);
        digest
    }

    pub fn with_standing(&self, standing: Standing) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(move |it| it.standing == standing)
    }

    pub fn tasks(&self) -> &[Task] {
        self.report.check.as_ref().map_or(&[], |it| &it.tasks)
    }
}

impl Unmarked {
    const MOST_NAMES: usize = 200;

    fn new(tools: &[String]) -> Option<Self> {
        // No pattern stands for exactly a name with a comma or a hidden character.
        let is_plain = |name: &&String| !name.contains(',') && printable(name) == **name;
        let names = tools.iter().filter(is_plain).take(Self::MOST_NAMES);
        let (apart, listed): (Vec<_>, Vec<_>) = names
            .map(|it| Pattern::escaped(it))
            .partition(|it| it.contains('{'));
        let values = (!listed.is_empty())
            .then(|| listed.join(","))
            .into_iter()
            .chain(apart);
        let option = |value: String| match value.starts_with('-') {
            true => shell_words([&format!("--assume-read-only={value}")]),
            false => format!("--assume-read-only {}", shell_words([&value])),
        };
        (!tools.is_empty()).then(|| Self {
            sentence: format!(
                "Not called, for lack of readOnlyHint: {}. Mark those that only read, or name only those in:",
                counted(tools.len(), "tool")
            ),
            option: Vec::from_iter(values.map(option)).join(" "),
        })
    }
}

fn gate(
    fail_on: Severity,
    causes: &[Cause],
    shortfall: Option<&str>,
    tasks: &[Task],
    forbids_skips: bool,
) -> Gate {
    let unrun = tasks.iter().filter(|it| it.did_not_run()).count();
    let unrun = (unrun > 0).then(|| {
        format!(
            "{} of --tasks could not be run or proven",
            counted(unrun, "task")
        )
    });
    let (mut past, mut rules, mut changes) = (0, 0, 0);
    for cause in causes.iter().filter(|it| it.fails_the_gate) {
        match cause.severity >= fail_on {
            _ if cause.code == BREAKING.code => changes += cause.cases.len(),
            true => past += 1,
            false => rules += 1,
        }
    }
    let new = if causes.iter().any(|it| it.standing == Standing::Known) {
        "new finding"
    } else {
        "finding"
    };
    let grave = match fail_on {
        Severity::High => " of high severity",
        Severity::Medium => " of medium or high severity",
        Severity::Low => "",
    };
    let failures = [
        (changes > 0).then(|| counted(changes, "breaking change")),
        (past > 0).then(|| format!("{}{grave}", counted(past, new))),
        (rules > 0).then(|| format!("{} of a store", counted(rules, "broken rule"))),
        unrun.clone().filter(|_| forbids_skips),
    ];
    let failures = Vec::from_iter(failures.into_iter().flatten());
    let reason = match (shortfall, &failures[..]) {
        (Some(shortfall), _) => shortfall.to_owned(),
        (None, []) => {
            let but = unrun.map(|it| format!(", but {it}; --no-skips fails on that"));
            format!(
                "no {new}{grave} in what was checked{}",
                but.unwrap_or_default()
            )
        }
        (None, _) => failures.join(", and "),
    };
    Gate {
        fail_on,
        passed: failures.is_empty() && shortfall.is_none(),
        reason,
    }
}

fn tally(causes: &[Cause], gaps: &[Gap]) -> String {
    let found = match causes
        .iter()
        .filter(|it| it.standing != Standing::Store)
        .count()
    {
        0 => "No findings".to_owned(),
        all => format!(
            "{} ({})",
            counted(all, "finding"),
            areas::counts(causes.iter()).join(", ")
        ),
    };
    match gaps.len() {
        0 => found,
        gaps => format!("{found}, {} not made", counted(gaps, "check")),
    }
}

fn facts(report: &Report, checkup: &Checkup, coverage: &Coverage) -> Vec<(&'static str, String)> {
    let [called, answered] = [Check::Call, Check::Result].map(|it| coverage.count(it));
    let called = match coverage.listed() {
        0 => None,
        listed if called == 0 => Some(format!("0 of {listed}")),
        listed => Some(format!("{called} of {listed} ({answered} gave a result)")),
    };
    let handshake = report.initialize.clone().unwrap_or_default();
    let server = [handshake.server_name, handshake.server_version];
    let started = report.requests.first().and_then(|it| it.time.clone());
    let mut facts = vec![
        (
            "server",
            Vec::from_iter(server.into_iter().flatten()).join(" "),
        ),
        match &checkup.revisions[..] {
            [] | [_] => ("revision", handshake.protocol_version.unwrap_or_default()),
            all => ("revisions", all.join(", ")),
        },
        ("tools called", called.unwrap_or_default()),
        ("started", started.unwrap_or_default()),
        ("requests", report.requests.len().to_string()),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

fn gaps(checkup: &Checkup, stores: &Stores) -> Vec<Gap> {
    let (mut gaps, mut places) = (Vec::new(), HashMap::new());
    for it in (checkup.not_checked.iter()).filter(|it| stores.heeds(it.area)) {
        let place = *places
            .entry((it.area, &it.check, &it.reason))
            .or_insert_with(|| {
                let (check, reason) = (it.check.clone(), it.reason.clone());
                gaps.push(Gap {
                    area: it.area,
                    check,
                    reason,
                    tools: Vec::new(),
                });
                gaps.len() - 1
            });
        gaps[place].tools.extend(it.tool.clone());
    }
    gaps.sort_by_key(|it| it.area);
    gaps
}

fn tools(causes: &[Cause], checkup: &Checkup, coverage: &Coverage) -> Vec<ToolLine> {
    let mut of_tools = HashMap::<_, Vec<_>>::new();
    for cause in causes.iter().filter(|it| it.standing != Standing::Store) {
        for tool in &cause.tools {
            (of_tools.entry(tool).or_default()).push((cause.code.clone(), cause.id.clone()));
        }
    }
    let mut tools: Vec<_> = (checkup.tool_costs.iter())
        .map(|it| ToolLine {
            name: it.tool.clone(),
            tokens: it.tokens,
            causes: of_tools.remove(&it.tool).unwrap_or_default(),
            was_called: coverage.ran_on(Check::Call, &it.tool),
        })
        .collect();
    tools.sort_by_key(|it| std::cmp::Reverse(it.tokens));
    tools
}
