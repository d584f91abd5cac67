//! Follows a call that needs input. The check speaks for no user, so it declines all that is asked.

use serde_json::{Value, json};

use super::{Sample, tasks};
use crate::findings::protocol::rounds;
use crate::model::exchange::{Answer, Exchange};
use crate::model::rpc::{CAPABILITIES_KEY, TASKS};
use crate::plans::check::caller::{Caller, Stop};
use crate::session::Session;

/// What a server may ask for beyond the least that a client declares.
const EXTRAS: [(&str, &str); 3] = [
    ("elicitation", "url"),
    ("sampling", "tools"),
    ("extensions", TASKS),
];

pub fn least_capabilities() -> Value {
    json!({ "elicitation": { "form": {} }, "sampling": {}, "roots": {} })
}

/// `first` is what a call that declared nothing got.
pub async fn provide(
    caller: &mut Caller<'_, '_>,
    sample: &Sample<'_>,
    first: Exchange,
) -> Result<(), Stop> {
    let (tool, was_refused) = (sample.tool, first.answer == Answer::Unequipped);
    let (mut declared, mut exchange) = (least_capabilities(), first);
    // The least comes first, to see whether the server asks for more than it was offered.
    for _ in 0..EXTRAS.len() {
        exchange = call(caller, sample, &declared, &json!({})).await?;
        let (before, needed) = (
            declared.clone(),
            &exchange.rpc_error()["data"]["requiredCapabilities"],
        );
        for (capability, extra) in EXTRAS {
            if needed[capability].get(extra).is_some() {
                declared[capability][extra] = json!({});
            }
        }
        if declared == before {
            break;
        }
    }
    let Answer::Interim(interim) = &exchange.answer else {
        return Ok(());
    };
    if interim["resultType"] == "task" {
        return tasks::follow(caller, sample, &exchange).await;
    }
    if let Some(responses) = declining(&interim["inputRequests"]) {
        let mut retry = json!({ "inputResponses": responses });
        if let Some(state) = interim.get("requestState") {
            retry["requestState"] = state.clone();
        }
        let declined = call(caller, sample, &declared, &retry).await?;
        rounds::declined(tool, &declined, caller.findings());
        if let Some(state) = interim["requestState"]
            .as_str()
            .filter(|_| !declined.is_a_breakdown())
        {
            retry["requestState"] = format!("ccheck{state}").into();
            let tampered = call(caller, sample, &declared, &retry).await?;
            rounds::tampered(tool, &tampered, caller.findings());
        }
    }
    if was_refused {
        let mut request = caller.session.call_request(tool, &sample.arguments);
        request.is_a_guess = true;
        let again = caller.once(caller.marked(request, true)).await?;
        let is_served =
            matches!(&again.answer, Answer::Interim(it) if it.get("inputRequests").is_some());
        rounds::undeclared_again(tool, is_served, &again, caller.findings());
    }
    Ok(())
}

/// None where something is asked for that cannot be declined, as a sampling is.
pub fn declining(requests: &Value) -> Option<Value> {
    let response = |(key, request): (&String, &Value)| match request["method"].as_str()? {
        "elicitation/create" => Some((key.clone(), json!({ "action": "decline" }))),
        "roots/list" => Some((key.clone(), json!({ "roots": [] }))),
        _ => None,
    };
    requests.as_object()?.iter().map(response).collect()
}

async fn call(
    caller: &mut Caller<'_, '_>,
    sample: &Sample<'_>,
    declared: &Value,
    more: &Value,
) -> Result<Exchange, Stop> {
    let build = |session: &mut Session| {
        session
            .call_request(sample.tool, &sample.arguments)
            .with(|params| {
                params["_meta"][CAPABILITIES_KEY] = declared.clone();
                for (key, value) in more.as_object().into_iter().flatten() {
                    params[key] = value.clone();
                }
            })
    };
    caller
        .send(
            "A call that takes input",
            Some(sample.tool),
            Some("input"),
            build,
        )
        .await
}
