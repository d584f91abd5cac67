//! The steps of a sign-in, and how one of them says that it broke.

use crate::model::http::demand::asks_for_a_bearer;
use crate::model::http::failure::Failure;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach, Refusal};
use crate::model::log::Log;
use crate::model::request_error::NoReply;
use crate::model::seen::{Letdown, SignInEvent, SignInStep};
use crate::transport::http::Transport;

const MOST_REDIRECTS: usize = 3;

/// Why there is no token. If the server is at fault, the log tells of it.
#[derive(Debug, thiserror::Error)]
#[error("The sign-in stopped at {}: {why}", step.name())]
pub struct SignInError {
    step: SignInStep,
    /// Whole sentences, of which the first starts in lower case.
    pub why: String,
    /// The client was registered for fewer scopes than it now needs, and the issuer holds it to them.
    pub has_outgrown_the_client: bool,
}

impl SignInStep {
    fn name(self) -> &'static str {
        match self {
            Self::Discovery => "discovery",
            Self::Registration => "registration",
            Self::Authorization => "authorization",
            Self::Token => "the token request",
            Self::Refresh => "the refresh",
        }
    }

    /// For a cause that the log has already, or that need not be the server's fault.
    pub fn stops(self, why: impl Into<String>) -> SignInError {
        let why = why.into();
        SignInError {
            step: self,
            why,
            has_outgrown_the_client: false,
        }
    }

    /// For a refusal by one of the issuer's endpoints, with the reply as its evidence.
    pub fn is_refused(self, reply: &Reply, link: &Link, log: &mut Log) -> SignInError {
        let (status, url) = (reply.status, &link.url);
        let error = reply.json.as_ref().and_then(|it| it["error"].as_str());
        let is_a_page = reply.json.is_none() && reply.media_type() == "text/html";
        let mut how = Letdown::Refuses;
        let why = match (error, &reply.failure) {
            _ if reply.location().is_some() => {
                how = Letdown::Redirects;
                format!("{url} redirects with {status}, and the request may not follow it there.")
            }
            _ if self == Self::Registration && (status == 401 || asks_for_a_bearer(reply)) => {
                how = Letdown::WantsAToken;
                format!(
                    "{url} wants an initial access token, as RFC 7591 allows. Register a client there, and name it with --client-id."
                )
            }
            (Some("invalid_target"), _) => {
                how = Letdown::UnknownResource;
                format!(
                    "{url} answers invalid_target, so the issuer does not know this server as a resource."
                )
            }
            _ if matches!(status, 404 | 405) || (reply.is_success() && is_a_page) => {
                how = Letdown::NotRouted;
                let page = if is_a_page { " and a web page" } else { "" };
                format!("{url} answers with {status}{page}, so it is not routed to the issuer.")
            }
            (Some(error), _) => format!("{url} answers with {status} and the error {error:?}."),
            (None, Some(failure)) => format!("on reading the reply of {url}, {failure}."),
            (None, None) if reply.is_success() => {
                format!("{url} answers with {status}, but not with the JSON that a client needs.")
            }
            (None, None) => format!("{url} answers with {status}."),
        };
        let broken = self.stops(why);
        log.see_at(reply.request, broken.because(how, reply.excerpt()));
        broken
    }

    /// Sends a request to the issuer. What it carries follows a redirect only within the origin.
    pub async fn send(
        self,
        transport: &mut Transport,
        request: &Request,
        link: &Link,
    ) -> Result<Reply, SignInError> {
        let (mut link, mut redirects) = (link.clone(), 0..MOST_REDIRECTS);
        loop {
            let reply = transport.send(request, &link, Reach::SignIn).await;
            let reply = reply.map_err(|it| self.has_no_reply(it, &link, &mut transport.log))?;
            let next = reply.location().filter(|_| reply.status >= 307);
            match next.and_then(|it| link.join(it).ok()) {
                Some(next)
                    if next.url.origin() == link.url.origin() && redirects.next().is_some() =>
                {
                    link = next;
                }
                _ => return Ok(reply),
            }
        }
    }

    pub fn has_no_reply(self, reason: NoReply, link: &Link, log: &mut Log) -> SignInError {
        let broken = match &reason {
            NoReply::Refused(refusal) => return self.may_not_use(link, *refusal),
            _ => self.stops(format!("{} gave no answer ({reason}).", link.url)),
        };
        match reason {
            NoReply::Failed(Failure::Proxy(_) | Failure::Network(_)) => {}
            NoReply::Failed(failure) => log.see(broken.because(Letdown::NoReply(failure), "")),
            _ => {}
        }
        broken
    }

    pub fn may_not_use(self, link: &Link, refusal: Refusal) -> SignInError {
        let is_web = matches!(link.url.scheme(), "http" | "https");
        let advice = match is_web && refusal != Refusal::Credentials {
            true => " If the host is yours, and is meant to be so, name it with --allow-host.",
            false => "",
        };
        self.stops(format!("{} was not used, as {refusal}.{advice}", link.url))
    }
}

impl SignInError {
    /// For the log, where the issuer is at fault.
    pub fn because(&self, how: Letdown, quote: &str) -> SignInEvent {
        let (told, why, quote) = (self.to_string(), self.why.clone(), quote.to_owned());
        SignInEvent::Broke {
            step: self.step,
            how,
            told,
            why,
            quote,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(404, ("content-type", "text/html"), "<title>404</title>", "not routed")]
    #[case(200, ("content-type", "text/html"), "<title>Account</title>", "not routed")]
    #[case(307, ("location", "https://b.test/"), "", "redirects with 307")]
    #[case(400, ("server", "a"), r#"{"error":"invalid_target"}"#, "does not know this server")]
    #[case(403, ("server", "a"), r#"{"error":"access_denied"}"#, "access_denied")]
    #[case(200, ("server", "a"), "{}", "not with the JSON")]
    fn a_refusal_names_its_step_and_its_cause(
        #[case] status: u16,
        #[case] header: (&'static str, &str),
        #[case] body: &str,
        #[case] cause: &str,
    ) {
        let (link, mut log) = (Link::parse("https://a.test/t").unwrap(), Log::default());
        let reply = Reply::sample(status, &[header], body);
        let told = SignInStep::Token
            .is_refused(&reply, &link, &mut log)
            .to_string();
        assert!(
            told.contains("at the token request") && told.contains(cause),
            "{told}"
        );
        assert_eq!(log.take_seen().len(), 1);
    }
}
