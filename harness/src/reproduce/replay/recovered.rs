//! Evidence for a finding that came without any: from its quote and the log, or else a stock one.

use coldconnect_golden::{Code, Evidence, Outcome};
use serde_json::{Value, json};

use crate::reproduce::draft::{Draft, Stage};
use crate::reproduce::source::Found;

/// What release 0.1.0 and others say of a response, each with the name of that fault.
const TOLD_FAULTS: [(&str, &str); 5] = [
    ("another id", "response.id unfit"),
    ("wrong id", "response.id unfit"),
    ("no result", "response.result missing"),
    ("is not JSON-RPC", "response.jsonrpc missing"),
    ("is empty", "response empty"),
];

pub(super) fn evidence(draft: &Draft, found: Found) -> Option<Evidence> {
    let code = found.code()?;
    let told = (!draft.is_stock(&[code])).then(|| as_told(draft, found, code));
    serde_json::from_value(told.flatten().or_else(|| stock(draft, code))?).ok()
}

fn method(stage: Stage) -> &'static str {
    match stage {
        Stage::ToolsList => "tools/list",
        Stage::ToolsCall => "tools/call",
        Stage::Handshake | Stage::Discovery => "initialize",
    }
}

/// The reply that ended the conversation is the last one to a POST, and a quote is of its body.
fn as_told(draft: &Draft, found: Found, code: Code) -> Option<Value> {
    use Code::*;
    let stage = draft.stage();
    let is_about_that_reply = match code {
        NotMcp => stage == Stage::Handshake,
        ToolListIncomplete => !draft.report.findings.iter().any(|it| {
            it.known_code()
                .is_some_and(|it| it.about().group != "Tools" && it != Redirect)
        }),
        PaymentRequired | ServerError | ProtocolError | HostRefused | RouteMissing
        | MethodRefused | HeaderRefused | SessionLost | ToolFailed => true,
        _ => false,
    };
    (is_about_that_reply && stage != Stage::Discovery).then_some(())?;
    let mut posts = draft
        .report
        .requests
        .iter()
        .filter(|it| it.method == "POST");
    let status = match posts.next_back() {
        Some(request) => request.status?,
        None => draft.report.initialize.as_ref()?.status?,
    };
    let note = found.note();
    let quote = found
        .finding
        .quotes
        .get(usize::from(found.finding.tool.is_some()));
    let quote = quote.map_or("", String::as_str);
    let fault = TOLD_FAULTS.iter().find(|(words, _)| note.contains(words));
    let error = note.split_once("JSON-RPC error ").and_then(|(_, rest)| {
        let code: i64 = rest.split(['.', ' ']).next()?.parse().ok()?;
        Some(json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": code, "message": quote } }))
    });
    let is_told = status != 200 || fault.is_some() || error.is_some() || code == NotMcp;
    let is_broken_json = code == ProtocolError && quote.starts_with('{');
    (is_told || is_broken_json).then_some(())?;
    let body = error.map_or(quote.to_owned(), |error| error.to_string());
    let content_type = match body.chars().next() {
        Some('{' | '[') => "application/json",
        Some('<') => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    };
    Some(json!({
        "rpc": method(stage),
        "status": status,
        "headers": { "content-type": content_type },
        "body": body,
        "faults": Value::from_iter(fault.map(|(_, name)| *name).filter(|_| code != NotMcp)),
    }))
}

fn stock(draft: &Draft, code: Code) -> Option<Value> {
    use Code::*;
    let stage = draft.stage();
    let refusal = |status: u16, body: &str| {
        let headers = json!({ "content-type": "text/plain; charset=utf-8" });
        json!({ "rpc": method(stage), "status": status, "headers": headers, "body": body })
    };
    let of_form = |fault: &str, headers: Value| {
        let place = if stage == Stage::Discovery {
            "document"
        } else {
            "initialize"
        };
        let rpc = (stage != Stage::Discovery).then_some("initialize");
        let faults = [format!("{place} {fault}")];
        json!({ "rpc": rpc, "status": 201, "faults": faults, "headers": headers, "body": "{}" })
    };
    let handshake_status = match draft.report.outcome {
        Outcome::AuthRequired if !draft.has(AuthLate) => 401,
        _ => 200,
    };
    Some(match code {
        PaymentRequired | ServerError | NotMcp if stage == Stage::Discovery => return None,
        PaymentRequired => refusal(402, "Payment required"),
        ServerError => refusal(500, "Internal Server Error"),
        NotMcp if stage == Stage::Handshake => refusal(404, "Not Found"),
        HostRefused => refusal(421, "Invalid Host header"),
        RouteMissing => refusal(404, "no Route matched with those values"),
        MethodRefused => refusal(405, "Method Not Allowed"),
        HeaderRefused => refusal(406, "Not Acceptable"),
        LoginWall => {
            let headers = json!({ "location": "https://sso.example.org/login" });
            json!({ "rpc": "initialize", "status": 302, "headers": headers })
        }
        SessionLost => json!({ "rpc": "tools/list", "status": 404, "body": "Session not found" }),
        NotificationRefused => json!({ "rpc": "notifications/initialized", "status": 400 }),
        StatusWrong => of_form("status 201", json!({})),
        ContentTypeWrong => of_form(
            "content-type other",
            json!({ "content-type": "text/plain" }),
        ),
        EncodingWrong => of_form("body byte-order-mark", json!({})),
        EventStreamBroken => of_form("stream unended-closed", json!({})),
        ResultInvalid => json!({ "rpc": "initialize", "missing": ["/serverInfo"] }),
        CapabilityMissing | SlowReply | CorsIncomplete => {
            json!({ "rpc": "initialize", "status": handshake_status })
        }
        MetadataFieldInvalid => json!({ "served": { "/resource_name": null } }),
        IssuerInvalid => json!({
            "faults": ["issuer.response_types_supported missing"],
            "missing": ["/response_types_supported"],
        }),
        _ => return None,
    })
}
