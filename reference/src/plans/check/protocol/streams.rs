//! The stream on which a server speaks unasked: a GET in a session, or a subscription. It is opened
//! before other requests and read after them, so that it can show what they cause.

use std::time::Duration;

use serde_json::json;

use crate::findings::protocol::envelopes::{self, is_unknown};
use crate::findings::protocol::offers;
use crate::model::exchange::Answer;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::rpc::LISTEN;
use crate::plans::check::caller::{Caller, Stop};

/// Some servers send a stream's headers only with its first event, which is no fault.
const PATIENCE: Duration = Duration::from_secs(1);

pub async fn open(caller: &mut Caller<'_, '_>) -> Option<Request> {
    let session = &mut *caller.session;
    let mut request = match session.is_stateless() {
        false if session.is_of_a_command() => return None,
        false => session.stream_request(StreamUntil::Headers),
        true => {
            let mut kinds = ["tools", "prompts", "resources"].into_iter();
            let kind = kinds.find(|it| session.capabilities[it]["listChanged"] == true)?;
            let filter = json!({ "notifications": { format!("{kind}ListChanged"): true } });
            Request {
                until: StreamUntil::FirstEvent,
                ..session.next_request(LISTEN, filter)
            }
        }
    };
    (request.lingers, request.expects_refusal) = (true, true);
    request.patience = Some(PATIENCE + 2 * caller.quickest());
    Some(caller.start(request).await)
}

pub async fn read(caller: &mut Caller<'_, '_>, request: Option<Request>) -> Result<(), Stop> {
    let Some(request) = request else {
        return Ok(());
    };
    let exchange = caller.once(request).await?;
    if !caller.session.is_stateless() {
        envelopes::get(&exchange, caller.findings());
    } else if is_unknown(&exchange) || exchange.answer == Answer::Crash {
        caller
            .findings()
            .add([offers::unserved("listChanged", LISTEN, &exchange)]);
    }
    Ok(())
}
