//! What a value's own letters say about whether it is a secret.

/// How the keys of well-known services start, and a JSON Web Token. No ordinary name starts so.
const KEY_PREFIXES: &str = "AIza AKIA ATATT GOCSPX- dop_v1_ eyJ gho_ ghp_ ghr_ ghs_ ghu_ \
    github_pat_ glpat- glsa_ hvs. lin_api_ pypi-AgE rk_live_ rk_test_ shpat_ shpss_ sk-ant- \
    sk-or-v1- sk-proj- sk_live_ sk_test_ whsec_ xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- ya29.";
/// These start ordinary names too, such as `sk-telecom-portal`, so the rest must not be words.
const WORDLIKE_KEY_PREFIXES: &str =
    "ASIA SG. gsk_ hf_ npm_ ntn_ pplx- r8_ sbp_ sk- sk_ tvly- xai- xapp-";
const SHORTEST_KNOWN_KEY: usize = 14;
pub(super) const SHORTEST_RANDOM_RUN: usize = 16;
/// As in a date.
const LONGEST_NUMBER: usize = 8;
const MOST_DIGITS_IN_A_WORD: usize = 4;
const MOST_CONSONANTS_IN_A_ROW: usize = 5;
const LONGEST_ACRONYM: usize = 7;

/// What an option such as `--auth` takes when it takes no secret.
const KEYWORDS: &str = "0 1 true false yes no on off none null auto default always never enabled \
    disabled required optional anonymous oauth oauth2 bearer basic header env";

pub fn is_keyword(value: &str) -> bool {
    let mut keywords = KEYWORDS.split_whitespace();
    value.trim().is_empty() || keywords.any(|keyword| keyword.eq_ignore_ascii_case(value))
}

pub fn is_known_key(word: &str) -> bool {
    let body = |prefixes: &str| (prefixes.split(' ')).find_map(|prefix| word.strip_prefix(prefix));
    let is_no_name = |body: &str| {
        body.len() >= SHORTEST_RANDOM_RUN
            && (runs(body).any(|run| run.len() >= SHORTEST_RANDOM_RUN) || !is_words(body))
    };
    word.len() >= SHORTEST_KNOWN_KEY
        && (body(KEY_PREFIXES).is_some() || body(WORDLIKE_KEY_PREFIXES).is_some_and(is_no_name))
}

/// For a word that the user typed, where a doubt is settled for hiding. A host is no such doubt.
pub fn may_be_a_key(word: &str) -> bool {
    let has_a_prefix = (WORDLIKE_KEY_PREFIXES.split(' ')).any(|prefix| word.starts_with(prefix));
    is_known_key(word) || (has_a_prefix && word.len() >= SHORTEST_KNOWN_KEY && !word.contains('.'))
}

pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Whether a person could have chosen it as a name, such as `text2sql-v2` or `myShop_20260101`.
pub fn is_words(text: &str) -> bool {
    odd_length(text) == 0
}

/// How much of `text` is neither words nor short numbers.
pub(super) fn odd_length(text: &str) -> usize {
    runs(text).filter(|run| !is_a_word(run)).map(str::len).sum()
}

fn is_a_word(run: &str) -> bool {
    let groups = || (run.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let numbers = || groups().filter(|group| group[0].is_ascii_digit());
    if run.bytes().all(|c| c.is_ascii_digit()) {
        return run.len() <= LONGEST_NUMBER;
    }
    let pairs = run.as_bytes().windows(2);
    let humps = pairs.filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    let consonants = run.split(|c: char| "aeiouyAEIOUY".contains(c) || c.is_ascii_digit());
    numbers().count() <= 1
        && numbers().all(|number| number.len() <= MOST_DIGITS_IN_A_WORD)
        && 4 * humps.count() <= run.len()
        && (run.len() <= LONGEST_ACRONYM
            || consonants.map(str::len).max() <= Some(MOST_CONSONANTS_IN_A_ROW))
}

pub(super) fn is_uuid(token: &str) -> bool {
    runs(token).map(str::len).eq([8, 4, 4, 4, 12])
        && token.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether no person would have chosen it: a UUID, or a long run that keeps changing between
/// digits, capitals and small letters.
pub fn looks_random(token: &str) -> bool {
    let is_mixed = |run: &str| {
        let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let pairs = run.as_bytes().windows(2);
        let changes = pairs.filter(|pair| kind(pair[0]) != kind(pair[1])).count();
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        // A name in camel case changes twice a word, and seldom has digits.
        run.len() >= SHORTEST_RANDOM_RUN
            && match digits {
                0..=2 => 5 * changes >= 3 * run.len(),
                _ => changes >= 2 || digits >= 10,
            }
    };
    // The signs of base64 can cut a key into short runs.
    let joined: String = runs(token).collect();
    let is_base64 = joined.len() >= 2 * SHORTEST_RANDOM_RUN - 8
        && joined.bytes().filter(u8::is_ascii_uppercase).count() * 4 >= joined.len()
        && joined.bytes().filter(u8::is_ascii_lowercase).count() * 4 >= joined.len();
    is_uuid(token) || runs(token).any(is_mixed) || (is_base64 && is_mixed(&joined))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("ya29.a0Dummy-dummy_dummy", true)]
    #[case("sk-k7q2m9x4w1z8r5t3", true)]
    #[case("sk-dummydummydummydummy", true)]
    #[case("hf_DuMmYdUmMyDuMmYdUmMy", true)]
    #[case("sk-telecom-developer-portal.example.com", false)]
    #[case("npm_package_search_tool", false)]
    #[case("hf_text2image_models_v2", false)]
    #[case("ASIA-Pacific-Markets-2026", false)]
    fn a_prefix_that_starts_names_too_is_not_enough(#[case] word: &str, #[case] is_a_key: bool) {
        assert_eq!(is_known_key(word), is_a_key);
    }
}
