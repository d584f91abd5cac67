//! The authorization servers.

use coldconnect_golden::{Auth, AuthorizationServer, Code};
use serde_json::{Value, json};
use url::Url;

use crate::reproduce::draft::Draft;
use crate::reproduce::route::REFUSALS;

const MOST_LISTED: usize = 20;
/// Their documents take more requests than a visit has.
const TOO_MANY_TENANTS: usize = 6;
const ABOUT_A_DOCUMENT: [Code; 7] = [
    Code::IssuerInvalid,
    Code::IssuerEndpointUnsafe,
    Code::AuthMethodMissing,
    Code::IssuerMismatch,
    Code::DcrMissing,
    Code::CimdMissing,
    Code::S256Missing,
];

fn listed(facts: &Auth) -> Vec<&str> {
    let metadata = facts.resource_metadata.iter();
    let urls = metadata.filter_map(|metadata| metadata.authorization_servers.as_array());
    urls.flatten()
        .filter_map(Value::as_str)
        .take(MOST_LISTED)
        .collect()
}

pub(super) fn add_list(draft: &mut Draft, facts: &Auth) {
    let mut urls: Vec<_> = listed(facts)
        .iter()
        .map(|url| draft.names.text(url))
        .collect();
    if urls.is_empty() || draft.is_stock(&ABOUT_A_DOCUMENT) {
        urls = vec!["{issuer}".into()];
    }
    // A pointer shows `off-domain`: an authorization server may lie off the domain.
    for (code, origin) in REFUSALS {
        if code != Code::OffDomain && draft.is_stock(&[code]) {
            urls.push(origin.into());
        }
    }
    if draft.has(Code::IssuerUnreachable) {
        if ABOUT_A_DOCUMENT.iter().any(|&code| draft.has(code)) {
            urls.truncate(1);
            urls.push("https://gone.{domain}".into());
            draft.push(
                "route",
                json!({ "url": "https://gone.{domain}/*", "status": 404 }),
            );
        } else {
            draft.set("auth.issuer.documents", json!([]));
        }
    }
    if draft.is_stock(&[Code::BudgetExhausted]) {
        urls.extend((1..=TOO_MANY_TENANTS).map(|tenant| format!("{{issuer}}/tenant-{tenant}")));
    }
    if urls != ["{issuer}"] {
        draft.set("auth.issuer.urls", urls);
    }
}

/// Clients hold a document at an OpenID location to more fields.
fn add_location(draft: &mut Draft, servers: &[AuthorizationServer]) {
    const OPENID: &str = "/.well-known/openid-configuration";
    let url = servers
        .first()
        .and_then(|it| Url::parse(it.url.as_ref()?).ok());
    let location = match url.as_ref().map(Url::path) {
        Some(path) if path.starts_with(OPENID) => "openid",
        Some(path) if path.ends_with(OPENID) => "appended",
        _ => return,
    };
    draft.set("auth.issuer.documents", json!([location]));
}

/// The finding names the fields in its note, and quotes their URLs in the same order.
fn add_unsafe_endpoints(draft: &mut Draft) {
    let Some(found) = draft.source.with_code(Code::IssuerEndpointUnsafe).next() else {
        return;
    };
    let fields = [
        "authorization_endpoint",
        "token_endpoint",
        "registration_endpoint",
    ];
    let named = fields
        .into_iter()
        .filter(|field| found.note().contains(field));
    let quoted = draft.quotes(Code::IssuerEndpointUnsafe).into_iter();
    let mut served = Vec::from_iter(named.zip(quoted.map(|url| draft.names.text(url))));
    if served.is_empty() {
        served.push(("token_endpoint", "http://login.example.net/token".into()));
    }
    for (field, url) in served {
        draft.set(&format!("auth.issuer.set.{field}"), url);
    }
}

/// Lists that are sound, and lack what an MCP client needs.
fn add_lacking_offers(draft: &mut Draft, servers: &[AuthorizationServer]) {
    if draft.has(Code::AuthMethodMissing) {
        let key = "auth.issuer.set.token_endpoint_auth_methods_supported";
        draft.set(key, json!(["client_secret_basic"]));
    }
    let grants = (servers.first()).and_then(|it| draft.names.value(&it.grant_types_supported));
    for (field, served) in [
        ("response_types_supported", json!(["token"])),
        (
            "grant_types_supported",
            grants.unwrap_or(json!(["client_credentials"])),
        ),
    ] {
        let fault = format!("issuer.{field} lacking");
        if draft
            .source
            .all()
            .any(|found| found.faults().any(|it| it == fault))
        {
            draft.set(&format!("auth.issuer.set.{field}"), served);
        }
    }
}

pub(super) fn add_documents(draft: &mut Draft, facts: &Auth) {
    let servers = &facts.authorization_servers;
    add_location(draft, servers);
    add_unsafe_endpoints(draft);
    add_lacking_offers(draft, servers);
    if draft.has(Code::IssuerMismatch) {
        let listed = listed(facts);
        let mut stated = servers.iter().filter_map(|server| server.issuer.as_str());
        let stated = (stated.find(|issuer| !listed.contains(issuer)))
            .filter(|_| !draft.is_stock(&[Code::IssuerMismatch]));
        let stated = stated.map_or("https://accounts.example.org".into(), |url| {
            draft.names.text(url)
        });
        draft.set("auth.issuer.set.issuer", stated);
    }

    let mut lack = |code: Code, field: &str, faulty: fn(&AuthorizationServer) -> Option<&Value>| {
        if !draft.has(code) {
            return;
        }
        let served = servers
            .iter()
            .filter_map(faulty)
            .find_map(|value| draft.names.value(value));
        match served.filter(|_| !draft.is_stock(&[code])) {
            Some(value) => draft.set(&format!("auth.issuer.set.{field}"), value),
            None => draft.push("auth.issuer.omit", field),
        };
    };
    lack(Code::DcrMissing, "registration_endpoint", |_| None);
    lack(
        Code::CimdMissing,
        "client_id_metadata_document_supported",
        |server| {
            Some(&server.client_id_metadata_document_supported).filter(|value| **value != true)
        },
    );
    lack(
        Code::S256Missing,
        "code_challenge_methods_supported",
        |server| {
            let methods = &server.code_challenge_methods_supported;
            let has_s256 = methods
                .as_array()
                .is_some_and(|all| all.contains(&"S256".into()));
            (!has_s256).then_some(methods)
        },
    );
}
