//! How a stand-in that runs beside the program reaches the servers.

use std::fs;
use std::path::Path;

use anyhow::Result;
use reqwest::{Certificate, Client, ClientBuilder, Proxy, redirect};

/// `proxy` is empty in the sandbox.
pub(in crate::lab) fn client_of_the_servers(ca: &Path, proxy: &str) -> Result<ClientBuilder> {
    #[allow(deprecated, reason = "markers need no post-quantum key exchange")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .redirect(redirect::Policy::none())
        .tls_certs_only(Certificate::from_pem_bundle(&fs::read(ca)?)?)
        .no_proxy();
    Ok(match proxy {
        "" => builder,
        proxy => builder.proxy(Proxy::https(proxy)?),
    })
}
