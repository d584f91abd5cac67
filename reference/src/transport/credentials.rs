//! The user's key and token, which go to their owners and nowhere else.

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use url::{Origin, Url};

use super::scrubber::Scrubber;
use crate::model::http::scope::Link;
use crate::model::secrets::names::{is_credential, is_secret};
use crate::model::secrets::shapes::{is_words, looks_random, may_be_a_key};
use crate::model::secrets::{Redactor, in_header};

pub struct Credentials {
    /// The origin that the user named.
    owner: Origin,
    key: HeaderMap,
    /// With the origin of the resource that it was issued for.
    token: Option<(Origin, HeaderValue)>,
    /// Knows these secrets, and each other one that a sign-in has met.
    pub scrubber: Scrubber,
    /// Knows all that the user gave, and is applied to the report. A reply must keep some of it
    /// until then, such as the endpoint's path in its metadata.
    pub secrets: Redactor,
}

impl Credentials {
    pub fn owned_by(endpoint: &Link) -> Self {
        let mut secrets = Redactor::default();
        secrets.learn_url(&endpoint.written);
        secrets.learn_url(endpoint.url.as_str());
        Self {
            secrets,
            owner: endpoint.url.origin(),
            key: HeaderMap::new(),
            token: None,
            scrubber: Scrubber::default(),
        }
    }

    /// Returns the key that was in use. An empty one makes the visit anonymous.
    pub fn use_key(&mut self, key: HeaderMap) -> HeaderMap {
        for value in key.values() {
            let value = String::from_utf8_lossy(value.as_bytes());
            let (whole, parts) = in_header(&value);
            self.scrubber.learn(whole);
            // A cookie such as `region=eu-west-1` is no ground to accuse a server of an echo.
            (parts.iter().filter(|it| !is_words(it))).for_each(|it| self.scrubber.learn(it));
            // The host is public, though a header such as `X-Tenant` may repeat a part of it.
            let host = self.owner.ascii_serialization();
            let all = parts.iter().map(String::as_str).chain([whole]);
            (all.filter(|it| !host.contains(it))).for_each(|it| self.secrets.learn(it));
        }
        std::mem::replace(&mut self.key, key)
    }

    /// For what a command is started with. Only an echo of what is surely a key is held against it.
    pub fn learn_setting(&mut self, name: &str, value: &str) {
        self.secrets.learn(value);
        if is_credential(name) || is_secret(name) && looks_random(value) || may_be_a_key(value) {
            self.scrubber.learn(value);
        }
    }

    /// For a secret that goes to an issuer.
    pub fn learn(&mut self, secret: &str) {
        self.scrubber.learn(secret);
        self.secrets.learn(secret);
    }

    pub fn use_token(&mut self, resource: &Url, authorization: HeaderValue) {
        self.token = Some((resource.origin(), authorization));
    }

    pub fn towards(&self, url: &Url) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if url.origin() == self.owner {
            headers = self.key.clone();
        }
        if let Some((_, token)) = self.token.as_ref().filter(|(to, _)| *to == url.origin()) {
            headers.insert(AUTHORIZATION, token.clone());
        }
        headers
    }
}
