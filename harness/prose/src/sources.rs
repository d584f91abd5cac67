//! Whose words a quotation holds, by the words that lead up to it.

use crate::marks::status;
use crate::mood::is_negation;
use crate::quotations::Content;
use crate::token::{Kind, Token, Tokens};

pub(crate) const OF_A_REPLY: &str = "response responses result output returned returns reply \
    replied responded answer answered back got gave received body content";
const OF_WORDS: &str = "says said say saying reads read reading states stated claims tells told \
    asks titled title text summary description descriptions described describes documented quote \
    quotes quoted verbatim contains contained includes included instructions page header \
    headers";
const OF_AN_ERROR: &str = "error errors message failed exception";
const OF_ARGUMENTS: &str = "arguments argument args input params passed passing request";
/// The writer also quotes what they were told to do.
const OTHER_SOURCES: &str = "brief job task checklist rfc spec specification rule rules you my \
    docs";
/// These may stand between a source and its words.
const LINKS: &str = "is was are were only just simply merely exactly as with of for to in full \
    itself it me this and also then follows http at utc agent agents model the tool words \
    sentence line that on initialize";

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

pub(crate) enum Lead {
    Names(Source),
    /// It has no words but a name, a time or the like.
    Silent,
    Own,
}

pub(crate) fn lead_to(lead: &[Token], content: &Content) -> Lead {
    let is_a_link =
        |it: &Token| it.is(LINKS) || it.kind != Kind::Word || it.text.contains(['_', '/']);
    let last = lead
        .iter()
        .rposition(|it| cue(it).is_some() || !is_a_link(it));
    let is_set_off = lead.last().is_some_and(Token::is_separator);
    let is_json = matches!(content, Content::Json(_));
    // Unlike a phrase that the writer sets off, it stands as a sentence of its own.
    let is_a_saying = matches!(content, Content::Marked(text)
        if text.starts_with(char::is_uppercase) && text.split(' ').count() > 2 && !text.ends_with('?'))
        || lead.has_before(lead.len(), "that itself");
    let has_a_speaker = lead.has(|it| cue(it).is_some() || it.is("server server's tool"));
    // In `the "try later" page` and `one like "Finds a city"`, nobody is quoted.
    if has_another_source(lead)
        || lead.has_before(lead.len(), "a an the like than")
        || lead.has_any("such")
    {
        return Lead::Own;
    }
    match last.map(|last| (&lead[last..], cue(&lead[last]))) {
        None => Lead::Silent,
        Some((rest, _)) if rest[0].is_tool => after_a_tool(lead, rest, is_json, is_a_saying),
        Some((_, Some(source))) => Lead::Names(source),
        Some((rest, _)) if is_json && is_sent_by_the_writer(lead, lead.len() - rest.len()) => {
            Lead::Names(Source::Arguments)
        }
        _ if lead.has(is_negation) && !is_json => match is_a_saying && has_a_speaker {
            true => Lead::Names(Source::Unnamed),
            false => Lead::Own,
        },
        _ if is_a_reason_phrase(lead) => Lead::Names(Source::Error),
        _ if is_set_off && named(lead).is_some() || is_a_saying && has_a_speaker => {
            Lead::Names(named(lead).unwrap_or(Source::Server))
        }
        _ if is_set_off && lead.iter().filter(|it| !is_a_link(it)).count() == 1 => Lead::Silent,
        _ if is_set_off || is_json => Lead::Names(Source::Unnamed),
        _ => Lead::Own,
    }
}

/// `rest` is the end of `lead`, from the tool's name on.
fn after_a_tool(lead: &[Token], rest: &[Token], is_json: bool, is_a_saying: bool) -> Lead {
    let touches = |next: &Token| next.text == "(" && next.start() == rest[0].end();
    let before = named(&lead[..lead.len() - rest.len()]);
    match () {
        _ if rest.get(1).is_some_and(touches) || rest.has_any("with") => {
            Lead::Names(Source::Arguments)
        }
        _ if rest.has_any("→ >") => Lead::Names(Source::Reply),
        _ if is_json || lead.has_any("called calling") => Lead::Names(
            before
                .filter(|it| *it != Source::Server)
                .unwrap_or(Source::Arguments),
        ),
        // `find_city is "clearly read-only"` is the writer's verdict.
        _ if before.is_none() && !is_a_saying && rest[1..].has_a(Kind::Word) => Lead::Own,
        _ => Lead::Names(before.unwrap_or(Source::Server)),
    }
}

/// `Sent:` and `I sent`, but not `the server sent`.
fn is_sent_by_the_writer(lead: &[Token], verb: usize) -> bool {
    lead[verb].is("sent send sending supplied submitted")
        && (lead.word_before(verb)).is_none_or(|it| it.is("i we client"))
}

fn has_another_source(lead: &[Token]) -> bool {
    let are_the_writers =
        |it: &[Token]| it[0].is("your the") && it[1].is("instructions") && !it[2].is("field");
    lead.has_any(OTHER_SOURCES) && !lead.has_any(OF_A_REPLY) && !lead.has_a_tool()
        || lead.windows(3).any(are_the_writers)
}

/// `502 Bad Gateway`, with nothing but punctuation after it.
fn is_a_reason_phrase(lead: &[Token]) -> bool {
    let is_of_it = |it: &&Token| it.is_punctuation() || it.text.starts_with(char::is_uppercase);
    let last = lead.iter().rfind(|it| !is_of_it(it));
    last.and_then(status).is_some()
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
pub(crate) fn named(label: &[Token]) -> Option<Source> {
    let is_own = has_another_source(label) || label.has(is_negation);
    // `Arguments, verbatim` are still arguments.
    let words = label.iter().rev().filter(|it| !it.is("verbatim quoted"));
    let last = words.chain(label).find_map(cue);
    last.filter(|_| !is_own)
}
