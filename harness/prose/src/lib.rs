//! Reads the claims in a report that is written as prose. It knows nothing of what really happened.
//!
//! The text becomes tokens, and the tokens become statements. A token has a mood: it is asserted,
//! denied or supposed. A statement has a topic, and a parent that introduces it. Each public module
//! picks one kind of claim out of those, and looks at a token a bounded number of times, so the
//! cost is linear.
//!
//! This crate serves `coldconnect` alone, and any release may change it.

pub mod calls;
pub mod client;
pub mod counts;
pub mod dates;
pub mod errors;
pub mod fields;
pub mod headers;
mod labels;
mod layout;
mod lexer;
pub mod log;
mod marks;
mod markup;
pub mod matching;
mod mood;
pub mod names;
mod outline;
mod placeholders;
pub mod quotations;
mod scopes;
mod sources;
mod statement;
pub mod times;
mod token;
mod values;

pub use self::markup::plain;
use self::statement::Statement;
use self::token::{Kind, Quoting};

pub struct Prose<'a> {
    pub text: &'a str,
    statements: Vec<Statement<'a>>,
    /// These are kept because several rules ask for them.
    pub fields: Vec<fields::Claim>,
    pub quotations: Vec<quotations::Quotation<'a>>,
    pub calls: Vec<calls::Passage>,
}

impl<'a> Prose<'a> {
    /// `text` has been through [`plain`]. `is_tool` says which words are the names of tools.
    pub fn read(text: &'a str, is_tool: &dyn Fn(&str) -> bool) -> Self {
        let mut statements = layout::statements(text);
        for token in statements.iter_mut().flat_map(|it| &mut it.tokens) {
            let is_a_name = token.kind == Kind::Word && token.quoting != Quoting::Speech;
            token.is_tool = is_a_name && is_tool(token.text);
        }
        let mut prose = Self {
            text,
            statements,
            fields: Vec::new(),
            quotations: Vec::new(),
            calls: Vec::new(),
        };
        prose.fields = fields::claims(&prose);
        prose.quotations = quotations::all(&prose);
        quotations::mark_served(&mut prose);
        prose.calls = calls::passages(&prose);
        prose
    }

    /// The start of one statement, by the number that a claim gives for it.
    pub fn statement(&self, number: usize) -> &'a str {
        opening(self.statements[number].text)
    }

    /// Each word, URL, number and whole piece of JSON.
    pub fn tokens(&self) -> impl Iterator<Item = &'a str> {
        let tokens = self.statements.iter().flat_map(|it| &it.tokens);
        tokens.map(|token| token.text)
    }

    /// The statements that are no advice, with their numbers.
    fn reported(&self) -> impl Iterator<Item = (usize, &Statement<'a>)> {
        let numbered = self.statements.iter().enumerate();
        numbered.filter(|(_, statement)| !statement.is_advice())
    }

    fn parent(&self, statement: &Statement) -> Option<&Statement<'a>> {
        statement.parent.map(|parent| &self.statements[parent])
    }
}

/// Enough of `text` to find it by. One statement can be the whole report, and hold many claims.
fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(2000)]
}
