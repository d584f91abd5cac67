//! The two ways to make local servers look public. The proxy is shared with `MockServer`.

mod client;
mod sandboxed;

pub(super) use client::client_of_the_servers;
pub(crate) use coldconnect_servers::loopback::{Passage, Proxy, accept_all, bind_localhost};
pub(crate) use sandboxed::SandboxedNetwork;
