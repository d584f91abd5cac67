//! A cause's cases as plain labelled lines. Each line is printable and stands after our own label
//! or mark, so a server cannot start a line of any output.

use crate::base::text::printable;
use crate::checkup::causes::{Case, Cause};
use crate::checkup::words::{in_lines, name, names, one_line};

/// Labels with their values. A value may have several lines.
pub(in crate::checkup) type Block = Vec<(&'static str, String)>;

/// How much of a cause is shown. The JSON always holds the whole.
#[derive(Clone, Copy)]
pub(super) struct Room {
    cases: usize,
    cases_with_evidence: usize,
    quotes: usize,
    pub names: usize,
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

/// A list of lines for each case that is shown, and a last one for the rest.
pub(super) fn blocks(cause: &Cause, room: Room) -> Vec<Block> {
    let (shown, rest) = cause.cases.split_at(cause.cases.len().min(room.cases));
    let block = |(place, case)| lines(case, place < room.cases_with_evidence, room);
    let mut blocks: Vec<_> = shown.iter().enumerate().map(block).collect();
    if !rest.is_empty() {
        let mut tools: Vec<_> = rest.iter().flat_map(|it| &it.tools).collect();
        tools.dedup();
        let more = format!("{} more of this kind, which --json has in full", rest.len());
        let mut last = vec![("and", more), ("in", names(&tools, room.names))];
        last.retain(|(_, value)| !value.is_empty());
        blocks.push(last);
    }
    blocks
}

fn lines(case: &Case, with_evidence: bool, room: Room) -> Block {
    let cut = |text: &str| in_lines(text, room.characters);
    let whole = |text: &Option<String>| printable(text.as_deref().unwrap_or_default()).into_owned();
    let label = if case.tools.len() == 1 {
        "tool"
    } else {
        "tools"
    };
    let mut lines = vec![
        (label, names(&case.tools, room.names)),
        ("seen", one_line(&case.note, usize::MAX)),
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
    as_text(&blocks)
}

pub(super) fn as_text(blocks: &[Block]) -> String {
    let line = |(label, value): &(&str, String)| {
        format!("{label:<8} {}\n", value.replace('\n', "\n       | "))
    };
    let texts = blocks
        .iter()
        .map(|it| String::from_iter(it.iter().map(line)));
    Vec::from_iter(texts).join("\n")
}
