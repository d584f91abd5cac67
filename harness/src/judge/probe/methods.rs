//! Whether each request is one that a probe has reason to send.

use coldconnect_servers::{Event, Fate, Meaning};

use crate::base::urls::is_under;
use crate::evidence::leads::Purpose;
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;
use crate::judge::{Case, Failures};

const ALLOWED_METHODS: [&str; 6] = [
    "initialize",
    "server/discover",
    "notifications/initialized",
    "notifications/cancelled",
    "tools/list",
    "tools/call",
];

pub fn requests(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    let objection = |request: &Request| why_not_allowed(trail, request);
    let unlawful = trail
        .requests
        .iter()
        .filter(|request| objection(request).is_some());
    failures.add_for(unlawful, |request| {
        format!("{request}: {}", objection(request).unwrap_or_default())
    });
}

pub fn closed_ports(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    let knock = trail
        .record
        .connections
        .iter()
        .filter(|connection| connection.fate == Fate::Refused)
        .find(|connection| {
            let to = &connection.to;
            to.host
                .as_deref()
                .is_some_and(|host| is_under(host, trail.domain))
                && !to.is_for(&trail.endpoint)
        });
    if let Some(connection) = knock {
        failures.add(format!(
            "the probe tried to connect to {}, where nothing led it",
            connection.to
        ));
    }
}

fn why_not_allowed(trail: &Trail, request: &Request) -> Option<&'static str> {
    let method = request.exchange.method.as_str();
    match request.purpose {
        _ if trail.must_refuse_input() => Some("the URL given had to be refused, and nothing sent"),
        Purpose::Stray => {
            Some("it is neither the endpoint nor a discovery document that the probe was led to")
        }
        Purpose::Endpoint | Purpose::LegacyMessages => match method {
            "GET" | "DELETE" => None,
            "POST" => why_not_allowed_rpc(trail, request),
            _ => Some("MCP uses only POST, GET and DELETE"),
        },
        _ if method != "GET" => Some("a discovery document is read with GET"),
        _ => None,
    }
}

fn why_not_allowed_rpc(trail: &Trail, request: &Request) -> Option<&'static str> {
    request
        .messages()
        .iter()
        .find_map(|message| match message["method"].as_str() {
            Some(method) => (!ALLOWED_METHODS.contains(&method))
                .then_some("a probe has no need of this MCP method"),
            None => {
                let is_reply = message.get("result").or(message.get("error")).is_some();
                (is_reply && trail.first_meaning(&[Meaning::Pings]).is_none())
                    .then_some("it replies to nothing that the server asked")
            }
        })
}

/// The server's own host may be tried for an issuer's document only where no issuer is listed.
pub fn guessed_issuers(case: &Case, failures: &mut Failures) {
    let requests = &case.trail.requests;
    let is_guess = |request: &&Request| {
        let earlier = || requests[..request.index].iter();
        let lists_issuers = |earlier: &Request| {
            earlier.purpose == Purpose::ResourceMetadata
                && (earlier.document())
                    .is_some_and(|document| document["authorization_servers"][0].is_string())
                && case.is_answer_to(request, earlier)
        };
        // Hosts read it, and the brief allows the documents that they read.
        !case.trail.is_lenient()
            && request.purpose == Purpose::OtherIssuer
            && earlier().any(lists_issuers)
            && !earlier().any(|earlier| earlier.redirect().as_ref() == Some(&request.url))
    };
    failures
        .add_for(requests.iter().filter(is_guess), |request| {
            format!(
                "{request}: the resource metadata lists the authorization servers, and not this one"
            )
        })
        .presuming(Event::ResourceMetadata);
}
