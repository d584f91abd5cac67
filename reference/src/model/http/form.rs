//! How a reply was sent, whatever it says: its status, its type, its bytes and its framing.

use super::reply::Reply;
use crate::model::log::Log;
use crate::model::seen::{ReplyTo, SessionEvent};

/// The limit of Node's HTTP client.
const MAX_HEADER_BYTES: usize = 16 << 10;
const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

/// Something unusual about a reply.
pub struct Quirk {
    pub part: QuirkIn,
    /// The oracle's name for it, without the step.
    pub change: String,
    /// Ends a sentence that starts with "The reply".
    pub told: String,
    pub fix: Option<&'static str>,
    /// The header that it lies in, where that could be any.
    pub name: Option<String>,
    /// The specification allows it.
    pub is_lawful: bool,
}

pub enum QuirkIn {
    Bytes,
    Stream,
    Type,
    Status,
}

fn quirk(part: QuirkIn, change: impl Into<String>, told: impl Into<String>) -> Quirk {
    Quirk {
        part,
        change: change.into(),
        told: told.into(),
        fix: None,
        name: None,
        is_lawful: false,
    }
}

impl Quirk {
    fn mended_by(self, fix: &'static str) -> Self {
        let fix = Some(fix);
        Self { fix, ..self }
    }

    fn lawful(self) -> Self {
        let is_lawful = true;
        Self { is_lawful, ..self }
    }
}

/// Logs what is unusual about a reply. Returns whether that says why it cannot be read, should that
/// be so.
pub fn log_quirks(reply: &Reply, to: ReplyTo, log: &mut Log) -> bool {
    let quirks = match to {
        _ if reply.arrival.is_of_a_process => [bytes(reply), None, None],
        ReplyTo::Method(_) => {
            let of_bytes = bytes(reply).or_else(|| framing(reply));
            let is_rpc = of_bytes.is_some()
                || (reply.json.as_ref())
                    .is_some_and(|it| it.get("jsonrpc").or(it.get("result")).is_some());
            [of_bytes, media_type(reply, is_rpc), status(reply, is_rpc)]
        }
        ReplyTo::Document => {
            let is_document = reply.json.as_ref().is_some_and(|it| it.is_object());
            [bytes(reply), media_type(reply, is_document), None]
        }
        ReplyTo::Demand => [None, None, None],
    };
    let quirks = Vec::from_iter(quirks.into_iter().chain([headers(reply)]).flatten());
    let (explains, has_json) = (quirks.iter().any(|it| !it.is_lawful), reply.json.is_some());
    log.see_at(
        reply.request,
        SessionEvent::Quirks {
            quirks,
            to,
            has_json,
        },
    );
    explains
}

/// A browser hands a script only the headers that a reply exposes.
pub fn log_exposure(reply: &Reply, header: &'static str, log: &mut Log) {
    let lines = reply
        .headers
        .get_all("access-control-expose-headers")
        .iter();
    let mut exposed = lines.flat_map(|line| line.to_str().unwrap_or_default().split(','));
    if reply.headers.contains_key(header)
        && reply.headers.contains_key("access-control-allow-origin")
        && !exposed.any(|name| name.trim() == "*" || name.trim().eq_ignore_ascii_case(header))
    {
        log.see_at(reply.request, SessionEvent::Unexposed(header));
    }
}

fn bytes(reply: &Reply) -> Option<Quirk> {
    let wrong =
        |change: &str, told: String, fix| Some(quirk(QuirkIn::Bytes, change, told).mended_by(fix));
    let (body, arrival) = (&reply.body, &reply.arrival);
    let declared = reply
        .header("content-length")
        .and_then(|it| it.parse::<usize>().ok());
    let is_abandoned = reply.failure.as_ref().is_some_and(|it| it.is_abandoned());
    let has_broken = reply.failure.is_some() && !is_abandoned;
    let stops_short = reply.json.is_none()
        && (arrival.json_error.as_ref()).is_some_and(|it| it.is_eof())
        && declared.is_some_and(|length| length > 0);
    let starts_as_json = body.trim_ascii_start().starts_with(b"{");
    match reply.encoding() {
        Some(encoding) if arrival.is_undecoded && encoding.contains("gzip") => wrong(
            "content-encoding mislabelled",
            format!("has Content-Encoding {encoding}, and is not compressed so"),
            "Drop Content-Encoding wherever a proxy has already decompressed the body.",
        ),
        Some(encoding) if arrival.is_undecoded => wrong(
            match &*encoding {
                "br" => "content-encoding br",
                "zstd" => "content-encoding zstd",
                "deflate" => "content-encoding deflate",
                _ => "content-encoding unknown",
            },
            format!("has Content-Encoding {encoding}, though the request accepted only gzip"),
            "Compress a reply only in an encoding that the request's Accept-Encoding lists.",
        ),
        _ if declared.is_some()
            && (has_broken || arrival.is_left_open && !reply.is_event_stream()) =>
        {
            wrong(
                "content-length long",
                format!(
                    "has Content-Length {}, which is not the length of the body that came",
                    declared?
                ),
                "Set Content-Length to the bytes that are sent, after any compression, or leave it out.",
            )
        }
        _ if stops_short && starts_as_json && !is_abandoned => wrong(
            "content-length short",
            format!(
                "has Content-Length {}, and its JSON breaks off there",
                declared?
            ),
            "Set Content-Length to the body's length in bytes, not in characters, or leave it out.",
        ),
        _ if body.starts_with(&[0x1f, 0x8b]) => wrong(
            "content-encoding missing",
            "is compressed with gzip, and its Content-Encoding does not say so".into(),
            "Compress the body once, and pass Content-Encoding on with it.",
        ),
        _ if body.starts_with("\u{feff}".as_bytes())
            && reply.json.is_some()
            && !reply.is_event_stream() =>
        {
            wrong(
                "body byte-order-mark",
                "has a byte order mark before its JSON".into(),
                "Write the JSON as UTF-8 without a byte order mark.",
            )
        }
        _ if matches!(
            body[..],
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..]
        ) =>
        {
            wrong(
                "body utf-16",
                "is UTF-16, where it must be UTF-8".into(),
                "Write the JSON as UTF-8.",
            )
        }
        _ if (starts_as_json || reply.is_event_stream())
            && str::from_utf8(body).is_err_and(|error| error.error_len().is_some()) =>
        {
            wrong(
                "body not-utf-8",
                "has bytes that are not UTF-8".into(),
                "Write the JSON as UTF-8.",
            )
        }
        _ => None,
    }
}

fn framing(reply: &Reply) -> Option<Quirk> {
    let broken = |change, told: &str| quirk(QuirkIn::Stream, change, told);
    let (arrival, text) = (&reply.arrival, reply.text());
    let end_it = "End the event with a blank line after its data.";
    if !reply.is_event_stream() {
        let is_a_stream = text.lines().take(8).any(|line| line.starts_with("data:"));
        let told = format!(
            "is an event stream, under the Content-Type {:?}",
            reply.media_type()
        );
        return (is_a_stream && text.contains("jsonrpc"))
            .then(|| quirk(QuirkIn::Type, "content-type stream-as-json", told));
    }
    reply.json.as_ref()?;
    Some(if arrival.is_event_unended && arrival.is_left_open {
        let told = "has no blank line after its event, and stays open, so the event never ends";
        broken("stream unended-open", told).mended_by(end_it)
    } else if arrival.is_event_unended {
        let told = "closes with no blank line after its event, so the event never ends";
        broken("stream unended-closed", told).mended_by(end_it)
    } else if arrival.event.is_none() {
        let told = "is bare JSON, under the Content-Type text/event-stream";
        quirk(QuirkIn::Type, "content-type json-as-stream", told)
    } else if let Some(name) = arrival
        .event
        .as_deref()
        .filter(|it| !matches!(*it, "" | "message"))
    {
        let told = format!("is in an event of the type {name:?}, not message");
        Quirk {
            name: Some(name.to_owned()),
            ..broken("stream named", &told)
        }
    } else if arrival.json_error.is_some() {
        broken("stream junk-event", "has an event whose data is not JSON")
            .mended_by("Send only JSON-RPC as data, and keep a stream alive with comment lines.")
    } else if text.starts_with('\u{feff}') {
        broken(
            "stream byte-order-mark",
            "starts its event stream with a byte order mark",
        )
        .mended_by("Leave the byte order mark out.")
        .lawful()
    } else if !text.contains('\n') {
        broken(
            "stream carriage-returns",
            "ends the lines of its event with a bare carriage return",
        )
        .mended_by("End each line of the stream with a line feed.")
        .lawful()
    } else {
        return None;
    })
}

fn media_type(reply: &Reply, holds_a_message: bool) -> Option<Quirk> {
    let wrong = |change, told| quirk(QuirkIn::Type, format!("content-type {change}"), told);
    let written = reply.header("content-type").unwrap_or_default();
    let told = format!("has the Content-Type {written:?}");
    let media_type = reply.media_type();
    match &*media_type {
        _ if !holds_a_message || reply.json.is_none() => None,
        JSON | EVENT_STREAM if written.contains(&media_type) => None,
        JSON | EVENT_STREAM => Some(wrong("capitals", told).lawful()),
        "" => Some(wrong("missing", "has no Content-Type".into())),
        _ if media_type.starts_with(JSON) => Some(wrong("json-prefixed", told)),
        _ => Some(wrong("other", told)),
    }
}

fn status(reply: &Reply, is_rpc: bool) -> Option<Quirk> {
    let status = reply.status;
    let is_acknowledged = matches!(status, 202 | 204);
    let change = format!("status {}", if is_acknowledged { status } else { 201 });
    let told = format!("has the status {status}, where a request needs 200 and its response");
    (status != 200 && (is_rpc || is_acknowledged)).then(|| quirk(QuirkIn::Status, change, told))
}

fn headers(reply: &Reply) -> Option<Quirk> {
    let sizes =
        || (reply.headers.iter()).map(|(name, value)| (name.as_str().len() + value.len(), name));
    let total: usize = sizes().map(|(size, _)| size).sum();
    let (_, largest) = sizes()
        .max_by_key(|(size, _)| *size)
        .filter(|_| total > MAX_HEADER_BYTES)?;
    let told = format!("has {total} bytes of headers, most of all in {largest}");
    let quirk = quirk(QuirkIn::Bytes, "headers large", told);
    Some(Quirk {
        name: Some(largest.to_string()),
        ..quirk.mended_by("Keep a reply's headers under 16 KiB.")
    })
}
