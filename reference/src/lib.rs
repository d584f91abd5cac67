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

mod findings;
mod model;
mod plans;
mod session;
mod transport;

#[doc(hidden)]
pub use findings::causes;
pub use findings::render::{render_text, render_text as render_detailed};
#[doc(hidden)]
pub use findings::tools::clarity::only_retrieves;
#[doc(hidden)]
pub use model::assistant;
pub use model::error::Error;
#[doc(hidden)]
pub use model::escape::{printable, printable_json};
pub use model::options::{Options, Pacer};
#[doc(hidden)]
pub use model::portable::Portable;
#[doc(hidden)]
pub use model::secrets::{self, masked};
#[doc(hidden)]
pub use model::sse;
#[doc(hidden)]
pub use model::tools::digest::short as short_digest;
pub use plans::fetch::{Fetched, FetchedReply, fetch_guarded};
pub use plans::probe::{probe, probe as probe_in_detail};
#[doc(hidden)]
pub use transport::backoff::retry_after;
pub use transport::client::is_proxied;

/// The tester, for the command line.
#[doc(hidden)]
pub mod check {
    pub use crate::model::requirements::{Era, REQUIREMENTS, Requirement};
    pub use crate::model::tasks::{Task, TaskFile};
    pub use crate::model::throwaway;
    pub use crate::plans::check::options::{
        Event, Options, USUAL_MAX_REQUESTS, USUAL_RATE, revisions,
    };
    pub use crate::plans::check::tasks::settings::Caps;
    pub use crate::plans::check::writes::ledger_file::left_ledgers;
    pub use crate::plans::check::{check, check_tools};
    pub use crate::session::sign_in::SignIn;
    pub use crate::transport::stdio::program::{Pending, Program, Running, Started, Starter};
}
