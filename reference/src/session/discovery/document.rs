//! Fetches a discovery document.

use std::sync::Arc;

use serde_json::Value;

use crate::model::documents::{Document, Metadata};
use crate::model::http::failure::Failure;
use crate::model::http::form::log_quirks;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::http::scope::{Link, Reach};
use crate::model::request_error::NoReply;
use crate::model::seen::{DiscoveryEvent, ReplyTo};
use crate::transport::http::Transport;

impl Document {
    pub async fn fetch(transport: &mut Transport, link: &Link, reach: Reach<'_>) -> Self {
        let request = Request::get("application/json", StreamUntil::Headers);
        let mut link = link.clone();
        let answer = transport.follow(&request, &mut link, reach).await;
        let log = &mut transport.log;
        let absent = Self::Absent(log.latest());
        let failure = match answer {
            Ok(reply) if reply.status != 200 => return absent,
            Ok(reply) => match (
                log_quirks(&reply, ReplyTo::Document, log),
                reply.failure,
                reply.json,
            ) {
                (_, _, Some(fields @ Value::Object(_))) => {
                    return Self::Found(Arc::new(Metadata {
                        request: reply.request,
                        url: link.url.into(),
                        fields,
                    }));
                }
                (true, ..) => return Self::Unknown,
                (false, Some(failure), _) => failure,
                (false, None, _) => return absent,
            },
            Err(NoReply::Failed(failure)) => failure,
            Err(NoReply::BadRedirect) => return absent,
            Err(_) => return Self::Unknown,
        };
        let is_abandoned = failure.is_abandoned();
        if is_abandoned || matches!(failure, Failure::Tls(_)) {
            log.see(DiscoveryEvent::DocumentFailed {
                failure,
                url: link.url,
            });
        }
        if is_abandoned { Self::Unknown } else { absent }
    }
}
