//! Looks each host up once, so that the addresses that were checked are the ones connected to.

use std::collections::HashMap;
use std::future;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::time::Instant;

use super::lookup::{addresses_of, keep_the_routable};
use crate::model::http::address::is_global;
use crate::model::http::failure::Failure;

#[derive(Clone, Debug)]
pub enum Lookup {
    Public(Vec<SocketAddr>),
    /// One private address among many is enough: the connector may pick any of them.
    /// The addresses are for a host that the user trusts.
    Private(IpAddr, Vec<SocketAddr>),
    Failed(Failure),
}

#[derive(Clone, Default)]
pub struct Pins(Arc<Mutex<HashMap<String, Lookup>>>);

impl Pins {
    pub async fn look_up(&self, host: &str, deadline: Instant) -> Lookup {
        if let Some(known) = self.get(host) {
            return known;
        }
        let mut lookup = (addresses_of(host, deadline).await).map_or_else(Lookup::Failed, judge);
        if let Lookup::Public(addresses) | Lookup::Private(_, addresses) = &mut lookup {
            keep_the_routable(addresses);
        }
        let mut pins = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pins.insert(host.to_owned(), lookup.clone());
        lookup
    }

    fn get(&self, host: &str) -> Option<Lookup> {
        let pins = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pins.get(host).cloned()
    }
}

fn judge(addresses: Vec<SocketAddr>) -> Lookup {
    match addresses.iter().find(|address| !is_global(address.ip())) {
        Some(private) => Lookup::Private(private.ip(), addresses),
        None => Lookup::Public(addresses),
    }
}

impl Resolve for Pins {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(future::ready(match self.get(name.as_str()) {
            Some(Lookup::Public(addresses) | Lookup::Private(_, addresses)) => {
                Ok(Box::new(addresses.into_iter()) as Addrs)
            }
            _ => Err("the host has no checked address".into()),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_private_address_spoils_the_answer() {
        let addresses = ["93.184.216.34:0", "10.0.0.1:0"].map(|text| text.parse().unwrap());
        assert!(matches!(judge(addresses.to_vec()), Lookup::Private(..)));
        assert!(matches!(judge(addresses[..1].to_vec()), Lookup::Public(_)));
    }
}
