//! A table's column of proven domains. "Domain" may also mean a field of business or the company's
//! website, and a visit that took that for its bounds would fail a healthy server.

use heck::ToSnakeCase;
use url::{Host, Url};

use super::quoted;
use super::table::Row;

/// These can mean nothing else.
const SURE_NAMES: [&str; 3] = ["proven_domain", "verified_domain", "probe_domain"];

#[derive(Clone, Copy)]
pub(super) struct Domains {
    column: usize,
    is_sure: bool,
}

impl Domains {
    pub fn in_header(header: &Row) -> Option<Self> {
        let named = |names: &[&str], is_sure| {
            let is_named = |cell: &String| names.contains(&cell.to_snake_case().as_str());
            let column = header.cells.iter().position(is_named)?;
            Some(Self { column, is_sure })
        };
        named(&SURE_NAMES, true).or_else(|| named(&["domain"], false))
    }

    /// Whether it is named surely, or at least half of its values hold their row's host.
    pub fn are_meant(self, rows: impl Iterator<Item = (String, Row)>) -> bool {
        if self.is_sure {
            return true;
        }
        let filled = rows.filter(|(_, row)| !row.cell(self.column).is_empty());
        let fits = filled.filter_map(|(url, row)| holds(row.cell(self.column), &url));
        fits.map(|it| if it { 1 } else { -1 }).sum::<i64>() >= 0
    }

    pub fn of<'a>(self, row: &'a Row, url: &str) -> Result<Option<&'a str>, String> {
        match row.cell(self.column) {
            "" => Ok(None),
            domain if !self.is_sure && holds(domain, url) == Some(false) => Err(format!(
                "the URL is not on the domain {}; correct or empty that cell, or name the column proven_domain if it is meant",
                quoted(domain)
            )),
            domain => Ok(Some(domain)),
        }
    }
}

/// None where the URL names no host that any domain could hold.
fn holds(domain: &str, url: &str) -> Option<bool> {
    let url = Url::parse(url).ok()?;
    let host = url
        .domain()
        .filter(|it| it.contains('.'))?
        .trim_end_matches('.');
    let domain = Host::parse(domain)
        .map(|it| it.to_string())
        .unwrap_or_default();
    let domain = domain.trim_matches('.');
    let rest = host.strip_suffix(domain).filter(|_| domain.contains('.'));
    Some(rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
}
