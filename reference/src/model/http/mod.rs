//! URLs, requests and replies, and what can be told from a reply alone.

pub mod address;
pub mod challenge;
pub mod demand;
pub mod failure;
pub mod firewall;
pub mod form;
pub mod obstacle;
pub mod place;
pub mod reply;
pub mod request;
pub mod scope;
