//! A reply as the layers build it, and the ways in which it reaches the client.

use std::convert::Infallible;
use std::fmt::Display;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::StatusCode;
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::change::compressed;
use crate::config::change::Encoding;
use crate::event::Event;
use crate::wire::record::Meaning;
use crate::wire::tap::{Content, Dropped};

const DRIP_EVERY: Duration = Duration::from_millis(200);
/// Odd, so that cuts fall inside field names, line ends and characters.
const PIECE_BYTES: usize = 37;
/// Only the first pieces are paused after: a client then reads some of them apart, and nobody waits.
const PAUSED_PIECES: usize = 3;
static FILLER: [u8; 16 << 10] = [b'x'; 16 << 10];

pub(super) enum Delivery {
    Whole,
    InPieces,
    /// The body, then silence.
    StaysOpen,
    /// The body, then whatever is sent on the channel.
    Followed(mpsc::Receiver<String>),
    /// The body's first event, then the rest once the channel closes.
    Paused(oneshot::Receiver<()>),
    /// The body, then a space now and then.
    Drips,
    /// The body, then filler as fast as it is read.
    Endless,
    Raw(Box<Raw>),
    /// Not even headers.
    Never,
    /// Nothing, and the connection ends.
    Dropped,
}

/// These bytes in the body's place, under a `Content-Length` that need not be theirs.
pub(super) struct Raw {
    pub bytes: Bytes,
    pub length: Option<usize>,
    pub stays_open: bool,
}

pub(super) struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub message: Option<String>,
    pub meaning: Meaning,
    pub events: Vec<Event>,
    pub is_altered: bool,
    is_a_rate_limit: bool,
    delivery: Delivery,
}

impl Answer {
    pub fn empty(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: String::new(),
            message: None,
            meaning: Meaning::Ordinary,
            events: Vec::new(),
            is_altered: false,
            is_a_rate_limit: false,
            delivery: Delivery::Whole,
        }
    }

    pub fn typed(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            ..Self::empty(status).header("content-type", content_type)
        }
    }

    pub fn text(status: u16, text: &str) -> Self {
        Self::typed(status, "text/plain; charset=utf-8", text)
    }

    pub fn page(status: u16, title: &str, markup: &str) -> Self {
        let page = format!(
            "<!DOCTYPE html>\n<html><head><title>{title}</title></head><body>{markup}</body></html>\n"
        );
        Self::typed(status, "text/html; charset=utf-8", page)
    }

    pub fn json(status: u16, value: &Value) -> Self {
        Self::typed(status, "application/json", value.to_string())
    }

    /// A JSON-RPC reply as the whole body.
    pub fn rpc(status: u16, message: &Value) -> Self {
        let mut answer = Self::json(status, message);
        answer.message = Some(answer.body.clone());
        answer
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_lowercase(), value.to_owned()));
        self
    }

    pub fn has_header(&self, name: &str) -> bool {
        self.headers.iter().any(|(found, _)| found == name)
    }

    /// The JSON-RPC reply that it carries, or null.
    pub fn reply(&self) -> Value {
        serde_json::from_str(self.message.as_deref().unwrap_or_default()).unwrap_or_default()
    }

    /// Puts messages around the response, on an event stream even if that was plain JSON.
    pub fn among(mut self, before: &[Value], after: &[Value]) -> Self {
        if before.is_empty() && after.is_empty() {
            return self;
        }
        let stream = ("content-type".to_owned(), "text/event-stream".to_owned());
        if !self.headers.contains(&stream) {
            self.headers.retain(|(name, _)| *name != stream.0);
            self.headers.push(stream);
            self.body = self.message.as_ref().map(event).unwrap_or_default();
        }
        let response = self.body.rfind("event: message").unwrap_or(0);
        (self.body).insert_str(response, &String::from_iter(before.iter().map(event)));
        self.body.extend(after.iter().map(event));
        self
    }

    pub fn reaches(mut self, event: Event) -> Self {
        self.events.push(event);
        self
    }

    pub fn means(self, meaning: Meaning) -> Self {
        let answer = Self { meaning, ..self };
        match meaning {
            Meaning::Block => answer.reaches(Event::Block),
            Meaning::Demand | Meaning::BlockOrDemand => answer.reaches(Event::Demand),
            _ => answer,
        }
    }

    /// Marks a block as one that asks only for a wait.
    pub fn limits_the_rate(mut self) -> Self {
        self.is_a_rate_limit = true;
        self
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    pub async fn send(mut self, gzip: bool) -> Response {
        let bytes = Bytes::from(self.body.clone());
        let start = stream::iter([bytes.clone()]);
        let body = match std::mem::replace(&mut self.delivery, Delivery::Whole) {
            Delivery::Whole => {
                let zipped = (gzip && !bytes.is_empty())
                    .then(|| Bytes::from(compressed(&bytes, Encoding::Gzip)));
                if zipped.is_some() {
                    self = self
                        .header("content-encoding", "gzip")
                        .header("vary", "accept-encoding");
                }
                let bytes = zipped.unwrap_or(bytes);
                if self.status != 204 {
                    self = self.header("content-length", &bytes.len().to_string());
                }
                Body::from(bytes)
            }
            Delivery::InPieces => {
                let pieces: Vec<_> = bytes
                    .chunks(PIECE_BYTES)
                    .map(|piece| bytes.slice_ref(piece))
                    .collect();
                streamed(
                    stream::iter(pieces)
                        .enumerate()
                        .then(|(index, piece)| async move {
                            if (1..=PAUSED_PIECES).contains(&index) {
                                tokio::time::sleep(Duration::from_millis(1)).await;
                            }
                            piece
                        }),
                )
            }
            Delivery::StaysOpen => streamed(start.chain(stream::pending())),
            Delivery::Followed(mut later) => {
                streamed(start.chain(
                    stream::poll_fn(move |context| later.poll_recv(context)).map(Bytes::from),
                ))
            }
            Delivery::Paused(release) => {
                let cut = self.body.find("\n\n").map_or(0, |end| end + 2);
                let (first, rest) = (bytes.slice(..cut), bytes.slice(cut..));
                streamed(
                    stream::iter([first]).chain(stream::once(release).map(move |_| rest.clone())),
                )
            }
            Delivery::Drips => streamed(start.chain(stream::repeat(()).then(|()| async {
                tokio::time::sleep(DRIP_EVERY).await;
                Bytes::from_static(b" ")
            }))),
            Delivery::Endless => {
                // Recorded too, so that a quote from anywhere in the body can be checked.
                self.body
                    .extend(FILLER.iter().map(|byte| char::from(*byte)));
                streamed(start.chain(stream::repeat(Bytes::from_static(&FILLER))))
            }
            Delivery::Raw(raw) => {
                let Raw {
                    bytes,
                    length,
                    stays_open,
                } = *raw;
                if let Some(length) = length {
                    self = self.header("content-length", &length.to_string());
                }
                // The pause lets the bytes leave before a short body breaks the connection.
                let is_short = length.is_some_and(|length| length > bytes.len());
                let ending = stream::once(async move {
                    match stays_open {
                        true => std::future::pending().await,
                        false if is_short => tokio::time::sleep(DRIP_EVERY).await,
                        false => {}
                    }
                });
                streamed(stream::iter([bytes]).chain(ending.filter_map(|()| async { None })))
            }
            Delivery::Never => std::future::pending().await,
            Delivery::Dropped => return Dropped::response(),
        };
        if let Ok(date) = DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::now()) {
            self = self.header("date", &date);
        }

        let mut response = Response::builder().status(self.status).extension(Content {
            body: self.body,
            message: self.message,
            meaning: self.meaning,
            is_altered: self.is_altered,
            is_a_rate_limit: self.is_a_rate_limit,
        });
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        let unsendable = |error: http::Error| {
            (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
        };
        response.body(body).unwrap_or_else(unsendable)
    }
}

/// A message as an event of a stream.
pub(super) fn event(message: &impl Display) -> String {
    format!("event: message\ndata: {message}\n\n")
}

fn streamed(pieces: impl Stream<Item = Bytes> + Send + 'static) -> Body {
    Body::from_stream(pieces.map(Ok::<_, Infallible>))
}
