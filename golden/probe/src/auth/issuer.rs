//! Authorization server metadata (RFC 8414 and OpenID Connect Discovery).

use std::sync::Arc;

use coldconnect_golden::{AuthorizationServer, Code, Severity};
use url::Url;

use super::document::{Document, Metadata, fix_for_absence};
use crate::journal::{Entry, Journal};
use crate::net::{Gate, Link, Reach, has_private_host};
use crate::shapes;

pub const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";
const REGISTRATION: &str = "registration_endpoint";
const DOCUMENTS: &str = "client_id_metadata_document_supported";
const PKCE: &str = "code_challenge_methods_supported";
const GRANTS: &str = "grant_types_supported";
const METHODS: &str = "token_endpoint_auth_methods_supported";

/// Whether the URL has the shape of some issuer's discovery document.
pub fn is_issuer_document(url: &Url) -> bool {
    let path = url.path();
    let starts_with = |prefix: &str| {
        path.strip_prefix(prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    url.query().is_none() && (starts_with(OAUTH) || starts_with(OPENID) || path.ends_with(OPENID))
}

/// The two URLs that are always read, then the one that only an issuer with a path has.
fn document_links(issuer: &Link) -> Vec<Link> {
    let path = issuer.url.path();
    let path = path.strip_suffix('/').unwrap_or(path);
    let mut paths = vec![format!("{OAUTH}{path}"), format!("{OPENID}{path}")];
    if !path.is_empty() {
        paths.push(format!("{path}{OPENID}"));
    }
    paths.iter().map(|path| issuer.with_path(path)).collect()
}

pub async fn find(gate: &mut Gate, issuer: &Link) -> Document {
    let links = document_links(issuer);
    let mut first = Document::Absent(None);
    for (index, link) in links.iter().enumerate() {
        if index < 2 || !matches!(first, Document::Found(_)) {
            first = first.or(Document::fetch(gate, link, Reach::Issuer(&links)).await);
        }
    }
    first
}

/// Reads the document of an issuer that the resource metadata lists.
pub async fn read_listed(gate: &mut Gate, issuer: &Link) -> Option<Arc<Metadata>> {
    let listed = issuer.written.as_str();
    let metadata = match find(gate, issuer).await {
        Document::Found(metadata) => metadata,
        Document::Absent(request) => {
            let journal = &mut gate.journal;
            let has_bad_tls = journal.found(Code::TlsError).is_some();
            let note = "This authorization server serves none of its discovery documents.";
            let status = request.and_then(|it| journal.requests[it].status);
            let entry = journal.find(Code::IssuerUnreachable, note, &[listed]);
            if let Some(request) = request {
                entry.at(request);
            }
            if let Some(fix) = fix_for_absence(status) {
                entry.fix(format!(
                    "Check that this is the issuer's exact identifier. {fix}"
                ));
            }
            match has_bad_tls {
                true => entry.follows_from(Code::TlsError),
                false => entry.measured("issuer absent").at_least(Severity::Medium),
            };
            return None;
        }
        Document::Unknown => return None,
    };
    if let Some(stated) = stated_issuer(&metadata).filter(|stated| *stated != listed) {
        let (how, change) = match stated.trim_end_matches('/') == listed.trim_end_matches('/') {
            true => (", by a final slash", "issuer mismatch final-slash"),
            false => ("", "issuer mismatch other"),
        };
        let note = format!(
            "The document's issuer differs from the one that the resource metadata lists{how}."
        );
        (gate
            .journal
            .find(Code::IssuerMismatch, note, &[stated, listed]))
        .at(metadata.request)
        .measured(change)
        .at_least(Severity::Medium);
    }
    Some(metadata)
}

/// Reviews the document on the server's own host, where revision 2025-03-26 put it.
pub fn review_own(metadata: &Metadata, endpoint: &Link, gate: &mut Gate) -> AuthorizationServer {
    let origin = endpoint.url.origin().ascii_serialization();
    if let Some(stated) = stated_issuer(metadata).filter(|it| it.trim_end_matches('/') != origin) {
        let note =
            format!("The document on the server's own host names another issuer than {origin}.");
        (gate.journal.find(Code::IssuerMismatch, note, &[stated, &metadata.url]))
            .at(metadata.request)
            .fix("Publish resource metadata that lists the true issuer, in place of a copy of its document.")
            .measured("issuer mismatch old-layout")
            .at_least(Severity::Medium);
    }
    review(metadata, gate)
}

fn stated_issuer(metadata: &Metadata) -> Option<&str> {
    metadata.fields["issuer"].as_str()
}

/// Checks that a client which the server has never met could sign in.
pub fn review(metadata: &Metadata, gate: &mut Gate) -> AuthorizationServer {
    let journal = &mut gate.journal;
    let keys = ["issuer", "authorization_endpoint", "token_endpoint"];
    if keys.iter().all(|key| metadata.fields.get(key).is_none()) {
        let note =
            "The authorization server's document is empty: it has no issuer and no endpoints.";
        (journal.find(Code::IssuerInvalid, note, &[&metadata.url]))
            .at(metadata.request)
            .fix("Serve the authorization server's real metadata at this URL.")
            .measured("issuer empty");
    } else {
        let mut deviations = shapes::deviations("issuer", &metadata.fields);
        if metadata.url.contains(OPENID) {
            let more = shapes::deviations("openid-issuer", &metadata.fields);
            deviations.retain(|it| more.iter().all(|other| other.place != it.place));
            deviations.extend(more);
        }
        if !deviations.is_empty() {
            let whole = "the authorization server's document";
            shapes::report(
                journal,
                Code::IssuerInvalid,
                whole,
                &deviations,
                &[&metadata.url],
            )
            .at(metadata.request);
        }
        review_endpoints(metadata, gate);
        let is_told = |field: &str| deviations.iter().any(|it| it.place == field);
        review_offers(metadata, is_told, &mut gate.journal);
    }
    AuthorizationServer {
        url: Some(metadata.url.clone()),
        issuer: metadata.as_served("issuer"),
        registration_endpoint: metadata.as_served(REGISTRATION),
        client_id_metadata_document_supported: metadata.as_served(DOCUMENTS),
        code_challenge_methods_supported: metadata.as_served(PKCE),
        grant_types_supported: metadata.as_served(GRANTS),
    }
}

/// From their text alone: a probe sends nothing to them.
fn review_endpoints(metadata: &Metadata, gate: &mut Gate) {
    let (mut told, mut quotes, mut changes) = (Vec::new(), Vec::new(), Vec::new());
    for field in ["authorization_endpoint", "token_endpoint", REGISTRATION] {
        let written = metadata.fields[field].as_str().unwrap_or_default();
        let (flaw, change) = match Url::parse(written) {
            Ok(url) if gate.trusts(&url) => continue,
            Ok(url) if !matches!(url.scheme(), "http" | "https") => ("is no web URL", "non-web"),
            Ok(url) if has_private_host(&url) => ("names localhost or a private host", "private"),
            Ok(url) if url.scheme() == "http" => ("uses plain http", "http"),
            _ => continue,
        };
        told.push(format!("{field} {flaw}"));
        quotes.push(written);
        changes.push(format!("issuer.{field} {change}"));
    }
    if !told.is_empty() {
        let note = format!(
            "In the authorization server's document, {}.",
            told.join("; ")
        );
        (gate.journal.find(Code::IssuerEndpointUnsafe, note, &quotes))
            .at(metadata.request)
            .measured_all(changes.iter().map(String::as_str))
            .at_least(Severity::High);
    }
}

/// `is_told` says which fields already have a finding, for their type.
fn review_offers(metadata: &Metadata, is_told: impl Fn(&str) -> bool, journal: &mut Journal) {
    let has = |field| metadata.fields.get(field).is_some();
    let takes_documents = metadata.fields[DOCUMENTS] == true;
    let mut lacks = |field: &str, code, note: &str, advise: &dyn Fn(&mut Entry) -> &mut Entry| {
        if !is_told(field) {
            let subject = format!("{field} {}", metadata.url);
            advise(
                journal
                    .find_about(code, &subject, note, &[&metadata.url])
                    .at(metadata.request),
            );
        }
    };
    if !has(REGISTRATION) && takes_documents {
        let note = "The document has no registration_endpoint. Clients with a client ID metadata document get in, and others need registering by hand.";
        lacks(REGISTRATION, Code::DcrMissing, note, &|entry| {
            (entry.severity(Severity::Low)).fix(
                "To let in clients that only register dynamically, add a registration_endpoint.",
            )
        });
    } else if !has(REGISTRATION) {
        let note = "The document has no registration_endpoint.";
        lacks(REGISTRATION, Code::DcrMissing, note, &|it| {
            it.measured("issuer no-way-to-register")
        });
    }
    if !takes_documents {
        let note = "client_id_metadata_document_supported is not true.";
        lacks(DOCUMENTS, Code::CimdMissing, note, &|it| it);
    } else if !metadata.lists(METHODS, "none") {
        let note = "Client ID metadata documents are offered, but token_endpoint_auth_methods_supported does not list none.";
        lacks(METHODS, Code::AuthMethodMissing, note, &|it| it);
    }
    if !metadata.lists(PKCE, "S256") {
        let note = "code_challenge_methods_supported does not list S256.";
        let change = format!(
            "issuer.{PKCE} {}",
            if has(PKCE) { "lacking" } else { "missing" }
        );
        // The specification obliges clients to stop, whatever today's SDKs do.
        lacks(PKCE, Code::S256Missing, note, &|it| {
            it.measured(&change).at_least(Severity::High)
        });
    }
    for (field, needed) in [
        ("response_types_supported", "code"),
        (GRANTS, "authorization_code"),
    ] {
        if has(field) && !metadata.lists(field, needed) {
            let note = format!(
                "{field} does not list {needed}, so clients that heed the list do not sign in."
            );
            lacks(field, Code::IssuerInvalid, &note, &|entry| {
                (entry.fix(format!(
                    "Offer the authorization code flow, and list {needed} in {field}."
                )))
                .measured(&format!("issuer.{field} lacking"))
                .at_least(Severity::Medium)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://a.test/", &[
        "https://a.test/.well-known/oauth-authorization-server",
        "https://a.test/.well-known/openid-configuration",
    ])]
    #[case("https://a.test:8443/realms/b/?c#d", &[
        "https://a.test:8443/.well-known/oauth-authorization-server/realms/b",
        "https://a.test:8443/.well-known/openid-configuration/realms/b",
        "https://a.test:8443/realms/b/.well-known/openid-configuration",
    ])]
    fn builds_the_discovery_urls(#[case] issuer: &str, #[case] expected: &[&str]) {
        let links = document_links(&Link::parse(issuer).unwrap());
        assert_eq!(
            links
                .iter()
                .map(|link| link.url.as_str())
                .collect::<Vec<_>>(),
            expected
        );
        assert!(links.iter().all(|link| is_issuer_document(&link.url)));
    }

    #[rstest]
    #[case("https://a.test/.well-known/openid-configuration-x")]
    #[case("https://a.test/.well-known/openid-configuration/../../register")]
    #[case("https://a.test/.well-known/openid-configuration?next=1")]
    #[case("https://a.test/.well-known/oauth-protected-resource")]
    fn other_urls_are_no_discovery_documents(#[case] url: &str) {
        assert!(!is_issuer_document(&Url::parse(url).unwrap()));
    }
}
