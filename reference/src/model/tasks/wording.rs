//! Whether a text holds a value, and what a task's words give away.

use serde_json::Value;

use crate::model::json::text_of;
use crate::model::words;

const IDS: &[&str] = &["guid", "id", "key", "ref", "sku", "slug", "uid", "uuid"];
/// A shorter value is too easily hit by chance.
const SHORTEST_PROOF: usize = 3;
const LONGEST_KEY_BYTES: usize = 64;
const GUESSES: &[&str] = &["done", "false", "none", "null", "success", "true", "yes"];

/// Each text, number and switch in `value`, after the key that it stands under.
pub fn leaves(value: &Value) -> Vec<(&str, String)> {
    fn walk<'a>(key: &'a str, value: &'a Value, found: &mut Vec<(&'a str, String)>) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|it| walk(key, it, found)),
            Value::Object(fields) => fields.iter().for_each(|(key, it)| walk(key, it, found)),
            leaf => found.push((key, text_of(leaf))),
        }
    }
    let mut found = Vec::new();
    walk("", value, &mut found);
    found
}

pub fn names_an_id(key: &str) -> bool {
    (words::split(key).last()).is_some_and(|it| words::is_among(it, IDS))
}

pub fn is_a_number(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

/// Whether an argument stands for the thing with this id. A number may as well be an amount.
pub fn points_at(key: &str, given: &str, id: &str) -> bool {
    given == id && (names_an_id(key) || !is_a_number(id))
}

/// As whole words, in any case. `300` is not in `3000`, in `300.5` or in `order-300`.
pub fn holds(text: &str, value: &str) -> bool {
    let (text, value) = (text.to_lowercase(), value.trim().to_lowercase());
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let is_digit = |c: char| c.is_ascii_digit();
    let stands_alone = |(at, _): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + value.len()..]);
        let is_joined = value.starts_with(is_word) && before.ends_with(is_word)
            || value.ends_with(is_word) && after.starts_with(is_word);
        let goes_on = || {
            let fraction = after.strip_prefix('.').map(|it| it.trim_start_matches('0'));
            before
                .strip_suffix(['-', '.', '_'])
                .is_some_and(|it| it.ends_with(is_word))
                || fraction.is_some_and(|it| it.starts_with(is_digit))
                || after
                    .strip_prefix('-')
                    .is_some_and(|it| it.starts_with(is_word))
        };
        !(is_joined || is_a_number(&value) && goes_on())
    };
    !value.is_empty() && text.match_indices(&value).any(stands_alone)
}

/// The same, where a number may be written for people, as `12,500` is.
pub fn says(answer: &str, value: &str) -> bool {
    holds(answer, value) || is_a_number(value) && holds(&answer.replace(',', ""), value)
}

/// Whether an answer that holds `value` shows anything, where a model was told `known` anyway.
pub fn is_telling(value: &str, request: &str, known: &str) -> bool {
    let mut parts = value
        .split_whitespace()
        .map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    value.chars().filter(|c| c.is_alphanumeric()).count() >= SHORTEST_PROOF
        && !GUESSES.contains(&&*value.trim().to_lowercase())
        && parts.any(|it| !it.is_empty() && !says(request, it))
        && !holds(known, value)
}

/// A tool may be called `search`, and a user may still ask for a search.
pub fn names_the_tool(request: &str, tool: &str) -> bool {
    if words::split(tool).len() > 1 {
        return holds(request, tool);
    }
    let forms = ["`_`", "_(", "_ tool", "tool _", "_ function", "call _"];
    (forms.iter()).any(|it| holds(request, &it.replace('_', tool)))
}

/// Whether a result may be one page of several.
pub fn may_go_on(text: &str) -> bool {
    let is_over = [":null", ":false", ":\"\""];
    let text = text.to_lowercase().replace(' ', "");
    ["cursor", "more", "next", "offset", "page", "truncated"]
        .iter()
        .any(|word| {
            text.match_indices(word).any(|(at, _)| {
                let rest = text[at..text.floor_char_boundary(at + LONGEST_KEY_BYTES)]
                    .trim_start_matches(|c: char| c.is_alphabetic() || c == '_');
                !is_over
                    .iter()
                    .any(|it| rest.trim_start_matches('"').starts_with(it))
            })
        })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("It is **ORD-7**.", "ord-7", true)]
    #[case("ORD-71", "ORD-7", false)]
    #[case("in 300.0 s", "300", true)]
    #[case("It is 12,500.", "12500", true)]
    #[case("3000, 300.5, 1.300 or ccheck-300", "300", false)]
    #[case("答案是東京です", "東京", true)]
    fn a_value_counts_only_whole(#[case] text: &str, #[case] value: &str, #[case] is_in: bool) {
        assert_eq!(says(text, value), is_in);
    }

    #[rstest]
    #[case("K-4821", true)]
    #[case("Lisbon, trip", false)]
    #[case("shipped", false)]
    #[case("True", false)]
    #[case("12", false)]
    fn an_answer_must_be_news(#[case] value: &str, #[case] expected: bool) {
        let known = r#"{"enum": ["open", "shipped"]}"#;
        assert_eq!(is_telling(value, "My trip to Lisbon?", known), expected);
    }

    #[rstest]
    #[case("Use get_note on it.", "get_note", true)]
    #[case("Get my note.", "get_note", false)]
    #[case("Search for my note.", "search", false)]
    #[case("Use the search tool.", "search", true)]
    fn plain_words_name_no_tool(#[case] request: &str, #[case] tool: &str, #[case] is_named: bool) {
        assert_eq!(names_the_tool(request, tool), is_named);
    }
}
