//! Guarded HTTP. Every request of a visit passes through the [`Gate`].

mod address;
mod backoff;
mod body;
mod client;
mod credentials;
mod failure;
mod firewall;
mod gate;
mod gateway;
pub mod json;
mod lookup;
mod pacer;
mod pins;
mod place;
mod redirect;
mod reply;
mod request;
mod scope;
mod scrubber;
pub mod sse;
mod terms;

pub use client::is_proxied;
pub use failure::Failure;
pub use gate::{Gate, NoReply};
pub use gateway::Obstacle;
pub use pacer::{Metronome, Pacer};
pub use place::Place;
pub use reply::{Question, Reply, StreamUntil};
pub use request::Request;
pub use scope::{Link, Reach, Refusal, has_private_host};
pub use terms::Terms;
