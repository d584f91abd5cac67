//! Whether a value stands in the text, however it is wrapped, escaped or cut.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use coldconnect_prose::Prose;
use regex::{Captures, Regex};
use serde_json::json;

use crate::evidence::quotes::{for_each_string, holds_whole};
use crate::judge::Case;

pub(in crate::judge) struct Verbatim {
    /// With one space for every run of white space, so that a value may be wrapped.
    unwrapped: String,
    squeezed: String,
    /// Each token and each string of JSON, so that a thousand names need no thousand searches.
    words: HashSet<String>,
    pub has_a_cut: bool,
}

impl Verbatim {
    pub(super) fn of<'c>(case: &'c Case, prose: &Prose) -> &'c Self {
        case.shared.verbatim.get_or_init(|| {
            let mut words = HashSet::new();
            for token in prose.tokens().collect::<HashSet<_>>() {
                let json = serde_json::from_str(token).unwrap_or_default();
                for_each_string(&json, &mut |text| words.extend([text.to_owned()]));
                words.insert(token.to_owned());
            }
            Self {
                unwrapped: unwrapped(prose.text),
                squeezed: squeezed(prose.text),
                words,
                has_a_cut: with_plain_cuts(prose.text).contains('…'),
            }
        })
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether `value` is there whole, as it is or as JSON writes it.
    pub fn has(&self, value: &str) -> bool {
        self.has_word(value)
            || holds_whole(&self.unwrapped, &unwrapped(value))
            || self.unwrapped.contains(&json!(value).to_string())
    }

    pub fn is_quoted(&self, value: &str) -> bool {
        let marks = [('"', '"'), ('`', '`'), ('\'', '\''), ('“', '”')];
        (marks.iter())
            .any(|(open, close)| self.unwrapped.contains(&format!("{open}{value}{close}")))
    }

    /// Whether the letters and digits of `value` are there, however they are set.
    pub fn has_loosely(&self, value: &str) -> bool {
        self.squeezed.contains(&squeezed(value))
    }
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The letters and digits of `text` in lower case, and its slashes. These stay the same however a
/// quote is escaped, wrapped or indented.
pub(super) fn squeezed(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\+(?:[nrt]|u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4}))").expect("it is a pattern")
    });
    let unescaped = |found: &Captures| {
        let digits = found.get(1).or(found.get(2));
        let code = digits.and_then(|it| u32::from_str_radix(it.as_str(), 16).ok());
        String::from_iter(code.and_then(char::from_u32))
    };
    let text = ESCAPE.replace_all(text, unescaped);
    // JSON writes a character past this plane as two escapes, which are dropped above.
    let kept = text
        .chars()
        .filter(|c| c.is_alphanumeric() && *c <= '\u{ffff}' || *c == '/');
    kept.flat_map(char::to_lowercase).collect()
}

/// `text` with `…` for each cut, whether it is marked as `...`, `[...]` or `[… 40 more lines]`,
/// and for each blank in a pattern, such as `<name>`.
pub(super) fn with_plain_cuts(text: &str) -> Cow<'_, str> {
    static CUT: LazyLock<Regex> = LazyLock::new(|| {
        let mark = r"(?:\.\.\.|…|truncated|trimmed|omitted|snip|redacted)";
        let remark = r#"[^\[\]()"\n]{0,60}"#;
        let blank = r"<[a-z_ ]+>|\{[a-z_]+\}|\b(?:X+|Y|N)\b";
        Regex::new(&format!(r"[\[(]{remark}{mark}{remark}[\])]|\.\.\.|{blank}"))
            .expect("it is a pattern")
    });
    CUT.replace_all(text, "…")
}

/// The squeezed pieces of a quotation, between its cuts.
pub(super) fn pieces(text: &str) -> Vec<String> {
    with_plain_cuts(text).split('…').map(squeezed).collect()
}
