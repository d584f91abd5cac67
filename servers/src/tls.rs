//! The run's certificate authority. Its key never leaves memory.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose, SerialNumber,
};
use ring::rand::SystemRandom;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::NoServerSessionStorage;
use rustls::sign::{CertifiedKey, SigningKey, SingleCertAndKey};

use crate::config::CertificateFault;

/// A client can ask for any number of names.
const MOST_CACHED: usize = 512;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;
type Cache = HashMap<(String, Option<CertificateFault>), Arc<ServerConfig>>;

pub(crate) struct Authority {
    root: CertifiedIssuer<'static, KeyPair>,
    /// Every host shares one key, as making keys is most of the cost of a certificate.
    leaf_key: KeyPair,
    leaf_signer: Arc<dyn SigningKey>,
    cache: Mutex<Cache>,
}

impl Authority {
    pub fn new() -> Fallible<Self> {
        let leaf_key = new_key()?;
        let der = PrivatePkcs8KeyDer::from(leaf_key.serialize_der());
        Ok(Self {
            root: new_root("coldconnect test CA")?,
            leaf_signer: rustls::crypto::ring::sign::any_ecdsa_type(&der.into())?,
            leaf_key,
            cache: Mutex::default(),
        })
    }

    pub fn pem(&self) -> String {
        self.root.pem()
    }

    pub fn config_for(
        &self,
        host: &str,
        fault: Option<CertificateFault>,
    ) -> Fallible<Arc<ServerConfig>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (host.to_owned(), fault);
        if let Some(config) = cache.get(&key) {
            return Ok(config.clone());
        }
        let config = Arc::new(self.new_config(host, fault)?);
        if cache.len() < MOST_CACHED {
            cache.insert(key, config.clone());
        }
        Ok(config)
    }

    fn new_config(&self, host: &str, fault: Option<CertificateFault>) -> Fallible<ServerConfig> {
        let name = match fault {
            Some(CertificateFault::WrongName) => "parked.example.org",
            _ => host,
        };
        let (from, until) = match fault {
            Some(CertificateFault::Expired) => (-90, -2),
            _ => (-2, 30),
        };
        let mut params = params("coldconnect test host", from, until)?;
        params.subject_alt_names = CertificateParams::new([name.to_owned()])?.subject_alt_names;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let certificate = match fault {
            Some(CertificateFault::Untrusted) => {
                params.signed_by(&self.leaf_key, &*new_root("Acme internal CA")?)?
            }
            Some(CertificateFault::NoIntermediate) => {
                let between = authority("coldconnect test intermediate", 0)?;
                let between = CertifiedIssuer::signed_by(between, new_key()?, &self.root)?;
                params.signed_by(&self.leaf_key, &between)?
            }
            _ => params.signed_by(&self.leaf_key, &self.root)?,
        };

        let chain = CertifiedKey::new(vec![certificate.der().clone()], self.leaf_signer.clone());
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, which a test server can do without"
        )]
        let mut provider = rustls::crypto::ring::default_provider();
        // Whatever the order, the library asks for P-384 where it may, which costs a second round
        // trip. Public servers take the client's X25519, and every client has P-256.
        (provider.kx_groups).retain(|group| group.name() != rustls::NamedGroup::secp384r1);
        let mut config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(chain)));
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        // A resumed session would carry one scenario's certificate into another.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(config)
    }
}

fn new_root(name: &str) -> Fallible<CertifiedIssuer<'static, KeyPair>> {
    Ok(CertifiedIssuer::self_signed(
        authority(name, 1)?,
        new_key()?,
    )?)
}

fn authority(name: &str, intermediates: u8) -> Fallible<CertificateParams> {
    let mut params = params(name, -100, 30)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(intermediates));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(params)
}

/// Valid between two days, counted from today.
fn params(common_name: &str, from: i32, until: i32) -> Fallible<CertificateParams> {
    let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).date();
    let day = |offset: i32| {
        let date = today + offset.days();
        rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
    };
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params.not_before = day(from);
    params.not_after = day(until);
    // The default serial number comes from the key, which all hosts share.
    let serial: [u8; 16] = ring::rand::generate(&SystemRandom::new())
        .map_err(|_| "no randomness")?
        .expose();
    params.serial_number = Some(SerialNumber::from_slice(&serial));
    Ok(params)
}

/// P-256, which every client takes. The default, P-384, costs more than the rest of a visit.
fn new_key() -> Fallible<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

#[cfg(test)]
mod tests {
    use rustls::{ClientConfig, ClientConnection, HandshakeKind, NamedGroup, ServerConnection};

    use super::*;

    #[test]
    fn a_clients_first_key_share_is_taken() {
        let config = Authority::new().unwrap().config_for("a.example", None);
        let mut server = ServerConnection::new(config.unwrap()).unwrap();
        #[allow(deprecated)]
        let mut provider = rustls::crypto::ring::default_provider();
        (provider.kx_groups).sort_by_key(|group| group.name() != NamedGroup::X25519);
        let config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(rustls::RootCertStore::empty())
            .with_no_client_auth();
        let mut client = ClientConnection::new(config.into(), "a.example".try_into().unwrap());
        let mut hello = Vec::new();
        client.as_mut().unwrap().write_tls(&mut hello).unwrap();
        server.read_tls(&mut &hello[..]).unwrap();
        server.process_new_packets().unwrap();
        assert_eq!(server.handshake_kind(), Some(HandshakeKind::Full));
    }
}
