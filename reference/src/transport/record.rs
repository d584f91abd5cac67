//! What the transport writes to the log of each request that it has let through.

use std::sync::Arc;

use coldconnect_golden::{Evidence, RequestEntry};
use tokio::time::Instant;

use super::http::Transport;
use crate::model::http::firewall::Block;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::http::scope::Link;
use crate::model::request_error::NoReply;
use crate::model::seen::Incident;
use crate::model::text::shown;

const MAX_SENT_CHARS: usize = 2_000;

impl Transport {
    /// Gives the request's place in the log.
    pub fn record(&mut self, request: &Request, link: &Link) -> usize {
        let mut evidence = Evidence::default();
        evidence.rpc = request.rpc.map(String::from);
        if let Some(body) = request
            .body
            .as_ref()
            .filter(|_| request.rpc.is_some() || request.is_signed)
            && self.limits.is_the_owners()
        {
            evidence.sent = shown(body, MAX_SENT_CHARS);
        }
        let entry = RequestEntry {
            time: Some(format!("{:.3}", jiff::Timestamp::now())),
            method: match self.stdio {
                Some(_) => "write".into(),
                None => request.method.to_string(),
            },
            url: link.url.to_string(),
            status: None,
        };
        self.log.add(entry, evidence)
    }

    pub fn note_the_wait(&mut self, request: &Request, reply: &Reply) {
        let is_usual = !reply.arrival.is_left_open && !reply.arrival.was_a_start;
        if reply.failure.is_none() && is_usual && !request.only_listens() {
            self.log.see(Incident::Replied {
                rpc: request.rpc,
                took: reply.arrival.took,
            });
        }
    }

    /// Records what went wrong with a reply, whichever step asked for it.
    pub fn inspect(
        &mut self,
        request: &Request,
        reply: Reply,
        link: &Link,
        left_at: Instant,
    ) -> Result<Reply, NoReply> {
        if self.keeps_replies && reply.json.is_some() {
            self.weight += reply.arrival.weight;
        }
        let block = Block::of(&reply);
        let is_a_testers_limit = block == Some(Block::RateLimit) && self.limits.is_the_owners();
        // Requests that were under way together share one wait.
        let is_overtaken = self.backoff.since.is_some_and(|it| it > left_at);
        if !is_a_testers_limit {
            if !is_overtaken {
                self.backoff.ease();
            }
            self.has_called_a_tool |= request.rpc == Some("tools/call");
        } else if self.has_room() && (is_overtaken || self.backoff.wait(reply.retry_after())) {
            return Err(NoReply::Blocked(Arc::new(reply)));
        }
        let is_error = reply.rpc_error().is_some() && !request.expects_refusal;
        if block.is_some() || reply.status >= 500 || is_error {
            self.log.error(reply.error_text());
        } else if let Some(failure) = reply.failure.as_ref().filter(|_| !request.only_listens()) {
            self.log.error(failure.to_string());
        }
        let Some(block) = block else {
            return Ok(reply);
        };
        self.blocked = true;
        if let (Block::RateLimit, Some(pacer)) = (&block, &self.pacer) {
            pacer.blocked(&link.url);
        }
        self.log.see(Incident::Blocked {
            block,
            url: link.url.clone(),
            reply: (&reply).into(),
            is_after_a_call: self.has_called_a_tool && self.limits.is_the_owners(),
        });
        Err(NoReply::Blocked(Arc::new(reply)))
    }
}
