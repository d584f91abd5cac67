//! The authorization servers.

use coldconnect_golden::{Auth, AuthorizationServer, Code};
use serde_json::{Value, json};
use url::Url;

use crate::reproduce::draft::Draft;

const MOST_LISTED: usize = 20;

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
    if urls.is_empty() {
        urls = vec!["{issuer}".into()];
    }
    let mut codes = draft.source.all().filter_map(|it| it.code());
    let was_one_read = codes.any(|code| code.about().seen_after.contains(&"issuer-document"));
    if draft.has(Code::IssuerUnreachable) {
        if was_one_read {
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
    // A stock fault's issuer then joins the one that was read, and does not take its place.
    if urls != ["{issuer}"] || (was_one_read && !draft.stocks.is_empty()) {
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

/// The faults name the fields, as in `issuer.token_endpoint http`, and the quotes are their URLs.
fn add_unsafe_endpoints(draft: &mut Draft) {
    let Some(found) = draft.with_code(Code::IssuerEndpointUnsafe).next() else {
        return;
    };
    let fields = found
        .faults()
        .filter_map(|it| it.strip_prefix("issuer.")?.split(' ').next());
    let urls = found.finding.quotes.iter().map(|url| draft.names.text(url));
    let served = Vec::from_iter(fields.map(|it| draft.names.key(it)).zip(urls));
    for (field, url) in served {
        draft.set(&format!("auth.issuer.set.{field}"), url);
    }
}

/// Lists that are sound, and lack what an MCP client needs.
fn add_lacking_offers(draft: &mut Draft, servers: &[AuthorizationServer]) {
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
        if let Some(stated) = stated.find(|issuer| !listed.contains(issuer)) {
            draft.set("auth.issuer.set.issuer", draft.names.text(stated));
        }
    }

    let mut lack = |code: Code, field: &str, faulty: fn(&AuthorizationServer) -> Option<&Value>| {
        if !draft.has(code) {
            return;
        }
        let served = servers
            .iter()
            .filter_map(faulty)
            .find_map(|value| draft.names.value(value));
        match served {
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
