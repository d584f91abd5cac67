//! A reply, read within bounds.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use coldconnect_golden::Evidence;
use http::header::HeaderMap;
use serde_json::Value;

use super::failure::Failure;
use crate::model::text::shown;

const MAX_EXCERPT_CHARS: usize = 300;
/// The headers that a finding can rest on. None of them holds a secret.
const TELLING_HEADERS: [&str; 13] = [
    "access-control-allow-origin",
    "access-control-expose-headers",
    "allow",
    "cf-mitigated",
    "content-encoding",
    "content-length",
    "content-type",
    "location",
    "retry-after",
    "server",
    "www-authenticate",
    "x-amzn-errortype",
    "x-vercel-error",
];

/// How far to read an event stream, which a server may keep open for ever.
/// Any other body is read to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StreamUntil {
    Headers,
    FirstEvent,
    RpcResponse,
    Question,
}

/// What the bytes were like, for telling why a reply cannot be read.
#[derive(Clone, Debug, Default)]
pub struct Arrival {
    /// Before decompression.
    pub bytes: usize,
    /// The body is not in an encoding that was asked for, or is not what its label says.
    pub is_undecoded: bool,
    /// What the JSON takes in memory.
    pub weight: usize,
    /// Why the body, or an event's data, is not JSON.
    pub json_error: Option<Arc<serde_json::Error>>,
    /// The type of the event that held the response.
    pub event: Option<String>,
    /// No blank line followed the response.
    pub is_event_unended: bool,
    /// The stream stayed open after that.
    pub is_left_open: bool,
    pub last_event_id: Option<String>,
    pub retry: Option<Duration>,
    pub event_ids: Vec<String>,
    /// How many notices had come when the reader began to linger.
    pub early: Option<usize>,
    /// The server ended the stream while it was being read.
    pub has_ended: bool,
    pub took: Duration,
    /// It is a line from a process, whose status only says whether a response was due.
    pub is_of_a_process: bool,
    /// That process was started for it.
    pub was_a_start: bool,
}

/// A request of the server's, in an event stream.
#[derive(Clone, Debug)]
pub struct Question {
    pub id: Value,
    pub is_a_ping: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The place of its request in the log.
    pub request: usize,
    pub status: u16,
    pub headers: HeaderMap,
    /// After decompression.
    pub body: Vec<u8>,
    pub arrival: Arrival,
    /// The body as JSON; for an event stream, the JSON-RPC response in it.
    pub json: Option<Value>,
    /// The type of an event stream's first event.
    pub first_event: Option<String>,
    pub questions: Vec<Question>,
    /// The stream's other messages, in their order.
    pub notices: Vec<Value>,
    /// The stream has paused after a question, and the transport can read on.
    pub is_paused: bool,
    /// Why the body did not arrive whole. The status and headers stand all the same.
    pub failure: Option<Failure>,
    /// Whether the body held one of the user's credentials, which has been cut out of it.
    pub echoes_a_credential: bool,
    /// The JSON with its secrets still in it, where the request asked the issuer for some.
    pub issued: Value,
}

impl Reply {
    pub fn of_a_process(request: usize, notices: Vec<Value>) -> Self {
        let mut reply = Self {
            request,
            notices,
            status: 200,
            ..Self::default()
        };
        reply.arrival.is_of_a_process = true;
        reply
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Every header line, with names in lower case.
    pub fn header_lines(&self) -> impl Iterator<Item = (&str, String)> {
        self.headers.iter().map(|(name, value)| {
            (
                name.as_str(),
                String::from_utf8_lossy(value.as_bytes()).into(),
            )
        })
    }

    pub fn media_type(&self) -> String {
        let content_type = self.header("content-type").unwrap_or_default();
        content_type
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
    }

    /// In lower case. None if the body is sent as it is.
    pub fn encoding(&self) -> Option<String> {
        let encoding = self.header("content-encoding")?.trim().to_lowercase();
        (!matches!(&*encoding, "" | "identity")).then_some(encoding)
    }

    /// Where a redirect leads, as the server wrote it.
    pub fn location(&self) -> Option<&str> {
        self.header("location")
            .filter(|_| matches!(self.status, 301..=303 | 307 | 308))
    }

    /// The challenges with which a tool's result asks for a sign-in, in the way of ChatGPT's apps.
    pub fn challenges_in_the_result(&self) -> impl Iterator<Item = &str> {
        let result = self.json.as_ref().map_or(&Value::Null, |it| &it["result"]);
        let lines = &result["_meta"]["mcp/www_authenticate"];
        let lines = lines.as_array().into_iter().flatten().chain([lines]);
        (lines.filter(|_| result["isError"] == true)).filter_map(Value::as_str)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_event_stream(&self) -> bool {
        self.media_type() == "text/event-stream"
    }

    /// The HTTP+SSE transport opens by naming the URL to post to.
    pub fn is_legacy_sse(&self) -> bool {
        self.first_event.as_deref() == Some("endpoint")
    }

    /// The body, up to its first byte that is not UTF-8. Empty if it could not be decompressed.
    pub fn text(&self) -> &str {
        let first = self.body.utf8_chunks().next();
        let first = first.filter(|_| !self.arrival.is_undecoded);
        first.map_or("", |chunk| chunk.valid())
    }

    /// The `error` member of a JSON-RPC response, whatever its id.
    pub fn rpc_error(&self) -> Option<&Value> {
        let message = self.json.as_ref()?;
        let error = message.get("error").filter(|error| !error.is_null())?;
        (message.get("jsonrpc").is_some() || error["code"].is_i64()).then_some(error)
    }

    /// The server's most telling words, verbatim: an error's message, a page's title, or the start
    /// of the body. Empty if it said nothing.
    pub fn excerpt(&self) -> &str {
        let message = self.rpc_error().and_then(|error| error["message"].as_str());
        if let Some(message) = message.filter(|message| !message.trim().is_empty()) {
            return start_of(message, 10 * MAX_EXCERPT_CHARS);
        }
        let text = page_title(self.text()).unwrap_or(self.text());
        start_of(text.trim(), MAX_EXCERPT_CHARS)
    }

    /// The start of the body in lower case, where a page shows its marks.
    pub fn lowered_start(&self) -> String {
        start_of(self.text(), 64 << 10).to_ascii_lowercase()
    }

    pub fn evidence(&self) -> Evidence {
        let telling = TELLING_HEADERS.into_iter().filter_map(|name| {
            Some((
                name.to_owned(),
                shown(self.header(name)?, MAX_EXCERPT_CHARS),
            ))
        });
        let mut evidence = Evidence::default();
        evidence.status = (!self.arrival.is_of_a_process).then_some(self.status);
        evidence.headers = BTreeMap::from_iter(telling);
        evidence.body = shown(self.text().trim(), MAX_EXCERPT_CHARS);
        evidence
    }

    /// What to list under `errors`.
    pub fn error_text(&self) -> String {
        match self.excerpt() {
            "" => self.status.to_string(),
            excerpt => excerpt.to_owned(),
        }
    }

    #[cfg(test)]
    pub fn sample(status: u16, headers: &[(&'static str, &str)], body: &str) -> Self {
        Self {
            status,
            headers: headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect(),
            body: body.into(),
            json: serde_json::from_str(body).ok(),
            ..Self::default()
        }
    }
}

fn start_of(text: &str, most_chars: usize) -> &str {
    (text.char_indices().nth(most_chars)).map_or(text, |(end, _)| &text[..end])
}

fn page_title(page: &str) -> Option<&str> {
    // Lowering only ASCII keeps every offset valid for the original.
    let lowered = page.to_ascii_lowercase();
    let start = lowered.find("<title>")? + "<title>".len();
    let length = lowered[start..].find("</title>")?;
    Some(&page[start..start + length]).filter(|title| !title.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        r#"{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"No \"key\""}}"#,
        r#"No "key""#
    )]
    #[case("<html>É<TITLE> Bad gateway </TITLE></html>", "Bad gateway")]
    #[case("upstream gone\n", "upstream gone")]
    #[case(" \n", "502")]
    fn error_text_is_the_servers_own(#[case] body: &str, #[case] expected: &str) {
        assert_eq!(Reply::sample(502, &[], body).error_text(), expected);
    }

    #[test]
    fn an_excerpt_is_cut_between_characters() {
        let reply = Reply::sample(500, &[], &"é".repeat(1000));
        assert_eq!(reply.excerpt(), "é".repeat(MAX_EXCERPT_CHARS));
    }
}
