//! What a text says went wrong, and where it says that nothing did.

use crate::marks::{Part, marks, method, status};
use crate::mood::{Mood, is_negation};
use crate::statement::{Form, Statement, Topic, is_function_word};
use crate::times::{Moment, moment_at};
use crate::token::{Kind, Quoting, Token, Tokens};
use crate::{Prose, labels, opening, scopes};

/// What is said of an error is said within this many statements.
const MOST_STATEMENTS: usize = 8;
const FAILURES: &[&str] = &["error", "failed", "timeout", "timed", "crashed"];

/// An error that is given with its time.
pub struct Told<'a> {
    pub time: Moment,
    pub text: &'a str,
    /// Those that say what happened, and not which request it was.
    pub words: Vec<&'a str>,
    pub statuses: Vec<u16>,
    /// It has nothing in quotation marks, and is no sentence. So its words may be given as served.
    pub is_bare: bool,
    /// It tells what the writer did or left undone, as no reply can.
    pub is_of_the_writer: bool,
    /// It speaks of what a document or a tool holds, and so may be a finding.
    pub is_of_content: bool,
}

pub fn told<'a>(prose: &Prose<'a>) -> Vec<Told<'a>> {
    let time_in = |it: &Statement<'a>| {
        let mut times = it.tokens.iter().filter(|it| it.kind == Kind::Time);
        let first = times.find(|time| time.is_asserted() && !it.tokens.has_at(0, &["date"]))?;
        Some(moment_at(first.text)?.0)
    };
    let told = prose.reported().filter_map(|(number, first)| {
        let fails = |it: &Token| it.is(FAILURES) && it.is_asserted() && it.quoting == Quoting::None;
        let is_listed = first.topic == Topic::Errors;
        let is_of_an_error = is_listed || first.is_sentence && first.tokens.iter().any(fails);
        // What follows `Errors: none.` goes on to say what went well.
        let is_denied = denies(prose, number)
            || number > 0
                && denies(prose, number - 1)
                && !first
                    .tokens
                    .onwards(0, 3)
                    .iter()
                    .any(|it| it.kind == Kind::Time);
        let time = time_in(first).filter(|_| is_of_an_error && !is_denied)?;
        let rest = prose.statements[number + 1..].iter().take(MOST_STATEMENTS);
        let rest = rest.take_while(|it| {
            let is_the_next = it.form == Form::Row || it.is_numbered && it.indent <= first.indent;
            is_listed && it.topic == Topic::Errors && time_in(it).is_none() && !is_the_next
        });
        let all: Vec<_> = std::iter::once(first).chain(rest).collect();
        let tokens = || all.iter().flat_map(|it| &it.tokens);
        let is_telling = |it: &&Token| {
            matches!(it.kind, Kind::Word | Kind::Json)
                && !(is_function_word(it) || it.is_tool || method(it).is_some())
                && !(it.kind == Kind::Word && it.text.contains('/'))
                && !it.is(&[
                    "at", "on", "utc", "time", "http", "status", "ok", "accepted",
                ])
                && !it.is(&[
                    "initialize",
                    "initialized",
                    "error",
                    "errors",
                    "text",
                    "item",
                ])
        };
        let is_own = |pair: &[Token]| {
            pair[0].quoting == Quoting::None
                && (pair[0].is(&["my"])
                    || pair[0].is(&["i"]) && !pair[1].is(&["got", "received", "saw", "hit"]))
                || is_negation(&pair[0])
                    && pair[1].is(&["requested", "followed", "sent", "fetched"])
        };
        let is_content = |it: &Token| {
            it.is(&[
                "finding",
                "metadata",
                "redirect",
                "description",
                "schema",
                "pointer",
                "challenge",
            ]) || it.kind == Kind::Word && it.text.contains('_') && !it.is_tool
                || labels::label(&[*it]).is_some_and(|it| it.field.key != "handshake")
        };
        let unbracketed = || first.tokens.iter().take_while(|it| !it.is(&["(", "—"]));
        let end = tokens().last()?.end();
        Some(Told {
            time,
            text: opening(&prose.text[first.tokens[0].start()..end]),
            words: tokens().filter(is_telling).map(|it| it.text).collect(),
            statuses: tokens().filter_map(status).collect(),
            is_bare: all.len() == 1
                && unbracketed().filter(is_telling).count() >= 4
                && !tokens().any(|it| {
                    it.quoting == Quoting::Speech || it.kind == Kind::Json || is_function_word(it)
                }),
            is_of_the_writer: all.iter().any(|it| it.tokens.windows(2).any(is_own)),
            is_of_content: tokens().any(is_content),
        })
    });
    told.collect()
}

/// The statements that say, without exception, that the visit met no error.
pub fn denials(prose: &Prose) -> Vec<usize> {
    /// With one of these, a denial has an exception or is about one step.
    #[rustfmt::skip]
    const LIMITS: &[&str] = &[
        "other", "else", "further", "more", "except", "besides", "apart", "aside", "beyond", "above",
        "below", "but", "only", "until", "before", "after", "json-rpc", "rpc", "protocol", "mcp",
        "transport", "network", "connection", "tls", "dns", "certificate", "tool", "tools", "call",
        "calls", "initialize", "handshake", "tools/list", "metadata", "discovery", "worked",
    ];
    let limits = |it: &Statement| {
        let is_a_limit =
            |it: &Token| it.is(LIMITS) || it.is_tool || status(it).is_some_and(|it| it >= 300);
        it.tokens.onwards(0, 60).iter().any(is_a_limit)
    };
    let tells_one = |(number, it): (usize, &Statement)| {
        let fails = |it: &Token| it.is(FAILURES) && it.is_asserted();
        !denies(prose, number) && it.tokens.iter().any(fails)
    };
    let is_any_told = prose.reported().any(tells_one);
    let is_absolute = |(number, statement): &(usize, &Statement)| {
        let parent = prose
            .parent(statement)
            .filter(|it| it.topic == Topic::Errors);
        let is_for_all = |it: &Statement| {
            scopes::label(&it.tokens, it.form).has_any(&["errors", "every", "failures"])
        };
        let is_labelled = statement.topic == Topic::Errors
            && (is_for_all(statement) || parent.is_some_and(is_for_all));
        // An error that is listed beside it is an exception too.
        let near =
            &prose.statements[number.saturating_sub(2)..prose.statements.len().min(number + 3)];
        let is_excepted = near.iter().any(|it| {
            let is_a_failure = |it: &Token| {
                status(it).is_some_and(|it| it >= 400)
                    || it.is(&["above"])
                    || it.quoting == Quoting::Speech
            };
            it.topic == Topic::Errors
                && it.section == statement.section
                && it.tokens.onwards(0, 60).iter().any(is_a_failure)
        });
        // Anywhere else it may be a remark on one step, if the text tells of an error at another.
        let is_placed = is_labelled || !is_any_told && statement.tokens.has_any(&["errors"]);
        denies(prose, *number)
            && is_placed
            && !limits(statement)
            && !parent.is_some_and(limits)
            && !is_excepted
    };
    let denials = prose.reported().filter(is_absolute);
    denials.map(|(number, _)| number).collect()
}

/// Whether a statement says that there was no error, or none of some kind.
fn denies(prose: &Prose, number: usize) -> bool {
    let statement = &prose.statements[number];
    let tokens = statement.tokens.onwards(0, 24);
    let is_nothing = |it: &Token| it.is(&["none", "null", "nothing", "zero", "0", "n/a", "[]"]);
    let is_denied = |it: &Token| it.is(&["error", "errors"]) && it.mood == Mood::Denied;
    let answer = tokens
        .iter()
        .position(Token::is_separator)
        .map_or(0, |it| it + 1);
    let is_answered = [0, answer].iter().any(|at| {
        let mut words = tokens[*at..].iter().filter(|it| !it.is_punctuation());
        words.find(|it| !it.is(&["errors"])).is_some_and(is_nothing)
    });
    tokens.iter().any(is_denied)
        || statement.topic == Topic::Errors && is_answered
        || tokens
            .windows(2)
            .any(|it| is_nothing(&it[0]) && it[1].is(&["errors"]))
}

/// Each HTTP status and each JSON-RPC code that is said to have come back, with its statement.
pub fn codes(prose: &Prose) -> Vec<(i32, usize)> {
    #[rustfmt::skip]
    const CAME: &[&str] = &["returned", "answered", "responded", "replied", "got", "gave", "failed"];
    let mut codes = Vec::new();
    for (number, statement) in prose.reported() {
        let tokens = &statement.tokens;
        let is_stated = |place: usize| {
            let near = tokens.onwards(place, 4).iter();
            let mut clause = near.take_while(|it| !it.is_punctuation());
            tokens[place].mood == Mood::Plain
                && clause.all(|it| it.mood != Mood::Supposed && !is_negation(it) || it.is(&["not"]))
        };
        let is_timed = tokens.iter().any(|it| it.kind == Kind::Time);
        let statuses = marks(&prose.statements, statement).into_iter();
        let mut statuses = statuses.filter_map(|mark| match mark.part {
            Part::Status(Some(status)) => Some((mark.place, i32::from(status))),
            _ => None,
        });
        // Any later status in the sentence may be one that it is compared with.
        let first = statuses.next().filter(|(place, _)| {
            let before = tokens.before(*place, 4);
            let is_labelled = before.has_any(&["status", "http"]) && !statement.is_sentence;
            before.has_any(CAME) || is_labelled || statement.topic == Topic::Errors && is_timed
        });
        let of_rpc = tokens.iter().enumerate().filter_map(|(place, token)| {
            let code: i32 = token.text.parse().ok()?;
            let is_led = tokens.before(place, 5).has_any(&["error", "code"]);
            let is_a_code = (32000..=32768).contains(&code)
                && tokens.has_before(place, &["-"])
                && (is_led || statement.topic == Topic::Errors);
            is_a_code.then_some((place, -code))
        });
        let stated = first.into_iter().chain(of_rpc).filter(|it| is_stated(it.0));
        codes.extend(stated.map(|(_, code)| (code, number)));
    }
    codes
}
