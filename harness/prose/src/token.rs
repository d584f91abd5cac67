//! The smallest piece of a text.

use super::mood::Mood;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Word,
    Number,
    Url,
    /// A host's name, and any path after it: a URL without its scheme.
    Host,
    Path,
    Time,
    Date,
    /// A whole JSON object or array, over however many lines.
    Json,
    Sign,
    /// What parts the cells of a table.
    Bar,
    /// Enough space to align a column.
    Gap,
    /// The end of a line, and the indentation of the next.
    Break,
    Fence,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    /// In backticks, or alone in quotation marks.
    Literal,
    /// Among several words in quotation marks, which are not the writer's own.
    Speech,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// Where it starts in the text.
    pub at: u32,
    /// If it is the first of a quotation, that quotation's length in bytes from here; else 0.
    pub opens: u32,
    pub kind: Kind,
    pub quoting: Quoting,
    pub mood: Mood,
    pub is_tool: bool,
    /// It stands in what is quoted as the server's text.
    pub is_served: bool,
}

/// Whether `word` is one of `words`, in any case. Every list of words has spaces between them.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    let mut words = words.as_bytes().split(|byte| *byte == b' ');
    words.any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
}

impl<'a> Token<'a> {
    pub fn is(&self, words: &str) -> bool {
        is_among(self.text, words)
    }

    pub fn start(&self) -> usize {
        self.at as usize
    }

    pub fn end(&self) -> usize {
        self.start() + self.text.len()
    }

    /// The quotation that it opens, in the whole `text`.
    pub fn quotation(&self, text: &'a str) -> Option<&'a str> {
        text.get(self.start()..self.start() + self.opens as usize)
            .filter(|quotation| !quotation.is_empty())
    }

    /// Null unless it is JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(self.text).unwrap_or_default()
    }

    /// How many numbers it has if it is a version, such as `v1.2`; else 0.
    pub fn version_parts(&self) -> usize {
        let parts = self.text.trim_start_matches('v').split('.');
        let numbers: Option<Vec<u32>> = parts.map(|it| it.parse().ok()).collect();
        numbers.map_or(0, |it| it.len())
    }

    pub fn is_punctuation(&self) -> bool {
        matches!(self.kind, Kind::Sign | Kind::Bar | Kind::Gap)
    }

    /// Whether it can stand between a label and its value.
    pub fn is_separator(&self) -> bool {
        matches!(self.kind, Kind::Bar | Kind::Gap)
            || self.is(": = - -- – — → > ⇒")
            || self.text.starts_with("....")
    }

    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Url | Kind::Host | Kind::Path)
    }

    /// Whether the writer states it as a fact, in words of their own.
    pub fn is_asserted(&self) -> bool {
        self.mood == Mood::Plain && self.quoting != Quoting::Speech
    }
}

/// Looks around a place in some tokens, without minding their ends.
pub(super) trait Tokens<'a>: AsRef<[Token<'a>]> {
    fn has(&self, fits: impl FnMut(&Token<'a>) -> bool) -> bool {
        self.as_ref().iter().any(fits)
    }

    fn has_a(&self, kind: Kind) -> bool {
        self.has(|token| token.kind == kind)
    }

    fn has_a_tool(&self) -> bool {
        self.has(|token| token.is_tool)
    }

    fn has_any(&self, words: &str) -> bool {
        self.has(|token| token.is(words))
    }

    fn has_at(&self, place: usize, words: &str) -> bool {
        self.onwards(place, 1).has_any(words)
    }

    fn has_before(&self, place: usize, words: &str) -> bool {
        self.before(place, 1).has_any(words)
    }

    /// How many at the start fit.
    fn run(&self, fits: impl Fn(&Token<'a>) -> bool) -> usize {
        self.as_ref().iter().take_while(|it| fits(it)).count()
    }

    /// Up to `most` tokens that end just before `place`.
    fn before(&self, place: usize, most: usize) -> &[Token<'a>] {
        (self.as_ref().get(place.saturating_sub(most)..place)).unwrap_or_default()
    }

    /// Up to `most` tokens that start at `place`.
    fn onwards(&self, place: usize, most: usize) -> &[Token<'a>] {
        let rest = self.as_ref().get(place..).unwrap_or_default();
        &rest[..rest.len().min(most)]
    }

    /// The nearest token before `place` that is no punctuation, if one is near.
    fn word_before(&self, place: usize) -> Option<&Token<'a>> {
        let near = self.before(place, 4).iter();
        near.rev().find(|token| !token.is_punctuation())
    }
}

impl<'a> Tokens<'a> for [Token<'a>] {}
