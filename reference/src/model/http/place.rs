//! Where a server is, as far as its URL tells. Advice depends on it.

use std::net::IpAddr;

use url::{Host, Url};

use super::address::is_global;
use super::scope::has_private_host;
use crate::model::process::STDIO;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    ThisMachine,
    PrivateNetwork,
    Public,
}

impl Place {
    pub fn of(url: &Url) -> Self {
        let address = match url.host() {
            None if url.scheme() == STDIO => return Self::ThisMachine,
            Some(Host::Ipv4(address)) => IpAddr::V4(address),
            Some(Host::Ipv6(address)) => IpAddr::V6(address).to_canonical(),
            Some(Host::Domain(name)) if has_private_host(url) => {
                return match name.trim_end_matches('.').rsplit('.').next() {
                    Some("localhost") => Self::ThisMachine,
                    _ => Self::PrivateNetwork,
                };
            }
            _ => return Self::Public,
        };
        if address.is_loopback() || address.is_unspecified() {
            Self::ThisMachine
        } else if is_global(address) {
            Self::Public
        } else {
            Self::PrivateNetwork
        }
    }
}
