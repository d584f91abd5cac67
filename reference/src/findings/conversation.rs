//! What a session met in the handshake and the tool list, and in the form of any reply.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use super::list::Findings;
use super::measured::stops_an_sdk;
use super::{errors, fields};
use crate::model::http::form::{Quirk, QuirkIn};
use crate::model::http::reply::Reply;
use crate::model::request_error::{NoReply, RequestError};
use crate::model::revision::Revision;
use crate::model::rpc::UNSUPPORTED_PROTOCOL_VERSION;
use crate::model::seen::{Excerpt, ReplyTo, SessionEvent};

const INITIALIZED: &str = "notifications/initialized";

pub(super) fn review(event: SessionEvent, findings: &mut Findings) {
    let draft = match event {
        SessionEvent::Quirks {
            quirks,
            to,
            has_json,
        } => {
            return findings.add(quirks.iter().filter_map(|it| of_a_quirk(it, to, has_json)));
        }
        SessionEvent::Unexposed(header) => {
            let note = format!(
                "The reply has Access-Control-Allow-Origin, but Access-Control-Expose-Headers does not list {header}, so clients in a browser cannot read it."
            );
            (Draft::new(Code::CorsIncomplete, "unexposed", note)
                .of(header)
                .once_for(header))
            .fix(format!("Add {header} to Access-Control-Expose-Headers."))
        }
        SessionEvent::ExtraMember { method, name } => {
            let change = match &*name {
                "error" => "response.error null",
                _ => "response extra-member",
            };
            let note =
                format!("The response to {method} has the member {name:?} beside its result.");
            (Draft::measured_as(Code::ResultInvalid, change, note)
                .of(&name)
                .once_for(change))
            .fix(format!(
                "Leave {name:?} out of a response that has a result."
            ))
        }
        SessionEvent::Deviations { method, deviations } => fields::of_a_result(method, &deviations),
        SessionEvent::SessionUnknown {
            method,
            reply,
            had_an_id,
        } => lost_session(method, &reply, had_an_id),
        SessionEvent::NotResumed { method, status } => {
            let note = format!(
                "The stream for {method} closed before its response, and the GET with Last-Event-ID that resumes it was answered with {status}."
            );
            Draft::new(Code::EventStreamBroken, "not-resumed", note).fix(
                "Send the response before closing the stream, or let clients resume it with GET.",
            )
        }
        SessionEvent::InitializeRefused(reply) => {
            let (code, favoured) = (Code::InitializeRefused, Revision::STATELESS.as_str());
            let note = format!(
                "initialize is refused in favour of revision {favoured}, which opens with server/discover. That is lawful, and loses each client that knows only the earlier revisions."
            );
            (Draft::measured_as(code, "initialize refused", note).severity(code.about().severity))
                .quoting(&[&reply.text])
                .at(reply.request)
        }
        SessionEvent::RevisionDeclined { wanted, chosen } => {
            let (wanted, chosen) = (wanted.as_str(), chosen.as_str());
            let note = format!("You asked for revision {wanted}, and the server chose {chosen}.");
            Draft::new(Code::UnsupportedVersion, "declined", note)
                .fix("Give --revision one that the server speaks, or leave it out.")
        }
        SessionEvent::RevisionUnusable(None) => Draft::new(
            Code::UnsupportedVersion,
            "none",
            "supportedVersions names no revision.",
        ),
        SessionEvent::RevisionUnusable(Some(version)) => {
            let age = if version == Revision::FIRST.as_str() {
                "old"
            } else {
                "unknown"
            };
            let note =
                "The server chose a protocolVersion that is unknown, or older than 2025-03-26.";
            Draft::measured_as(
                Code::UnsupportedVersion,
                &format!("initialize revision {age}"),
                note,
            )
            .quoting(&[&version])
        }
        SessionEvent::HandshakeFailed {
            error,
            is_legacy,
            has_a_path,
        } => {
            if is_legacy || !errors::explain(&error, "the handshake", findings) {
                findings.add([failed_handshake(&error, is_legacy, has_a_path)]);
            }
            return super::protocol::clients::explain_a_busy_server(&error, findings);
        }
        SessionEvent::Acknowledged(reply) => return findings.add(acknowledgement(&reply)),
        SessionEvent::NotificationFailed(error) => {
            if errors::explain(&error, INITIALIZED, findings) {
                return;
            }
            let note = format!(
                "{INITIALIZED} {}, where a notification needs 202.",
                error.summary()
            );
            let change = match error.reply().is_some_and(Reply::is_success) {
                true => "notification status 200-with-an-error",
                false => "notification status 400",
            };
            Draft::measured_as(Code::NotificationRefused, change, note).quoting(&[error.excerpt()])
        }
        SessionEvent::ListFailed {
            error,
            is_first_page,
        } => {
            let draft = failed_list(&error, is_first_page, findings);
            return findings.add(draft);
        }
        SessionEvent::TooManyTools(most) => {
            let note =
                format!("The server lists more than {most} tools, and the probe keeps no more.");
            Draft::new(Code::ResponseTooLarge, "tools", note).fix("List fewer tools.")
        }
        SessionEvent::CursorRepeated(cursor) => {
            let note = "The pages repeat a nextCursor, so the list never ends.";
            Draft::new(Code::ToolListIncomplete, "cursor-repeated", note).quoting(&[&cursor])
        }
        SessionEvent::PagesLeft(cursor) => {
            let note = "The probe's budget of requests ended before the tool list did, so later pages went unchecked.";
            Draft::new(Code::BudgetExhausted, "pages", note).quoting(&[&cursor]).fix(
                "If the list ends, nothing needs repair, though larger pages save every client some requests.",
            )
        }
        SessionEvent::ToolsUndeclared => {
            let note = "The server lists tools, but its capabilities do not declare tools.";
            Draft::measured_as(Code::CapabilityMissing, "capabilities.tools missing", note)
                .at_least(Severity::Medium)
        }
        SessionEvent::LateDemand { method, reply } => {
            let note = format!("The handshake is open, but {method} demands auth.");
            Draft::measured_as(Code::AuthLate, &format!("challenge at {method}"), note)
                .quoting(&[&reply.text])
        }
    };
    findings.add([draft]);
}

fn of_a_quirk(quirk: &Quirk, to: ReplyTo, has_json: bool) -> Option<Draft> {
    let (step, which) = match to {
        ReplyTo::Method("initialize") => ("initialize", "to initialize".to_owned()),
        ReplyTo::Method(method) => ("tools/list", format!("to {method}")),
        ReplyTo::Document => ("document", "with this document".to_owned()),
        ReplyTo::Demand => ("challenge", "that demands auth".to_owned()),
    };
    let change = format!("{step} {}", quirk.change);
    if quirk.is_lawful && !stops_an_sdk(&change) {
        return None;
    }
    let code = match quirk.part {
        QuirkIn::Bytes => Code::EncodingWrong,
        QuirkIn::Stream => Code::EventStreamBroken,
        QuirkIn::Type => Code::ContentTypeWrong,
        QuirkIn::Status => Code::StatusWrong,
    };
    let draft = Draft::new(
        code,
        &quirk.change,
        format!("The reply {which} {}.", quirk.told),
    );
    let draft = quirk.name.iter().fold(draft, |it, name| it.of(name));
    let draft = draft
        .once_for(&quirk.change)
        .measured(&change)
        .fix_if(quirk.fix);
    Some(draft.at_least(if has_json {
        Severity::Low
    } else {
        Severity::Medium
    }))
}

fn lost_session(method: &str, reply: &Excerpt, had_an_id: bool) -> Draft {
    let (cause, told, fix) = match had_an_id {
        true => (
            "forgotten",
            "though it carried the Mcp-Session-Id that the handshake gave. The session was lost, as happens between replicas with no affinity, or when a proxy drops the header",
            None,
        ),
        false => (
            "no-id",
            "for want of a session, but the handshake's reply had no Mcp-Session-Id. The session was lost on the way",
            Some(
                "Let Mcp-Session-Id pass through every proxy in both directions, or run without sessions.",
            ),
        ),
    };
    let note = format!("{method} was refused with {}, {told}.", reply.status);
    let draft = Draft::new(Code::SessionLost, cause, note).once_for("");
    draft
        .quoting(&[&reply.text])
        .fix_if(fix)
        .measured("session lost")
}

fn failed_handshake(error: &RequestError, is_legacy: bool, has_a_path: bool) -> Draft {
    let note = format!("The handshake {}.", error.summary());
    let draft = match (error, error.reply()) {
        _ if is_legacy => Draft::new(Code::LegacySse, "stream", note),
        (RequestError::NoReply(NoReply::Failed(failure)), _) => errors::of_a_failure(failure, note),
        (_, reply) => Draft::new(reply.map_or(Code::NotMcp, code_for), error.kind(), note),
    };
    let draft = match (draft.code, error.reply()) {
        (Some(Code::LegacySse), _) => draft.remark("The URL serves the event stream of the old HTTP+SSE transport."),
        (Some(Code::NotMcp), _) if !has_a_path => draft.remark("The URL has no path, and most servers answer at /mcp."),
        (Some(Code::NotMcp), Some(reply)) if reply.status == 404 => draft.remark("Some routers answer only with a final slash, or only without one. Serve both, as clients may add or drop it."),
        _ => draft,
    };
    let draft = draft.quoting(&[error.excerpt()]);
    match error
        .reply()
        .filter(|_| draft.code != Some(Code::ProtocolError))
    {
        Some(reply) => draft.at(reply.request),
        None => errors::advise(error, draft),
    }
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

/// Many servers send another success than 202, so that is a finding only if it stops an SDK.
fn acknowledgement(reply: &Reply) -> Option<Draft> {
    let how = match reply.status {
        202 => return None,
        204 => "204",
        _ if reply.body.is_empty() && reply.media_type() == "application/json" => "200-empty-json",
        _ if reply.body.is_empty() => "200",
        _ if reply.json.is_some() => "200-with-json",
        _ => "200-with-text",
    };
    let change = format!("notification status {how}");
    let note = format!(
        "{INITIALIZED} was answered with {}, where a notification needs 202 and no body.",
        reply.status
    );
    stops_an_sdk(&change).then(|| Draft::measured_as(Code::NotificationRefused, &change, note))
}

fn failed_list(
    error: &RequestError,
    is_first_page: bool,
    findings: &mut Findings,
) -> Option<Draft> {
    let is_explained = errors::explain(error, "tools/list", findings);
    let cause = findings.latest_cause().filter(|_| is_explained);
    let was_turned_away = matches!(error, RequestError::Auth(_)) || error.is_a_block();
    let is_told = matches!(error, RequestError::Explained(_))
        || cause.is_some_and(|code| code.refines(Code::ToolListIncomplete));
    // A list that the probe was never let in to see is not a broken list.
    if is_told || was_turned_away && is_first_page {
        return None;
    }
    let (page, told) = match is_first_page {
        true => ("first-page", ""),
        false => ("later-page", " with the last page's nextCursor"),
    };
    let note = format!("tools/list{told} {}.", error.summary());
    let draft = Draft::new(Code::ToolListIncomplete, error.kind(), note);
    let draft = draft.of(page).quoting(&[error.excerpt()]);
    Some(match cause {
        Some(cause) => draft.follows_from(cause),
        None if is_first_page => errors::advise(error, draft),
        None => draft,
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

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
