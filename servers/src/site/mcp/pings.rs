//! The pings that the server sends ahead of a response.

use std::collections::VecDeque;

use serde_json::json;
use tokio::sync::oneshot;

use crate::config::auth::Step;
use crate::config::transport::Framing;
use crate::site::answer::{Answer, Delivery, event};
use crate::site::incoming::Incoming;
use crate::wire::record::Meaning;

/// Past this many, the oldest response stops waiting for its pong.
const MOST_WAITING: usize = 64;

#[derive(Default)]
pub(super) struct Pings {
    /// A server must not use an id twice either.
    sent: u64,
    /// The id of each ping that holds a response back, which leaves when its sender is dropped.
    waiting: VecDeque<(String, oneshot::Sender<()>)>,
}

impl Pings {
    /// Puts a `ping` before the response, if `framing` asks for that.
    pub fn precede(&mut self, framing: Framing, request: &Incoming, mut answer: Answer) -> Answer {
        let is_due = match (framing, request.step()) {
            (Framing::SsePing, Some(Step::ToolsList)) => true,
            (Framing::SseAwaitsPong, Some(Step::ToolsCall)) => {
                let result = &answer.reply()["result"];
                result.is_object() && result["isError"] != true
            }
            _ => false,
        };
        if !is_due || !answer.body.starts_with("event:") {
            return answer;
        }
        self.sent += 1;
        let id = format!("ping-{}", self.sent);
        let ping = json!({ "jsonrpc": "2.0", "id": id, "method": "ping" });
        answer.body.insert_str(0, &event(&ping));
        if framing == Framing::SseAwaitsPong {
            let (holder, release) = oneshot::channel();
            self.waiting.truncate(MOST_WAITING - 1);
            self.waiting.push_front((id, holder));
            answer = answer.delivered(Delivery::Paused(release));
        }
        answer.means(Meaning::Pings)
    }

    /// Lets the response go that waited for this message, if it is a pong.
    pub fn hear(&mut self, message: &Incoming) {
        self.waiting.retain(|(id, _)| message.json["id"] != *id);
    }
}
