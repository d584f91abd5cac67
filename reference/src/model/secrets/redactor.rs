//! Cuts secrets that are known by value, however they are spelt.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;
use url::form_urlencoded;

use super::shapes::looks_random;
use super::url::{decoded, in_url};
use super::{MARK, cut};

/// A shorter value is part of too many ordinary words to be cut wherever it stands.
const SHORTEST_FOUND_ANYWHERE: usize = 6;
/// Any this many bytes of a random key are cut, as a program may shorten or wrap what it prints.
const PIECE: usize = 12;
/// No server takes a longer header, so the start of a longer secret is cut and that spoils it.
const LONGEST: usize = 16 << 10;

#[derive(Default)]
pub struct Redactor {
    forms: BTreeSet<String>,
    /// Built when it is first needed.
    search: OnceLock<AhoCorasick>,
}

impl Redactor {
    /// Learns a secret, and each part that gives it away even alone.
    pub fn learn(&mut self, secret: &str) {
        let secret = &secret[..secret.floor_char_boundary(LONGEST)];
        self.learn_whole(secret);
        let keys = secret.split(|c: char| !c.is_ascii_alphanumeric() && !"+/-_".contains(c));
        let windows = (keys.filter(|key| looks_random(key)))
            .flat_map(|key| (PIECE..=key.len()).map(|end| &key[end - PIECE..end]));
        let lines = secret.lines().map(str::trim).filter(|it| it.len() >= PIECE);
        self.learn_forms(windows.chain(lines).map(String::from));
    }

    /// Learns no part that another key of its kind could share, such as the head of a signed token.
    pub fn learn_whole(&mut self, secret: &str) {
        let secret = &secret[..secret.floor_char_boundary(LONGEST)];
        self.learn_forms(spellings(secret));
        if secret.len() >= SHORTEST_FOUND_ANYWHERE {
            self.learn_forms(encodings(secret));
        }
        // However a server escapes the other characters, these runs stay as they are.
        let runs = secret.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        self.learn_forms(runs.filter(|it| it.len() >= PIECE).map(String::from));
    }

    /// Learns the secrets in a URL that the user gave.
    pub fn learn_url(&mut self, url: &str) {
        for (_, place) in in_url(url) {
            self.learn(&url[place.clone()]);
            self.learn(&decoded(&url[place]));
        }
    }

    /// Learns these texts just as they are, but for their case.
    pub fn learn_forms(&mut self, forms: impl IntoIterator<Item = String>) {
        (self.forms).extend(forms.into_iter().filter(|it| !it.trim().is_empty()));
        self.search.take();
    }

    pub fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    /// Where `text` holds secrets, in order. Those that overlap are one, so that none is left half
    /// hidden by another.
    pub fn places(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut places: Vec<Range<usize>> = Vec::new();
        if self.is_empty() {
            return places;
        }
        let search = self.search.get_or_init(|| {
            // The other kinds take longer to build than one visit's texts take to search.
            let built = AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .ascii_case_insensitive(true)
                .build(&self.forms);
            built.expect("a command's secrets are far smaller than its limit of 2 GiB")
        });
        for found in search.find_overlapping_iter(text) {
            let mut place = found.range();
            if place.len() < SHORTEST_FOUND_ANYWHERE && is_inside_a_word(text, &place) {
                continue;
            }
            // They come in the order of their ends.
            while let Some(earlier) = places.pop_if(|earlier| earlier.end > place.start) {
                place.start = place.start.min(earlier.start);
            }
            places.push(place);
        }
        places
    }

    /// Also cuts the start of a secret whose end an earlier cut has taken.
    pub fn text(&self, text: &str) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        let mut shown = cut(text, self.places(text.as_bytes()));
        if text.ends_with(MARK)
            && let Some(start) = shown.strip_suffix(MARK)
            && let Some(length) = self.stump_at_the_end(start)
        {
            shown = format!("{}{MARK}", &start[..start.len() - length]);
        }
        shown.replace(&MARK.repeat(2), MARK)
    }

    fn stump_at_the_end(&self, text: &str) -> Option<usize> {
        let starts = text.char_indices().rev().take(super::MAX_SECRET_CHARS);
        let stumps = starts.map(|(at, _)| &text[at..]).filter(|&stump| {
            let next = self.forms.range(stump.to_owned()..).next();
            stump.len() >= SHORTEST_FOUND_ANYWHERE / 2
                && next.is_some_and(|it| it.starts_with(stump))
        });
        stumps.map(str::len).max()
    }

    /// None where there is nothing to cut.
    pub fn bytes(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (mut kept, mut kept_to) = (Vec::new(), 0);
        for place in self.places(bytes) {
            kept.extend([&bytes[kept_to..place.start], MARK.as_bytes()].concat());
            kept_to = place.end;
        }
        (kept_to > 0).then(|| [&kept, &bytes[kept_to..]].concat())
    }

    /// Cuts texts, numbers and the names of fields, and says whether any held a secret.
    pub fn json(&self, value: &mut Value) -> bool {
        let holds_one = |text: &str| !self.places(text.as_bytes()).is_empty();
        let any = |found, value: &mut Value| self.json(value) | found;
        match value {
            Value::String(text) => {
                let held_one = holds_one(text);
                if held_one || text.ends_with(MARK) {
                    *text = self.text(text);
                }
                held_one
            }
            Value::Array(items) => items.iter_mut().fold(false, any),
            Value::Object(fields) => {
                let is_in_a_name = fields.keys().any(|it| holds_one(it));
                if is_in_a_name {
                    let renamed = |(name, field): (String, _)| (self.text(&name), field);
                    *fields = std::mem::take(fields).into_iter().map(renamed).collect();
                }
                fields.values_mut().fold(is_in_a_name, any)
            }
            Value::Number(number) if holds_one(&number.to_string()) => {
                *value = MARK.into();
                true
            }
            _ => false,
        }
    }
}

fn is_inside_a_word(text: &[u8], place: &Range<usize>) -> bool {
    let is_word = |c: &u8| c.is_ascii_alphanumeric() || b"/.-_".contains(c);
    let after = &text[place.end..];
    // A full stop may end the sentence.
    let after = after.strip_prefix(b".").unwrap_or(after);
    text[..place.start].last().is_some_and(is_word) || after.first().is_some_and(is_word)
}

/// The forms in which a program may print a secret that it knows as `value`.
pub fn spellings(value: &str) -> BTreeSet<String> {
    let in_json = |text: &str| {
        let json = Value::from(text).to_string();
        json[1..json.len() - 1].to_owned()
    };
    let in_ascii = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let escaped = |form: String| {
        let json = in_json(&form);
        let in_html = (form.replace('&', "&amp;").replace('"', "&quot;"))
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        [
            json.encode_utf16().map(in_ascii).collect(),
            json.replace('/', "\\/"),
            in_json(&json),
            json,
            in_html,
            form.escape_debug().to_string(),
            form,
        ]
    };
    let forms = [decoded(&value.replace('+', " ")), value.to_owned()];
    BTreeSet::from(forms)
        .into_iter()
        .flat_map(escaped)
        .collect()
}

/// The forms in which a program may pass a value on.
fn encodings(value: &str) -> Vec<String> {
    let encoded = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
    let in_a_query = encoded(value);
    let mut forms = vec![
        in_a_query.replace('+', "%20"),
        encoded(&in_a_query),
        in_a_query,
        value.bytes().map(|byte| format!("{byte:02x}")).collect(),
        BASE64_STANDARD.encode(value),
        BASE64_STANDARD_NO_PAD.encode(value),
        BASE64_URL_SAFE_NO_PAD.encode(value),
    ];
    // After a user's name, as in Basic, it starts at any of three places in a group of base64.
    for start in 0..3 {
        let rest = &value.as_bytes()[start..];
        let groups = BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3]);
        forms.extend(Some(groups).filter(|groups| groups.len() >= 8));
    }
    forms
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("quietrivers", "Your key is QUIETRIVERS.", "Your key is [...].")]
    #[case("4821", "PIN 4821. Order 148210", "PIN [...]. Order 148210")]
    #[case("a b&c=d!", "x?to=a%2Bb%2526c%253Dd%2521", "x?to=[...]")]
    #[case("a<b>\"c", "a&lt;b&gt;&quot;c", "[...]")]
    #[case("hunter22", "68756e7465723232", "[...]")]
    #[case("quiet-river-stone", "It was quiet-ri[...]", "It was [...]")]
    fn a_secret_is_cut_in_each_form(#[case] secret: &str, #[case] text: &str, #[case] shown: &str) {
        let mut redactor = Redactor::default();
        redactor.learn(secret);
        assert_eq!(redactor.text(text), shown);
    }
}
