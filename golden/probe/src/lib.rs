//! The reference probe: visits a public MCP server anonymously, inside a small budget, and reports
//! what a newcomer sees.
//!
//! ```no_run
//! # async fn visit(url: &str) -> Result<(), coldconnect_probe::Error> {
//! let report = coldconnect_probe::probe(&coldconnect_probe::Options::new(url)).await?;
//! println!("{}", coldconnect_probe::render_text(&report));
//! # Ok(())
//! # }
//! ```

mod advice;
mod auth;
#[doc(hidden)]
pub mod check;
mod error;
mod escape;
mod fetch;
mod form;
mod journal;
mod mcp;
mod net;
mod options;
mod render;
mod shapes;
mod sign_in;
mod tools;
mod visit;

pub use error::Error;
#[doc(hidden)]
pub use escape::{printable, printable_json};
pub use fetch::{Fetched, FetchedReply, fetch_guarded};
#[doc(hidden)]
pub use journal::secrets::{self, masked};
pub use net::{Pacer, is_proxied};
pub use options::Options;
pub use render::{render_detailed, render_text};
pub use tools::only_retrieves;
pub use visit::{probe, probe_in_detail};

#[cfg(test)]
mod fuzz;
