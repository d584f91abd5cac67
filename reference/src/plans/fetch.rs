//! Plain GETs under a visit's guards, for re-checking someone else's report.

use std::slice;
use std::sync::Arc;

use crate::model::error::Error;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::options::Options;
use crate::model::request_error::NoReply;
use crate::session::discovery::issuer::is_issuer_document;
use crate::transport::http::Transport;

/// What one URL gave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Fetched {
    pub url: String,
    /// The reply, or why it was not requested or did not arrive.
    pub reply: Result<FetchedReply, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct FetchedReply {
    pub status: u16,
    /// Every header line, with names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// GETs each URL in turn, and gives one result for each.
///
/// Requests use https, go only to public addresses, number at most 10, and end at the first block.
/// Redirects are not followed. Off the proven domain, only authorization servers' discovery
/// documents are read, on at most two hosts.
///
/// # Errors
///
/// Only when the set-up is unusable, as for [`probe`](crate::probe).
#[doc(hidden)]
pub async fn fetch_guarded(options: &Options, urls: &[String]) -> Result<Vec<Fetched>, Error> {
    let (mut transport, _) = Transport::open(options)?;
    let mut fetched = Vec::new();
    for url in urls {
        let reply = fetch(&mut transport, url).await;
        fetched.push(Fetched {
            url: url.clone(),
            reply,
        });
    }
    Ok(fetched)
}

async fn fetch(transport: &mut Transport, url: &str) -> Result<FetchedReply, String> {
    let link = Link::parse(url).map_err(|reason| format!("not a URL: {reason}"))?;
    let reach = match is_issuer_document(&link.url) {
        true => Reach::Issuer(slice::from_ref(&link)),
        false => Reach::Domain,
    };
    let request = Request::get("application/json", StreamUntil::Headers);
    let reply = match transport.send(&request, &link, reach).await {
        Ok(reply) => reply,
        Err(NoReply::Blocked(reply)) => Arc::unwrap_or_clone(reply),
        Err(reason) => return Err(reason.to_string()),
    };
    if let Some(failure) = &reply.failure {
        return Err(failure.to_string());
    }
    Ok(FetchedReply {
        status: reply.status,
        headers: reply
            .header_lines()
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
        body: String::from_utf8_lossy(&reply.body).into_owned(),
    })
}
