//! What is wrong with a server as a process: its start, its standard output and its end.

use std::time::Duration;

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use super::experiments::Suspect;
use super::list::Findings;
use crate::model::error_text;
use crate::model::process::{Exit, Misframing, ProcessEvent};
use crate::model::text::{MAX_SHORT_CHARS, shown};

const SLOW: Duration = Duration::from_secs(3);
/// Codex gives a server this long by default.
const TOO_SLOW: Duration = Duration::from_secs(10);
const MAX_LAST_LINES: usize = 30;

pub(super) fn review(event: ProcessEvent, findings: &mut Findings) {
    let draft = match event {
        ProcessEvent::Started(took) => return findings.starts.push(took),
        ProcessEvent::AnsweredANotification => return findings.answered_a_notification(),
        ProcessEvent::Noise(line) if line.is_empty() => {
            let note = "The server writes empty lines to standard output.";
            (Draft::new(Code::StdoutNotMcp, "empty-line", note).severity(Severity::Low))
                .fix("End each message with one line feed.")
                .once_for("empty")
        }
        ProcessEvent::Noise(line) => {
            let note = "The server writes a line that is no MCP message to standard output.";
            showing(Draft::new(Code::StdoutNotMcp, "text", note), &line).once_for("")
        }
        ProcessEvent::Misframed(how, text) => {
            let draft = showing(misframed(how), &text).once_for(&format!("{how:?}"));
            findings.amend(Code::Timeout, |it| match it.request {
                Some(0) => it.follows_from(Code::FramingWrong),
                _ => it,
            });
            draft
        }
        ProcessEvent::Lingered(wait) => {
            let note = format!(
                "The process had no request to answer, and still ran {} s after its input was closed.",
                wait.as_secs()
            );
            Draft::new(Code::ProcessLingers, "itself", note).once_for("")
        }
        ProcessEvent::LeftStrays => {
            let note = "The process exited when its input was closed, and left one that it had started running.";
            (Draft::new(Code::ProcessLingers, "child", note).severity(Severity::Low))
                .fix("End what the server has started before it exits, unless that is meant to last.")
                .once_for("child")
        }
    };
    findings.add([draft]);
}

fn showing(draft: Draft, text: &str) -> Draft {
    let text = shown(text.trim(), MAX_SHORT_CHARS);
    draft.quoting(&[&text]).showing(&text)
}

fn misframed(how: Misframing) -> Draft {
    let (cause, note, fix) = match how {
        Misframing::ContentLength => (
            "content-length",
            "The server frames messages with a Content-Length header, as a language server does.",
            "Read and write one JSON message on each line, with no header.",
        ),
        Misframing::SeveralLines => (
            "several-lines",
            "The server spreads a message over several lines.",
            "Write each message with a JSON library, and without indentation.",
        ),
        Misframing::AfterText => (
            "after-text",
            "Other text stands before a response on its line, so no client can read that response.",
            "Write logs and progress marks to standard error.",
        ),
        Misframing::Unended => (
            "unended",
            "No line end follows a response, so a client waits for the rest of it.",
            "Write a line feed after each message.",
        ),
        Misframing::Unflushed => (
            "unflushed",
            "The response came only after the server's input was closed.",
            "Answer each line as it comes, and flush standard output after each message.",
        ),
    };
    Draft::new(Code::FramingWrong, cause, note).fix(fix)
}

/// The quickest start counts, as the first may have filled a cache.
pub fn judge_the_starts(findings: &mut Findings) {
    let Some(&took) = findings.starts.iter().min().filter(|it| **it >= SLOW) else {
        return;
    };
    let note = format!(
        "The server took {:.1} s or more from its start to its first answer. Some hosts wait only {} s.",
        took.as_secs_f64(),
        TOO_SLOW.as_secs()
    );
    let mut draft = (Draft::new(Code::SlowReply, "start", note).once_for("start"))
        .fix("Answer the handshake first, and load models, indexes and connections when a tool needs them.");
    if took >= TOO_SLOW && findings.starts.len() > 1 {
        draft = draft.severity(Severity::Medium);
    }
    findings.add([draft.amounting_to(took.as_millis() as u64).at(0)]);
}

pub(super) fn start_failed(exit: &Exit) -> Draft {
    let note = format!("The process {} before it answered the handshake.", exit.how);
    with_last_words(Draft::new(Code::StartFailed, "exit", note), exit)
}

/// The process has ended by itself, after or during the suspect's request.
pub fn crashed(suspect: &Suspect, exit: &Exit, is_confirmed: bool) -> Draft {
    let what = match &*suspect.what {
        "" => "A request",
        what => what,
    };
    let again = match is_confirmed {
        true => " It did so again after a restart.",
        false => "",
    };
    let note = format!(
        "{what} was followed by the end of the process, which {}.{again}",
        exit.how
    );
    let cause = suspect.bad_input.unwrap_or("valid-call");
    let draft = with_last_words(Draft::new(Code::ServerDied, cause, note), exit)
        .fix("Catch the error that standard error shows, and answer the request with it.")
        .at(suspect.request.or(exit.after));
    match &suspect.tool {
        Some(tool) => draft.in_tool(tool),
        None => draft.once_for(what),
    }
}

/// A client of both eras can start the server again, and loses only time.
pub fn discovery_ends_it(exit: &Exit, request: usize) -> Draft {
    let note = format!(
        "After server/discover, with which new clients open, the process {}. Only a client that starts it again gets in.",
        exit.how
    );
    with_last_words(
        Draft::new(Code::ClientStopped, "discover-first", note),
        exit,
    )
    .severity(Severity::Low)
    .fix("Answer a method that you do not know with -32601, even before initialize.")
    .once_for("discover-first")
    .at(request)
}

/// Quotes the line that names the error, as a trace has it at its start or at its end, and then all.
pub(super) fn with_last_words(draft: Draft, exit: &Exit) -> Draft {
    let lines = Vec::from_iter(exit.last_words.lines());
    let lines = &lines[lines.len().saturating_sub(MAX_LAST_LINES)..];
    let mut said = (lines.iter().rev()).filter(|it| it.contains(char::is_alphanumeric));
    let names_it = |line: &&&str| {
        // Python draws a bar before each line of a group of exceptions.
        let line = line.trim_start().strip_prefix("| ").unwrap_or(line);
        let is_an_error =
            error_text::is_an_exception(line) || line.to_lowercase().contains("error");
        is_an_error && !line.starts_with(char::is_whitespace)
    };
    let Some(line) = said.clone().find(names_it).or(said.next()) else {
        return draft.remark("It wrote nothing to standard error.");
    };
    let (line, all) = (shown(line.trim(), MAX_SHORT_CHARS), lines.join("\n"));
    let quotes = [&*line, &all];
    draft
        .remark("The quote is from its standard error.")
        .quoting(&quotes[..1 + usize::from(all.trim() != line)])
}
