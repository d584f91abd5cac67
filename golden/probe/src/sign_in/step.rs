//! The steps of a sign-in, and how one of them says that it broke.

use coldconnect_golden::Code;

use crate::journal::{Entry, Journal};
use crate::net::{Failure, Gate, Link, NoReply, Reach, Refusal, Reply, Request};

const MOST_REDIRECTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Discovery,
    Registration,
    Authorization,
    Token,
    Refresh,
}

/// Why there is no token. If the server is at fault, its finding has been made.
#[derive(Debug, thiserror::Error)]
#[error("The sign-in stopped at {}: {why}", step.name())]
pub struct Broken {
    step: Step,
    /// Whole sentences, of which the first starts in lower case.
    pub(super) why: String,
    /// The client was registered for fewer scopes than it now needs, and the issuer holds it to them.
    pub(super) has_outgrown_the_client: bool,
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Discovery => "discovery",
            Self::Registration => "registration",
            Self::Authorization => "authorization",
            Self::Token => "the token request",
            Self::Refresh => "the refresh",
        }
    }

    fn code(self) -> Code {
        match self {
            Self::Discovery => Code::IssuerInvalid,
            Self::Registration => Code::RegistrationFailed,
            Self::Authorization => Code::AuthorizationFailed,
            Self::Token => Code::TokenFailed,
            Self::Refresh => Code::RefreshFailed,
        }
    }

    /// For a cause that has its finding already, or that need not be the server's fault.
    pub fn stops(self, why: impl Into<String>) -> Broken {
        let why = why.into();
        Broken {
            step: self,
            why,
            has_outgrown_the_client: false,
        }
    }

    /// For a refusal by one of the issuer's endpoints, with the reply as its evidence.
    pub fn is_refused(self, reply: &Reply, link: &Link, journal: &mut Journal) -> Broken {
        let (status, url) = (reply.status, &link.url);
        let error = reply.json.as_ref().and_then(|it| it["error"].as_str());
        let is_a_page = reply.json.is_none() && reply.media_type() == "text/html";
        let mut fix = None;
        let why = match (error, &reply.failure) {
            _ if reply.location().is_some() => {
                fix = Some("Answer at this URL, or name the final one in the issuer's document.");
                format!("{url} redirects with {status}, and the request may not follow it there.")
            }
            (Some("invalid_target"), _) => {
                fix = Some(
                    "Enter this server's URL at the issuer, as a resource that it gives tokens for.",
                );
                format!(
                    "{url} answers invalid_target, so the issuer does not know this server as a resource."
                )
            }
            _ if matches!(status, 404 | 405) || (reply.is_success() && is_a_page) => {
                fix = Some(
                    "Route this path to the issuer in each proxy, or correct the URL in the issuer's document.",
                );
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
        let entry = broken.report(journal, &[reply.excerpt()]).at(reply.request);
        fix.map(|fix| entry.fix(fix));
        broken
    }

    /// Sends a request to the issuer. What it carries follows a redirect only within the origin.
    pub async fn send(
        self,
        gate: &mut Gate,
        request: &Request,
        link: &Link,
    ) -> Result<Reply, Broken> {
        let (mut link, mut redirects) = (link.clone(), 0..MOST_REDIRECTS);
        loop {
            let reply = gate.send(request, &link, Reach::SignIn).await;
            let reply = reply.map_err(|it| self.has_no_reply(it, &link, &mut gate.journal))?;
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

    pub fn has_no_reply(self, reason: NoReply, link: &Link, journal: &mut Journal) -> Broken {
        let broken = match &reason {
            NoReply::Refused(refusal) => return self.may_not_use(link, *refusal),
            _ => self.stops(format!("{} gave no answer ({reason}).", link.url)),
        };
        match reason {
            NoReply::Failed(Failure::Proxy(_) | Failure::Network(_)) => {}
            NoReply::Failed(failure) => _ = broken.report(journal, &[]).fix(failure.fix()),
            _ => {}
        }
        broken
    }

    pub fn may_not_use(self, link: &Link, refusal: Refusal) -> Broken {
        let is_web = matches!(link.url.scheme(), "http" | "https");
        let advice = match is_web && refusal != Refusal::Credentials {
            true => " If the host is yours, and is meant to be so, name it with --allow-host.",
            false => "",
        };
        self.stops(format!("{} was not used, as {refusal}.{advice}", link.url))
    }
}

impl Broken {
    /// Makes the finding of the step that broke.
    pub fn report<'a>(&self, journal: &'a mut Journal, quotes: &[&str]) -> &'a mut Entry {
        let note = match self.step {
            Step::Refresh => format!("The sign-in works, but its refresh does not: {}", self.why),
            _ => self.to_string(),
        };
        journal.find_about(self.step.code(), "", note, quotes)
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
        let (link, mut journal) = (Link::parse("https://a.test/t").unwrap(), Journal::default());
        let reply = Reply::sample(status, &[header], body);
        let told = Step::Token
            .is_refused(&reply, &link, &mut journal)
            .to_string();
        assert!(
            told.contains("at the token request") && told.contains(cause),
            "{told}"
        );
        assert_eq!(journal.codes(), ["token-failed"]);
    }
}
