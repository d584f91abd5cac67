//! Authorization server metadata (RFC 8414 and OpenID Connect Discovery).

use std::sync::Arc;

use coldconnect_golden::AuthorizationServer;
use url::Url;

use crate::model::documents::{
    DOCUMENTS, Document, ENDPOINTS, GRANTS, Metadata, OPENID, PKCE, REGISTRATION,
};
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::{DiscoveryEvent, IssuerLookup};
use crate::transport::http::Transport;

pub const OAUTH: &str = "/.well-known/oauth-authorization-server";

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

pub async fn find(transport: &mut Transport, issuer: &Link) -> Document {
    let links = document_links(issuer);
    let mut first = Document::Absent(None);
    for (index, link) in links.iter().enumerate() {
        if index < 2 || !matches!(first, Document::Found(_)) {
            first = first.or(Document::fetch(transport, link, Reach::Issuer(&links)).await);
        }
    }
    first
}

/// Reads the document of an issuer that the resource metadata lists.
pub async fn read_listed(transport: &mut Transport, issuer: &Link) -> Option<Arc<Metadata>> {
    match find(transport, issuer).await {
        Document::Found(metadata) => return Some(metadata),
        Document::Absent(request) => {
            let listed = issuer.written.clone();
            transport
                .log
                .see(DiscoveryEvent::IssuerAbsent { listed, request });
        }
        Document::Unknown => {}
    }
    None
}

/// Logs an issuer's document, and gives what a report shows of it.
pub fn note(
    metadata: &Arc<Metadata>,
    listed: Option<&Link>,
    endpoint: &Link,
    transport: &mut Transport,
) -> AuthorizationServer {
    let is_trusted = |field: &&str| {
        let url = Url::parse(metadata.fields[*field].as_str().unwrap_or_default());
        url.is_ok_and(|it| transport.trusts(&it))
    };
    let lookup = IssuerLookup {
        metadata: metadata.clone(),
        listed: listed.map(|it| it.written.clone()),
        origin: endpoint.url.origin().ascii_serialization(),
        trusted: ENDPOINTS.into_iter().filter(is_trusted).collect(),
    };
    transport.log.see(DiscoveryEvent::Issuer(lookup));
    AuthorizationServer {
        url: Some(metadata.url.clone()),
        issuer: metadata.as_served("issuer"),
        registration_endpoint: metadata.as_served(REGISTRATION),
        client_id_metadata_document_supported: metadata.as_served(DOCUMENTS),
        code_challenge_methods_supported: metadata.as_served(PKCE),
        grant_types_supported: metadata.as_served(GRANTS),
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
