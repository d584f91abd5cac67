//! Fetches a discovery document, and keeps "it is not there" apart from "the probe could not tell".

use serde_json::Value;

use crate::net::{Failure, Gate, Link, NoReply, Reach, Request, StreamUntil};

#[derive(Clone)]
pub enum Document {
    Found(Metadata),
    /// A client would get no JSON object here.
    Absent,
    /// Refused, blocked, timed out or beyond the budget. No finding may rest on it.
    Unknown,
}

#[derive(Clone)]
pub struct Metadata {
    /// Where it was read, after any redirect.
    pub url: String,
    /// Always an object.
    pub fields: Value,
}

impl Document {
    pub async fn fetch(gate: &mut Gate, link: &Link, reach: Reach<'_>) -> Self {
        let request = Request::get("application/json", StreamUntil::Headers);
        let mut link = link.clone();
        let failure = match gate.follow(&request, &mut link, reach).await {
            Ok(reply) if reply.status != 200 => return Self::Absent,
            Ok(reply) => match (reply.failure, reply.json) {
                (Some(failure), _) => failure,
                (None, Some(fields @ Value::Object(_))) => {
                    return Self::Found(Metadata {
                        url: link.url.into(),
                        fields,
                    });
                }
                (None, _) => return Self::Absent,
            },
            Err(NoReply::Failed(failure)) => failure,
            Err(NoReply::BadRedirect) => return Self::Absent,
            Err(_) => return Self::Unknown,
        };
        if failure.is_abandoned() || matches!(failure, Failure::Tls(_)) {
            let note = format!("On reading this document, {failure}.");
            gate.journal
                .find(failure.code(), note, &[link.url.as_str()]);
        }
        if failure.is_abandoned() {
            Self::Unknown
        } else {
            Self::Absent
        }
    }

    /// The first that was found. Absent only if both are.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (found @ Self::Found(_), _) | (_, found @ Self::Found(_)) => found,
            (Self::Absent, Self::Absent) => Self::Absent,
            _ => Self::Unknown,
        }
    }
}
