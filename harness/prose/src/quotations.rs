//! What a text sets off as someone's words, and whose it says that they are.
//!
//! One rule serves for quotation marks, JSON and shown lines alike. The words that lead up to a
//! quotation name its source. If none do, its column does, or the line that it stands under.

use serde_json::Value;

use crate::Prose;
use crate::marks::status;
use crate::mood::{Mood, is_negation};
use crate::statement::{Form, Statement, Topic, columns};
use crate::token::{Kind, Token, Tokens};

/// The source of a quotation is named within this many tokens of it.
const REACH: usize = 16;
#[rustfmt::skip]
pub(crate) const OF_A_REPLY: &[&str] = &[
    "response", "responses", "result", "output", "returned", "returns", "reply", "replied",
    "responded", "answer", "answered", "back", "got", "gave", "received", "body", "content",
];
#[rustfmt::skip]
const OF_WORDS: &[&str] = &[
    "says", "said", "say", "saying", "reads", "read", "reading", "states", "stated", "claims",
    "tells", "told", "asks", "titled", "title", "text", "summary", "description", "descriptions",
    "described", "describes", "documented", "quote", "quotes", "quoted", "verbatim", "contains",
    "contained", "includes", "included", "instructions", "page", "header", "headers",
];
const OF_AN_ERROR: &[&str] = &["error", "errors", "message", "failed", "exception"];
#[rustfmt::skip]
const OF_ARGUMENTS: &[&str] = &[
    "arguments", "argument", "args", "input", "params", "passed", "passing", "request",
];
/// The writer also quotes what they were told to do.
#[rustfmt::skip]
const OTHER_SOURCES: &[&str] = &[
    "brief", "job", "task", "checklist", "rfc", "spec", "specification", "rule", "rules", "you",
    "my", "docs",
];
/// These may stand between a source and its words.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "are", "were", "only", "just", "simply", "merely", "exactly", "as", "with", "of",
    "for", "to", "in", "full", "itself", "it", "me", "this", "and", "also", "then", "follows",
    "http", "at", "utc", "agent", "agents", "model", "the", "tool", "words", "sentence", "line",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The reply to a request.
    Reply,
    /// Anything that the server sent, such as a description.
    Server,
    /// The server, or a client that got no reply that it could use.
    Error,
    Arguments,
    /// Nothing says whose they are, but they stand as a quotation does.
    Unnamed,
}

pub enum Content<'a> {
    Json(Value),
    /// In quotation marks, or on a line that is shown.
    Marked(&'a str),
    /// The rest of a line, which may as well be the writer's account of it.
    Bare(&'a str),
}

pub struct Quotation<'a> {
    pub content: Content<'a>,
    pub source: Source,
    /// The one tool that it is set beside or under.
    pub tool: Option<&'a str>,
    pub statement: usize,
}

pub(crate) fn all<'a>(prose: &Prose<'a>) -> Vec<Quotation<'a>> {
    let mut found: Vec<Quotation> = Vec::new();
    let (mut end, mut is_in_a_transcript) = (0, false);
    for (number, statement) in prose.reported() {
        let parent = prose.parent(statement);
        let above = parent.map_or(&[][..], |it| it.tokens.before(it.tokens.len(), REACH));
        let is_shown = matches!(statement.form, Form::Code | Form::Blockquote);
        // What is shown with commands or times in it is the writer's own record.
        is_in_a_transcript = is_shown && (is_in_a_transcript || is_the_writers(prose, statement));
        let introduced = parent.and_then(|parent| {
            let is_open = parent.ends_in(":") || parent.form == Form::Heading || is_shown;
            named(above).filter(|_| is_open || above.iter().any(|it| it.is_tool))
        });
        // Under `Result` or `Errors`, a block may as well be the writer's own digest.
        let is_a_digest = above.has_any(&["result", "output", "errors", "headers"])
            && !above.has_any(&["verbatim", "quoted", "body"])
            && statement.topic != Topic::Calls;
        let by_topic = match statement.topic {
            Topic::Errors => Some(Source::Error),
            Topic::Descriptions => Some(Source::Server),
            _ => None,
        };
        for (cell, column) in columns(&prose.statements, statement) {
            let tokens = &statement.tokens[cell];
            let by_layout = named(column).or(introduced).or(by_topic);
            // Where the last quotation in this cell ended, and its source.
            let (mut lead_start, mut last_source) = (0, None);
            for (place, token) in tokens.iter().enumerate() {
                if token.start() < end {
                    lead_start = place + 1;
                    continue;
                }
                let lead = tokens.before(place, REACH.min(place - lead_start));
                let is_a_line =
                    place == 0 && is_shown && !is_in_a_transcript && !is_a_remark(statement);
                let is_introduced = is_a_line && introduced.is_some() && !is_a_digest;
                let Some((content, length)) = content(prose, tokens, place, is_introduced) else {
                    continue;
                };
                let source = match source(lead, &content) {
                    _ if token.mood != Mood::Plain || statement.ends_in("?") && place == 0 => None,
                    Lead::Names(source) => Some(source),
                    Lead::Silent if lead_start > 0 && lead.has_any(&["→", ">"]) => {
                        Some(Source::Reply)
                    }
                    Lead::Silent if lead_start > 0 => last_source,
                    // `"…" could mean anything` speaks of some words, and need not quote them.
                    Lead::Silent if is_a_subject(tokens, token.start() + length) => None,
                    Lead::Silent => by_layout.or(Some(Source::Unnamed)),
                    Lead::Own => None,
                };
                if !matches!(content, Content::Bare(_)) {
                    (end, last_source) = (token.start() + length, source);
                } else if source == Some(Source::Server) && !is_to_be_exact(lead, above) {
                    continue;
                }
                found.extend(source.map(|source| Quotation {
                    content,
                    source: match source {
                        Source::Unnamed | Source::Arguments => source,
                        _ if statement.topic == Topic::Errors => Source::Error,
                        _ => source,
                    },
                    tool: only_tool(statement, token, above),
                    statement: number,
                }));
            }
        }
    }
    found
}

/// What is set off from `place` on, and its length.
fn content<'a>(
    prose: &Prose<'a>,
    tokens: &[Token<'a>],
    place: usize,
    is_introduced: bool,
) -> Option<(Content<'a>, usize)> {
    let token = &tokens[place];
    let rest = &prose.text[token.start()..tokens[tokens.len() - 1].end()];
    let marked = |text: &'a str| Some((Content::Marked(text), text.len()));
    let ahead = tokens.onwards(place, REACH);
    let has_marks = || ahead.iter().any(|it| it.opens > 0 || it.kind == Kind::Json);
    let is_whole = |json: &Token| json.opens as usize <= json.text.len();
    if token.kind == Kind::Json && is_whole(token) {
        Some((Content::Json(token.json()), token.text.len()))
    } else if let Some(text) = token.quotation(prose.text) {
        // One word in backticks is a name.
        let is_code = prose.text[..token.start()].ends_with('`');
        let is_a_key = tokens.has_at(place + 1, &[":"]) && text == token.text;
        let is_a_name = (is_code || is_a_key) && !text.contains(char::is_whitespace);
        marked(text).filter(|_| !is_a_name || text.starts_with('{'))
    } else if token.text == "{" && tokens.has_at(place + 2, &[":"]) {
        // JSON that cannot be parsed reaches to its last cut or brace.
        let ends = ["}", "...", "…"].map(|mark| rest.rfind(mark).map(|at| at + mark.len()));
        marked(&rest[..ends.into_iter().flatten().max().unwrap_or(rest.len())])
    } else if is_introduced && !has_marks() {
        marked(rest)
    } else {
        let is_labelled = tokens.has_before(place, &[":"]) && place <= REACH;
        let is_told = !has_marks() && !ahead.iter().any(|it| is_negation(it) || it.is(&["none"]));
        (is_labelled && is_told).then_some((Content::Bare(rest), rest.len()))
    }
}

enum Lead {
    Names(Source),
    /// It has no words but a name, a time or the like.
    Silent,
    Own,
}

fn source(lead: &[Token], content: &Content) -> Lead {
    let is_set_off = lead.last().is_some_and(|it| it.is_separator());
    let is_a_link = |it: &Token| it.is(LINKS) || it.kind != Kind::Word || it.text.contains('_');
    let last = lead
        .iter()
        .rposition(|it| cue(it).is_some() || !is_a_link(it));
    let is_a_call = matches!(content, Content::Json(_)) || lead.has_any(&["called", "calling"]);
    let by_a_tool = lead.iter().rposition(|it| it.is_tool);
    match (by_a_tool, last.and_then(|last| cue(&lead[last]))) {
        _ if has_another_source(lead) => Lead::Own,
        // In `the usual "try later" page` it is only a way of speaking.
        _ if lead.has_before(lead.len(), &["the"]) => Lead::Own,
        (Some(tool), _) if last.is_none_or(|last| last <= tool) && is_applied(&lead[tool..]) => {
            Lead::Names(Source::Arguments)
        }
        (Some(tool), _) if is_a_call && last.is_none_or(|last| last <= tool) => {
            let is_arrow = lead[tool..].has_any(&["→", ">"]);
            let before = named(&lead[..tool]).filter(|it| *it != Source::Server);
            Lead::Names(
                before
                    .or(is_arrow.then_some(Source::Reply))
                    .unwrap_or(Source::Arguments),
            )
        }
        (_, Some(source)) => Lead::Names(source),
        _ if last.is_none() => Lead::Silent,
        _ if is_set_off && lead.iter().any(is_negation) => Lead::Own,
        _ if is_set_off => match named(lead) {
            Some(source) => Lead::Names(source),
            None if lead.iter().filter(|it| !is_a_link(it)).count() > 1
                && !is_a_reason_phrase(lead) =>
            {
                Lead::Names(Source::Unnamed)
            }
            None => Lead::Silent,
        },
        _ if lead.len() > 1 && is_a_reason_phrase(lead) => Lead::Names(Source::Error),
        _ if matches!(content, Content::Json(_)) => Lead::Names(Source::Unnamed),
        _ => Lead::Own,
    }
}

fn has_another_source(lead: &[Token]) -> bool {
    let are_the_writers = |it: &[Token]| {
        it[0].is(&["your", "the"]) && it[1].is(&["instructions"]) && !it[2].is(&["field"])
    };
    lead.has_any(OTHER_SOURCES) && !lead.has_any(OF_A_REPLY) && !lead.iter().any(|it| it.is_tool)
        || lead.windows(3).any(are_the_writers)
}

/// Words with no marks around them are the writer's gloss, unless a label says otherwise.
fn is_to_be_exact(lead: &[Token], above: &[Token]) -> bool {
    let exact = ["description", "quote", "quoted", "verbatim"];
    lead.has_any(&exact) || lead.iter().any(|it| it.is_tool) && above.has_any(&exact[1..])
}

/// A line among shown ones that has a label or a tool's name first, or that is set off to deny something.
fn is_a_remark(statement: &Statement) -> bool {
    let start = statement.tokens.onwards(0, 4);
    start.has_any(&[":"]) && start[0].text != "{"
        || start[0].is_tool
        || statement.form == Form::Blockquote && statement.tokens.iter().any(is_negation)
}

/// `find_city("Oslo")` or `find_city with "Oslo"`.
fn is_applied(from_the_tool: &[Token]) -> bool {
    let touches = |next: &Token| next.text == "(" && next.start() == from_the_tool[0].end();
    from_the_tool.get(1).is_some_and(touches) || from_the_tool.has_any(&["with"])
}

/// `502 Bad Gateway`, with nothing but punctuation after it.
fn is_a_reason_phrase(lead: &[Token]) -> bool {
    let is_of_it = |it: &&Token| it.is_punctuation() || it.text.starts_with(char::is_uppercase);
    lead.iter()
        .rev()
        .find(|it| !is_of_it(it))
        .and_then(status)
        .is_some()
}

fn cue(token: &Token) -> Option<Source> {
    match () {
        _ if token.is(OF_AN_ERROR) || status(token).is_some_and(|it| it >= 400) => {
            Some(Source::Error)
        }
        _ if token.is(OF_A_REPLY) || status(token).is_some() => Some(Source::Reply),
        _ if token.is(OF_WORDS) || token.is_tool => Some(Source::Server),
        _ => token.is(OF_ARGUMENTS).then_some(Source::Arguments),
    }
}

/// The source that the last telling word of a label names.
fn named(label: &[Token]) -> Option<Source> {
    let is_own = has_another_source(label) || label.iter().any(is_negation);
    // `Arguments, verbatim` are still arguments.
    let words = label
        .iter()
        .rev()
        .filter(|it| !it.is(&["verbatim", "quoted"]));
    let last = words.chain(label).find_map(cue);
    last.filter(|_| !is_own)
}

fn is_a_subject(tokens: &[Token], end: usize) -> bool {
    let next = tokens.get(tokens.partition_point(|it| it.start() < end));
    next.is_some_and(|it| it.mood == Mood::Supposed && it.kind == Kind::Word)
}

fn is_the_writers(prose: &Prose, statement: &Statement) -> bool {
    let before = &prose.text[..statement.tokens[0].start()];
    let is_a_command = before.trim_end_matches(' ').ends_with(['$', '#', '(', '[']);
    let has_a_time = statement
        .tokens
        .onwards(0, REACH)
        .iter()
        .any(|it| it.kind == Kind::Time);
    is_a_command
        || statement.tokens[0].is(&["curl"])
        || has_a_time && !statement.text.contains("GMT")
}

/// The tool that is named before a quotation, or else by its parent. Several count as none.
fn only_tool<'a>(statement: &Statement<'a>, first: &Token, above: &[Token<'a>]) -> Option<&'a str> {
    let own = statement.tokens.onwards(0, 4 * REACH);
    let naming = [own, above]
        .into_iter()
        .find(|it| it.iter().any(|it| it.is_tool))?;
    let mut tools = naming.iter().filter(|it| it.is_tool);
    let tool = tools.next().filter(|it| it.start() < first.start())?;
    tools.all(|it| it.text == tool.text).then_some(tool.text)
}
