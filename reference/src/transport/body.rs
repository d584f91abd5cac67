//! Reads a reply's body within bounds, and notes how it arrived.

use std::io::{self, Write};
use std::time::Duration;

use flate2::write::MultiGzDecoder;
use reqwest::Response;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use crate::model::http::failure::Failure;
use crate::model::http::reply::{Question, Reply, StreamUntil};
use crate::model::{json, sse};

/// Counted after decompression. JSON nests at most 128 deep, which is serde_json's own limit.
pub(super) const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_QUESTIONS: usize = 16;
/// Once a whole response is there, only the end of its event or its body is awaited.
pub(super) const WAIT_FOR_THE_END: Duration = Duration::from_secs(2);
pub(super) const MAX_NOTICES: usize = 64;
/// A reader that lingers leaves after this much quiet, or after `LONGEST_STAY`.
const LULL: Duration = Duration::from_millis(100);
const LONGEST_STAY: Duration = Duration::from_secs(1);
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Takes decompressed bytes, up to the limit.
#[derive(Default)]
struct Bounded {
    fresh: Vec<u8>,
    total: usize,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.total += bytes.len();
        if self.total > MAX_BODY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.fresh.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What is still to come of a body.
pub struct Rest {
    response: Response,
    stream: Option<sse::Parser>,
    gzip: Option<MultiGzDecoder<Bounded>>,
    until: StreamUntil,
    lingers: bool,
    pub deadline: Instant,
    wait: Duration,
}

impl Reply {
    /// With what is to come of the body, unless there is nothing to read of it.
    pub fn from_head(
        response: Response,
        (until, lingers): (StreamUntil, bool),
        deadline: Instant,
        wait: Duration,
    ) -> (Self, Option<Rest>) {
        let mut reply = Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            ..Self::default()
        };
        let stream = reply.is_event_stream().then(sse::Parser::default);
        if stream.is_some() && until == StreamUntil::Headers && !lingers {
            return (reply, None);
        }
        let gzip = match reply.encoding().as_deref() {
            None => None,
            Some("gzip" | "x-gzip") => Some(MultiGzDecoder::new(Bounded::default())),
            Some(_) => {
                reply.arrival.is_undecoded = true;
                return (reply, None);
            }
        };
        (
            reply,
            Some(Rest {
                response,
                stream,
                gzip,
                until,
                lingers,
                deadline,
                wait,
            }),
        )
    }

    /// Reads on, and keeps what had arrived before a timeout. It pauses
    /// where the server has asked something and may wait for the answer. The JSON may weigh as much
    /// as `room`.
    pub async fn read_body(&mut self, rest: &mut Rest, room: usize) {
        let (deadline, wait) = (rest.deadline, rest.wait);
        self.is_paused = false;
        let read = timeout_at(deadline, self.read(rest, room)).await;
        self.failure = read.unwrap_or(Err(Failure::Timeout(wait))).err();
        (self.arrival.event_ids).extend(rest.stream.iter_mut().flat_map(sse::Parser::take_ids));
    }

    async fn read(&mut self, rest: &mut Rest, room: usize) -> Result<(), Failure> {
        let Rest {
            response,
            stream,
            gzip,
            until,
            lingers,
            ..
        } = rest;
        let mut leaves_at = (stream.is_some() && *until == StreamUntil::Headers)
            .then(|| Instant::now() + LONGEST_STAY);
        let ending = loop {
            let next = response.chunk();
            tokio::pin!(next);
            let wait = if leaves_at.is_some() {
                LULL
            } else {
                WAIT_FOR_THE_END
            };
            let chunk = match timeout(wait, &mut next).await {
                _ if leaves_at.is_some_and(|it| it < Instant::now()) => return Ok(()),
                Ok(Ok(None) | Err(_)) if leaves_at.is_some() => {
                    self.arrival.has_ended = true;
                    return Ok(());
                }
                Ok(chunk) => chunk,
                Err(_) if leaves_at.is_some() => return Ok(()),
                Err(_) if self.take_what_is_pending(stream.as_ref(), room) => {
                    self.arrival.is_left_open = true;
                    return Ok(());
                }
                Err(_) => next.await,
            };
            let mut chunk = match chunk {
                Ok(Some(chunk)) => Vec::from(chunk),
                Ok(None) => break Ok(()),
                Err(error) => break Err(error.into()),
            };
            self.arrival.bytes += chunk.len();
            if let Some(gzip) = gzip {
                match gzip.write_all(&chunk).and_then(|()| gzip.flush()) {
                    Ok(()) => chunk = std::mem::take(&mut gzip.get_mut().fresh),
                    Err(_) if gzip.get_ref().total > MAX_BODY_BYTES => {
                        return Err(Failure::TooLarge);
                    }
                    Err(_) => {
                        self.arrival.is_undecoded = true;
                        return Ok(());
                    }
                }
            }
            if self.body.len() + chunk.len() > MAX_BODY_BYTES {
                return Err(Failure::TooLarge);
            }
            self.body.extend_from_slice(&chunk);
            for event in stream.iter_mut().flat_map(|parser| parser.feed(&chunk)) {
                if leaves_at.is_some() {
                    let is_small = json::weight(event.data.as_bytes()) <= room / MAX_NOTICES;
                    self.keep(
                        is_small
                            .then(|| serde_json::from_str(&event.data).ok())
                            .flatten(),
                    );
                } else if self.take_event(event, *until, room)? {
                    if !*lingers {
                        return Ok(());
                    }
                    self.arrival.early = Some(self.notices.len());
                    leaves_at = Some(Instant::now() + LONGEST_STAY);
                }
            }
            let awaits_the_response = *until == StreamUntil::RpcResponse && leaves_at.is_none();
            if awaits_the_response && self.is_success() && !self.questions.is_empty() {
                self.is_paused = true;
                return Ok(());
            }
        };
        if let Some(parser) = stream {
            (self.arrival.last_event_id, self.arrival.retry) = parser.take_resumption();
            if self.take_what_is_pending(Some(parser), room) || self.first_event.is_some() {
                return ending;
            }
        }
        let body = std::mem::take(&mut self.body);
        let parsed = self.parse(body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&body), room);
        self.body = body;
        self.json = parsed?;
        ending
    }

    /// Whether the response is all there, though its event or its declared length has not ended.
    fn take_what_is_pending(&mut self, stream: Option<&sse::Parser>, room: usize) -> bool {
        let pending = match stream {
            Some(parser) => parser.unended_data().into_bytes(),
            None if self.header("content-length").is_some() => self.body.clone(),
            None => return false,
        };
        let is_whole = pending.trim_ascii_end().ends_with(b"}") && json::weight(&pending) <= room;
        self.json = (is_whole.then(|| serde_json::from_slice(&pending).ok()))
            .flatten()
            .filter(|message| stream.is_none() || is_rpc_response(message));
        self.arrival.is_event_unended = stream.is_some() && self.json.is_some();
        self.json.is_some()
    }

    fn parse(&mut self, text: &[u8], room: usize) -> Result<Option<Value>, Failure> {
        let is_json = matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
        self.arrival.weight = if is_json { json::weight(text) } else { 0 };
        if self.arrival.weight > room {
            return Err(Failure::TooManyValues);
        }
        let parsed = serde_json::from_slice(text);
        Ok((parsed.map_err(|error| self.arrival.json_error = Some(error.into()))).ok())
    }

    fn keep(&mut self, notice: Option<Value>) {
        let has_room = self.notices.len() < MAX_NOTICES;
        (self.notices).extend(notice.filter(|it| has_room && it.is_object()));
    }

    /// Returns whether the stream has been read far enough.
    pub fn take_event(
        &mut self,
        event: sse::Event,
        until: StreamUntil,
        room: usize,
    ) -> Result<bool, Failure> {
        self.first_event.get_or_insert_with(|| event.name.clone());
        let message = match event.data.trim() {
            "" => None,
            data => self.parse(data.as_bytes(), room)?,
        };
        let question = (message.as_ref())
            .filter(|it| it["method"].is_string() && self.questions.len() < MAX_QUESTIONS)
            .filter(|it| it["id"].is_string() || it["id"].is_i64());
        self.questions.extend(question.map(|it| Question {
            id: it["id"].clone(),
            is_a_ping: it["method"] == "ping",
        }));
        match message {
            Some(response) if is_rpc_response(&response) => self.json = Some(response),
            notice => self.keep(notice.filter(|_| self.arrival.weight <= room / MAX_NOTICES)),
        }
        self.arrival.event = self.json.is_some().then_some(event.name);
        let is_asked = until == StreamUntil::Question && !self.questions.is_empty();
        Ok(self.json.is_some()
            || until == StreamUntil::FirstEvent
            || is_asked
            || self.is_legacy_sse())
    }
}

fn is_rpc_response(message: &Value) -> bool {
    let is_anonymous = message.get("jsonrpc").is_some() && message.get("method").is_none();
    message.get("result").is_some() || message.get("error").is_some() || is_anonymous
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_read_past_notifications_to_the_response() {
        let mut reply = Reply::default();
        let done = ["", r#"{"method":"ping","id":1}"#, r#"{"id":1,"result":{}}"#].map(|data| {
            let event = sse::Event {
                data: data.to_owned(),
                ..sse::Event::default()
            };
            reply
                .take_event(event, StreamUntil::RpcResponse, usize::MAX)
                .unwrap()
        });
        assert_eq!(done, [false, false, true]);
        assert!(matches!(&reply.questions[..], [it] if it.id == 1 && it.is_a_ping));
    }
}
