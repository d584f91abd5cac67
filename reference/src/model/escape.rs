//! Writes out the characters that a reader would not see, for every output of every command.

use std::borrow::Cow;

/// `text` with its control characters, direction overrides and invisible characters written out,
/// so that it cannot move the cursor, disguise itself or carry words that no reader sees. Line
/// breaks are written out too.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, |c, shown| shown.extend(c.escape_default()))
}

/// The same for JSON, which keeps its layout and its meaning.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    escaped(json, |c, shown| match c {
        '\n' => shown.push(c),
        _ => shown.extend((c.encode_utf16(&mut [0; 2]).iter()).map(|it| format!("\\u{it:04x}"))),
    })
}

fn escaped(text: &str, write_out: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.contains(|c| is_hidden(c) || shapes(c)) {
        return text.into();
    }
    let (mut shown, mut before) = (String::with_capacity(text.len()), ' ');
    for c in text.chars() {
        let has_a_base = !before.is_ascii() && !is_hidden(before) && !shapes(before);
        match is_hidden(c) || (shapes(c) && !has_a_base) {
            true => write_out(c, &mut shown),
            false => shown.push(c),
        }
        before = c;
    }
    shown.into()
}

/// Controls, line separators, and the code points that Unicode calls default ignorable.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
            | '\u{fffe}' | '\u{ffff}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}')
}

/// One of these shapes the letter or the emoji before it. Anywhere else it only hides.
fn shapes(c: char) -> bool {
    matches!(c, '\u{180b}'..='\u{180d}' | '\u{180f}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}')
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn escapes_stay_text() {
        assert_eq!(
            printable("a\u{1b}[31m\n\u{202e}é"),
            r"a\u{1b}[31m\n\u{202e}é"
        );
    }

    #[rstest]
    #[case("a\u{200b}b\u{e0041}", r"a\u{200b}b\u{e0041}")]
    #[case("a\u{200d}\u{200c}", r"a\u{200d}\u{200c}")]
    #[case("می\u{200c}روم ❤\u{fe0f}", "می\u{200c}روم ❤\u{fe0f}")]
    #[case("❤\u{fe0f}\u{fe01}", "❤\u{fe0f}\\u{fe01}")]
    fn invisible_characters_show_unless_they_shape_a_letter(
        #[case] text: &str,
        #[case] shown: &str,
    ) {
        assert_eq!(printable(text), shown);
    }

    #[test]
    fn json_keeps_its_meaning() {
        let value = json!({ "a\u{202e}": ["\\\u{e0041}\u{9b}\n\u{2060}"] });
        let shown = printable_json(&format!("{value:#}")).into_owned();
        assert!(shown.is_ascii() && shown.lines().count() == 5, "{shown}");
        assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), value);
    }
}
