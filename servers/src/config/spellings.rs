//! Finds the URLs in a text, in every way that a client might read them.

use serde_json::Value;
use url::Url;

use crate::placeholders::for_each_string;

/// The first two need no slashes before a host.
const SCHEMES: [&str; 5] = ["http:", "https:", "ws://", "wss://", "ftp://"];
const SLASHES: [char; 2] = ['/', '\\'];

/// The URLs with a host of their own: those with a scheme, and those that start with two slashes.
pub(super) fn urls_in(text: &str, base: &Url) -> Vec<Url> {
    // In prose these end a URL. In a header's value, or between its quotes, they need not.
    let ends_word = |c: char| c.is_whitespace() || "\"'<>(),".contains(c);
    let mut written: Vec<_> = (text.split(ends_word).flat_map(urls_in_word))
        .map(str::to_owned)
        .collect();
    let unescaped = without_quoted_pairs(text);
    for whole in [text]
        .into_iter()
        .chain(text.split('"'))
        .chain(unescaped.split('"'))
    {
        // URL parsers skip tabs and line breaks wherever they stand.
        let whole = whole.trim().replace(['\t', '\n', '\r'], "");
        if starts_a_url(&whole) {
            written.push(whole.trim_end_matches(|c| ".,;)'\\".contains(c)).to_owned());
        }
    }

    let mut urls = Vec::new();
    for url in written.iter().map(|url| without_zone(url)) {
        // `https:name` is a path beside an https base, and a host on its own.
        urls.extend(base.join(&url).into_iter().chain(Url::parse(&url)));
    }
    if let Ok(mut json) = serde_json::from_str::<Value>(text) {
        for_each_string(&mut json, &mut Vec::new(), &mut |path, text| {
            if path.last().is_none_or(|key| key != "$schema") {
                urls.extend(urls_in(text, base));
            }
        });
    }
    urls
}

fn starts_a_url(text: &str) -> bool {
    let has_scheme = |scheme: &&str| {
        (text.get(..scheme.len())).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    SCHEMES.iter().any(has_scheme) || text.len() - text.trim_start_matches(SLASHES).len() >= 2
}

fn urls_in_word(word: &str) -> impl Iterator<Item = &str> {
    let starts = word.char_indices().map(|(start, _)| word.split_at(start));
    starts
        .filter(|(before, rest)| match rest.starts_with(SLASHES) {
            true => (before.is_empty() || before.ends_with('=')) && starts_a_url(rest),
            false => starts_a_url(rest),
        })
        .map(|(_, url)| url.trim_end_matches(['.', ';', '\\']))
}

/// As a challenge's quoted string is read (RFC 9110 section 5.6.4).
fn without_quoted_pairs(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next(),
        plain => Some(plain),
    })
    .collect()
}

/// Some clients take `[fe80::1%eth0]`, which is no URL to others.
fn without_zone(url: &str) -> String {
    let zoned = url.split_once(']').and_then(|(host, rest)| {
        let (address, _) = host
            .split_once('%')
            .filter(|(address, _)| address.contains('['))?;
        Some(format!("{address}]{rest}"))
    });
    zoned.unwrap_or_else(|| url.to_owned())
}
