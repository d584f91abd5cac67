//! All that the outputs say of one check, worked out once so that they agree.

use std::collections::HashMap;

use coldconnect_golden::{Area, Check, Checkup, Gate, LeftOnServer, Report, Severity};
use serde::Serialize;

use super::causes::{self, Cause};
use super::coverage::Coverage;
use crate::base::glob::Pattern;
use crate::base::text::{counted, printable, shell_words};
use crate::run::baseline::KnownFindings;

/// Stands in every output for people.
pub(super) const NO_PROMISE: &str = "These checks are mechanical. They cannot show that a server is safe, or that a directory will accept it.";

/// What the user asked for.
pub(super) struct Invocation {
    /// The saved list of tools, where no server was visited.
    pub file: Option<String>,
    pub areas: Vec<Area>,
    pub fail_on: Option<Severity>,
    pub baseline: Option<KnownFindings>,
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
    /// The new ones, then those in the baseline.
    pub causes: Vec<Cause>,
    pub stale: Vec<String>,
    pub gaps: Vec<Gap>,
    pub left: Vec<LeftOnServer>,
    /// The costliest first.
    pub tools: Vec<ToolLine>,
    pub tokens: u64,
    pub repeat: String,
}

/// The tools that were left alone for lack of a mark.
#[derive(Serialize)]
pub(super) struct Unmarked {
    pub sentence: String,
    /// For a shell. It holds the server's text.
    pub option: String,
}

#[derive(Serialize)]
pub(super) struct AreaLine {
    pub area: Area,
    pub question: &'static str,
    pub state: String,
    /// Of its new findings.
    pub gravest: Option<Severity>,
    /// Whether the checks that were made in it ran to their end and found nothing.
    pub found_nothing: bool,
    pub was_looked_at: bool,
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
    pub findings: usize,
    pub was_called: bool,
}

impl Digest {
    /// Also writes into the report what the baseline and the gate make of it.
    pub fn new(mut report: Report, invocation: &Invocation) -> Self {
        let mut checkup = report.check.take().unwrap_or_default();
        let coverage = Coverage::new(&checkup, &invocation.areas);
        let baseline = invocation.baseline.as_ref();
        for finding in &mut report.findings {
            finding.known = baseline.and_then(|it| it.reason(finding)).map(String::from);
        }
        let causes = causes::group(&report);
        let gaps = gaps(&checkup);
        let tools = tools(&report, &checkup, &coverage);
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
            facts: facts(&report, &checkup),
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
            gate: (invocation.fail_on).map(|it| gate(it, &causes, coverage.shortfall())),
            areas: (Area::USUAL
                .iter()
                .map(|it| AreaLine::new(*it, &causes, &gaps, &coverage)))
            .collect(),
            causes,
            stale: stale.unwrap_or_default(),
            gaps,
            left: checkup.left_behind(),
            tokens: tools.iter().map(|it| it.tokens).sum(),
            tools,
            repeat: invocation.repeat.clone(),
            report,
        };
        (checkup.stale_in_baseline, checkup.gate) = (digest.stale.clone(), digest.gate.clone());
        digest.report.check = Some(checkup);
        digest
    }

    pub fn new_causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(|it| !it.is_known)
    }

    pub fn known_causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(|it| it.is_known)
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
                "Not called, for lack of the mark readOnlyHint: true: {}. Mark those that only read, or vouch for them, and for no other:",
                counted(tools.len(), "tool")
            ),
            option: Vec::from_iter(values.map(option)).join(" "),
        })
    }
}

fn gate(fail_on: Severity, causes: &[Cause], shortfall: Option<&str>) -> Gate {
    let is_past = |it: &&Cause| !it.is_known && it.severity >= fail_on;
    let past = causes.iter().filter(is_past).count();
    let new = if causes.iter().any(|it| it.is_known) {
        "new finding"
    } else {
        "finding"
    };
    let grave = match fail_on {
        Severity::High => " of high severity",
        Severity::Medium => " of medium or high severity",
        Severity::Low => "",
    };
    let reason = match (shortfall, past) {
        (Some(shortfall), _) => shortfall.to_owned(),
        (None, 0) => format!("no {new}{grave} in what was checked"),
        (None, _) => format!("{}{grave}", counted(past, new)),
    };
    Gate {
        fail_on,
        passed: past == 0 && shortfall.is_none(),
        reason,
    }
}

impl AreaLine {
    fn new(area: Area, causes: &[Cause], gaps: &[Gap], coverage: &Coverage) -> Self {
        let causes: Vec<_> = causes.iter().filter(|it| it.area == area).collect();
        let gaps = gaps.iter().filter(|it| it.area == area).count();
        let was_looked_at = coverage.looked_at(area);
        let mut parts = counts(causes.iter().copied());
        let reach = match area {
            Area::Contract | Area::Security => Some(coverage.count(Check::Result)),
            Area::Robustness => Some(coverage.count(Check::BadInput)),
            _ => None,
        };
        let listed = coverage.listed();
        let lack = match coverage.count(Check::Call) {
            0 => "no tool was called",
            _ => "no tool gave a result",
        };
        match (was_looked_at, parts.is_empty(), reach) {
            (true, _, Some(0)) => parts.push(format!("only partly checked: {lack}")),
            (true, true, Some(reach)) if reach < listed => {
                parts.push(format!("nothing found in {reach} of {listed} tools"));
            }
            (true, true, _) if area == Area::Protocol => {
                parts.push(format!(
                    "nothing found in {}",
                    counted(coverage.requirements(), "requirement")
                ));
            }
            (true, true, _) => parts.push("nothing found".into()),
            (true, false, _) => {}
            (false, true, _) if coverage.began(area) => parts.push("not checked to the end".into()),
            (false, true, _) => parts.push("not checked".into()),
            (false, false, _) => parts.push("not checked to the end".into()),
        }
        if was_looked_at && gaps > 0 {
            parts.push(format!("{} not made", counted(gaps, "check")));
        }
        Self {
            area,
            question: question(area),
            state: parts.join(", "),
            gravest: causes
                .iter()
                .filter(|it| !it.is_known)
                .map(|it| it.severity)
                .max(),
            found_nothing: was_looked_at && reach != Some(0) && causes.is_empty(),
            was_looked_at: was_looked_at && reach != Some(0),
        }
    }
}

fn question(area: Area) -> &'static str {
    match area {
        Area::Connect => "Can a client get in?",
        Area::Contract => "Does each tool keep its own contract?",
        Area::Robustness => "Does it fail cleanly?",
        Area::Security => "Are its hints true, and its doors shut?",
        Area::Protocol => "Does it keep the rest of the protocol?",
        Area::OpenaiStore => "Does it break a rule of the ChatGPT directory?",
        Area::AnthropicStore => "Does it break a rule of the Claude directory?",
        _ => "",
    }
}

/// Such as `2 high`, `1 low` and `3 in the baseline`.
fn counts<'a>(causes: impl Iterator<Item = &'a Cause>) -> Vec<String> {
    let label = |it: &Cause| match it.is_known {
        true => "in the baseline".to_owned(),
        false => it.severity.to_string(),
    };
    let labels: Vec<_> = causes.map(label).collect();
    let runs = labels.chunk_by(|a, b| a == b);
    runs.map(|run| format!("{} {}", run.len(), run[0]))
        .collect()
}

fn tally(causes: &[Cause], gaps: &[Gap]) -> String {
    let found = match causes.len() {
        0 => "No findings".to_owned(),
        all => format!(
            "{} ({})",
            counted(all, "finding"),
            counts(causes.iter()).join(", ")
        ),
    };
    match gaps.len() {
        0 => found,
        gaps => format!("{found}, {} not made", counted(gaps, "check")),
    }
}

fn facts(report: &Report, checkup: &Checkup) -> Vec<(&'static str, String)> {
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
        ("started", started.unwrap_or_default()),
        ("requests", report.requests.len().to_string()),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

fn gaps(checkup: &Checkup) -> Vec<Gap> {
    let (mut gaps, mut places) = (Vec::new(), HashMap::new());
    for it in &checkup.not_checked {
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

fn tools(report: &Report, checkup: &Checkup, coverage: &Coverage) -> Vec<ToolLine> {
    let mut findings = HashMap::<_, usize>::new();
    for tool in report.findings.iter().flat_map(|it| &it.tool) {
        *findings.entry(tool).or_default() += 1;
    }
    let mut tools: Vec<_> = (checkup.tool_costs.iter())
        .map(|it| ToolLine {
            name: it.tool.clone(),
            tokens: it.tokens,
            findings: findings.get(&it.tool).copied().unwrap_or(0),
            was_called: coverage.ran_on(Check::Call, &it.tool),
        })
        .collect();
    tools.sort_by_key(|it| std::cmp::Reverse(it.tokens));
    tools
}
