//! Tells the one redactor the secrets of a visit: those that the user gave, and those that a program
//! sent. What is no quote of a server has a mark of its own.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use coldconnect_probe::secrets::{self as shared, spellings};
use coldconnect_servers::{Exchange, MarkerKind};
use serde_json::Value;

use super::{Given, Visit, markers};
use crate::evidence::secrets::{self, is_secret_name};

const MARK: &str = "[redacted]";
/// Of those that were sent. What the user gave is never left out.
const MOST_SECRETS: usize = 2000;

pub(crate) struct Redactor {
    known: shared::Redactor,
    /// Each form of each of the servers' markers, with what is shown in its place.
    markers: Vec<(String, String)>,
}

impl Redactor {
    pub fn new(visit: &Visit) -> Self {
        let all = visit.record.markers.iter().enumerate();
        let secret = all.filter(|(_, marker)| marker.kind != MarkerKind::ClientId);
        let markers = secret.flat_map(|(index, marker)| {
            let forms = markers::forms(marker).into_iter();
            forms.map(move |form| (form, markers::stand_in(marker, index)))
        });
        let sent = visit.record.exchanges.iter().flat_map(sent_in);
        Self::of(&visit.given, sent, markers.collect())
    }

    /// For text that no visit is behind.
    pub fn of_given(given: &Given) -> Self {
        Self::of(given, std::iter::empty(), Vec::new())
    }

    /// For a log, of which only the URLs are known. The first is the endpoint.
    pub fn of_urls<'a>(urls: impl IntoIterator<Item = &'a str>) -> Self {
        let mut urls = urls.into_iter().peekable();
        let endpoint = urls.peek().copied().unwrap_or_default();
        let sent = urls.flat_map(secrets::in_url).map(|secret| secret.value);
        let sent = sent.filter(|value| !value.contains(shared::MARK));
        Self::of(&Given::default(), sent, Vec::new()).with_endpoint(endpoint)
    }

    /// Adds the secrets in a URL that the user gave.
    pub fn with_endpoint(mut self, url: &str) -> Self {
        self.known.learn_url(url);
        self
    }

    fn of(
        given: &Given,
        sent: impl Iterator<Item = String>,
        markers: Vec<(String, String)>,
    ) -> Self {
        let sent: BTreeSet<_> = sent
            .flat_map(credentials_in)
            .flat_map(|it| spellings(&it))
            .collect();
        let mut secrets: BTreeSet<_> = sent.into_iter().take(MOST_SECRETS).collect();
        // Only the marker in `Bearer MARKER` is hidden, so that the scheme can still be read.
        let is_marker = |text: &str| markers.iter().any(|(form, _)| form == text);
        secrets.retain(|sent| {
            !sent
                .split_once(' ')
                .is_some_and(|(_, rest)| is_marker(rest))
        });
        secrets.extend(markers.iter().map(|(form, _)| form.clone()));
        let mut known = shared::Redactor::default();
        known.learn_forms(secrets);
        given.values().for_each(|value| known.learn(value));
        Self { known, markers }
    }

    /// Where `text` holds secrets, in order.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        self.known.places(text.as_bytes())
    }

    pub fn text(&self, text: &str) -> String {
        let (mut shown, mut end) = (String::new(), 0);
        for place in self.places(text) {
            let held = (self.markers.iter()).filter(|(form, _)| text[place.clone()].contains(form));
            let longest = held.max_by_key(|(form, _)| form.len());
            shown.extend([
                &text[end..place.start],
                longest.map_or(MARK, |(_, name)| name),
            ]);
            end = place.end;
        }
        shown + &text[end..]
    }

    pub fn strings(&self, tree: &mut Value) {
        match tree {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.strings(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.strings(field)),
            _ => {}
        }
    }
}

fn sent_in(exchange: &Exchange) -> Vec<String> {
    let in_url = secrets::in_url(&exchange.url);
    let mut sent: Vec<_> = secrets::in_headers(exchange)
        .chain(in_url)
        .map(|secret| secret.value)
        .collect();
    sent.extend(
        ["cookie", "proxy-authorization"]
            .into_iter()
            .filter_map(|name| exchange.header(name))
            .map(String::from),
    );
    match serde_json::from_str(&exchange.body) {
        Ok(json) => in_json(&json, &mut sent),
        Err(_) => sent.extend(secrets::in_form(&exchange.body).map(|secret| secret.value)),
    }
    sent
}

fn in_json(json: &Value, sent: &mut Vec<String>) {
    match json {
        Value::Array(items) => items.iter().for_each(|item| in_json(item, sent)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| match field {
            Value::String(text) if is_secret_name(name) => sent.push(text.clone()),
            _ => in_json(field, sent),
        }),
        _ => {}
    }
}

/// `value`, and the credentials within it if it names their scheme.
fn credentials_in(value: String) -> Vec<String> {
    let mut forms = Vec::new();
    if let Some((_scheme, credentials)) = value.split_once(' ') {
        forms.push(credentials.trim().to_owned());
        let basic = BASE64_STANDARD
            .decode(credentials.trim())
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        forms.extend(basic.and_then(|pair| Some(pair.split_once(':')?.1.to_owned())));
    }
    forms.push(value);
    forms
}
