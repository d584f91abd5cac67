//! One request to the endpoint, which can be sent again once the credentials have changed.

use super::ledger::Ledger;
use crate::model::http::demand::is_demand;
use crate::model::http::obstacle::Obstacle;
use crate::model::http::reply::Reply;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::request_error::NoReply;
use crate::transport::http::Transport;

#[derive(Clone, Copy)]
pub enum Redirects {
    Followed,
    Left,
}

pub struct Attempt<'a> {
    pub transport: &'a mut Transport,
    pub ledger: &'a mut Ledger,
    pub endpoint: &'a mut Link,
    pub request: &'a Request,
    pub redirects: Redirects,
}

impl Attempt<'_> {
    pub async fn send(&mut self) -> Result<Reply, NoReply> {
        let (request, reach) = (self.request, Reach::Endpoint);
        match self.redirects {
            Redirects::Followed => self.transport.follow(request, self.endpoint, reach).await,
            Redirects::Left => self.transport.send(request, self.endpoint, reach).await,
        }
    }

    pub async fn send_without_credentials(&mut self) -> Result<Reply, NoReply> {
        let mut request = self.request.clone();
        (request.is_signed, request.expects_refusal) = (false, true);
        self.transport
            .send(&request, self.endpoint, Reach::Endpoint)
            .await
    }

    pub fn method(&self) -> &'static str {
        self.request.rpc.unwrap_or_default()
    }

    pub fn is_a_call(&self) -> bool {
        self.method() == "tools/call"
    }

    /// A tool's own error may well speak of keys or rights, so of a call only a 401 or a challenge counts.
    pub fn is_refused_by(&self, reply: &Reply) -> bool {
        let is_challenged = reply.status == 403 && reply.headers.contains_key("www-authenticate");
        match self.is_a_call() {
            true => {
                reply.status == 401
                    || is_challenged
                    || reply.challenges_in_the_result().next().is_some()
            }
            false => is_demand(reply) && Obstacle::of(reply).is_none(),
        }
    }
}
