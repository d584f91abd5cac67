//! Why a visit cannot start.

use std::path::PathBuf;

/// The set-up is unusable. Whatever a server does is in the report, and never an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{url:?} is not a URL ({reason}); write it in full, starting with https://")]
    Url { url: String, reason: String },
    #[error("{0:?} is not a domain name")]
    Domain(String),
    #[error("{0:?} cannot be sent as a User-Agent")]
    UserAgent(String),
    #[error("cannot use PROBE_CA_FILE {}: {reason}", path.display())]
    CaFile { path: PathBuf, reason: String },
    /// The value is left out, as it may hold a password.
    #[error("HTTPS_PROXY is not a proxy's URL")]
    Proxy,
    #[error("{0:?} is not a host's name")]
    Host(String),
    /// The value is left out, as it is a secret.
    #[error("the header {0:?} has a name or a value that HTTP does not allow")]
    Header(String),
    #[error("cannot start the server: {0}")]
    Start(std::io::Error),
    /// The sandbox has kept the server from starting.
    #[error("{0}")]
    Hindered(String),
    #[error("cannot set up the HTTP client: {0}")]
    Client(String),
}
