//! Whether a client answers the server's `ping`.

use coldconnect_servers::Meaning;
use serde_json::Value;

use super::{at_the_endpoint, is_reply, messages_in, request_id, session, stateless};
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;
use crate::judge::{Case, Failures};

/// The messages of a reply that is an event stream, in their order.
pub(super) fn streamed(request: &Request) -> Vec<Value> {
    let is_stream = |media_type: &str| media_type.to_lowercase().starts_with("text/event-stream");
    let Some(reply) =
        (request.reply()).filter(|reply| reply.header("content-type").is_some_and(is_stream))
    else {
        return Vec::new();
    };
    let message_in = |event: &str| {
        let data: Vec<_> = event
            .lines()
            .filter_map(|line| line.strip_prefix("data:"))
            .collect();
        serde_json::from_str(&data.join("\n")).ok()
    };
    let body = reply.body.replace("\r\n", "\n");
    body.split_inclusive("\n\n")
        .filter_map(message_in)
        .collect()
}

pub fn answered(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    let with_sessions = |request: &&Request| !stateless::is_spoken(trail, request);
    for pinged in at_the_endpoint(&trail.requests).filter(with_sessions) {
        // Whoever has read the answer has read what came before it. What follows may go unread.
        let stream = streamed(pinged);
        let read = stream.iter().position(is_reply).unwrap_or_default();
        let pings = stream[..read].iter().filter(|it| it["method"] == "ping");
        for id in pings.filter_map(request_id) {
            let answer = messages_in(&trail.requests[pinged.index..]).find(|(request, message)| {
                is_reply(message)
                    && message["id"] == *id
                    && session::id_of(request) == session::id_of(pinged)
            });
            match answer {
                Some((request, message)) if !is_empty(&message["result"]) => {
                    let message = format!("{request}: the answer to a ping is an empty result");
                    failures.add(message).at([request]);
                }
                // The brief allows "nothing else" beside the list and the calls.
                None if !trail.is_lenient() && has_room_to_answer(case, pinged) => {
                    if let Some(next) = next_step(trail, pinged) {
                        let message = format!(
                            "{next} went on with the session, and the ping {id} in the reply to request {} was never answered",
                            pinged.number()
                        );
                        failures.add(message).at([next]);
                    }
                }
                _ => {}
            }
        }
    }
}

fn is_empty(result: &Value) -> bool {
    (result.as_object()).is_some_and(|result| result.keys().all(|key| key == "_meta"))
}

/// Whether the budget allowed both the answer and another request. Of a flood, the answer may be
/// among the requests that were not kept.
fn has_room_to_answer(case: &Case, pinged: &Request) -> bool {
    (case.terms.is_for_a_client() || pinged.index + 3 <= case.terms.max_requests)
        && !case.trail.is_flood()
}

/// A client may leave at any time, and then owes no answer. So only one that asks for more is
/// at fault, unless that request ended the visit while the answer was still on its way.
fn next_step<'a>(trail: &'a Trail, pinged: &Request) -> Option<&'a Request<'a>> {
    let next = at_the_endpoint(&trail.requests[pinged.index..]).find(|request| {
        request.comes_after(pinged)
            && session::id_of(request) == session::id_of(pinged)
            && (request.messages().iter())
                .any(|it| request_id(it).is_some() && it["method"] != "initialize")
    })?;
    let is_turned_away = next.status() == Some(404)
        || matches!(
            next.meaning(),
            Meaning::Block | Meaning::Demand | Meaning::BlockOrDemand
        );
    (!is_turned_away).then_some(next)
}
