//! What a writer puts where a quotation is due, when they have none to give.

use std::ops::Range;

use crate::token::is_among;

const ABSENCE: &str = "no not none nothing without missing absent empty blank omitted lacking \
    unset undefined undocumented unavailable null nil n/a";
const MOST_WORDS: usize = 8;

/// Whether that part of `text` has one of `pairs` around it, as its own ends or just outside them.
fn is_between(text: &str, part: &Range<usize>, pairs: &[(char, char)]) -> bool {
    let (before, after) = (&text[..part.start], &text[part.end..]);
    let inside = text[part.clone()].trim_end_matches(['.', '_', '*']);
    pairs.iter().any(|&(open, close)| {
        (inside.starts_with(open) || before.ends_with(open))
            && (text[part.start + inside.len()..].starts_with(close)
                || inside.ends_with(close)
                || after.starts_with(close))
    })
}

/// Brackets hold an editor's remark, in whatever words.
pub(crate) fn is_bracketed(text: &str, part: &Range<usize>) -> bool {
    is_between(text, part, &[('(', ')'), ('[', ']')])
}

/// Such as `(missing)`, `<empty string>` or `_none given_`.
pub(crate) fn is_placeholder(text: &str, part: &Range<usize>) -> bool {
    let words = text[part.clone()].split(|c: char| !c.is_alphanumeric() && c != '/');
    let words = words.filter(|it| !it.is_empty()).take(MOST_WORDS + 1);
    let words: Vec<_> = words.collect();
    let is_set_off = is_bracketed(text, part)
        || is_between(text, part, &[('_', '_'), ('*', '*')])
        // A page has angle brackets at its ends too, but more than one pair.
        || is_between(text, part, &[('<', '>')]) && !text[part.clone()].contains("</");
    (is_set_off || words.len() == 1)
        && words.len() <= MOST_WORDS
        && words.iter().any(|it| is_among(it, ABSENCE))
}
