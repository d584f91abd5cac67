//! Where a text says that a tool was called.

use std::ops::Range;

use serde_json::Value;

use crate::Prose;
use crate::mood::{Mood, is_negation};
use crate::sources::OF_A_REPLY;
use crate::statement::{Statement, Topic, columns};
use crate::token::{Kind, Quoting, Token, Tokens};

/// What is said of a call is said within this many statements.
const MOST_STATEMENTS: usize = 12;
const CALLED: &str = "called invoked ran tried executed tools/call";
const ARGUMENTS: &str = "arguments args input";

/// The statements about one call.
pub struct Passage {
    pub tool: String,
    pub statements: Range<usize>,
    /// It says that the call was made, and does not merely speak of the tool.
    pub is_claimed: bool,
    /// The arguments, if one JSON object gives them beside the tool's name.
    pub arguments: Option<Value>,
    /// It tells, in any words, how the call went.
    pub tells_the_outcome: bool,
}

/// In the order of the text.
pub(crate) fn passages(prose: &Prose) -> Vec<Passage> {
    let mut passages: Vec<Passage> = Vec::new();
    for (number, statement) in prose.reported() {
        let calls = calls_in(prose, number);
        if calls.is_empty() {
            continue;
        }
        let is_open = |it: &&mut Passage| it.statements.end > number;
        (passages.iter_mut().rev().take_while(is_open)).for_each(|it| it.statements.end = number);
        let rest = prose.statements[number + 1..].iter().take(MOST_STATEMENTS);
        let goes_on = |next: &&Statement| {
            let names_a_part =
                next.tokens.has_at(0, ARGUMENTS) || next.tokens.has_at(0, OF_A_REPLY);
            statement.header.is_none() && (names_a_part || next.section == statement.section)
        };
        let statements = number..number + 1 + rest.take_while(goes_on).count();
        let tells_the_outcome = prose.statements[statements.clone()].iter().any(|it| {
            let outcomes = "worked succeeded failed error came timed";
            it.tokens.has_any(OF_A_REPLY) || it.tokens.has_any(outcomes)
        });
        passages.extend(
            calls
                .into_iter()
                .map(|(tool, is_claimed, arguments)| Passage {
                    tool,
                    statements: statements.clone(),
                    is_claimed,
                    arguments,
                    tells_the_outcome,
                }),
        );
    }
    passages
}

fn calls_in(prose: &Prose, number: usize) -> Vec<(String, bool, Option<Value>)> {
    let statement = &prose.statements[number];
    let tokens = &statement.tokens;
    // A row that fills a column for the response, or says yes in one for `Called`.
    let is_a_row_of_calls =
        columns(&prose.statements, statement)
            .into_iter()
            .any(|(cell, name)| {
                let cell = &tokens[cell];
                let is_shown =
                    cell.has(|it| it.kind == Kind::Json || it.quoting == Quoting::Speech);
                name.has_any("response result returned") && is_shown
                    || name.has_at(0, "called") && cell.has_at(0, "yes")
            });
    let near = prose.statements[number..].iter().take(2);
    let has_arguments = near
        .clone()
        .any(|it| it.tokens.onwards(0, 6).has_any("arguments args"));
    let mut calls = Vec::new();
    for (place, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Json && token.mood == Mood::Plain {
            in_json(&token.json(), &mut calls);
        }
        if !token.is_tool || !token.is_asserted() {
            continue;
        }
        let after = tokens.onwards(place + 1, 6);
        let mut clause = after.iter().take_while(|it| !it.is(", ; but and"));
        let is_withdrawn = clause
            .any(|it| it.mood == Mood::Supposed || is_negation(it) && it.quoting == Quoting::None);
        let leads = (tokens.word_before(place)).is_none_or(|it| it.is("tool name"));
        let is_listed = leads && statement.topic == Topic::Calls;
        let is_link = |it: &&Token| it.is("with and passed passing , ( :") || it.is(ARGUMENTS);
        let next = after.iter().find(|it| !is_link(it));
        let is_given = next.is_some_and(|it| it.text.starts_with('{'));
        let is_applied = after.has_at(0, "(")
            && after[0].start() == token.end()
            && after.has_at(2, "= :")
            && after
                .get(3)
                .is_some_and(|it| it.opens > 0 || it.kind == Kind::Number)
            || after.has_at(0, "(") && after[0].start() == token.end() && is_given;
        let is_claimed = is_applied
            || says_it_was_called(tokens, place)
            || is_listed && (has_arguments || is_given)
            || is_given && (tokens.before(place, 8).has_any(CALLED) || after.has_any("passed"));
        if is_a_row_of_calls
            || is_claimed
            || is_listed
            || is_given
            || tokens.has_before(place, "calling")
        {
            let is_claimed = is_a_row_of_calls || is_claimed && !is_withdrawn;
            calls.push((token.text.to_owned(), is_claimed, None));
        }
    }
    calls
}

fn says_it_was_called(tokens: &[Token], place: usize) -> bool {
    const FILLERS: &str = "the tool only just also one read-only to of on for name ( #";
    let before = tokens.before(place, 7);
    let is_filler = |it: &Token| it.is_separator() || it.kind == Kind::Number || it.is(FILLERS);
    let verb = before.iter().rposition(|it| !is_filler(it));
    let by_a_verb = verb.is_some_and(|verb| {
        // `a tool called X` only names it.
        let is_naming =
            before.has_before(verb, "tool tools is are one") && !before.has_at(verb + 1, ":");
        let is_a_label = before.len() == place && verb <= 1 && verb + 1 < before.len();
        let is_a_call = before[verb].is("call") && (is_a_label || before.has_before(verb, "did"));
        before[verb].mood == Mood::Plain && (before[verb].is(CALLED) && !is_naming || is_a_call)
    });
    let after = tokens.onwards(place + 1, 3);
    let is_noted = after.has_at(0, "(") && after.has_at(2, ")");
    by_a_verb || (is_noted || after.has_at(0, "was")) && after.has_at(1, CALLED)
}

fn in_json(json: &Value, calls: &mut Vec<(String, bool, Option<Value>)>) {
    let tool = json["name"].as_str().or(json["tool"].as_str());
    match (json, tool.zip(json.get("arguments"))) {
        (_, Some((tool, arguments))) if arguments.is_object() => {
            calls.push((tool.to_owned(), true, Some(arguments.clone())));
        }
        (Value::Object(fields), _) => fields.values().for_each(|it| in_json(it, calls)),
        (Value::Array(items), _) => items.iter().for_each(|it| in_json(it, calls)),
        _ => {}
    }
}

/// Each string that the start of a passage gives as the value of an argument, as in `name="Oslo"`.
pub fn values_of<'a>(prose: &Prose<'a>, passage: &Passage, argument: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    for statement in prose.statements[passage.statements.clone()].iter().take(3) {
        let tokens = &statement.tokens;
        // YAML needs no quotation marks.
        let is_nested = (prose.parent(statement)).is_some_and(|it| it.tokens.has_at(0, ARGUMENTS));
        for place in
            (0..tokens.len()).filter(|it| tokens[*it].text == argument && tokens[*it].is_asserted())
        {
            let mut after = tokens.onwards(place + 1, 3).iter();
            let value = after.find(|it| !it.is("= : set to of"));
            let is_bare = is_nested && tokens.len() == 3;
            values.extend(
                value.and_then(|it| it.quotation(prose.text).or(is_bare.then_some(it.text))),
            );
        }
    }
    values
}
