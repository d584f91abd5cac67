//! What a text says went wrong, and where it says that nothing did.

use crate::marks::{Part, marks, method, status};
use crate::mood::{Mood, is_negation};
use crate::statement::{Form, Statement, Topic, is_function_word};
use crate::times::{Moment, moment_at};
use crate::token::{Kind, Quoting, Token, Tokens};
use crate::{Prose, labels, opening, scopes};

/// What is said of an error is said within this many statements.
const MOST_STATEMENTS: usize = 8;
const FAILURES: &str = "error failed failure timeout timed reset refused unavailable expired \
    exceeded crashed exception unreachable";

/// One error that the writer says they met.
pub struct Told<'a> {
    pub time: Option<Moment>,
    pub text: &'a str,
    /// Those that say what happened, and not which request it was.
    pub words: Vec<&'a str>,
    pub statuses: Vec<u16>,
    /// It stands under a label for errors.
    pub is_listed: bool,
    /// It has nothing in quotation marks, and is no sentence. So its words may be given as served.
    pub is_bare: bool,
    /// It tells what the writer did or left undone, as no reply can.
    pub is_of_the_writer: bool,
    /// It speaks of what a document or a tool holds, and so may be a finding.
    pub is_of_content: bool,
}

pub fn told<'a>(prose: &Prose<'a>) -> Vec<Told<'a>> {
    let firsts = prose.reported().filter(|(_, it)| tells_an_error(it));
    let told = firsts.map(|(number, first)| {
        let is_listed = first.topic == Topic::Errors;
        let is_a_part =
            |it: &&Statement| is_listed && it.topic == Topic::Errors && time_in(it).is_none();
        // A time on a line of its own is one field of a record, whose others stand around it.
        let is_a_field = first.tokens.len() <= 4;
        let rest = prose.statements[number + 1..].iter().take(MOST_STATEMENTS);
        let rest = rest.take_while(|it| {
            let is_a_sibling =
                matches!(it.form, Form::Row | Form::Item) && it.indent <= first.indent;
            is_a_part(it) && (!is_a_sibling || is_a_field && it.indent == first.indent)
        });
        let above = prose.statements[..number].last();
        let above = above.filter(|it| {
            is_a_field && is_a_part(it) && it.form != Form::Heading && !it.ends_in(":")
        });
        let all: Vec<_> = above.into_iter().chain([first]).chain(rest).collect();
        let tokens = || all.iter().flat_map(|it| it.tokens.onwards(0, 200));
        let is_telling = |it: &&Token| {
            matches!(it.kind, Kind::Word | Kind::Json)
                && !(is_function_word(it) || it.is_tool || method(it).is_some())
                && !(it.kind == Kind::Word && it.text.contains('/'))
                && !it.is("at on utc time http status ok accepted")
                && !it.is("initialize initialized error errors item")
        };
        let is_own = |pair: &[Token]| {
            let is_mine =
                pair[0].is("my") || pair[0].is("i") && !pair[1].is("got received saw hit");
            is_mine && pair[0].quoting == Quoting::None
                || is_negation(&pair[0]) && pair[1].is("requested followed sent fetched")
        };
        let is_content = |it: &Token| {
            it.is("finding metadata redirect description schema pointer challenge")
                || it.is_tool
                || labels::label(&[*it]).is_some_and(|it| it.field.key != "handshake")
        };
        let is_set_off = |it: &Token| {
            it.quoting == Quoting::Speech || it.kind == Kind::Json || is_function_word(it)
        };
        let unbracketed = first.tokens.iter().take_while(|it| !it.is("( —"));
        let end = tokens().last().map_or(0, Token::end);
        Told {
            time: time_in(first),
            text: opening(&prose.text[all[0].tokens[0].start()..end]),
            words: tokens().filter(is_telling).map(|it| it.text).collect(),
            statuses: tokens().filter_map(status).collect(),
            is_listed,
            is_bare: all.len() == 1
                && unbracketed.filter(is_telling).count() >= 4
                && !tokens().any(is_set_off),
            is_of_the_writer: all.iter().any(|it| it.tokens.windows(2).any(is_own)),
            is_of_content: tokens().any(is_content),
        }
    });
    told.collect()
}

fn time_in(statement: &Statement) -> Option<Moment> {
    let is_own = |it: &&Token| it.kind == Kind::Time && it.quoting != Quoting::Speech;
    let time = statement.tokens.iter().find(is_own)?;
    Some(moment_at(time.text)?.0).filter(|_| !statement.tokens.has_at(0, "date"))
}

fn names_a_failure(statement: &Statement) -> bool {
    let fails =
        |it: &Token| it.is(FAILURES) && it.is_asserted() || status(it).is_some_and(|it| it >= 400);
    // `a timeout of 10 s`
    let is_a_setting = |it: &[Token]| it[0].is("timeout") && it[1].is("of used was");
    !denies(statement)
        && statement.tokens.has(fails)
        && !statement.tokens.windows(2).any(is_a_setting)
}

/// It needs two of a time, a word for a failure, and a place in a list of errors.
fn tells_an_error(statement: &Statement) -> bool {
    let tokens = &statement.tokens;
    let is_an_entry = matches!(statement.form, Form::Item | Form::Row)
        || tokens.has_at(0, "error errors time")
        || tokens.onwards(0, 2).has_a(Kind::Time);
    let is_listed = statement.topic == Topic::Errors;
    match time_in(statement) {
        Some(_) if is_listed => is_an_entry && !denies(statement) || names_a_failure(statement),
        Some(_) => {
            names_a_failure(statement)
                && (statement.is_sentence || tokens.iter().all(|it| method(it).is_none()))
        }
        None => {
            is_listed
                && is_an_entry
                && statement.indent == 0
                && !statement.ends_in(":")
                && names_a_failure(statement)
        }
    }
}

/// The statements that say, without exception, that the visit met no error.
pub fn denials(prose: &Prose) -> Vec<usize> {
    /// With one of these, a denial has an exception or is about one step.
    const LIMITS: &str = "other else further more except besides apart aside beyond above below \
        but only until before after json-rpc rpc protocol mcp transport network connection tls \
        dns certificate tool tools call calls initialize handshake tools/list metadata discovery \
        worked";
    let is_limited = |it: &Statement| {
        let is_a_limit =
            |it: &Token| it.is(LIMITS) || it.is_tool || status(it).is_some_and(|it| it >= 300);
        it.tokens.onwards(0, 60).has(is_a_limit)
    };
    let is_for_all =
        |it: &Statement| scopes::label(&it.tokens, it.form).has_any("errors every failures");
    let tells_one =
        |it: &Statement| !denies(it) && it.tokens.has(|it| it.is(FAILURES) && it.is_asserted());
    let is_any_told = prose.reported().any(|(_, it)| tells_one(it));
    let is_absolute = |(number, statement): &(usize, &Statement)| {
        let parent = prose
            .parent(statement)
            .filter(|it| it.topic == Topic::Errors);
        // An error that is listed beside it is an exception too.
        let mut near = prose.statements[number.saturating_sub(2)..].iter().take(5);
        let is_excepted = near.any(|it| {
            let is_one = |it: &Token| {
                status(it).is_some_and(|it| it >= 400)
                    || it.is("above")
                    || it.quoting == Quoting::Speech
            };
            it.topic == Topic::Errors
                && it.section == statement.section
                && it.tokens.onwards(0, 60).has(is_one)
        });
        // With no label for all errors it may be a remark on one step, if the text tells of an error at another.
        let is_of_all = statement.topic == Topic::Errors
            && (is_for_all(statement) || parent.is_some_and(is_for_all))
            || !is_any_told && statement.indent == 0;
        is_of_all && !is_excepted && !is_limited(statement) && !parent.is_some_and(is_limited)
    };
    let denials = prose.reported().filter(|(_, it)| denies(it));
    denials.filter(is_absolute).map(|it| it.0).collect()
}

/// Whether a statement says that there was no error, or none of some kind.
fn denies(statement: &Statement) -> bool {
    let tokens = statement.tokens.onwards(0, 24);
    let is_nothing = |it: &Token| it.is("none null nothing zero 0 n/a []");
    let is_denied = |it: &Token| {
        it.is("error errors failed") && it.mood == Mood::Denied && it.quoting == Quoting::None
    };
    let colon = tokens.iter().position(Token::is_separator);
    let answer = &tokens[colon.map_or(0, |it| it + 1)..];
    let is_answered = [tokens, answer].iter().any(|words| {
        let is_all = words.has_at(0, "all every everything");
        words.onwards(0, 3).has(is_nothing)
            || is_all && words.has_any("succeeded successful worked")
            || !words.is_empty() && words.iter().all(|it| it.is("no . - — –"))
    });
    tokens.has(is_denied)
        || statement.topic == Topic::Errors && is_answered
        || tokens
            .windows(2)
            .any(|it| is_nothing(&it[0]) && it[1].is("errors"))
}

/// Each HTTP status and each JSON-RPC code that is said to have come back, with its statement.
pub fn codes(prose: &Prose) -> Vec<(i32, usize)> {
    const CAME: &str = "returned answered responded replied got gave failed";
    let mut codes = Vec::new();
    for (number, statement) in prose.reported() {
        let tokens = &statement.tokens;
        let is_stated = |place: usize| {
            let near = tokens.onwards(place, 4).iter();
            let mut clause = near.take_while(|it| !it.is_punctuation());
            tokens[place].mood == Mood::Plain && clause.all(|it| it.mood != Mood::Supposed)
        };
        let is_listed = statement.topic == Topic::Errors && tells_an_error(statement);
        let statuses = marks(&prose.statements, statement).into_iter();
        let mut statuses = statuses.filter_map(|mark| match mark.part {
            Part::Status(Some(status)) => Some((mark.place, i32::from(status))),
            _ => None,
        });
        // Any later status in the sentence may be one that it is compared with.
        let first = statuses.next().filter(|(place, _)| {
            let before = tokens.before(*place, 4);
            let is_labelled = before.has_any("status http") || is_listed;
            // `Sign-in (HTTP 401): not asked for`
            let is_asked = tokens
                .onwards(*place, 5)
                .windows(2)
                .any(|it| it[0].text == ":" && (is_negation(&it[1]) || it[1].is("none n/a")));
            before.has_any(CAME)
                || is_labelled && !statement.is_sentence && (is_listed || !is_asked)
        });
        let of_rpc = tokens.iter().enumerate().filter_map(|(place, token)| {
            let code: i32 = token.text.parse().ok()?;
            let is_led = tokens.before(place, 5).has_any("error code");
            let is_a_code = (32000..=32768).contains(&code) && tokens.has_before(place, "-");
            (is_a_code && (is_led || is_listed)).then_some((place, -code))
        });
        let stated = first.into_iter().chain(of_rpc).filter(|it| is_stated(it.0));
        codes.extend(stated.map(|(_, code)| (code, number)));
    }
    codes
}
