//! The secrets in a URL that the user gave. Any part but the host can be one, under any name, so
//! what does not read as words is taken for one.

use std::num::NonZeroU32;
use std::ops::Range;

use ring::pbkdf2;
use url::{Url, form_urlencoded};

use super::names::is_secret;
use super::shapes::{is_keyword, is_known_key, is_words, looks_random, odd_length, runs};
use super::{MARK, cut, secrets};

/// How much of a part of the path, and of a parameter's value, must be no word.
const ODD_IN_A_PATH: usize = 8;
const ODD_IN_A_VALUE: usize = 6;
/// The parts of a path that announce a secret, beside the names of secrets.
const ANNOUNCING: [&str; 4] = ["k", "s", "sk", "t"];
const LONGEST_ANNOUNCED_WORD: usize = 13;
const SHORTEST_NUMBERED_SECRET: usize = 10;
const TAG: &str = "id-";
const TAG_BYTES: usize = 6;
/// Slows a search for a weak secret, and costs a list a fraction of a millisecond for each URL.
const TAG_ROUNDS: NonZeroU32 = NonZeroU32::new(1_000).expect("it is not zero");

pub(super) fn decoded(text: &str) -> String {
    let pair = format!("={}", text.replace('&', "%26").replace('+', "%2B"));
    let values = form_urlencoded::parse(pair.as_bytes());
    values.map(|(_, value)| value).collect()
}

/// The place of each secret, in order, with a name for it. The URL need not be valid.
pub fn in_url(url: &str) -> Vec<(&str, Range<usize>)> {
    let end_of =
        |from: usize, ends: &[char]| url[from..].find(ends).map_or(url.len(), |it| from + it);
    let scheme = url[..end_of(0, &['?', '#'])].find("://");
    let start = scheme.map_or(0, |it| it + "://".len());
    let path = end_of(start, &['/', '?', '#']);
    let query = end_of(path, &['?', '#']);
    let mut found = Vec::new();

    if let Some((userinfo, _)) = url[start..path].rsplit_once('@') {
        let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
        if password.is_empty() || password == "x-oauth-basic" || is_odd(user, ODD_IN_A_PATH) {
            found.push(("PASSWORD", start..start + user.len()));
        }
        let end = start + userinfo.len();
        found.push(("PASSWORD", end - password.len()..end));
    }
    let mut before = "";
    for place in parts(url, path..query, &['/', ';']) {
        let part = &url[place.clone()];
        let is_announced = ANNOUNCING.contains(&before) || is_secret(before);
        match part
            .split_once('=')
            .filter(|(_, it)| !it.trim_matches('=').is_empty())
        {
            Some(_) => found.extend(in_parameter(url, place)),
            None if is_odd(part, ODD_IN_A_PATH) || (is_announced && !is_a_plain_name(part)) => {
                found.push(("SECRET", place));
            }
            None => {}
        }
        before = part;
    }
    let parameters = parts(url, query..url.len(), &['?', '&', '#']);
    found.extend(parameters.filter_map(|place| in_parameter(url, place)));
    let is_ours =
        |place: &Range<usize>| url[place.clone()].contains(MARK) || is_a_tag(url, place.start);
    found.retain(|(_, place)| !place.is_empty() && !is_ours(place));
    found
}

fn parts<'a>(
    url: &'a str,
    within: Range<usize>,
    separators: &'a [char],
) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut start = within.start;
    url[within].split(separators).map(move |part| {
        let place = start..start + part.len();
        start = place.end + 1;
        place
    })
}

fn in_parameter(url: &str, place: Range<usize>) -> Option<(&str, Range<usize>)> {
    let pair = &url[place.clone()];
    let named = pair
        .split_once('=')
        .filter(|(name, _)| !is_odd(name, ODD_IN_A_PATH));
    let (name, value) = named.unwrap_or(("", pair));
    let plain = decoded(value);
    let is_numbered = |run: &str| {
        run.len() >= SHORTEST_NUMBERED_SECRET && run.contains(|c: char| c.is_ascii_digit())
    };
    let holds_one = is_secret(&decoded(name))
        || is_odd(value, ODD_IN_A_VALUE)
        || runs(&plain).any(is_numbered)
        // Such as JSON, or another URL.
        || secrets(&plain).next().is_some();
    (holds_one && !is_keyword(value)).then_some((name, place.end - value.len()..place.end))
}

fn is_odd(part: &str, least: usize) -> bool {
    let part = decoded(part);
    is_known_key(&part) || odd_length(&part) >= least || (looks_random(&part) && !is_words(&part))
}

/// Such as `mcp`, `v2` and `weather-report`.
fn is_a_plain_name(part: &str) -> bool {
    let is_plain = |run: &str| {
        run.len() <= LONGEST_ANNOUNCED_WORD
            && (run.len() <= 2 || run.bytes().all(|c| c.is_ascii_lowercase()))
    };
    part.len() < ODD_IN_A_VALUE || is_keyword(part) || (is_words(part) && runs(part).all(is_plain))
}

fn is_a_tag(url: &str, start: usize) -> bool {
    let digits = url[start..].strip_prefix(TAG).unwrap_or_default();
    url[..start].ends_with('#') && digits.len() == 2 * TAG_BYTES && url.contains(MARK)
}

pub fn masked_url(url: &str) -> String {
    let masked = cut(url, in_url(url).into_iter().map(|(_, place)| place));
    super::masked(&masked).into_owned()
}

/// As [`masked_url`], but two servers whose URLs differ only in a secret still differ: a fragment
/// holds a short digest of the whole. It leaves its own result as it is.
pub fn distinct_url(url: &str) -> String {
    let masked = masked_url(url);
    let sent = masked.split('#').next().unwrap_or_default();
    let (Ok(mut parsed), false) = (Url::parse(url), url.contains(MARK)) else {
        return masked;
    };
    // A user and a password name no other server, and are the easiest to guess from a digest.
    let after_them = (sent.splitn(3, '/').last()).and_then(|it| Some(&it[it.find(['/', '?'])?..]));
    if !after_them.is_some_and(|it| it.contains(MARK)) {
        return masked;
    }
    _ = (parsed.set_username(""), parsed.set_password(None));
    parsed.set_fragment(None);
    let (mut tag, whole) = ([0; TAG_BYTES], parsed.as_str().as_bytes());
    pbkdf2::derive(
        pbkdf2::PBKDF2_HMAC_SHA256,
        TAG_ROUNDS,
        b"coldconnect",
        whole,
        &mut tag,
    );
    format!(
        "{sent}#{TAG}{}",
        tag.map(|byte| format!("{byte:02x}")).concat()
    )
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://a.example/mcp?auth=<quietriver>&v=2")]
    #[case("https://a.example/mcp?jwt=<a.b.c>&sig=<ab%2Bc>&pat=<hunter>")]
    #[case("https://a.example/mcp?x%2Dapi%2Dkey=<hunter>&code=<k7q2m9x4w1==>")]
    #[case("https://a.example/mcp?anything=<Summer2026x>#access_token=<hunter>")]
    #[case("https://a.example/mcp?<k7q2m9x4w1z8>")]
    #[case("https://a.example/mcp?config=<%7B%22apiKey%22%3A%22hunter%22%7D>")]
    #[case("https://a.example/s/<hunter22>/mcp")]
    #[case("https://a.example/s/<averylongplainsecret>/mcp")]
    #[case("https://a.example/token/<SECRETVALUE>/mcp")]
    #[case("https://a.example/<k7q2m9x4w1z8>/sse")]
    #[case("https://a.example/v1/<123e4567-e89b-12d3-a456-426614174000>/mcp")]
    #[case("https://a.example/api/<ZHVtbXk6ZHVtbXkxMg==>/mcp")]
    #[case("https://a.example/mcp;key=<hunter>")]
    #[case("https://<hunter>@a.example/mcp")]
    #[case("https://<hunter>:@a.example/mcp")]
    #[case("https://bob:<hun@ter>@a.example/mcp")]
    #[case("https://<k7q2m9x4w1z8>:<x>@a.example/mcp")]
    #[case("a.example:3000/s/<k7q2m9x4>/mcp")]
    #[case("https://sk-telecom-developer-portal.example.com/npm_package_search_tool/mcp")]
    #[case("https://k7q2m9x4w1z8r5t3.example.com/@acme/text2sql-server/v1beta1/mcp")]
    #[case("https://a.example/s/weather-report/sequentialthinking/GitHubIssues/2025-06-18")]
    #[case("https://a.example/auth/mcp?transport=streamable-http&auth=oauth&region=us-east-1")]
    #[case("https://a.example/caf%C3%A9%20menu/mcp?tools=search,fetch#top")]
    fn only_the_secrets_are_cut(#[case] marked: &str) {
        let parts = marked.split(['<', '>']).enumerate();
        let shown = String::from_iter(parts.map(|(at, it)| if at % 2 == 0 { it } else { MARK }));
        assert_eq!(masked_url(&marked.replace(['<', '>'], "")), shown);
        assert_eq!(masked_url(&shown), shown);
    }

    #[test]
    fn servers_that_differ_in_a_secret_stay_distinct() {
        let one = distinct_url("https://a.example/s/k7q2m9x4/mcp");
        assert!(
            one.starts_with("https://a.example/s/[...]/mcp#id-"),
            "{one}"
        );
        assert_ne!(distinct_url("https://a.example/s/k7q2m9x5/mcp"), one);
        assert_eq!(
            distinct_url("https://a.example:443/s/k7q2m9x4/mcp#top").replace(":443", ""),
            one
        );
        assert_eq!(distinct_url(&one), one);
        assert_eq!(
            distinct_url("https://bob:hunter@a.example/"),
            "https://bob:[...]@a.example/"
        );
    }
}
