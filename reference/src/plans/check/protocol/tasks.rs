//! The tasks extension: follows a task for a short while, and leaves none running.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Sample, input};
use crate::findings::protocol::envelopes::{self, Due, is_unknown};
use crate::findings::protocol::rounds::{self, is_over};
use crate::model::exchange::{Answer, Exchange};
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::rpc::{CAPABILITIES_KEY, INVALID_PARAMS, LISTEN, MISSING_CAPABILITY, TASKS};
use crate::plans::check::caller::{Caller, Stop};
use crate::session::Session;

const MOST_POLLS: usize = 4;
const LONGEST_PAUSE_MS: u64 = 1_000;

pub fn are_offered(session: &Session) -> bool {
    session.is_stateless() && session.capabilities["extensions"].get(TASKS).is_some()
}

fn declaring(request: Request) -> Request {
    super::unsure(request).with(|params| {
        let declared = &mut params["_meta"][CAPABILITIES_KEY];
        *declared = input::least_capabilities();
        declared["extensions"] = json!({ TASKS: {} });
    })
}

async fn ask(
    caller: &mut Caller<'_, '_>,
    method: &'static str,
    params: &Value,
) -> Result<Exchange, Stop> {
    let build = |session: &mut Session| declaring(session.next_request(method, params.clone()));
    caller
        .send(&format!("A request for {method}"), None, None, build)
        .await
}

/// The parameters that name the task which a call has started.
fn started_by(exchange: &Exchange) -> Option<Value> {
    match &exchange.answer {
        Answer::Interim(task) => Some(json!({ "taskId": task["taskId"].as_str()? })),
        _ => None,
    }
}

pub async fn follow(
    caller: &mut Caller<'_, '_>,
    sample: &Sample<'_>,
    started: &Exchange,
) -> Result<(), Stop> {
    let (tool, Some(named)) = (sample.tool, started_by(started)) else {
        return Ok(());
    };
    rounds::task_id(
        tool,
        named["taskId"].as_str().unwrap_or_default(),
        started,
        caller.findings(),
    );
    poll(caller, sample, &named, MOST_POLLS).await?;
    if std::mem::replace(&mut caller.has_tried_a_second_task, true) {
        return Ok(());
    }
    // Once in a check, a second task may ask for input, and is cancelled early.
    let build =
        |session: &mut Session| declaring(session.call_request(sample.tool, &sample.arguments));
    match started_by(
        &caller
            .send("A call", Some(sample.tool), None, build)
            .await?,
    ) {
        Some(named) => poll(caller, sample, &named, 1).await,
        None => Ok(()),
    }
}

/// Declines what the task asks for, and cancels it unless it ends.
async fn poll(
    caller: &mut Caller<'_, '_>,
    sample: &Sample<'_>,
    named: &Value,
    times: usize,
) -> Result<(), Stop> {
    let mut has_declined = false;
    for count in 1..=times {
        let exchange = ask(caller, "tasks/get", named).await?;
        rounds::task_polled(sample.tool, count == 1, &exchange, caller.findings());
        let Some(task) = exchange.result().filter(|it| !is_over(it)) else {
            return Ok(());
        };
        if let Some(responses) = input::declining(&task["inputRequests"]).filter(|_| !has_declined)
        {
            let params = json!({ "taskId": named["taskId"], "inputResponses": responses });
            let exchange = ask(caller, "tasks/update", &params).await?;
            rounds::acknowledged(
                "task-update",
                "tasks/update",
                sample.tool,
                &exchange,
                caller.findings(),
            );
            has_declined = true;
        } else if count < times {
            let pause = task["pollIntervalMs"].as_u64().unwrap_or(100);
            tokio::time::sleep(Duration::from_millis(pause.min(LONGEST_PAUSE_MS))).await;
        }
    }
    cancel(caller, sample, named).await
}

async fn cancel(
    caller: &mut Caller<'_, '_>,
    sample: &Sample<'_>,
    named: &Value,
) -> Result<(), Stop> {
    let exchange = ask(caller, "tasks/cancel", named).await?;
    // A server may refuse to cancel a task that has just ended.
    let may_be_over = exchange.has_failed() && !exchange.is_a_breakdown() && !is_unknown(&exchange);
    if !may_be_over
        || ask(caller, "tasks/get", named)
            .await?
            .result()
            .is_some_and(|it| !is_over(it))
    {
        rounds::acknowledged(
            "task-cancel",
            "tasks/cancel",
            sample.tool,
            &exchange,
            caller.findings(),
        );
    }
    Ok(())
}

pub async fn try_wrong_requests(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    if !are_offered(caller.session) {
        return Ok(());
    }
    let id = caller.names.of("no-such-task");
    let get = |caller: &mut Caller| {
        caller
            .session
            .next_request("tasks/get", json!({ "taskId": id }))
    };
    let mut listen =
        (caller.session).next_request(LISTEN, json!({ "notifications": { "taskIds": [id] } }));
    listen.until = StreamUntil::FirstEvent;
    for (requirement, codes, what, request) in [
        (
            "task-unknown",
            &[INVALID_PARAMS],
            "tasks/get for a made-up id",
            declaring(get(caller)),
        ),
        (
            "task-undeclared",
            &[MISSING_CAPABILITY],
            "tasks/get without the extension",
            get(caller),
        ),
        (
            "task-listen",
            &[MISSING_CAPABILITY],
            "A subscription to a task without the extension",
            listen,
        ),
    ] {
        let exchange = caller.once(caller.marked(request, true)).await?;
        if requirement != "task-listen" || !is_unknown(&exchange) {
            envelopes::refusal(
                Due {
                    requirement,
                    status: None,
                    codes,
                },
                what,
                &exchange,
                caller.findings(),
            );
        }
    }
    Ok(())
}
