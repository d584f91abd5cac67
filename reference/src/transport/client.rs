//! Builds the HTTP client: one that does nothing unasked, since every request counts.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::header::{ACCEPT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{Client, Proxy, redirect, retry};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, NamedGroup, RootCertStore};
use url::Url;

use super::pins::Pins;
use crate::model::error::Error;
use crate::model::http::scope::has_private_host;

/// Far above what any client takes, so that the probe can say how large they are.
const MAX_HEADER_BYTES: u32 = 1 << 20;

const PROXY_VARIABLE: [&str; 2] = ["HTTPS_PROXY", "https_proxy"];

pub struct Clients {
    direct: Client,
    /// The lookups that `direct` is held to.
    pins: Pins,
    /// With the hosts that it is for: all but those of `NO_PROXY`.
    proxied: Option<(Client, Matcher)>,
}

impl Clients {
    pub fn new(user_agent: &str, allows_http: bool) -> Result<Self, Error> {
        let user_agent = HeaderValue::from_str(user_agent)
            .map_err(|_| Error::UserAgent(user_agent.to_owned()))?;
        let tls = tls_config()?;
        // The library would drop the headers of what it decompresses, and they may be the fault.
        let gzip = [(ACCEPT_ENCODING, HeaderValue::from_static("gzip"))];
        let builder = || {
            Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .user_agent(user_agent.clone())
                .no_gzip()
                .default_headers(HeaderMap::from_iter(gzip.clone()))
                .http2_max_header_list_size(MAX_HEADER_BYTES)
                .https_only(!allows_http)
                .redirect(redirect::Policy::none())
                .retry(retry::never())
                .no_proxy()
        };
        let unbuilt = |error: reqwest::Error| Error::Client(error.to_string());
        let mut proxied = None;
        if let Some(url) = variable(PROXY_VARIABLE) {
            let proxy = Proxy::https(&url).map_err(|_| Error::Proxy)?;
            proxied = Some((
                builder().proxy(proxy).build().map_err(unbuilt)?,
                proxied_hosts(),
            ));
        }
        let pins = Pins::default();
        let direct = builder().dns_resolver(pins.clone()).build();
        Ok(Self {
            direct: direct.map_err(unbuilt)?,
            pins,
            proxied,
        })
    }

    /// The client for a URL, and the lookups that it is held to. Behind a proxy there are none:
    /// the proxy resolves.
    pub fn towards(&self, url: &Url) -> (&Client, Option<&Pins>) {
        match &self.proxied {
            Some((client, hosts)) if is_among(url, hosts) => (client, None),
            _ => (&self.direct, Some(&self.pins)),
        }
    }
}

/// Whether a request to this URL would go through the proxy of `HTTPS_PROXY`.
#[doc(hidden)]
pub fn is_proxied(url: &str) -> bool {
    variable(PROXY_VARIABLE).is_some()
        && Url::parse(url).is_ok_and(|url| is_among(&url, &proxied_hosts()))
}

fn proxied_hosts() -> Matcher {
    let excepted = variable(["NO_PROXY", "no_proxy"]).unwrap_or_default();
    Matcher::builder()
        .https("http://proxy")
        .no(excepted)
        .build()
}

fn is_among(url: &Url, hosts: &Matcher) -> bool {
    let origin = format!("https://{}", url.host_str().unwrap_or_default()).parse();
    let is_public = url.scheme() == "https" && !has_private_host(url);
    is_public && !origin.is_ok_and(|it| hosts.intercept(&it).is_none())
}

fn variable(spellings: [&str; 2]) -> Option<String> {
    (spellings.into_iter()).find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

/// Reading the system's roots costs more than the rest of a visit, so a process does it once.
fn system_roots() -> &'static Arc<RootCertStore> {
    static ROOTS: OnceLock<Arc<RootCertStore>> = OnceLock::new();
    ROOTS.get_or_init(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Arc::new(roots)
    })
}

fn tls_config() -> Result<ClientConfig, Error> {
    let mut roots = system_roots().clone();
    if let Some(path) = env::var_os("PROBE_CA_FILE").filter(|path| !path.is_empty()) {
        let path = PathBuf::from(path);
        add_ca_file(Arc::make_mut(&mut roots), &path)
            .map_err(|reason| Error::CaFile { path, reason })?;
    }

    // ring lacks post-quantum key exchange, which a probe that sends no secret can do without.
    #[allow(deprecated)]
    let mut provider = rustls::crypto::ring::default_provider();
    // The first group gets the key share. By default that is P-384, which costs many times as much.
    (provider.kx_groups).sort_by_key(|group| group.name() != NamedGroup::X25519);
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Client(error.to_string()))?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

fn add_ca_file(roots: &mut RootCertStore, path: &Path) -> Result<(), String> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| error.to_string())?;
    match roots.add_parsable_certificates(certificates) {
        (0, _) => Err("it holds no certificate".to_owned()),
        _ => Ok(()),
    }
}
