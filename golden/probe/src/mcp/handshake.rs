//! Finds a revision that both sides speak, or says what answers in an MCP server's place.

use coldconnect_golden::{Code, Initialize};
use serde_json::{Value, json};

use super::answer::{Halt, Trouble};
use super::revision::Revision;
use super::session::{Session, client_info};
use crate::journal::clipped;
use crate::journal::secrets::masked_name;
use crate::net::{NoReply, Reach, Reply, Request, StreamUntil};
use crate::shapes;

const UNSUPPORTED_PROTOCOL_VERSION: i64 = -32022;
/// The errors that only revision 2026-07-28 has, and the one for a method that it has not.
const OF_THE_STATELESS: [i64; 4] = [-32020, -32021, UNSUPPORTED_PROTOCOL_VERSION, -32601];
const MAX_FACT_CHARS: usize = 1_000;

/// Leaves `facts` unset when nothing was attempted.
pub async fn handshake(
    session: &mut Session<'_>,
    facts: &mut Option<Initialize>,
) -> Result<(), Halt> {
    let answer = negotiate(session).await;
    let attempts = &session.gate.journal.requests;
    if attempts.is_empty() {
        return Err(Halt::Failed);
    }
    let status = attempts.iter().rev().find_map(|attempt| attempt.status);
    let facts = facts.insert(Initialize {
        status,
        ..Initialize::default()
    });
    match answer {
        Ok(result) => {
            session.instructions = result["instructions"].as_str().unwrap_or_default().into();
            session.greeted_at = session.gate.journal.latest();
            adopt(session, &result, facts)
        }
        Err(trouble) => {
            diagnose(session, &trouble).await;
            Err(trouble.into_halt())
        }
    }
}

async fn negotiate(session: &mut Session<'_>) -> Result<Value, Trouble> {
    let first = initialize(session, Revision::PREFERRED).await;
    let Err(Trouble::Rejected(refusal)) = &first else {
        return first;
    };
    match refusal.rpc_error().and_then(revision_to_try) {
        Some(Revision::STATELESS) => {
            session.revision = Some(Revision::STATELESS);
            let second = session.request("server/discover", json!({})).await;
            if matches!(second, Err(Trouble::Rejected(_))) && !names_the_stateless(refusal) {
                return first;
            }
            let favoured = Revision::STATELESS.as_str();
            let note = format!(
                "initialize is refused in favour of revision {favoured}, which opens with server/discover."
            );
            (session
                .gate
                .journal
                .find(Code::InitializeRefused, note, &[refusal.excerpt()]))
            .at(refusal.request)
            .measured("initialize refused")
            .severity(Code::InitializeRefused.about().severity);
            second
        }
        Some(older) => initialize(session, older).await,
        None => first,
    }
}

pub(super) async fn initialize(
    session: &mut Session<'_>,
    revision: Revision,
) -> Result<Value, Trouble> {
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

fn adopt(session: &mut Session, result: &Value, facts: &mut Initialize) -> Result<(), Halt> {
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
    session.offers_tools = (result["capabilities"].as_object()).map(|it| it.contains_key("tools"));

    let (shape, whole) = match session.is_stateless() {
        true => ("discover-result", "the result of server/discover"),
        false => ("initialize-result", "the result of initialize"),
    };
    let journal = &mut session.gate.journal;
    let deviations = shapes::deviations(shape, result);
    if !deviations.is_empty() {
        shapes::report(journal, Code::ResultInvalid, whole, &deviations, &[]);
    }
    let Some(version) = version else {
        if deviations.is_empty() {
            let note = "supportedVersions names no revision.";
            journal.find(Code::UnsupportedVersion, note, &[]);
        }
        return Err(Halt::Failed);
    };
    session.revision = Revision::parse(version);
    if session.revision.is_none() {
        let note = "The server chose a protocolVersion that is unknown, or older than 2025-03-26.";
        let entry = journal.find(Code::UnsupportedVersion, note, &[version]);
        let age = if version == "2024-11-05" {
            "old"
        } else {
            "unknown"
        };
        entry.measured(&format!("initialize revision {age}"));
        return Err(Halt::Failed);
    }
    Ok(())
}

async fn diagnose(session: &mut Session<'_>, trouble: &Trouble) {
    let is_legacy = match trouble {
        Trouble::Rejected(reply) => is_legacy_sse(session, reply).await,
        _ => false,
    };
    let journal = &mut session.gate.journal;
    if !is_legacy && trouble.explain("the handshake", journal) {
        return;
    }
    let code = match trouble {
        _ if is_legacy => Code::LegacySse,
        Trouble::NoReply(NoReply::Failed(failure)) => failure.code(),
        _ => trouble.reply().map_or(Code::NotMcp, code_for),
    };
    let mut note = format!("The handshake {}.", trouble.summary());
    if code == Code::LegacySse {
        note.push_str(" The URL serves the event stream of the old HTTP+SSE transport.");
    } else if code == Code::NotMcp && session.endpoint.url.path() == "/" {
        note.push_str(" The URL has no path, and most servers answer at /mcp.");
    } else if code == Code::NotMcp && trouble.reply().is_some_and(|it| it.status == 404) {
        note.push_str(" Some routers answer only with a final slash, or only without one. Serve both, as clients may add or drop it.");
    }
    let entry = journal.find(code, note, &[trouble.excerpt()]);
    if let Some(reply) = trouble.reply().filter(|_| code != Code::ProtocolError) {
        entry.at(reply.request);
    } else {
        trouble.advise(entry);
    }
}

/// The specification's test for the old transport: a GET, after a POST that was turned down.
async fn is_legacy_sse(session: &mut Session<'_>, refusal: &Reply) -> bool {
    let is_worth_asking = matches!(refusal.status, 400 | 404 | 405)
        && refusal.rpc_error().is_none()
        && session.gate.has_room();
    if !is_worth_asking {
        return false;
    }
    let request = Request::get("text/event-stream", StreamUntil::FirstEvent);
    let reply = session
        .gate
        .send(&request, &session.endpoint, Reach::Endpoint)
        .await;
    reply.is_ok_and(|reply| reply.is_legacy_sse())
}

/// Tells an MCP server that answers badly from something that is no MCP server.
fn code_for(reply: &Reply) -> Code {
    if let Some(error) = reply.rpc_error() {
        let is_about_version = error["code"] == UNSUPPORTED_PROTOCOL_VERSION
            || reply.excerpt().to_lowercase().contains("protocol version");
        return match reply.status {
            _ if is_about_version => Code::UnsupportedVersion,
            404 | 405 | 421 => Code::NotMcp,
            _ => Code::ProtocolError,
        };
    }
    let attempts_rpc = match &reply.json {
        Some(message) => message.get("result").is_some() || reply.text().contains("jsonrpc"),
        None if reply.is_event_stream() => true,
        None => reply.media_type() == "application/json" && !reply.text().trim().is_empty(),
    };
    if reply.is_legacy_sse() {
        Code::LegacySse
    } else if reply.is_success() && attempts_rpc {
        Code::ProtocolError
    } else {
        Code::NotMcp
    }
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

    #[rstest]
    #[case(200, "text/html", "<p>Welcome</p>", "not-mcp")]
    #[case(200, "application/json", "", "not-mcp")]
    #[case(200, "application/json", r#"{"status":"ok"}"#, "not-mcp")]
    #[case(421, "application/json", r#"{"error":{"code":-32000}}"#, "not-mcp")]
    #[case(
        200,
        "application/json; charset=utf-8",
        r#"{"jsonrpc":"#,
        "protocol-error"
    )]
    #[case(
        200,
        "application/json",
        r#"{"jsonrpc":"2.0","id":9}"#,
        "protocol-error"
    )]
    #[case(
        400,
        "application/json",
        r#"{"error":{"code":-32022}}"#,
        "unsupported-version"
    )]
    fn names_what_answered(
        #[case] status: u16,
        #[case] content_type: &str,
        #[case] body: &str,
        #[case] expected: &str,
    ) {
        let reply = Reply::sample(status, &[("content-type", content_type)], body);
        assert_eq!(code_for(&reply).as_str(), expected);
    }
}
