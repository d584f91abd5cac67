//! Which URLs a visit may request, as far as their text tells.

use std::net::IpAddr;

use url::{Host, Origin, Url};

use crate::model::error::Error;

const PRIVATE_SUFFIXES: &[&str] = &[
    "localhost",
    "local",
    "localdomain",
    "internal",
    "intranet",
    "lan",
    "corp",
    "home",
    "home.arpa",
];
const SECRET_PARAMETERS: &[&str] = &[
    "accesstoken",
    "apikey",
    "authtoken",
    "clientsecret",
    "key",
    "password",
    "secret",
    "token",
];
const SIGN_IN_SEGMENTS: &[&str] = &[
    "authorize",
    "authorization",
    "login",
    "register",
    "registration",
    "sign-in",
    "signin",
    "token",
];

/// A URL, and the words in which the user or the server gave it. Parsing normalises a URL, while
/// quotes and comparisons need the original.
#[derive(Clone, Debug)]
pub struct Link {
    pub url: Url,
    pub written: String,
}

impl Link {
    pub fn parse(written: &str) -> Result<Self, url::ParseError> {
        Url::parse(written).map(|url| Self::new(url, written))
    }

    /// Resolves a reference that may be relative to this link.
    pub fn join(&self, written: &str) -> Result<Self, url::ParseError> {
        self.url.join(written).map(|url| Self::new(url, written))
    }

    /// Another path on the same origin. A refusal of it quotes what it was derived from.
    pub fn with_path(&self, path: &str) -> Self {
        let mut derived = self.clone();
        derived.url.set_path(path);
        derived.url.set_query(None);
        derived
    }

    /// The absolute URL, in its original words where those were absolute.
    pub fn absolute(&self) -> &str {
        match Url::parse(&self.written) {
            Ok(_) => &self.written,
            Err(_) => self.url.as_str(),
        }
    }

    /// Whether it names the user's own machine.
    pub fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Domain(name)) => is_within(name, "localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    fn new(mut url: Url, written: &str) -> Self {
        url.set_fragment(None);
        Self {
            url,
            written: written.to_owned(),
        }
    }
}

/// On whose word a URL is requested, which decides how far it may lead.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// The endpoint, which the user chose: on the proven domain.
    Endpoint,
    /// A URL that a server named: on the proven domain, and no sign-in endpoint.
    Domain,
    /// The same, or else one of these discovery documents of a listed issuer.
    Issuer(&'a [Link]),
    /// A step of a sign-in that the user asked for: anywhere on the public web.
    SignIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("its host is an IP address or a private name")]
    PrivateHost,
    #[error("its host resolves to {0}, which is not a public address")]
    PrivateAddress(IpAddr),
    #[error("it does not use https")]
    Insecure,
    #[error("it leads off the proven domain")]
    OffDomain,
    #[error("it holds credentials")]
    Credentials,
    #[error("it looks like a sign-in endpoint")]
    SignIn,
}

pub struct Scope {
    domain: String,
    /// What a server's owner has named, and so may be private or without TLS.
    own_origin: Option<Origin>,
    trusted_hosts: Vec<Host>,
}

impl Scope {
    pub fn new(domain: Option<&str>, endpoint: &Url) -> Result<Self, Error> {
        let domain = match domain {
            Some(domain) => Host::parse(domain)
                .map_err(|_| Error::Domain(domain.to_owned()))?
                .to_string(),
            None => endpoint.host_str().unwrap_or_default().to_owned(),
        };
        Ok(Self {
            domain: domain.trim_matches('.').to_owned(),
            own_origin: None,
            trusted_hosts: Vec::new(),
        })
    }

    pub fn trust(&mut self, endpoint: &Url, hosts: &[String]) -> Result<(), Error> {
        self.own_origin = Some(endpoint.origin());
        let parsed = |host: &String| Host::parse(host).map_err(|_| Error::Host(host.clone()));
        self.trusted_hosts = hosts.iter().map(parsed).collect::<Result<_, _>>()?;
        Ok(())
    }

    pub fn trusts(&self, url: &Url) -> bool {
        let is_trusted = |host: Host<&str>| self.trusted_hosts.contains(&host.to_owned());
        matches!(url.scheme(), "http" | "https")
            && (self.own_origin == Some(url.origin()) || url.host().is_some_and(is_trusted))
    }

    pub fn contains(&self, url: &Url) -> bool {
        url.domain()
            .is_some_and(|name| is_within(name, &self.domain))
    }

    /// The first refusal that fits, in the contract's order.
    pub fn check(&self, url: &Url, reach: Reach) -> Result<(), Refusal> {
        let is_issuer_document =
            matches!(reach, Reach::Issuer(links) if links.iter().any(|link| link.url == *url));
        let is_trusted = self.trusts(url);
        let is_signing_in = matches!(reach, Reach::SignIn);
        if is_trusted && matches!(reach, Reach::Endpoint) {
            Ok(())
        } else if !is_trusted && has_private_host(url) {
            Err(Refusal::PrivateHost)
        } else if !is_trusted && url.scheme() != "https" {
            Err(Refusal::Insecure)
        } else if !is_trusted && !self.contains(url) && !is_issuer_document && !is_signing_in {
            Err(Refusal::OffDomain)
        } else if has_credentials(url) {
            Err(Refusal::Credentials)
        } else if !matches!(reach, Reach::Endpoint) && !is_signing_in && is_sign_in(url) {
            Err(Refusal::SignIn)
        } else {
            Ok(())
        }
    }
}

/// Two spellings of a URL. A final slash leads to the same documents, so it names no other party.
pub fn is_same(one: &str, other: &str) -> bool {
    let plain = |text| {
        Some(
            Url::parse(text)
                .ok()?
                .as_str()
                .trim_end_matches('/')
                .to_owned(),
        )
    };
    plain(one).is_some_and(|one| Some(one) == plain(other))
}

fn is_within(name: &str, domain: &str) -> bool {
    name.trim_end_matches('.')
        .strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub fn has_private_host(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            // A name without a dot is completed from the local search list.
            !name.trim_end_matches('.').contains('.')
                || PRIVATE_SUFFIXES
                    .iter()
                    .any(|suffix| is_within(name, suffix))
        }
        Some(Host::Ipv4(_) | Host::Ipv6(_)) => true,
        None => false,
    }
}

fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, _)| {
            SECRET_PARAMETERS.contains(&name.to_lowercase().replace(['_', '-'], "").as_str())
        })
}

fn is_sign_in(url: &Url) -> bool {
    let path = url.path().trim_end_matches('/').to_lowercase();
    let last_segment = path.rsplit('/').next().unwrap_or_default();
    url.query_pairs().any(|(name, _)| name == "client_id")
        || (SIGN_IN_SEGMENTS.contains(&last_segment) && !path.starts_with("/.well-known/"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Refusal::*;
    use super::*;

    fn check(url: &str, reach: Reach) -> Option<Refusal> {
        let url = Url::parse(url).unwrap();
        Scope::new(Some("Acme.example.com."), &url)
            .unwrap()
            .check(&url, reach)
            .err()
    }

    #[rstest]
    #[case("https://acme.example.com/", None)]
    #[case("https://MCP.acme.example.com.:8443/mcp?page=2", None)]
    #[case(
        "https://acme.example.com/.well-known/openid-configuration/login",
        None
    )]
    #[case("http://localhost/", Some(PrivateHost))]
    #[case("https://app.localhost./", Some(PrivateHost))]
    #[case("https://db.acme.internal/", Some(PrivateHost))]
    #[case("https://wiki/", Some(PrivateHost))]
    #[case("https://2130706433/", Some(PrivateHost))]
    #[case("https://[::ffff:7f00:1]/", Some(PrivateHost))]
    #[case("https://93.184.216.34/", Some(PrivateHost))]
    #[case("https://acme.example.com@127.0.0.1/", Some(PrivateHost))]
    #[case("http://example.org/", Some(Insecure))]
    #[case("data:text/plain,hello", Some(Insecure))]
    #[case("https://evil-acme.example.com/", Some(OffDomain))]
    #[case("https://acme.example.com.example.org/", Some(OffDomain))]
    #[case("https://me:secret@acme.example.com/", Some(Credentials))]
    #[case("https://acme.example.com/mcp?API_KEY=1", Some(Credentials))]
    #[case("https://acme.example.com/oauth/authorize/", Some(SignIn))]
    fn gives_the_first_refusal_that_fits(#[case] url: &str, #[case] expected: Option<Refusal>) {
        assert_eq!(check(url, Reach::Domain), expected);
    }

    #[rstest]
    #[case("http://localhost:3000/.well-known/oauth-protected-resource", None)]
    #[case("http://issuer.internal:9000/", None)]
    #[case("http://localhost:3001/", Some(PrivateHost))]
    #[case("ftp://issuer.internal/", Some(PrivateHost))]
    #[case("http://example.org/", Some(Insecure))]
    fn an_owner_reaches_only_what_they_named(#[case] url: &str, #[case] expected: Option<Refusal>) {
        let endpoint = Url::parse("http://localhost:3000/mcp").unwrap();
        let mut scope = Scope::new(None, &endpoint).unwrap();
        scope.trust(&endpoint, &["Issuer.internal".into()]).unwrap();
        let url = Url::parse(url).unwrap();
        assert_eq!(scope.check(&url, Reach::Domain).err(), expected);
    }

    #[rstest]
    #[case("https://login.example.net/token", None)]
    #[case("http://login.example.net/token", Some(Insecure))]
    #[case("https://login.corp.internal/token", Some(PrivateHost))]
    fn a_sign_in_stays_on_the_public_web(#[case] url: &str, #[case] expected: Option<Refusal>) {
        assert_eq!(check(url, Reach::SignIn), expected);
    }

    #[test]
    fn leaves_the_domain_only_for_the_issuers_documents() {
        let document = "https://login.example.net/.well-known/openid-configuration";
        let listed = [Link::parse(document).unwrap()];
        assert_eq!(check(document, Reach::Issuer(&listed)), None);
        assert_eq!(
            check("https://login.example.net/", Reach::Issuer(&listed)),
            Some(OffDomain)
        );
    }
}
