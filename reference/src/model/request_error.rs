//! Why a request has no result.

use std::sync::Arc;

use super::http::failure::Failure;
use super::http::reply::Reply;
use super::http::scope::Refusal;

/// Why there is no reply to work with. The log tells of all but `Failed`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoReply {
    #[error("not requested: {0}")]
    Refused(Refusal),
    #[error("not requested: {0}")]
    Exhausted(&'static str),
    /// This request was turned away, with this reply.
    #[error("turned away by a firewall or a rate limit")]
    Blocked(Arc<Reply>),
    #[error("not requested: an earlier request was blocked")]
    AfterBlock,
    #[error("redirected to nowhere")]
    BadRedirect,
    #[error("redirected to a sign-in page")]
    Walled,
    #[error(transparent)]
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub enum RequestError {
    NoReply(NoReply),
    Auth(Arc<Reply>),
    /// A JSON-RPC error, or a status other than success.
    Rejected(Arc<Reply>),
    /// A success that does not answer the request, and how.
    Unanswered(Arc<Reply>, Unanswered),
    /// The log tells of its whole cause.
    Explained(Arc<Reply>),
}

#[derive(Clone, Debug)]
pub struct Unanswered {
    /// Ends a sentence that starts with "The reply".
    pub flaw: String,
    /// The oracle's name for it.
    pub change: &'static str,
    pub fix: &'static str,
}

impl RequestError {
    pub fn reply(&self) -> Option<&Reply> {
        match self {
            Self::Auth(reply)
            | Self::Rejected(reply)
            | Self::Unanswered(reply, _)
            | Self::Explained(reply)
            | Self::NoReply(NoReply::Blocked(reply)) => Some(reply),
            Self::NoReply(_) => None,
        }
    }

    /// What happened, as the end of a sentence that starts with the method.
    pub fn summary(&self) -> String {
        match self {
            Self::NoReply(reason) => format!("got no answer ({reason})"),
            Self::Auth(_) => "met a demand for auth".to_owned(),
            Self::Rejected(reply) => match reply.rpc_error() {
                Some(error) if reply.arrival.is_of_a_process => {
                    format!("was refused with JSON-RPC error {}", error["code"])
                }
                Some(error) => format!(
                    "was refused with JSON-RPC error {} and the status {}",
                    error["code"], reply.status
                ),
                None => format!("was answered with {}", reply.status),
            },
            Self::Unanswered(_, why) => format!("got a reply that {}", why.flaw),
            Self::Explained(_) => "got a reply that clients cannot use".to_owned(),
        }
    }

    pub fn excerpt(&self) -> &str {
        self.reply().map_or("", Reply::excerpt)
    }

    /// The name of an error's kind, as a finding's cause.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NoReply(NoReply::Failed(Failure::Broken(_) | Failure::Exited(_))) => "broken",
            Self::NoReply(_) => "no-reply",
            Self::Auth(_) => "auth",
            Self::Rejected(reply) if reply.rpc_error().is_some() => "rpc-error",
            Self::Rejected(_) => "status",
            Self::Unanswered(_, why) => why.change,
            Self::Explained(_) => "unusable",
        }
    }

    pub fn is_a_block(&self) -> bool {
        matches!(
            self,
            Self::NoReply(NoReply::Blocked(_) | NoReply::AfterBlock)
        )
    }
}
