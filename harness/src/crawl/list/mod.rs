//! Reads the endpoints to visit: a list of URLs, a table, or the MCP Registry's JSON.

mod domains;
mod header;
mod registry;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use coldconnect_probe::secrets::{distinct_url, masked_url};
use url::{Host, Url};

use crate::base::files::{cannot_read, name_of, open_text};
use crate::base::text::clipped;
use crate::output::crawl_line::{Reason, Unvisited, identity};

const MOST_BYTES: u64 = 1 << 30;
/// Endpoints and bad lines together.
const MOST_ENTRIES: usize = 5_000_000;
const MOST_URL_BYTES: usize = 8 << 10;

#[derive(Debug, PartialEq)]
pub(super) struct Endpoint {
    /// As it was written, since resource metadata is compared with it byte for byte.
    pub url: String,
    pub domain: Option<String>,
    pub host: String,
    /// Its line, or its entry of the registry, from 1.
    pub number: usize,
}

#[derive(Default)]
pub(super) struct List {
    name: String,
    is_a_registry: bool,
    pub endpoints: Vec<Endpoint>,
    pub bad_lines: Vec<Unvisited>,
    /// Remotes that the registry declares to need what a visit does not have.
    pub unsuited: Vec<Unvisited>,
    pub skipped: Skipped,
    /// What the user should know of how it was read.
    pub remark: Option<String>,
    /// The registry's last page says that another follows.
    pub has_more_pages: bool,
    /// The place in `endpoints` of each identity.
    known: HashMap<Box<str>, usize>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Skipped {
    pub repeated: usize,
    pub without_a_remote: usize,
    pub templated: usize,
    pub deleted: usize,
    pub deprecated: usize,
    pub superseded: usize,
    pub commented_out: usize,
}

impl List {
    /// `column` names the column of URLs, if the user did.
    pub fn read(path: &Path, column: Option<&str>) -> Result<Self> {
        let mut bytes = Vec::new();
        (open_text(path)?.take(MOST_BYTES + 1))
            .read_to_end(&mut bytes)
            .with_context(|| cannot_read(path))?;
        let name = name_of(path);
        ensure!(
            bytes.len() as u64 <= MOST_BYTES,
            "{name}: larger than the limit of 1 GiB; split it"
        );
        Self::parse(&name, &String::from_utf8_lossy(&bytes), column)
    }

    fn parse(name: &str, text: &str, column: Option<&str>) -> Result<Self> {
        ensure!(
            !text.contains('\0'),
            "{name}: not a text file; save it as CSV, in UTF-8"
        );
        let mut list = Self {
            name: name.to_owned(),
            is_a_registry: registry::is_json(text),
            ..Self::default()
        };
        match list.is_a_registry {
            true => registry::read(text, &mut list)?,
            false => table::read(text, column, &mut list)?,
        }
        list.known = HashMap::new();
        let is_accounted_for = !list.unsuited.is_empty()
            || Skipped {
                commented_out: 0,
                ..list.skipped
            } != Skipped::default();
        if list.endpoints.is_empty() && !is_accounted_for {
            match list.bad_lines.first() {
                Some(bad) => bail!("{name}: no URL to visit; {}: {}", bad.place, bad.cause),
                None => bail!("{name}: no URL to visit"),
            }
        }
        Ok(list)
    }

    pub fn place(&self, number: usize) -> String {
        match self.is_a_registry {
            true => format!("{}, entry {number}", self.name),
            false => format!("{}:{number}", self.name),
        }
    }

    fn add(&mut self, number: usize, written: &str, domain: Option<&str>) -> Result<()> {
        let (url, host) = match checked(written, domain) {
            Ok(checked) => checked,
            Err(cause) => return self.refuse(number, &cause),
        };
        let key = identity(written);
        let Some(first) = self.known.get(&*key).map(|at| &self.endpoints[*at]) else {
            self.known.insert(key.into(), self.endpoints.len());
            self.endpoints.push(Endpoint {
                url: written.to_owned(),
                domain: domain.map(String::from),
                host,
                number,
            });
            return self.check_size();
        };
        if checked(&first.url, None).is_ok_and(|(first, _)| first == url) {
            self.skipped.repeated += 1;
            return Ok(());
        }
        let cause = format!(
            "the URL differs from that of {} only in a secret, so their reports could not be told apart",
            self.place(first.number)
        );
        self.refuse(number, &cause)
    }

    fn refuse(&mut self, number: usize, cause: &str) -> Result<()> {
        self.bad_lines.push(Unvisited {
            unvisited: Reason::BadLine,
            place: self.place(number),
            url: None,
            cause: cause.to_owned(),
        });
        self.check_size()
    }

    fn set_aside(&mut self, number: usize, url: &str, cause: String) -> Result<()> {
        self.unsuited.push(Unvisited {
            unvisited: Reason::Unsuited,
            place: self.place(number),
            url: Some(distinct_url(url)),
            cause,
        });
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        ensure!(
            self.endpoints.len() + self.bad_lines.len() + self.unsuited.len() <= MOST_ENTRIES,
            "{}: more than the limit of {MOST_ENTRIES} entries; split it",
            self.name
        );
        Ok(())
    }
}

fn is_templated(url: &str) -> bool {
    url.split_once('{')
        .is_some_and(|(_, rest)| rest.contains('}'))
}

fn quoted(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MOST_URL_BYTES)];
    format!("{:?}", clipped(&masked_url(start), 200))
}

/// The URL and its host, or why it cannot be visited. What a probe refuses to request, such as
/// plain http, passes here, and gets the report that says so.
fn checked(written: &str, domain: Option<&str>) -> Result<(Url, String), String> {
    let refused = |cause: &str| format!("{} {cause}", quoted(written));
    if written.len() > MOST_URL_BYTES {
        return Err(refused("is longer than the limit of 8 KiB"));
    }
    if written.contains('\u{fffd}') {
        return Err(refused("is not UTF-8 text; save the file as UTF-8"));
    }
    if is_templated(written) {
        return Err(refused("is a template; fill in the part in braces"));
    }
    let in_full = "write it in full, starting with https://";
    let mut url = Url::parse(written)
        .map_err(|reason| refused(&format!("is not a URL ({reason}); {in_full}")))?;
    let host = (url.host_str().filter(|_| written.contains("://")))
        .ok_or_else(|| refused(&format!("is not a URL; {in_full}")))?
        .trim_end_matches('.')
        .to_owned();
    if written.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(refused("has a space in it; give one URL, and nothing else"));
    }
    if !matches!(url.scheme(), "http" | "https") {
        return Err(refused("does not start with https://"));
    }
    if [",http", ";http", "|http"]
        .iter()
        .any(|it| url.path().contains(it) || host.contains(it))
    {
        return Err(refused("holds more than one URL; give each its own line"));
    }
    if let Some(domain) = domain.filter(|it| !it.contains('.') || Host::parse(it).is_err()) {
        return Err(format!("{} is not a domain name", quoted(domain)));
    }
    url.set_fragment(None);
    Ok((url, host))
}
