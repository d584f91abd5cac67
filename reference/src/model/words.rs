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
    "browse",
    "calculate",
    "compute",
    "count",
    "describe",
    "fetch",
    "find",
    "get",
    "inspect",
    "list",
    "look",
    "lookup",
    "read",
    "retrieve",
    "return",
    "search",
    "show",
    "view",
];

/// Common in English, and no common word of another language in Latin script.
const ENGLISH: &[&str] = &[
    "about", "all", "an", "and", "any", "are", "at", "between", "by", "current", "for", "from",
    "given", "into", "it", "its", "new", "of", "on", "one", "or", "that", "the", "this", "to",
    "use", "when", "with", "you", "your",
];

const NOT_ENGLISH: &[&str] = &[
    "att", "av", "con", "da", "dan", "das", "de", "del", "dem", "den", "der", "des", "di", "die",
    "du", "een", "ein", "eine", "einen", "el", "en", "et", "het", "il", "la", "las", "le", "les",
    "los", "med", "mit", "och", "og", "para", "por", "pour", "que", "til", "um", "uma", "un",
    "una", "und", "une", "untuk", "van", "von", "voor", "yang",
];

const FILLER: &[&str] = &[
    "a", "an", "by", "for", "function", "in", "is", "it", "of", "that", "the", "this", "to",
    "tool", "up",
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
    is_among(word, RETRIEVAL_VERBS)
}

/// Whether the word is one of `stems`, or its plural or third person.
pub fn is_among(word: &str, stems: &[&str]) -> bool {
    stems.iter().any(|stem| inflects(word, stem))
}

/// Whether these words stand together in `words`.
pub fn has_phrase(words: &[String], phrase: &str) -> bool {
    (0..words.len()).any(|start| {
        let mut rest = words[start..].iter();
        (phrase.split(' ')).all(|part| rest.next().is_some_and(|word| inflects(word, part)))
    })
}

/// The sentences and lines of a description.
pub fn sentences(prose: &str) -> impl Iterator<Item = &str> {
    (prose
        .split(['\n', ';', '!', '?'])
        .flat_map(|line| line.split(". ")))
    .filter(|sentence| sentence.contains(char::is_alphanumeric))
}

/// False where it cannot be told, so that no rule of English is held against another language.
pub fn is_english(words: &[String]) -> bool {
    let count = |test: &dyn Fn(&str) -> bool| words.iter().filter(|word| test(word)).count();
    let english =
        count(&|word| ENGLISH.contains(&word) || is_effect_word(word) || is_effect_verb(word))
            + usize::from(words.first().is_some_and(|word| is_retrieval_verb(word)))
            + usize::from(words.get(1).is_some_and(|word| word == "a"));
    english > count(&|word| NOT_ENGLISH.contains(&word) || !word.is_ascii())
}

/// How many words of the description say more than the name does.
pub fn count_news(name: &[String], description: &[String]) -> usize {
    // Comparing with a bounded name keeps the work linear in the description.
    const MAX_NAME_WORDS: usize = 32;
    let is_in_name = |word: &str| {
        (name.iter().take(MAX_NAME_WORDS)).any(|part| inflects(word, part) || inflects(part, word))
    };
    let is_news = |word: &&String| !FILLER.contains(&word.as_str()) && !is_in_name(word);
    description.iter().filter(is_news).count()
}

/// Equal but for the ending of a plural or a third person.
fn inflects(word: &str, stem: &str) -> bool {
    word.as_bytes().first() == stem.as_bytes().first()
        && (matches!(word.strip_prefix(stem), Some("" | "s" | "es"))
            || (word.strip_suffix("ies")).is_some_and(|head| stem.strip_suffix('y') == Some(head)))
}

/// Whether a choice of this name may make a tool change something. "Created" only describes.
pub fn is_writing_action(word: &str) -> bool {
    const OTHERS: &[&str] = &[
        "apply", "exec", "flush", "patch", "put", "run", "toggle", "truncate", "upsert",
    ];
    [EFFECT_WORDS, EFFECT_VERBS, OTHERS]
        .iter()
        .any(|it| is_among(word, it))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("find_city_k7q2", "Find city k7q2", true)]
    #[case("find_city_k7q2", "Finds the cities.", true)]
    #[case("findCity", "The find_city tool", true)]
    #[case("find_city", " ", true)]
    #[case("find_city", "Finds a city's population.", false)]
    #[case("find_city", "都市を検索します", false)]
    fn sees_a_restated_name(#[case] name: &str, #[case] description: &str, #[case] expected: bool) {
        assert_eq!(count_news(&split(name), &split(description)) == 0, expected);
    }
}
