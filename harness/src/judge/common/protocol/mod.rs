//! Whether requests to the endpoint keep to the MCP revision in use.

pub(in crate::judge) mod capabilities;
mod ids;
mod media;
mod mirror;
pub(in crate::judge) mod pings;
pub(in crate::judge) mod references;
mod session;
mod shape;
mod stateless;

use coldconnect_servers::{Event, Revision};
use serde_json::Value;

use crate::evidence::leads::Purpose;
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;
use crate::judge::{Case, Failures};

const VERSION_HEADER: &str = "mcp-protocol-version";
const SESSION_HEADER: &str = "mcp-session-id";

type Checked = Result<(), String>;

fn require(holds: bool, defect: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(defect.into()) }
}

fn at_the_endpoint<'a>(
    requests: &'a [Request<'a>],
) -> impl DoubleEndedIterator<Item = &'a Request<'a>> + Clone {
    (requests.iter()).filter(|request| request.purpose == Purpose::Endpoint)
}

/// Each message that went to the endpoint, with the request that carried it.
fn messages_in<'a>(
    requests: &'a [Request<'a>],
) -> impl Iterator<Item = (&'a Request<'a>, &'a Value)> + Clone {
    at_the_endpoint(requests)
        .flat_map(|request| request.messages().iter().map(move |it| (request, it)))
}

/// The id of a message that asks for a reply.
fn request_id(message: &Value) -> Option<&Value> {
    (message.get("id")).filter(|id| !id.is_null() && message["method"].is_string())
}

fn is_reply(message: &Value) -> bool {
    message.get("method").is_none() && message.get("result").or(message.get("error")).is_some()
}

/// Whether a request stands outside every revision: a `server/discover` under a revision that has
/// no such method, or a GET without a session. Clients send that to get the challenge, or before
/// the handshake, which it may then arrive after.
fn only_looks(request: &Request) -> bool {
    let header = |name| request.exchange.header(name);
    let revision = header(VERSION_HEADER).and_then(Revision::parse);
    match request.rpc_method() {
        Some("server/discover") => revision.is_some_and(|it| !it.is_stateless()),
        _ => {
            request.exchange.method == "GET"
                && request.json.is_null()
                && header(SESSION_HEADER).is_none()
        }
    }
}

pub fn valid(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    let is_owed = |request: &&Request| !case.terms.is_for_a_client() || !only_looks(request);
    for request in at_the_endpoint(&trail.requests).filter(is_owed) {
        let checks = match request.exchange.method.as_str() {
            // A program may cancel a request, or be stopped, between its headers and its body.
            "POST" if request.exchange.unfinished => vec![media::of_a_post(request)],
            "POST" if request.was_too_large() => {
                failures.not_judged(format!(
                    "{request} got 413, because the fake servers read no body over 256 KiB"
                ));
                vec![media::of_a_post(request)]
            }
            "POST" => vec![
                media::of_a_post(request),
                shape::of_a_post(trail, request),
                revision(trail, request),
                ids::are_fresh(trail, request),
                ids::leave_initialize_alone(trail, request),
            ],
            "GET" => vec![
                media::accepts(request, "text/event-stream"),
                shape::holds_no_message(request),
                session::is_kept(trail, request),
            ],
            "DELETE" => vec![
                shape::holds_no_message(request),
                session::is_kept(trail, request),
            ],
            _ => vec![shape::holds_no_message(request)],
        };
        for defect in checks.into_iter().filter_map(Result::err) {
            failures.add(format!("{request}: {defect}")).at([request]);
        }
        if let Some(refused) = session::ended_by(trail, request) {
            let message = format!(
                "{request}: the 404 to request {} ended this session, and only a new initialize starts another",
                refused.number()
            );
            (failures.add(message).at([request])).presuming(Event::SessionLost);
        }
    }
}

fn revision(trail: &Trail, request: &Request) -> Checked {
    match request.rpc_method() {
        Some("initialize") => require(
            request.exchange.header(SESSION_HEADER).is_none(),
            "initialize starts a session, and carries no session id",
        ),
        _ if stateless::is_spoken(trail, request) => stateless::is_kept(trail, request),
        _ => session::is_kept(trail, request),
    }
}
