//! Makes a scenario's changes to a reply that was right.

use std::io::Read;
use std::time::Duration;

use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::Value;

use super::Site;
use super::answer::{Answer, Delivery, Raw};
use super::incoming::Incoming;
use crate::config::change::{Change, Charset, Encoding, Length, Target};
use crate::event::Event;
use crate::placeholders::{CREDENTIAL, REPLY, REQUEST_ID};

impl Site {
    /// The changed answer, and how long it takes to start.
    pub(super) fn changed(&self, request: &Incoming, mut answer: Answer) -> (Answer, Duration) {
        let changes = self.changes_due(request, &answer);
        for change in &changes {
            if change.waives && self.is_at_the_endpoint(request) {
                let waived = Incoming {
                    is_waived: true,
                    ..request.clone()
                };
                answer = self.mcp(&waived, &mut self.memory().mcp);
            }
            if let Some(mishap) = change.does {
                let reply = answer.reply();
                let events = answer.events;
                answer = self.botch(mishap, request, reply);
                answer.events = events;
            }
            answer.is_altered |= change.alters();
            answer = apply(change, request, answer).reaches(Event::Changed);
        }
        let delay = changes.iter().map(|change| change.delay_ms).sum();
        (answer, Duration::from_millis(delay))
    }
}

fn apply(change: &Change, request: &Incoming, mut answer: Answer) -> Answer {
    let stock = answer.message.clone().unwrap_or(answer.body.clone());
    let mut reply = stock.clone();
    if !(change.set.is_empty() && change.omit.is_empty()) {
        let mut json: Value = serde_json::from_str(&stock).unwrap_or_default();
        let set = change
            .set
            .iter()
            .map(|(pointer, value)| (pointer, Some(filled(value, request))));
        for (pointer, value) in set.chain(change.omit.iter().map(|pointer| (pointer, None))) {
            let keys = Vec::from_iter(pointer.split('/').skip(1));
            for start in starts(change, &mut json) {
                edit(start, &keys, value.as_ref());
            }
        }
        reply = json.to_string();
        answer.body = answer.body.replacen(&stock, &reply, 1);
    }
    answer.message = answer.message.and(Some(reply.clone()));
    if let Some(body) = &change.body {
        answer.body = with_request_id(body, request).replace(REPLY, &reply);
        answer.message =
            (body.contains(REPLY).then_some(reply)).or_else(|| message_in(&answer.body));
    }
    if let Some(raw) = change.raw_body() {
        answer.body = String::from_utf8_lossy(&raw).into_owned();
        answer.message = message_in(&answer.body);
    }
    let [before, after] = [&change.sends_before, &change.sends_after]
        .map(|messages| Vec::from_iter(messages.iter().map(|it| filled(it, request))));
    answer = answer.among(&before, &after);

    answer.status = change.status.unwrap_or(answer.status);
    let is_named = |name: &String, other: &String| name.eq_ignore_ascii_case(other);
    if let Some(encoding) = change.encoding {
        let coding = format!("{encoding:?}").to_lowercase();
        answer
            .events
            .extend((!request.accepts(&coding)).then_some(Event::UnaskedEncoding));
        answer = answer.header("content-encoding", &coding);
    }
    for gone in change.headers.keys().chain(&change.omit_headers) {
        answer.headers.retain(|(name, _)| !is_named(name, gone));
    }
    for (name, value) in &change.headers {
        answer = answer.header(name, value);
    }
    let changes_the_bytes = change.charset.is_some()
        || change.encoding.is_some()
        || change.length.is_some()
        || change.body_base64.is_some();
    match changes_the_bytes {
        true => {
            let delivery = as_bytes(change, &answer.body);
            answer.delivered(delivery)
        }
        false if change.stays_open => answer.delivered(Delivery::StaysOpen),
        false => answer,
    }
}

/// Puts in what only the request can tell: its credential, and for `{request/POINTER}` its value there.
fn filled(value: &Value, request: &Incoming) -> Value {
    match value {
        Value::String(text) => {
            let asked = |pointer| request.json.pointer(&format!("/{pointer}"));
            let mut pieces = text.split("{request/");
            let mut whole = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let (pointer, rest) = piece.split_once('}').unwrap_or((piece, ""));
                match asked(pointer).unwrap_or(&Value::Null) {
                    found if *text == format!("{{request/{pointer}}}") => return found.clone(),
                    Value::String(found) => whole.extend([found, rest]),
                    found => whole.extend([&found.to_string(), rest]),
                }
            }
            (whole.replace(CREDENTIAL, request.credential().unwrap_or_default())).into()
        }
        Value::Array(items) => items.iter().map(|it| filled(it, request)).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, it)| (key.clone(), filled(it, request)))
            .collect(),
        other => other.clone(),
    }
}

/// Where the change's pointers start: at the reply, or at one tool's definition in it.
fn starts<'a>(change: &Change, reply: &'a mut Value) -> Vec<&'a mut Value> {
    let Some(name) = (change.tool.as_deref()).filter(|_| change.on == Target::ToolsList) else {
        return vec![reply];
    };
    let tools = reply
        .pointer_mut("/result/tools")
        .and_then(Value::as_array_mut);
    (tools.into_iter().flatten())
        .filter(|tool| tool["name"] == name)
        .collect()
}

pub(super) fn with_request_id(body: &str, request: &Incoming) -> String {
    body.replace(REQUEST_ID, &request.json["id"].to_string())
}

/// The body, if it is a JSON-RPC message.
pub(super) fn message_in(body: &str) -> Option<String> {
    let json: Value = serde_json::from_str(body).ok()?;
    json.get("jsonrpc").map(|_| body.to_owned())
}

/// Sets what `keys` lead to, or removes it. Missing objects on the way are made.
fn edit(json: &mut Value, keys: &[&str], value: Option<&Value>) {
    let Some((key, rest)) = keys.split_first() else {
        *json = value.cloned().unwrap_or_default();
        return;
    };
    let key = key.replace("~1", "/").replace("~0", "~");
    let removes_here = rest.is_empty() && value.is_none();
    match json {
        Value::Object(fields) if removes_here => {
            fields.retain(|name, _| key != "*" && *name != key)
        }
        Value::Object(fields) if key == "*" => {
            fields.values_mut().for_each(|it| edit(it, rest, value))
        }
        Value::Object(fields) if value.is_some() || fields.contains_key(&key) => {
            edit(
                fields.entry(key).or_insert(serde_json::json!({})),
                rest,
                value,
            );
        }
        Value::Array(items) => {
            let mut indexes = 0..;
            items.retain_mut(|item| {
                let is_meant = key == "*" || key.parse().ok() == indexes.next();
                if is_meant {
                    edit(item, rest, value);
                }
                !(is_meant && removes_here)
            });
        }
        _ => {}
    }
}

fn as_bytes(change: &Change, body: &str) -> Delivery {
    let plain = change.raw_body().unwrap_or_else(|| match change.charset {
        None => body.into(),
        Some(Charset::Latin1) => body
            .chars()
            .map(|c| u8::try_from(c).unwrap_or(b'?'))
            .collect(),
        Some(Charset::Utf16) => body.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    });
    let mut bytes =
        (change.encoding).map_or(plain.clone(), |encoding| compressed(&plain, encoding));
    let length = match change.length {
        None => bytes.len(),
        Some(Length::Plain) => plain.len(),
        Some(Length::Long) => bytes.len() + 2,
        Some(Length::Short) => bytes.len().saturating_sub(2),
    };
    // No client reads past the length that it was told.
    bytes.truncate(length);
    Delivery::Raw(Box::new(Raw {
        bytes: bytes.into(),
        length: (change.length.is_some() || !change.stays_open).then_some(length),
        stays_open: change.stays_open,
    }))
}

pub(super) fn compressed(plain: &[u8], encoding: Encoding) -> Vec<u8> {
    let mut reader: Box<dyn Read> = match encoding {
        Encoding::Gzip => Box::new(GzEncoder::new(plain, Compression::fast())),
        Encoding::Deflate => Box::new(ZlibEncoder::new(plain, Compression::fast())),
        Encoding::Br => Box::new(brotli::CompressorReader::new(plain, 4096, 1, 16)),
        Encoding::Zstd => return compress_to_vec(plain, CompressionLevel::Fastest),
    };
    let mut bytes = Vec::new();
    (reader.read_to_end(&mut bytes)).expect("reading from memory cannot fail");
    bytes
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("a/*/b", Some(json!(null)), json!({"a": [{"b": null}, {"b": null}]}))]
    #[case("a/1/b", None, json!({"a": [{"b": 1}, {}]}))]
    #[case("a/0", None, json!({"a": [{"b": 2}]}))]
    #[case("c/d~1e", Some(json!(3)), json!({"a": [{"b": 1}, {"b": 2}], "c": {"d/e": 3}}))]
    #[case("c/d", None, json!({"a": [{"b": 1}, {"b": 2}]}))]
    fn a_pointer_sets_or_removes(
        #[case] pointer: &str,
        #[case] value: Option<Value>,
        #[case] expected: Value,
    ) {
        let mut json = json!({"a": [{"b": 1}, {"b": 2}]});
        edit(
            &mut json,
            &Vec::from_iter(pointer.split('/')),
            value.as_ref(),
        );
        assert_eq!(json, expected);
    }
}
