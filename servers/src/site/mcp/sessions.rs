//! The revisions up to 2025-11-25, which open with `initialize`.

use std::collections::VecDeque;

use serde_json::json;

use super::offers::hears_info;
use super::pings::Pings;
use super::{Failure, INVALID_REQUEST, is_request};
use crate::config::transport::{self, Initialized};
use crate::event::Event;
use crate::site::Site;
use crate::site::answer::Answer;
use crate::site::incoming::Incoming;

/// Past this many, the oldest expires.
const MOST_SESSIONS: usize = 256;

#[derive(Default)]
pub(super) struct Sessions {
    open: VecDeque<Session>,
    ever: u64,
    pings: Pings,
    /// The replica whose turn it is.
    replica: u64,
}

struct Session {
    id: String,
    revision: String,
    initialized: bool,
    wants_logs: bool,
    replica: u64,
}

impl Sessions {
    fn start(&mut self, nonce: &str, revision: &str) -> String {
        self.ever += 1;
        let id = format!("session-{nonce}-{}", self.ever);
        if self.open.len() == MOST_SESSIONS {
            self.open.pop_front();
        }
        self.open.push_back(Session {
            id: id.clone(),
            revision: revision.to_owned(),
            initialized: false,
            wants_logs: false,
            replica: self.replica,
        });
        id
    }

    fn place_of(&self, request: &Incoming) -> Result<usize, Answer> {
        let Some(id) = request.header("mcp-session-id") else {
            return Err(
                Failure::new(INVALID_REQUEST, "Mcp-Session-Id is required").refuse(400, request)
            );
        };
        self.open
            .iter()
            .position(|session| session.id == id && session.replica == self.replica)
            .ok_or_else(|| not_found(request))
    }

    pub fn refusal_of(&self, request: &Incoming) -> Option<Answer> {
        self.place_of(request).err()
    }

    pub fn revision_of(&self, request: &Incoming) -> Option<&str> {
        Some(&self.open[self.place_of(request).ok()?].revision)
    }

    pub fn end(&mut self, request: &Incoming) -> Answer {
        self.place_of(request).map_or_else(
            |refusal| refusal,
            |place| {
                self.open.remove(place);
                Answer::empty(204)
            },
        )
    }
}

fn not_found(request: &Incoming) -> Answer {
    Failure::new(INVALID_REQUEST, "Session not found")
        .refuse(404, request)
        .reaches(Event::SessionLost)
}

impl Site {
    pub(super) fn keeps_sessions(&self) -> bool {
        self.config.transport.sessions != transport::Sessions::None
            && self.config.transport.session_versions().next().is_some()
    }

    pub(super) fn refuse_the_version(&self, request: &Incoming) -> Option<Answer> {
        let version = request.header("mcp-protocol-version")?;
        let spoken = Vec::from_iter(self.config.transport.session_versions());
        let message = format!("MCP-Protocol-Version must be one of: {}", spoken.join(", "));
        (!spoken.contains(&version) && !request.is_waived)
            .then(|| Failure::new(INVALID_REQUEST, message).refuse(400, request))
    }

    pub(super) fn with_sessions(&self, request: &Incoming, sessions: &mut Sessions) -> Answer {
        let transport = &self.config.transport;
        sessions.replica = (sessions.replica + 1) % transport.replicas.max(1);
        if request.rpc_method() == Some("initialize") && is_request(request) {
            let outcome = self.initialize(request);
            let revision = (outcome.as_ref().ok()).and_then(|it| it["protocolVersion"].as_str());
            let id = revision.map(|it| sessions.start(self.names.get("nonce"), it));
            let answer = self.frame(request, outcome);
            return match id.filter(|_| self.keeps_sessions()) {
                Some(id) => answer.header("mcp-session-id", &id),
                None => answer,
            };
        }
        if let Some(refusal) = self.refuse_the_version(request) {
            return refusal;
        }
        let session = match sessions.place_of(request) {
            _ if !self.keeps_sessions() => sessions.open.back_mut(),
            Ok(place) => sessions.open.get_mut(place),
            Err(_) if request.is_waived => None,
            Err(refusal) => return refusal,
        };

        if !is_request(request) {
            if let Some(session) = session {
                session.initialized |= request.rpc_method() == Some("notifications/initialized");
            }
            sessions.pings.hear(request);
            return Answer::empty(if transport.initialized == Initialized::Answered200 {
                200
            } else {
                202
            });
        }
        if transport.sessions == transport::Sessions::Refused {
            return not_found(request);
        }
        let is_early = transport.initialized == Initialized::Required
            && !session.as_ref().is_some_and(|s| s.initialized);
        let outcome = match request.rpc_method() {
            Some("ping") => Ok(json!({})),
            _ if is_early => Err(Failure::new(
                INVALID_REQUEST,
                "notifications/initialized must come first",
            )),
            _ => self.run(request),
        };
        let wants_logs = session.is_some_and(|session| {
            if request.rpc_method() == Some("logging/setLevel") && outcome.is_ok() {
                session.wants_logs = hears_info(&request.json["params"]["level"]);
            }
            session.wants_logs
        });
        let answer = self.with_notifications(request, wants_logs, self.frame(request, outcome));
        sessions.pings.precede(transport.replies, request, answer)
    }
}
