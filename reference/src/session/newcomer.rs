//! Learns whether a server that has taken the user's key needs it.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::Session;
use super::handshake::initialize;
use crate::model::http::reply::Reply;
use crate::model::request_error::RequestError;
use crate::model::revision::Revision;

const INITIALIZED: &str = "notifications/initialized";

pub enum Reception {
    /// This method met this demand for auth.
    Refused(&'static str, Arc<Reply>),
    /// The first page of tools.
    Served(Value),
    /// Something else kept the newcomer from the tools.
    Failed,
}

/// Visits without the key, as far as the first page of tools.
pub async fn visit_as_a_newcomer(owner: &mut Session<'_>) -> Reception {
    let Some(revision) = owner.revision.filter(|_| owner.transport.has_room()) else {
        return Reception::Failed;
    };
    let steps: &[_] = match owner.is_stateless() {
        true => &["server/discover", "tools/list"],
        false => &["initialize", INITIALIZED, "tools/list"],
    };
    let key = owner.transport.credentials.use_key(HeaderMap::new());
    let mut newcomer = Session::new(owner.transport, owner.endpoint.clone());
    let mut reception = Reception::Failed;
    for &method in steps {
        match take_step(&mut newcomer, method, revision).await {
            Err(RequestError::Auth(demand)) => reception = Reception::Refused(method, demand),
            Ok(page) if method == "tools/list" => reception = Reception::Served(page),
            Err(_) if method != INITIALIZED || newcomer.is_lost() => {}
            _ => continue,
        }
        break;
    }
    // The findings about a demand take the latest request as their evidence.
    if !matches!(reception, Reception::Refused(..)) {
        newcomer.close().await;
    }
    owner.transport.credentials.use_key(key);
    reception
}

async fn take_step(
    session: &mut Session<'_>,
    method: &'static str,
    revision: Revision,
) -> Result<Value, RequestError> {
    session.revision = (method != "initialize").then_some(revision);
    match method {
        "initialize" => initialize(session, revision).await,
        INITIALIZED => session.notify(method).await.map(|_| Value::Null),
        _ => session.request(method, json!({})).await,
    }
}
