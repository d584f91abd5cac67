//! An incremental event-stream parser, after the HTML Standard, section 9.2.6.
//! It has no size limit of its own: the reader bounds what it is fed.

use std::mem;
use std::time::Duration;

const MOST_IDS: usize = 256;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// Empty for the default type, `message`.
    pub name: String,
    pub data: String,
    /// How many lines of the stream come before its data.
    pub lines_before: usize,
}

#[derive(Default)]
pub struct Parser {
    line: Vec<u8>,
    event: Event,
    after_carriage_return: bool,
    lines: usize,
    last_id: Option<String>,
    retry: Option<Duration>,
    ids: Vec<String>,
}

impl Parser {
    /// The events that this chunk completes. Chunks may be cut anywhere.
    pub fn feed(&mut self, chunk: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for &byte in chunk {
            let after_carriage_return =
                mem::replace(&mut self.after_carriage_return, byte == b'\r');
            match byte {
                b'\n' if after_carriage_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
        }
        events
    }

    /// The data of the event that no blank line has ended yet.
    pub fn unended_data(&self) -> String {
        let line = String::from_utf8_lossy(&self.line);
        self.event.data.clone() + line.strip_prefix("data:").unwrap_or_default()
    }

    /// Where the stream can be resumed, and how long the server asks a client to wait first.
    pub fn take_resumption(&mut self) -> (Option<String>, Option<Duration>) {
        (self.last_id.take().filter(|id| !id.is_empty()), self.retry)
    }

    /// The ids of the first events.
    pub fn take_ids(&mut self) -> Vec<String> {
        mem::take(&mut self.ids)
    }

    fn end_line(&mut self) -> Option<Event> {
        let bytes = mem::take(&mut self.line);
        self.lines += 1;
        let text = String::from_utf8_lossy(&bytes);
        let line = match self.lines > 1 {
            true => &text,
            false => text.trim_start_matches('\u{feff}'),
        };
        if line.is_empty() {
            let mut event = mem::take(&mut self.event);
            // Each data line added a newline, so without one there is no event.
            return event.data.pop().map(|_| event);
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => value.clone_into(&mut self.event.name),
            "data" => {
                if self.event.data.is_empty() {
                    self.event.lines_before = self.lines - 1;
                }
                self.event.data.extend([value, "\n"]);
            }
            "id" => {
                let has_room = self.ids.len() < MOST_IDS && !value.is_empty();
                self.ids.extend(has_room.then(|| value.to_owned()));
                self.last_id = Some(value.to_owned());
            }
            "retry" => self.retry = value.parse().ok().map(Duration::from_millis).or(self.retry),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::named("event: endpoint\ndata: /messages\n\n", &[("endpoint", "/messages")])]
    #[case::crlf("data: a\r\ndata:b\r\n\r\n", &[("", "a\nb")])]
    #[case::bare_cr("data: a\r\rdata: b\r\r", &[("", "a"), ("", "b")])]
    #[case::priming("id: 1\ndata:\n\ndata: é\n\n", &[("", ""), ("", "é")])]
    #[case::comments(": hello\n\nevent: lost\n\ndata: a\n\n", &[("", "a")])]
    #[case::byte_order_mark("\u{feff}data:  a\n\n", &[("", " a")])]
    #[case::unfinished("data: a\n", &[])]
    fn parses_however_the_stream_is_cut(#[case] stream: &str, #[case] expected: &[(&str, &str)]) {
        for size in 1..=stream.len() {
            let mut parser = Parser::default();
            let events: Vec<_> = stream
                .as_bytes()
                .chunks(size)
                .flat_map(|chunk| parser.feed(chunk))
                .collect();
            let events: Vec<_> = events.iter().map(|e| (&*e.name, &*e.data)).collect();
            assert_eq!(events, expected, "in chunks of {size}");
        }
    }
}
