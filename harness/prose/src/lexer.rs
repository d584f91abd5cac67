//! Cuts a text into tokens.
//!
//! Reports mix Markdown with terminal output and bare JSON, in which a Markdown parser takes
//! `\"`, `*` and indentation for markup. So the few marks that matter are read here.

use serde::de::IgnoredAny;

use super::mood::Mood;
use super::times::{date_at, moment_at};
use super::token::{Kind, Quoting, Token};

/// A quotation mark that is not closed within this many lines is taken to be a stray.
const MOST_LINES_QUOTED: usize = 20;

#[derive(Default)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Where the open code span and the open quotation end.
    code_end: usize,
    quotation_end: usize,
    is_speech: bool,
    /// The end of a quotation whose first token has not come yet.
    opening: Option<usize>,
    /// No JSON starts before here. This keeps text that only looks like JSON from being read twice.
    json_from: usize,
    last: Option<Kind>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    fn starts_a_line(&self) -> bool {
        matches!(self.last, None | Some(Kind::Break))
    }

    /// The kind and length of what stands at the start of `rest`. What has no kind is passed over.
    fn scan(&mut self, rest: &str, first: char) -> (Option<Kind>, usize) {
        let after = &rest[first.len_utf8()..];
        let follows_a_word = self.text[..self.at].ends_with(char::is_alphanumeric);
        let (kind, length) = match first {
            '\n' => (Kind::Break, 1 + run(after, |c| c == ' ' || c == '\t')),
            '\\' if after.starts_with('\n') => return (None, 2),
            '\\' if after.starts_with(['|', '"']) => return (None, 2),
            _ if first.is_whitespace() => {
                let length = run(rest, |c| c.is_whitespace() && c != '\n');
                let is_wide = first == '\t' || length > first.len_utf8();
                return (is_wide.then_some(Kind::Gap), length);
            }
            '`' | '~' if self.starts_a_line() && is_fence(rest) => {
                (self.code_end, self.quotation_end) = (0, 0);
                (Kind::Fence, run(rest, |c| c != '\n'))
            }
            '*' if self.starts_a_line() && after.starts_with(' ') => (Kind::Sign, 1),
            '*' | '_' | '\\' | '”' | '’' | '»' | '\u{fe0f}' => {
                return (None, first.len_utf8());
            }
            '`' | '"' | '“' | '\'' | '‘' | '«' => {
                if !follows_a_word {
                    self.open(first, after);
                }
                return (None, first.len_utf8());
            }
            '|' | '│' | '┃' | '║' if self.quoting() == Quoting::None => {
                (Kind::Bar, first.len_utf8())
            }
            // The target of a link whose text is a URL says the same again.
            ']' if after.starts_with("(http")
                && matches!(self.last, Some(Kind::Url | Kind::Host | Kind::Path)) =>
            {
                let length = 2 + run(&rest[2..], |c| c != ')' && !c.is_whitespace());
                return (None, length + usize::from(rest[length..].starts_with(')')));
            }
            '{' | '[' => self
                .json(rest)
                .map_or((Kind::Sign, 1), |length| (Kind::Json, length)),
            '/' if !follows_a_word && !self.text[..self.at].ends_with('<') => {
                (Kind::Path, url_length(rest))
            }
            '…' | '.' if rest.starts_with("…/") || rest.starts_with(".../") => {
                (Kind::Path, url_length(rest))
            }
            _ if first.is_alphanumeric() => word(rest),
            '.' | '-' | '#' | '=' | '─' => (Kind::Sign, run(rest, |c| c == first)),
            _ => (Kind::Sign, first.len_utf8()),
        };
        (Some(kind), length.max(first.len_utf8()))
    }

    fn open(&mut self, mark: char, inside: &str) {
        let is_code = mark == '`';
        let open_until = if is_code {
            self.code_end
        } else {
            self.quotation_end
        };
        if self.at < open_until || inside.starts_with(char::is_whitespace) {
            return;
        }
        let closing = match mark {
            '“' => '”',
            '‘' => '’',
            '«' => '»',
            same => same,
        };
        let mut marks = inside.match_indices([mark, closing]);
        let found = marks.find(|(at, _)| is_code || !inside[..*at].ends_with('\\'));
        let Some((length, found)) = found.filter(|(_, found)| found.starts_with(closing)) else {
            return;
        };
        let quoted = &inside[..length];
        let is_apostrophe = inside[length + found.len()..].starts_with(char::is_alphanumeric);
        if is_apostrophe
            || quoted.contains("\n\n")
            || quoted.matches('\n').count() >= MOST_LINES_QUOTED
        {
            return;
        }
        let end = self.at + mark.len_utf8() + length;
        self.opening = Some(end);
        if is_code {
            self.code_end = end + found.len();
        } else {
            self.quotation_end = end + found.len();
            self.is_speech = quoted.contains(char::is_whitespace);
        }
    }

    fn quoting(&self) -> Quoting {
        match (self.at < self.quotation_end, self.at < self.code_end) {
            (true, _) if self.is_speech => Quoting::Speech,
            (false, false) => Quoting::None,
            _ => Quoting::Literal,
        }
    }

    /// The length of the JSON at the start of `rest`, if it is whole.
    fn json(&mut self, rest: &str) -> Option<usize> {
        if self.at < self.json_from || !rest[1..].trim_start().starts_with(['"', '{', '}', ']']) {
            return None;
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let Err(error) = values.next()? else {
            return Some(values.byte_offset());
        };
        let lines = rest
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        self.json_from = self.at + lines.map(str::len).sum::<usize>() + error.column();
        None
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = &self.text[self.at..];
            let (kind, length) = self.scan(rest, rest.chars().next()?);
            let (at, quoting) = (self.at, self.quoting());
            self.at += length;
            let Some(kind) = kind else { continue };
            self.last = Some(kind);
            let opens = self.opening.take().map_or(0, |end| end.saturating_sub(at));
            return Some(Token {
                text: &rest[..length],
                at: u32::try_from(at).ok()?,
                opens: u32::try_from(opens).ok()?,
                kind,
                quoting,
                mood: Mood::Plain,
                is_tool: false,
                is_served: false,
            });
        }
    }
}

fn run(text: &str, goes_on: impl Fn(char) -> bool) -> usize {
    text.find(|c| !goes_on(c)).unwrap_or(text.len())
}

pub(super) fn is_fence(rest: &str) -> bool {
    let line = &rest[..run(rest, |c| c != '\n')];
    line.starts_with("~~~")
        || (line.starts_with("```") && !line.trim_start_matches('`').contains('`'))
}

fn url_length(text: &str) -> usize {
    let goes_on = |c: char| c == '…' || (c.is_ascii_graphic() && !"\"'`<>|()]*,;\\".contains(c));
    let url = &text[..run(text, goes_on)];
    match url.ends_with("...") {
        true => url.len(),
        false => url.trim_end_matches(['.', ':', '!', '?']).len(),
    }
}

fn word(text: &str) -> (Kind, usize) {
    if text.starts_with("https://") || text.starts_with("http://") {
        return (Kind::Url, url_length(text));
    }
    if let Some((_, length)) = moment_at(text) {
        return (Kind::Time, length);
    }
    if let Some((_, length)) = date_at(text) {
        return (Kind::Date, length);
    }
    let mut length = 0;
    loop {
        length += run(&text[length..], |c| c.is_alphanumeric() || c == '_');
        let mut ahead = text[length..].chars();
        let joins = match (ahead.next(), ahead.next()) {
            (Some(':'), Some(next)) => next.is_alphabetic() && !text[length..].starts_with(":http"),
            (Some('-' | '.' | '/' | '\'' | '’'), Some(next)) => next.is_alphanumeric(),
            _ => false,
        };
        if !joins {
            break;
        }
        length += text[length..].chars().next().map_or(1, char::len_utf8);
    }
    // The dot of an abbreviation ends no sentence.
    length += usize::from(text.starts_with("e.g.") || text.starts_with("i.e."));
    let word = text[..length].trim_end_matches('_');
    let name = word.split('/').next().unwrap_or(word);
    let top_level = name.rsplit('.').next().unwrap_or(name);
    if name.matches('.').count() >= 2 && ["com", "net", "org"].contains(&top_level) {
        (Kind::Host, url_length(text))
    } else if word.bytes().all(|byte| byte.is_ascii_digit()) {
        (Kind::Number, word.len())
    } else {
        (Kind::Word, word.len())
    }
}
