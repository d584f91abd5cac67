//! The well-known paths of a server that has asked for no sign-in.

use super::{issuer, resource};
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::seen::DiscoveryEvent;
use crate::transport::http::Transport;

/// Some clients look there before they connect, and take a 401 for a demand to sign in.
pub async fn look_at_unneeded(transport: &mut Transport, endpoint: &Link) {
    let mut links = Vec::from(resource::locations(endpoint));
    links.push(endpoint.with_path(issuer::OAUTH));
    links.dedup_by(|a, b| a.url == b.url);
    let request = Request::get("application/json", StreamUntil::Headers);
    for link in links {
        if transport.has_room()
            && transport.refusal(&link, Reach::Domain).is_none()
            && let Ok(reply) = transport.send(&request, &link, Reach::Domain).await
            && reply.status == 401
        {
            let (path, reply) = (link.url.path().to_owned(), (&reply).into());
            transport
                .log
                .see(DiscoveryEvent::WellKnownGuarded { path, reply });
            return;
        }
    }
}
