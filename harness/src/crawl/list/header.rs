//! Finds a table's header, below any title, and with it the delimiter and the columns.

use std::cmp::Reverse;

use heck::ToSnakeCase;
use url::Url;

use super::table::{Row, rows, url_in};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for in this many rows, and its columns are tried on the rest of them.
const ROWS_TRIED: usize = 200;

const URL_WORDS: [&str; 6] = ["url", "urls", "uri", "uris", "endpoint", "endpoints"];
const QUALIFIERS: [&str; 3] = ["mcp", "server", "remote"];
/// A column with such a word in its name is never taken unasked.
const OTHER_PAGES: [&str; 18] = [
    "website",
    "web",
    "site",
    "homepage",
    "home",
    "docs",
    "doc",
    "documentation",
    "repo",
    "repository",
    "github",
    "source",
    "icon",
    "logo",
    "image",
    "support",
    "privacy",
    "terms",
];

pub(super) struct Header {
    pub row: Row,
    pub delimiter: u8,
    pub url: usize,
}

/// How surely a column's name says that it holds the endpoints, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    /// `url`, or `MCP endpoint`.
    Plainly,
    /// `MCP server`, which may as well hold names.
    IfItHoldsUrls,
    /// `Address`, or `Staging URL`.
    Not,
    /// `Website URL`.
    AsAnotherPage,
}

/// A line, and what is wrong there.
type Trouble = (usize, String);

fn naming(name: &str, chosen: Option<&str>) -> Naming {
    let plain = |name: &str| name.to_snake_case().replace("ur_ls", "urls");
    let name = plain(name);
    let is_for_urls = |word| URL_WORDS.contains(&word);
    let words = || name.split('_');
    match chosen {
        Some(chosen) if plain(chosen) == name => Naming::Plainly,
        Some(_) => Naming::Not,
        None if words().any(|it| OTHER_PAGES.contains(&it)) => Naming::AsAnotherPage,
        None if !words().all(|it| is_for_urls(it) || QUALIFIERS.contains(&it)) => Naming::Not,
        None if words().any(is_for_urls) => Naming::Plainly,
        None => Naming::IfItHoldsUrls,
    }
}

pub(super) fn is_a_url(cell: &str) -> bool {
    let url = url_in(cell);
    let scheme = url.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| scheme.chars().all(|c| c.is_ascii_alphabetic()))
        && !url.contains(char::is_whitespace)
}

/// Whether most of a column's URLs end as those of MCP servers do.
fn looks_like_endpoints(data: &[Row], column: usize) -> bool {
    let urls = data
        .iter()
        .filter_map(|row| Url::parse(url_in(row.cell(column))).ok());
    let vote = |url: Url| match url.path().trim_end_matches('/').rsplit('/').next() {
        Some("mcp" | "sse") => 1,
        _ => -1,
    };
    urls.map(vote).sum::<i64>() > 0
}

/// A row that may be the header, with the columns that may hold the endpoints.
struct Candidate {
    naming: Naming,
    row: Row,
    delimiter: u8,
    columns: Vec<usize>,
}

impl Header {
    /// None for a plain list. `chosen` is the name that the user gave to the column of URLs.
    pub fn find(text: &str, chosen: Option<&str>) -> Result<Option<Self>, Trouble> {
        let (mut candidates, mut headless) = (Vec::new(), None);
        for delimiter in DELIMITERS {
            let mut above: Vec<_> = rows(text, delimiter).take(ROWS_TRIED).collect();
            let has_a_url =
                |row: &Row| !row.is_a_comment() && row.cells.iter().any(|it| is_a_url(it));
            let mut data = above.split_off(above.iter().position(has_a_url).unwrap_or(above.len()));
            data.retain(has_a_url);
            // A query may well hold a comma.
            let is_split = |row: &Row| {
                let is_filled = |cell: &String| !cell.is_empty() && !cell.starts_with('#');
                row.cells[1..].iter().any(is_filled) && !row.cells[0].contains('?')
            };
            if data.iter().all(is_split) {
                headless = headless.or(data.first().map(|row| row.line));
            }
            let weigh = |row| Candidate::of(row, delimiter, &data, chosen);
            candidates.extend(above.into_iter().filter_map(weigh));
        }
        let best = candidates.into_iter().min_by_key(|it| {
            let filled = it.row.cells.iter().filter(|cell| !cell.is_empty());
            let size = (filled.count(), it.row.cells.len(), it.row.line);
            (size.0 == 1, it.naming, Reverse(size))
        });
        match (best, chosen, headless) {
            (Some(best), ..) => best.into_header().map(Some),
            (None, Some(chosen), _) => Err((1, format!("no column is named {chosen:?}"))),
            (None, None, Some(line)) => Err((
                line,
                "this looks like a table without a header; add a row above it that names the url column".into(),
            )),
            (None, None, None) => Ok(None),
        }
    }
}

impl Candidate {
    /// `data` are the first rows that hold a URL.
    fn of(row: Row, delimiter: u8, data: &[Row], chosen: Option<&str>) -> Option<Self> {
        let holds_urls = |column: &usize| data.iter().any(|row| is_a_url(row.cell(*column)));
        let is_wide = row.cells.len() > 1;
        let fits = !is_wide || data.is_empty() || data.iter().any(|row| row.cells.len() > 1);
        let naming_of = |column: &usize| naming(row.cell(*column), chosen);
        let with_urls = Vec::from_iter((0..row.cells.len()).filter(holds_urls));
        let mut columns = Vec::from_iter(
            (0..row.cells.len())
                .filter(|it| with_urls.contains(it) || naming_of(it) == Naming::Plainly),
        );
        let naming = columns.iter().map(naming_of).min()?;
        let is_named = |naming| naming <= Naming::IfItHoldsUrls;
        columns.retain(|it| naming_of(it) == naming || is_named(naming_of(it)));
        if columns.iter().any(holds_urls) {
            columns.retain(holds_urls);
        }
        // A name settles nothing against the content, and neither does the lack of a better one.
        if let ([only], None) = (&columns[..], chosen)
            && !looks_like_endpoints(data, *only)
        {
            let is_a_rival = |it: &usize| match is_named(naming) {
                true => naming_of(it) == Naming::Not && looks_like_endpoints(data, *it),
                false => true,
            };
            let rival = with_urls
                .iter()
                .filter(|it| *it != only)
                .find(|it| is_a_rival(it));
            columns.extend(rival);
        }
        // A bad line or a comment at the top of a plain list must not pass for a header.
        let is_a_header = match naming {
            Naming::Plainly => is_wide || !row.is_a_comment(),
            _ => is_wide && fits && !row.is_a_comment() && chosen.is_none(),
        };
        is_a_header.then_some(Self {
            naming,
            row,
            delimiter,
            columns,
        })
    }

    fn into_header(self) -> Result<Header, Trouble> {
        let cells = &self.row.cells;
        if self.naming == Naming::AsAnotherPage {
            let name = super::quoted(&cells[self.columns[0]]);
            let cause = format!(
                "{name} holds URLs, but its name speaks of another page; name the column of endpoints with --url-column"
            );
            return Err((self.row.line, cause));
        }
        if let [first, second, ..] = self.columns[..] {
            let (first, second) = (super::quoted(&cells[first]), super::quoted(&cells[second]));
            let cause = format!(
                "both {first} and {second} may hold the endpoints; name one with --url-column"
            );
            return Err((self.row.line, cause));
        }
        Ok(Header {
            url: self.columns[0],
            delimiter: self.delimiter,
            row: self.row,
        })
    }
}
