//! Where a user may be sent back to.

use url::Url;

use crate::config::sign_in::Comparison;
use crate::hosts;

fn is_on_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost") || hosts::address_of(url).is_some_and(|a| a.is_loopback())
}

/// OAuth 2.1 sections 1.5 and 2.3. An application's own scheme is allowed (RFC 8252 section 7.1).
pub(super) fn is_safe(uri: &str) -> bool {
    Url::parse(uri).is_ok_and(|url| {
        url.fragment().is_none() && (url.scheme() != "http" || is_on_loopback(&url))
    })
}

/// Without a `fault`, an exact match, but that a loopback listener may be on any port (OAuth 2.1
/// section 8.4.2).
pub(super) fn is_same(registered: &str, asked: &str, fault: Option<Comparison>) -> bool {
    let portless = |uri: &str| {
        let mut url = Url::parse(uri).ok().filter(is_on_loopback)?;
        url.set_port(None).ok().map(|()| String::from(url))
    };
    let [known, given] = [registered, asked].map(|uri| portless(uri).unwrap_or(uri.to_owned()));
    match fault {
        None => known == given,
        Some(Comparison::WithPort) => registered == asked,
        Some(Comparison::Prefix) => given.starts_with(&known),
        Some(Comparison::Ignored) => true,
    }
}
