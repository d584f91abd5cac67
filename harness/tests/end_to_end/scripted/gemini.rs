//! Gemini's `generateContent`, which wants the signature of its thoughts back.

use serde_json::{Value, json};

use super::rules::{Read, Reader, is_name, list, need, only, text};
use super::{Heard, Turn, signature};
use crate::upstream::Request;

pub fn read(request: &Request) -> Read<Heard> {
    let body = &request.json;
    let model = (request.path.strip_prefix("/v1beta/models/"))
        .and_then(|it| it.strip_suffix(":generateContent"));
    let model = model.ok_or(format!("no provider has the path {}", request.path))?;
    only(
        body,
        "contents systemInstruction tools toolConfig generationConfig",
    )?;
    let mut talk = Reader::new(model.into(), request.headers.get("x-goog-api-key").cloned());
    talk.heard.system = text(&body["systemInstruction"]["parts"][0], "text").unwrap_or_default();
    for group in list(&body["tools"]) {
        only(group, "functionDeclarations")?;
        for entry in list(&group["functionDeclarations"]) {
            only(entry, "name description parametersJsonSchema")?;
            let name = &talk.tool(entry, "parametersJsonSchema")?.name;
            let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
            need(
                starts_well && is_name(name, "_.-", 64),
                "invalid function name",
            )?;
        }
    }
    for content in list(&body["contents"]) {
        need(
            list(&content["parts"]).count() > 0,
            "parts must not be empty",
        )?;
        let is_user = content["role"] == "user";
        let mut owed = Some(signature(talk.heard.steps.len()));
        for part in list(&content["parts"]) {
            if let Some(call) = part.get("functionCall").filter(|_| !is_user) {
                need(
                    owed.take().is_none_or(|it| part["thoughtSignature"] == it),
                    "the first call is missing its thought signature",
                )?;
                talk.call(
                    text(call, "name")?,
                    text(call, "name")?,
                    call["args"].clone(),
                )?;
            } else if let Some(result) = part.get("functionResponse").filter(|_| is_user) {
                talk.result(
                    &text(result, "name")?,
                    text(&result["response"], "content")?,
                )?;
            } else if is_user {
                talk.user(text(part, "text")?)?;
            }
        }
        if is_user {
            talk.settled()?;
        }
    }
    talk.finish()
}

pub fn write(turn: &Turn) -> Value {
    let calls = turn
        .calls
        .iter()
        .map(|(_, name, args)| json!({"functionCall": {"name": name, "args": args}}));
    let mut parts = Vec::from_iter(calls);
    if parts.is_empty() {
        parts.push(json!({"text": turn.text}));
    }
    parts[0]["thoughtSignature"] = turn.signature.as_str().into();
    let candidate = match turn.is_cut_off {
        true => json!({"content": {}, "finishReason": "MALFORMED_FUNCTION_CALL", "index": 0}),
        false => {
            json!({"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0})
        }
    };
    json!({
        "candidates": [candidate], "modelVersion": turn.model,
        "usageMetadata": {"promptTokenCount": turn.input_tokens, "candidatesTokenCount": turn.output_tokens, "totalTokenCount": turn.input_tokens + turn.output_tokens},
    })
}

/// A bad key is a 400 here, and the wait is in no header.
pub fn error(status: u16, message: &str, wait: u64) -> (u16, String, Value) {
    let (code, name, details) = match status {
        401 => (
            400,
            "INVALID_ARGUMENT",
            json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]),
        ),
        429 => (
            429,
            "RESOURCE_EXHAUSTED",
            json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": format!("{wait}s")}]),
        ),
        _ => (status, "INVALID_ARGUMENT", json!([])),
    };
    let error = json!({"code": code, "message": message, "status": name, "details": details});
    (code, String::new(), json!({"error": error}))
}
