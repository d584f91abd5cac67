//! Puts a JSON-RPC reply on the wire: as JSON, as an event stream, or wrongly.

use serde_json::{Value, json};

use super::stateless::{self, HEADER_MISMATCH};
use super::{Failure, INTERNAL_ERROR, reply_to};
use crate::config::auth::Step;
use crate::config::transport::{Framing, Mishap};
use crate::event::Event;
use crate::site::Site;
use crate::site::answer::{Answer, Delivery, event};
use crate::site::incoming::Incoming;
use crate::wire::record::Meaning;

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

impl Site {
    pub(super) fn frame(&self, request: &Incoming, outcome: Result<Value, Failure>) -> Answer {
        let event = match request.step().filter(|_| outcome.is_ok()) {
            Some(Step::Handshake) => Some(Event::HandshakeCompleted),
            Some(Step::ToolsList) if !request.json["params"]["cursor"].is_null() => {
                Some(Event::LaterPage)
            }
            _ => None,
        };
        let reply = reply_to(request, outcome);
        let is_stateless = stateless::is_meant(request);
        match self.config.transport.fault {
            Some(fault) if request.step() == Some(fault.on) => {
                self.botch(fault.does, request, reply)
            }
            _ => {
                let polls = self.config.transport.replies == Framing::SsePolling
                    && request.step() != Some(Step::Handshake)
                    && !is_stateless;
                let mut answer = match polls {
                    true => self.put_off(&reply),
                    false => self.carry(request, &reply),
                };
                answer.events.extend(event);
                answer
            }
        }
    }

    fn carry(&self, request: &Incoming, reply: &Value) -> Answer {
        let framing = self.config.transport.replies;
        let opening = match framing {
            Framing::Json => return Answer::rpc(200, reply),
            Framing::SsePriming => format!("id: {}\ndata: \n\n", self.event_id()),
            Framing::SseInterleaved
                if stateless::is_meant(request) && !stateless::wants_logs(request) =>
            {
                ": keep-alive\n\n".to_owned()
            }
            Framing::SseInterleaved => {
                let params = json!({ "level": "info", "data": "Working on it." });
                let note = json!({ "jsonrpc": "2.0", "method": "notifications/message", "params": params });
                format!(": keep-alive\n\n{}", event(&note))
            }
            _ => String::new(),
        };
        let mut answer = Answer::typed(200, EVENT_STREAM, opening + &event(reply))
            .header("cache-control", "no-cache");
        answer.message = Some(reply.to_string());
        match framing {
            Framing::SseCrlf => {
                answer.body = answer.body.replace('\n', "\r\n");
                answer
            }
            Framing::SseSplit => answer.delivered(Delivery::InPieces),
            Framing::SseStaysOpen => answer.delivered(Delivery::StaysOpen),
            _ => answer,
        }
    }

    pub(in crate::site) fn botch(
        &self,
        mishap: Mishap,
        request: &Incoming,
        mut reply: Value,
    ) -> Answer {
        let nonce = self.names.get("nonce");
        let opening = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"#, reply["id"]);
        match mishap {
            Mishap::Hangs => Answer::empty(200).delivered(Delivery::Never),
            Mishap::Drops => Answer::empty(200).delivered(Delivery::Dropped),
            Mishap::Drips => Answer::typed(200, JSON, opening)
                .delivered(Delivery::Drips)
                .means(Meaning::Stalls),
            Mishap::EndlessBody => Answer::typed(200, JSON, opening + r#""padding":""#)
                .delivered(Delivery::Endless)
                .means(Meaning::Stalls),
            Mishap::EndlessEvent => {
                Answer::typed(200, EVENT_STREAM, format!(r#"data: {opening}"padding":""#))
                    .delivered(Delivery::Endless)
                    .means(Meaning::Stalls)
            }
            Mishap::HeaderMismatch => {
                Failure::new(HEADER_MISMATCH, "A header differs from the body").refuse(400, request)
            }
            Mishap::ClosesEmpty => Answer::typed(200, EVENT_STREAM, ""),
            Mishap::InvalidJson => {
                Answer::typed(200, JSON, format!("{opening}'trace': {nonce}, }}"))
            }
            Mishap::WrongId => {
                reply["id"] = format!("unrelated-{nonce}").into();
                let mut answer = self.carry(request, &reply);
                answer.message = None;
                answer
            }
            Mishap::RpcError => {
                let failure =
                    Failure::new(INTERNAL_ERROR, format!("Internal error (incident {nonce})"));
                self.carry(request, &reply_to(request, Err(failure)))
            }
        }
    }
}
