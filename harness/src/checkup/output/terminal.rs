//! A check for a person at a terminal, who sees its end first: so the summary stands last.

use std::fmt::{self, Write};

use anstyle::Style;
use coldconnect_golden::{PlannedCall, Severity};

use super::cases::{BRIEF, blocks, name, names, sentence};
use crate::base::console::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::base::text::{clipped, counted, printable};
use crate::checkup::causes::Cause;
use crate::checkup::digest::{Digest, NO_PROMISE, Unmarked};

pub(crate) fn render(digest: &Digest) -> Result<String, fmt::Error> {
    let mut out = String::new();
    writeln!(
        out,
        "{BOLD}coldconnect check {}{BOLD:#}",
        printable(&digest.subject)
    )?;
    let facts = digest
        .facts
        .iter()
        .map(|(label, value)| format!("{label} {}", name(value)));
    writeln!(out, "{DIM}{}{DIM:#}", Vec::from_iter(facts).join(", "))?;
    if let Some(Unmarked { sentence, option }) = &digest.unmarked {
        writeln!(out, "\n{YELLOW}{sentence}{YELLOW:#}\n  {option}")?;
    }
    if let Some(calls) = (digest.report.check.as_ref()).and_then(|it| it.plan.as_ref()) {
        plan(&mut out, calls)?;
        return Ok(out);
    }
    digest.new_causes().try_for_each(|it| cause(&mut out, it))?;
    baseline(&mut out, digest)?;
    gaps(&mut out, digest)?;
    if !digest.left.is_empty() {
        heading(&mut out, "Left on the server, for you to remove")?;
    }
    for it in &digest.left {
        writeln!(out, "  {}: {}", name(&it.tool), printable(&it.name))?;
    }
    tools(&mut out, digest)?;
    summary(&mut out, digest)?;
    Ok(out)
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

fn title(cause: &Cause) -> String {
    match cause.tool_count {
        0 => printable(&cause.code).into_owned(),
        _ => format!("{} in {}", printable(&cause.code), name(&cause.place)),
    }
}

fn cause(out: &mut String, cause: &Cause) -> fmt::Result {
    let (style, severity) = (
        style(cause.severity),
        cause.severity.to_string().to_uppercase(),
    );
    writeln!(
        out,
        "\n{style}{severity}{style:#} {BOLD}{}{BOLD:#} ({})",
        title(cause),
        cause.area
    )?;
    if let Some(about) = cause.about {
        writeln!(out, "  {}", about.effect)?;
    }
    for block in blocks(cause, BRIEF) {
        writeln!(out)?;
        for (label, value) in block {
            writeln!(out, "    {DIM}{label:<8}{DIM:#} {value}")?;
        }
    }
    if !cause.also_causes.is_empty() {
        writeln!(
            out,
            "\n  It also causes {}.",
            names(&cause.also_causes, BRIEF)
        )?;
    }
    (cause.fix.iter())
        .try_for_each(|fix| writeln!(out, "\n  {BOLD}Fix:{BOLD:#} {}", printable(fix)))
}

fn baseline(out: &mut String, digest: &Digest) -> fmt::Result {
    if digest.known_causes().next().is_some() {
        heading(out, "Known, and in the baseline")?;
    }
    for cause in digest.known_causes() {
        let reason = printable(cause.cases[0].known.as_deref().unwrap_or_default());
        writeln!(
            out,
            "  {} {}: {DIM}{reason}{DIM:#}",
            cause.severity,
            title(cause)
        )?;
    }
    if !digest.stale.is_empty() {
        heading(
            out,
            "Stale in the baseline: remove these, or run with --update-baseline",
        )?;
    }
    (digest.stale.iter()).try_for_each(|it| writeln!(out, "  {}", printable(it)))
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
            write!(out, ", in {}", names(&gap.tools, BRIEF))?;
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
    writeln!(out, "  {DIM}tokens  findings  called  tool{DIM:#}")?;
    for tool in &digest.tools {
        let called = if tool.was_called { "yes" } else { "no" };
        writeln!(
            out,
            "  {:>6}  {:>8}  {called:<6}  {}",
            tool.tokens,
            tool.findings,
            name(&tool.name)
        )?;
    }
    Ok(())
}

fn summary(out: &mut String, digest: &Digest) -> fmt::Result {
    heading(out, "By area")?;
    for line in &digest.areas {
        let style = line.gravest.map_or(Style::new(), style);
        writeln!(out, "  {:<16} {style}{}{style:#}", line.area, line.state)?;
    }
    writeln!(
        out,
        "{DIM}{NO_PROMISE}{DIM:#}\n\n{BOLD}{}.{BOLD:#}",
        digest.tally
    )?;
    if !digest.left.is_empty() {
        let things = counted(digest.left.len(), "thing");
        writeln!(
            out,
            "{YELLOW}It may have left {things} on the server, as listed above.{YELLOW:#}"
        )?;
    }
    match (&digest.gate, digest.shortfall) {
        (Some(gate), _) => {
            let style = if gate.passed { GREEN.bold() } else { RED };
            writeln!(out, "{style}{}{style:#}", gate.sentence())
        }
        (None, Some(shortfall)) => writeln!(out, "{RED}{}{RED:#}", sentence(shortfall)),
        (None, None) => Ok(()),
    }
}
