//! The HTTP+SSE transport of 2024-11-05: one GET stream carries every reply.

use http::Method;
use serde_json::json;
use tokio::sync::mpsc;

use super::{Memory, is_request, reply_to};
use crate::event::Event;
use crate::site::Site;
use crate::site::answer::{Answer, Delivery};
use crate::site::incoming::Incoming;

const MESSAGES_PATH: &str = "/messages";
const MOST_UNREAD_REPLIES: usize = 16;

impl Site {
    pub(in crate::site) fn is_legacy_messages(&self, request: &Incoming) -> bool {
        self.config.transport.legacy_sse
            && self
                .names
                .url()
                .join(MESSAGES_PATH)
                .is_ok_and(|url| request.is_at(&url))
    }

    pub(super) fn http_sse(&self, request: &Incoming, memory: &mut Memory) -> Answer {
        match (self.is_legacy_messages(request), &request.method) {
            (false, &Method::GET) => {
                let (sender, receiver) = mpsc::channel(MOST_UNREAD_REPLIES);
                memory.legacy_stream = Some(sender);
                let event = format!(
                    "event: endpoint\ndata: {MESSAGES_PATH}?session={}\n\n",
                    self.names.get("nonce")
                );
                Answer::typed(200, "text/event-stream", event)
                    .delivered(Delivery::Followed(receiver))
                    .reaches(Event::LegacyStream)
            }
            (false, _) => Answer::text(405, "Method Not Allowed").header("allow", "GET"),
            (true, _) if !is_request(request) => Answer::empty(202),
            (true, _) => {
                let outcome = match request.rpc_method() {
                    Some("initialize") => self.initialize(request),
                    Some("ping") => Ok(json!({})),
                    _ => self.run(request),
                };
                let reply = reply_to(request, outcome).to_string();
                let event = format!("event: message\ndata: {reply}\n\n");
                match memory
                    .legacy_stream
                    .as_ref()
                    .map(|stream| stream.try_send(event))
                {
                    Some(Ok(())) => {
                        let mut answer = Answer::empty(202);
                        answer.message = Some(reply);
                        answer
                    }
                    _ => Answer::text(404, "No open stream"),
                }
            }
        }
    }
}
