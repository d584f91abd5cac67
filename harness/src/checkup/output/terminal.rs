//! A check for a person at a terminal: what breaks, a remark on each other matter, and the verdict.

use std::fmt::{self, Write};

use anstyle::Style;
use coldconnect_golden::{Checkup, PlannedCall, Severity};

use super::cases::{BRIEF, Block, as_text, blocks};
use crate::base::console::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::base::text::{clipped, counted, printable};
use crate::checkup::causes::{Cause, Standing};
use crate::checkup::digest::{Digest, NO_PROMISE};
use crate::checkup::remarks::Remark;
use crate::checkup::tasks;
use crate::checkup::words::{name, names, one_line, sentence};

/// With more entries than this, each leaves out what it does to users, so that all fit on a screen.
const MOST_WHOLE_ENTRIES: usize = 4;
/// How a reply ends whose data is kept out of the report.
const WITHHELD: &str = r#""result"[...]"#;
const LABEL_WIDTH: usize = 13;

pub(crate) fn render(digest: &Digest, is_verbose: bool) -> Result<String, fmt::Error> {
    let mut out = String::new();
    writeln!(
        out,
        "{BOLD}coldconnect check {}{BOLD:#}",
        printable(&digest.subject)
    )?;
    let facts = digest
        .facts
        .iter()
        .filter(|(label, _)| is_verbose || !["started", "requests"].contains(label))
        .map(|(label, value)| format!("{label} {}", name(value)));
    let facts = Vec::from_iter(facts).join(", ");
    if !facts.is_empty() {
        writeln!(out, "{DIM}{facts}{DIM:#}")?;
    }
    let checkup = digest.report.check.as_ref();
    if let Some((checkup, calls)) = checkup.and_then(|it| Some((it, it.plan.as_ref()?))) {
        unmarked(&mut out, digest)?;
        plan(&mut out, calls)?;
        let tasks = (checkup.tasks.iter()).map(|it| format!("{}: {}", name(&it.name), it.reason));
        listed(&mut out, "Tasks, and why each was not tried", tasks)?;
        models(&mut out, checkup)?;
        return Ok(out);
    }
    match is_verbose {
        true => everything(&mut out, digest)?,
        false => first_screen(&mut out, digest)?,
    }
    verdict(&mut out, digest, is_verbose)?;
    Ok(out)
}

fn first_screen(out: &mut String, digest: &Digest) -> fmt::Result {
    let causes = Vec::from_iter(digest.with_standing(Standing::Main));
    for cause in &causes {
        title(out, cause, causes.len() <= MOST_WHOLE_ENTRIES)?;
        (cause.gist.iter()).try_for_each(|line| writeln!(out, "  {line}"))?;
        fix(out, cause.first_fix())?;
    }
    if !digest.remarks.is_empty() {
        writeln!(out)?;
    }
    digest.remarks.iter().try_for_each(|it| remark(out, it))
}

fn remark(out: &mut String, remark: &Remark) -> fmt::Result {
    let style = if remark.warns { YELLOW.bold() } else { BOLD };
    writeln!(
        out,
        "{style}{:LABEL_WIDTH$}{style:#}{}",
        remark.label, remark.words
    )?;
    let more = (remark.more > 0).then(|| format!("and {} more", remark.more));
    (remark.lines.iter().chain(&more))
        .try_for_each(|line| writeln!(out, "{:LABEL_WIDTH$}{line}", ""))
}

fn everything(out: &mut String, digest: &Digest) -> fmt::Result {
    for group in digest.causes.chunk_by(|a, b| a.standing == b.standing) {
        match group[0].standing {
            Standing::Main | Standing::Minor => {}
            Standing::Store => heading(out, "Rules of the stores, which only --store counts")?,
            Standing::Known => heading(out, "Known, and in the baseline")?,
        }
        group.iter().try_for_each(|it| cause(out, it))?;
    }
    let checkup = digest.report.check.as_ref();
    let unclear = checkup.and_then(|it| it.changes.as_ref()?.not_compared.as_ref());
    listed(
        out,
        "Other changes since the earlier check",
        digest.changes.iter().chain(unclear),
    )?;
    for task in digest.tasks() {
        heading(out, &format!("Task {}", tasks::title(task)))?;
        labelled(
            out,
            &[vec![tasks::outline(task)], tasks::calls(task)].concat(),
        )?;
    }
    checkup.into_iter().try_for_each(|it| models(out, it))?;
    let stale = "Stale in the baseline: remove these, or run with --update-baseline";
    listed(out, stale, digest.stale.iter())?;
    unmarked(out, digest)?;
    gaps(out, digest)?;
    let left = (digest.left.iter()).map(|it| format!("{}: {}", name(&it.tool), it.name));
    listed(out, "Left on the server, for you to remove", left)?;
    tools(out, digest)?;
    heading(out, "By area")?;
    for line in &digest.areas {
        let style = line.gravest.map_or(Style::new(), style);
        writeln!(out, "  {:<16} {style}{}{style:#}", line.area, line.state)?;
    }
    let mut evidence = (digest.causes.iter().flat_map(|it| &it.cases)).flat_map(|it| &it.evidence);
    if evidence.any(|(label, text)| *label == "body" && text.ends_with(WITHHELD)) {
        writeln!(
            out,
            "What the tools returned is cut from the evidence. --show-results shows it."
        )?;
    }
    writeln!(out, "{DIM}{NO_PROMISE}{DIM:#}")
}

fn listed(out: &mut String, title: &str, lines: impl Iterator<Item: AsRef<str>>) -> fmt::Result {
    let mut lines = lines.peekable();
    if lines.peek().is_some() {
        heading(out, title)?;
    }
    lines.try_for_each(|it| writeln!(out, "  {}", printable(it.as_ref())))
}

fn models(out: &mut String, checkup: &Checkup) -> fmt::Result {
    let title = "Models, whose hosts receive the tools' definitions and results";
    listed(out, title, checkup.models.iter().map(tasks::model))
}

fn unmarked(out: &mut String, digest: &Digest) -> fmt::Result {
    (digest.unmarked.iter())
        .try_for_each(|it| writeln!(out, "\n{YELLOW}{}{YELLOW:#}\n  {}", it.sentence, it.option))
}

fn plan(out: &mut String, calls: &[PlannedCall]) -> fmt::Result {
    for group in calls.chunk_by(|a, b| a.called == b.called) {
        heading(
            out,
            if group[0].called {
                "Would be called"
            } else {
                "Would not be called"
            },
        )?;
        for call in group {
            let arguments = call
                .arguments
                .as_ref()
                .map(|it| clipped(&format!(" {it}"), 400));
            let arguments = arguments.unwrap_or_default();
            writeln!(out, "  {}{}", name(&call.tool), printable(&arguments))?;
            writeln!(out, "    {DIM}{}{DIM:#}", printable(&call.reason))?;
        }
    }
    writeln!(
        out,
        "\n{BOLD}No tool was called. This was a dry run.{BOLD:#}"
    )?;
    writeln!(
        out,
        "A check starts with these arguments. It then tries ids from results, other values that only read, and bad input."
    )
}

fn style(severity: Severity) -> Style {
    match severity {
        Severity::High => RED,
        Severity::Medium => YELLOW.bold(),
        Severity::Low => BOLD,
    }
}

fn heading(out: &mut String, title: &str) -> fmt::Result {
    writeln!(out, "\n{BOLD}{title}{BOLD:#}")
}

fn title(out: &mut String, cause: &Cause, with_effect: bool) -> fmt::Result {
    let (style, severity) = (
        style(cause.severity),
        cause.severity.to_string().to_uppercase(),
    );
    let mark = if cause.is_recent { " (new)" } else { "" };
    let title = cause.title();
    writeln!(
        out,
        "\n{style}{severity}{style:#} {BOLD}{title}{BOLD:#}{mark}"
    )?;
    (cause.about.iter().filter(|_| with_effect)).try_for_each(|it| writeln!(out, "  {}", it.effect))
}

fn fix(out: &mut String, fix: Option<&str>) -> fmt::Result {
    (fix.iter())
        .try_for_each(|it| writeln!(out, "  {BOLD}Fix:{BOLD:#} {}", one_line(it, usize::MAX)))
}

fn labelled(out: &mut String, blocks: &[Block]) -> fmt::Result {
    as_text(blocks).lines().try_for_each(|line| match line {
        "" => writeln!(out),
        _ => writeln!(out, "    {line}"),
    })
}

fn cause(out: &mut String, cause: &Cause) -> fmt::Result {
    title(out, cause, true)?;
    labelled(out, &blocks(cause, BRIEF))?;
    if !cause.also.is_empty() {
        writeln!(out, "  Mending it also mends {}.", cause.also.join(", "))?;
    }
    fix(out, cause.fix.as_deref())
}

fn gaps(out: &mut String, digest: &Digest) -> fmt::Result {
    if !digest.gaps.is_empty() {
        heading(out, "Not checked")?;
    }
    for gap in &digest.gaps {
        write!(
            out,
            "  {YELLOW}{}{YELLOW:#}: {}",
            gap.area,
            printable(&gap.check)
        )?;
        if !gap.tools.is_empty() {
            write!(out, ", in {}", names(&gap.tools, BRIEF.names))?;
        }
        writeln!(out, "\n    {DIM}{}{DIM:#}", printable(&gap.reason))?;
    }
    Ok(())
}

fn tools(out: &mut String, digest: &Digest) -> fmt::Result {
    if digest.tools.is_empty() {
        return Ok(());
    }
    let (count, tokens) = (counted(digest.tools.len(), "tool"), digest.tokens);
    heading(
        out,
        &format!("{count}, at about {tokens} tokens of a model's context"),
    )?;
    writeln!(out, "  {DIM}tokens  called  tool, and its findings{DIM:#}")?;
    for tool in &digest.tools {
        let called = if tool.was_called { "yes" } else { "no" };
        let codes = Vec::from_iter(tool.causes.iter().map(|it| name(&it.0))).join(", ");
        let colon = if codes.is_empty() { "" } else { ": " };
        let (tokens, name) = (tool.tokens, name(&tool.name));
        writeln!(out, "  {tokens:>6}  {called:<6}  {name}{colon}{codes}")?;
    }
    Ok(())
}

fn verdict(out: &mut String, digest: &Digest, is_verbose: bool) -> fmt::Result {
    let more = if is_verbose {
        ""
    } else {
        " --verbose shows it all, with the evidence."
    };
    writeln!(out, "\n{BOLD}{}.{BOLD:#}{more}", digest.tally)?;
    match (&digest.gate, digest.shortfall) {
        (Some(gate), _) => {
            let style = if gate.passed { GREEN.bold() } else { RED };
            writeln!(out, "{style}{}{style:#}", gate.sentence())
        }
        (None, Some(shortfall)) => writeln!(out, "{RED}{}{RED:#}", sentence(shortfall)),
        (None, None) => Ok(()),
    }
}
