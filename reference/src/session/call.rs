//! The one way to call a tool, and to sort what comes of any such request.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::answer::result_of;
use super::mirror::mirrored_headers;
use super::sign_in::attempt::Redirects;
use super::{Session, blames_the_session};
use crate::model::error_text::wants_a_capability;
use crate::model::exchange::{Answer, Exchange};
use crate::model::http::failure::Failure;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::log::Log;
use crate::model::request_error::{NoReply, RequestError};
use crate::model::rpc::{INVALID_PARAMS, MAY_ASK_FOR_INPUT, MISSING_CAPABILITY};
use crate::model::tools::tool::Tool;

impl Session<'_> {
    pub fn call_request(&mut self, tool: &Tool, arguments: &Value) -> Request {
        let params = json!({ "name": tool.name, "arguments": arguments });
        let mut request = self.next_request("tools/call", params);
        if self.is_stateless() {
            request.headers.extend(mirrored_headers(tool, arguments));
        }
        request
    }

    /// Sends a request, and follows no redirect: each hop would be one more
    /// call. A signed one is sent again if a new token may get it in.
    pub async fn exchange(&mut self, request: &Request) -> Exchange {
        let asked = Asked {
            id: &request.id,
            method: request.rpc.unwrap_or_default(),
            is_in_a_session: request.headers.contains_key("mcp-session-id"),
            expects_refusal: request.expects_refusal,
            may_be_unknown: request.may_be_unknown,
        };
        let (start, waited, spent) = (
            Instant::now(),
            self.transport.waited,
            self.transport.spent(),
        );
        let mut reply = self.reply_to(request, Redirects::Left).await;
        // A probe ends its session here, so a ping that came with the response needs no answer.
        if let Some(whole) = reply.as_mut().ok().filter(|_| request.is_an_experiment) {
            self.questions.append(&mut whole.questions);
            reply = self.answer_questions().await.and(reply);
        }
        let mut exchange = Exchange::of(reply, &asked, &mut self.transport.log);
        let took = (start.elapsed()).saturating_sub(self.transport.waited - waited);
        exchange.took = exchange.took.max(took);
        exchange.was_ahead = request.ahead.is_some();
        exchange.was_sent = exchange.was_ahead || self.transport.spent() > spent;
        exchange
    }
}

/// What is known of a request before its reply is read.
struct Asked<'a> {
    id: &'a Value,
    method: &'static str,
    is_in_a_session: bool,
    expects_refusal: bool,
    may_be_unknown: bool,
}

impl Exchange {
    fn of(reply: Result<Reply, RequestError>, asked: &Asked, log: &mut Log) -> Self {
        let got = reply.as_ref().map_or_else(RequestError::reply, Some);
        let mut exchange = Self {
            request: got
                .map(|it| it.request)
                .or(log.latest())
                .unwrap_or_default(),
            status: got.map(|it| it.status),
            answer: Answer::Explained,
            how: String::new(),
            text: String::new(),
            took: got.map_or(Duration::ZERO, |it| it.arrival.took),
            arguments: Value::Null,
            echoes_a_credential: got.is_some_and(|it| it.echoes_a_credential),
            was_sent: true,
            was_ahead: false,
            session_id: got.and_then(|it| it.headers.get("mcp-session-id")).cloned(),
            cause: "result",
            error: None,
        };
        let mut notices = got.iter().flat_map(|it| &it.notices);
        let has_asked = notices.any(|it| it.get("id").is_some() && it["method"] != "ping");
        match reply.and_then(|reply| result_in(reply, asked, log)) {
            Ok(result) => exchange.take_result(result),
            Err(error) => {
                exchange.take_error(&error, asked);
                (exchange.cause, exchange.error) = (error.kind(), Some(error));
            }
        }
        let wants_more = has_asked
            || exchange.error_code() == Some(MISSING_CAPABILITY)
            || MAY_ASK_FOR_INPUT.contains(&asked.method) && wants_a_capability(&exchange.text);
        if wants_more && matches!(exchange.answer, Answer::Refusal(_)) {
            exchange.answer = Answer::Unequipped;
        }
        exchange
    }

    fn take_result(&mut self, result: Value) {
        self.text = text_of(&result);
        if result["isError"] == true {
            self.cause = "is-error";
        }
        (self.how, self.answer) = match result["isError"] == true {
            true => (
                "gave a result marked isError".into(),
                Answer::Refusal(result),
            ),
            false
                if matches!(
                    result["resultType"].as_str(),
                    Some("input_required" | "task")
                ) =>
            {
                ("gave an interim result".into(), Answer::Interim(result))
            }
            false => ("was answered as a success".into(), Answer::Result(result)),
        };
    }

    fn take_error(&mut self, error: &RequestError, asked: &Asked) {
        self.how = match error {
            RequestError::Auth(reply) if reply.status >= 400 => {
                format!("was refused with {}", reply.status)
            }
            _ => error.summary(),
        };
        let rpc = error.reply().and_then(Reply::rpc_error);
        match (rpc, error.reply()) {
            (Some(error), _) => append_strings(error, &mut self.text),
            (None, Some(reply)) => self.text = reply.text().to_owned(),
            (None, None) => {}
        }
        self.answer = match error {
            RequestError::NoReply(NoReply::Failed(failure)) => match failure {
                Failure::Broken(_) | Failure::Exited(_) => Answer::Crash,
                Failure::Misframed => Answer::Explained,
                Failure::Unstarted(_) => Answer::Unreachable,
                Failure::Timeout(_) => Answer::Silence,
                Failure::TooLarge | Failure::TooManyValues => Answer::Flood,
                Failure::Connect(_) | Failure::Tls(_) | Failure::Proxy(_) | Failure::Network(_) => {
                    Answer::Unreachable
                }
            },
            RequestError::Explained(reply) if asked.expects_refusal => {
                match reply.body.is_empty() || reply.is_event_stream() {
                    true => Answer::Silence,
                    false => Answer::Unreadable,
                }
            }
            RequestError::NoReply(_) | RequestError::Explained(_) => Answer::Explained,
            RequestError::Auth(_) => Answer::Denied,
            RequestError::Rejected(reply) => match reply.status {
                500.. => Answer::Crash,
                402 => Answer::Denied,
                400 | 404 if asked.is_in_a_session && disowns_the_session(reply, asked) => {
                    Answer::SessionGone
                }
                _ => Answer::Refusal(rpc.cloned().unwrap_or_default()),
            },
            RequestError::Unanswered(_, why) if why.change == "response empty" => Answer::Silence,
            RequestError::Unanswered(..) => Answer::Unreadable,
        };
    }
}

/// The reply to bad input is not held to the form of a response, as its id may be unknown.
fn result_in(mut reply: Reply, asked: &Asked, log: &mut Log) -> Result<Value, RequestError> {
    let result = (reply.json.as_mut()).and_then(|it| it.get_mut("result"));
    match result.filter(|_| asked.expects_refusal) {
        Some(result) => Ok(result.take()),
        None if asked.expects_refusal => {
            result_of(reply, asked.id, asked.method, &mut Log::default())
        }
        None => result_of(reply, asked.id, asked.method, log),
    }
}

/// Some servers also answer 404 for a tool or a method that they lack.
fn disowns_the_session(reply: &Reply, asked: &Asked) -> bool {
    let is_of_arguments = reply
        .rpc_error()
        .is_some_and(|it| it["code"] == INVALID_PARAMS);
    (blames_the_session(reply) && !is_of_arguments)
        || (reply.status == 404 && !asked.expects_refusal && !asked.may_be_unknown)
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
    use crate::session::answer::accepted;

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
            id: &1.into(),
            may_be_unknown: false,
            method: "tools/call",
            is_in_a_session: true,
            expects_refusal: true,
        };
        let reply = accepted(Ok(Reply::sample(status, JSON, body)));
        let answer = Exchange::of(reply, &asked, &mut Log::default()).answer;
        assert!(format!("{answer:?}").starts_with(kind), "{answer:?}");
    }
}
