//! Gets a server's owner in: with a key, or with OAuth 2.1 and PKCE in their browser.
//!
//! A sign-in starts at the first demand for auth, whichever request meets it, as a client's does.
//! Each of its requests passes the transport.

pub mod attempt;
pub mod authenticator;
pub mod authorization;
pub mod callback;
pub mod client;
pub mod grant;
pub mod leaving;
pub mod ledger;
pub mod plan;
pub mod renewal;
pub mod step;
pub mod token;
pub mod trials;

/// Tells the user the URL at which they are to approve.
pub type Announce = dyn Fn(&str) + Send + Sync;

/// How to identify the client to the issuer. With nothing set, it registers itself.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct SignIn {
    pub client_metadata_url: Option<String>,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The issuer with which `client_id` was registered.
    pub client_issuer: Option<String>,
    pub callback_port: Option<u16>,
    pub scope: Option<String>,
}
