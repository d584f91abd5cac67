//! What a client would find on its way from a demand for auth to a sign-in page. It reads public
//! documents and never signs in.

pub mod challenge;
mod demand;
mod document;
mod issuer;
mod resource;
mod well_known;

use std::sync::Arc;

use coldconnect_golden::{Auth, Code};

pub use demand::{asks_for_a_key, is_demand, report_late};
pub use document::Metadata;
pub use issuer::is_issuer_document;
pub use well_known::review_unneeded;

use crate::form;
use crate::journal::{Journal, clipped};
use crate::net::{Gate, Link, Reach, Reply};
use demand::Demand;
use document::Document;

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
    gate: &mut Gate,
    endpoint: &Link,
    reply: &Reply,
    reach: Reach<'_>,
) -> Discovery {
    form::review_challenge(reply, &mut gate.journal);
    let demand = Demand::read(reply, &mut gate.journal);
    let mut auth = Auth {
        headers: demand::auth_headers(reply),
        resource_metadata_url: (demand.pointer.as_ref())
            .map(|it| clipped(it, demand::MAX_HEADER_CHARS)),
        ..Auth::default()
    };
    let (mut resource, mut found) = (None, Vec::new());
    match resource::find(gate, endpoint, &demand, reach).await {
        Document::Found(metadata) => {
            auth.resource_matches = Some(metadata.fields["resource"] == endpoint.absolute());
            auth.resource_metadata = Some(resource::as_served(&metadata));
            let issuers = resource::issuers(&metadata);
            if !issuers.is_empty() {
                weigh_the_challenge(reply, "", &mut gate.journal);
            }
            for issuer in issuers.iter().take(MAX_ISSUERS) {
                if let Some(document) = issuer::read_listed(gate, issuer).await {
                    (auth.authorization_servers).push(issuer::review(&document, gate));
                    found.push((issuer.clone(), document));
                }
            }
            if let Some(unread) = issuers.get(MAX_ISSUERS) {
                let note =
                    format!("Only the first {MAX_ISSUERS} authorization servers are considered.");
                gate.journal
                    .find(Code::BudgetExhausted, note, &[&unread.written]);
            }
            resource = Some(metadata);
        }
        // Revision 2025-03-26 had no resource metadata, and put the issuer on the server's own host.
        Document::Absent(_) => match issuer::find(gate, &endpoint.with_path("/")).await {
            Document::Found(metadata) => {
                weigh_the_challenge(reply, " old-layout", &mut gate.journal);
                let server = issuer::review_own(&metadata, endpoint, gate);
                auth.authorization_servers.push(server);
                found.push((endpoint.with_path("/"), metadata));
            }
            Document::Absent(_) if demand.pointer.is_none() => {
                let note = "The server wants a credential, and publishes no OAuth metadata.";
                (gate.journal.find(Code::KeyOnly, note, &[reply.excerpt()])).at(reply.request);
                for (code, _) in WITHOUT_A_POINTER {
                    if let Some(entry) = gate.journal.found(code) {
                        entry.follows_from(Code::KeyOnly);
                    }
                }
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

/// The findings of a challenge that leads nowhere, with the oracle's names for them.
const WITHOUT_A_POINTER: [(Code, &str); 3] = [
    (Code::ChallengeMissing, "missing"),
    (Code::ChallengeNotBearer, "basic"),
    (Code::PointerMissing, "no-pointer"),
];

/// Where the well-known documents answer, a 401 alone may be enough for a client to sign in.
fn weigh_the_challenge(reply: &Reply, layout: &str, journal: &mut Journal) {
    for (code, flaw) in WITHOUT_A_POINTER {
        if let Some(entry) = journal.found(code).filter(|_| reply.status == 401) {
            entry.measured(&format!("challenge {flaw}{layout}"));
        }
    }
}
