//! What a tester's experiments on the whole server have shown: who gets in, what ends it, and what a
//! read changes.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use crate::model::exchange::{Answer, Exchange};
use crate::model::tools::tool::Tool;

pub fn foreign_origin_accepted(origin: &str, exchange: &Exchange) -> Draft {
    let note = format!("A handshake with the header Origin: {origin} was accepted.");
    Draft::new(Code::OriginUnchecked, "accepted", note).at(exchange.request)
}

pub fn works_without_the_key(method: &str, has_a_session: bool, exchange: &Exchange) -> Draft {
    let (cause, note) = match has_a_session {
        true => (
            "in-session",
            format!(
                "A newcomer is refused, but in a session that began with the credential, {method} works without it."
            ),
        ),
        false => (
            "no-session",
            format!(
                "A newcomer's handshake is refused, but {method} works with no credential at all."
            ),
        ),
    };
    (Draft::new(Code::SessionWithoutKey, cause, note).once_for("")).at(exchange.request)
}

pub fn wrong_key_accepted(method: &str, headers: &str, exchange: &Exchange) -> Draft {
    let note = format!(
        "Without a credential {method} is refused, but it works with a made-up value in {headers}."
    );
    (Draft::new(Code::WrongKeyAccepted, "accepted", note)
        .of(headers)
        .once_for(""))
    .at(exchange.request)
}

pub fn payment_for_every_call(refusal: &Exchange) -> Draft {
    let note = "No tool call got through: the server answered 402.";
    of_a_refusal(Draft::new(Code::PaymentRequired, "calls", note), refusal)
}

/// `had_worked` says that the refused request had been served with the same credential.
pub fn credential_refused(is_a_token: bool, had_worked: bool, refusal: &Exchange) -> Draft {
    let code = if is_a_token {
        Code::TokenRefused
    } else {
        Code::KeyRefused
    };
    let (cause, told) = match had_worked {
        true => (
            "expired",
            "stopped working during the check: a request that had worked with it then",
        ),
        false => (
            "calls",
            "opens the list of tools, but no call got through: one",
        ),
    };
    let draft = Draft::new(
        code,
        cause,
        format!("The credential {told} {}.", refusal.how),
    );
    of_a_refusal(draft, refusal)
        .fix("Check how long the credential lasts, and that it has the right to call tools.")
}

pub fn sessions_lost(exchange: &Exchange) -> Draft {
    let note = "The server lost one session after another, although each request carried its Mcp-Session-Id. That happens between replicas with no affinity.";
    of_a_refusal(Draft::new(Code::SessionLost, "forgotten", note), exchange)
}

fn of_a_refusal(draft: Draft, refusal: &Exchange) -> Draft {
    draft
        .once_for("")
        .quoting(&[&refusal.quote()])
        .at(refusal.request)
}

/// The latest request that reached the server, which is to blame if it then stops answering.
#[derive(Clone, Default)]
pub struct Suspect {
    pub request: Option<usize>,
    pub tool: Option<String>,
    /// Starts a sentence.
    pub what: String,
    /// The kind of bad input that it was, if it was any.
    pub bad_input: Option<&'static str>,
    /// Other requests to its tool may have been under way beside it.
    pub was_ahead: bool,
}

/// How a server that had stopped working went on.
#[derive(Clone, Copy)]
pub enum Recovery {
    ByItself,
    InANewSession,
    OnlyItsHandshake,
    None,
}

/// `failed` is a request that had worked before.
pub fn server_died(suspect: &Suspect, failed: &Exchange, recovery: Recovery) -> Draft {
    let was_down = failed.answer == Answer::Unreachable;
    let (severity, then) = match recovery {
        Recovery::ByItself => (Severity::High, "It was back a second later."),
        Recovery::None => (Severity::High, "A new handshake failed too."),
        Recovery::OnlyItsHandshake => (
            Severity::Medium,
            "It still takes a handshake, but the call fails in a new session too.",
        ),
        Recovery::InANewSession if was_down => (Severity::High, "Only a new session worked again."),
        Recovery::InANewSession => (Severity::Medium, "Only a new session worked again."),
    };
    let what = if suspect.what.is_empty() {
        "tools/list"
    } else {
        &suspect.what
    };
    let note = format!(
        "{what} was the last request before the server stopped working: one that had worked before then {}. {then}",
        failed.how
    );
    let draft = Draft::new(
        Code::ServerDied,
        suspect.bad_input.unwrap_or("valid-call"),
        note,
    );
    let mut draft = draft.severity(severity).at(suspect.request);
    if suspect.was_ahead {
        draft = draft.remark("Others were sent along with it, and any of them may be the cause.");
    }
    match &suspect.tool {
        Some(tool) => draft.in_tool(tool),
        None => draft.once_for(what),
    }
}

/// The result of `witness` at `request` changed after a call to `tool`: each time, or only once.
pub fn hidden_write(tool: &Tool, witness: &Tool, request: usize, each_time: bool) -> Draft {
    let (cause, severity, how_sure) = match each_time {
        true => (
            "each-time",
            Severity::High,
            "It did so three times out of three, and nothing changed without it.",
        ),
        false => (
            "once",
            Severity::Medium,
            "Later calls changed nothing more, as when something is marked as read. Another user of the server could also be the cause.",
        ),
    };
    let claim = if tool.is_marked_read_only() {
        "It is marked"
    } else {
        "It was assumed to be"
    };
    let note = format!(
        "{claim} read-only, yet a call to it changed the result of {}. {how_sure}",
        witness.name
    );
    let draft = Draft::new(Code::ReadOnlyWrites, cause, note)
        .of(&witness.name)
        .in_tool(&tool.name);
    draft
        .quoting(&[tool.description()])
        .at(request)
        .severity(severity)
}
