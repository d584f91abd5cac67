//! Finds secrets in any text by their shape, or by the name that they are given to.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::names::{VAGUE_NAMES, is_secret, is_secret_in_text};
use super::shapes::{SHORTEST_RANDOM_RUN, is_keyword, is_known_key, is_words};

/// How far past a cut to look, so that the start of a secret is not left standing.
pub const MAX_SECRET_CHARS: usize = 200;
const MOST_DIGITS_IN_A_WORD: usize = 2;

/// What gives a secret away.
#[derive(Clone, Copy)]
pub enum Form {
    KnownKey,
    PasswordInUrl,
    PrivateKey,
    AfterAScheme,
    /// Such as a URL's user or its signature, which a server may well mean to hand out.
    Doubtful,
    /// A bare "token" or "key" is often something else.
    Named {
        is_surely_secret: bool,
    },
}

/// One pass with no regular expression, as compiling them takes longer than the rest of a visit.
/// The text may be JSON, or JSON within JSON.
pub fn secrets(text: &str) -> impl Iterator<Item = (Form, Range<usize>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let word = next_word(text, next)?;
            next = word.end;
            if let Some((form, secret)) = secret_at(text, word).filter(|(_, it)| !it.is_empty()) {
                next = secret.end;
                return Some((form, secret));
            }
        }
    })
}

pub fn masked(text: &str) -> Cow<'_, str> {
    let mut places = secrets(text).map(|(_, place)| place).peekable();
    match places.peek() {
        None => Cow::Borrowed(text),
        Some(_) => Cow::Owned(super::cut(text, places)),
    }
}

/// As [`masked`], for the name of a tool or a server. `github_pat_list_scopes` starts as a key
/// does, and is only words.
pub fn masked_name(name: &str) -> Cow<'_, str> {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() < SHORTEST_RANDOM_RUN
            && part.len() - letters.len() <= MOST_DIGITS_IN_A_WORD
            && letters.chars().all(|c| c.is_ascii_lowercase())
    };
    match name.split(['_', '-', '.']).all(is_word) {
        true => Cow::Borrowed(name),
        false => masked(name),
    }
}

/// Cuts the secrets out of each text in `value`.
pub fn mask_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = masked_name(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(mask_texts),
        Value::Object(fields) => fields.values_mut().for_each(mask_texts),
        _ => {}
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Where the run of such characters that starts at `start` ends.
fn end_of(text: &str, start: usize, is_in_run: impl Fn(char) -> bool) -> usize {
    text[start..]
        .find(|c| !is_in_run(c))
        .map_or(text.len(), |length| start + length)
}

fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let mut start = from + text[from..].find(is_in_word)?;
    // The letter of an escaped line break is no part of the word after it.
    if text[..start].ends_with('\\') && text[start..].starts_with(['n', 'r', 't']) {
        start += 1;
    }
    Some(start..end_of(text, start, is_in_word))
}

/// The secret that this word is, or leads to.
fn secret_at(text: &str, place: Range<usize>) -> Option<(Form, Range<usize>)> {
    let (word, rest) = (&text[place.clone()], &text[place.end..]);
    // `https:\/\/` is how some write it in JSON.
    let is_a_host = [":\\/\\/", "://"]
        .iter()
        .any(|it| text[..place.start].ends_with(it));
    if is_a_host && let Some(secret) = in_userinfo(text, place.start) {
        Some(secret)
    } else if is_known_key(word) {
        (!is_a_host).then_some((Form::KnownKey, place))
    } else if rest.starts_with("://") {
        in_userinfo(text, place.end + "://".len())
    } else if word == "KEY-----" && text[..place.start].ends_with("PRIVATE ") {
        // The block's last line has the same words, and goes with it.
        let length = rest.find(word).map_or(rest.len(), |at| at + word.len());
        Some((Form::PrivateKey, place.end..place.end + length))
    } else if matches!(word, "Bearer" | "Basic") && rest.starts_with(' ') {
        let is_header = text[..place.start]
            .trim_end_matches([' ', ':', '=', '"', '\\'])
            .ends_with("uthorization");
        Some((
            Form::AfterAScheme,
            credentials(text, place.end + 1, is_header)?,
        ))
    } else if rest.starts_with(['=', ':', '"', '\'', '\\', ' ']) {
        let is_in_query = text[..place.start].ends_with(['?', '&']) && rest.starts_with('=');
        if !is_secret_in_text(word, is_in_query) {
            let value =
                (is_in_query && is_secret(word)).then(|| value_after(text, place.end))??;
            let is_plain = is_keyword(&text[value.clone()]) || is_words(&text[value.clone()]);
            return (!is_plain).then_some((Form::Doubtful, value));
        }
        let value = value_after(text, place.end)?;
        let is_surely_secret = !VAGUE_NAMES.iter().any(|it| word.eq_ignore_ascii_case(it));
        Some((Form::Named { is_surely_secret }, value))
    } else {
        None
    }
}

/// The password, or else the user's name, which then is all of the credential.
fn in_userinfo(text: &str, start: usize) -> Option<(Form, Range<usize>)> {
    let authority =
        &text[start..end_of(text, start, |c| !c.is_whitespace() && !"/?#\"'".contains(c))];
    let (userinfo, _) = authority.rsplit_once('@')?;
    let end = start + userinfo.len();
    match userinfo.split_once(':') {
        Some((user, password)) if !password.is_empty() => Some(match is_known_key(user) {
            true => (Form::KnownKey, start..end),
            false => (Form::PasswordInUrl, start + user.len() + 1..end),
        }),
        _ if is_known_key(userinfo) => Some((Form::KnownKey, start..end)),
        // A host's name in this place is a disguise, which the reader must see.
        None if userinfo.contains('.') && is_words(userinfo) => None,
        Some((user, _)) => Some((Form::Doubtful, start..start + user.len())),
        None => (userinfo != "git").then_some((Form::Doubtful, start..end)),
    }
}

/// What follows a scheme, unless it is a challenge's parameter or a word of prose.
fn credentials(text: &str, start: usize, is_header: bool) -> Option<Range<usize>> {
    let end = end_of(text, start, |c| is_in_word(c) || "+/~".contains(c));
    let padded = end_of(text, end, |c| c == '=');
    let is_parameter =
        padded > end && text[padded..].starts_with(|c: char| is_in_word(c) || "\"\\".contains(c));
    let value = &text[start..end];
    let is_random =
        value.len() >= SHORTEST_RANDOM_RUN && value.contains(|c: char| c.is_ascii_digit());
    let is_word = value.chars().all(|c| c.is_ascii_lowercase() || c == '.');
    ((is_random && !is_parameter) || (is_header && !is_word)).then_some(start..padded)
}

/// The value that is given to the name that ends at `name_end`.
fn value_after(text: &str, name_end: usize) -> Option<Range<usize>> {
    let is_quoting = |c: char| matches!(c, '"' | '\'' | '\\');
    let mut sign = end_of(text, end_of(text, name_end, is_quoting), |c| c == ' ');
    // As in {"name": "API_KEY", "value": "..."}.
    if text[sign..].starts_with(',') {
        let field = next_word(text, sign).filter(|it| &text[it.clone()] == "value")?;
        sign = end_of(text, field.end, is_quoting);
    }
    let is_assignment = text[sign..].starts_with('=');
    text[sign..].starts_with([':', '=']).then_some(())?;
    let opening = end_of(text, sign + 1, |c| c == ' ');
    let quote_at = end_of(text, opening, |c| c == '\\');
    if text[quote_at..].starts_with(['"', '\'']) {
        let (quote, start) = (&text[opening..=quote_at], quote_at + 1);
        let closings = text[start..].match_indices(quote).map(|(at, _)| start + at);
        let end = closings.into_iter().find(|&at| !text[..at].ends_with('\\'));
        // After `token=` or `token:`, a quote that punctuation follows closes the text around them.
        let is_closing = text[start..].starts_with([',', '}', ']']);
        return (!is_closing).then(|| start..end.unwrap_or(text.len()));
    }
    let end = end_of(text, opening, |c| {
        !c.is_whitespace() && !"&#\"'\\".contains(c)
    });
    let value = text[opening..end].trim_end_matches([',', '}', ')']);
    let is_prose = value.trim_end_matches('.').chars().all(char::is_alphabetic)
        && (value.ends_with('.') || text[end..].starts_with(' '));
    let is_no_value =
        value.starts_with(['{', '[', '<', '(']) || matches!(value, "null" | "true" | "false");
    (!is_no_value && (is_assignment || !is_prose)).then_some(opening..opening + value.len())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "https://a.example/mcp?api_key=dummy-key&x=1",
        "https://a.example/mcp?api_key=[...]&x=1"
    )]
    #[case(
        "https://visitor:hunter2@a.example/",
        "https://visitor:[...]@a.example/"
    )]
    #[case(
        "https://a.example/mcp?signin=early",
        "https://a.example/mcp?signin=early"
    )]
    #[case(
        "HOME=/root\nSHOP_KEY=dummy\nDB_PASSWORD=a,b",
        "HOME=/root\nSHOP_KEY=[...]\nDB_PASSWORD=[...]"
    )]
    #[case(
        r#"{"clientSecret": "a \" b", "key": "k"}"#,
        r#"{"clientSecret": "[...]", "key": "k"}"#
    )]
    #[case(r#""{\n\"api_key\": \"dummy\"}""#, r#""{\n\"api_key\": \"[...]\"}""#)]
    #[case(
        r#"{"name":"API_KEY","value":"dummy"}"#,
        r#"{"name":"API_KEY","value":"[...]"}"#
    )]
    #[case(r"a\nsk-dummydummydummydummy b", r"a\n[...] b")]
    #[case("password: dummy\nport: 1", "password: [...]\nport: 1")]
    #[case("Authorization: Bearer dummy-1", "Authorization: Bearer [...]")]
    #[case(
        "-----BEGIN PRIVATE KEY-----\ndummy\n-----END PRIVATE KEY-----\nb",
        "-----BEGIN PRIVATE KEY-----[...]\nb"
    )]
    #[case("see https://k7q2m9@a.example/", "see https://[...]@a.example/")]
    #[case("/f?sig=k7q2m9x4&auth=none", "/f?sig=[...]&auth=none")]
    #[case("Got ya29.a0Dummy-dummy_dummy today", "Got [...] today")]
    fn only_the_secret_is_cut(#[case] text: &str, #[case] shown: &str) {
        assert_eq!(masked(text), shown);
    }

    #[rstest]
    #[case(r#"Bearer error="invalid_token", resource_metadata="https://a.example:8443/m""#)]
    #[case(r#"{"token_endpoint":"https://a.example/token","nextPageToken":"a1","secret":null}"#)]
    #[case("api_key: The key of your account. Missing token: see the manual.")]
    #[case("Send Authorization: Bearer <token>, é\\")]
    #[case("https://sk-telecom-developer-portal.example.com/npm_package_search_tool/mcp")]
    #[case("https://sk-k7q2m9x4w1z8r5t3.example.com/")]
    #[case("https://mcp.acme.example.com@127.0.0.1/mcp")]
    fn leaves_what_only_speaks_of_secrets(#[case] text: &str) {
        assert_eq!(masked(text), text);
    }
}
