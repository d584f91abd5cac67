//! Reads the HTTP client's errors.

use std::error::Error;
use std::{io, iter};

use url::Url;

use crate::model::http::failure::{Cause, Failure};
use crate::model::http::place::Place;

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let causes = || iter::successors(Some(&error as &(dyn Error + 'static)), |&e| cause_of(e));
        let root_cause = causes().last().map(ToString::to_string).unwrap_or_default();
        // The tunnel's error type is private, so only its words tell the proxy from the server.
        let of_the_tunnel =
            causes().find_map(|it| Some(it.to_string().strip_prefix("tunnel error: ")?.to_owned()));
        let is_ours = |cause: &(dyn Error + 'static)| cause.downcast_ref().is_some_and(is_our_own);
        let tls = causes().find_map(|cause| cause.downcast_ref::<rustls::Error>());
        let Some(url) = error.url().filter(|_| error.is_connect()) else {
            return Self::Broken(root_cause);
        };
        match (of_the_tunnel.as_deref(), tls) {
            (Some("unsuccessful"), _) => Self::Connect(Cause {
                kind: "proxy",
                reason: "the proxy would not or could not reach the host".into(),
                fix: Some(format!(
                    "Check that the proxy in HTTPS_PROXY allows this host, that the name resolves, and that the server listens on port {}.",
                    port_of(url)
                )),
            }),
            (Some(_), _) => Self::Proxy(root_cause),
            (None, Some(tls)) => Self::Tls(Cause {
                kind: kind_of_tls(tls),
                fix: fix_for_tls(tls, url).map(String::from),
                reason: root_cause,
            }),
            _ if causes().any(is_ours) => Self::Network(root_cause),
            _ => Self::Connect(Cause {
                reason: root_cause,
                kind: "closed",
                fix: Some(fix_for_a_closed_port(url)),
            }),
        }
    }
}

/// Whether this machine could not even send: it has no route, no address or no socket to spare.
fn is_our_own(error: &io::Error) -> bool {
    use io::ErrorKind::{AddrNotAvailable, NetworkDown, NetworkUnreachable, OutOfMemory};
    /// ENFILE and EMFILE, which have no `ErrorKind`.
    const OUT_OF_FILES: [Option<i32>; 2] = [Some(23), Some(24)];
    matches!(
        error.kind(),
        AddrNotAvailable | NetworkDown | NetworkUnreachable | OutOfMemory
    ) || (cfg!(unix) && OUT_OF_FILES.contains(&error.raw_os_error()))
}

fn port_of(url: &Url) -> u16 {
    url.port_or_known_default().unwrap_or_default()
}

/// The name has resolved by now, so its DNS record is not in question.
fn fix_for_a_closed_port(url: &Url) -> String {
    let port = port_of(url);
    match Place::of(url) {
        Place::ThisMachine => {
            format!(
                "Start the server on port {port} of this machine, or correct the port in the URL."
            )
        }
        Place::PrivateNetwork => format!(
            "Check that you are on the server's network, and that it runs and listens on port {port} of this address, and not only of localhost."
        ),
        Place::Public => format!(
            "Check that the server runs at this address, listens on port {port}, and has no firewall before that port."
        ),
    }
}

fn fix_for_tls(error: &rustls::Error, url: &Url) -> Option<&'static str> {
    use rustls::CertificateError::*;
    let is_public = Place::of(url) == Place::Public;
    Some(match error {
        rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => {
            "Renew the certificate, and check that renewal runs by itself."
        }
        rustls::Error::InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => {
            "Check the clocks of this machine and of the one that issued the certificate."
        }
        rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            "Serve a certificate that lists this host name."
        }
        rustls::Error::InvalidCertificate(_) if !is_public => {
            "Serve a certificate that an authority of your own has signed, and name that authority's PEM file in PROBE_CA_FILE."
        }
        rustls::Error::InvalidCertificate(UnknownIssuer) => {
            "Serve the intermediate certificates with the host's own, which must come from a public authority."
        }
        rustls::Error::InvalidCertificate(_) => return None,
        rustls::Error::InvalidMessage(_) if !is_public => {
            "This port does not speak TLS, so start the URL with http://."
        }
        rustls::Error::InvalidMessage(_) => "Serve https on this port, which does not speak TLS.",
        _ => "Serve TLS 1.2 or 1.3 for this host name, without asking for a client's certificate.",
    })
}

fn kind_of_tls(error: &rustls::Error) -> &'static str {
    use rustls::CertificateError::*;
    match error {
        rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => "expired",
        rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => {
            "wrong-name"
        }
        rustls::Error::InvalidCertificate(UnknownIssuer) => "unknown-issuer",
        rustls::Error::InvalidCertificate(_) => "certificate",
        _ => "handshake",
    }
}

/// `io::Error::source` skips the error that it wraps, which is where rustls's errors are.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error
        .downcast_ref::<io::Error>()
        .and_then(io::Error::get_ref)
    {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("http://localhost:3000/mcp", "port 3000 of this machine")]
    #[case("http://[::1]/mcp", "port 80 of this machine")]
    #[case("http://0.0.0.0:8000/mcp", "port 8000 of this machine")]
    #[case("http://192.168.1.5:8080/mcp", "the server's network")]
    #[case("https://mcp.corp.internal:8443/", "the server's network")]
    #[case("https://mcp.example.com:8443/", "port 8443, and has no firewall")]
    fn advice_on_a_closed_port_fits_the_place(#[case] url: &str, #[case] words: &str) {
        let fix = fix_for_a_closed_port(&url.parse().unwrap());
        assert!(fix.contains(words) && !fix.contains("DNS"), "{fix}");
    }

    #[rstest]
    #[case("https://localhost:3000/", "PROBE_CA_FILE")]
    #[case("https://mcp.example.com/", "public authority")]
    fn only_a_public_host_needs_a_public_authority(#[case] url: &str, #[case] words: &str) {
        let error = rustls::CertificateError::UnknownIssuer.into();
        assert!(
            fix_for_tls(&error, &url.parse().unwrap())
                .unwrap()
                .contains(words)
        );
    }
}
