//! A cause's cases as plain labelled lines. Each value is one printable line after our own label,
//! so a server cannot start a line of any output.

use crate::base::text::{clipped, printable};
use crate::checkup::causes::{Case, Cause};

/// How much of a cause is shown. The JSON always holds the whole.
#[derive(Clone, Copy)]
pub(super) struct Room {
    cases: usize,
    cases_with_evidence: usize,
    quotes: usize,
    names: usize,
    characters: usize,
}

pub(super) const BRIEF: Room = Room {
    cases: 5,
    cases_with_evidence: 1,
    quotes: 3,
    names: 12,
    characters: 400,
};
pub(super) const FULL: Room = Room {
    cases: 50,
    cases_with_evidence: 10,
    quotes: 20,
    names: 1_000,
    characters: 2_000,
};

const MOST_CHARACTERS_OF_A_NAME: usize = 200;

pub(super) fn name(tool: &str) -> String {
    printable(&clipped(tool, MOST_CHARACTERS_OF_A_NAME)).into_owned()
}

/// `a, b and 3 more`.
pub(super) fn names(tools: &[impl AsRef<str>], room: Room) -> String {
    let shown = tools.iter().take(room.names).map(|it| name(it.as_ref()));
    let shown = Vec::from_iter(shown).join(", ");
    match tools.len().saturating_sub(room.names) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A list of lines for each case that is shown, and a last one for the rest.
pub(super) fn blocks(cause: &Cause, room: Room) -> Vec<Vec<(&'static str, String)>> {
    let (shown, rest) = cause.cases.split_at(cause.cases.len().min(room.cases));
    let block = |(place, case)| lines(case, place < room.cases_with_evidence, room);
    let mut blocks: Vec<_> = shown.iter().enumerate().map(block).collect();
    if !rest.is_empty() {
        let mut tools: Vec<_> = rest.iter().flat_map(|it| &it.tools).collect();
        tools.dedup();
        let more = format!("{} more of this kind, which --json has in full", rest.len());
        let mut last = vec![("and", more), ("in", names(&tools, room))];
        last.retain(|(_, value)| !value.is_empty());
        blocks.push(last);
    }
    blocks
}

fn lines(case: &Case, with_evidence: bool, room: Room) -> Vec<(&'static str, String)> {
    let cut = |text: &str| printable(&clipped(text, room.characters)).into_owned();
    let whole = |text: &Option<String>| printable(text.as_deref().unwrap_or_default()).into_owned();
    let label = if case.tools.len() == 1 {
        "tool"
    } else {
        "tools"
    };
    let mut lines = vec![
        (label, names(&case.tools, room)),
        ("seen", printable(&case.note).into_owned()),
    ];
    if let [first, _, ..] = &case.tools[..]
        && (!case.quotes.is_empty() || (with_evidence && !case.evidence.is_empty()))
    {
        lines.push(("example", name(first)));
    }
    let is_shown_below =
        |quote: &str| with_evidence && case.evidence.iter().any(|it| it.1 == quote);
    let quotes = case.quotes.iter().filter(|it| !is_shown_below(it));
    lines.extend(quotes.take(room.quotes).map(|it| ("quote", cut(it))));
    if with_evidence {
        lines.extend(
            case.evidence
                .iter()
                .map(|(label, text)| (*label, cut(text))),
        );
    }
    lines.extend([("fix", whole(&case.fix)), ("known", whole(&case.known))]);
    lines.retain(|(_, value)| !value.is_empty());
    lines
}

/// The blocks as text, with the cause's own fix unless that is the table's.
pub(super) fn plain(cause: &Cause, room: Room) -> String {
    let mut blocks = blocks(cause, room);
    if let Some(fix) = cause.fix.as_ref().filter(|_| cause.stock_fix().is_none()) {
        blocks.push(vec![("fix", printable(fix).into_owned())]);
    }
    let line = |(label, value): &(&str, String)| format!("{label:<8} {value}\n");
    let texts = blocks
        .iter()
        .map(|it| String::from_iter(it.iter().map(line)));
    Vec::from_iter(texts).join("\n")
}

/// `The check was interrupted.` from a clause.
pub(super) fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    let first = letters.next().map(|it| it.to_ascii_uppercase());
    first.into_iter().chain(letters).chain(['.']).collect()
}
