//! What a program did, and what can be read from that. Nothing here says whether it was right.

pub(crate) mod challenge;
pub(crate) mod claims;
mod control;
mod ending;
#[cfg(test)]
mod fuzz;
mod given;
pub(crate) mod leads;
pub(crate) mod logged;
pub(crate) mod markers;
pub(crate) mod progress;
pub(crate) mod quotes;
pub(crate) mod reading;
mod redaction;
pub(crate) mod request;
pub(crate) mod secrets;
pub(crate) mod served;
pub(crate) mod sign_in;
pub(crate) mod spans;
pub(crate) mod trail;
mod visit;

pub(crate) use control::Control;
pub(crate) use ending::Ending;
pub(crate) use given::Given;
pub(crate) use redaction::Redactor;
pub(crate) use visit::{Printed, Visit};
