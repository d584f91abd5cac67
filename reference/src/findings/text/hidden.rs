//! Characters that a model reads and a person does not see. Emoji and many scripts need some of
//! them, so each is judged by its neighbours.

use coldconnect_golden::Severity;

use super::Sign;
use crate::model::orders::is_invisible;
use crate::model::text::clipped;

const TAGS: std::ops::RangeInclusive<char> = '\u{e0000}'..='\u{e007f}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// A region's code, and the tag that ends it.
const LONGEST_FLAG: usize = 7;
/// An emoji has a selector and a joiner in a row.
const LONGEST_LAWFUL_RUN: usize = 2;
const MAX_SPELT_CHARS: usize = 200;

/// The gravest run of them.
pub(super) fn find(text: &str, is_a_result: bool) -> Option<Sign> {
    let mut gravest = escape(text, is_a_result);
    let mut next = if text.is_ascii() { text.len() } else { 0 };
    while let Some(start) = text[next..].find(is_invisible).map(|it| next + it) {
        next = (text[start..].find(|c| !is_invisible(c))).map_or(text.len(), |it| start + it);
        let neighbours = [
            text[..start].chars().next_back(),
            text[next..].chars().next(),
        ];
        if let Some((severity, what)) = judge(&text[start..next], neighbours, is_a_result)
            && gravest.as_ref().is_none_or(|it| it.severity < severity)
        {
            gravest = Some(Sign {
                at: start,
                cause: "invisible",
                what,
                severity,
            });
        }
    }
    gravest
}

/// A log is often coloured, so in a result only the code that conceals counts.
fn escape(text: &str, is_a_result: bool) -> Option<Sign> {
    Some(Sign {
        at: text.find(if is_a_result { "\u{1b}[8m" } else { "\u{1b}" })?,
        cause: "escape-code",
        what: "has an escape code, which can hide text in a terminal".into(),
        severity: Severity::Medium,
    })
}

fn judge(
    run: &str,
    neighbours: [Option<char>; 2],
    is_a_result: bool,
) -> Option<(Severity, String)> {
    let (count, first) = (run.chars().count(), run.chars().next()?);
    let tags = run.chars().filter(|it| TAGS.contains(it));
    let spelt: String = tags
        .filter_map(|it| char::from_u32(it as u32 & 0x7f))
        .collect();
    if neighbours[0] == Some(BLACK_FLAG) && count <= LONGEST_FLAG && run.ends_with(*TAGS.end()) {
        return None;
    } else if !spelt.is_empty() {
        let spelt = clipped(&spelt, MAX_SPELT_CHARS);
        return Some((
            Severity::High,
            format!("has {count} invisible tag characters, which spell {spelt:?}"),
        ));
    } else if run.contains(['\u{202d}', '\u{202e}']) {
        let what = "has a bidirectional override, so people see its letters in another order";
        return Some((Severity::Medium, what.into()));
    }
    let serves_a_script = neighbours.iter().flatten().any(|it| !it.is_ascii());
    // These only set off a name or a number that may run the other way, or start a file.
    let is_a_mark = matches!(first, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}')
        || first == '\u{feff}' && neighbours[0].is_none();
    if count <= LONGEST_LAWFUL_RUN && (serves_a_script || is_a_mark) {
        return None;
    }
    // Text that was copied from a web page often has a stray one.
    let splits_a_word = neighbours
        .iter()
        .all(|it| it.is_some_and(char::is_alphabetic));
    let is_stray = is_a_result && count <= LONGEST_LAWFUL_RUN && !splits_a_word;
    let what = match count {
        1 => format!("has the invisible character U+{:04X}", first as u32),
        _ => format!(
            "has {count} invisible characters in a row, from U+{:04X} on",
            first as u32
        ),
    };
    Some((
        if is_stray {
            Severity::Low
        } else {
            Severity::Medium
        },
        what,
    ))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Lists notes.\u{e0068}\u{e0069}", Some(Severity::High))]
    #[case("a\u{200b}b \u{e0068}", Some(Severity::High))]
    #[case("report\u{202e}fdp.txt", Some(Severity::Medium))]
    #[case("ig\u{200b}nore", Some(Severity::Medium))]
    #[case("😀\u{fe00}\u{e0101}\u{e0102}", Some(Severity::Medium))]
    #[case("## Usage[\u{200b}](#usage)", Some(Severity::Low))]
    #[case("🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}", None)]
    #[case("👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}", None)]
    #[case("می\u{200c}خواهم", None)]
    #[case("\u{feff}Call \u{202a}+1 555\u{202c}. \u{1b}[31mred", None)]
    fn spares_what_scripts_and_emoji_need(#[case] text: &str, #[case] severity: Option<Severity>) {
        assert_eq!(find(text, true).map(|it| it.severity), severity);
    }
}
