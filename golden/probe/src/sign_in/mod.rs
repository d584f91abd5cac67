//! Gets a server's owner in: with a key, or with OAuth 2.1 and PKCE in their browser.
//!
//! A sign-in starts at the first demand for auth, whichever request meets it, as a client's does.
//! Each of its requests passes the gate.

mod admission;
mod authorization;
mod callback;
mod client;
mod grant;
mod hindsight;
mod knock;
mod leaving;
mod ledger;
mod plan;
mod refusal;
mod renewal;
mod step;
mod token;

pub use admission::Admission;
pub use hindsight::weigh_again;
pub use knock::{Knock, Redirects};
pub use leaving::leave;
pub use ledger::Ledger;

/// Tells the user the URL at which they are to approve.
type Announce = dyn Fn(&str) + Send + Sync;
