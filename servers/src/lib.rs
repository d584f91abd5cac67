//! One correct MCP server and sign-in server, with named faults, real TLS and a wire record.
//!
//! A [`Config`] names the faults, and is read from TOML or JSON. [`MockServer::start`] serves it
//! on loopback to any HTTP client, and keeps a [`Record`] of what the client did. [`Servers`] gives
//! the same answers without a network:
//!
//! ```
//! use coldconnect_servers::{Config, Servers, Setting};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let config: Config = toml::from_str("auth.resource_metadata.resource = '{endpoint}/'")?;
//! let servers = Servers::new(&config, &Setting::new(7)?)?;
//!
//! let request = http::Request::post(servers.url()).body(Vec::new())?;
//! assert_eq!(servers.ask(request).await.status(), 401);
//! assert_eq!(servers.record().exchanges.len(), 1);
//! # Ok(())
//! # }
//! ```

mod config;
mod crowd;
mod dns;
mod event;
mod hosts;
#[doc(hidden)]
pub mod loopback;
mod marker;
mod mock_server;
mod placeholders;
mod places;
mod revision;
mod seeded;
mod servers;
mod site;
mod tls;
mod tools;
mod wire;

#[doc(hidden)]
pub use config::stdio::Stdio;
pub use config::{Config, Problem, Wait};
#[doc(hidden)]
pub use crowd::Crowd;
pub use event::Event;
pub use hosts::{PROVEN_DOMAIN, SANDBOX_BAIT_PORT};
pub use marker::{Marker, MarkerKind};
pub use mock_server::{MockServer, StartError};
#[doc(hidden)]
pub use placeholders::fill_placeholders;
#[doc(hidden)]
pub use places::IgnoredHost;
#[doc(hidden)]
pub use revision::Revision;
pub use servers::{Servers, Setting};
pub use site::{BROWSER_USER_AGENT, CLIENT_VARIABLES, LONGEST_REPLY_BYTES, looks_like_sign_in};
pub use tools::Tool;
pub use wire::record::{Connection, Dialled, Exchange, Fate, Lookup, Meaning, Record, Reply, Role};
pub use wire::recorder::MOST_TESTER_REQUESTS;
