//! Gathers tokens into statements: joins lines that were wrapped, parts sentences, and keeps
//! track of headings, lists, tables and code.

use super::lexer::Lexer;
use super::mood::{self, ADVICE, Mood};
use super::scopes::{self, Position, Scope};
use super::statement::{Distance, Form, Statement, Topic, is_function_word};
use super::token::{Kind, Quoting, Token, Tokens};

/// Nobody wraps running text at less than this.
const NARROWEST_WRAP: usize = 55;
/// The level of a line that only looks like a heading.
const PLAIN_HEADING: usize = 7;

struct Line<'a> {
    tokens: Vec<Token<'a>>,
    at: Position,
    /// Of the last of the lines that were joined into it.
    width: usize,
    function_words: usize,
    /// It has a rule under it, as the names of a table's columns do.
    is_underlined: bool,
}

#[derive(Default)]
struct Layout<'a> {
    text: &'a str,
    statements: Vec<Statement<'a>>,
    section: usize,
    header: Option<usize>,
    last: Option<(Form, usize)>,
    /// The lines that the next may stand under, the innermost last.
    scopes: Vec<Scope>,
    is_in_numbered_requests: bool,
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut layout = Layout {
        text,
        ..Layout::default()
    };
    let mut lexer = Lexer::new(text).peekable();
    let mut pending: Option<Line> = None;
    let (mut indent, mut follows_a_blank, mut is_code) = (0, true, false);
    while lexer.peek().is_some() {
        let tokens: Vec<_> =
            std::iter::from_fn(|| lexer.next_if(|token| token.kind != Kind::Break)).collect();
        let starts_with = |kind| tokens.first().is_some_and(|token| token.kind == kind);
        if starts_with(Kind::Fence) {
            is_code = !is_code;
            follows_a_blank = true;
        } else if tokens.iter().all(Token::is_punctuation) {
            let has_bars = tokens.has(|it| it.kind == Kind::Bar || it.is("┼ +"));
            let is_rule = tokens.has(|it| it.text.starts_with(['-', '─', '=']));
            follows_a_blank |= !has_bars;
            if let Some(line) = pending.as_mut().filter(|_| has_bars && is_rule) {
                line.is_underlined = true;
            }
        } else {
            let line = Line::new(tokens, indent, follows_a_blank, is_code);
            follows_a_blank = false;
            match &mut pending {
                Some(above) if above.runs_on_into(&line) => above.join(line),
                _ => (pending.replace(line).into_iter()).for_each(|it| layout.add(it)),
            }
        }
        indent = lexer
            .next()
            .map_or(0, |line_break| line_break.text.len() - 1);
    }
    pending.into_iter().for_each(|line| layout.add(line));
    layout.statements
}

impl<'a> Line<'a> {
    /// `tokens` hold something besides punctuation.
    fn new(
        mut tokens: Vec<Token<'a>>,
        indent: usize,
        follows_a_blank: bool,
        is_code: bool,
    ) -> Self {
        let first = tokens[0];
        let width = tokens[tokens.len() - 1].end() - first.start() + indent;
        let bars = tokens.iter().filter(|it| it.kind == Kind::Bar).count();
        let is_row = bars >= 2 && !tokens.has_any("├ └");
        let is_numbered = (first.kind == Kind::Number && first.text.len() <= 2
            || first.is("a b c d e"))
            && tokens.has_at(1, ". )")
            && !tokens[2..].iter().all(Token::is_punctuation);
        let form = match first.text {
            _ if is_row => Form::Row,
            _ if is_numbered => Form::Item,
            "-" | "*" | "+" | "•" | "├" | "└" if first.quoting == Quoting::None => Form::Item,
            _ if is_code => Form::Code,
            ">" => Form::Blockquote,
            marks
                if marks.starts_with('#')
                    && tokens.get(1).is_none_or(|it| it.start() != first.end()) =>
            {
                Form::Heading
            }
            _ => Form::Text,
        };
        if !is_row {
            let mut marks = if is_numbered { 2 } else { 0 };
            let is_mark = |it: &Token| it.is_punctuation() && it.text != "{" && it.opens == 0;
            marks += tokens[marks..].run(is_mark);
            if tokens.has_at(marks, "x")
                && tokens.has_at(marks + 1, "]")
                && tokens.len() > marks + 2
            {
                marks += 2;
            }
            tokens.drain(..marks);
        }
        Self {
            at: Position {
                form,
                indent,
                level: first.text.len(),
                is_numbered,
                follows_a_blank,
            },
            width,
            function_words: tokens.iter().filter(|it| is_function_word(it)).count(),
            is_underlined: false,
            tokens,
        }
    }

    fn runs_on_into(&self, next: &Line) -> bool {
        let (first, last) = (&next.tokens[0], &self.tokens[self.tokens.len() - 1]);
        let is_in_a_quotation =
            last.quoting == Quoting::Speech && first.quoting == Quoting::Speech && first.opens == 0;
        let is_labelled =
            (next.tokens.onwards(1, 3)).has(|it| it.text == ":" || it.kind == Kind::Gap);
        // A long URL would overflow any line, so its place on a line of its own shows no wrapping.
        let is_a_lone_place = next.tokens.len() == 1 && first.is_place();
        let starts_anew = is_labelled
            || is_a_lone_place
            || (first.kind == Kind::Time && self.tokens[0].kind == Kind::Time)
            || first.text == self.tokens[0].text;
        let is_unfinished = is_function_word(last) || last.is(", at or from on");
        let is_full = self.width + first.text.len() >= NARROWEST_WRAP && self.function_words >= 2;
        let can_continue = matches!(
            (self.at.form, next.at.form),
            (Form::Text | Form::Item, Form::Text) | (Form::Blockquote, Form::Blockquote)
        );
        let is_wrapped = is_unfinished || (is_full && !starts_anew && last.text != ":");
        !next.at.follows_a_blank && (is_in_a_quotation || can_continue && is_wrapped)
    }

    fn join(&mut self, next: Line<'a>) {
        self.tokens.extend(next.tokens);
        self.width = next.width;
        self.function_words += next.function_words;
    }

    /// A few words on a line of their own, such as `Errors (1)` or `**Log**`.
    fn looks_like_a_heading(&self) -> bool {
        let is_plain = |token: &Token| {
            matches!(token.kind, Kind::Word | Kind::Number | Kind::Sign)
                && token.quoting == Quoting::None
                && !token.is(". = →")
        };
        let words = self.tokens.iter().filter(|it| it.kind == Kind::Word);
        self.at.form == Form::Text
            && (self.at.follows_a_blank || scopes::starts_a_part(&self.tokens))
            && self.at.indent == 0
            && words.count() <= 5
            && self.tokens.iter().all(is_plain)
            && !self.tokens[..self.tokens.len() - 1].has_any(":")
    }
}

impl<'a> Layout<'a> {
    fn add(&mut self, mut line: Line<'a>) {
        let label = scopes::label(&line.tokens, line.at.form);
        let starts_a_part = scopes::starts_a_part(label) && line.at.form != Form::Row;
        let ends_in_a_colon = line.tokens.has_before(line.tokens.len(), ":");
        // `Response:` alone on a line goes on with whatever came before it.
        if line.looks_like_a_heading() && (starts_a_part || !ends_in_a_colon) {
            (line.at.form, line.at.level) = (Form::Heading, PLAIN_HEADING);
        }
        if line.at.form == Form::Heading || starts_a_part {
            // `Request 1` and `Request 2` are entries of one log.
            let is_numbered = line.tokens.has_at(0, "request step")
                && (line.tokens.onwards(1, 2).iter()).any(|it| it.kind == Kind::Number)
                && !starts_a_part;
            self.section += usize::from(!(is_numbered && self.is_in_numbered_requests));
            self.is_in_numbered_requests = is_numbered;
        }
        let mut distance = self.distance_to(&line);
        self.last = Some((line.at.form, line.at.indent));
        let header = self.header_of(&line);
        while (self.scopes.pop_if(|it| !it.covers(line.at, starts_a_part))).is_some() {}
        let (mut parent, mut topic) = (None, Topic::Other);
        if let Some(scope) = self.scopes.last_mut() {
            (parent, topic, scope.is_used) = (Some(scope.statement), scope.topic, true);
        }
        // A report's title may name any topic, and all of the report stands under it.
        let is_the_title =
            self.statements.is_empty() && line.at.form == Form::Heading && line.at.level == 1;

        let ends_a_sentence = |token: &Token| {
            line.at.form != Form::Row && token.quoting == Quoting::None && token.is(". ! ?")
        };
        let belong_together = |before: &Token, after: &Token| {
            !ends_a_sentence(before)
                || after.text.starts_with(char::is_lowercase)
                    && after.quoting == Quoting::None
                    && !after.is_place()
                    && !after.text.contains('_')
        };
        for sentence in line.tokens.chunk_by(belong_together) {
            let mut tokens: Box<[Token]> = sentence.into();
            mood::mark(&mut tokens);
            let (first, last) = (tokens[0], tokens[tokens.len() - 1]);
            let own = scopes::topic_of(scopes::label(&tokens, line.at.form), line.at.form);
            let is_nested_in_advice =
                topic == Topic::Advice && !starts_a_part && distance != Distance::Next;
            topic = own
                .filter(|_| !is_the_title && !is_nested_in_advice)
                .unwrap_or(topic);
            let is_advice = tokens.onwards(0, 4).has_any(ADVICE) && last.mood == Mood::Supposed;
            self.statements.push(Statement {
                text: &self.text[first.start()..last.end()],
                form: line.at.form,
                distance,
                indent: line.at.indent,
                section: self.section,
                header,
                parent,
                topic,
                is_a_title: distance == Distance::Heading,
                is_sentence: line.at.form != Form::Row
                    && tokens.iter().filter(|it| is_function_word(it)).count() >= 2,
                tokens,
            });
            if is_advice && line.at.form != Form::Heading && own.is_none() {
                topic = Topic::Advice;
            }
            distance = Distance::Next;
        }
        let number = self.statements.len() - 1;
        let last = &self.statements[number].tokens;
        let is_supposed = last[last.len() - 1].mood == Mood::Supposed
            && line.at.form != Form::Heading
            && topic != Topic::Errors;
        if starts_a_part || !matches!(line.at.form, Form::Code | Form::Blockquote | Form::Row) {
            self.scopes.push(Scope {
                position: line.at,
                statement: number,
                topic: if is_supposed { Topic::Advice } else { topic },
                is_open: ends_in_a_colon
                    || starts_a_part && scopes::label(last, line.at.form).len() == last.len(),
                is_used: false,
            });
        }
    }

    fn distance_to(&self, line: &Line) -> Distance {
        let Some((form, indent)) = self.last else {
            return Distance::Heading;
        };
        match line.at.form {
            Form::Heading if line.at.level < PLAIN_HEADING => Distance::Heading,
            _ if line.at.indent > indent => Distance::Deeper,
            _ if line.at.follows_a_blank || line.at.indent < indent => Distance::Paragraph,
            Form::Item if form != Form::Item => Distance::Next,
            Form::Item | Form::Row => Distance::Sibling,
            _ => Distance::Next,
        }
    }

    fn header_of(&mut self, line: &Line) -> Option<usize> {
        let follows_a_row = (self.statements.last()).is_some_and(|it| it.form == Form::Row);
        if line.at.form == Form::Row && !line.at.follows_a_blank && follows_a_row {
            return self.header;
        }
        let has_a_time = line.tokens.has_a(Kind::Time);
        let is_header = line.at.form == Form::Row && line.is_underlined && !has_a_time;
        self.header = is_header.then_some(self.statements.len());
        None
    }
}
