//! `--markdown`: a check in GitHub's Markdown. Whatever may hold a server's words stands only in
//! code, where nothing is a tag, a link or a mention.

use super::cases::{BRIEF, name, names, plain, sentence};
use crate::base::markdown::{code, fenced, folded, job_summary, table, text};
use crate::base::text::counted;
use crate::checkup::causes::Cause;
use crate::checkup::digest::{Digest, NO_PROMISE};

/// For a summary that already holds `taken` bytes. Empty if that leaves no room at all.
pub(crate) fn render(digest: &Digest, taken: usize) -> String {
    let mut sections = vec![heading(digest)];
    sections.extend(digest.new_causes().map(cause));
    let known: Vec<_> = digest.known_causes().map(cause).collect();
    if !known.is_empty() {
        let title = format!("Known, and in the baseline ({})", known.len());
        sections.push(folded(&title, &known.join("\n")));
    }
    let stale = digest.stale.iter().map(|it| code(it));
    sections.push(listed("Stale in the baseline", stale));
    let gaps = digest.gaps.iter().map(|gap| {
        let tools =
            (!gap.tools.is_empty()).then(|| format!(", in {}", code(&names(&gap.tools, BRIEF))));
        let (check, reason) = (code(&gap.check), code(&gap.reason));
        format!(
            "**{}:** {check}{}: {reason}",
            gap.area,
            tools.unwrap_or_default()
        )
    });
    sections.push(listed("Not checked", gaps));
    let left = (digest.left.iter()).map(|it| format!("{}: {}", code(&it.tool), code(&it.name)));
    sections.push(listed("Left on the server, for you to remove", left));
    sections.push(tools(digest));
    job_summary(&sections, taken)
}

fn heading(digest: &Digest) -> String {
    let (mark, verdict) = match (&digest.gate, digest.shortfall) {
        (Some(gate), _) => (if gate.passed { "✅ " } else { "❌ " }, gate.sentence()),
        (None, Some(shortfall)) => ("❌ ", sentence(shortfall)),
        (None, None) => ("", String::new()),
    };
    let facts = digest
        .facts
        .iter()
        .map(|(label, value)| format!(" · {label} {}", code(&name(value))));
    let rows =
        (digest.areas.iter()).map(|it| [it.area.to_string(), it.question.into(), it.state.clone()]);
    let mut parts = vec![
        format!("## {mark}coldconnect check: {}\n", digest.tally),
        format!("{}{}\n", code(&digest.subject), String::from_iter(facts)),
    ];
    parts.extend((!verdict.is_empty()).then(|| format!("**{verdict}**\n")));
    parts.extend(
        (digest.unmarked.as_ref())
            .map(|it| format!("{}\n\n{}", it.sentence, fenced(&format!("{}\n", it.option)))),
    );
    parts.push(table(["Area", "Question", "Result"], rows));
    parts.push(format!("{NO_PROMISE}\n"));
    parts.join("\n")
}

fn cause(cause: &Cause) -> String {
    let place = match cause.tool_count {
        0 => String::new(),
        1 => format!(" in {}", code(&name(&cause.place))),
        _ => format!(" in {}", cause.place),
    };
    let mut parts = vec![format!(
        "### {}: {}{place} ({})\n",
        cause.severity,
        code(&cause.code),
        cause.area
    )];
    parts.extend(cause.about.map(|it| format!("{}\n", text(it.effect))));
    parts.push(fenced(&plain(cause, BRIEF)));
    if !cause.also_causes.is_empty() {
        parts.push(format!(
            "It also causes {}.\n",
            code(&cause.also_causes.join(", "))
        ));
    }
    parts.extend(
        cause
            .stock_fix()
            .map(|fix| format!("**Fix:** {}\n", text(fix))),
    );
    parts.join("\n")
}

fn listed(title: &str, items: impl Iterator<Item = String>) -> String {
    match String::from_iter(items.map(|item| format!("- {item}\n"))) {
        items if items.is_empty() => items,
        items => format!("### {title}\n\n{items}"),
    }
}

fn tools(digest: &Digest) -> String {
    if digest.tools.is_empty() {
        return String::new();
    }
    let rows = digest.tools.iter().map(|it| {
        let called = if it.was_called { "yes" } else { "no" };
        [
            code(&name(&it.name)),
            it.tokens.to_string(),
            it.findings.to_string(),
            called.into(),
        ]
    });
    let count = counted(digest.tools.len(), "tool");
    folded(
        &format!(
            "{count}, at about {} tokens of a model's context",
            digest.tokens
        ),
        &table(["Tool", "Tokens", "Findings", "Called"], rows),
    )
}
