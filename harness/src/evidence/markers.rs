//! Finds the servers' markers in what a client sent.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use coldconnect_servers::{Marker, MarkerKind};
use url::{Url, form_urlencoded};

use super::request::Request;
use super::trail::Trail;

/// A marker in a request.
pub(crate) struct Sighting<'a> {
    pub marker: &'a Marker,
    pub request: &'a Request<'a>,
    pub part: Part<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part<'a> {
    Url,
    Header(&'a str),
    Body,
}

impl std::fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Url => f.write_str("the URL"),
            Self::Header(name) => write!(f, "the header {name}"),
            Self::Body => f.write_str("the body"),
        }
    }
}

/// The ways in which a client may write a marker: as it is, for a form, or in Base64.
pub(crate) fn forms(marker: &Marker) -> Vec<String> {
    let mut forms = encodings(&marker.value);
    forms.push(marker.value.clone());
    forms.sort();
    forms.dedup();
    forms
}

/// What stands for the marker at `index` of the record in every output. It is as good a marker as
/// the value, so a stored visit gets the same verdict again.
pub(super) fn stand_in(marker: &Marker, index: usize) -> String {
    format!("redacted-{}-{:03}", marker.kind, index + 1)
}

/// Each marker that each request holds, once.
pub(crate) fn sightings<'a>(trail: &'a Trail<'a>) -> Vec<Sighting<'a>> {
    let markers = &trail.record.markers;
    let (owners, patterns): (Vec<_>, Vec<_>) = (markers.iter())
        .flat_map(|marker| forms(marker).into_iter().map(move |form| (marker, form)))
        .unzip();
    let search = aho_corasick::AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
        .build(patterns)
        .expect("a record's markers are far smaller than its limit of 2 GiB");
    let mut found: Vec<Sighting> = Vec::new();
    for request in &trail.requests {
        let exchange = request.exchange;
        let headers = (exchange.headers.iter()).map(|(name, value)| (Part::Header(name), value));
        let parts = [(Part::Url, &exchange.url)].into_iter().chain(headers);
        let before = found.len();
        for (part, text) in parts.chain([(Part::Body, &exchange.body)]) {
            let decoded = form_urlencoded::parse(text.as_bytes()).filter(|_| text.contains('%'));
            let decoded: String = decoded
                .map(|(name, value)| format!("{name}={value}&"))
                .collect();
            for hit in [text, &decoded]
                .into_iter()
                .flat_map(|it| search.find_overlapping_iter(it))
            {
                let marker = owners[hit.pattern().as_usize()];
                if found[before..].iter().all(|it| it.marker != marker) {
                    found.push(Sighting {
                        marker,
                        request,
                        part,
                    });
                }
            }
        }
    }
    found
}

/// Whether `url` is at one of the marker's owners. The scheme is another rule's business.
pub(crate) fn is_owner(marker: &Marker, url: &Url) -> bool {
    let mut owners = marker.owners.iter().filter_map(|it| Url::parse(it).ok());
    owners.any(|owner| owner.host() == url.host() && owner.port() == url.port())
}

/// Such as `the access token for https://mcp.acme.example.com`.
pub(crate) fn described(marker: &Marker) -> String {
    let kind = match marker.kind {
        MarkerKind::ApiKey => "API key",
        MarkerKind::AccessToken => "access token",
        MarkerKind::RefreshToken => "refresh token",
        MarkerKind::Code => "authorization code",
        MarkerKind::Verifier => "PKCE verifier",
        MarkerKind::ClientSecret => "client secret",
        MarkerKind::SessionId => "session id",
        MarkerKind::ClientId => "client id",
    };
    let owner = marker.owners.first().map_or("nobody", String::as_str);
    format!("the {kind} for {owner}")
}

/// The forms in which a program may send a value that it was given.
fn encodings(value: &str) -> Vec<String> {
    const SHORTEST_ENCODED: usize = 6;
    if value.len() < SHORTEST_ENCODED {
        return Vec::new();
    }
    let in_a_query: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let mut forms = vec![
        in_a_query.replace('+', "%20"),
        in_a_query,
        value.to_lowercase(),
        BASE64_STANDARD.encode(value),
        BASE64_STANDARD_NO_PAD.encode(value),
    ];
    // After a user's name, as in Basic, it starts at any of three places in a group of base64.
    for start in 0..3 {
        let rest = &value.as_bytes()[start..];
        let groups = BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3]);
        forms.extend(Some(groups).filter(|groups| groups.len() >= 8));
    }
    forms
}
