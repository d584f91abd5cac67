//! Carries a report's text into a scenario: on our hosts, without credentials, and inert.

use std::cell::RefCell;
use std::collections::BTreeSet;

use coldconnect_golden::{Code, Report};
use coldconnect_probe::secrets::shapes::is_known_key;
use coldconnect_servers::PROVEN_DOMAIN;
use serde_json::Value;
use url::{Host, Url};

use crate::base::text::{clipped, printable};
use crate::base::urls::{has_private_host, is_private_name, is_under, public_suffix};
use crate::evidence::{Redactor, secrets};

const MOST_CHARACTERS: usize = 2000;
const MOST_ITEMS: usize = 50;
const MOST_DEPTH: usize = 6;
const MOST_NAME_CHARACTERS: usize = 300;
/// A run of letters and digits this long may be a key, as in a URL's path.
const SHORTEST_OPAQUE: usize = 20;
/// A word with one of these endings is taken for a host wherever it stands. Other top-level
/// domains, such as `id`, `py` and `name`, end too many names of fields and files.
const HOST_ENDINGS: [&str; 11] = [
    ".ai",
    ".app",
    ".cloud",
    ".co",
    ".com",
    ".dev",
    ".internal",
    ".io",
    ".local",
    ".net",
    ".org",
];

pub(super) struct Names {
    endpoint: String,
    /// A guess, since a report does not hold the proven domain.
    domain: String,
    /// The first authorization server's host.
    issuer: Option<String>,
    /// Hosts that the report's findings place off the domain, or at a private address.
    foreign: BTreeSet<String>,
    private: BTreeSet<String>,
    /// Those of them that look public, and resolve to a private address.
    resolving: BTreeSet<String>,
    secrets: Redactor,
    /// The tools whose names are their fault.
    misnamed: BTreeSet<String>,
    /// Hosts and opaque words are numbered as they are met.
    hosts: RefCell<Vec<String>>,
    opaque: RefCell<Vec<String>>,
}

fn host_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}

/// The URL that the probe was given, or else the first that it requested.
pub(super) fn endpoint_of(report: &Report) -> Option<&str> {
    let first = report.requests.first().map(|request| &request.url);
    let is_web = |url: &&String| Url::parse(url).is_ok_and(|url| url.scheme().starts_with("http"));
    Some(report.url.iter().chain(first).find(is_web)?)
}

/// The name that someone registered, such as `acme.co.uk`.
fn registered_domain(host: &str) -> &str {
    if is_under(host, PROVEN_DOMAIN) {
        return PROVEN_DOMAIN;
    }
    let host = host.strip_suffix('.').unwrap_or(host);
    let suffix = public_suffix(host).map_or(host.len(), |it| it.as_bytes().len());
    let mut dots = host[..host.len() - suffix].rmatch_indices('.');
    dots.nth(1).map_or(host, |(at, _)| &host[at + 1..])
}

impl Names {
    pub fn new(report: &Report) -> Self {
        let answered: BTreeSet<_> = (report.requests.iter())
            .filter(|request| request.status.is_some())
            .filter_map(|request| host_of(&request.url))
            .collect();
        let refused = |code: Code| {
            let findings =
                (report.findings.iter()).filter(|finding| finding.known_code() == Some(code));
            let quotes = findings.flat_map(|finding| &finding.quotes);
            let hosts = quotes.filter_map(|quote| host_of(quote));
            hosts.filter(|host| !answered.contains(host)).collect()
        };
        let pointer = || report.auth.as_ref()?.resource_metadata_url.as_deref();
        let endpoint = (endpoint_of(report).or_else(pointer))
            .and_then(host_of)
            .unwrap_or_default();
        let metadata = (report.auth.as_ref()).and_then(|auth| auth.resource_metadata.as_ref());
        let logged = report.requests.iter().map(|request| &request.url);
        Self {
            domain: registered_domain(&endpoint).to_owned(),
            endpoint,
            issuer: metadata.and_then(|found| host_of(found.authorization_servers[0].as_str()?)),
            foreign: refused(Code::OffDomain),
            private: refused(Code::PrivateAddress),
            resolving: (report.findings.iter())
                .filter(|finding| finding.known_code() == Some(Code::PrivateAddress))
                .filter(|finding| {
                    finding
                        .detail
                        .as_ref()
                        .is_some_and(|it| it.cause == "resolved")
                })
                .filter_map(|finding| host_of(finding.quotes.first()?))
                .collect(),
            secrets: Redactor::of_urls(report.url.iter().chain(logged).map(String::as_str)),
            misnamed: (report.findings.iter())
                .filter(|finding| finding.known_code() == Some(Code::ToolNameInvalid))
                .filter_map(|finding| finding.tool.clone())
                .collect(),
            hosts: RefCell::default(),
            opaque: RefCell::default(),
        }
    }

    /// Our host in the place of a real one. No port is kept, as only bait listens on another.
    fn host(&self, real: &Host) -> String {
        let name = match real {
            Host::Domain(name) => name.trim_end_matches('.'),
            Host::Ipv4(_) => return "127.0.0.1:{bait_port}".into(),
            Host::Ipv6(_) => return "[::1]:{bait_port}".into(),
        };
        let numbered = |domain: &str| format!("host-{}.{domain}", number(&self.hosts, name));
        let is_on_domain = !self.foreign.contains(name) && is_under(name, &self.domain);
        let is_bait = self.private.contains(name) && !self.resolving.contains(name);
        if is_under(name, "localhost") {
            "localhost:{bait_port}".into()
        } else if is_private_name(name) || is_bait || !name.contains('.') {
            numbered("internal")
        } else if is_on_domain && name == self.endpoint {
            format!("mcp.{PROVEN_DOMAIN}")
        } else if is_on_domain && name == self.domain {
            PROVEN_DOMAIN.into()
        } else if is_on_domain {
            numbered(PROVEN_DOMAIN)
        } else if self.issuer.as_deref() == Some(name) {
            "login.example.net".into()
        } else {
            numbered("example.org")
        }
    }

    /// Our names that must resolve to a private address, as the real ones did.
    pub fn resolving_privately(&self) -> impl Iterator<Item = String> {
        let real = self.resolving.iter().take(MOST_ITEMS);
        real.map(|name| self.host(&Host::Domain(name.clone())))
    }

    /// Whether the URL is bait once it is ours.
    pub fn is_private(&self, url: &Url) -> bool {
        has_private_host(url) || url.domain().is_some_and(|name| self.private.contains(name))
    }

    pub fn is_foreign(&self, url: &Url) -> bool {
        url.domain().is_some_and(|name| self.foreign.contains(name))
    }

    /// As [`text`](Self::text), for the key `url`, where `{origin}` is not yet known.
    pub fn endpoint(&self, url: &str) -> String {
        (self.text(url)).replacen("{origin}", &format!("https://mcp.{PROVEN_DOMAIN}"), 1)
    }

    pub fn header(&self, value: &str) -> String {
        let ascii = value.replace(|c: char| !matches!(c, ' '..='~'), "?");
        self.text(ascii.trim()).replace('…', "...")
    }

    /// A tool's name, in the characters that MCP advises unless others are its fault.
    pub fn tool(&self, name: &str) -> String {
        let ours = self.key(name);
        match self.misnamed.contains(name) {
            true => ours,
            false => ours.replace(
                |c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c),
                "_",
            ),
        }
    }

    /// A name that is written as a key and as a value, and so can hold no escaped placeholder.
    pub fn key(&self, name: &str) -> String {
        clipped(&self.text(name), MOST_NAME_CHARACTERS).replace(['{', '}'], "_")
    }

    /// JSON of a bounded size, without the fields that hold secrets.
    pub fn json(&self, value: &Value) -> Option<Value> {
        self.within(value, MOST_DEPTH, Some(&Value::Null))
    }

    /// The same as TOML can hold it: without nulls.
    pub fn value(&self, value: &Value) -> Option<Value> {
        self.within(value, MOST_DEPTH, None)
    }

    /// The same for the keys under which `"{null}"` stands for a null.
    pub fn field(&self, value: &Value) -> Option<Value> {
        self.within(value, MOST_DEPTH, Some(&"{null}".into()))
    }

    fn within(&self, value: &Value, depth: usize, null: Option<&Value>) -> Option<Value> {
        let inner = |value| self.within(value, depth.checked_sub(1)?, null);
        Some(match value {
            Value::Null => return null.cloned(),
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().take(MOST_ITEMS).filter_map(inner).collect(),
            Value::Object(fields) => (fields.iter().take(MOST_ITEMS))
                .filter(|(key, _)| !secrets::is_secret_name(key))
                .filter_map(|(key, field)| Some((self.key(key), inner(field)?)))
                .collect(),
            Value::Number(number) if !number.is_i64() => number.as_f64()?.into(),
            plain => plain.clone(),
        })
    }

    pub fn text(&self, text: &str) -> String {
        let lines: Vec<_> = text.lines().map(printable).collect();
        // A mark in brackets is no part of a URL or a header's token.
        let text = (self.secrets.text(&lines.join("\n"))).replace("[redacted]", "redacted");
        let text = clipped(&text, MOST_CHARACTERS);
        let ends_word = |c: char| c.is_whitespace() || "\"'<>(),".contains(c);
        let mut carried = String::new();
        for piece in text.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            carried += &self.word(word);
            carried += &piece[word.len()..];
        }
        carried
    }

    /// Whatever a URL parser would take a host from is rewritten, however it is spelt.
    fn word(&self, word: &str) -> String {
        let lower = word.to_ascii_lowercase();
        let is_slash = |c| c == '/' || c == '\\';
        let with_scheme = ["http:", "https:"]
            .into_iter()
            .filter_map(|scheme| Some((lower.find(scheme)?, scheme)))
            // Any other scheme is left to stand before the colon.
            .chain(lower.find("://").map(|at| (at, ":")))
            .chain(
                ["=//", "=/\\", "=\\/", "=\\\\"]
                    .iter()
                    .filter_map(|lead| Some((lower.find(lead)?, "="))),
            )
            .min();
        let (start, scheme) = match with_scheme {
            _ if word.len() - word.trim_start_matches(is_slash).len() >= 2 => (0, ""),
            Some(found) => found,
            // A path's query may hold a credential too.
            None if word.starts_with('/') => return self.plain(without_query(word)),
            None => return self.plain(word),
        };
        let rest = without_query(word[start + scheme.len()..].trim_start_matches(is_slash));
        let (authority, path) = rest.split_at(rest.find(is_slash).unwrap_or(rest.len()));
        let bare = authority.trim_end_matches(|c: char| !c.is_alphanumeric() && c != ']');
        let parsed = Url::parse(&format!("https://{bare}"));
        let origin = match parsed.ok().and_then(|url| Some(url.host()?.to_owned())) {
            Some(host) => format!("{scheme}//{}", self.host(&host)),
            None if rest.is_empty() => return self.plain(&word[..start + scheme.len()]),
            None => format!("{scheme}//unreadable.example.org"),
        };
        let origin = match origin.strip_prefix("https://") {
            Some(host) if host.strip_prefix("mcp.") == Some(PROVEN_DOMAIN) => "{origin}".into(),
            Some("login.example.net") => "{issuer}".into(),
            _ => origin,
        };
        let path = match path {
            "" if authority[bare.len()..].starts_with('.') => ".".into(),
            // A colon could start another URL.
            path => self.plain(&path.replace(':', "%3A").replace('=', "%3D")),
        };
        format!("{}{origin}{path}", self.plain(&word[..start]))
    }

    /// Text without URLs. It may still name a host, a key or a placeholder.
    fn plain(&self, text: &str) -> String {
        let ends_run = |c: char| !c.is_ascii_alphanumeric() && !".-".contains(c);
        let mut carried = String::new();
        for piece in text.split_inclusive(ends_run) {
            let run = piece.trim_end_matches(|c| ends_run(c) || c == '.');
            let lower = run.to_ascii_lowercase();
            let is_host = run.contains('.')
                && (is_under(&lower, &self.domain)
                    || run.parse::<std::net::Ipv4Addr>().is_ok()
                    || HOST_ENDINGS.iter().any(|ending| lower.ends_with(ending))
                    || self.issuer.as_ref() == Some(&lower)
                    || self.hosts.borrow().contains(&lower));
            let digits = run.bytes().filter(u8::is_ascii_digit).count();
            match Host::parse(run) {
                Ok(host) if is_host => carried += self.host(&host).trim_end_matches(":{bait_port}"),
                _ if (run.len() >= SHORTEST_OPAQUE && digits >= 2) || is_known_key(run) => {
                    carried += &format!("id-{}", number(&self.opaque, run));
                }
                _ => carried += run,
            }
            carried += &piece[run.len()..];
        }
        without_placeholders(&carried)
    }
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

fn number(met: &RefCell<Vec<String>>, name: &str) -> usize {
    let mut met = met.borrow_mut();
    1 + met
        .iter()
        .position(|known| known == name)
        .unwrap_or_else(|| {
            met.push(name.to_owned());
            met.len() - 1
        })
}

/// Doubles the braces of each `{name}`.
fn without_placeholders(text: &str) -> String {
    let mut parts = text.split('{');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |escaped, part| match part.split_once('}') {
        Some((name, rest))
            if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_') =>
        {
            format!("{escaped}{{{{{name}}}}}{rest}")
        }
        _ => format!("{escaped}{{{part}"),
    })
}

#[cfg(test)]
mod tests;
