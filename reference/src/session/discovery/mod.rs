//! What a client would find on its way from a demand for auth to a sign-in page. It reads public
//! documents and never signs in.

pub mod document;
pub mod issuer;
pub mod resource;
pub mod well_known;

use std::sync::Arc;

use coldconnect_golden::Auth;

use crate::model::documents::{Document, Metadata};
use crate::model::http::demand::{Demand, MAX_HEADER_CHARS, auth_headers};
use crate::model::http::form::{log_exposure, log_quirks};
use crate::model::http::reply::Reply;
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::{DiscoveryEvent, ReplyTo};
use crate::model::text::clipped;
use crate::transport::http::Transport;

/// No budget reaches further, and it bounds the findings that one list can cause.
const MAX_ISSUERS: usize = 16;

/// What was found: for the report, and for a sign-in to go by.
pub struct Discovery {
    pub auth: Auth,
    pub resource: Option<Arc<Metadata>>,
    /// Each issuer as it was named, with its document.
    pub issuers: Vec<(Link, Arc<Metadata>)>,
}

/// `reach` says how far the challenge's pointer may lead.
pub async fn discover(
    transport: &mut Transport,
    endpoint: &Link,
    reply: &Reply,
    reach: Reach<'_>,
) -> Discovery {
    log_quirks(reply, ReplyTo::Demand, &mut transport.log);
    log_exposure(reply, "WWW-Authenticate", &mut transport.log);
    let demand = Demand::read(reply);
    transport
        .log
        .see(DiscoveryEvent::Challenged(Box::new(demand.clone())));
    let answered = |is_old_layout| DiscoveryEvent::WellKnownAnswered {
        status: reply.status,
        is_old_layout,
    };
    let mut auth = Auth {
        headers: auth_headers(reply),
        resource_metadata_url: (demand.pointer.as_ref()).map(|it| clipped(it, MAX_HEADER_CHARS)),
        ..Auth::default()
    };
    let (mut resource, mut found) = (None, Vec::new());
    match resource::find(transport, endpoint, &demand, reach).await {
        Document::Found(metadata) => {
            auth.resource_matches = Some(metadata.fields["resource"] == endpoint.absolute());
            auth.resource_metadata = Some(resource::as_served(&metadata));
            let issuers = resource::issuers(&metadata);
            if !issuers.is_empty() {
                transport.log.see(answered(false));
            }
            for issuer in issuers.iter().take(MAX_ISSUERS) {
                if let Some(document) = issuer::read_listed(transport, issuer).await {
                    (auth.authorization_servers).push(issuer::note(
                        &document,
                        Some(issuer),
                        endpoint,
                        transport,
                    ));
                    found.push((issuer.clone(), document));
                }
            }
            if let Some(unread) = issuers.get(MAX_ISSUERS) {
                let (most, unread) = (MAX_ISSUERS, unread.written.clone());
                transport
                    .log
                    .see(DiscoveryEvent::TooManyIssuers { most, unread });
            }
            resource = Some(metadata);
        }
        // Revision 2025-03-26 had no resource metadata, and put the issuer on the server's own host.
        Document::Absent(_) => match issuer::find(transport, &endpoint.with_path("/")).await {
            Document::Found(metadata) => {
                transport.log.see(answered(true));
                let server = issuer::note(&metadata, None, endpoint, transport);
                auth.authorization_servers.push(server);
                found.push((endpoint.with_path("/"), metadata));
            }
            Document::Absent(_) if demand.pointer.is_none() => {
                transport.log.see(DiscoveryEvent::NoMetadata {
                    reply: reply.into(),
                    is_a_platforms: crate::model::http::obstacle::is_a_platforms_refusal(reply),
                });
            }
            Document::Absent(_) | Document::Unknown => {}
        },
        Document::Unknown => {}
    }
    Discovery {
        auth,
        resource,
        issuers: found,
    }
}
