//! The change that gives a reply each fault of form that the evidence can name.

use serde_json::{Value, json};

use crate::reproduce::names::Names;
use crate::reproduce::source::Found;

const EVENT: &str = "event: message\ndata: {reply}\n\n";
/// Above the 16 KiB that Node's HTTP client takes.
const LARGE_HEADER_BYTES: usize = 20_000;

pub(super) fn change(names: &Names, found: Found, on: &str) -> Option<Value> {
    // A fault's name starts with where it was met, which `on` already says.
    let (place, fault) = found.faults().next()?.split_once(' ')?;
    match place.strip_prefix("response") {
        Some(member) => of_the_response(names, found, member, fault, on),
        None if ["initialize", "tools/list", "document", "challenge"].contains(&place) => {
            of_the_bytes(names, found, fault, on).or_else(|| of_the_stream(names, found, fault))
        }
        None => None,
    }
}

/// A header as the evidence has it.
fn served(names: &Names, found: Found, name: &str) -> Option<String> {
    Some(names.header(found.evidence?.headers.get(name)?))
}

fn of_the_bytes(names: &Names, found: Found, fault: &str, on: &str) -> Option<Value> {
    let evidence = found.evidence?;
    let content_type = served(names, found, "content-type");
    let encoding = served(names, found, "content-encoding");
    let is_gzip = encoding.as_deref() == Some("gzip");
    Some(match fault.split_once(' ')? {
        ("content-encoding", name @ ("br" | "zstd" | "deflate")) => json!({ "encoding": name }),
        ("content-encoding", "missing") => {
            json!({ "encoding": "gzip", "omit_headers": ["content-encoding"] })
        }
        ("content-encoding", _) => json!({ "headers": { "content-encoding": encoding? } }),
        // A small body grows under gzip, so `plain` would not always be too long.
        ("content-length", length) if is_gzip => json!({ "encoding": "gzip", "length": length }),
        ("content-length", length) => json!({ "length": length }),
        ("body", "byte-order-mark") => json!({ "body": "\u{feff}{reply}" }),
        ("body", "utf-16") => json!({ "charset": "utf-16" }),
        ("body", "not-utf-8") => {
            let pointer = match on {
                "resource-metadata" | "issuer-document" => "/note",
                _ => "/result/_meta/note",
            };
            json!({ "charset": "latin-1", "set": { pointer: "café" } })
        }
        ("content-type", "missing") => json!({ "omit_headers": ["content-type"] }),
        ("content-type", kind) => {
            let mut keys = match &content_type {
                Some(value) => json!({ "headers": { "content-type": value } }),
                None => json!({ "omit_headers": ["content-type"] }),
            };
            let is_a_stream =
                content_type.is_some_and(|it| it.to_lowercase().contains("event-stream"));
            if kind == "stream-as-json" || (kind == "capitals" && is_a_stream) {
                keys["body"] = EVENT.into();
            }
            keys
        }
        ("status", "201" | "202" | "204") if evidence.body.is_empty() => {
            json!({ "status": evidence.status?, "body": "" })
        }
        ("status", "201" | "202" | "204") => json!({ "status": evidence.status? }),
        ("headers", "large") => {
            let name = found.names().next();
            let name = name.filter(|name| !evidence.headers.contains_key(*name));
            let name = names.header(name.unwrap_or("x-padding"));
            json!({ "headers": { name: "a".repeat(LARGE_HEADER_BYTES) } })
        }
        _ => return None,
    })
}

fn of_the_stream(names: &Names, found: Found, fault: &str) -> Option<Value> {
    let kind = fault.strip_prefix("stream ")?;
    let body = match kind {
        "unended-open" | "unended-closed" => EVENT.replace("\n\n", "\n"),
        "named" => EVENT.replace(
            "message",
            &names.header(found.names().next().unwrap_or("result")),
        ),
        "junk-event" => format!("data: keep-alive\n\n{EVENT}"),
        "byte-order-mark" => "\u{feff}data: {reply}\n\n".to_owned(),
        "carriage-returns" => EVENT.replace('\n', "\r"),
        _ => return None,
    };
    let mut keys = json!({ "headers": { "content-type": "text/event-stream" }, "body": body });
    if kind == "unended-open" {
        keys["stays_open"] = true.into();
    }
    Some(keys)
}

/// A reply that is empty or no JSON is left to be served as the evidence has it.
fn of_the_response(
    names: &Names,
    found: Found,
    member: &str,
    fault: &str,
    on: &str,
) -> Option<Value> {
    let pointer = member.replace('.', "/");
    let response: Value = serde_json::from_str(&found.evidence?.body).unwrap_or_default();
    let set = |stock: Value| {
        let served = response.pointer(&pointer).and_then(|it| names.field(it));
        json!({ "set": { &pointer: served.unwrap_or(stock) } })
    };
    Some(match (member, fault) {
        ("", "in-a-list") => json!({ "body": "[{reply}]" }),
        ("", "as-a-string") => {
            json!({ "body": json!(literal_response("{request_id}", on)).to_string() })
        }
        ("", "extra-member") => {
            json!({ "set": { format!("/{}", names.header(found.names().next().unwrap_or("extra"))): true } })
        }
        ("", _) => return None,
        (_, "missing") => json!({ "omit": [pointer] }),
        (_, "null") => json!({ "set": { pointer: "{null}" } }),
        (".id", "mistyped") => json!({ "body": literal_response("\"{request_id}\"", on) }),
        (".id", _) => json!({ "set": { pointer: 987_654 } }),
        (".jsonrpc", _) => set("1.0".into()),
        _ => set("ok".into()),
    })
}

/// A sound result, as some SDKs take an id in another type and then read on.
fn literal_response(id: &str, on: &str) -> String {
    let result = match on {
        "handshake" => json!({
            "protocolVersion": "2025-11-25",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "{server_name}", "version": "{server_version}" },
        }),
        "tools-list" => {
            json!({ "tools": [{ "name": "get_time", "inputSchema": { "type": "object" } }] })
        }
        _ => json!({ "content": [] }),
    };
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}
