//! The faults that only a tester finds. A report holds no schemas, so each is a stock fault, on the
//! tool and the kind of request that its finding names.

mod door;
mod replies;
mod tool;

pub(super) use self::door::{add_key, add_sign_in};
pub(super) use self::replies::add as add_replies;
pub(super) use self::tool::{add_lists, shape};

/// The clean twin that adds nothing to a scenario's own keys.
pub(super) const TWIN: &str = "tester/clean/stock";
