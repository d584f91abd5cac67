//! All that a check does with tools that write. Every such call passes the guard, and is in the
//! ledger before it leaves.

pub mod arguments;
mod calls;
pub mod clean_up;
pub mod cycle;
mod fields;
mod guard;
mod ids;
pub mod inert;
pub mod kit;
pub mod ledger;
pub mod ledger_file;
pub mod look;
pub mod sight;
#[cfg(test)]
mod tests;
pub mod verbs;

pub use self::fields::is_an_id;
pub use self::guard::{Forbidden, NOTHING_OF_OUR_OWN, UNUSED_NUMBER};
pub use self::ledger::Thing;
