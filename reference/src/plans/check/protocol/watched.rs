//! Calls some tools once more, and asks for all that a stream can carry beside their results.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use coldconnect_golden::Area;
use serde_json::json;

use super::{Sample, input, tasks};
use crate::findings::protocol::{envelopes, offers};
use crate::findings::results;
use crate::model::exchange::Answer;
use crate::model::http::request::Request;
use crate::model::rpc::{CAPABILITIES_KEY, LOG_LEVEL_KEY, TASKS};
use crate::model::tools::tool::Tool;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::dry_run::first_arguments;
use crate::session::Session;
use crate::session::mirror::has_valid_marks;

const MOST_TOOLS: usize = 16;
/// The usual default, as a server may hold one level for all its clients.
const LEVEL: &str = "info";

/// Of `tools`, which the revision in use lists. `known` are those of the revision that the check opened in.
pub fn choose<'a>(
    caller: &mut Caller,
    tools: &'a [Tool],
    known: &[Tool],
    callables: &[Callable],
) -> Vec<Sample<'a>> {
    let is_stateless = caller.session.is_stateless();
    let called = HashMap::<&str, _>::from_iter(callables.iter().map(|it| (&*it.tool.name, it)));
    let known = HashSet::<&str>::from_iter(known.iter().map(|it| &*it.name));
    let mut ranked = Vec::new();
    for tool in tools
        .iter()
        .filter(|it| !is_stateless || has_valid_marks(it))
    {
        let (arguments, took) = match called.get(&*tool.name) {
            Some(it) if it.writes() => continue,
            Some(it) => match (it.working_arguments(), &it.wants_more) {
                (Some(arguments), _) if it.is_quick() => {
                    (arguments.clone(), it.base.as_ref().map(|it| it.took))
                }
                (_, Some(arguments)) if is_stateless => (arguments.clone(), None),
                _ => continue,
            },
            None if known.contains(&*tool.name) => continue,
            None => {
                let new = Callable::of(tool, is_stateless, caller.options)
                    .ok()
                    .filter(|it| !it.writes());
                let Some(arguments) = new.and_then(|it| first_arguments(&it, caller).ok()) else {
                    continue;
                };
                (arguments, None)
            }
        };
        // Progress and logs are likeliest where the work is longest.
        let slowness = took.map(|it| Reverse(it.as_millis() / 50));
        ranked.push((
            (slowness.is_some(), !tool.has_marks(), slowness),
            Sample {
                tool,
                arguments,
                has_worked: took.is_some(),
            },
        ));
    }
    ranked.sort_by_key(|it| it.0);
    if ranked.len() > MOST_TOOLS {
        let reason = format!("{MOST_TOOLS} tools are called for that, in each era.");
        caller.record.skip(
            Area::Protocol,
            "the progress and the logs of every tool",
            None,
            &reason,
        );
    }
    ranked.into_iter().take(MOST_TOOLS).map(|it| it.1).collect()
}

pub async fn call_each(caller: &mut Caller<'_, '_>, samples: &[Sample<'_>]) -> Result<(), Stop> {
    let is_stateless = caller.session.is_stateless();
    if !is_stateless && caller.session.offers("logging") == Some(true) {
        let exchange = caller
            .ask("logging/setLevel", &json!({ "level": LEVEL }))
            .await?;
        if exchange.has_failed() {
            caller
                .findings()
                .add([offers::unserved("logging", "logging/setLevel", &exchange)]);
        }
    }
    let requests = samples
        .iter()
        .enumerate()
        .map(|(place, it)| request(caller.session, it, place));
    let requests = Vec::from_iter(requests);
    caller.expect(requests).await;
    for (place, sample) in samples.iter().enumerate() {
        let (tool, build) = (sample.tool, |session: &mut Session| {
            request(session, sample, place)
        });
        caller
            .record
            .privacy
            .note_arguments(tool, &sample.arguments, caller.options);
        let exchange = caller.send("A call", Some(tool), None, build).await?;
        match &exchange.answer {
            Answer::Result(result) => {
                let draft = results::misshapen_in(tool, result, is_stateless);
                caller
                    .findings()
                    .add(draft.or_else(|| results::wrong_output(tool, result).ok().flatten()));
                if tool.has_marks() {
                    envelopes::marks_heeded(caller.findings());
                }
            }
            Answer::Interim(task) if task["resultType"] == "task" => {
                tasks::follow(caller, sample, &exchange).await?
            }
            Answer::Interim(_) | Answer::Unequipped if is_stateless => {
                input::provide(caller, sample, exchange).await?
            }
            _ => {}
        }
    }
    tasks::try_wrong_requests(caller).await
}

fn request(session: &mut Session, sample: &Sample, place: usize) -> Request {
    let revision = session.revision.map(|it| it.as_str()).unwrap_or_default();
    let mut request = session
        .call_request(sample.tool, &sample.arguments)
        .with(|params| {
            let meta = &mut params["_meta"];
            meta["progressToken"] = format!("ccheck-{revision}-{place}").into();
            if session.is_stateless() {
                meta[LOG_LEVEL_KEY] = LEVEL.into();
                if tasks::are_offered(session) {
                    meta[CAPABILITIES_KEY]["extensions"] = json!({ TASKS: {} });
                }
            }
        });
    request.lingers = true;
    request
}
