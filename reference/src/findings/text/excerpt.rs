//! The part of a text that shows a finding.

use crate::model::secrets::{MARK, masked};
use crate::model::text::shown;

const CHARS_BEFORE: usize = 40;
const CHARS_AFTER: usize = 200;
/// What parts one field of JSON from the next.
const BETWEEN_FIELDS: [&str; 4] = [",\"", ", \"", "{\"", "\"}"];

/// The line around a place, or in JSON its field, as the other fields may hold private data. Secrets
/// are cut out first, as none could be told from its second half.
pub(super) fn around(text: &str, at: usize) -> String {
    let place = masked(&text[..at]).chars().count();
    let text = shown(text, place + CHARS_AFTER);
    let at = (text.char_indices().nth(place)).map_or(text.len(), |(at, _)| at);
    let (before, after) = text.split_at(at);
    let borders = || BETWEEN_FIELDS.into_iter().chain(["\n"]);
    let start = (borders().filter_map(|it| Some(before.rfind(it)? + 1)))
        .chain(
            before
                .char_indices()
                .nth_back(CHARS_BEFORE - 1)
                .map(|(at, _)| at),
        )
        .max();
    // What follows a secret does not help to find it.
    let end = (borders().filter_map(|it| after.find(it)))
        .chain(after.starts_with(MARK).then_some(MARK.len()))
        .min();
    text[start.unwrap_or(0)..at + end.unwrap_or(after.len())]
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const LINES: &str =
        "one\npassword=k7q2k7q2k7q2k7q2k7q2k7q2k7q2k7q2k7q2k7q2 and then the place\nthree";
    const RECORD: &str =
        r#"[{"name":"Ada","api_key":"k7q2k7q2","note":"the place","city":"Oslo"}]"#;

    #[rstest]
    #[case(LINES, "place", "password=[...] and then the place")]
    #[case(LINES, "k7q2", "password=[...]")]
    #[case(RECORD, "k7q2", r#""api_key":"[...]"#)]
    #[case(RECORD, "place", r#""note":"the place""#)]
    fn it_shows_no_secret_and_no_other_field(
        #[case] text: &str,
        #[case] at: &str,
        #[case] shown: &str,
    ) {
        assert_eq!(around(text, text.find(at).unwrap()), shown);
    }
}
