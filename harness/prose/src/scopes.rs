//! What a line stands under: a heading, a label that ends in a colon, or a line that is indented less.

use crate::mood::{ADVICE, Mood, is_negation};
use crate::statement::{Form, Topic};
use crate::token::{Kind, Quoting, Token, Tokens};

/// A label is no longer than this.
const MOST_LABEL_TOKENS: usize = 16;
/// The parts of a report. A label with one of these ends whatever came before it.
const PARTS: &str = "log requests tools errors calls findings auth worked unclear";

/// Where a line stands on the page.
#[derive(Clone, Copy)]
pub struct Position {
    pub form: Form,
    pub indent: usize,
    /// Of a heading.
    pub level: usize,
    pub is_numbered: bool,
    pub follows_a_blank: bool,
}

/// A line that later ones may stand under.
pub struct Scope {
    pub position: Position,
    /// The last statement of the line.
    pub statement: usize,
    pub topic: Topic,
    /// It only introduces what follows, as by ending in a colon.
    pub is_open: bool,
    pub is_used: bool,
}

impl Scope {
    pub fn covers(&self, line: Position, starts_a_part: bool) -> bool {
        let own = self.position;
        let is_shown = matches!(line.form, Form::Code | Form::Blockquote);
        let is_sibling = own.form == line.form
            && own.form == Form::Item
            && (own.is_numbered == line.is_numbered || line.is_numbered);
        let is_a_new_paragraph = line.follows_a_blank && line.form == Form::Text;
        match (own.form, line.form) {
            (Form::Heading, Form::Heading) => line.level > own.level,
            (Form::Heading, _) => true,
            (_, Form::Heading) => false,
            _ if is_shown && own.form != line.form || line.indent > own.indent => true,
            _ => {
                self.is_open
                    && line.indent == own.indent
                    && !(is_sibling || starts_a_part || self.is_used && is_a_new_paragraph)
            }
        }
    }
}

/// The words that name what a statement is about: all of a heading, or those before a colon.
pub fn label<'t, 'a>(tokens: &'t [Token<'a>], form: Form) -> &'t [Token<'a>] {
    let tokens = &tokens[usize::from(tokens[0].kind == Kind::Bar)..];
    let start = tokens.onwards(0, MOST_LABEL_TOKENS);
    let is_plain = |it: &Token| {
        matches!(it.kind, Kind::Word | Kind::Number | Kind::Sign) && it.quoting == Quoting::None
            || it.kind == Kind::Time && start.has_at(0, "error")
    };
    let most = if tokens.has_before(tokens.len(), ".") {
        2
    } else {
        4
    };
    let is_short = tokens.len() <= most && !tokens.has_any("i we it no");
    match start.iter().position(Token::is_separator) {
        _ if form == Form::Heading => start,
        Some(end) if start[..end].iter().all(is_plain) => &start[..end],
        None if is_short && form != Form::Code && start.iter().all(is_plain) => start,
        _ => &[],
    }
}

pub fn starts_a_part(label: &[Token]) -> bool {
    label.has_any(PARTS)
}

/// The first word that tells decides, as `Fix for the errors` is advice.
pub fn topic_of(label: &[Token], form: Form) -> Option<Topic> {
    const UNDONE: &str = "do done requested checked sent called call followed fetched";
    if label.has_any("log") && label.iter().all(|it| it.mood == Mood::Plain) {
        return Some(Topic::Other);
    }
    label.iter().enumerate().find_map(|(place, word)| {
        let is_a_plan = form == Form::Heading && word.is("next actions change changes")
            || word.is("how") && label.has_at(place + 1, "to");
        let is_undone = is_negation(word) && label.onwards(place, 3).has_any(UNDONE);
        match () {
            _ if word.is(ADVICE) && !label.has_before(place, "as") => Some(Topic::Advice),
            _ if is_a_plan || is_undone => Some(Topic::Advice),
            _ if word.is("error errors failures") => Some(Topic::Errors),
            _ if word.is("call calls called tools/call") => Some(Topic::Calls),
            _ if word.is("unclear descriptions vague") => Some(Topic::Descriptions),
            _ if word.is(PARTS) && !word.is("tools") => Some(Topic::Other),
            _ => None,
        }
    })
}
