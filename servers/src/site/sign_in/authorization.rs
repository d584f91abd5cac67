//! The authorization endpoint: PKCE (RFC 7636), `resource` (RFC 8707) and `iss` (RFC 9207).

use url::Url;

use super::memory::Grant;
use super::{Memory, Parameters, callback, refusal};
use crate::config::sign_in::{Scopes, SignIn, State};
use crate::event::Event;
use crate::marker::MarkerKind;
use crate::site::Site;
use crate::site::answer::Answer;
use crate::site::documents::Issuer;
use crate::site::incoming::Incoming;
use crate::site::markers::origins;

/// How the harness's stand-in for a browser introduces itself.
#[doc(hidden)]
pub const BROWSER_USER_AGENT: &str = "coldconnect-browser";

impl Site {
    pub(super) fn authorize(
        &self,
        request: &Incoming,
        config: &SignIn,
        issuer: &Issuer,
        memory: &mut Memory,
    ) -> Result<Answer, Answer> {
        let asked = Parameters::read(request.url.query().unwrap_or_default().as_bytes());
        let mut back = callback_of(&asked, config, issuer, memory)
            .ok_or_else(|| refusal(400, "invalid_client", "Unknown client or redirect_uri."))?;
        let nonce = self.names.get("nonce");
        let mut answer = Answer::empty(302);
        let mut parameters = Vec::new();
        match self.objection(&asked, config, issuer, memory) {
            Some((error, why)) => {
                parameters.extend([("error", error.into()), ("error_description", why.into())])
            }
            None => {
                let challenge = asked.get("code_challenge").unwrap_or_default();
                memory.challenges.add(challenge, issuer.origins());
                let owners = [issuer.origins(), origins([back.as_str()])].concat();
                let code = memory.markers.mint(MarkerKind::Code, nonce, owners);
                let grant = Grant {
                    issuer: issuer.url.clone(),
                    asked: asked.clone(),
                };
                memory.codes.add(&code, grant);
                parameters.push(("code", code));
                answer.events.push(Event::Authorized);
                let is_browser = request.header("user-agent") == Some(BROWSER_USER_AGENT);
                answer.events.extend(is_browser.then_some(Event::Browser));
                answer
                    .events
                    .extend(asked.get("state").map(|_| Event::StateSent));
            }
        }
        let state = asked.get("state").and_then(|state| match config.state {
            State::Echoed => Some(state),
            State::Wrong => Some(nonce),
            State::Missing => None,
        });
        let iss = config.iss.as_deref().or(issuer.document["issuer"].as_str());
        for (name, value) in [("state", state), ("iss", iss.filter(|iss| !iss.is_empty()))] {
            parameters.extend(value.map(|value| (name, value.to_owned())));
        }
        back.query_pairs_mut().extend_pairs(parameters);
        Ok(answer.header("location", back.as_str()))
    }

    /// The error that the client is sent back with, and its description.
    fn objection<'a>(
        &self,
        asked: &Parameters,
        config: &'a SignIn,
        issuer: &Issuer,
        memory: &Memory,
    ) -> Option<(&'a str, &'static str)> {
        let method = asked.get("code_challenge_method").unwrap_or("plain");
        let offered = issuer.document["code_challenge_methods_supported"].as_array();
        let is_offered = offered.map_or(method == "S256", |all| all.iter().any(|it| it == method));
        let is_ours = |scope: &str| {
            let mut known = self.documents.iter().flat_map(|it| &it.scopes);
            known.any(|known| known == scope)
                || (config.scopes == Scopes::Endless
                    && scope.starts_with(self.names.get("other_scope")))
        };
        let client = asked
            .get("client_id")
            .and_then(|id| memory.clients.find(id));
        let registered = client.and_then(|it| it.scope.as_deref());
        let is_registered =
            |scope| registered.is_none_or(|all| all.split(' ').any(|it| it == scope));
        let mut scopes = asked.get("scope").unwrap_or_default().split_whitespace();
        if asked.get("response_type") != Some("code") {
            Some(("unsupported_response_type", "Ask for a code."))
        } else if asked.get("code_challenge").is_none() || !is_offered {
            Some((
                "invalid_request",
                "Use PKCE, with a method that is offered.",
            ))
        } else if !self.is_our_resource(asked) {
            Some(("invalid_target", "The resource is missing or unknown."))
        } else if !scopes.clone().all(is_registered) {
            Some((
                "invalid_scope",
                "Ask only for scopes that the client registered.",
            ))
        } else if !scopes.all(is_ours) {
            Some(("invalid_scope", "Ask only for scopes that are offered."))
        } else {
            (config.error.as_deref()).map(|error| (error, "The request was not granted."))
        }
    }
}

/// Where the user is sent back to, if this issuer knows the client and that place.
fn callback_of(
    asked: &Parameters,
    config: &SignIn,
    issuer: &Issuer,
    memory: &Memory,
) -> Option<Url> {
    let id = asked.get("client_id")?;
    let registered = match memory.clients.find(id) {
        Some(client) if client.issuer == issuer.url => client.redirect_uris.as_deref(),
        // The client's own document is taken on trust: these servers fetch nothing.
        None if issuer.takes_as_a_document(id) => None,
        _ => return None,
    };
    let is_same = |known: &String, uri| callback::is_same(known, uri, config.redirect_uris);
    let uri = match (asked.get("redirect_uri"), registered) {
        (Some(uri), Some(all)) if all.iter().any(|it| is_same(it, uri)) => uri,
        (Some(uri), None) if callback::is_safe(uri) => uri,
        // OAuth 2.1 section 4.1.1: it may be left out where only one is registered.
        (None, Some([only])) => only,
        _ => return None,
    };
    Url::parse(uri).ok()
}
