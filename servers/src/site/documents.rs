//! The resource metadata (RFC 9728) and the authorization servers' metadata (RFC 8414).

use http::Method;
use serde_json::{Value, json};
use url::Url;

use super::answer::Answer;
use super::incoming::{Incoming, same_place};
use super::markers::origins;
use super::sign_in::Endpoint;
use crate::config::auth::{Auth, IssuerDocument, Location};
use crate::event::Event;
use crate::placeholders::Placeholders;

/// A URL that discovery may visit, what a visit amounts to, and what is served there.
struct Place {
    url: Url,
    visit: Vec<Event>,
    served: Option<(Value, Vec<Event>)>,
}

/// One authorization server.
pub(super) struct Issuer {
    /// Where it is, whatever its document says.
    pub url: String,
    pub document: Value,
}

const ENDPOINTS: [(Endpoint, &str); 4] = [
    (Endpoint::Registration, "registration_endpoint"),
    (Endpoint::Authorization, "authorization_endpoint"),
    (Endpoint::Token, "token_endpoint"),
    (Endpoint::Revocation, "revocation_endpoint"),
];

impl Issuer {
    /// Its own, and those of its endpoints.
    pub fn origins(&self) -> Vec<String> {
        let listed = ENDPOINTS
            .iter()
            .filter_map(|(_, field)| self.document[field].as_str());
        origins([self.url.as_str()].into_iter().chain(listed))
    }

    /// RFC 8414 section 2: without a list, the method is `client_secret_basic`.
    pub fn authenticates_by(&self, method: &str) -> bool {
        let offered = self.document["token_endpoint_auth_methods_supported"].as_array();
        offered.map_or(method == "client_secret_basic", |all| {
            all.iter().any(|it| it == method)
        })
    }

    /// Whether it takes `client_id` for the URL of a client ID metadata document.
    pub fn takes_as_a_document(&self, client_id: &str) -> bool {
        self.document["client_id_metadata_document_supported"] == true
            && Url::parse(client_id).is_ok_and(|url| url.scheme() == "https" && url.path() != "/")
    }
}

pub(super) struct Documents {
    places: Vec<Place>,
    issuers: Vec<Issuer>,
    moves_to: Option<String>,
    /// What a token may be asked for: the endpoint, and whatever the metadata calls it.
    pub resources: Vec<String>,
    /// Every scope that a challenge or a document offers.
    pub scopes: Vec<String>,
}

impl Documents {
    pub fn new(auth: &Auth, names: &Placeholders) -> Self {
        let mut documents = Self {
            places: Vec::new(),
            issuers: Vec::new(),
            moves_to: auth.sign_in.moves_to.clone(),
            resources: vec![names.get("endpoint").to_owned()],
            scopes: (auth.challenge.iter())
                .filter_map(|line| line.split_once("scope=\"")?.1.split('"').next())
                .flat_map(|scopes| scopes.split(' ').map(String::from))
                .collect(),
        };
        documents.add_resource_metadata(auth, names);
        for issuer in auth.issuer.urls.iter().chain(&auth.sign_in.moves_to) {
            documents.add_issuer(issuer, auth, names);
        }
        documents
    }

    fn add_resource_metadata(&mut self, auth: &Auth, names: &Placeholders) {
        let config = &auth.resource_metadata;
        let is_named = auth
            .challenge
            .iter()
            .any(|line| line.contains(&auth.pointer));
        let url_of = |name| names.url().join(names.get(name)).ok();
        let (pointer, path) = (
            url_of("pointer").filter(|_| is_named),
            url_of("path_location"),
        );
        // Clients differ on whether an endpoint's final slash stays in the path location.
        let unslashed = Url::parse(names.get("path_location").trim_end_matches('/')).ok();
        let places = [
            (pointer.clone(), Location::Pointer, Event::Pointer),
            (path.clone(), Location::Path, Event::PathLocation),
            (unslashed.clone(), Location::Path, Event::PathLocation),
            (url_of("root_location"), Location::Root, Event::RootLocation),
        ];
        for (url, location, visit) in places {
            let Some(url) = url else { continue };
            let is_main = [&pointer, &path, &unslashed]
                .into_iter()
                .flatten()
                .any(|main| same_place(main, &url));
            let mut document = json!({
                "resource": names.get(if is_main { "endpoint" } else { "origin" }),
                "authorization_servers": auth.issuer.urls,
                "scopes_supported": [names.get("scope"), names.get("other_scope")],
                "bearer_methods_supported": ["header"],
            });
            for (field, value) in config.overrides() {
                if is_main || field != "resource" {
                    document[field] = value.clone();
                }
            }
            omit(&mut document, &config.omit);
            self.resources
                .extend(document["resource"].as_str().map(String::from));

            self.scopes.extend(scopes_in(&document));

            let mut events = vec![Event::ResourceMetadata];
            events.extend(is_main.then_some(Event::MainResourceMetadata));
            let served = config
                .locations
                .contains(&location)
                .then_some((document, events));
            self.places.push(Place {
                url,
                visit: vec![visit],
                served,
            });
        }
    }

    fn add_issuer(&mut self, issuer: &str, auth: &Auth, names: &Placeholders) {
        let Ok(url) = Url::parse(issuer) else { return };
        let base = issuer.trim_end_matches('/');
        let mut document = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{base}/authorize"),
            "token_endpoint": format!("{base}/token"),
            "registration_endpoint": format!("{base}/register"),
            "client_id_metadata_document_supported": true,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "scopes_supported": [names.get("scope"), names.get("other_scope")],
            "authorization_response_iss_parameter_supported": true,
            // OpenID Connect Discovery requires these three, and clients check for them.
            "jwks_uri": format!("{base}/jwks"),
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        });
        if auth.sign_in.revokes_tokens {
            document["revocation_endpoint"] = format!("{base}/revoke").into();
        }
        for (field, value) in &auth.issuer.set {
            document[field] = value.clone();
        }
        omit(&mut document, &auth.issuer.omit);

        let path = url.path().trim_end_matches('/');
        let places = [
            (
                IssuerDocument::Oauth,
                format!("/.well-known/oauth-authorization-server{path}"),
                Event::IssuerOauth,
            ),
            (
                IssuerDocument::Openid,
                format!("/.well-known/openid-configuration{path}"),
                Event::IssuerOpenid,
            ),
            (
                IssuerDocument::Appended,
                format!("{path}/.well-known/openid-configuration"),
                Event::Issuer,
            ),
        ];
        for (kind, path, visit) in places {
            let mut url = url.clone();
            url.set_path(&path);
            let is_served = auth.issuer.documents.contains(&kind);
            let served = is_served.then(|| (document.clone(), vec![Event::IssuerDocument]));
            self.places.push(Place {
                url,
                visit: vec![Event::Issuer, visit],
                served,
            });
        }
        // Tokens are opaque and no ID token is issued, so there is no key to publish.
        if let Some(Ok(url)) = document["jwks_uri"].as_str().map(Url::parse) {
            self.places.push(Place {
                url,
                visit: Vec::new(),
                served: Some((json!({ "keys": [] }), Vec::new())),
            });
        }
        self.scopes.extend(scopes_in(&document));
        self.issuers.push(Issuer {
            url: issuer.to_owned(),
            document,
        });
    }

    fn places_at<'a>(&'a self, request: &'a Incoming) -> impl Iterator<Item = &'a Place> {
        self.places.iter().filter(|place| request.is_at(&place.url))
    }

    pub fn events(&self, request: &Incoming) -> Vec<Event> {
        self.places_at(request)
            .flat_map(|place| place.visit.clone())
            .collect()
    }

    pub fn serve(&self, request: &Incoming, has_moved: bool) -> Option<Answer> {
        let (document, events) = self
            .places_at(request)
            .find_map(|place| place.served.as_ref())?;
        if request.method != Method::GET {
            return Some(Answer::empty(405).header("allow", "GET"));
        }
        let (mut document, mut events) = (document.clone(), events.clone());
        if let Some(issuer) = &self.moves_to
            && has_moved
            && events.contains(&Event::ResourceMetadata)
        {
            document["authorization_servers"] = json!([issuer]);
            events.push(Event::NewIssuer);
        }
        let mut answer = Answer::json(200, &document).header("access-control-allow-origin", "*");
        answer.events = events;
        Some(answer)
    }

    pub fn issuer(&self, url: &str) -> Option<&Issuer> {
        self.issuers.iter().find(|issuer| issuer.url == url)
    }

    /// The sign-in endpoint that a document lists at this URL, with its authorization server.
    pub fn sign_in_at(&self, request: &Incoming) -> Option<(Endpoint, &Issuer)> {
        self.issuers.iter().find_map(|issuer| {
            let url_in = |field| Url::parse(issuer.document.get(field)?.as_str()?).ok();
            let found = ENDPOINTS
                .iter()
                .find(|(_, field)| url_in(field).is_some_and(|url| request.is_at(&url)));
            Some((found?.0, issuer))
        })
    }
}

fn scopes_in(document: &Value) -> impl Iterator<Item = String> {
    let listed = document["scopes_supported"].as_array().into_iter();
    listed.flatten().filter_map(Value::as_str).map(String::from)
}

fn omit(document: &mut Value, fields: &[String]) {
    if let Some(document) = document.as_object_mut() {
        document.retain(|field, _| !fields.contains(field));
    }
}
