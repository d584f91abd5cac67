//! The healthy twin of a configuration.

mod schema;
mod tool;

use super::Config;
use super::auth::Auth;
use super::client::Client;
use super::edge::Edge;
use super::tools::{Kind, Tools};
use super::transport::{Framing, Initialized, Sessions, Transport, is_stateless};
use crate::revision::Revision;

/// A longer list is lawful, but more than a first visit reads.
const MOST_PAGES: usize = 3;

impl Config {
    /// The same server with every fault mended. What the specification allows is kept, and so is
    /// every tool. The words of a tool in `tools.extra` stay as they are.
    pub fn mended(&self) -> Config {
        Config {
            url: (self.url.as_ref().filter(|_| !self.url_is_the_trap()))
                .map(|url| url.replacen(":8443", "", 1)),
            edge: Edge {
                cdn: self.edge.cdn,
                gzip: self.edge.gzip,
                ..Edge::default()
            },
            auth: self.auth.as_ref().map(|_| Auth::default()),
            client: self
                .client
                .as_ref()
                .filter(|_| self.is_for_a_tester())
                .map(|client| Client {
                    needs_key: client.needs_key,
                    ..Client::default()
                }),
            transport: self.transport.mended(),
            tools: self.tools.mended(),
            offers: self.offers.mended(),
            ..Config::default()
        }
    }
}

impl Transport {
    fn mended(&self) -> Self {
        let healthy = Self::default();
        let mut versions = self.versions.clone();
        versions.retain(|version| Revision::parse(version).is_some());
        if versions.iter().all(|version| is_stateless(version)) {
            versions.splice(0..0, healthy.versions.iter().cloned());
        }
        Self {
            versions,
            replies: match self.replies {
                Framing::SseStaysOpen => Framing::Sse,
                lawful => lawful,
            },
            sessions: match self.sessions {
                Sessions::Refused => Sessions::Kept,
                lawful => lawful,
            },
            initialized: match self.initialized {
                Initialized::Answered200 => Initialized::Optional,
                lawful => lawful,
            },
            pages: self.pages.min(MOST_PAGES),
            ..healthy
        }
    }
}

impl Tools {
    fn mended(&self) -> Self {
        let healthy = Self::default();
        let has_one_to_try = (self.count > 0
            && matches!(self.kind, Kind::Mixed | Kind::ReadOnly | Kind::Varied))
            || self.flaws.iter().any(|flaw| !flaw.is_of_a_writing_tool())
            || self.extra.iter().any(|extra| extra.safe);
        // Other stock tools would draw other names, for themselves and for the flawed ones.
        let (count, kind) = match has_one_to_try && self.kind != Kind::CostMoney {
            true => (self.count, self.kind),
            false => (self.count.max(healthy.count), healthy.kind),
        };
        Self {
            count,
            kind,
            flaws: self.flaws.clone(),
            are_flaws_mended: !self.flaws.is_empty(),
            extra: tool::mended(&self.extra, self.are_for_a_tester),
            validator: self.validator,
            lists: (self.lists.iter())
                .map(|(name, items)| (name.clone(), tool::without_secrets(items)))
                .collect(),
            are_for_a_tester: self.are_for_a_tester,
            ..healthy
        }
    }
}
