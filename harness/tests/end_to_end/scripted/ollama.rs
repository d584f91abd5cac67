//! Ollama's `/api/chat`. Its calls have no ids, so their results come in order.

use serde_json::{Value, json};

use super::rules::{Read, Reader, bearer, list, need, text};
use super::{Heard, Turn};
use crate::upstream::Request;

const USUAL_CONTEXT: u64 = 4096;

pub fn read(request: &Request) -> Read<Heard> {
    let body = &request.json;
    need(
        body["stream"] == false,
        "Ollama streams unless it is told not to",
    )?;
    let context = body["options"]["num_ctx"].as_u64().unwrap_or(USUAL_CONTEXT);
    need(
        body.to_string().len() as u64 / 4 <= context,
        "Ollama would silently drop a part of this talk",
    )?;
    let mut talk = Reader::new(text(body, "model")?, bearer(request));
    for entry in list(&body["tools"]) {
        let properties = &talk.tool(&entry["function"], "parameters")?.schema["properties"];
        let are_objects = properties
            .as_object()
            .is_some_and(|it| it.values().all(Value::is_object));
        need(
            are_objects || properties.is_null(),
            "cannot unmarshal a property",
        )?;
    }
    for message in list(&body["messages"]) {
        match text(message, "role")?.as_str() {
            "system" => talk.heard.system = text(message, "content")?,
            "user" => talk.user(text(message, "content")?)?,
            "tool" => talk.result("", text(message, "content")?)?,
            _ => talk.settled()?,
        }
        for call in list(&message["tool_calls"]).map(|it| &it["function"]) {
            talk.call(
                String::new(),
                text(call, "name")?,
                call["arguments"].clone(),
            )?;
        }
    }
    talk.finish()
}

pub fn write(turn: &Turn) -> Value {
    let mut message = json!({"role": "assistant", "content": turn.text});
    if !turn.calls.is_empty() {
        let calls = turn.calls.iter().map(
            |(_, name, arguments)| json!({"function": {"name": name, "arguments": arguments}}),
        );
        message["tool_calls"] = calls.collect();
    }
    json!({
        "model": turn.model, "created_at": "2027-01-01T00:00:00Z", "message": message, "done": true, "done_reason": "stop",
        "prompt_eval_count": turn.input_tokens, "eval_count": turn.output_tokens,
    })
}
