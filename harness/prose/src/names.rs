//! Names in a text: those that it lists side by side, and all that it reports.

use std::collections::{BTreeMap, HashSet};

use super::Prose;
use super::mood::Mood;
use super::statement::Form;
use super::token::{Kind, Token};

pub struct Name<'a> {
    pub text: &'a str,
    pub statement: usize,
}

fn is_identifier(token: &Token) -> bool {
    token.kind == Kind::Word && token.text.contains('_') && token.is_asserted()
}

/// Identifiers that lead the items of one list or the rows of one table, or have commas between them.
pub fn lists<'a>(prose: &Prose<'a>) -> Vec<Vec<Name<'a>>> {
    let mut lists = Vec::new();
    let mut by_layout: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (number, statement) in prose.reported() {
        let name = |token: &Token<'a>| Name {
            text: token.text,
            statement: number,
        };
        let tokens = || statement.tokens.iter();
        let mut words = tokens()
            .filter(|it| !it.is_punctuation() && it.kind != Kind::Number && !it.is("name tool"));
        if let Some(first) = words.next().filter(|it| is_identifier(it))
            && (statement.form != Form::Text || !statement.is_sentence)
        {
            let layout = (
                statement.section,
                statement.form,
                statement.indent,
                statement.header,
            );
            by_layout.entry(layout).or_default().push(name(first));
        }
        let arrays = tokens().filter(|it| it.text.starts_with("[\""));
        lists.extend(arrays.map(|array| {
            let strings = array.text.split('"').skip(1).step_by(2);
            strings
                .map(|text| Name {
                    text,
                    statement: number,
                })
                .collect()
        }));
        let runs = statement
            .tokens
            .split(|it| !is_identifier(it) && !it.is(", and"));
        let runs = runs.filter(|run| run.len() > 2);
        let names = |run: &[Token<'a>]| {
            run.iter()
                .filter(|it| is_identifier(it))
                .map(name)
                .collect()
        };
        lists.extend(runs.map(names));
    }
    lists.extend(by_layout.into_values());
    lists
}

/// Each word that is not part of any advice, once.
pub fn reported<'a>(prose: &Prose<'a>) -> Vec<Name<'a>> {
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    for (statement, it) in prose.reported() {
        let is_reported =
            |it: &&Token| matches!(it.kind, Kind::Word | Kind::Json) && it.mood != Mood::Supposed;
        let tokens = it.tokens.iter().filter(is_reported);
        let words = tokens.flat_map(|it| it.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words = words.filter(|word| seen.insert(*word));
        names.extend(words.map(|text| Name { text, statement }));
    }
    names
}
