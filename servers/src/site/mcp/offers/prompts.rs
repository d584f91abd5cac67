//! Two prompts: one with arguments, and one with every kind of content.

use serde_json::{Value, json};

use super::resources::{RULES, RULES_URI};
use super::{IMAGE, refuse_a_cursor};
use crate::site::incoming::Incoming;
use crate::site::mcp::{Failure, INVALID_PARAMS};

pub(super) const PLAN: &str = "plan_bed";
pub(super) const TOUR: &str = "garden_tour";
/// A WAV of two samples.
const AUDIO: &str = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==";

pub(super) fn list(request: &Incoming) -> Result<Value, Failure> {
    refuse_a_cursor(request)?;
    Ok(json!({ "prompts": [
        {
            "name": PLAN,
            "description": "Asks for a plan for one bed.",
            "arguments": [
                { "name": "crop", "description": "What is to grow there.", "required": true },
                { "name": "season", "description": "When it is to be sown." },
            ],
        },
        { "name": TOUR, "description": "Asks for a description of the garden." },
    ] }))
}

pub(super) fn get(request: &Incoming) -> Result<Value, Failure> {
    let params = &request.json["params"];
    let contents = match params["name"].as_str() {
        Some(PLAN) => vec![plan(&params["arguments"], request.is_waived)?],
        Some(TOUR) => vec![
            json!({ "type": "text", "text": "Describe the garden from these." }),
            json!({ "type": "image", "data": IMAGE, "mimeType": "image/png" }),
            json!({ "type": "audio", "data": AUDIO, "mimeType": "audio/wav" }),
            json!({
                "type": "resource",
                "resource": { "uri": RULES_URI, "mimeType": "text/plain", "text": RULES },
            }),
        ],
        _ => return Err(Failure::new(INVALID_PARAMS, "Unknown prompt")),
    };
    let messages = (contents.iter()).map(|content| json!({ "role": "user", "content": content }));
    Ok(json!({ "messages": Vec::from_iter(messages) }))
}

fn plan(arguments: &Value, is_waived: bool) -> Result<Value, Failure> {
    let mut given = arguments.as_object().into_iter().flatten();
    if !is_waived && given.any(|(_, value)| !value.is_string()) {
        return Err(Failure::new(INVALID_PARAMS, "Each argument is a string"));
    }
    let crop = (arguments["crop"].as_str().or(is_waived.then_some("")))
        .ok_or_else(|| Failure::new(INVALID_PARAMS, "Missing required argument: crop"))?;
    let season = arguments["season"].as_str().unwrap_or("spring");
    let text = format!("Plan a bed of {crop}, to be sown in {season}.");
    Ok(json!({ "type": "text", "text": text }))
}
