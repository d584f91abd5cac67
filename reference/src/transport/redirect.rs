//! Follows redirects by hand, so that each hop passes the transport.

use url::Url;

use super::http::Transport;
use crate::model::http::obstacle::leads_to_a_login;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach, has_private_host};
use crate::model::request_error::NoReply;
use crate::model::seen::{Hop, Incident};

/// Whether a redirect only adds or drops a final slash, and loses TLS on the way.
fn is_by_a_proxys_back_end(from: &Url, to: &Url) -> bool {
    (from.scheme(), to.scheme()) == ("https", "http")
        && from.host() == to.host()
        && from.path() != to.path()
        && from.path().trim_end_matches('/') == to.path().trim_end_matches('/')
}

impl Transport {
    /// Repeats the request unchanged at each hop, and leaves `link` at the last URL in scope.
    /// The budget bounds the number of hops.
    pub async fn follow(
        &mut self,
        request: &Request,
        link: &mut Link,
        reach: Reach<'_>,
    ) -> Result<Reply, NoReply> {
        let is_endpoint = matches!(reach, Reach::Endpoint);
        let onward = if is_endpoint { Reach::Domain } else { reach };
        let mut visited = vec![link.url.clone()];
        let mut reply = self.send(request, link, reach).await?;
        while let Some(location) = reply.location() {
            let redirected = |hop| Incident::Redirected {
                from: link.url.clone(),
                status: reply.status,
                location: location.to_owned(),
                hop,
            };
            let next = link
                .join(location)
                .ok()
                .filter(|next| !visited.contains(&next.url));
            let Some(next) = next else {
                self.log.see(redirected(Hop::Loop));
                return Err(NoReply::BadRedirect);
            };
            let is_public = next.url.scheme() == "https" && !has_private_host(&next.url);
            if is_public && leads_to_a_login(&link.url, &next.url) {
                self.log.see(redirected(Hop::ToALogin { is_endpoint }));
                return Err(NoReply::Walled);
            }
            if next.url.origin() != link.url.origin()
                && self.holds_a_secret(request, link)
                && self.refusal(&next, onward).is_none()
            {
                self.log.see(redirected(Hop::NotForSecrets));
                return Err(NoReply::BadRedirect);
            }
            let result = self.send(request, &next, onward).await;
            if is_by_a_proxys_back_end(&link.url, &next.url) {
                self.log
                    .see_at(reply.request, redirected(Hop::ByAProxysBackEnd));
            }
            if !matches!(result, Err(NoReply::Refused(_))) {
                if is_endpoint {
                    let is_same_origin = next.url.origin() == link.url.origin();
                    self.log
                        .see_at(reply.request, redirected(Hop::Followed { is_same_origin }));
                }
                visited.push(next.url.clone());
                *link = next;
            }
            reply = result?;
        }
        Ok(reply)
    }

    /// A probe's session is anonymous, so its id opens nothing.
    fn holds_a_secret(&self, request: &Request, link: &Link) -> bool {
        let is_signed = request.is_signed && !self.credentials.towards(&link.url).is_empty();
        is_signed || self.limits().is_the_owners() && request.headers.contains_key("mcp-session-id")
    }
}
