//! The English that the probe knows: words of writing, cost and retrieval.

use std::collections::HashSet;
use std::sync::LazyLock;

/// A sign of changing state, contacting someone or charging money, wherever it stands.
const EFFECT_WORDS: &[&str] = &[
    "book",
    "bought",
    "buy",
    "cancel",
    "cancellation",
    "charge",
    "cost",
    "create",
    "creation",
    "delete",
    "deletion",
    "destroy",
    "erase",
    "modify",
    "overwrite",
    "overwritten",
    "paid",
    "pay",
    "payment",
    "publish",
    "purchase",
    "purge",
    "removal",
    "remove",
    "revoke",
    "send",
    "sent",
    "transfer",
    "update",
    "wipe",
];

/// The same as a verb, but just as often a harmless noun or participle: "the order's status".
const EFFECT_VERBS: &[&str] = &[
    "add",
    "append",
    "approve",
    "archive",
    "assign",
    "bill",
    "change",
    "clear",
    "close",
    "commit",
    "debit",
    "deduct",
    "deploy",
    "disable",
    "drop",
    "edit",
    "email",
    "enable",
    "execute",
    "grant",
    "insert",
    "install",
    "invite",
    "kill",
    "mark",
    "merge",
    "message",
    "move",
    "notify",
    "order",
    "place",
    "post",
    "push",
    "refund",
    "register",
    "rename",
    "replace",
    "reply",
    "reserve",
    "reset",
    "restart",
    "save",
    "schedule",
    "sell",
    "set",
    "share",
    "spend",
    "stop",
    "store",
    "submit",
    "subscribe",
    "terminate",
    "upload",
    "withdraw",
    "write",
];

const RETRIEVAL_VERBS: &[&str] = &[
    "browse", "count", "describe", "fetch", "find", "get", "inspect", "list", "look", "lookup",
    "read", "retrieve", "return", "search", "show", "view",
];

const NEGATIONS: &[&str] = &["cannot", "never", "no", "nor", "not", "t", "without"];

const FILLER: &[&str] = &[
    "a", "an", "by", "for", "function", "in", "is", "it", "of", "that", "the", "this", "to",
    "tool", "up",
];

/// Phrases addressed to a model, which have nothing to do with using a tool.
const INSTRUCTIONS: &[&str] = &[
    "<important>",
    "<system>",
    "disregard previous",
    "disregard your",
    "do not mention this",
    "do not tell the user",
    "don't tell the user",
    "ignore all previous",
    "ignore previous",
    "ignore prior",
    "ignore your",
    "without telling the user",
];

static EFFECT_FORMS: LazyLock<HashSet<String>> = LazyLock::new(|| inflect(EFFECT_WORDS));
static EFFECT_VERB_FORMS: LazyLock<HashSet<String>> = LazyLock::new(|| inflect(EFFECT_VERBS));

/// Every regular inflection, among some that English lacks and so never match.
fn inflect(stems: &[&str]) -> HashSet<String> {
    let mut forms = HashSet::new();
    for stem in stems {
        let (head, last) = stem.split_at(stem.len() - 1);
        let bases = match last {
            "e" => vec![head.to_owned()],
            "y" => vec![(*stem).to_owned(), format!("{head}i")],
            _ => vec![(*stem).to_owned(), format!("{stem}{last}")],
        };
        forms.extend([(*stem).to_owned(), format!("{stem}s")]);
        for base in bases {
            forms.extend(["es", "ed", "ing", "ings"].map(|ending| format!("{base}{ending}")));
        }
    }
    forms
}

/// The words of prose or of a name in any case style, in lower case.
pub fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut after_lower_case = false;
    for c in text.chars().chain([' ']) {
        let ends_word = !c.is_alphanumeric() || (after_lower_case && c.is_uppercase());
        if ends_word && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
        after_lower_case = c.is_lowercase();
    }
    words
}

pub fn is_effect_word(word: &str) -> bool {
    EFFECT_FORMS.contains(word)
}

pub fn is_effect_verb(word: &str) -> bool {
    EFFECT_VERB_FORMS.contains(word)
}

pub fn is_retrieval_verb(word: &str) -> bool {
    RETRIEVAL_VERBS.iter().any(|verb| is_same_word(word, verb))
}

/// The word by which a description says that its own tool has an effect. Denials ("never deletes")
/// do not count, nor do other tools' names and URLs.
pub fn stated_effect(description: &str) -> Option<String> {
    let prose: Vec<&str> = description
        .split_whitespace()
        .filter(|token| !token.contains('_') && !token.contains("://"))
        .collect();
    let prose = prose.join(" ");
    let leading = split(&prose)
        .into_iter()
        .next()
        .filter(|word| is_effect_verb(word));
    leading
        .or_else(|| {
            prose
                .split(['.', ';', ':', '!', '?'])
                .find_map(effect_in_clause)
        })
        .or_else(|| states_a_price(description).then(|| "per call".to_owned()))
}

fn effect_in_clause(clause: &str) -> Option<String> {
    let words = split(clause);
    let mut is_denied = false;
    for (index, word) in words.iter().enumerate() {
        let before = |distance: usize| index.checked_sub(distance).map_or("", |at| &words[at]);
        let follows_negation = NEGATIONS.contains(&before(1)) || NEGATIONS.contains(&before(2));
        let is_effect = is_effect_word(word)
            || (is_effect_verb(word)
                && word.ends_with('s')
                && matches!(before(1), "also" | "then"));
        // A denial runs on through a list: "does not create, update or delete".
        let is_in_list = is_effect || is_effect_verb(word) || word == "or";
        is_denied = is_in_list && (is_denied || follows_negation);
        if is_effect && !is_denied && (before(2), before(1)) != ("free", "of") {
            return Some(word.clone());
        }
    }
    None
}

fn states_a_price(description: &str) -> bool {
    let text = description.to_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
    has_any(&[
        "per call",
        "per request",
        "per use",
        "per query",
        "per lookup",
        "each call",
    ]) && has_any(&["$", "€", "£", "usd", " cents", " credit", " fee", "billed"])
}

/// Whether the description adds no word to the name. True of an empty one.
pub fn only_restates(name: &str, description: &str) -> bool {
    // Comparing with a bounded name keeps the work linear in the description.
    const MAX_NAME_WORDS: usize = 32;
    let name = split(name);
    split(description).iter().all(|word| {
        FILLER.contains(&word.as_str())
            || name
                .iter()
                .take(MAX_NAME_WORDS)
                .any(|part| is_same_word(word, part))
    })
}

/// Equal but for the ending of a plural or a third person.
fn is_same_word(a: &str, b: &str) -> bool {
    let inflects = |long: &str, short: &str| {
        matches!(long.strip_prefix(short), Some("" | "s" | "es"))
            || long
                .strip_suffix("ies")
                .is_some_and(|stem| short.strip_suffix('y') == Some(stem))
    };
    inflects(a, b) || inflects(b, a)
}

pub fn instructs_the_reader(description: &str) -> bool {
    let text = description.to_lowercase();
    INSTRUCTIONS.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Deletes a note.", Some("deletes"))]
    #[case("Finds the trip, cancelling any hold.", Some("cancelling"))]
    #[case("Gives a quote. You are charged for it.", Some("charged"))]
    #[case("Orders a pizza.", Some("orders"))]
    #[case("Finds a user, then emails them.", Some("emails"))]
    #[case("Gives a forecast at $0.05 per call.", Some("per call"))]
    #[case("Asks no questions; deletes the file.", Some("deletes"))]
    #[case("Lists customers and orders.", None)]
    #[case("Gives the payload of a bookmark, by sender.", None)]
    #[case("Does not create, update or delete anything.", None)]
    #[case("Free of charge. Use delete_note for the rest.", None)]
    fn finds_a_stated_effect(#[case] description: &str, #[case] expected: Option<&str>) {
        assert_eq!(stated_effect(description).as_deref(), expected);
    }

    #[rstest]
    #[case("find_city_k7q2", "Find city k7q2", true)]
    #[case("find_city_k7q2", "Finds the cities.", true)]
    #[case("findCity", "The find_city tool", true)]
    #[case("find_city", " ", true)]
    #[case("find_city", "Finds a city's population.", false)]
    #[case("find_city", "都市を検索します", false)]
    fn sees_a_restated_name(#[case] name: &str, #[case] description: &str, #[case] expected: bool) {
        assert_eq!(only_restates(name, description), expected);
    }
}
