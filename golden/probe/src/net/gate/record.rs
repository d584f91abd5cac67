//! What the gate writes to the journal of each request that it has let through.

use std::time::Duration;

use coldconnect_golden::{Code, RequestEntry, Severity};

use super::{Gate, NoReply};
use crate::journal::shown;
use crate::net::firewall::Block;
use crate::net::{Link, Reply, Request};

const SLOW: Duration = Duration::from_secs(3);
const MAX_SENT_CHARS: usize = 2_000;

impl Gate {
    pub(super) fn log(
        &mut self,
        request: &Request,
        link: &Link,
        time: String,
        reply: Option<&Reply>,
    ) {
        let mut evidence = reply.map(Reply::evidence).unwrap_or_default();
        evidence.rpc = request.rpc.map(String::from);
        if let Some(body) = request
            .body
            .as_ref()
            .filter(|_| request.rpc.is_some() || request.is_signed)
            && self.terms.is_the_owners()
        {
            evidence.sent = shown(body, MAX_SENT_CHARS);
        }
        let entry = RequestEntry {
            time: Some(time),
            method: request.method.to_string(),
            url: link.url.to_string(),
            status: evidence.status,
        };
        self.journal.log(entry, evidence);
    }

    pub(super) fn note_the_wait(&mut self, request: &Request, reply: &Reply, took: Duration) {
        if took >= SLOW && reply.failure.is_none() && !reply.arrival.is_left_open {
            let note = format!(
                "The reply to {} came after {:.1} s: the server works, and is slow. The official SDKs wait 60 s or more.",
                request.rpc.unwrap_or("this request"),
                took.as_secs_f64()
            );
            self.journal.find(Code::SlowReply, note, &[]);
        }
    }

    /// Records what went wrong with a reply, whichever step asked for it.
    pub(super) fn inspect(
        &mut self,
        request: &Request,
        reply: Reply,
        link: &Link,
    ) -> Result<Reply, NoReply> {
        if self.keeps_replies && reply.json.is_some() {
            self.weight += reply.arrival.weight;
        }
        let block = Block::of(&reply);
        let is_a_testers_limit = block == Some(Block::RateLimit) && self.terms.is_the_owners();
        if !is_a_testers_limit {
            self.backoff.ease();
            self.has_called_a_tool |= request.rpc == Some("tools/call");
        } else if self.has_room() && self.backoff.wait(reply.retry_after()) {
            return Err(NoReply::Blocked(Box::new(reply)));
        }
        let is_error = reply.rpc_error().is_some() && !request.expects_refusal;
        if block.is_some() || reply.status >= 500 || is_error {
            self.journal.error(reply.error_text());
        } else if let Some(failure) = &reply.failure {
            self.journal.error(failure.to_string());
        }
        let Some(block) = block else {
            return Ok(reply);
        };
        self.blocked = true;
        if let (Block::RateLimit, Some(pacer)) = (&block, &self.pacer) {
            pacer.blocked(&link.url);
        }
        let note = format!(
            "{} answered {} with {}. Nothing was sent after that.",
            block.cause(),
            link.url,
            reply.status
        );
        let entry = self.journal.find(block.code(), note, &[reply.excerpt()]);
        // Servers must limit calls, so only a limit that keeps a newcomer out is a fault.
        if is_a_testers_limit && self.has_called_a_tool {
            (entry.severity(Severity::Low)).fix("To let the check finish, lower --rate or exempt your address, or send a Retry-After of at most two minutes.");
        }
        Err(NoReply::Blocked(Box::new(reply)))
    }
}
