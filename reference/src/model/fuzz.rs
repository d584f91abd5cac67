//! Seeded fuzzing of the parsers that this crate has of its own.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::http::challenge;
use super::{secrets, sse};

/// Text made of the pieces that a grammar gives a meaning, which random characters rarely hit.
fn text_of(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        6 => prop::sample::select(pieces).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

const CHALLENGE: &[&str] = &[
    "Bearer", "Basic", " ", "\t", ",", "=", "\"", "\\", "'", "scope", "a/b", "é",
];
const STREAM: &[&str] = &[
    "data", "event", "id", "retry", ":", " ", "\n", "\r", "\r\n", "\u{feff}", "7", "é",
];
const URL: &[&str] = &[
    "https",
    "://",
    ":",
    "@",
    "?",
    "&",
    "key=",
    "token=",
    "sk-",
    "abcdefgh12345678",
    "é",
];

proptest! {
    #![proptest_config(Config { cases: 1_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_challenge_gives_a_scheme_or_a_flaw(header in text_of(CHALLENGE)) {
        let parsed = challenge::parse(&header);
        prop_assert!(parsed.flaw.is_some() || !parsed.challenges.is_empty());
    }

    #[test]
    fn a_quoted_value_is_read_back(value in text_of(CHALLENGE)) {
        let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
        let parsed = challenge::parse(&format!("Basic a=b, Bearer scope=\"{escaped}\""));
        prop_assert_eq!(parsed.challenges[1].parameter("scope"), Some(&*value));
        prop_assert_eq!(parsed.flaw, None);
    }

    #[test]
    fn a_stream_reads_alike_wherever_it_is_cut(stream in text_of(STREAM), size in 1..9usize) {
        let (mut whole, mut cut) = (sse::Parser::default(), sse::Parser::default());
        let events = Vec::from_iter(stream.as_bytes().chunks(size).flat_map(|it| cut.feed(it)));
        prop_assert_eq!(whole.feed(stream.as_bytes()), events);
        prop_assert_eq!(whole.unended_data(), cut.unended_data());
        prop_assert_eq!(whole.take_resumption(), cut.take_resumption());
    }

    #[test]
    fn masked_text_is_still_a_quote(text in text_of(URL)) {
        let masked = secrets::masked(&text);
            let mut rest = &*text;
            for piece in masked.split("[...]") {
                let found = rest.split_once(piece);
                prop_assert!(found.is_some(), "{masked:?} is no quote of {text:?}");
                rest = found.unwrap_or_default().1;
            }
    }
}
