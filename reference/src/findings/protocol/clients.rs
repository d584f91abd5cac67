//! What stops other clients than this one: their habits, their revisions, or just being the second.

use coldconnect_golden::{Code, Severity};

use crate::findings::draft::Draft;
use crate::findings::list::Findings;
use crate::model::exchange::Exchange;
use crate::model::habits::{HABITS, Habit};
use crate::model::request_error::RequestError;
use crate::model::revision::Revision;
use crate::model::{error_text, words};

fn of(code: Code, cause: &str, note: String, exchange: &Exchange) -> Draft {
    (Draft::new(code, cause, note).once_for(cause))
        .quoting(&[&exchange.quote()])
        .at(exchange.request)
}

/// It failed twice, and the check's own form worked in between.
pub fn stopped(habit: &Habit, exchange: &Exchange) -> Draft {
    let note = format!(
        "A request for {} {} {}. Without that difference it gets through.",
        habit.on, habit.says, exchange.how
    );
    let draft = of(
        Code::ClientStopped,
        &habit.id,
        note.replace('`', ""),
        exchange,
    );
    (draft.severity(habit.severity.unwrap_or(Severity::High)))
        .fix(habit.fix.replace('`', ""))
        .stopping(&habit.clients)
}

pub fn discovery_breaks(exchange: &Exchange) -> Draft {
    let note = format!(
        "server/discover, with which new clients open, {}. They fall back on initialize only after a refusal.",
        exchange.how
    );
    of(Code::ClientStopped, "discover-first", note, exchange)
        .fix("Answer a method that you do not know with -32601, or with the status 400.")
        .stopping(HABITS.clients_with("discover-first"))
}

/// `method` has worked in `working`.
pub fn revision_broken(
    revision: Revision,
    working: Revision,
    method: &str,
    exchange: &Exchange,
) -> Draft {
    let (revision, working) = (revision.as_str(), working.as_str());
    let note = format!(
        "The server works in revision {working}. In {revision}, {method} {}.",
        exchange.how
    );
    (of(Code::RevisionBroken, revision, note, exchange).of(method))
        .fix(format!("Repair {method} for revision {revision}, or turn that revision down as the specification says, so that clients fall back."))
}

pub fn second_refused(exchange: &Exchange) -> Draft {
    let note = format!(
        "The first handshake worked, and the same one from a second client {}.",
        exchange.how
    );
    of(Code::SecondClientRefused, "handshake", note, exchange)
}

/// It has failed twice beside other requests, and works alone.
pub fn overlap_refused(exchange: &Exchange) -> Draft {
    let note = format!(
        "A request that works alone {} while another request or the GET stream is open.",
        exchange.how
    );
    of(Code::SecondClientRefused, "overlap", note, exchange)
        .fix("Share no transport, server object or connection between requests that are under way together.")
}

pub fn first_cut_off(exchange: &Exchange) -> Draft {
    let note = format!(
        "After a second client's handshake, a request in the first one's session {}.",
        exchange.how
    );
    of(Code::SecondClientRefused, "first-cut-off", note, exchange)
}

/// For a handshake that failed as some other client had come first.
pub(in crate::findings) fn explain_a_busy_server(error: &RequestError, findings: &mut Findings) {
    let said = error_text::words_of(error.excerpt());
    if ["already connected", "already initialized"]
        .iter()
        .any(|it| words::has_phrase(&said, it))
    {
        let fix = Code::SecondClientRefused.about().fix;
        amend_at(
            error.reply().map(|it| it.request),
            "The server seems to share one transport among all its clients.",
            fix,
            findings,
        );
    }
}

/// The request at this place was refused, and `difference` makes it work.
pub fn explain(request: usize, difference: &str, fix: &str, findings: &mut Findings) {
    let remark = format!("The same request works {difference}.").replace('`', "");
    amend_at(Some(request), &remark, &fix.replace('`', ""), findings);
}

pub fn explain_a_passing_fault(request: usize, findings: &mut Findings) {
    let fix = "Find what differs from one request to the next, such as a cold start or one broken replica.";
    amend_at(
        Some(request),
        "The same request worked a moment later.",
        fix,
        findings,
    );
}

fn amend_at(request: Option<usize>, remark: &str, fix: &str, findings: &mut Findings) {
    findings.amend_all(
        |it| match it.request == request && it.finding.follows_from.is_none() {
            true => it.remark(remark).fix(fix),
            false => it,
        },
    );
}
