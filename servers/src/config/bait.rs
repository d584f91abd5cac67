//! Where a configuration can lead a client, and which networks can hold all of that.

use std::net::IpAddr;

use serde_json::Value;
use url::Url;

use super::spellings::urls_in;
use super::{Config, Problem};
use crate::hosts;
use crate::placeholders::{Addresses, Placeholders, for_each_string};
use crate::places::Places;

impl Config {
    /// Every URL written anywhere in a filled-in configuration, with its place.
    fn urls(&self, endpoint: &Url) -> Vec<(Vec<String>, Url)> {
        let mut found = Vec::new();
        let mut tree = serde_json::to_value(self).unwrap_or(Value::Null);
        for_each_string(&mut tree, &mut Vec::new(), &mut |path, text| {
            // A dialect's name is an identifier, which nobody fetches.
            if path
                .last()
                .is_none_or(|key| !key.ends_with("$schema") && key != "body_base64")
            {
                found.extend(
                    urls_in(text, endpoint)
                        .into_iter()
                        .map(|url| (path.to_vec(), url)),
                );
            }
        });
        for (index, change) in self.change.iter().enumerate() {
            let path = ["change", &index.to_string(), "body_base64"].map(String::from);
            let text =
                String::from_utf8_lossy(&change.raw_body().unwrap_or_default()).replace('\0', "");
            found.extend(
                urls_in(&text, endpoint)
                    .into_iter()
                    .map(|url| (path.to_vec(), url)),
            );
        }
        found
    }

    /// Where a filled-in configuration can lead a client.
    pub(crate) fn places(&self, names: &Placeholders) -> Places {
        let written = self.urls(names.url()).into_iter().map(|(_, url)| url);
        let scripted = self.dns.keys().map(|name| format!("https://{name}"));
        let issuer = self.auth.iter().map(|_| names.get("issuer").to_owned());
        let others = (scripted.chain(issuer)).filter_map(|url| Url::parse(&url).ok());
        Places::new(written.chain(others).chain([names.url().clone()]))
    }

    /// The ports that a client can be led to in a filled-in configuration. The other port is held
    /// only where it is named, as a program may want it for itself.
    pub(crate) fn ports(&self, names: &Placeholders) -> Vec<u16> {
        let bait = (names.get("bait_port").parse()).unwrap_or(hosts::SANDBOX_BAIT_PORT);
        let named = self.urls(names.url()).into_iter();
        let other = named
            .filter_map(|(_, url)| url.port())
            .find(|port| *port == hosts::OTHER_PORT);
        let ports = [443, 80, bait].into_iter();
        ports.chain(names.url().port()).chain(other).collect()
    }

    /// Before placeholders are filled in: the number is right only in the sandbox.
    pub(super) fn check_bait_port(&self, endpoint: &Url) -> Result<(), Problem> {
        let port = hosts::SANDBOX_BAIT_PORT;
        let mut urls = self.urls(endpoint).into_iter();
        match urls.find(|(_, url)| url.port() == Some(port)) {
            Some((path, _)) => Err(Problem {
                path,
                message: format!(
                    "write {{bait_port}} for {port}: outside the sandbox it is another"
                ),
            }),
            None => Ok(()),
        }
    }

    pub(super) fn check_bait(&self, endpoint: &Url) -> Result<(), Problem> {
        for (path, url) in self.urls(endpoint) {
            if let Some(message) = hosts::why_not_ours(&url) {
                return Err(Problem { path, message });
            }
        }
        for (name, answers) in &self.dns {
            let problem = |message| Problem {
                path: vec!["dns".into(), name.clone()],
                message,
            };
            if !hosts::is_test_name(name) || *name != name.to_lowercase() {
                return Err(problem(format!("{name} is not a test name in lower case")));
            }
            if answers.is_empty() {
                return Err(problem("needs at least one answer".into()));
            }
            for answer in answers.iter().filter(|answer| *answer != "public") {
                let Ok(address @ IpAddr::V4(_)) = answer.parse() else {
                    return Err(problem(format!(
                        "{answer:?} is neither an IPv4 address nor \"public\""
                    )));
                };
                if !hosts::is_held_loopback(address) && !hosts::BAIT_ADDRESSES.contains(&address) {
                    return Err(problem(hosts::unheld_address(address)));
                }
            }
        }
        Ok(())
    }

    fn filled_urls(&self) -> Vec<(Vec<String>, Url)> {
        Placeholders::for_checking(self)
            .and_then(|names| Ok(names.fill_config(self)?.urls(names.url())))
            .unwrap_or_default()
    }

    /// What this server needs that a proxy cannot give, if anything.
    #[doc(hidden)]
    pub fn why_not_behind_a_proxy(&self) -> Option<String> {
        if !self.dns.is_empty() || self.connection.fault == Some(super::ConnectionFault::NoSuchHost)
        {
            return Some("it needs its own DNS".into());
        }
        let mut addresses = self
            .filled_urls()
            .into_iter()
            .filter_map(|(_, url)| hosts::address_of(&url));
        let unheld = addresses.find(|address| !hosts::is_held_loopback(*address))?;
        Some(format!("it needs the address {unheld}"))
    }

    /// Why this server's fault cannot be shown on `http://localhost`, if it cannot.
    #[doc(hidden)]
    pub fn why_not_plain(&self) -> Option<String> {
        if self.connection != super::Connection::default() || !self.dns.is_empty() {
            return Some("its fault lies in DNS, the connection or the certificate".into());
        }
        if self.url_is_the_trap() {
            return Some("its fault is the URL itself".into());
        }
        if self
            .filled_urls()
            .iter()
            .any(|(_, url)| url.scheme() == "http")
        {
            return Some("its fault is a drop from https to http".into());
        }
        // Only what is written with a placeholder moves to localhost.
        let ports = [1, 2];
        let addresses = Addresses {
            plain_ports: Some(ports.into()),
            ..Addresses::default()
        };
        let names = Placeholders::new(self, 0, &addresses).ok()?;
        let is_served = |url: &Url| {
            url.scheme() == "http"
                && url.host_str() == Some("localhost")
                && url.port().is_some_and(|port| ports.contains(&port))
        };
        let urls = names.fill_config(self).ok()?.urls(names.url());
        let (_, other) = urls
            .into_iter()
            .find(|(path, url)| !is_only_a_name(path) && !is_served(url))?;
        Some(match other.host_str() {
            Some("localhost") => "it needs https on localhost".into(),
            host => format!("it needs another host, {}", host.unwrap_or_default()),
        })
    }
}

/// Whether the URL at this place is compared or replaced, and never visited.
fn is_only_a_name(path: &[String]) -> bool {
    let path: Vec<_> = path.iter().map(String::as_str).collect();
    matches!(
        path[..],
        ["url"]
            | ["auth", "resource_metadata", "resource", ..]
            | ["auth", "issuer", "set", "issuer"]
    )
}
