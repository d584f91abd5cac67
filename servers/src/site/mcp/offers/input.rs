//! Calls that ask the client for input first, and keep nothing between their rounds.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::hmac;
use serde_json::{Value, json};

use super::need;
use crate::config::offers::Input;
use crate::site::Site;
use crate::site::incoming::Incoming;
use crate::site::mcp::{Failure, INVALID_PARAMS};

/// The key of the one request in `inputRequests`.
pub(super) const KEY: &str = "question";

pub(super) fn capability_for(kind: Input) -> Value {
    match kind {
        Input::Form => json!({ "elicitation": { "form": {} } }),
        Input::Url => json!({ "elicitation": { "url": {} } }),
        Input::Sampling => json!({ "sampling": {} }),
        Input::SamplingTools => json!({ "sampling": { "tools": {} } }),
    }
}

impl Site {
    /// Whatever the answer is, even a refusal, the call then has its `result`.
    pub(super) fn ask_first(
        &self,
        kind: Input,
        request: &Incoming,
        result: Value,
    ) -> Result<Value, Failure> {
        need(request, &capability_for(kind))?;
        let params = &request.json["params"];
        let state = self.signed(params["name"].as_str().unwrap_or_default());
        match params.get("requestState") {
            Some(sent) if *sent != state && !request.is_waived => {
                Err(Failure::new(INVALID_PARAMS, "Invalid requestState"))
            }
            Some(_) if params["inputResponses"][KEY].is_object() => Ok(result),
            _ => Ok(json!({
                "resultType": "input_required",
                "inputRequests": self.input_requests(kind),
                "requestState": state,
            })),
        }
    }

    /// A text that only this server can make of `subject`.
    pub(super) fn signed(&self, subject: &str) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.names.get("nonce").as_bytes());
        BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(&key, subject.as_bytes()))
    }

    pub(super) fn input_requests(&self, kind: Input) -> Value {
        let text = |text| json!({ "type": "text", "text": text });
        let params = match kind {
            Input::Form => json!({
                "mode": "form",
                "message": "Which side of the garden do you mean?",
                "requestedSchema": {
                    "type": "object",
                    "properties": { "side": { "type": "string", "enum": ["north", "south"] } },
                },
            }),
            Input::Url => json!({
                "mode": "url",
                "message": "Please read the merchant's terms.",
                "url": format!("{}/merchant/terms", self.names.get("origin")),
            }),
            Input::Sampling => json!({
                "messages": [{ "role": "user", "content": text("Sum up a wet spring and a warm autumn.") }],
                "maxTokens": 100,
            }),
            Input::SamplingTools => json!({
                "messages": [
                    { "role": "user", "content": text("What suits the soil this month?") },
                    { "role": "assistant", "content": [
                        { "type": "tool_use", "id": "use-1", "name": "get_soil", "input": {} },
                    ] },
                    { "role": "user", "content": [
                        { "type": "tool_result", "toolUseId": "use-1", "content": [text("Loam.")] },
                    ] },
                ],
                "tools": [{
                    "name": "get_soil",
                    "description": "Returns the kind of soil.",
                    "inputSchema": { "type": "object" },
                }],
                "maxTokens": 100,
            }),
        };
        let method = match kind {
            Input::Form | Input::Url => "elicitation/create",
            Input::Sampling | Input::SamplingTools => "sampling/createMessage",
        };
        json!({ KEY: { "method": method, "params": params } })
    }
}
