//! What became of one request in a session.

use std::time::Duration;

use coldconnect_golden::Call;
use http::header::HeaderValue;
use serde_json::Value;

use super::error_text;
use super::http::demand::asks_for_a_key;
use super::http::failure::Failure;
use super::http::reply::Reply;
use super::process::Exit;
use super::quote::telling_part;
use super::request_error::{NoReply, RequestError};
use super::response::for_the_report;
use super::rpc::INTERNAL_ERROR;
use super::secrets::{mask_texts, masked_name};
use super::text::shown;
use super::tools::tool::Tool;
use super::words;

const MAX_QUOTED_CHARS: usize = 300;
const MAX_KEPT_CHARS: usize = 2_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// A result that is not marked as an error.
    Result(Value),
    /// A result that asks for input, or that names a task. It is not the output yet.
    Interim(Value),
    /// An error that asks for a capability which the request did not declare.
    Unequipped,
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
    pub was_sent: bool,
    /// Other requests may have been under way beside it.
    pub was_ahead: bool,
    /// The session that its reply names.
    pub session_id: Option<HeaderValue>,
    /// Its kind of ending, for a program to read.
    pub cause: &'static str,
    /// Why there is no result.
    pub error: Option<RequestError>,
}

impl Exchange {
    /// For a call that the check's own guard has not let out. Its text says why.
    pub fn held_back(why: String) -> Self {
        Self {
            request: 0,
            answer: Answer::Explained,
            status: None,
            how: "was not sent".into(),
            text: why,
            took: Duration::ZERO,
            arguments: Value::Null,
            echoes_a_credential: false,
            was_sent: false,
            was_ahead: false,
            session_id: None,
            cause: "held-back",
            error: None,
        }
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
            error: None,
            session_id: None,
            ..*self
        }
    }

    /// The whole reply, where it holds no result.
    pub fn reply(&self) -> Option<&Reply> {
        self.error.as_ref()?.reply()
    }

    /// How the process ended, where that is why there is no result.
    pub fn exit(&self) -> Option<&Exit> {
        match &self.error {
            Some(RequestError::NoReply(NoReply::Failed(Failure::Exited(exit)))) => Some(exit),
            _ => None,
        }
    }

    /// Its JSON-RPC error under any status, or null.
    pub fn rpc_error(&self) -> &Value {
        self.reply()
            .and_then(Reply::rpc_error)
            .unwrap_or(&Value::Null)
    }

    /// Whether the server itself refused or broke down, and not for want of a right or of a wait.
    pub fn has_failed(&self) -> bool {
        let is_bad = matches!(
            self.answer,
            Answer::Refusal(_) | Answer::Crash | Answer::Silence | Answer::Unreadable
        );
        is_bad && !self.is_denied_in_any_way() && !error_text::tells_of_a_rate_limit(&self.text)
    }

    /// The code of its JSON-RPC error.
    pub fn error_code(&self) -> Option<i64> {
        match &self.answer {
            Answer::Refusal(error) => error["code"].as_i64(),
            _ => None,
        }
    }

    pub fn has_crashed_or_hung(&self) -> bool {
        matches!(self.answer, Answer::Crash | Answer::Silence)
    }

    /// Whether the server may be down, rather than refusing this one request.
    pub fn is_a_breakdown(&self) -> bool {
        matches!(
            self.answer,
            Answer::Crash | Answer::Silence | Answer::Unreachable
        ) || self.error_code() == Some(INTERNAL_ERROR)
    }

    pub fn has_worked(&self, tool: &Tool) -> bool {
        self.result().is_some() && !self.is_a_hidden_failure(tool)
    }

    /// Whether its text tells only of a failure, and the tool was not asked for one.
    pub fn is_a_hidden_failure(&self, tool: &Tool) -> bool {
        let asks_for_one =
            || (error_text::words_of(&self.arguments.to_string()).iter()).any(|it| it == "error");
        let name = tool.name_words();
        let is_named = |list: &[&str]| name.iter().any(|it| words::is_among(it, list));
        // A search that finds nothing has answered, and so has a test of whether something is there.
        let may_find_nothing = is_named(&[
            "check", "exist", "find", "has", "is", "lookup", "query", "recall", "search",
        ]);
        let only_reads =
            tool.is_marked_read_only() || name.iter().any(|it| words::is_retrieval_verb(it));
        let names_a_thing = || {
            let mut keys = self
                .arguments
                .as_object()
                .into_iter()
                .flat_map(|it| it.keys());
            let points = |it: &String| {
                words::is_among(
                    it,
                    &["file", "filename", "id", "name", "number", "path", "uuid"],
                )
            };
            keys.any(|it| words::split(it).last().is_some_and(points))
        };
        let fails_in_plain_words = || {
            error_text::only_misses(&self.text) && (!only_reads || names_a_thing())
                || !only_reads && error_text::only_declines(&self.text)
        };
        (error_text::is_only_an_error(&self.text) || !may_find_nothing && fails_in_plain_words())
            && !error_text::may_report_on_errors(tool)
            && !asks_for_one()
    }

    /// As a report tells of a call. Its arguments may be the server's text too.
    pub fn as_call(&self, tool: &Tool) -> Call {
        let response = match (&self.error, &self.answer) {
            (Some(error), _) => error.reply().and_then(Reply::rpc_error),
            (None, Answer::Result(it) | Answer::Refusal(it) | Answer::Interim(it)) => Some(it),
            (None, _) => None,
        };
        let mut arguments = self.arguments.clone();
        mask_texts(&mut arguments);
        Call {
            tool: masked_name(&tool.name).into_owned(),
            arguments,
            response: for_the_report(response.cloned().unwrap_or_default()),
        }
    }

    /// What the server said went wrong, or the first line of a result.
    pub fn quote(&self) -> String {
        let may_be_data = self.result().is_some() && !error_text::is_only_an_error(&self.text);
        shown(telling_part(&self.text, may_be_data), MAX_QUOTED_CHARS)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("add_heading", "Document a.docx does not exist", true)]
    #[case("task_get", "Task not found", true)]
    #[case(
        "open_task",
        r#"{"status": "task_not_found", "message": "No such task"}"#,
        true
    )]
    #[case("add_heading", "Cannot change a protected document.", true)]
    #[case(
        "add_heading",
        "The document does not exist, so it was created.",
        false
    )]
    #[case("task_get", r#"{"id": 7, "title": "Page not found"}"#, false)]
    #[case("task_get", "Cannot log in", false)]
    #[case("search_tasks", "Task not found", false)]
    #[case("file_exists", "It does not exist.", false)]
    fn a_failure_may_be_in_plain_words(
        #[case] name: &str,
        #[case] text: &str,
        #[case] is_one: bool,
    ) {
        let exchange = Exchange {
            arguments: json!({ "id": 7 }),
            ..Exchange::held_back(text.into())
        };
        let tool = Tool::new(json!({ "name": name })).unwrap();
        assert_eq!(exchange.is_a_hidden_failure(&tool), is_one);
    }
}
