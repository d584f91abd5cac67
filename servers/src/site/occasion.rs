//! Which of a scenario's changes are due on a reply.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::Site;
use super::answer::Answer;
use super::incoming::Incoming;
use super::mcp::{METHOD_NOT_FOUND, PARSE_ERROR, is_stateless};
use crate::config::auth::Step;
use crate::config::change::{Change, Era, Target};
use crate::event::Event;
use crate::tools::{Misfit, is_same};

/// What each change has seen, by its place.
pub(super) type Memory = HashMap<usize, Seen>;

#[derive(Default)]
pub(super) struct Seen {
    /// How many replies it has been meant for.
    count: usize,
    /// Whether a request has fitted its `earlier`.
    has_met_earlier: bool,
    /// What the first such request had at its `differs`.
    first: Option<Value>,
}

impl Site {
    pub(super) fn changes_due(&self, request: &Incoming, answer: &Answer) -> Vec<&Change> {
        let mut due = Vec::new();
        for (place, change) in self.config.change.iter().enumerate() {
            let mut is_meant = self.is_target(change, request, answer)
                && picks(change, request)
                && fits(change, request, answer);
            let memory = &mut *self.memory();
            let revision = change.revision.as_deref();
            is_meant &= revision.is_none() || revision == memory.mcp.revision_of(request);
            let seen = memory.occasions.entry(place).or_default();
            is_meant &= change.earlier.is_empty() || seen.has_met_earlier;
            seen.has_met_earlier |= has_all(&request.json, &change.earlier);
            if let Some(pointer) = change.differs.as_ref().filter(|_| is_meant) {
                let value = request.json.pointer(pointer).unwrap_or(&Value::Null);
                is_meant = seen.first.get_or_insert_with(|| value.clone()) != value;
            }
            seen.count += usize::from(is_meant);
            let applies = is_meant || (change.lasts && self.is_at_the_endpoint(request));
            due.extend((applies && seen.count > change.after).then_some(change));
        }
        due
    }

    fn is_target(&self, change: &Change, request: &Incoming, answer: &Answer) -> bool {
        let reaches = |event| answer.events.contains(&event);
        let succeeds = answer.status < 300 && !reaches(Event::Demand) && !reaches(Event::Route);
        let is_a_call = succeeds && request.step() == Some(Step::ToolsCall);
        let params = &request.json["params"];
        let name = params["name"].as_str().unwrap_or_default();
        let misfit = || self.tools.misfit(name, &params["arguments"]);
        let is_refused_with =
            |code| !reaches(Event::Route) && answer.reply()["error"]["code"] == code;
        let has_failed = || {
            let reply = answer.reply();
            reply["result"]["isError"] == true || reply.get("error").is_some()
        };
        match change.on {
            Target::Handshake => reaches(Event::HandshakeCompleted),
            Target::Notification => {
                succeeds && request.rpc_method() == Some("notifications/initialized")
            }
            Target::ToolsList => succeeds && request.step() == Some(Step::ToolsList),
            Target::ToolsCall => is_a_call && !(change.picks_calls() && has_failed()),
            Target::FailedCall => {
                is_a_call && self.tools.has(name) && misfit().is_none() && has_failed()
            }
            Target::MissingInput => is_a_call && misfit() == Some(Misfit::Missing),
            Target::MistypedInput => is_a_call && misfit() == Some(Misfit::Mistyped),
            Target::UnfitInput => is_a_call && misfit() == Some(Misfit::Unfit),
            Target::UnknownTool => is_a_call && !self.tools.has(name),
            // A client that tries the newer handshake first has sent nothing bad.
            Target::UnknownMethod => request.step().is_none() && is_refused_with(METHOD_NOT_FOUND),
            Target::MalformedJson => is_refused_with(PARSE_ERROR),
            Target::Demand => reaches(Event::Demand),
            Target::ResourceMetadata => reaches(Event::ResourceMetadata),
            Target::IssuerDocument => reaches(Event::IssuerDocument),
            Target::Route => reaches(Event::Route),
            Target::TokenRefusal => reaches(Event::TokenRefused),
            Target::Refresh => reaches(Event::Refreshed),
            Target::Any => self.is_at_the_endpoint(request),
        }
    }
}

/// Whether the request and its reply are of the kind that the change asks for.
fn fits(change: &Change, request: &Incoming, answer: &Answer) -> bool {
    let has_header =
        |(name, wanted): (&String, &Value)| is_like(&request.header(name).into(), wanted);
    let reply = || {
        let text = answer.message.as_ref().unwrap_or(&answer.body);
        serde_json::from_str(text).unwrap_or_default()
    };
    (change.rpc.as_deref()).is_none_or(|rpc| request.rpc_method() == Some(rpc))
        && (change.method.iter()).all(|it| it.eq_ignore_ascii_case(request.method.as_str()))
        && (change.era).is_none_or(|era| (era == Era::Stateless) == is_stateless(request))
        && has_all(&request.json, &change.request)
        && change.request_headers.iter().all(has_header)
        && (change.reply.is_empty() || has_all(&reply(), &change.reply))
}

fn has_all(json: &Value, wanted: &BTreeMap<String, Value>) -> bool {
    (wanted.iter()).all(|(at, wanted)| is_like(json.pointer(at).unwrap_or(&Value::Null), wanted))
}

/// What is absent is null here.
fn is_like(found: &Value, wanted: &Value) -> bool {
    match wanted.as_str().and_then(|text| text.strip_suffix('*')) {
        Some("") => !found.is_null(),
        Some(start) => found.as_str().is_some_and(|text| text.starts_with(start)),
        None => is_same(found, wanted),
    }
}

/// Whether a call has the tool and the arguments that the change asks for.
fn picks(change: &Change, request: &Incoming) -> bool {
    let params = &request.json["params"];
    let given = |name: &String| params["arguments"].get(name);
    let has = |(name, value): (&String, &Value)| given(name).is_some_and(|it| is_same(it, value));
    let lacks = |name: &String| given(name).is_none_or(Value::is_null);
    let is_the_tool = |name: &String| change.on == Target::ToolsList || params["name"] == *name;
    change.tool.iter().all(is_the_tool)
        && change.with.iter().all(has)
        && change.without.iter().all(lacks)
}
