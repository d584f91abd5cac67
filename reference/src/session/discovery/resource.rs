//! Protected resource metadata (RFC 9728).

use std::collections::HashSet;

use coldconnect_golden::ResourceMetadata;
use serde_json::Value;

use super::issuer::is_issuer_document;
use crate::model::documents::{Document, Metadata};
use crate::model::http::demand::Demand;
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::{DiscoveryEvent, ResourceLookup};
use crate::transport::http::Transport;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

/// The path location, and the root location.
pub fn locations(endpoint: &Link) -> [Link; 2] {
    let root = endpoint.with_path(WELL_KNOWN);
    let mut path = match endpoint.url.path() {
        "/" => root.clone(),
        path => endpoint.with_path(&format!("{WELL_KNOWN}{path}")),
    };
    // RFC 9728 section 3.1 puts the well-known part before the path and the query.
    path.url.set_query(endpoint.url.query());
    [path, root]
}

/// Reads the pointer and both standard locations, and gives the first document found.
pub async fn find(
    transport: &mut Transport,
    endpoint: &Link,
    demand: &Demand,
    reach: Reach<'_>,
) -> Document {
    let [path, root] = locations(endpoint);
    // A relative pointer is followed only where it is plainly a path.
    let pointer = demand
        .pointer
        .as_deref()
        .and_then(|written| match written.starts_with('/') {
            true => endpoint.join(written).ok(),
            false => Link::parse(written).ok(),
        });

    let mut read = Vec::new();
    let at_pointer = match &pointer {
        Some(pointer) if is_issuer_document(&pointer.url) && !transport.is_in_scope(pointer) => {
            transport
                .log
                .see(DiscoveryEvent::PointerAtAnIssuer(pointer.written.clone()));
            Document::Unknown
        }
        Some(pointer) => fetch_once(transport, pointer, reach, &mut read).await,
        None => Document::Absent(None),
    };
    let at_path = fetch_once(transport, &path, reach, &mut read).await;
    let at_root = fetch_once(transport, &root, reach, &mut read).await;

    let lookup = ResourceLookup {
        endpoint: endpoint.clone(),
        demand: demand.clone(),
        pointer: pointer.map(|it| (it, at_pointer)),
        path: (path, at_path),
        root: (root, at_root),
    };
    let (first, _) = lookup.first();
    transport
        .log
        .see(DiscoveryEvent::Resource(Box::new(lookup)));
    first
}

/// The pointer usually names one of the standard locations.
async fn fetch_once(
    transport: &mut Transport,
    link: &Link,
    reach: Reach<'_>,
    read: &mut Vec<(Link, Document)>,
) -> Document {
    if let Some((_, document)) = read.iter().find(|(known, _)| known.url == link.url) {
        return document.clone();
    }
    let document = Document::fetch(transport, link, reach).await;
    read.push((link.clone(), document.clone()));
    document
}

/// The listed authorization servers that are URLs.
pub fn issuers(metadata: &Metadata) -> Vec<Link> {
    let listed = metadata.fields["authorization_servers"].as_array();
    let mut seen = HashSet::new();
    let urls = listed.into_iter().flatten().filter_map(Value::as_str);
    urls.filter(|url| seen.insert(*url))
        .filter_map(|url| Link::parse(url).ok())
        .take(super::MAX_ISSUERS + 1)
        .collect()
}

pub fn as_served(metadata: &Metadata) -> ResourceMetadata {
    let field = |name: &str| metadata.as_served(name);
    ResourceMetadata {
        url: Some(metadata.url.clone()),
        resource: field("resource"),
        authorization_servers: field("authorization_servers"),
        scopes_supported: field("scopes_supported"),
    }
}
