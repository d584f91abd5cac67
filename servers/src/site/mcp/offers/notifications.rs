//! What the server says on its own: progress, log messages, and the streams that wait for more.

use serde_json::{Value, json};

use super::{need, tasks};
use crate::site::Site;
use crate::site::answer::{Answer, Delivery};
use crate::site::incoming::Incoming;
use crate::site::mcp::{Failure, INVALID_PARAMS};

/// The least severe first.
const LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];

pub(in crate::site::mcp) fn is_a_level(level: &Value) -> bool {
    LEVELS.iter().any(|known| level == known)
}

/// Whether a client that asked for `level` gets the server's messages, which are all `info`.
pub(in crate::site::mcp) fn hears_info(level: &Value) -> bool {
    level == "debug" || level == "info"
}

fn notification(method: &str, params: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params })
}

fn open_stream() -> Answer {
    Answer::typed(200, "text/event-stream", ": open\n\n")
        .header("cache-control", "no-cache")
        .delivered(Delivery::StaysOpen)
}

impl Site {
    /// Puts what a call has to tell before its result. A task tells nothing.
    pub(in crate::site::mcp) fn with_notifications(
        &self,
        request: &Incoming,
        wants_logs: bool,
        answer: Answer,
    ) -> Answer {
        let offers = &self.config.offers;
        if !(offers.progress || offers.logging) || request.rpc_method() != Some("tools/call") {
            return answer;
        }
        let mut told = Vec::new();
        let token = &request.json["params"]["_meta"]["progressToken"];
        if offers.progress && (token.is_string() || token.is_number()) {
            told.extend([1, 2].map(|done| {
                let params = json!({ "progressToken": token, "progress": done, "total": 3 });
                notification("progress", &params)
            }));
        }
        if offers.logging && wants_logs {
            let params = json!({ "level": "info", "logger": "tools", "data": "Looking it up." });
            told.push(notification("message", &params));
        }
        match answer.reply()["result"].get("content") {
            Some(_) => answer.among(&told, &[]),
            None => answer,
        }
    }

    /// The GET stream of the revisions with sessions. Nothing changes here, so it stays silent.
    pub(in crate::site::mcp) fn get_stream(request: &Incoming) -> Answer {
        let accepted = request.header("accept").unwrap_or_default();
        match accepted.contains("text/event-stream") || accepted.contains("*/*") {
            true => open_stream(),
            false => Answer::text(406, "Accept must list text/event-stream"),
        }
    }

    pub(in crate::site::mcp) fn listen(&self, request: &Incoming) -> Result<Answer, Failure> {
        let asked = &request.json["params"]["notifications"];
        if !asked.is_object() {
            return Err(Failure::new(INVALID_PARAMS, "notifications is required"));
        }
        if self.config.offers.tasks.is_some() && asked.get("taskIds").is_some() {
            need(request, &tasks::capability())?;
        }
        let mut params = json!({
            "_meta": { "io.modelcontextprotocol/subscriptionId": request.json["id"] },
            "notifications": {},
        });
        if asked["toolsListChanged"] == true {
            params["notifications"]["toolsListChanged"] = true.into();
        }
        let acknowledgement = notification("subscriptions/acknowledged", &params);
        Ok(open_stream().among(&[], &[acknowledgement]))
    }
}
