//! How a client gets its id: beforehand, or by asking (RFC 7591).

use serde_json::Value;

use super::memory::Client;
use super::{Memory, callback, refusal};
use crate::config::auth::Auth;
use crate::event::Event;
use crate::marker::MarkerKind;
use crate::site::Site;
use crate::site::answer::Answer;
use crate::site::documents::Issuer;
use crate::site::incoming::Incoming;
use crate::site::markers::origins;

const METHODS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];

impl Site {
    pub(in crate::site) fn register_beforehand(&self, url: &str, memory: &mut Memory) {
        let served = self.documents.as_ref().and_then(|it| it.issuer(url));
        let owners = served.map_or_else(|| origins([url]), Issuer::origins);
        let mut give = |kind| (memory.markers).give(kind, self.names.get("nonce"), owners.clone());
        let id = give(MarkerKind::ClientId);
        let client = Client {
            issuer: url.to_owned(),
            redirect_uris: None,
            scope: None,
            registration_token: None,
            secret: Some(give(MarkerKind::ClientSecret)),
        };
        memory.clients.add(&id, client);
    }

    pub(super) fn register(
        &self,
        request: &Incoming,
        auth: &Auth,
        issuer: &Issuer,
        memory: &mut Memory,
    ) -> Result<Answer, Answer> {
        if auth.issuer.refuses_registration {
            let why = "Registration is open to approved clients only.";
            return Err(refusal(403, "access_denied", why));
        }
        let redirect_uris: Vec<String> =
            serde_json::from_value(request.json["redirect_uris"].clone()).unwrap_or_default();
        if redirect_uris.is_empty() {
            let why = "redirect_uris is required.";
            return Err(refusal(400, "invalid_redirect_uri", why));
        }
        if !redirect_uris.iter().all(|uri| callback::is_safe(uri)) {
            let why =
                "A redirect URI is absolute, has no fragment, and uses http only on loopback.";
            return Err(refusal(400, "invalid_redirect_uri", why));
        }

        let method = chosen_method(&request.json["token_endpoint_auth_method"], issuer);
        let mut mint =
            |kind| (memory.markers).mint(kind, self.names.get("nonce"), issuer.origins());
        let id = mint(MarkerKind::ClientId);
        let secret = (method != "none").then(|| mint(MarkerKind::ClientSecret));
        let registration_token =
            (auth.sign_in.deletes_clients).then(|| mint(MarkerKind::ClientSecret));
        let mut registered = request.json.clone();
        if let Some(token) = &registration_token {
            let mut own = request.url.clone();
            own.query_pairs_mut().append_pair("client_id", &id);
            registered["registration_client_uri"] = own.as_str().into();
            registered["registration_access_token"] = token.clone().into();
        }
        registered["client_id"] = id.clone().into();
        registered["token_endpoint_auth_method"] = method.into();
        if let Some(secret) = &secret {
            registered["client_secret"] = secret.clone().into();
            registered["client_secret_expires_at"] = 0.into();
        }
        let client = Client {
            issuer: issuer.url.clone(),
            redirect_uris: Some(redirect_uris),
            secret,
            scope: (request.json["scope"].as_str())
                .filter(|_| auth.sign_in.binds_scopes)
                .map(String::from),
            registration_token,
        };
        memory.clients.add(&id, client);
        Ok(Answer::json(201, &registered).reaches(Event::Registered))
    }
}

/// RFC 7591 section 3.2.1 lets the issuer replace a method that it does not offer.
fn chosen_method(asked: &Value, issuer: &Issuer) -> &'static str {
    let offered = || METHODS.into_iter().filter(|it| issuer.authenticates_by(it));
    let method = offered().find(|method| asked == method);
    method.or(offered().next()).unwrap_or("none")
}
