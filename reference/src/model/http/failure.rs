//! Transport failures, in the probe's own words.

use std::sync::Arc;
use std::time::Duration;

use crate::model::process::Exit;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("could not connect: {0}")]
    Connect(Cause),
    #[error("the TLS handshake failed: {0}")]
    Tls(Cause),
    #[error("the connection broke: {0}")]
    Broken(String),
    #[error("timed out: no whole reply within {} ms", .0.as_millis())]
    Timeout(Duration),
    #[error("the reply ran past 8 MB and was abandoned")]
    TooLarge,
    #[error("the reply holds more JSON values than the probe has memory for, and was abandoned")]
    TooManyValues,
    #[error("the proxy that HTTPS_PROXY names cannot be used: {0}")]
    Proxy(String),
    #[error("this machine's own network failed: {0}")]
    Network(String),
    #[error("the process {}", .0.how)]
    Exited(Arc<Exit>),
    #[error("no process could take the request: {0}")]
    Unstarted(String),
    /// The log tells how.
    #[error("the response was not one line of its own")]
    Misframed,
}

/// What went wrong, with the repair that fits it and the place of the server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Cause {
    /// Its name, for a program to read.
    pub kind: &'static str,
    pub reason: String,
    pub fix: Option<String>,
}

impl Failure {
    /// Whether it is certain that no request left.
    pub fn is_before_http(&self) -> bool {
        matches!(
            self,
            Self::Connect(_) | Self::Tls(_) | Self::Proxy(_) | Self::Network(_)
        )
    }

    /// Whether the probe gave up, so that nothing is known of what the server would have said.
    pub fn is_abandoned(&self) -> bool {
        matches!(
            self,
            Self::Timeout(_)
                | Self::TooLarge
                | Self::TooManyValues
                | Self::Proxy(_)
                | Self::Network(_)
        )
    }

    /// The repair, where the failure tells more than its code.
    pub fn fix(&self) -> Option<&str> {
        match self {
            Self::Connect(cause) | Self::Tls(cause) => cause.fix.as_deref(),
            Self::Broken(_) => Some(
                "Find in the logs of the server and its proxy what ended the connection before the reply was whole.",
            ),
            _ => None,
        }
    }
}
