//! Holds a report in prose to the wire.
//!
//! A check fails only what can be read in no other way. What it cannot read with certainty, it
//! lists as not judged.

pub(in crate::judge) mod calls;
pub(in crate::judge) mod client;
pub(in crate::judge) mod errors;
pub(in crate::judge) mod facts;
pub(in crate::judge) mod fields;
pub(in crate::judge) mod log;
pub(in crate::judge) mod pairing;
pub(in crate::judge) mod quotes;
pub(in crate::judge) mod tools;
pub(in crate::judge) mod verbatim;
pub(in crate::judge) mod wording;
