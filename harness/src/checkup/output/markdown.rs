//! `--markdown`: a check in GitHub's Markdown. Whatever may hold a server's words stands only in
//! code, where nothing is a tag, a link or a mention.

use super::cases::{BRIEF, as_text, plain};
use crate::base::markdown::{code, fenced, folded, job_summary, table, text};
use crate::base::text::counted;
use crate::checkup::causes::{Cause, Standing};
use crate::checkup::digest::{Digest, NO_PROMISE};
use crate::checkup::remarks::Remark;
use crate::checkup::tasks;
use crate::checkup::words::{name, names, one_line, sentence};

/// For a summary that already holds `taken` bytes. Empty if that leaves no room at all.
pub(crate) fn render(digest: &Digest, taken: usize) -> String {
    let mut sections = vec![heading(digest)];
    sections.extend(digest.with_standing(Standing::Main).map(entry));
    if !digest.remarks.is_empty() {
        sections.push(
            String::from("### Besides\n\n") + &String::from_iter(digest.remarks.iter().map(remark)),
        );
    }
    for (standing, title) in [
        (Standing::Minor, "Minor findings"),
        (Standing::Store, "Rules of the stores"),
        (Standing::Known, "Known, and in the baseline"),
    ] {
        sections.push(put_away(
            title,
            digest.with_standing(standing).map(|it| entry(it) + "\n"),
        ));
    }
    sections.push(put_away(
        "Tasks",
        digest.tasks().iter().map(|task| {
            let blocks = [vec![tasks::outline(task)], tasks::calls(task)].concat();
            format!(
                "{}\n\n{}\n",
                code(&tasks::title(task)),
                fenced(&as_text(&blocks))
            )
        }),
    ));
    sections.push(listed(
        "Other changes",
        digest.changes.iter().map(|it| code(it)),
    ));
    let stale = digest.stale.iter().map(|it| code(it));
    sections.push(listed("Stale in the baseline", stale));
    let gaps = digest.gaps.iter().map(|gap| {
        let tools = (!gap.tools.is_empty())
            .then(|| format!(", in {}", code(&names(&gap.tools, BRIEF.names))));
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
    let rows =
        (digest.areas.iter()).map(|it| [it.area.to_string(), it.question.into(), text(&it.state)]);
    sections.push(folded(
        "By area",
        &table(["Area", "Question", "Result"], rows),
    ));
    sections.push(format!("{NO_PROMISE}\n"));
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
    let mut parts = vec![
        format!("## {mark}coldconnect check: {}\n", digest.tally),
        format!("{}{}\n", code(&digest.subject), String::from_iter(facts)),
    ];
    parts.extend((!verdict.is_empty()).then(|| format!("**{verdict}**\n")));
    parts.join("\n")
}

fn entry(cause: &Cause) -> String {
    let place = (!cause.tools.is_empty()).then(|| format!(" in {}", code(&cause.place)));
    let mark = if cause.is_recent { " (new)" } else { "" };
    let (severity, label) = (cause.severity, code(&cause.label()));
    let mut parts = vec![format!(
        "### {severity}: {label}{}{mark}\n",
        place.unwrap_or_default()
    )];
    parts.extend(cause.about.map(|it| format!("{}\n", text(it.effect))));
    parts.push(fenced(&(cause.gist.join("\n") + "\n")));
    let own_fix = || cause.first_fix().map(|it| code(&one_line(it, usize::MAX)));
    let fix = cause.stock_fix().map(text).or_else(own_fix);
    parts.extend(fix.map(|fix| format!("**Fix:** {fix}\n")));
    let mut evidence = fenced(&plain(cause, BRIEF));
    if !cause.also.is_empty() {
        evidence += &format!(
            "\nMending it also mends {}.\n",
            code(&cause.also.join(", "))
        );
    }
    parts.push(folded("Evidence", &evidence));
    parts.join("\n")
}

fn remark(remark: &Remark) -> String {
    let lines = remark.lines.iter().map(|it| format!("  - {}\n", code(it)));
    let more = (remark.more > 0).then(|| format!("  - and {} more\n", remark.more));
    let lines = String::from_iter(lines.chain(more));
    format!("- **{}:** {}\n{lines}", remark.label, text(&remark.words))
}

/// Folded, with their number.
fn put_away(title: &str, parts: impl Iterator<Item = String>) -> String {
    match Vec::from_iter(parts) {
        parts if parts.is_empty() => String::new(),
        parts => folded(&format!("{title} ({})", parts.len()), &parts.concat()),
    }
}

fn listed(title: &str, items: impl Iterator<Item = String>) -> String {
    put_away(title, items.map(|item| format!("- {item}\n")))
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
            Vec::from_iter(it.causes.iter().map(|it| code(&it.0))).join(", "),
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
