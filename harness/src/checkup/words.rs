//! A server's text, cut to the room that an output has for it.

use crate::base::text::{clipped, printable};

const MOST_CHARACTERS_OF_A_NAME: usize = 200;

pub(super) fn name(tool: &str) -> String {
    printable(&clipped(tool, MOST_CHARACTERS_OF_A_NAME)).into_owned()
}

/// `a, b and 3 more`.
pub(super) fn names(tools: &[impl AsRef<str>], most: usize) -> String {
    let shown = tools.iter().take(most).map(|it| name(it.as_ref()));
    let shown = Vec::from_iter(shown).join(", ");
    match tools.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// On one line, with a space for each line break and its indentation.
pub(super) fn one_line(text: &str, most: usize) -> String {
    let lines = text.lines().map(str::trim).filter(|it| !it.is_empty());
    printable(&clipped(&Vec::from_iter(lines).join(" "), most)).into_owned()
}

/// With its line breaks and its indentation, and every other control character written out.
pub(super) fn in_lines(text: &str, most: usize) -> String {
    let text = clipped(text.trim(), most).replace('\t', "    ");
    let lines = text.lines().filter(|it| !it.trim().is_empty());
    Vec::from_iter(lines.map(printable)).join("\n")
}

/// `The check was interrupted.` from a clause.
pub(super) fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    let first = letters.next().map(|it| it.to_ascii_uppercase());
    first.into_iter().chain(letters).chain(['.']).collect()
}
