//! What became of one request of the tester's, in the terms that its checks use.

use std::time::Duration;

use serde_json::Value;

use crate::auth::asks_for_a_key;
use crate::journal::{Journal, shown};
use crate::mcp::{INVALID_PARAMS, Trouble, accepted, blames_the_session, result_of};
use crate::net::{Failure, NoReply, Reply};

const MAX_QUOTED_CHARS: usize = 300;
const MAX_KEPT_CHARS: usize = 2_000;
const INTERNAL_ERROR: i64 = -32603;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// A result that is not marked as an error.
    Result(Value),
    /// A JSON-RPC error, a result marked `isError` or a 4xx status, with the error or the result.
    Refusal(Value),
    /// A 5xx status, or a connection that broke.
    Crash,
    /// No response came, in time or at all.
    Silence,
    /// The request never left.
    Unreachable,
    /// The credential does not reach this far.
    Denied,
    SessionGone,
    /// An error that tells of a rate limit, and that waiting did not end.
    Limited,
    /// More came than the tester reads.
    Flood,
    /// No client could read the response.
    Unreadable,
    /// Another finding tells of it.
    Explained,
}

#[derive(Debug)]
pub struct Exchange {
    /// Its place in the log.
    pub request: usize,
    pub answer: Answer,
    pub status: Option<u16>,
    /// Ends a sentence that starts with the request.
    pub how: String,
    /// What a model would be shown of the reply.
    pub text: String,
    pub took: Duration,
    /// Null unless it called a listed tool.
    pub arguments: Value,
    pub echoes_a_credential: bool,
}

/// What is known of a request before its reply is read.
pub struct Asked {
    pub id: u64,
    pub method: &'static str,
    pub is_in_a_session: bool,
    pub expects_refusal: bool,
}

impl Exchange {
    pub fn of(reply: Result<Reply, Trouble>, asked: &Asked, journal: &mut Journal) -> Self {
        let sent = journal.latest();
        let got = reply.as_ref().map_or_else(Trouble::reply, Some);
        let mut exchange = Self {
            request: got.map_or(sent, |it| it.request),
            status: got.map(|it| it.status),
            answer: Answer::Explained,
            how: String::new(),
            text: String::new(),
            took: Duration::ZERO,
            arguments: Value::Null,
            echoes_a_credential: reply.as_ref().is_ok_and(|it| it.echoes_a_credential),
        };
        let result = reply.and_then(|reply| accepted(Ok(reply)));
        match result.and_then(|reply| result_in(reply, asked, journal)) {
            Ok(result) => exchange.take_result(result),
            Err(trouble) => exchange.take_trouble(&trouble, asked),
        }
        exchange
    }

    fn take_result(&mut self, result: Value) {
        self.text = text_of(&result);
        (self.how, self.answer) = match result["isError"] == true {
            true => (
                "gave a result marked isError".into(),
                Answer::Refusal(result),
            ),
            false => ("was answered as a success".into(), Answer::Result(result)),
        };
    }

    fn take_trouble(&mut self, trouble: &Trouble, asked: &Asked) {
        self.how = match trouble {
            Trouble::Auth(reply) if reply.status >= 400 => {
                format!("was refused with {}", reply.status)
            }
            _ => trouble.summary(),
        };
        let error = trouble.reply().and_then(Reply::rpc_error);
        match (error, trouble.reply()) {
            (Some(error), _) => append_strings(error, &mut self.text),
            (None, Some(reply)) => self.text = reply.text().to_owned(),
            (None, None) => {}
        }
        self.answer = match trouble {
            Trouble::NoReply(NoReply::Failed(failure)) => match failure {
                Failure::Broken(_) => Answer::Crash,
                Failure::Timeout(_) => Answer::Silence,
                Failure::TooLarge | Failure::TooManyValues => Answer::Flood,
                Failure::Connect(_) | Failure::Tls(_) | Failure::Proxy(_) | Failure::Network(_) => {
                    Answer::Unreachable
                }
            },
            Trouble::Explained(reply) if asked.expects_refusal => {
                match reply.body.is_empty() || reply.is_event_stream() {
                    true => Answer::Silence,
                    false => Answer::Unreadable,
                }
            }
            Trouble::NoReply(_) | Trouble::Explained(_) => Answer::Explained,
            Trouble::Auth(_) => Answer::Denied,
            Trouble::Rejected(reply) => match reply.status {
                500.. => Answer::Crash,
                402 => Answer::Denied,
                400 | 404 if asked.is_in_a_session && disowns_the_session(reply, asked) => {
                    Answer::SessionGone
                }
                _ => Answer::Refusal(error.cloned().unwrap_or_default()),
            },
            Trouble::Unanswered(_, why) if why.change == "response empty" => Answer::Silence,
            Trouble::Unanswered(..) => Answer::Unreadable,
        };
    }

    pub fn result(&self) -> Option<&Value> {
        match &self.answer {
            Answer::Result(result) => Some(result),
            _ => None,
        }
    }

    /// Also by an error that only speaks of keys, which may be the tool's own.
    pub fn is_denied_in_any_way(&self) -> bool {
        self.answer == Answer::Denied
            || matches!(self.answer, Answer::Refusal(_)) && asks_for_a_key(&self.quote())
    }

    /// A copy to keep, with only the start of the server's words.
    pub fn abridged(&self) -> Self {
        Self {
            answer: match &self.answer {
                Answer::Result(_) => Answer::Result(Value::Null),
                Answer::Refusal(_) => Answer::Refusal(Value::Null),
                other => other.clone(),
            },
            how: self.how.clone(),
            text: shown(&self.text, MAX_KEPT_CHARS),
            arguments: Value::Null,
            ..*self
        }
    }

    /// The code of its JSON-RPC error.
    pub fn error_code(&self) -> Option<i64> {
        match &self.answer {
            Answer::Refusal(error) => error["code"].as_i64(),
            _ => None,
        }
    }

    /// Whether the server may be down, rather than refusing this one request.
    pub fn is_a_breakdown(&self) -> bool {
        matches!(
            self.answer,
            Answer::Crash | Answer::Silence | Answer::Unreachable
        ) || self.error_code() == Some(INTERNAL_ERROR)
    }

    /// The first line of the server's words.
    pub fn quote(&self) -> String {
        let first = self
            .text
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty());
        shown(first.unwrap_or_default(), MAX_QUOTED_CHARS)
    }
}

/// The reply to bad input is not held to the form of a response, as its id may be unknown.
fn result_in(mut reply: Reply, asked: &Asked, journal: &mut Journal) -> Result<Value, Trouble> {
    let result = (reply.json.as_mut()).and_then(|it| it.get_mut("result"));
    match result.filter(|_| asked.expects_refusal) {
        Some(result) => Ok(result.take()),
        None if asked.expects_refusal => {
            result_of(reply, asked.id, asked.method, &mut Journal::default())
        }
        None => result_of(reply, asked.id, asked.method, journal),
    }
}

/// Some servers also answer 404 for a tool or a method that they lack.
fn disowns_the_session(reply: &Reply, asked: &Asked) -> bool {
    let is_of_arguments = reply
        .rpc_error()
        .is_some_and(|it| it["code"] == INVALID_PARAMS);
    (blames_the_session(reply) && !is_of_arguments)
        || (reply.status == 404 && !asked.expects_refusal)
}

/// The texts of a result's content, or else its structured content.
fn text_of(result: &Value) -> String {
    let parts = result["content"].as_array().into_iter().flatten();
    let texts =
        parts.filter_map(|part| part["text"].as_str().or(part["resource"]["text"].as_str()));
    let text = Vec::from_iter(texts).join("\n");
    match result.get("structuredContent") {
        Some(structured) if text.is_empty() => structured.to_string(),
        _ => text,
    }
}

/// Each string in `value`, on a line of its own.
fn append_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(it) => text.extend([it, "\n"]),
        Value::Array(items) => items.iter().for_each(|it| append_strings(it, text)),
        Value::Object(fields) => fields.values().for_each(|it| append_strings(it, text)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const JSON: &[(&str, &str)] = &[("content-type", "application/json")];

    #[rstest]
    #[case(200, r#"{"jsonrpc":"2.0","id":1,"result":{}}"#, "Result")]
    #[case(
        200,
        r#"{"jsonrpc":"2.0","id":1,"result":{"isError":true}}"#,
        "Refusal"
    )]
    #[case(
        200,
        r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"session_id is required"}}"#,
        "Refusal"
    )]
    #[case(
        404,
        r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"No such method"}}"#,
        "Refusal"
    )]
    #[case(404, "Session not found", "SessionGone")]
    #[case(
        500,
        r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"Oops"}}"#,
        "Crash"
    )]
    #[case(202, "", "Silence")]
    #[case(403, "", "Denied")]
    fn sorts_the_reply_to_bad_input(#[case] status: u16, #[case] body: &str, #[case] kind: &str) {
        let asked = Asked {
            id: 1,
            method: "tools/call",
            is_in_a_session: true,
            expects_refusal: true,
        };
        let reply = Ok(Reply::sample(status, JSON, body));
        let answer = Exchange::of(reply, &asked, &mut Journal::default()).answer;
        assert!(format!("{answer:?}").starts_with(kind), "{answer:?}");
    }
}
