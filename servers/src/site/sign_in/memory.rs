//! What the authorization servers have issued.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};

use super::Parameters;
use crate::config::auth::Step;
use crate::marker::MarkerKind;
use crate::site::incoming::Incoming;
use crate::site::markers::Markers;

/// Past this many of one kind, the oldest is forgotten.
const MOST_REMEMBERED: usize = 256;
/// RFC 7636 section 4.1. A shorter value would be found in too many texts to serve as a marker.
const SHORTEST_VERIFIER: usize = 43;

#[derive(Default)]
pub(in crate::site) struct Memory {
    pub markers: Markers,
    pub(super) clients: Issued<Client>,
    pub(super) codes: Issued<Grant>,
    pub(super) access_tokens: Issued<AccessToken>,
    pub(super) refresh_tokens: Issued<Grant>,
    /// Each PKCE challenge, with the origins that may see its verifier.
    pub(super) challenges: Issued<Vec<String>>,
    /// The steps at which the tokens have expired so far.
    pub(super) expiries: Vec<Step>,
    pub(super) step_ups: u64,
}

pub(super) struct Client {
    pub issuer: String,
    /// None for one that was registered beforehand, whose callback the servers cannot know.
    pub redirect_uris: Option<Vec<String>>,
    pub secret: Option<String>,
    /// The scopes that it is held to.
    pub scope: Option<String>,
    pub registration_token: Option<String>,
}

/// An authorization request that was approved.
#[derive(Clone)]
pub(super) struct Grant {
    pub issuer: String,
    pub asked: Parameters,
}

pub(super) struct AccessToken {
    pub grant: Grant,
    pub has_expired: bool,
}

pub(super) struct Issued<T>(VecDeque<(String, T)>);

impl<T> Default for Issued<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Issued<T> {
    pub fn add(&mut self, id: &str, what: T) {
        if self.0.len() == MOST_REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back((id.to_owned(), what));
    }

    pub fn find(&self, id: &str) -> Option<&T> {
        let (_, what) = self.0.iter().find(|(known, _)| known == id)?;
        Some(what)
    }

    pub fn spend(&mut self, id: &str) -> Option<T> {
        let place = self.0.iter().position(|(known, _)| known == id)?;
        self.0.remove(place).map(|(_, what)| what)
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, what)| what)
    }
}

impl Memory {
    pub fn has_seen_an_expiry(&self) -> bool {
        !self.expiries.is_empty()
    }

    /// A client makes its own verifier, so that is known by its challenge, wherever it is sent.
    pub fn notice_verifier(&mut self, request: &Incoming) {
        let query = request.url.query().unwrap_or_default().as_bytes();
        for parameters in [query, &request.body].map(Parameters::read) {
            if let Some(verifier) = parameters.get("code_verifier")
                && verifier.len() >= SHORTEST_VERIFIER
                && let Some(owners) = self.challenges.find(&hashed(verifier))
            {
                (self.markers).adopt(MarkerKind::Verifier, verifier, owners.clone());
            }
        }
    }
}

/// As the method `S256` makes a challenge.
pub(super) fn hashed(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()))
}
