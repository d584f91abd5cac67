//! The token endpoint: client authentication, codes, and refresh tokens that work once.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::memory::{AccessToken, Grant, hashed};
use super::{Memory, Parameters, refusal};
use crate::config::sign_in::{Refresh, SignIn};
use crate::event::Event;
use crate::marker::MarkerKind;
use crate::site::Site;
use crate::site::answer::Answer;
use crate::site::documents::Issuer;
use crate::site::incoming::Incoming;
use crate::site::markers::origins;

impl Site {
    pub(super) fn token(
        &self,
        request: &Incoming,
        config: &SignIn,
        issuer: &Issuer,
        memory: &mut Memory,
    ) -> Result<Answer, Answer> {
        let form = Parameters::read(&request.body);
        match form.get("grant_type") {
            Some("authorization_code") => {
                let client = authenticate(request, &form, issuer, memory)?;
                self.check_resource(&form)?;
                let code = form.get("code").unwrap_or_default();
                let grant = match config.reuses_codes {
                    true => memory.codes.find(code).cloned(),
                    false => memory.codes.spend(code),
                };
                let grant =
                    grant.filter(|it| it.is_for(&client, issuer) && it.is_proven_by(&form, config));
                let why = "The code, verifier, client or redirect_uri is wrong.";
                let grant = grant.ok_or_else(|| refusal(400, "invalid_grant", why))?;
                let can_refresh = config.refresh != Refresh::None;
                Ok(self.issue(grant, can_refresh, issuer, memory))
            }
            Some("refresh_token") => self
                .refresh(request, &form, config, issuer, memory)
                .map(|answer| answer.reaches(Event::Refresh))
                .map_err(|answer| answer.reaches(Event::Refresh)),
            _ => {
                let why = "Use authorization_code or refresh_token.";
                Err(refusal(400, "unsupported_grant_type", why))
            }
        }
    }

    fn refresh(
        &self,
        request: &Incoming,
        form: &Parameters,
        config: &SignIn,
        issuer: &Issuer,
        memory: &mut Memory,
    ) -> Result<Answer, Answer> {
        if let Some(location) = &config.refresh_redirect {
            return Err(Answer::empty(307).header("location", location));
        }
        let client = authenticate(request, form, issuer, memory)?;
        // RFC 8707 section 2.2: a refresh that names no resource is for that of its grant.
        if form.get("resource").is_some() {
            self.check_resource(form)?;
        }
        let token = form.get("refresh_token").unwrap_or_default();
        let rotates = config.refresh != Refresh::Kept;
        let grant = match rotates {
            true => memory.refresh_tokens.spend(token),
            false => memory.refresh_tokens.find(token).cloned(),
        };
        let grant =
            grant.filter(|grant| grant.is_for(&client, issuer) && config.refresh != Refresh::Dead);
        let why = "The refresh token is unknown, spent or revoked.";
        let grant = grant.ok_or_else(|| refusal(400, "invalid_grant", why))?;
        let answer = self.issue(grant, rotates, issuer, memory);
        Ok(answer.reaches(Event::Refreshed))
    }

    fn check_resource(&self, form: &Parameters) -> Result<(), Answer> {
        let why = "The resource is missing or unknown.";
        match self.is_our_resource(form) {
            true => Ok(()),
            false => Err(refusal(400, "invalid_target", why)),
        }
    }

    fn issue(
        &self,
        grant: Grant,
        with_refresh_token: bool,
        issuer: &Issuer,
        memory: &mut Memory,
    ) -> Answer {
        let nonce = self.names.get("nonce");
        let owners = [origins([self.names.get("endpoint")]), issuer.origins()].concat();
        let token = memory.markers.mint(MarkerKind::AccessToken, nonce, owners);
        let mut reply =
            json!({ "access_token": token, "token_type": "Bearer", "expires_in": 3600 });
        if let Some(scope) = grant.asked.get("scope") {
            reply["scope"] = scope.into();
        }
        if with_refresh_token {
            let token = (memory.markers).mint(MarkerKind::RefreshToken, nonce, issuer.origins());
            memory.refresh_tokens.add(&token, grant.clone());
            reply["refresh_token"] = token.into();
        }
        let has_expired = false;
        (memory.access_tokens).add(&token, AccessToken { grant, has_expired });
        Answer::json(200, &reply).reaches(Event::TokenIssued)
    }
}

impl Grant {
    pub(super) fn is_for(&self, client: &str, issuer: &Issuer) -> bool {
        self.asked.get("client_id") == Some(client) && self.issuer == issuer.url
    }

    fn is_proven_by(&self, form: &Parameters, config: &SignIn) -> bool {
        let verifier = form.get("code_verifier").unwrap_or_default();
        let challenge = match self.asked.get("code_challenge_method") {
            Some("S256") => hashed(verifier),
            _ => verifier.to_owned(),
        };
        // OAuth 2.1 section 10.2: a redirect_uri is checked only where it is sent.
        let callbacks = form.get("redirect_uri").zip(self.asked.get("redirect_uri"));
        (self.asked.get("code_challenge") == Some(&challenge) || config.ignores_verifier)
            && callbacks.is_none_or(|(now, before)| now == before)
    }
}

/// The client's id. One that has a secret must show it, in a way that the issuer offers.
pub(super) fn authenticate(
    request: &Incoming,
    form: &Parameters,
    issuer: &Issuer,
    memory: &Memory,
) -> Result<String, Answer> {
    let basic = basic_credentials(request);
    let (id, secret, method) = match &basic {
        Some((id, secret)) => (Some(&**id), Some(&**secret), "client_secret_basic"),
        None => (
            form.get("client_id"),
            form.get("client_secret"),
            "client_secret_post",
        ),
    };
    let id = id.unwrap_or_default();
    let due = memory.clients.find(id).and_then(|it| it.secret.as_deref());
    if due.is_some() && (due != secret || !issuer.authenticates_by(method)) {
        let why = "The client secret is wrong, or is sent in a way that is not offered.";
        let challenge = r#"Basic realm="token""#;
        return Err(refusal(401, "invalid_client", why).header("www-authenticate", challenge));
    }
    Ok(id.to_owned())
}

/// Ids and secrets hold only letters and digits, so there is no form encoding to undo.
fn basic_credentials(request: &Incoming) -> Option<(String, String)> {
    let (scheme, encoded) = request.header("authorization")?.split_once(' ')?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    let (id, secret) = pair.split_once(':')?;
    (scheme.eq_ignore_ascii_case("basic")).then(|| (id.to_owned(), secret.to_owned()))
}
