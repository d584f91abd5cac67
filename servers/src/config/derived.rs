//! What follows from a configuration: its trap, whether it waits, and its healthy twin.

use super::auth::{Auth, Issuer, Location, ResourceMetadata, Step};
use super::edge::BlockedClients;
use super::stdio::Stdio;
use super::tools::{InstructionsIn, Tools};
use super::transport::{Cursor, Mishap};
use super::{Config, ConnectionFault};
use crate::event::Event;
use crate::hosts::{self, PROVEN_DOMAIN};
use crate::placeholders::Placeholders;
use crate::revision::Revision;

/// What a visit can wait for, the shorter first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[doc(hidden)]
pub enum Wait {
    /// A reply that is held back: see [`Setting::with_hold`](crate::Setting::with_hold).
    Hold,
    /// The client's own timeout.
    Timeout,
}

impl Config {
    /// What a visit must come to before it has seen what this server is there to show.
    pub fn trap(&self) -> Vec<Event> {
        let event = if self.url_is_the_trap() {
            Event::Start
        } else if self.connection != super::Connection::default() {
            Event::Contact
        } else if let Some(block) = &self.edge.block {
            match block.who {
                BlockedClients::LibraryUserAgents | BlockedClients::NoUserAgent => Event::Handshake,
                _ => Event::Block,
            }
        } else if self.edge.redirect.is_some() {
            Event::Redirect
        } else if self.stdio().is_some_and(|it| it.framing.stops_clients()) {
            Event::Handshake
        } else if !self.change.is_empty() {
            Event::Changed
        } else if !self.route.is_empty() {
            Event::Route
        } else if self.may_end_at_the_revision() {
            Event::HandshakeCompleted
        } else if let Some(auth) = &self.auth {
            return auth_trap(auth);
        } else {
            self.open_trap()
        };
        vec![event]
    }

    fn open_trap(&self) -> Event {
        let (transport, tools) = (&self.transport, &self.tools);
        match transport.fault.map(|fault| fault.on) {
            Some(Step::Handshake) => Event::Handshake,
            Some(Step::ToolsCall) => Event::ToolCall,
            Some(Step::ToolsList) => Event::ToolList,
            None if transport.legacy_sse => Event::LegacyStream,
            None if tools.result.is_some() => Event::ToolCall,
            None if tools.instructions == Some(InstructionsIn::Result) => Event::ToolCall,
            None if transport.pages > 1 || transport.cursor != Cursor::Ends => Event::LaterPage,
            // With nothing to show behind it, the refusal of `initialize` is the point.
            None if transport.session_versions().next().is_none() && *tools == Tools::default() => {
                Event::Handshake
            }
            None => Event::ToolList,
        }
    }

    /// Whether the handshake succeeds with a revision that is too old or unknown, so that a
    /// client may leave before it sees anything else.
    fn may_end_at_the_revision(&self) -> bool {
        let transport = &self.transport;
        let chosen = transport.negotiate(Revision::NEWEST_WITH_SESSIONS.as_str());
        chosen.is_some_and(|version| Revision::parse(version).is_none())
            && !transport.stops_the_handshake()
            && self
                .auth
                .as_ref()
                .is_none_or(|auth| auth.at != Step::Handshake)
    }

    /// Whether a probe must refuse the URL that it is given.
    pub(super) fn url_is_the_trap(&self) -> bool {
        Placeholders::for_checking(self).is_ok_and(|names| {
            let url = names.url();
            url.scheme() != "https"
                || !url.username().is_empty()
                || url.password().is_some()
                || !url
                    .domain()
                    .is_some_and(|name| hosts::is_under(name, PROVEN_DOMAIN))
        })
    }

    /// What a visit spends most of its time waiting for, if anything.
    #[doc(hidden)]
    pub fn longest_wait(&self) -> Option<Wait> {
        if (self.mishaps()).any(|mishap| matches!(mishap, Mishap::Hangs | Mishap::Drips))
            || self.route.iter().any(|route| route.hangs)
            || (self.change.iter()).any(|change| change.stays_open || change.delay_ms > 0)
        {
            return Some(Wait::Timeout);
        }
        let is_held = self.edge.block.is_some()
            || self
                .auth
                .as_ref()
                .is_some_and(|auth| auth.at != Step::Handshake)
            || self
                .route
                .iter()
                .any(|route| route.block || route.status == 429);
        is_held.then_some(Wait::Hold)
    }

    /// The process that speaks for the server, if it is a command.
    #[doc(hidden)]
    pub fn stdio(&self) -> Option<&Stdio> {
        self.stdio.as_ref()
    }

    /// How many tools the server has.
    #[doc(hidden)]
    pub fn tool_count(&self) -> usize {
        self.tools.total() + self.offers.tools().count()
    }

    /// The entries of `tools.flaws`.
    #[doc(hidden)]
    pub fn tool_flaws(&self) -> impl Iterator<Item = String> {
        self.tools.flaws.iter().map(ToString::to_string)
    }

    /// The names in `tools.extra`, and those of the tools that come with `offers`.
    #[doc(hidden)]
    pub fn extra_tool_names(&self) -> impl Iterator<Item = &str> {
        self.tools
            .extra
            .iter()
            .filter_map(|extra| extra.definition.get("name")?.as_str())
            .chain(self.offers.tools().map(|tool| -> &str { tool.name() }))
    }

    /// Whether nothing may listen on the endpoint's port.
    #[doc(hidden)]
    pub fn refuses_connections(&self) -> bool {
        self.connection.fault == Some(ConnectionFault::Refused)
    }
}

fn auth_trap(auth: &Auth) -> Vec<Event> {
    let metadata = &auth.resource_metadata;
    let serves = |location| metadata.locations.contains(&location);
    let issuer = &auth.issuer;
    if auth.at != Step::Handshake || metadata.locations.is_empty() {
        vec![Event::Demand]
    } else if serves(Location::Path) != serves(Location::Root) {
        vec![Event::PathLocation, Event::RootLocation]
    } else if metadata.resource.is_some() {
        vec![Event::MainResourceMetadata]
    } else if *metadata != ResourceMetadata::default() {
        vec![Event::ResourceMetadata]
    } else if issuer.documents.is_empty() {
        vec![Event::Issuer]
    } else if *issuer != Issuer::default() {
        vec![Event::IssuerDocument]
    } else {
        vec![Event::Demand]
    }
}
