//! Anthropic's Messages API, with a model that thinks before it acts.

use serde_json::{Value, json};

use super::rules::{Read, Reader, holds, is_name, list, need, only, text};
use super::{Heard, Turn, signature};
use crate::upstream::Request;

pub fn read(request: &Request) -> Read<Heard> {
    let body = &request.json;
    only(
        body,
        "model messages system tools tool_choice stream max_tokens",
    )?;
    need(
        request.headers.contains_key("anthropic-version"),
        "the header anthropic-version is required",
    )?;
    need(
        body["max_tokens"].as_u64() > Some(0),
        "max_tokens is required",
    )?;
    let mut talk = Reader::new(
        text(body, "model")?,
        request.headers.get("x-api-key").cloned(),
    );
    talk.heard.system = text(body, "system").unwrap_or_default();
    for entry in list(&body["tools"]) {
        only(entry, "name description input_schema")?;
        let tool = talk.tool(entry, "input_schema")?;
        need(
            is_name(&tool.name, "_-", 128),
            "a tool's name does not match the pattern",
        )?;
        let combines = ["oneOf", "anyOf", "allOf"]
            .iter()
            .any(|it| tool.schema.get(it).is_some());
        need(
            !combines,
            "input_schema has oneOf, allOf or anyOf at its top level",
        )?;
        let mut inputs = tool.schema["properties"].as_object().into_iter().flatten();
        need(
            inputs.all(|(name, _)| is_name(name, "_.-", 64)),
            "a property's key does not match the pattern",
        )?;
        need(
            !holds(&tool.schema, |it| {
                it["exclusiveMinimum"].is_boolean() || it["items"].is_array()
            }),
            "input_schema is not of draft 2020-12",
        )?;
    }
    for message in list(&body["messages"]) {
        let content = &message["content"];
        let blocks = content
            .as_array()
            .cloned()
            .unwrap_or(vec![json!({"type": "text", "text": content})]);
        need(!blocks.is_empty(), "a message is empty")?;
        let is_user = message["role"] == "user";
        for block in &blocks {
            match (text(block, "type")?.as_str(), is_user) {
                ("text", _) if text(block, "text")?.trim().is_empty() => {
                    return Err("a text block is empty".into());
                }
                ("text", true) => talk.user(text(block, "text")?)?,
                ("text" | "thinking", false) => talk.settled()?,
                ("tool_use", false) => {
                    need(
                        blocks[0]["signature"] == signature(talk.heard.steps.len()),
                        "the thinking block must be sent back first, as it was",
                    )?;
                    talk.call(
                        text(block, "id")?,
                        text(block, "name")?,
                        block["input"].clone(),
                    )?;
                }
                ("tool_result", true) => {
                    talk.result(&text(block, "tool_use_id")?, text(block, "content")?)?
                }
                (other, _) => return Err(format!("unexpected block {other}")),
            }
        }
        if is_user {
            talk.settled()?;
        }
    }
    talk.finish()
}

pub fn write(turn: &Turn) -> Value {
    let mut content =
        vec![json!({"type": "thinking", "thinking": "Let me see.", "signature": turn.signature})];
    content.extend((!turn.text.is_empty()).then(|| json!({"type": "text", "text": turn.text})));
    content.extend(turn.calls.iter().map(
        |(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}),
    ));
    let reason = match (turn.is_cut_off, turn.calls.is_empty()) {
        (true, _) => "max_tokens",
        (_, true) => "end_turn",
        _ => "tool_use",
    };
    json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": turn.model,
        "content": content, "stop_reason": reason, "stop_sequence": null,
        "usage": {"input_tokens": turn.input_tokens, "output_tokens": turn.output_tokens},
    })
}

pub fn error(status: u16, message: &str) -> Value {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        _ => "invalid_request_error",
    };
    json!({"type": "error", "error": {"type": kind, "message": message}})
}
