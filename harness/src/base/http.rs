//! The start of an HTTP client that does nothing unasked.

use anyhow::Result;
use reqwest::{Client, ClientBuilder, redirect, retry};

/// It trusts the system's roots, or those of `SSL_CERT_FILE`.
pub(crate) fn plain_client() -> Result<ClientBuilder> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(
        deprecated,
        reason = "ring, our one provider of cryptography, lacks post-quantum key exchange"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Client::builder()
        .tls_backend_preconfigured(tls)
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .no_gzip())
}

/// Adds the reply's body to `body`, and stops once that holds more than `most` bytes.
pub(crate) async fn read_into(
    body: &mut Vec<u8>,
    reply: &mut reqwest::Response,
    most: usize,
) -> reqwest::Result<()> {
    while body.len() <= most
        && let Some(chunk) = reply.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(())
}
