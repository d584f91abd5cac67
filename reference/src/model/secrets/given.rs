//! The secrets within the headers and the arguments that the user gave.

use base64::prelude::{BASE64_STANDARD, Engine};
use heck::ToSnakeCase;
use serde_json::Value;

use super::names::{is_secret, is_secret_in_text};
use super::shapes::{is_keyword, is_uuid, is_words, looks_random};
use super::{in_url, secrets};

/// In arguments these are as often an issue's key, a sort key or a function's signature.
const VAGUE_WORDS: [&str; 4] = ["key", "keys", "signature", "webhook"];
/// A shorter word under a harmless name is a setting, as in `theme=dark`.
const SHORTEST_UNNAMED: usize = 8;

/// A header's value without its scheme, and each part of that which a server may repeat alone.
pub fn in_header(value: &str) -> (&str, Vec<String>) {
    let is_a_scheme = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let schemed = value.split_once(' ').filter(|(it, _)| is_a_scheme(it));
    let whole = schemed.map_or(value, |(_, rest)| rest.trim());
    let mut parts = Vec::from_iter(
        schemed
            .map(|_| value.to_owned())
            .filter(|_| whole.contains(' ')),
    );
    for pair in whole.split([';', ',', '&']) {
        let (name, part) = pair.split_once('=').unwrap_or(("", pair));
        let part = part.trim().trim_matches('"');
        if !is_keyword(part.trim_matches('='))
            && (is_secret(name) || part.len() >= SHORTEST_UNNAMED || !is_words(part))
        {
            parts.push(part.to_owned());
        }
    }
    let decoded = (BASE64_STANDARD.decode(whole).ok()).and_then(|it| String::from_utf8(it).ok());
    if let Some((user, password)) = decoded.as_deref().unwrap_or(whole).split_once(':') {
        parts.extend((password.len() <= 1 || !is_words(user)).then(|| user.to_owned()));
        parts.extend((password.len() > 1).then(|| password.to_owned()));
    }
    (whole, parts)
}

/// Adds the secrets in `value` to `found`. `schema` is that of the value, or null.
pub fn in_arguments(name: &str, value: &Value, schema: &Value, found: &mut Vec<String>) {
    let is_declared = schema["format"] == "password" || schema["writeOnly"] == true;
    let name = if is_declared { "password" } else { name };
    match value {
        Value::Array(items) => {
            (items.iter()).for_each(|item| in_arguments(name, item, &schema["items"], found));
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                // As in {"name": "API_KEY", "value": "..."}, and {"credentials": {"a": "..."}}.
                let label = value["name"].as_str().or(value["key"].as_str());
                let own = label.filter(|_| key == "value").unwrap_or(key);
                let inherits = is_surely_secret(name) && !super::names::is_setting(own);
                let own = if inherits { name } else { own };
                in_arguments(own, field, &schema["properties"][key], found);
            }
        }
        Value::String(text) if is_keyword(text) => {}
        Value::String(text) if is_surely_secret(name) || (is_secret(name) && !is_words(text)) => {
            let (whole, parts) = in_header(text);
            found.extend(parts.into_iter().chain([text.clone()]));
            found.extend((!is_words(whole)).then(|| whole.to_owned()));
        }
        Value::String(text) => {
            let mut places = Vec::from_iter(secrets(text).map(|(_, place)| place));
            if text.contains(char::is_whitespace) {
            } else if text.contains("://") {
                places.extend(in_url(text).into_iter().map(|(_, place)| place));
            } else if looks_random(text) && !is_uuid(text) && !name.to_lowercase().ends_with("id") {
                places.push(0..text.len());
            }
            found.extend(places.into_iter().map(|place| text[place].to_owned()));
        }
        Value::Number(number) if is_surely_secret(name) && !is_keyword(&number.to_string()) => {
            found.push(number.to_string());
        }
        _ => {}
    }
}

fn is_surely_secret(name: &str) -> bool {
    let snake = name.to_snake_case();
    let words = snake.split('_').filter(|it| !VAGUE_WORDS.contains(it));
    is_secret_in_text(name, false) || is_secret(&Vec::from_iter(words).join("_"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("sid=k7q2m9; theme=dark; csrf=\"quietriver\"", &["k7q2m9", "quietriver"])]
    #[case("Basic Ym9iOmh1bnRlcg==", &["hunter"])]
    #[case("Basic aHVudGVyOg==", &["hunter"])]
    #[case("Token token=abc, nonce=1", &["Token token=abc, nonce=1", "abc"])]
    fn a_header_has_parts(#[case] value: &str, #[case] parts: &[&str]) {
        assert_eq!(in_header(value).1, parts);
    }

    #[rstest]
    #[case(json!({"user": "bob", "password": "red", "pin": 4821}), &["red", "4821"])]
    #[case(json!({"credentials": {"username": "bob", "phrase": "red"}}), &["red"])]
    #[case(json!({"env": [{"name": "API_KEY", "value": "red"}]}), &["red"])]
    #[case(json!({"db": "postgres://bob:red@db/x"}), &["red"])]
    #[case(json!({"kennwort": "red"}), &["red"])]
    #[case(json!({"issue_key": "SHOP-12", "max_tokens": 50, "id": "5f3a9c2e7b1d4f6a8c0e"}), &[])]
    fn arguments_hold_secrets_at_any_depth(#[case] given: Value, #[case] expected: &[&str]) {
        let schema = json!({"properties": {"kennwort": {"format": "password"}}});
        let mut found = Vec::new();
        in_arguments("", &given, &schema, &mut found);
        found.dedup();
        assert_eq!(found, expected);
    }
}
