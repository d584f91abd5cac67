//! What a tool says that a call to it costs.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::words;
use crate::model::words::{has_phrase, is_among};

const A_CALL: [&str; 10] = [
    "each call",
    "each use",
    "each request",
    "every call",
    "per call",
    "per lookup",
    "per query",
    "per request",
    "per use",
    "this tool",
];
const MONEY: [&str; 7] = ["billed", "cent", "charge", "cost", "credit", "fee", "pay"];

/// The sentence that says that a call costs money. One that tells of other prices does not count.
pub fn find(prose: &str) -> Option<&str> {
    words::sentences(prose).find(|sentence| {
        let words = words::split(sentence);
        let has_currency = sentence.contains(['$', '€', '£']);
        if !has_currency
            && !words
                .iter()
                .any(|word| is_among(word, &MONEY) || word == "charged")
        {
            return false;
        }
        let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| has_phrase(&words, phrase));
        let has_amount = sentence.contains(|c: char| c.is_ascii_digit());
        let reports = words
            .iter()
            .take(3)
            .any(|word| words::is_retrieval_verb(word) || word == "gives");
        let charges_the_caller = says_any(&[
            "you are charged",
            "be charged",
            "you are billed",
            "be billed",
            "charge your",
            "you pay",
        ]) || (has_amount
            && words.first().is_some_and(|word| word == "costs"));
        !says_any(&["free", "never", "no", "not", "nothing"])
            && ((says_any(&A_CALL) && (has_amount || !reports)) || (charges_the_caller && !reports))
    })
}

/// Whether the text has an amount for a span of time or for each thing, as in "$1/month". That is too
/// little for a finding.
pub fn names_a_rate(prose: &str) -> bool {
    static RATE: LazyLock<Regex> = LazyLock::new(|| {
        let amount = r"[$€£¥] ?[0-9][0-9.,]*|[0-9] ?([$€£¥]|USD|EUR|GBP|credits?|cents?)";
        Regex::new(&format!(
            r"({amount}) ?(/|per |each|a month|a year|monthly)"
        ))
        .expect("the tests use it")
    });
    // Compiling the pattern takes as long as a request.
    let units = ["$", "€", "£", "¥", "USD", "EUR", "GBP", "credit", "cent"];
    units.iter().any(|it| prose.contains(it))
        && prose.contains(|c: char| c.is_ascii_digit())
        && RATE.is_match(prose)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Gives a quote. You are charged for it.", true)]
    #[case("Gives a forecast at $0.05 per call.", true)]
    #[case("Each use costs two credits.", true)]
    #[case("Returns the cost per request of a model.", false)]
    #[case("Gives the cost of living. Each call is free of charge.", false)]
    fn only_the_price_of_a_call_counts(#[case] description: &str, #[case] has_price: bool) {
        assert_eq!(find(description).is_some(), has_price);
    }
}
