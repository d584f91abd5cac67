//! OpenAI's two formats: Chat Completions and Responses.

use serde_json::{Value, json};

use super::rules::{Read, Reader, bearer, holds, is_name, list, need, only, text};
use super::{Heard, Turn};
use crate::upstream::Request;

const HALF: &str = r#"{"id": "no"#;

fn start(request: &Request, definition: fn(&Value) -> &Value) -> Read<Reader> {
    let body = &request.json;
    let mut talk = Reader::new(text(body, "model")?, bearer(request));
    need(body["stream"] != true, "no stream is scripted")?;
    need(body["tools"] != json!([]), "tools is an empty array")?;
    for entry in list(&body["tools"]) {
        need(entry["type"] == "function", "no built-in tool is scripted")?;
        let tool = talk.tool(definition(entry), "parameters")?;
        need(
            is_name(&tool.name, "_-", 64),
            "a function's name does not match the pattern",
        )?;
        let combines = ["oneOf", "anyOf", "allOf", "enum", "not"]
            .iter()
            .any(|it| tool.schema.get(it).is_some());
        need(
            !combines,
            "a schema has oneOf, anyOf, allOf, enum or not at its top level",
        )?;
        need(
            tool.schema["properties"].is_object(),
            "object schema missing properties",
        )?;
        need(
            !holds(&tool.schema, |it| {
                it["type"] == "array" && it.get("items").is_none()
            }),
            "array schema missing items",
        )?;
    }
    Ok(talk)
}

fn arguments(call: &Value) -> Read<Value> {
    serde_json::from_str(&text(call, "arguments")?).map_err(|it| it.to_string())
}

pub fn read_chat(request: &Request) -> Read<Heard> {
    only(
        &request.json,
        "model messages tools tool_choice stream max_tokens max_completion_tokens",
    )?;
    let mut talk = start(request, |entry| &entry["function"])?;
    for message in list(&request.json["messages"]) {
        match text(message, "role")?.as_str() {
            "system" => talk.heard.system = text(message, "content")?,
            "user" => talk.user(text(message, "content")?)?,
            "assistant" => {
                talk.settled()?;
                for call in list(&message["tool_calls"]) {
                    let function = &call["function"];
                    talk.call(
                        text(call, "id")?,
                        text(function, "name")?,
                        arguments(function)?,
                    )?;
                }
            }
            "tool" => talk.result(&text(message, "tool_call_id")?, text(message, "content")?)?,
            other => return Err(format!("unknown role {other}")),
        }
    }
    talk.finish()
}

pub fn read_responses(request: &Request) -> Read<Heard> {
    only(
        &request.json,
        "model input instructions tools tool_choice stream store include max_output_tokens",
    )?;
    let mut talk = start(request, |entry| entry)?;
    talk.heard.system = text(&request.json, "instructions").unwrap_or_default();
    for item in list(&request.json["input"]) {
        match item["type"].as_str().unwrap_or("message") {
            "message" if item["role"] == "user" => talk.user(text(item, "content")?)?,
            "message" => talk.settled()?,
            "reasoning" => need(
                item["summary"].is_array() && item["encrypted_content"].is_string(),
                "reasoning is not stored, so it must be sent whole",
            )?,
            "function_call" => talk.call(
                text(item, "call_id")?,
                text(item, "name")?,
                arguments(item)?,
            )?,
            "function_call_output" => {
                talk.result(&text(item, "call_id")?, text(item, "output")?)?
            }
            other => return Err(format!("unknown item {other}")),
        }
    }
    talk.finish()
}

fn written(turn: &Turn, arguments: &Value) -> String {
    if turn.is_cut_off {
        HALF.into()
    } else {
        arguments.to_string()
    }
}

pub fn write_chat(turn: &Turn) -> Value {
    let calls = Vec::from_iter(turn.calls.iter().map(|(id, name, arguments)| {
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": written(turn, arguments)}})
    }));
    let (message, reason) = match calls.is_empty() {
        true => (json!({"role": "assistant", "content": turn.text}), "stop"),
        false => (
            json!({"role": "assistant", "content": null, "tool_calls": calls}),
            "tool_calls",
        ),
    };
    let reason = if turn.is_cut_off { "length" } else { reason };
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": turn.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": turn.input_tokens, "completion_tokens": turn.output_tokens, "total_tokens": turn.input_tokens + turn.output_tokens},
    })
}

pub fn write_responses(turn: &Turn) -> Value {
    let mut output = vec![
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": turn.signature}),
    ];
    output.extend(turn.calls.iter().map(|(id, name, arguments)| {
        json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": written(turn, arguments)})
    }));
    if turn.calls.is_empty() {
        output.push(json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": turn.text, "annotations": []}]}));
    }
    json!({
        "id": "resp_1", "object": "response", "model": turn.model, "error": null, "output": output,
        "status": if turn.is_cut_off { "incomplete" } else { "completed" },
        "usage": {"input_tokens": turn.input_tokens, "output_tokens": turn.output_tokens, "total_tokens": turn.input_tokens + turn.output_tokens},
    })
}

pub fn error(status: u16, message: &str) -> Value {
    let (kind, code) = match status {
        401 => ("invalid_request_error", Some("invalid_api_key")),
        429 => ("requests", Some("rate_limit_exceeded")),
        _ => ("invalid_request_error", None),
    };
    json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
}
