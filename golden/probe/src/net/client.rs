//! Builds the HTTP client: one that does nothing unasked, since every request counts.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::header::HeaderValue;
use reqwest::{Client, Proxy, redirect, retry};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::pins::Pins;
use crate::Error;

/// The client, and the lookups that it is held to. Behind a proxy there are none: the proxy resolves.
pub fn build(user_agent: &str) -> Result<(Client, Option<Pins>), Error> {
    let user_agent =
        HeaderValue::from_str(user_agent).map_err(|_| Error::UserAgent(user_agent.to_owned()))?;
    let builder = Client::builder()
        .tls_backend_preconfigured(tls_config()?)
        .user_agent(user_agent)
        .https_only(true)
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .no_proxy();
    let (builder, pins) = match proxy()? {
        Some(proxy) => (builder.proxy(proxy), None),
        None => {
            let pins = Pins::default();
            (builder.dns_resolver(pins.clone()), Some(pins))
        }
    };
    let client = builder
        .build()
        .map_err(|error| Error::Client(error.to_string()))?;
    Ok((client, pins))
}

/// NO_PROXY is not read: a host that went around the proxy would go around the address check too.
fn proxy() -> Result<Option<Proxy>, Error> {
    ["HTTPS_PROXY", "https_proxy"]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
        .map(|url| Proxy::https(url).map_err(|_| Error::Proxy))
        .transpose()
}

fn tls_config() -> Result<ClientConfig, Error> {
    let mut roots = RootCertStore::empty();
    if let Some(path) = env::var_os("PROBE_CA_FILE").filter(|path| !path.is_empty()) {
        let path = PathBuf::from(path);
        add_ca_file(&mut roots, &path).map_err(|reason| Error::CaFile { path, reason })?;
    }
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);

    // ring lacks post-quantum key exchange, which a probe that sends no secret can do without.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ClientConfig::builder_with_provider(provider)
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
