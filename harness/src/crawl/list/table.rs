//! Reads a table with a column of URLs, or a plain list.

use std::borrow::Cow;

use anyhow::{Result, anyhow};
use csv::{ReaderBuilder, StringRecord};

use super::domains::Domains;
use super::header::{Header, is_a_url};
use super::{List, quoted};

pub(super) struct Row {
    /// Where it starts, from 1.
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn is_a_comment(&self) -> bool {
        self.start() == Start::Comment
    }

    fn start(&self) -> Start {
        let has_more = self.cells[1..].iter().any(|cell| !cell.is_empty());
        match Start::of(&self.cells[0]) {
            Start::Unclear if !has_more => Start::Comment,
            start => start,
        }
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// What the start of a line makes of it.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Data,
    Comment,
    /// `#general` may be a name, or a row that was commented out.
    Unclear,
}

impl Start {
    fn of(text: &str) -> Self {
        let Some(rest) = text.strip_prefix('#') else {
            return Self::Data;
        };
        let words = rest.trim_start_matches('#');
        // A spreadsheet's error in any language, such as #N/A, #WERT!, #NV or #¡REF!.
        let is_an_error = !words.contains(|c: char| c.is_lowercase() || c.is_whitespace())
            && (words.contains(['/', '!', '?'])
                || (2..=3).contains(&words.chars().count()) && words.starts_with('N'));
        if is_an_error || rest.starts_with(|c: char| c.is_ascii_digit()) {
            Self::Data
        } else if words.starts_with(char::is_whitespace) || is_a_url(words) {
            Self::Comment
        } else {
            Self::Unclear
        }
    }
}

/// Without the spaces and invisible marks that come along when text is pasted.
fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{1a}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
    })
}

/// A line or a cell, less a comment or a separator after it and the quotes around it.
pub(super) fn url_in(text: &str) -> &str {
    let mut hashes = text.match_indices('#').map(|(at, _)| at);
    let comment = hashes.find(|at| text[..*at].ends_with(char::is_whitespace));
    let text = trimmed(&text[..comment.unwrap_or(text.len())]);
    let text = trimmed(text.trim_end_matches([',', ';', '|', ' ', '\t']));
    [('"', '"'), ('\'', '\''), ('<', '>'), ('“', '”')]
        .iter()
        .find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close))
        .map_or(text, trimmed)
}

/// The rows that are not empty.
pub(super) fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader_of = move |text| {
        (ReaderBuilder::new().has_headers(false).flexible(true))
            .delimiter(delimiter)
            .from_reader(str::as_bytes(text))
    };
    let (mut reader, mut origin) = (reader_of(text), 0);
    let (mut end, mut line) = (0, 1);
    let mut record = StringRecord::new();
    let every_row = std::iter::from_fn(move || {
        // The text is UTF-8 and in memory, and rows may differ in length, so nothing can fail.
        reader.read_record(&mut record).ok()?.then_some(())?;
        let start = end;
        end = origin + reader.position().byte() as usize;
        let written = text[start..end].trim_start_matches('\n');
        let first_line = line + (end - start - written.len());
        // A quote that is never closed would swallow the rows after it.
        if let Some((first, rest)) = written.split_once('\n')
            && written.matches('"').count() % 2 == 1
        {
            end -= rest.len();
            reader_of(first).read_record(&mut record).ok()?;
            (reader, origin) = (reader_of(&text[end..]), end);
        }
        line += text[start..end].matches('\n').count();
        Some(Row {
            line: first_line,
            cells: record.iter().map(|cell| trimmed(cell).into()).collect(),
        })
    });
    every_row.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
}

pub(super) fn read(text: &str, column: Option<&str>, list: &mut List) -> Result<()> {
    let text = match text.contains('\r') {
        true => Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")),
        false => Cow::Borrowed(text),
    };
    let header = Header::find(&text, column)
        .map_err(|(line, cause)| anyhow!("{}: {cause}", list.place(line)))?;
    match header {
        Some(header) if header.row.cells.len() > 1 => read_table(&text, &header, list),
        _ => read_lines(&text, header.map_or(0, |header| header.row.line), list),
    }
}

fn read_lines(text: &str, header_line: usize, list: &mut List) -> Result<()> {
    for (number, line) in (1..).zip(text.lines()).skip(header_line) {
        let line = trimmed(line);
        let is_empty = line.chars().all(|c| ",;\t \"".contains(c));
        let url = url_in(line);
        // Only a query may well hold a comma, and quotes leave no doubt.
        let is_split = line.starts_with(url)
            && url
                .split('?')
                .next()
                .is_some_and(|it| it.contains([',', ';', '|']));
        if is_empty {
            continue;
        }
        if Start::of(line) != Start::Data {
            let words = line.trim_start_matches('#');
            list.skipped.commented_out += usize::from(is_a_url(words));
        } else if is_split && is_a_url(url) {
            let cause =
                "has more after a separator; give one URL on each line, in quotes if this is one";
            list.refuse(number, &format!("{} {cause}", quoted(url)))?;
        } else {
            list.add(number, url, None)?;
        }
    }
    Ok(())
}

fn read_table(text: &str, header: &Header, list: &mut List) -> Result<()> {
    let below = || {
        rows(text, header.delimiter)
            .filter(|row| row.line > header.row.line && row.cells != header.row.cells)
            .map(|row| (url_in(row.cell(header.url)).to_owned(), row))
    };
    let mut domains = Domains::in_header(&header.row);
    if domains.take_if(|it| !it.are_meant(below())).is_some() {
        list.remark = Some(
            "The column named domain is not used, as most URLs are not on what it holds. Name it proven_domain if it is meant.".into(),
        );
    }
    for (url, row) in below() {
        let has_spilled = row
            .cells
            .iter()
            .skip(header.row.cells.len())
            .any(|it| !it.is_empty());
        let domain = match row.start() {
            Start::Comment => {
                list.skipped.commented_out += usize::from(url.contains("://"));
                continue;
            }
            Start::Unclear => Err(format!(
                "{} may start a comment; put a space after the # if it does, and remove the # if not",
                quoted(row.cell(0))
            )),
            _ if url.is_empty() => Err("the row has no URL".into()),
            _ if has_spilled && url.contains('?') => Err(
                "the row has more cells than the header, so its URL may be cut; put the URL in quotes".into(),
            ),
            Start::Data => domains.map_or(Ok(None), |it| it.of(&row, &url)),
        };
        match domain {
            Ok(domain) => list.add(row.line, &url, domain)?,
            Err(cause) => list.refuse(row.line, &cause)?,
        }
    }
    Ok(())
}
