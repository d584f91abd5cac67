//! Where a probe may go, as far as a URL shows it.

use std::net::IpAddr;

use url::{Host, Url};

/// The end of `host` under which names are registered, such as `co.uk`. Each call of the library
/// compiles the whole list again, so this is the only one.
#[inline(never)]
pub(crate) fn public_suffix(host: &str) -> Option<psl::Suffix<'_>> {
    psl::suffix(host.as_bytes())
}

/// Whether `name` is `domain` or below it.
pub(crate) fn is_under(name: &str, domain: &str) -> bool {
    let (name, domain) = (name.trim_end_matches('.'), domain.trim_end_matches('.'));
    let name = name.to_lowercase();
    name.strip_suffix(&domain.to_lowercase())
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub(crate) fn is_private_name(name: &str) -> bool {
    ["localhost", "local", "internal"]
        .iter()
        .any(|domain| is_under(name, domain))
}

/// The fake DNS answers with no other kind of address that is not public.
pub(crate) fn is_private_answer(address: IpAddr) -> bool {
    matches!(address, IpAddr::V4(address) if address.is_private() || address.is_loopback() || address.is_link_local())
}

/// An IP literal, or a name that only a private network knows.
pub(crate) fn has_private_host(url: &Url) -> bool {
    !matches!(url.host(), Some(Host::Domain(name)) if !is_private_name(name))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => is_under(name, "localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether a request for `url` crosses a network without TLS.
pub(crate) fn is_in_the_clear(url: &Url) -> bool {
    url.scheme() == "http" && !is_loopback(url)
}

pub(crate) fn is_on_domain(url: &Url, domain: &str) -> bool {
    url.domain().is_some_and(|name| is_under(name, domain))
}

/// Whether a probe must refuse the URL wherever it leads.
pub(crate) fn is_unsafe(url: &Url) -> bool {
    url.scheme() != "https"
        || has_private_host(url)
        || !url.username().is_empty()
        || url.password().is_some()
}

/// The URL as logs are matched: without userinfo, a fragment or a default port, and with a path.
pub(crate) fn normalised(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    // These fail only for a URL that cannot have userinfo, and so has none.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

pub(crate) fn parse_normalised(text: &str) -> Option<Url> {
    Url::parse(text).ok().map(|url| normalised(&url))
}

/// `/.well-known/NAME` with the URL's path after it, less a final slash.
pub(crate) fn well_known(url: &Url, name: &str) -> Url {
    with_path(
        url,
        &format!("/.well-known/{name}{}", url.path().trim_end_matches('/')),
    )
}

pub(crate) fn with_path(url: &Url, path: &str) -> Url {
    let mut url = normalised(url);
    url.set_path(path);
    url.set_query(None);
    url
}

/// An authorization server's discovery URLs, in the order in which they are tried. Without a
/// path, the third is the second.
pub(crate) fn discovery_urls(issuer: &Url) -> [Url; 3] {
    let appended = format!(
        "{}/.well-known/openid-configuration",
        issuer.path().trim_end_matches('/')
    );
    [
        well_known(issuer, "oauth-authorization-server"),
        well_known(issuer, "openid-configuration"),
        with_path(issuer, &appended),
    ]
}

/// The authorization server that has `url` among its discovery URLs, if any can.
pub(crate) fn issuer_behind(url: &Url) -> Option<String> {
    let names = ["oauth-authorization-server", "openid-configuration"];
    let mut splits = names
        .iter()
        .filter_map(|name| url.path().split_once(&format!("/.well-known/{name}")));
    let (before, after) = splits.next()?;
    Some(with_path(url, &format!("{before}{after}")).into())
}
