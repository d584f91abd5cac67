//! Words of changing, sending or paying, wherever they stand. Any is reason to stay away from a tool,
//! unless the word only describes what it returns.

use super::effects;
use super::tool::Tool;
use crate::model::vocabulary::{CHANGING, DESTROYING};
use crate::model::words;

const NOUNS: &[&str] = &[
    "book",
    "booking",
    "cancellation",
    "payment",
    "purchase",
    "transfer",
];
const FIELDS: &[&str] = &["email", "message", "order", "store"];
const OF_A_DATE: &[&str] = &["created", "creation", "modified", "published", "updated"];
/// After these a participle may tell of the call, as in "one is created".
const OF_A_DEED: &[&str] = &[
    "also", "and", "are", "be", "been", "being", "get", "is", "it", "then", "will",
];

/// The first word of the name or the description that may tell of an effect.
pub fn of_an_effect(tool: &Tool) -> Option<String> {
    let name = tool.name_words();
    let verb = name
        .iter()
        .take(2)
        .position(|word| words::is_retrieval_verb(word));
    let things = verb.map_or(&[][..], |at| &name[at + 1..]);
    let find = |said: &[String], is_first: bool| {
        let acts = |&at: &usize| {
            let stands_as_a_verb = match at.checked_sub(1) {
                Some(before) => matches!(&*said[before], "and" | "also" | "then" | "will" | "it"),
                None => is_first,
            };
            let word = &said[at];
            let is_a_verb =
                || words::is_effect_verb(word) || DESTROYING.has(word) || is_taking(word);
            (words::is_effect_word(word) || stands_as_a_verb && is_a_verb() || is_done(said, at))
                && !only_describes(said, at, things)
        };
        (0..said.len()).find(acts).map(|at| said[at].clone())
    };
    let mut sentences = words::sentences(tool.prose()).map(words::split).enumerate();
    find(&name, false).or_else(|| sentences.find_map(|(number, said)| find(&said, number == 0)))
}

/// Verbs by which a tool that hands something out also takes it.
fn is_taking(word: &str) -> bool {
    let verbs = [
        "advance",
        "allocate",
        "claim",
        "increment",
        "lease",
        "lock",
        "provision",
        "rent",
        "trigger",
    ];
    words::is_among(word, &verbs)
}

/// As in "Messages are then marked as seen", and unlike "messages that are marked as seen".
fn is_done(said: &[String], at: usize) -> bool {
    let before = &said[at.saturating_sub(3)..at];
    let is_among = |words: &[&str]| before.iter().any(|it| words.contains(&&**it));
    let is_lasting = |word: &str| {
        DESTROYING.has_participle(word, "ed")
            || CHANGING.has_participle(word, "ed") && is_among(&["then", "will"])
    };
    is_among(&["are", "be", "get", "gets", "is"])
        && !is_among(&["never", "no", "not", "nothing", "that", "which"])
        && !said[..at]
            .iter()
            .any(|it| matches!(&**it, "if" | "whether"))
        && is_lasting(&said[at])
}

/// `things` are the words after the verb of retrieval in the tool's name, if it has one.
fn only_describes(said: &[String], at: usize, things: &[String]) -> bool {
    let (word, next) = (said[at].as_str(), said.get(at + 1).map(String::as_str));
    let before = &said[at.saturating_sub(3)..at];
    let is_named = |noun: &&str| {
        words::is_among(word, &[noun]) && things.iter().any(|it| words::is_among(it, &[noun]))
    };
    let follows_an_article = before
        .last()
        .is_some_and(|it| matches!(&**it, "a" | "each" | "one" | "the"));
    if is_denied(said, at) {
        true
    } else if OF_A_DATE.contains(&word)
        || word.ends_with("ed") && things.iter().any(|it| it == word)
    {
        let is_past = |rest: &[String]| rest.iter().any(|it| matches!(&**it, "was" | "were"));
        !(0..before.len())
            .any(|from| OF_A_DEED.contains(&&*before[from]) && !is_past(&before[from..]))
    } else if NOUNS.iter().any(is_named) || word == "book" && follows_an_article {
        at > 0 && !next.is_some_and(effects::starts_an_object)
    } else {
        FIELDS.contains(&word)
            && at > 0
            && next.is_none_or(|it| matches!(it, "of" | "for" | "address"))
    }
}

/// As in "It does not change or delete anything", where no condition takes that back.
fn is_denied(said: &[String], at: usize) -> bool {
    const CONDITIONS: &[&str] = &[
        "but", "default", "except", "if", "only", "unless", "until", "when",
    ];
    let before = Vec::from_iter(said[at.saturating_sub(6)..at].iter().map(String::as_str));
    let is_next_or_in_a_list = |between: &[&str]| {
        matches!(between, [] | [.., "or" | "nor"])
            || between.iter().all(|it| words::is_writing_action(it))
    };
    let denies = |from: usize| match &before[from..] {
        ["does" | "will", "not", between @ ..]
        | ["doesn" | "won", "t", between @ ..]
        | ["never", between @ ..] => is_next_or_in_a_list(between),
        _ => false,
    };
    (0..before.len()).any(denies) && !said.iter().any(|it| CONDITIONS.contains(&&**it))
}
