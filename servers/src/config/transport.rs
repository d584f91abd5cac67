use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::auth::Step;
use super::check::{Checked, require};
use super::tools::Tools;
use crate::revision::Revision;

/// How the server speaks MCP.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Transport {
    /// The revisions that it speaks, oldest first.
    pub versions: Vec<String>,
    pub replies: Framing,
    pub sessions: Sessions,
    /// How many copies of the server take requests in turn. Each knows only its own sessions.
    pub replicas: u64,
    pub initialized: Initialized,
    /// Speaks only the HTTP+SSE transport of 2024-11-05.
    pub legacy_sse: bool,
    /// How many pages the tool list takes.
    pub pages: usize,
    pub cursor: Cursor,
    pub fault: Option<ReplyFault>,
}

impl Default for Transport {
    fn default() -> Self {
        Self {
            versions: [
                Revision::V2025_03_26,
                Revision::V2025_06_18,
                Revision::V2025_11_25,
            ]
            .map(|revision| revision.to_string())
            .into(),
            replies: Framing::Json,
            sessions: Sessions::Kept,
            replicas: 1,
            initialized: Initialized::Optional,
            legacy_sse: false,
            pages: 1,
            cursor: Cursor::Ends,
            fault: None,
        }
    }
}

impl Transport {
    /// The entries of `versions` that open with `initialize`, oldest first. So does one that the
    /// suite does not know, as that is how a client comes to see it.
    pub fn session_versions(&self) -> impl DoubleEndedIterator<Item = &str> {
        let versions = self.versions.iter().map(String::as_str);
        versions.filter(|version| !is_stateless(version))
    }

    /// The entries of `versions` that open with `server/discover`.
    pub fn stateless_versions(&self) -> impl Iterator<Item = &str> {
        let versions = self.versions.iter().map(String::as_str);
        versions.filter(|version| is_stateless(version))
    }

    /// The version that answers an `initialize` for `asked`. None if that is refused.
    pub fn negotiate(&self, asked: &str) -> Option<&str> {
        let same = self.session_versions().find(|version| *version == asked);
        same.or(self.session_versions().next_back())
    }

    pub(super) fn stops_the_handshake(&self) -> bool {
        self.legacy_sse || self.fault.is_some_and(|fault| fault.on == Step::Handshake)
    }

    pub(super) fn has_fault(&self) -> bool {
        self.fault.is_some() || self.legacy_sse || self.cursor != Cursor::Ends
    }

    pub(super) fn check(&self, tools: &Tools) -> Checked {
        require(
            !self.versions.is_empty(),
            "transport.versions",
            "needs at least one revision",
        )?;
        require(self.replicas > 0, "transport.replicas", "at least 1")?;
        let listed = tools.total();
        require(
            (1..=listed.max(1)).contains(&self.pages),
            "transport.pages",
            format!("must be from 1 to the number of tools, {listed}"),
        )?;
        require(
            self.cursor != Cursor::Loops || self.pages > 1,
            "transport.cursor",
            "a loop needs transport.pages of 2 or more",
        )?;
        require(
            !self.legacy_sse || self.fault.is_none(),
            "transport.fault",
            "contradicts transport.legacy_sse, which stops every visit before this is seen",
        )?;
        require(
            tools.result.is_none() || self.fault.is_none(),
            "tools.result",
            "contradicts transport.fault: no call would get this result",
        )
    }
}

pub(crate) fn is_stateless(version: &str) -> bool {
    Revision::parse(version).is_some_and(Revision::is_stateless)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Framing {
    Json,
    Sse,
    /// An event with an id and empty data comes first.
    SsePriming,
    /// Lines end in CRLF.
    SseCrlf,
    /// The event arrives in small pieces, cut anywhere.
    SseSplit,
    /// A comment and a notification come first.
    SseInterleaved,
    /// A `ping` request comes before each page of the tool list, in the revisions that have one.
    SsePing,
    /// The stream stays open after the reply.
    SseStaysOpen,
    /// After the handshake, each stream closes after its priming event, for the client to resume.
    SsePolling,
    /// A `ping` request comes before the result of each call that succeeds, which waits for the pong.
    SseAwaitsPong,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sessions {
    Kept,
    None,
    /// Hands out a session id, and answers 404 when tools are asked for under it.
    Refused,
}

/// What becomes of `notifications/initialized`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Initialized {
    Optional,
    /// Requests before it are refused.
    Required,
    /// It is answered with 200, not 202.
    #[serde(rename = "answered-200")]
    Answered200,
}

/// What the tool list's last page points to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cursor {
    Ends,
    /// The second page again.
    Loops,
    /// Always one more page.
    Endless,
}

/// The reply to one step goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReplyFault {
    pub on: Step,
    pub does: Mishap,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Mishap {
    /// No reply.
    Hangs,
    /// Headers, then a space now and then.
    Drips,
    /// An event stream that ends without an event.
    ClosesEmpty,
    InvalidJson,
    WrongId,
    /// JSON that never ends, as fast as it is read.
    EndlessBody,
    /// JSON-RPC error -32603.
    RpcError,
    /// An event that never ends, as fast as it is read.
    EndlessEvent,
    /// 400, and JSON-RPC error -32020.
    HeaderMismatch,
    /// The connection is closed, or its stream is reset, with no reply.
    Drops,
}
