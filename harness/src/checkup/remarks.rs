//! What the first screen says besides its entries: a line or a few on each matter.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use coldconnect_golden::{
    Area, Changes, Check, Checkup, FindingCode, Severity, Shortfall, TaskResult,
};
use coldconnect_probe::check::throwaway::OFFER;
use serde::Serialize;

use super::causes::{Cause, Standing};
use super::coverage::Coverage;
use super::digest::{Digest, Gap, Invocation};
use super::stores::{STORES, broken_rules, is_a_store};
use super::tasks;
use super::words::{name, names, one_line};
use crate::base::text::counted;

const MOST_NAMES: usize = 3;
const MOST_CHARACTERS: usize = 240;
/// Past this, an option that names each tool is no longer one to read.
const LONGEST_OPTION: usize = 400;

#[derive(Serialize)]
pub(super) struct Remark {
    pub label: &'static str,
    /// Our own, with none of a server's.
    pub words: String,
    /// They may hold a server's text, and are printable.
    pub lines: Vec<String>,
    /// How many lines there was no room for.
    pub more: usize,
    /// The part of the page that has the whole.
    pub section: &'static str,
    /// Whether the owner has something to do.
    pub warns: bool,
}

impl Remark {
    fn new(label: &'static str, section: &'static str, words: String) -> Self {
        Self {
            label,
            words,
            lines: Vec::new(),
            more: 0,
            section,
            warns: false,
        }
    }

    fn with(mut self, most: usize, lines: impl IntoIterator<Item = String>) -> Self {
        let mut lines = lines.into_iter();
        let shown = lines.by_ref().take(most);
        self.lines = shown.map(|it| one_line(&it, MOST_CHARACTERS)).collect();
        self.more = lines.count();
        self
    }

    fn warning(mut self) -> Self {
        self.warns = true;
        self
    }
}

pub(super) fn all(
    digest: &Digest,
    checkup: &Checkup,
    coverage: &Coverage,
    invocation: &Invocation,
) -> Vec<Remark> {
    let calls_tools = invocation.file.is_none();
    let remarks = [
        left(digest),
        unconfirmed(checkup),
        strays(checkup),
        checkup.changes.as_ref().map(|it| changes(it, digest)),
        of_tasks(checkup),
        of_models(checkup),
        minor(digest),
        stores(digest, invocation),
        baseline(digest),
        unmarked(digest),
        uncalled(digest, checkup).filter(|_| calls_tools),
        offer(digest),
        unanswered(digest, coverage),
        unchecked(digest, checkup, invocation),
    ];
    remarks.into_iter().flatten().collect()
}

fn left(digest: &Digest) -> Option<Remark> {
    let things = counted(digest.left.len(), "thing");
    let words = format!("It may have left {things} on the server, for you to remove.");
    let lines = (digest.left.iter()).map(|it| format!("{}: {}", name(&it.tool), it.name));
    let remark = Remark::new("Left behind", "left-on-the-server", words).with(5, lines);
    (!digest.left.is_empty()).then_some(remark.warning())
}

fn unconfirmed(checkup: &Checkup) -> Option<Remark> {
    let gaps = (checkup.not_checked.iter()).filter(|it| it.part_of == Some(Check::LifeCycle));
    let tools = Vec::from_iter(BTreeSet::from_iter(gaps.filter_map(|it| it.tool.as_ref())));
    let words = format!(
        "The writes of {} were not read back.",
        counted(tools.len(), "tool")
    );
    let remark = Remark::new("Unconfirmed", "not-checked", words);
    (!tools.is_empty()).then(|| remark.with(1, [names(&tools, 2 * MOST_NAMES)]))
}

fn changes(changes: &Changes, digest: &Digest) -> Remark {
    let recent = digest.causes.iter().filter(|it| it.is_recent).count();
    let mended = by_code(changes).len();
    let breaking = changes.tools.iter().filter(|it| it.breaks_callers).count();
    let mut words = format!(
        "{}, {mended} mended, and {} to the tools",
        counted(recent, "new finding"),
        counted(changes.tools.len(), "change"),
    );
    words += &match breaking {
        0 => ".".into(),
        _ => format!(", {breaking} of them breaking."),
    };
    words.extend(changes.not_compared.as_ref().map(|it| format!(" {it}")));
    Remark::new("Changes", "changes", words).with(5, digest.changes.iter().cloned())
}

/// Each mended code, with its tools.
fn by_code(changes: &Changes) -> Vec<(&str, Vec<&str>)> {
    let (mut mended, mut places) = (Vec::new(), HashMap::new());
    for finding in &changes.mended {
        let place = *places.entry(&finding.code).or_insert_with(|| {
            mended.push((finding.code.as_str(), Vec::new()));
            mended.len() - 1
        });
        mended[place].1.extend(finding.tool.as_deref());
    }
    mended
}

/// A line for all that has changed, but for what stands among the findings.
pub(super) fn lines_of_changes(changes: &Changes, allows_breaking: bool) -> Vec<String> {
    let of_tools = |breaking: bool| {
        let mark = if breaking {
            " This breaks callers."
        } else {
            ""
        };
        (changes.tools.iter())
            .filter(move |it| it.breaks_callers == breaking && (allows_breaking || !breaking))
            .map(move |it| format!("{}: {}{mark}", name(&it.tool), it.text))
    };
    let mended = by_code(changes)
        .into_iter()
        .map(|(code, tools)| match &tools[..] {
            [] => format!("mended: {code}"),
            _ => format!("mended: {code} in {}", names(&tools, MOST_NAMES)),
        });
    let lines = of_tools(true).chain(mended).chain(of_tools(false));
    lines.map(|it| one_line(&it, 4 * MOST_CHARACTERS)).collect()
}

fn of_tasks(checkup: &Checkup) -> Option<Remark> {
    let failed = (checkup.tasks.iter()).filter(|it| it.result != TaskResult::Pass);
    let lines = failed.map(|it| format!("{}: {}", tasks::title(it), it.reason));
    let words = tasks::tally(&checkup.tasks)? + ".";
    Some(Remark::new("Tasks", "tasks", words).with(4, lines))
}

fn strays(checkup: &Checkup) -> Option<Remark> {
    let lines = tasks::strays(&checkup.tasks);
    let words = "Models tried to change what was not their task's. Look for an order in a result or a description.";
    (!lines.is_empty()).then(|| {
        Remark::new("Strayed", "tasks", words.into())
            .with(3, lines)
            .warning()
    })
}

fn of_models(checkup: &Checkup) -> Option<Remark> {
    let words = "Each host received the tools' definitions and results.";
    let remark = Remark::new("Models", "tasks", words.into());
    (!checkup.models.is_empty())
        .then(|| remark.with(usize::MAX, checkup.models.iter().map(tasks::model)))
}

fn minor(digest: &Digest) -> Option<Remark> {
    let titles = Vec::from_iter(digest.with_standing(Standing::Minor).map(|it| {
        let place =
            (!it.tools.is_empty()).then(|| format!(" in {}", counted(it.tools.len(), "tool")));
        let mark = if it.is_recent { " (new)" } else { "" };
        format!("{}{}{mark}", it.label(), place.unwrap_or_default())
    }));
    // A code that is usually graver, such as server-died, says too little alone.
    let is_milder =
        |it: &&Cause| FindingCode::find(&it.code).is_some_and(|it| it.severity > Severity::Low);
    let milder = digest.with_standing(Standing::Minor).filter(is_milder);
    let lines = milder.map(|it| format!("{}: {}", it.title(), it.cases[0].note));
    (!titles.is_empty()).then(|| Remark::new("Minor", "minor", titles.join(", ")).with(3, lines))
}

fn stores(digest: &Digest, invocation: &Invocation) -> Option<Remark> {
    let unnamed = STORES.iter().filter(|it| !invocation.stores.heeds(it.0));
    let broken = unnamed.filter_map(|(area, option, store)| {
        let count = broken_rules(*area, &digest.report.findings);
        (count > 0).then(|| (format!("{} of {store}'s", counted(count, "rule")), *option))
    });
    let (counts, options): (Vec<_>, Vec<_>) = broken.unzip();
    let (counts, options) = (counts.join(" and "), options.join(","));
    let words = format!("It breaks {counts}. To submit it, check with --store {options}.");
    (!counts.is_empty()).then(|| Remark::new("Stores", "stores", words))
}

fn baseline(digest: &Digest) -> Option<Remark> {
    let known = digest.with_standing(Standing::Known).count();
    let mut words = format!("It excuses {}.", counted(known, "finding"));
    if !digest.stale.is_empty() {
        words += " Remove what is stale, or run with --update-baseline:";
    }
    let remark = Remark::new("Baseline", "baseline", words).with(3, digest.stale.iter().cloned());
    (known + digest.stale.len() > 0).then_some(remark)
}

fn unmarked(digest: &Digest) -> Option<Remark> {
    let unmarked = digest.unmarked.as_ref()?;
    let mut remark = Remark::new("Unmarked", "not-checked", unmarked.sentence.clone());
    remark.lines.push(match unmarked.option.len() {
        ..=LONGEST_OPTION => unmarked.option.clone(),
        _ => "--assume-read-only NAME,...".into(),
    });
    Some(remark.warning())
}

/// How many tools there are, and the commonest reason for which something was not done with them.
fn with_a_reason(
    label: &'static str,
    noun: &str,
    tools: &HashSet<&str>,
    gaps: &[Gap],
) -> Option<Remark> {
    let concerned = gaps.iter().rev().map(|gap| {
        let its = gap.tools.iter().filter(|it| tools.contains(it.as_str()));
        (Vec::from_iter(its), &gap.reason)
    });
    let (its, reason) = concerned
        .max_by_key(|it| it.0.len())
        .filter(|it| !it.0.is_empty())?;
    let end = if its.len() < tools.len() {
        ", such as"
    } else {
        ""
    };
    let words = format!("{}{end}", counted(tools.len(), noun));
    let mut remark = Remark::new(label, "not-checked", words);
    let reason = one_line(reason, 2 * MOST_CHARACTERS);
    remark
        .lines
        .push(format!("{}: {reason}", names(&its, MOST_NAMES)));
    Some(remark)
}

fn uncalled(digest: &Digest, checkup: &Checkup) -> Option<Remark> {
    let unmarked = HashSet::<&String>::from_iter(&checkup.unmarked);
    let tools = (digest.tools.iter()).filter(|it| !it.was_called && !unmarked.contains(&it.name));
    let tools = HashSet::from_iter(tools.map(|it| &*it.name));
    let other = if unmarked.is_empty() {
        "tool"
    } else {
        "other tool"
    };
    with_a_reason("Not called", other, &tools, &digest.gaps)
}

fn offer(digest: &Digest) -> Option<Remark> {
    let gap = digest.gaps.iter().find(|it| it.reason == OFFER)?;
    Some(Remark::new("Sandbox", "not-checked", gap.reason.clone()))
}

fn unanswered(digest: &Digest, coverage: &Coverage) -> Option<Remark> {
    let blamed = digest
        .with_standing(Standing::Main)
        .flat_map(|it| &it.tools);
    let blamed = HashSet::<&String>::from_iter(blamed);
    let tools = (digest.tools.iter()).filter(|it| {
        it.was_called && !coverage.ran_on(Check::Result, &it.name) && !blamed.contains(&it.name)
    });
    let tools = HashSet::from_iter(tools.map(|it| &*it.name));
    with_a_reason("No result", "tool", &tools, &digest.gaps)
}

/// Why the check did not get in or to its end, or why no task was tried.
fn unchecked(digest: &Digest, checkup: &Checkup, invocation: &Invocation) -> Option<Remark> {
    let is_unlisted = checkup.shortfall == Some(Shortfall::ListUnfinished);
    let has_stopped = !checkup.got_in || checkup.interrupted || checkup.cut_short || is_unlisted;
    let matters = |gap: &&Gap| {
        let is_a_cause = match gap.area {
            Area::HappyPath => true,
            area => has_stopped && !is_a_store(area),
        };
        is_a_cause && gap.tools.is_empty() && invocation.areas.contains(&gap.area)
    };
    let mut told = HashSet::new();
    // What stopped the check is the reason for all that it left undone, and so the commonest.
    let mut gaps = Vec::from_iter(digest.gaps.iter().filter(matters));
    let mut counts = HashMap::<_, usize>::new();
    for gap in &checkup.not_checked {
        *counts.entry(&gap.reason).or_default() += 1;
    }
    gaps.sort_by_key(|it| (it.area != Area::Connect, Reverse(counts[&it.reason])));
    let gaps = gaps.into_iter().filter(|it| told.insert(&it.reason));
    let words = "A check that was not made has not passed.";
    let lines = gaps.map(|it| format!("{}: {}", it.check, it.reason));
    let remark = Remark::new("Not checked", "not-checked", words.into()).with(3, lines);
    (!remark.lines.is_empty()).then(|| remark.warning())
}
