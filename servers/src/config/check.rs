//! Finds what is wrong with a configuration before anything is served.

use std::fmt;

use http::{HeaderName, HeaderValue};
use url::Url;

use super::auth::{Auth, Step};
use super::edge::{BlockedClients, BlockedPart};
use super::{Config, Connection};
use crate::placeholders::Placeholders;

/// What is wrong with a configuration, and where.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// The keys and array indexes that lead to the place.
    pub path: Vec<String>,
    pub message: String,
}

impl Problem {
    pub(crate) fn at(dotted_path: &str, message: impl Into<String>) -> Self {
        Self {
            path: dotted_path.split('.').map(String::from).collect(),
            message: message.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.join("."), self.message)
    }
}

impl std::error::Error for Problem {}

pub(super) type Checked = Result<(), Problem>;

pub(super) fn require(holds: bool, path: &str, message: impl Into<String>) -> Checked {
    if holds {
        Ok(())
    } else {
        Err(Problem::at(path, message))
    }
}

impl Config {
    /// Refuses unknown placeholders, values that cannot be served, faults that hide each other,
    /// and bait at an address that the harness does not hold.
    pub fn check(&self) -> Checked {
        let names = Placeholders::for_checking(self)?;
        let config = names.fill_config(self)?;
        self.check_reachable()?;
        config.connection.check()?;
        config.check_client()?;
        config.edge.check(names.url(), config.auth.is_some())?;
        for (index, route) in config.route.iter().enumerate() {
            route.check(index)?;
        }
        for (index, change) in config.change.iter().enumerate() {
            change.check(index, &config)?;
        }
        config.auth.as_ref().map_or(Ok(()), Auth::check)?;
        config.transport.check(&config.tools)?;
        config.tools.check()?;
        config.offers.check(&config)?;
        config.check_bait(names.url())?;
        self.check_bait_port(names.url())
    }

    /// A fault behind one that stops every visit would never be seen.
    fn check_reachable(&self) -> Checked {
        let connection = &self.connection;
        require(
            connection.fault.is_none() || connection.certificate.is_none(),
            "connection.certificate",
            "contradicts connection.fault: no certificate is shown on a connection that fails",
        )?;
        // A client signs in, and so gets past what would stop a probe.
        if self.client.is_some() {
            return Ok(());
        }
        let blocks_all = self.edge.block.as_ref().is_some_and(|block| {
            block.on == BlockedPart::Everything && block.who == BlockedClients::Everyone
        });
        let (transport, tools) = (&self.transport, &self.tools);
        // Each layer: its key, whether it has a fault, and whether that stops every visit.
        let layers = [
            ("url", self.url_is_the_trap(), true),
            ("connection", *connection != Default::default(), true),
            ("edge.block", self.edge.block.is_some(), blocks_all),
            ("edge.redirect", self.edge.redirect.is_some(), false),
            ("route", !self.route.is_empty(), false),
            ("change", !self.change.is_empty(), false),
            (
                "auth",
                self.auth.is_some(),
                self.auth
                    .as_ref()
                    .is_some_and(|auth| auth.at == Step::Handshake),
            ),
            (
                "transport",
                transport.has_fault(),
                transport.stops_the_handshake(),
            ),
            ("tools", tools.has_fault(), false),
        ];
        let mut faulty = layers.iter().filter(|(_, has_fault, _)| *has_fault);
        match (faulty.find(|(.., stops)| *stops), faulty.next()) {
            (Some((front, ..)), Some((behind, ..))) => Err(Problem::at(
                behind,
                format!("contradicts {front}, which stops every visit before this is seen"),
            )),
            _ => Ok(()),
        }
    }
}

impl Connection {
    fn check(&self) -> Checked {
        let Some(host) = &self.certificate_on else {
            return Ok(());
        };
        let path = "connection.certificate_on";
        require(
            self.certificate.is_some(),
            path,
            "needs connection.certificate",
        )?;
        let is_name = crate::hosts::is_test_name(host) && !host.contains([':', '/']);
        let message = format!("{host} is not a test name in lower case");
        require(is_name && *host == host.to_lowercase(), path, message)
    }
}

pub(super) fn check_url(text: &str, path: &str) -> Checked {
    let is_web = Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    require(
        is_web,
        path,
        format!("{text:?} is not an http or https URL"),
    )
}

pub(super) fn check_header(name: &str, value: &str, path: &str) -> Checked {
    require(
        HeaderName::try_from(name).is_ok(),
        path,
        format!("{name:?} is not a header name"),
    )?;
    require(
        value.is_ascii() && HeaderValue::try_from(value).is_ok(),
        path,
        format!("{value:?} cannot be sent in a header: use printable ASCII"),
    )
}
