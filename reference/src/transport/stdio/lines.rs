//! Sorts a server's standard output into messages and all else.

use serde_json::Value;

use crate::model::http::failure::Failure;
use crate::model::json;
use crate::model::process::Misframing;
use crate::transport::body::MAX_BODY_BYTES;

/// How a message begins, in whichever order its library writes the keys.
const FIRST_KEYS: [&str; 5] = ["jsonrpc", "result", "id", "method", "error"];

#[derive(Debug, PartialEq)]
pub enum Piece {
    Message(Value, Vec<u8>),
    Noise(String),
    /// The message is null where it has not been read.
    Misframed(Misframing, Value, String),
    Excess(Failure),
}

#[derive(Default)]
pub struct Lines {
    line: Vec<u8>,
    /// The rest of a line that was too long is dropped.
    is_skipping: bool,
    /// Lines that may turn out to be one indented message.
    block: String,
    /// From the first header on, lines mean nothing.
    has_headers: bool,
}

impl Lines {
    pub fn feed(&mut self, chunk: &[u8]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for part in chunk.split_inclusive(|&byte| byte == b'\n') {
            if !self.is_skipping {
                self.line.extend_from_slice(part);
            }
            if self.line.len() > MAX_BODY_BYTES {
                (self.line, self.is_skipping) = (Vec::new(), true);
                pieces.push(Piece::Excess(Failure::TooLarge));
            }
            if part.ends_with(b"\n") && !std::mem::take(&mut self.is_skipping) {
                let line = std::mem::take(&mut self.line);
                self.take(line, &mut pieces);
            }
        }
        pieces
    }

    /// After a silence. At the end of the output, nothing is kept for later.
    pub fn flush(&mut self, is_the_end: bool) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.drop_the_block(&mut pieces);
        let is_small = json::weight(&self.line) <= json::MAX_WEIGHT;
        let text = String::from_utf8_lossy(&self.line).into_owned();
        if let Some((_, message)) = message_within(&text).filter(|_| is_small) {
            self.line.clear();
            pieces.push(self.misframed(Misframing::Unended, message, text));
        } else if is_the_end && !text.trim().is_empty() && !text.starts_with('{') {
            // A message that breaks off is part of the crash.
            pieces.push(Piece::Noise(text));
        }
        pieces
    }

    fn take(&mut self, line: Vec<u8>, pieces: &mut Vec<Piece>) {
        if json::weight(&line) > json::MAX_WEIGHT {
            return pieces.push(Piece::Excess(Failure::TooManyValues));
        }
        let text = String::from_utf8_lossy(&line);
        let is_nested = !self.block.is_empty() && text.starts_with(char::is_whitespace);
        let parsed = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}').trim_end());
        let is_cut_short = parsed.as_ref().is_err_and(serde_json::Error::is_eof);
        if let Some(message) = parsed.ok().filter(|it| !is_nested && is_a_message(it)) {
            self.drop_the_block(pieces);
            return pieces.push(match self.has_headers {
                true => self.misframed(Misframing::ContentLength, message, text.into()),
                false => Piece::Message(message, line),
            });
        }
        if !self.block.is_empty() || is_cut_short && text.starts_with('{') {
            return self.extend_the_block(&text, pieces);
        }
        let text = text.trim_end().to_owned();
        let start = text.get(..15).unwrap_or_default();
        if start.eq_ignore_ascii_case("content-length:") {
            self.has_headers = true;
            pieces.push(self.misframed(Misframing::ContentLength, Value::Null, text));
        } else if let Some((at, message)) = message_within(&text) {
            let how = match at {
                0 => Misframing::Unended,
                _ => Misframing::AfterText,
            };
            pieces.push(self.misframed(how, message, text));
        } else if !self.has_headers {
            pieces.push(Piece::Noise(text));
        }
    }

    /// A block is parsed once, where a line may close it, so that its cost stays linear.
    fn extend_the_block(&mut self, line: &str, pieces: &mut Vec<Piece>) {
        self.block.push_str(line);
        if !line.starts_with('}') && self.block.len() <= MAX_BODY_BYTES {
            return;
        }
        self.drop_the_block(pieces);
    }

    fn drop_the_block(&mut self, pieces: &mut Vec<Piece>) {
        let block = std::mem::take(&mut self.block);
        if block.is_empty() {
            return;
        }
        // A line end inside a string is no JSON, and is the commonest way to get here.
        let joined = block.replace(['\r', '\n'], " ");
        let is_small = json::weight(joined.as_bytes()) <= json::MAX_WEIGHT;
        let message = is_small.then(|| serde_json::from_str(&joined).ok());
        pieces.push(match message.flatten().filter(is_a_message) {
            Some(message) => self.misframed(Misframing::SeveralLines, message, block),
            None => Piece::Noise(block.trim_end().to_owned()),
        });
    }

    fn misframed(&self, how: Misframing, message: Value, text: String) -> Piece {
        let how = match self.has_headers {
            true => Misframing::ContentLength,
            false => how,
        };
        Piece::Misframed(how, message, text)
    }
}

/// A response that only lacks its version is one still, and has a finding of its own.
fn is_a_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    let is_a_response = has("result") || has("error");
    has("jsonrpc") && (is_a_response || has("method") || has("id")) || has("id") && is_a_response
}

/// The response in a line that holds more, and where it starts. A log of a request is none.
fn message_within(line: &str) -> Option<(usize, Value)> {
    let starts = FIRST_KEYS.map(|key| line.find(&format!("{{\"{key}\"")));
    let at = starts.into_iter().flatten().min()?;
    let mut values = serde_json::Deserializer::from_str(&line[at..]).into_iter::<Value>();
    let is_a_response = |it: &Value| it.get("jsonrpc").is_some() && it.get("method").is_none();
    Some((at, values.find_map(|it| it.ok().filter(is_a_response))?))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const REPLY: &str = r#"{"jsonrpc":"2.0","id":1,"result":{}}"#;

    fn kinds(output: &str, step: usize) -> String {
        let (mut lines, output) = (Lines::default(), output.replace('@', REPLY));
        let fed = output.as_bytes().chunks(step).flat_map(|it| lines.feed(it));
        let mut pieces = Vec::from_iter(fed);
        pieces.extend(lines.flush(true));
        let kind = |piece| match piece {
            Piece::Message(..) => "message".to_owned(),
            Piece::Noise(_) => "noise".to_owned(),
            Piece::Misframed(how, ..) => format!("{how:?}"),
            Piece::Excess(failure) => format!("{failure:?}"),
        };
        Vec::from_iter(pieces.into_iter().map(kind)).join(" ")
    }

    #[rstest]
    #[case("@\n@\r\n", "message message")]
    #[case("Listening\n@\n\n", "noise message noise")]
    #[case("{\"level\":30,\"msg\":\"up\"}\n@\n", "noise message")]
    #[case("{\n  port: 1\n}\n@\n", "noise message")]
    #[case("{\n@\n", "noise message")]
    #[case("got {\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n", "noise")]
    #[case("Loading...@\n", "AfterText")]
    #[case("@", "Unended")]
    #[case("@@\n", "Unended")]
    #[case("{\n \"jsonrpc\": \"2.0\",\n \"result\": {\n }\n}\n", "SeveralLines")]
    #[case("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"a\nb\"}\n", "SeveralLines")]
    #[case("Content-Length: 36\r\n\r\n@", "ContentLength ContentLength")]
    #[case("{\"jsonrpc\":\"2.0\",\"id\"", "")]
    fn output_is_sorted_however_it_is_cut(#[case] output: &str, #[case] expected: &str) {
        assert_eq!([kinds(output, 1), kinds(output, 4096)], [expected; 2]);
    }

    #[test]
    fn a_line_past_the_limit_is_dropped_and_the_next_is_read() {
        let output = format!("{}\n@\n", "a".repeat(3 * MAX_BODY_BYTES));
        assert_eq!(kinds(&output, 1 << 16), "TooLarge message");
    }
}
