//! What a tool says that it does itself. A word of writing counts only where it is the tool's own
//! verb, so "progress updates" and "date created" say nothing.

use super::inputs::{Input, inputs};
use super::tool::Tool;
use crate::model::words;
use crate::model::words::{has_phrase, is_among};

/// Hardly ever nouns.
const PLAIN_VERBS: &[&str] = &[
    "approve",
    "buy",
    "cancel",
    "create",
    "delete",
    "destroy",
    "disable",
    "erase",
    "modify",
    "overwrite",
    "publish",
    "purge",
    "remove",
    "rename",
    "revoke",
    "send",
    "submit",
    "terminate",
    "wipe",
    "write",
];

/// As often nouns, so they count only before an object.
const NOUN_LIKE_VERBS: &[&str] = &[
    "add", "append", "archive", "assign", "book", "change", "charge", "clear", "close", "commit",
    "deploy", "drop", "edit", "email", "grant", "insert", "install", "invite", "kill", "mark",
    "merge", "move", "notify", "order", "pay", "place", "post", "purchase", "push", "refund",
    "register", "reserve", "reset", "restart", "save", "schedule", "sell", "set", "store",
    "transfer", "update", "upload", "withdraw",
];

const DESTROYING_VERBS: &[&str] = &["delete", "destroy", "erase", "overwrite", "purge", "wipe"];
/// These destroy only what is stored: to remove a picture's background loses nothing.
const TAKING_VERBS: &[&str] = &["clear", "drop", "remove", "revoke", "terminate"];

const OBJECT_STARTS: &[&str] = &[
    "a", "all", "an", "any", "each", "every", "existing", "it", "its", "new", "one", "the",
    "their", "them", "this", "your",
];

/// After these the word before was a noun: "update history", "orders of a customer".
const AFTER_A_NOUN: &[&str] = &[
    "and",
    "by",
    "check",
    "count",
    "date",
    "detail",
    "estimate",
    "feed",
    "for",
    "from",
    "guide",
    "history",
    "in",
    "info",
    "information",
    "list",
    "log",
    "lookup",
    "of",
    "on",
    "option",
    "or",
    "policy",
    "preview",
    "price",
    "rate",
    "search",
    "since",
    "statistics",
    "stats",
    "status",
    "summary",
    "time",
];

/// The same after a plural, as in "books with a tag".
const BEFORE_A_QUALIFIER: &[&str] = &[
    "about",
    "available",
    "between",
    "currently",
    "matching",
    "near",
    "per",
    "that",
    "under",
    "which",
    "with",
    "without",
    "written",
];

/// With these objects, the verbs only make or change the answer.
const HARMLESS_OBJECTS: [(&[&str], &[&str]); 3] = [
    (
        &["create", "write"],
        &[
            "chart",
            "diagram",
            "diff",
            "estimate",
            "explanation",
            "hash",
            "overview",
            "plan",
            "preview",
            "query",
            "random",
            "report",
            "snapshot",
            "summary",
            "uuid",
            "visualization",
        ],
    ),
    (
        &["post", "send", "submit"],
        &[
            "back", "get", "head", "ping", "progress", "prompt", "query", "question", "search",
        ],
    ),
    (
        &["add", "change", "mark", "merge", "order", "remove"],
        &[
            "accent",
            "array",
            "days",
            "duplicate",
            "duration",
            "html",
            "integer",
            "number",
            "string",
            "text",
            "whitespace",
        ],
    ),
];

/// What may stand before the verb of a sentence whose subject is the tool.
const LEAD_INS: &[&str] = &["also", "it", "then", "this", "tool", "will"];
/// What follows these has another subject, or is not done.
const CLAUSE_BREAKS: &[&str] = &[
    "after", "before", "can", "cannot", "how", "if", "never", "no", "nor", "not", "t", "that",
    "to", "use", "what", "when", "where", "whether", "which", "who", "without", "would", "you",
];
const DISCLAIMERS: &[&str] = &[
    "dry run",
    "does not change",
    "does not modify",
    "nothing is",
    "without changing",
    "without modifying",
    "without saving",
];

/// The verb by which the tool's name or description says that it changes or sends something.
pub fn own_verb(tool: &Tool) -> Option<String> {
    let (name, prose) = (tool.name_words(), words::split(tool.prose()));
    let is_candidate = |word: &String| is_verb(word) || words::is_effect_word(word);
    if !name.iter().chain(&prose).any(is_candidate)
        || DISCLAIMERS.iter().any(|it| has_phrase(&prose, it))
    {
        return None;
    }
    verb_of_description(tool, &name).or_else(|| verb_of_name(&name, &prose))
}

/// The tool's own verb, if it says that something is lost.
pub fn destroying_verb(tool: &Tool) -> Option<String> {
    let (verb, name) = (own_verb(tool)?, tool.name_words());
    // Later in a name the word may be another verb's object, as in `undo_delete`.
    let is_its_own = name.first() == Some(&verb) || verb_of_description(tool, &name).is_some();
    let changes_a_record = || {
        let is_an_id = |it: &Input| it.words().last().is_some_and(|it| is_among(it, &["id"]));
        !tool.is_marked_read_only() && inputs(tool.input_schema()).iter().any(is_an_id)
    };
    let destroys =
        is_among(&verb, DESTROYING_VERBS) || (is_among(&verb, TAKING_VERBS) && changes_a_record());
    (is_its_own && destroys).then_some(verb)
}

fn verb_of_description(tool: &Tool, name: &[String]) -> Option<String> {
    let mut sentences = words::sentences(tool.prose()).map(words_and_commas);
    let first = sentences.next().unwrap_or_default();
    verb_of_sentence(&first, Some(name))
        .or_else(|| sentences.find_map(|sentence| verb_of_sentence(&sentence, None)))
}

pub fn starts_an_object(word: &str) -> bool {
    OBJECT_STARTS.contains(&word)
}

fn is_verb(word: &str) -> bool {
    is_among(word, PLAIN_VERBS) || is_among(word, NOUN_LIKE_VERBS)
}

/// Other tools' names and URLs are kept as a word that means nothing.
fn words_and_commas(sentence: &str) -> Vec<String> {
    let mut all = Vec::new();
    for token in sentence.split_whitespace() {
        if token.contains(['_', '`', '/']) || token.trim_matches('-').contains('-') {
            all.push("_".to_owned());
        } else {
            all.extend(words::split(token));
        }
        if token.ends_with([',', ':']) {
            all.push(token[token.len() - 1..].to_owned());
        }
    }
    all
}

fn has_harmless_object(verb: &str, rest: &[String]) -> bool {
    let object = rest
        .iter()
        .take(5)
        .take_while(|word| !matches!(&***word, "and" | "in" | "to" | "with"));
    (HARMLESS_OBJECTS
        .iter()
        .filter(|(verbs, _)| is_among(verb, verbs)))
    .any(|(_, objects)| object.clone().any(|word| is_among(word, objects)))
}

/// `name` is given for the first sentence. In later ones a bare verb is advice to the reader.
fn verb_of_sentence(sentence: &[String], name: Option<&[String]>) -> Option<String> {
    let is_lead_in = |word: &String| LEAD_INS.contains(&&**word) || word.ends_with("ly");
    let start = sentence.iter().position(|word| !is_lead_in(word))?;
    let takes_bare_verbs = !sentence[start].ends_with('s')
        && (name.is_some() || sentence[..start].iter().any(|word| word == "will"));
    let is_about_the_tool = name.is_some() || takes_bare_verbs || sentence[start].ends_with('s');
    let clause = sentence.iter().enumerate().skip(start);
    let mut clause =
        clause.take_while(|(_, word)| is_about_the_tool && !CLAUSE_BREAKS.contains(&&***word));
    let found = clause.find(|&(at, word)| {
        let rest = &sentence[at + 1..];
        let next = rest.first().map_or("", String::as_str);
        let has_object = starts_an_object(next);
        let is_finite = is_verb(word) && (word.ends_with('s') || takes_bare_verbs);
        let acts = if at == start {
            let is_named_so = name
                .and_then(<[_]>::first)
                .is_some_and(|first| is_among(word, &[first]));
            let is_qualified = word.ends_with('s')
                && (BEFORE_A_QUALIFIER.contains(&next)
                    || next.ends_with("ed")
                        && rest.get(1).is_none_or(|it| is_among(it, AFTER_A_NOUN)));
            let may_be_a_noun = next == ":"
                || is_qualified && !is_among(word, PLAIN_VERBS)
                || is_among(next, AFTER_A_NOUN) && !matches!(next, "and" | "or");
            is_finite
                && (has_object || (!may_be_a_noun && (is_among(word, PLAIN_VERBS) || is_named_so)))
        } else {
            let before = sentence[..at].iter().rfind(|word| !word.ends_with("ly"));
            let before = before.map_or("", String::as_str);
            let is_participle =
                before == "," && word.ends_with("ing") && words::is_effect_word(word);
            has_object
                && (is_participle
                    || (is_finite && matches!(before, "also" | "and" | "then" | "it" | ":")))
        };
        acts && !has_harmless_object(word, rest)
    });
    found.map(|(_, word)| word.clone())
}

/// A name is too short to be sure of, so a description that speaks of retrieval outweighs it.
fn verb_of_name(name: &[String], prose: &[String]) -> Option<String> {
    let is_described_as_harmless = prose.first().is_some_and(|first| {
        words::is_retrieval_verb(first)
            || is_among(
                first,
                &[
                    "check", "explain", "generate", "give", "preview", "simulate", "validate",
                ],
            )
            || has_harmless_object(first, &prose[1..])
    });
    let reads = name.iter().any(|word| {
        words::is_retrieval_verb(word) || is_among(word, &["can", "how", "preview", "validate"])
    });
    let found = name.iter().enumerate().find(|&(at, word)| {
        let rest = &name[at + 1..];
        let is_plain = PLAIN_VERBS.contains(&&**word);
        let is_joined = at > 0 && matches!(&*name[at - 1], "and" | "or");
        let is_noun = rest.last().is_some_and(|last| is_among(last, AFTER_A_NOUN));
        // A name may start with a product's, as in `github_create_issue`.
        let leads = (is_plain && at < 2) || (at == 0 && word == "update");
        ((is_joined && (is_plain || word == "update"))
            || (leads && !reads && !is_noun && !is_described_as_harmless))
            && !has_harmless_object(word, rest)
    });
    found.map(|(_, word)| word.clone())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("tidy", "Deletes old notes.", Some("deletes"))]
    #[case("tidy", "This tool permanently removes notes.", Some("removes"))]
    #[case("trip", "Finds the trip, cancelling any hold.", Some("cancelling"))]
    #[case("books_by_tags", "Books with all the tags.", None)]
    #[case("orders_today", "Orders placed since midnight.", None)]
    #[case("archive", "Archives closed tickets.", Some("archives"))]
    #[case("pizza", "Orders a pizza.", Some("orders"))]
    #[case("user", "Finds a user, then emails them.", Some("emails"))]
    #[case("inbox", "Lists mail and marks it as read.", Some("marks"))]
    #[case("file", "Asks no questions; deletes the file.", Some("deletes"))]
    #[case("update_profile", "Update user profile", Some("update"))]
    #[case("getOrCreateUser", "Gives a user.", Some("create"))]
    #[case("shop_delete_order", "Löscht eine Bestellung.", Some("delete"))]
    #[case(
        "long_task",
        "Demonstrates a long operation with progress updates.",
        None
    )]
    #[case(
        "file_info",
        "Gives the size, creation time and last modified time.",
        None
    )]
    #[case("note", "Returns id and date created.", None)]
    #[case("list_deleted_notes", "Lists customers and orders.", None)]
    #[case("news", "Updates from the last week.", None)]
    #[case("book_details", "Book details by ISBN.", None)]
    #[case("get_update", "Does not create, update or delete anything.", None)]
    #[case("notes", "Lists notes. Delete them with delete_note.", None)]
    #[case("roles", "Lists users who can edit and delete a page.", None)]
    #[case("create_summary", "Creates a short summary of a page.", None)]
    #[case("add", "Adds two numbers.", None)]
    #[case("sql", "Execute a read-only query.", None)]
    fn only_the_tools_own_verb_counts(
        #[case] name: &str,
        #[case] description: &str,
        #[case] verb: Option<&str>,
    ) {
        let tool = Tool::new(json!({"name": name, "description": description})).unwrap();
        assert_eq!(own_verb(&tool).as_deref(), verb);
    }
}
