//! What a text says on whether the metadata's `resource` is the URL that was served.

use crate::Prose;
use crate::mood::{Mood, is_negation};
use crate::statement::{Form, Statement};
use crate::token::{Kind, Quoting, Token, Tokens};
use crate::values::yes_or_no;

const SAME: &str = "matches match matched matching equals equal identical same";
const DIFFERENT: &str = "differs differ different mismatch mismatched";
/// With one of these, something else is compared, or the match is qualified.
const OTHER: &str = "issuer scope scopes copy copies documents location locations root pointer \
    except apart almost nearly otherwise origin ignoring clients normalisation normalization \
    resource_metadata authorization_servers certificate domain session rfc only";
const PARTS: [&str; 3] = ["scheme", "host", "path"];

/// Whether they are said to match, with the number of each statement that says so.
pub fn claims(prose: &Prose) -> Vec<(bool, usize)> {
    let claims =
        (prose.reported()).filter_map(|(number, it)| Some((claim(prose, number, it)?, number)));
    claims.collect()
}

fn claim(prose: &Prose, number: usize, statement: &Statement) -> Option<bool> {
    let tokens = statement.tokens.onwards(0, 80);
    let is_a_key = |it: &Token| {
        let key = it.text.to_lowercase();
        it.kind == Kind::Word
            && key.replace("mismatch", "").contains("match")
            && ["resource", "endpoint", "url"]
                .iter()
                .any(|it| key.contains(it))
    };
    let compares = |it: &Token| it.is(SAME) || it.is(DIFFERENT) || is_a_key(it);
    let verb = (tokens.iter()).position(|it| compares(it) && it.quoting != Quoting::Speech)?;
    let names_the_field = |tokens: &[Token]| {
        let is_it = |at: usize| tokens[at].is("resource") && !tokens.has_at(at + 1, "metadata");
        (0..tokens.len().min(80)).any(is_it)
    };
    let is_a_label = tokens[..verb]
        .iter()
        .all(|it| it.is_punctuation() || it.is("d does it they url exact"));
    let above = prose.statements[number.saturating_sub(1)]
        .tokens
        .onwards(0, 80);
    let names_the_url = tokens[verb..].has_any("url endpoint served");
    let is_about_them = match tokens[verb].is("same identical different") {
        true => names_the_field(&tokens[..verb]) && names_the_url,
        false => {
            names_the_field(tokens)
                || is_a_key(&tokens[verb]) && !tokens[verb].text.contains("issuer")
                || is_a_label && (names_the_url || !above.has_any(OTHER))
        }
    };
    // The question ends where its answer starts, and the answer may give any reason.
    let end = (verb..tokens.len()).find(|at| tokens[*at].is_separator() || tokens[*at].text == "?");
    let (question, after) = tokens.split_at(end.unwrap_or(tokens.len()));
    let next = prose.statements.get(number + 1);
    let is_asked = statement.form == Form::Heading || after.len() == 1;
    let answer = match is_asked {
        true => Some(yes_or_no(&next?.tokens)?),
        false => yes_or_no(after),
    };
    let scope = if answer.is_some() { question } else { tokens };
    let is_header = next.is_some_and(|it| it.header == Some(number));
    if !is_about_them || is_header || scope.has_any(OTHER) || tokens[verb].mood == Mood::Supposed {
        return None;
    }
    let says_same = |it: &Token| it.is(DIFFERENT) == (it.mood == Mood::Denied);
    let is_same = scope.iter().filter(|it| compares(it)).all(says_same);
    let parts = PARTS.iter().filter(|part| scope.has_any(part)).count();
    let before = prose.text[..tokens[0].start()].trim_end_matches([' ', '*', '`']);
    let is_unticked = before.ends_with("[ ]") || before.ends_with(['✗', '❌', '✘']);
    let is_unsure = is_unticked
        || (1..PARTS.len()).contains(&parts)
        || after.has(|it| is_negation(it) || it.is("unknown n/a null"))
        || statement.form == Form::Row;
    // The document at the root rightly names the origin, and not the endpoint.
    let is_the_roots = [
        above,
        prose
            .parent(statement)
            .map_or(&[], |it| it.tokens.onwards(0, 80)),
    ]
    .iter()
    .any(|it| {
        it.iter()
            .any(|it| it.is("root") || it.is_place() && it.text.ends_with("-resource"))
    });
    let verdict = match answer {
        Some(answer) => Some(is_same == answer).filter(|same| !same || parts % PARTS.len() == 0),
        None if tokens[..verb].has_any("cannot could couldn't nothing") => None,
        // `Resource match` only names the matter, and so does a label with a value that is no answer.
        None if tokens[verb].is("match mismatch")
            && verb == 1
            && tokens[verb].mood == Mood::Plain =>
        {
            None
        }
        None if is_same
            && after
                .get(1)
                .is_some_and(|it| it.kind == Kind::Word && !it.is("both")) =>
        {
            None
        }
        None => Some(is_same).filter(|same| !same || !is_unsure),
    };
    verdict.filter(|is_same| *is_same || !is_the_roots)
}
