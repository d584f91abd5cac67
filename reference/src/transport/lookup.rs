//! Looks a host up, and tells a name that is broken from a resolver that is.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use tokio::net::lookup_host;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::model::http::failure::{Cause, Failure};
use crate::model::http::place::Place;

/// With port 0, which lets the connector take the port from the URL.
pub async fn addresses_of(host: &str, deadline: Instant) -> Result<Vec<SocketAddr>, Failure> {
    let error = match timeout_at(deadline, lookup_host((host, 0))).await {
        Ok(Ok(addresses)) => return Ok(addresses.collect()),
        Ok(Err(error)) => error,
        Err(_) => return Err(Failure::Network(format!("the lookup of {host} timed out"))),
    };
    let reason = format!("{host}: {error}");
    let url = Url::parse(&format!("https://{host}/"));
    let is_public = url.is_ok_and(|url| Place::of(&url) == Place::Public);
    let fix = match (is_an_answer(&error), is_public) {
        (true, true) => "Check the spelling of the host, and that it has a DNS record.",
        (true, false) => {
            "Check the spelling of the host, and that you are on the network that knows this name."
        }
        (false, true) if resolver_answers(host, deadline).await => {
            "Mend the domain's name servers or its DNSSEC records, as they give no usable answer."
        }
        (false, _) => return Err(Failure::Network(reason)),
    };
    let (kind, fix) = ("lookup", Some(fix.to_owned()));
    Err(Failure::Connect(Cause { kind, reason, fix }))
}

/// Whether the resolver said that there is no such address, as opposed to saying nothing. The
/// standard library keeps only the words of `getaddrinfo`'s code, but for Windows.
fn is_an_answer(error: &io::Error) -> bool {
    const WINDOWS_NOT_FOUND: [i32; 2] = [11001, 11004];
    let words = error.to_string().to_lowercase();
    match error.raw_os_error() {
        Some(code) => WINDOWS_NOT_FOUND.contains(&code),
        None => !["temporary failure", "try again", "non-recoverable"]
            .iter()
            .any(|it| words.contains(it)),
    }
}

/// Asks for a name under the same top-level domain that no cache can hold.
async fn resolver_answers(host: &str, deadline: Instant) -> bool {
    let top = host
        .trim_end_matches('.')
        .rsplit('.')
        .next()
        .unwrap_or(host);
    let name = format!(
        "coldconnect-{}.{top}.",
        jiff::Timestamp::now().as_nanosecond()
    );
    let answer = timeout_at(deadline, lookup_host((name, 0))).await;
    answer.is_ok_and(|it| it.err().is_none_or(|error| is_an_answer(&error)))
}

/// Leaves out what this machine has no route to, unless that is everything. The connector gives
/// only its last error, so a missing route to IPv6 would hide a port that is closed on IPv4.
pub fn keep_the_routable(addresses: &mut Vec<SocketAddr>) {
    // Connecting a UDP socket sends nothing.
    let has_a_route = |address: &SocketAddr| {
        let socket = match address {
            SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
            SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
        };
        socket.is_ok_and(|it| it.connect((address.ip(), 443)).is_ok())
    };
    if addresses.len() > 1 && addresses.iter().any(has_a_route) {
        addresses.retain(has_a_route);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("Name or service not known", true)]
    #[case("No address associated with hostname", true)]
    #[case("Name does not resolve", true)]
    #[case("Temporary failure in name resolution", false)]
    #[case("Try again", false)]
    fn silence_is_no_answer(#[case] words: &str, #[case] expected: bool) {
        let error = io::Error::other(format!("failed to lookup address information: {words}"));
        assert_eq!(is_an_answer(&error), expected);
    }
}
