//! The replies to requests whose answer the transport's rules lay down.

use coldconnect_golden::Severity;

use crate::findings::list::Findings;
use crate::model::exchange::{Answer, Exchange};
use crate::model::habits::HABITS;
use crate::model::rpc::{HEADER_MISMATCH, METHOD_NOT_FOUND, UNSUPPORTED_PROTOCOL_VERSION};

/// What a request that is wrong on purpose must get.
#[derive(Clone, Copy)]
pub struct Due {
    pub requirement: &'static str,
    /// None where any will do.
    pub status: Option<u16>,
    /// Empty where any will do.
    pub codes: &'static [i64],
}

/// Whether the reply is the server's own verdict on the request.
fn is_telling(exchange: &Exchange) -> bool {
    exchange
        .status
        .is_some_and(|it| !matches!(it, 300..=399 | 401..=403 | 429))
}

/// `what` starts a sentence about the request.
pub fn refusal(due: Due, what: &str, exchange: &Exchange, findings: &mut Findings) {
    if !is_telling(exchange) {
        return;
    }
    let error = exchange.rpc_error();
    let status = exchange.status.unwrap_or_default();
    let is_refused = (400..500).contains(&status) || !error.is_null() && status < 500;
    // A gateway may check the headers, and need not speak JSON-RPC.
    let has_its_code = due.codes.is_empty()
        || due.codes.iter().any(|it| error["code"] == *it)
        || due.codes.contains(&HEADER_MISMATCH) && error.is_null();
    let lacks_the_list =
        error["code"] == UNSUPPORTED_PROTOCOL_VERSION && !error["data"]["supported"].is_array();
    let has_its_status = findings.is_of_a_command || due.status.is_none_or(|it| it == status);
    let is_kept = is_refused && has_its_status && has_its_code && !lacks_the_list;
    let seen = || match lacks_the_list {
        true => format!("{what} {}, and without data.supported.", exchange.how),
        false => format!("{what} {}.", exchange.how),
    };
    // A process has one client, which has chosen its revision by now.
    let is_moot = findings.is_of_a_command && due.requirement == "version-unsupported";
    (findings.about(exchange.request)).hold_as(due.requirement, !is_kept, seen, |it| {
        // A refusal in other words is as good, unless the client needs these to go on.
        let is_needed = matches!(due.requirement, "version-unsupported" | "session-ended");
        match is_moot || is_refused && !is_needed {
            true => it.severity(Severity::Low),
            false => it,
        }
    });
}

pub fn encoded_name(exchange: &Exchange, findings: &mut Findings) {
    let is_broken = exchange.status == Some(400) || exchange.rpc_error()["code"] == HEADER_MISMATCH;
    let seen = || {
        format!(
            "A call that works, with its Mcp-Name in Base64, {}.",
            exchange.how
        )
    };
    (findings.about(exchange.request)).hold("header-base64", is_broken, seen);
}

/// A call to a tool with `x-mcp-header` marks has worked.
pub fn marks_heeded(findings: &mut Findings) {
    findings.hold("parameter-absent", false, String::new);
}

pub fn ping(exchange: &Exchange, findings: &mut Findings) {
    if exchange.result().is_some() || exchange.has_failed() {
        let seen = || format!("ping {}.", exchange.how);
        (findings.about(exchange.request)).hold("ping", exchange.has_failed(), seen);
    }
}

/// `asked` is a revision that does not exist.
pub fn negotiation(asked: &str, exchange: &Exchange, findings: &mut Findings) {
    let is_echoed = exchange
        .result()
        .is_some_and(|it| it["protocolVersion"] == asked);
    let seen = || match is_echoed {
        true => format!(
            "The server agreed to speak revision {asked}, which does not exist. It will also agree to each future one."
        ),
        false => format!("A handshake for revision {asked} {}.", exchange.how),
    };
    (findings.about(exchange.request)).hold(
        "version-negotiated",
        is_echoed || exchange.answer == Answer::Crash,
        seen,
    );
}

pub fn late_cancellation(exchange: &Exchange, findings: &mut Findings) {
    let seen = || {
        format!(
            "notifications/cancelled for a request that is not under way {}.",
            exchange.how
        )
    };
    (findings.about(exchange.request)).hold("cancel-race", exchange.answer == Answer::Crash, seen);
}

pub fn get(exchange: &Exchange, findings: &mut Findings) {
    // A server may allow one such stream, and not have seen yet that an earlier one is closed.
    let Some(status) = exchange
        .status
        .filter(|it| is_telling(exchange) && *it != 409)
    else {
        return;
    };
    let is_a_stream = status == 200 && exchange.reply().is_none_or(|it| it.is_event_stream());
    findings.about(exchange.request);
    if is_a_stream {
        findings.hold("one-stream", false, String::new);
    }
    let seen = || {
        format!("A GET for the session's stream was answered with {status}, and no event stream.")
    };
    findings.hold_as(
        "get-stream",
        status != 405 && !is_a_stream,
        seen,
        |it| match status {
            200..300 => (it.remark(
                "Clients take that for a stream that has ended, and connect again without end.",
            ))
            .stopping(HABITS.clients_with("get-stream")),
            400..500 => it.severity(Severity::Low),
            _ => it,
        },
    );
}

pub fn after_the_end(exchange: &Exchange, findings: &mut Findings) {
    let due = Due {
        requirement: "session-ended",
        status: Some(404),
        codes: &[],
    };
    refusal(
        due,
        "A request in a session that DELETE had ended",
        exchange,
        findings,
    );
}

/// Whether the server does not know the method.
pub fn is_unknown(exchange: &Exchange) -> bool {
    exchange.rpc_error()["code"] == METHOD_NOT_FOUND
}
