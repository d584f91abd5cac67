//! What a text sets off as someone's words, and whose it says that they are.
//!
//! One rule serves for quotation marks, JSON and shown lines alike. The words that lead up to a
//! quotation name its source. If none do, its column does, or the line that it stands under.

use serde_json::Value;

use crate::Prose;
use crate::marks::method;
use crate::mood::{MODALS, Mood, is_negation};
use crate::placeholders::{is_bracketed, is_placeholder};
pub use crate::sources::Source;
use crate::sources::{Lead, lead_to, named};
use crate::statement::{Form, Statement, Topic, columns};
use crate::token::{Kind, Token, Tokens};

/// The source of a quotation is named within this many tokens of it.
const REACH: usize = 16;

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
    /// It is said to be of a body or a description, so no client can have made it up.
    pub is_of_a_body: bool,
    pub statement: usize,
    /// Where it starts in the text.
    start: usize,
}

pub(crate) fn all<'a>(prose: &Prose<'a>) -> Vec<Quotation<'a>> {
    let mut found: Vec<Quotation> = Vec::new();
    let (mut end, mut is_in_a_transcript) = (0, false);
    // The last statement that named a tool.
    let mut naming = None;
    for (number, statement) in prose.reported() {
        naming = (statement.tokens.has_a_tool().then_some(number)).or(naming);
        let parent = prose.parent(statement);
        let above = parent.map_or(&[][..], |it| it.tokens.before(it.tokens.len(), REACH));
        let is_shown = matches!(statement.form, Form::Code | Form::Blockquote);
        // What is shown with commands or times in it is the writer's own record.
        is_in_a_transcript = is_shown && (is_in_a_transcript || is_the_writers(prose, statement));
        let introduced = parent.and_then(|parent| {
            let is_open = parent.ends_in(":") || parent.form == Form::Heading || is_shown;
            named(above).filter(|_| is_open || above.has_a_tool())
        });
        // Under `Result` or `Errors`, a block may as well be the writer's own digest.
        let is_a_digest = above.has_any("result output errors headers")
            && !above.has_any("verbatim quoted body")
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
                let is_introduced = is_a_line && introduced.is_some() && !is_a_digest
                    || place == 0
                        && column.has_any("verbatim quoted")
                        && !column.has_any("arguments");
                let Some((content, length)) = content(prose, tokens, place, is_introduced) else {
                    continue;
                };
                let part = token.start()..token.start() + length;
                let is_json = matches!(content, Content::Json(_));
                let is_reported = (token.mood == Mood::Plain || is_introduced)
                    && (is_json || !is_placeholder(prose.text, &part))
                    && !(statement.ends_in("?") && place == 0)
                    && !is_a_subject(tokens, token.start() + length);
                let is_code = prose.text[..token.start()].ends_with('`') && token.text != "{";
                let source = match lead_to(lead, &content) {
                    _ if !is_reported => None,
                    _ if is_introduced
                        && !is_json
                        && token.opens == 0
                        && is_bracketed(prose.text, &part) =>
                    {
                        Some(Source::Unnamed)
                    }
                    Lead::Names(source) => Some(source),
                    Lead::Silent if lead_start > 0 && lead.has_any("→ >") => Some(Source::Reply),
                    Lead::Silent if lead_start > 0 => last_source,
                    Lead::Silent => by_layout.or(Some(Source::Unnamed)),
                    Lead::Own => None,
                };
                // Commands and settings are set as code too.
                let source = source
                    .filter(|it| *it != Source::Unnamed || !is_code || token.kind == Kind::Json);
                if !matches!(content, Content::Bare(_)) {
                    (end, lead_start, last_source) = (token.start() + length, place + 1, source);
                } else if source == Some(Source::Server) && !is_to_be_exact(lead, above) {
                    continue;
                }
                found.extend(source.map(|source| {
                    Quotation {
                        content,
                        source: match source {
                            Source::Unnamed | Source::Arguments => source,
                            _ if statement.topic == Topic::Errors => Source::Error,
                            _ => source,
                        },
                        tool: naming.and_then(|it| {
                            let is_its_reply =
                                [lead, above].iter().any(|it| it.has_any("response"))
                                    && prose.statements[it].section == statement.section;
                            let is_near = it == number
                                || statement.parent == Some(it)
                                || is_its_reply && number - it <= 4;
                            only_tool(&prose.statements[it], token.start()).filter(|_| is_near)
                        }),
                        is_of_a_body: statement.topic == Topic::Descriptions
                            || [lead, above]
                                .iter()
                                .any(|it| it.has_any("body page description"))
                            || statement.topic == Topic::Other
                                && lead.has_a_tool()
                                && source == Source::Server,
                        statement: number,
                        start: token.start(),
                    }
                }));
            }
        }
    }
    found
}

/// Marks the tokens of the server's text, so that a path or a method in it is taken for no request.
pub(crate) fn mark_served(prose: &mut Prose) {
    let mut quotations = prose.quotations.iter().peekable();
    let mut end = 0;
    for token in prose.statements.iter_mut().flat_map(|it| &mut it.tokens) {
        // A line of the log is often set as code, among the errors too.
        let starts_an_entry = method(token).is_some()
            || token.is_place()
            || matches!(token.kind, Kind::Time | Kind::Date);
        let quotation = quotations.next_if(|it| it.start <= token.start());
        let attributed = quotation.and_then(|it| match (&it.content, it.source) {
            (_, Source::Unnamed | Source::Arguments) => None,
            (Content::Marked(text), _) if !starts_an_entry => Some(*text),
            (Content::Marked(text), _) if it.is_of_a_body && text.contains(' ') => Some(*text),
            _ => None,
        });
        let page = || token.quotation(prose.text).filter(|it| is_markup(it));
        if let Some(text) = attributed.or_else(page) {
            end = end.max(token.start() + text.len());
        }
        token.is_served = token.start() < end;
    }
}

/// Quoted HTML is the server's, whatever leads up to it.
fn is_markup(quoted: &str) -> bool {
    let start = quoted.trim_start_matches(['[', ']', '.', '…', ' ']);
    start.strip_prefix('<').is_some_and(|tag| {
        tag.starts_with(|c: char| c.is_alphabetic() || c == '!') && !tag.starts_with("http")
    })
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
    let has_marks = || ahead.has(|it| it.opens > 0 || it.kind == Kind::Json);
    let is_whole = |json: &Token| json.opens as usize <= json.text.len();
    if token.kind == Kind::Json && is_whole(token) {
        Some((Content::Json(token.json()), token.text.len()))
    } else if let Some(text) = token.quotation(prose.text) {
        // One word in backticks is a name.
        let is_code = prose.text[..token.start()].ends_with('`');
        let is_a_key = tokens.has_at(place + 1, ":") && text == token.text;
        let is_a_name = (is_code || is_a_key) && !text.contains(char::is_whitespace);
        marked(text).filter(|_| !is_a_name || text.starts_with('{'))
    } else if token.text == "{" && tokens.has_at(place + 2, ":") {
        // JSON that cannot be parsed reaches to its last cut or brace.
        let ends = ["}", "...", "…"].map(|mark| rest.rfind(mark).map(|at| at + mark.len()));
        marked(&rest[..ends.into_iter().flatten().max().unwrap_or(rest.len())])
    } else if is_introduced && !has_marks() {
        marked(rest)
    } else {
        let is_labelled = tokens.has_before(place, ":") && place <= REACH;
        let is_told = !has_marks() && !ahead.has(|it| is_negation(it) || it.is("none"));
        (is_labelled && is_told).then_some((Content::Bare(rest), rest.len()))
    }
}

/// Words with no marks around them are the writer's gloss, unless a label says otherwise.
fn is_to_be_exact(lead: &[Token], above: &[Token]) -> bool {
    lead.has_any("description quote quoted verbatim")
        || lead.has_a_tool() && above.has_any("quoted verbatim")
}

/// A line among shown ones that has a label or a tool's name first, or that is set off to deny something.
fn is_a_remark(statement: &Statement) -> bool {
    let start = statement.tokens.onwards(0, 4);
    start.has_any(":") && start[0].text != "{"
        || start[0].is_tool
        || statement.form == Form::Blockquote && statement.tokens.has(is_negation)
}

/// `"…" would be clearer` speaks of some words, and does not quote them.
fn is_a_subject(tokens: &[Token], end: usize) -> bool {
    let next = tokens.get(tokens.partition_point(|it| it.start() < end));
    next.is_some_and(|it| it.is(MODALS) && it.start() <= end + 2)
}

fn is_the_writers(prose: &Prose, statement: &Statement) -> bool {
    let before = &prose.text[..statement.tokens[0].start()];
    let is_a_command = before.trim_end_matches(' ').ends_with(['$', '#', '(', '[']);
    let has_a_time = statement.tokens.onwards(0, REACH).has_a(Kind::Time);
    is_a_command || statement.tokens[0].is("curl") || has_a_time && !statement.text.contains("GMT")
}

/// The one tool that a statement names before `end`. Several count as none.
fn only_tool<'a>(statement: &Statement<'a>, end: usize) -> Option<&'a str> {
    let start = statement.tokens.onwards(0, 4 * REACH);
    let mut tools = start.iter().filter(|it| it.is_tool);
    let tool = tools.next().filter(|it| it.start() < end)?;
    tools.all(|it| it.text == tool.text).then_some(tool.text)
}
