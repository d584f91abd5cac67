//! Finds a revision that both sides speak, or says what answers in an MCP server's place.

use coldconnect_golden::Initialize;
use serde_json::{Value, json};

use super::answer::Stopped;
use super::{Session, client_info};
use crate::model::http::obstacle::Obstacle;
use crate::model::http::reply::{Reply, StreamUntil};
use crate::model::http::request::Request;
use crate::model::http::scope::Reach;
use crate::model::request_error::RequestError;
use crate::model::revision::Revision;
use crate::model::rpc::{
    HEADER_MISMATCH, METHOD_NOT_FOUND, MISSING_CAPABILITY, UNSUPPORTED_PROTOCOL_VERSION,
};
use crate::model::secrets::masked_name;
use crate::model::seen::SessionEvent;
use crate::model::shapes;
use crate::model::text::clipped;

/// The errors that only revision 2026-07-28 has, and the one for a method that it has not.
const OF_THE_STATELESS: [i64; 4] = [
    HEADER_MISMATCH,
    MISSING_CAPABILITY,
    UNSUPPORTED_PROTOCOL_VERSION,
    METHOD_NOT_FOUND,
];
const MAX_FACT_CHARS: usize = 1_000;

/// Leaves `facts` unset when nothing was attempted.
pub async fn handshake(
    session: &mut Session<'_>,
    facts: &mut Option<Initialize>,
) -> Result<(), Stopped> {
    let answer = negotiate(session).await;
    let attempts = &session.transport.log.requests;
    if attempts.is_empty() {
        return Err(Stopped::Failed);
    }
    let status = attempts.iter().rev().find_map(|attempt| attempt.status);
    let facts = facts.insert(Initialize {
        status,
        ..Initialize::default()
    });
    match answer {
        Ok(result) => {
            session.instructions = result["instructions"].as_str().unwrap_or_default().into();
            session.greeted_at = session.transport.log.latest().unwrap_or_default();
            adopt(session, &result, facts)?;
            match session.wanted.zip(session.revision).filter(|(a, b)| a != b) {
                Some((wanted, chosen)) => {
                    (session.transport.log).see(SessionEvent::RevisionDeclined { wanted, chosen });
                    Err(Stopped::Failed)
                }
                None => Ok(()),
            }
        }
        Err(error) => {
            let is_legacy = match &error {
                RequestError::Rejected(reply) => is_legacy_sse(session, reply).await,
                _ => false,
            };
            let (stopped, has_a_path) = (error.clone().into(), session.endpoint.url.path() != "/");
            (session.transport.log).see(SessionEvent::HandshakeFailed {
                error,
                is_legacy,
                has_a_path,
            });
            Err(stopped)
        }
    }
}

async fn negotiate(session: &mut Session<'_>) -> Result<Value, RequestError> {
    match session.wanted {
        Some(Revision::STATELESS) => return discover(session).await,
        Some(wanted) => return initialize(session, wanted).await,
        None => {}
    }
    let first = initialize(session, Revision::PREFERRED).await;
    let Err(RequestError::Rejected(refusal)) = &first else {
        return first;
    };
    // A gateway may refuse what lacks the headers of the stateless revision, and need not say why.
    let is_bare =
        refusal.status == 400 && refusal.rpc_error().is_none() && !Obstacle::is_named_by(refusal);
    let guess = is_bare.then_some(Revision::STATELESS);
    match refusal.rpc_error().and_then(revision_to_try).or(guess) {
        Some(Revision::STATELESS) => {
            let second = discover(session).await;
            let has_failed =
                matches!(second, Err(RequestError::Rejected(_))) || is_bare && second.is_err();
            if has_failed && !names_the_stateless(refusal) {
                session.revision = None;
                return first;
            }
            (session.transport.log).see(SessionEvent::InitializeRefused((&**refusal).into()));
            second
        }
        Some(older) => initialize(session, older).await,
        None => first,
    }
}

async fn discover(session: &mut Session<'_>) -> Result<Value, RequestError> {
    session.revision = Some(Revision::STATELESS);
    session.request("server/discover", json!({})).await
}

pub async fn initialize(
    session: &mut Session<'_>,
    revision: Revision,
) -> Result<Value, RequestError> {
    let params = json!({ "protocolVersion": revision.as_str(), "capabilities": {}, "clientInfo": client_info() });
    session.request("initialize", params).await
}

/// The revision to try after the newest `initialize` was refused with this error.
fn revision_to_try(error: &Value) -> Option<Revision> {
    if let Some(supported) = error["data"]["supported"].as_array() {
        let mut others = Revision::ALL
            .into_iter()
            .filter(|revision| *revision != Revision::PREFERRED);
        return others.find(|revision| supported.iter().any(|listed| listed == revision.as_str()));
    }
    let message = error["message"].as_str().unwrap_or_default().to_lowercase();
    let marks = [
        Revision::STATELESS.as_str(),
        "_meta",
        "mcp-method",
        "server/discover",
    ];
    let is_stateless = OF_THE_STATELESS.iter().any(|code| error["code"] == *code)
        || marks.iter().any(|mark| message.contains(mark))
        || error["data"]
            .to_string()
            .contains(Revision::STATELESS.as_str());
    is_stateless.then_some(Revision::STATELESS)
}

fn names_the_stateless(refusal: &Reply) -> bool {
    refusal.text().contains(Revision::STATELESS.as_str())
}

/// Takes the revision and the capabilities from the result of a handshake.
pub fn adopt(session: &mut Session, result: &Value, facts: &mut Initialize) -> Result<(), Stopped> {
    let (version, server) = if session.is_stateless() {
        let listed = result["supportedVersions"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let version = listed
            .iter()
            .find(|&version| version == Revision::STATELESS.as_str())
            .or(listed.first());
        (
            version,
            &result["_meta"]["io.modelcontextprotocol/serverInfo"],
        )
    } else {
        (result.get("protocolVersion"), &result["serverInfo"])
    };
    let version = version.and_then(Value::as_str);
    let fact = |text: Option<&str>| text.map(|text| clipped(&masked_name(text), MAX_FACT_CHARS));
    facts.protocol_version = fact(version);
    facts.server_name = fact(server["name"].as_str());
    facts.server_version = fact(server["version"].as_str());
    session.capabilities = result["capabilities"].clone().into();

    let (shape, method) = match session.is_stateless() {
        true => ("discover-result", "server/discover"),
        false => ("initialize-result", "initialize"),
    };
    let is_the_first = version == Some(Revision::FIRST.as_str()) && session.is_of_a_command();
    let log = &mut session.transport.log;
    let deviations = shapes::deviations(shape, result);
    let is_told = !deviations.is_empty();
    if is_told {
        log.see(SessionEvent::Deviations { method, deviations });
    }
    if version.is_none() && is_told {
        return Err(Stopped::Failed);
    }
    session.revision =
        (version.and_then(Revision::parse)).or(is_the_first.then_some(Revision::FIRST));
    if session.revision.is_none() {
        log.see(SessionEvent::RevisionUnusable(version.map(String::from)));
        return Err(Stopped::Failed);
    }
    Ok(())
}

/// The specification's test for the old transport: a GET, after a POST that was turned down.
async fn is_legacy_sse(session: &mut Session<'_>, refusal: &Reply) -> bool {
    let is_worth_asking = matches!(refusal.status, 400 | 404 | 405)
        && refusal.rpc_error().is_none()
        && session.transport.has_room();
    if !is_worth_asking {
        return false;
    }
    let request = Request::get("text/event-stream", StreamUntil::FirstEvent);
    let reply = session
        .transport
        .send(&request, &session.endpoint, Reach::Endpoint)
        .await;
    reply.is_ok_and(|reply| reply.is_legacy_sse())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(json!({"code": -32022}), Some("2026-07-28"))]
    #[case(json!({"code": -32601, "message": "Use 2026-07-28"}), Some("2026-07-28"))]
    #[case(json!({"code": -32022, "data": {"supported": ["2026-07-28"]}}), Some("2026-07-28"))]
    #[case(json!({"code": -32602, "data": {"supported": ["2025-06-18"]}}), Some("2025-06-18"))]
    #[case(json!({"code": -32022, "data": {"supported": ["2031-01-01"]}}), None)]
    #[case(json!("no"), None)]
    fn a_refusal_may_name_another_revision(#[case] error: Value, #[case] expected: Option<&str>) {
        assert_eq!(revision_to_try(&error).map(Revision::as_str), expected);
    }
}
