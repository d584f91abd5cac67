//! Guarded HTTP. Every request of a visit passes through the [`Gate`].

mod address;
mod client;
mod failure;
mod firewall;
mod gate;
mod pins;
mod redirect;
mod reply;
mod scope;
mod sse;

pub use failure::Failure;
pub use gate::{Gate, NoReply, Request};
pub use reply::{Reply, StreamUntil};
pub use scope::{Link, Reach};
