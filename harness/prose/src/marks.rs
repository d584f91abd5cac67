//! The parts of a log's entry that one statement holds: times, methods, places and statuses.

use super::statement::{Form, Statement, columns};
use super::times::moment_at;
use super::token::{Kind, Quoting, Token, Tokens};

const METHODS: [&str; 7] = ["GET", "POST", "DELETE", "PUT", "PATCH", "HEAD", "OPTIONS"];
const UNITS: &str = "ms s milliseconds seconds b kb bytes characters chars tools entries lines \
    items pages requests %";
/// After these a number is no status of the request at hand.
const NO_STATUS: &str = "port rfc sheet id length content-length size bytes ms duration latency \
    elapsed took duration_ms latency_ms elapsed_ms the that its not no expected than or \
    retry-after";
/// After these a URL is one that was read or named, and not the one that was asked for.
const NO_PLACE: &str = "location resource resource_metadata issuer origin referer \
    authorization_servers jwks_uri naming names lists";
const POINTS: &str = "redirect redirects redirected redirecting points pointed pointing pointer";
const NAMES_A_PLACE: &str = "url uri path request target endpoint fetched requested read";
const HEADERS: &str = "date location expires last-modified content-type content-length \
    www-authenticate set-cookie link allow access-control-allow-methods";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Time,
    Method(&'static str),
    Place,
    /// None says that no reply came.
    Status(Option<u16>),
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub part: Part,
    /// Its token's place in the statement.
    pub place: usize,
}

impl Part {
    /// An entry has at most one part of each number.
    pub fn number(self) -> usize {
        match self {
            Self::Time => 0,
            Self::Method(_) => 1,
            Self::Place => 2,
            Self::Status(_) => 3,
        }
    }
}

pub(super) fn marks(statements: &[Statement], statement: &Statement) -> Vec<Mark> {
    let tokens = &statement.tokens;
    let is_header = tokens.has_at(0, HEADERS)
        && tokens.has_at(1, ":")
        && (!tokens[0].is("date") || statement.text.ends_with("GMT"));
    if is_header {
        return Vec::new();
    }
    let mut marks = Vec::new();
    for (cell, column) in columns(statements, statement) {
        let is_measure = column.has_any("ms duration latency elapsed bytes size # expected port");
        let is_remark = column.has_any("note notes comment remarks purpose details location");
        let found = cell.filter_map(|place| {
            Some(Mark {
                part: part_at(tokens, place)?,
                place,
            })
        });
        marks.extend(
            found
                .filter(|mark| !is_measure || mark.part == Part::Time)
                .map(|mark| (is_remark, mark)),
        );
    }
    if statement.form == Form::Row && statement.cells().len() > 2 {
        // A row is one entry, whatever else its cells mention.
        marks.sort_by_key(|(is_remark, mark)| {
            (mark.part.number(), *is_remark, !is_utc(tokens, mark))
        });
        marks.dedup_by_key(|(_, mark)| mark.part.number());
        marks.sort_by_key(|(_, mark)| mark.place);
    }
    let mut marks: Vec<_> = marks.into_iter().map(|(_, mark)| mark).collect();
    // Two times side by side are a request's start and end, or one time in two zones.
    marks.dedup_by(|later, earlier| {
        let are_one = later.part == Part::Time
            && earlier.part == Part::Time
            && later.place - earlier.place <= 4;
        if are_one && !is_utc(tokens, earlier) {
            *earlier = *later;
        }
        are_one
    });
    if marks
        .iter()
        .any(|mark| matches!(mark.part, Part::Status(Some(_))))
        && !statement.is_sentence
    {
        marks.retain(|mark| mark.part != Part::Status(None));
    }
    if let Some(method) = implied_by_curl(statement, &marks) {
        let part = Part::Method(method);
        marks.insert(0, Mark { part, place: 0 });
    }
    let is_unnamed =
        |it: &Mark| (tokens.word_before(it.place)).is_some_and(|it| !it.is(NAMES_A_PLACE));
    if marks.len() == 1 && marks[0].part == Part::Place && is_unnamed(&marks[0]) {
        marks.clear();
    }
    marks
}

fn is_utc(tokens: &[Token], mark: &Mark) -> bool {
    moment_at(tokens[mark.place].text).is_none_or(|(moment, _)| moment.is_utc)
}

fn part_at(tokens: &[Token], place: usize) -> Option<Part> {
    let token = &tokens[place];
    let before = || tokens.word_before(place);
    match token.kind {
        _ if token.quoting == Quoting::Speech
            && token.kind != Kind::Time
            && !starts_a_request(tokens, place) =>
        {
            None
        }
        _ if token.is_served && (token.is_place() || method(token).is_some()) => None,
        Kind::Time => Some(Part::Time),
        Kind::Host if !token.text.contains('/') => None,
        Kind::Path if token.text == "/" && before().and_then(method).is_none() => None,
        Kind::Url | Kind::Host | Kind::Path => {
            let is_a_key = |word: &Token| word.is(NO_PLACE) || word.text.ends_with("_endpoint");
            let is_value = before().is_some_and(is_a_key);
            let is_predicated = tokens.has_before(place, "is are as")
                && (tokens.before(place - 1, 1).has(is_a_key)
                    || tokens.has_before(place - 1, "server servers"));
            let is_pointed_at = tokens.has_before(place, "to at")
                && tokens.before(place, 2).has_any(POINTS)
                && !tokens.before(place, 5).has_any("followed following");
            (!is_value && !is_predicated && !is_pointed_at).then_some(Part::Place)
        }
        Kind::Number => {
            let is_other = tokens.has_at(place + 1, UNITS)
                || tokens.has_before(place, "#")
                || tokens.has_before(place, NO_STATUS)
                || tokens.has_before(place, ": =") && tokens.has_before(place - 1, NO_STATUS);
            status(token)
                .filter(|_| !is_other)
                .map(|status| Part::Status(Some(status)))
        }
        Kind::Word if says_no_reply(tokens, place) => Some(Part::Status(None)),
        Kind::Word => method(token)
            .or_else(|| {
                let is_labelled = before().is_some_and(|word| word.is("method"));
                let leads_a_url = tokens
                    .get(place + 1)
                    .is_some_and(|next| next.kind == Kind::Url);
                METHODS.into_iter().find(|name| {
                    (is_labelled || leads_a_url && !tokens.has_before(place, "to i you"))
                        && token.is(name)
                })
            })
            .map(Part::Method),
        _ => None,
    }
}

/// An access log puts `"GET /path HTTP/1.1"` in quotation marks.
fn starts_a_request(tokens: &[Token], place: usize) -> bool {
    let starts = |at: usize| {
        tokens[at].opens > 0
            && method(&tokens[at]).is_some()
            && tokens.get(at + 1).is_some_and(Token::is_place)
    };
    starts(place) || (place > 0 && starts(place - 1))
}

pub(super) fn method(token: &Token) -> Option<&'static str> {
    METHODS.into_iter().find(|name| {
        let ending = token.text.strip_prefix(name);
        ending.is_some_and(|ending| ["", "s", "ed", "d", "'d", "ing"].contains(&ending))
    })
}

pub(super) fn status(token: &Token) -> Option<u16> {
    let status = http::StatusCode::from_bytes(token.text.as_bytes()).ok()?;
    // Cloudflare and nginx have statuses of their own.
    let is_in_use =
        status.canonical_reason().is_some() || matches!(status.as_u16(), 499 | 520..=530);
    is_in_use.then_some(status.as_u16())
}

fn says_no_reply(tokens: &[Token], place: usize) -> bool {
    let ahead = tokens.onwards(place + 1, 2);
    (tokens[place].is("timed") && ahead.has_at(0, "out"))
        || (tokens[place].is("no")
            && ahead.has_any("reply response status answer")
            && !ahead.has_any("body headers"))
}

/// A command line of curl that names no method has one all the same.
fn implied_by_curl(statement: &Statement, marks: &[Mark]) -> Option<&'static str> {
    let has = |part: fn(Part) -> bool| marks.iter().any(|mark| part(mark.part));
    let mut options = statement.text.split_whitespace();
    let is_command = statement.tokens[0].text == "curl"
        && !statement.is_sentence
        && has(|part| part == Part::Place)
        && !has(|part| matches!(part, Part::Method(_)))
        && !statement.text.contains("-X")
        && !statement.text.contains(" -I");
    let sends_data =
        options.any(|option| option == "-d" || option.starts_with("--data") || option == "--json");
    is_command.then_some(if sends_data { "POST" } else { "GET" })
}
