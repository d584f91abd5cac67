//! A sentence, a line or a table's row, with its place in the layout.

use std::ops::Range;

use super::token::{Kind, Quoting, Token};

/// How far a thing stands from the one before it. The nearer two are, the likelier they belong together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Distance {
    /// A method and the URL right after it.
    Touching,
    Clause,
    Semicolon,
    /// On a line that is indented further.
    Deeper,
    /// The next sentence or line.
    Next,
    /// The next item of a list.
    Sibling,
    Paragraph,
    Heading,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    Heading,
    #[default]
    Text,
    Item,
    Row,
    Code,
    Blockquote,
}

/// What the heading or the label over a statement says that it is about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    /// What ought to be, or was not done.
    Advice,
    Errors,
    Calls,
    Descriptions,
    Other,
}

pub(super) struct Statement<'a> {
    /// Never empty, and without the marks that begin a heading or an item.
    pub tokens: Box<[Token<'a>]>,
    pub text: &'a str,
    pub form: Form,
    pub distance: Distance,
    pub indent: usize,
    /// Statements under one heading have the same number.
    pub section: usize,
    /// For a row, the statement that names its columns.
    pub header: Option<usize>,
    /// The statement that it stands under.
    pub parent: Option<usize>,
    pub topic: Topic,
    /// It is marked as a heading, and does not merely look like one.
    pub is_a_title: bool,
    /// It is running text, rather than fields that are set side by side.
    pub is_sentence: bool,
}

impl Statement<'_> {
    /// The places of each cell's tokens. A statement that is no row is one cell.
    pub fn cells(&self) -> Vec<Range<usize>> {
        let mut cells = Vec::new();
        let mut start = 0;
        for (place, token) in self.tokens.iter().enumerate() {
            if self.form == Form::Row && token.kind == Kind::Bar {
                cells.extend((place > 0).then_some(start..place));
                start = place + 1;
            }
        }
        cells.extend((start < self.tokens.len()).then_some(start..self.tokens.len()));
        cells
    }

    pub fn is_advice(&self) -> bool {
        self.topic == Topic::Advice
    }

    pub fn ends_in(&self, sign: &str) -> bool {
        self.tokens.last().is_some_and(|token| token.text == sign)
    }
}

/// Each cell of a statement, with the tokens that name its column.
pub(super) fn columns<'s, 'a>(
    statements: &'s [Statement<'a>],
    statement: &Statement,
) -> Vec<(Range<usize>, &'s [Token<'a>])> {
    // A row reads no more of its header than a real one has, or a long header would cost every row.
    const MOST_HEADER_TOKENS: usize = 120;
    let header = statement
        .header
        .map_or(&[][..], |number| &statements[number].tokens);
    let header = &header[..header.len().min(MOST_HEADER_TOKENS)];
    let starts_with_a_bar = header.first().is_some_and(|it| it.kind == Kind::Bar);
    let names = header.split(|token| token.kind == Kind::Bar);
    let names = names.skip(usize::from(starts_with_a_bar));
    let names = names.chain(std::iter::repeat(&[][..]));
    statement.cells().into_iter().zip(names).collect()
}

/// A small word that only running text has.
pub(super) fn is_function_word(token: &Token) -> bool {
    token.quoting == Quoting::None
        && token.is(
            "i we my a an the to of and it its is are was were with which that this for \
            they but by as in has your",
        )
}
