//! Tries each revision but the one that the check has opened in.

use std::time::Duration;

use coldconnect_golden::Initialize;
use serde_json::json;

use super::{envelopes, lists, review_marks, try_offers, watched};
use crate::findings::process;
use crate::findings::protocol::envelopes::is_unknown;
use crate::findings::protocol::offers::TOOLS;
use crate::findings::protocol::{clients, wire};
use crate::model::exchange::Exchange;
use crate::model::http::request::Request;
use crate::model::revision::Revision;
use crate::model::rpc::HEADER_MISMATCH;
use crate::model::tools::schema::list;
use crate::model::tools::tool::Tool;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop, greeting};
use crate::session::Standing;
use crate::session::handshake::adopt;
use crate::session::list::log_deviations;

/// A process may lawfully pass over `server/discover`. This is on top of its time to start.
const FOR_DISCOVERY: Duration = Duration::from_secs(2);

/// False where some were left out.
pub async fn try_others(
    caller: &mut Caller<'_, '_>,
    tools: &[Tool],
    callables: &[Callable<'_>],
) -> Result<bool, Stop> {
    // The check opens without a session only after `initialize` has been refused.
    let Some(own) = caller
        .session
        .revision
        .filter(|it| *it != Revision::STATELESS)
    else {
        return Ok(true);
    };
    let may_greet = super::takes_a_second_client(caller).await?;
    if !may_greet && caller.session.is_of_a_command() {
        return Ok(false);
    }
    for revision in Revision::ALL
        .into_iter()
        .filter(|it| *it < own && may_greet || *it == Revision::STATELESS)
    {
        // What fails in the other revision counts only if it has just worked in this one.
        caller.drop_the_rest().await;
        if caller.control.is_some() && caller.sign_of_life().await?.result().is_none() {
            caller.skip(
                "the other revisions",
                "A call that had worked has begun to fail.",
            );
            return Ok(false);
        }
        caller.findings().now_in = Some(revision);
        let (revision, wanted) = (Some(revision), Some(revision));
        let first = caller.session.switch_to(Standing {
            revision,
            wanted,
            ..Standing::default()
        });
        let ending = match caller.session.is_stateless() {
            true => without_sessions(caller, own, tools, callables).await,
            false => with_sessions(caller, own).await,
        };
        caller.drop_the_rest().await;
        caller.session.close().await;
        caller.session.switch_to(first);
        caller.findings().now_in = None;
        ending?;
    }
    Ok(may_greet)
}

async fn guess(caller: &mut Caller<'_, '_>, is_a_handshake: bool) -> Result<Exchange, Stop> {
    let mut request = match is_a_handshake {
        true => greeting(caller.session),
        false => caller.session.next_request(TOOLS.method, json!({})),
    };
    request.is_a_guess = true;
    let mut request = caller.marked(request, true);
    if caller.session.is_of_a_command() && caller.session.is_stateless() {
        request.patience = Some(FOR_DISCOVERY);
    }
    caller.once(request).await
}

fn report(caller: &mut Caller, working: Revision, method: &str, exchange: &Exchange) {
    let broken = caller.session.wanted.unwrap_or(working);
    caller
        .findings()
        .add([clients::revision_broken(broken, working, method, exchange)]);
}

async fn with_sessions(caller: &mut Caller<'_, '_>, own: Revision) -> Result<(), Stop> {
    let (wanted, greeted) = (caller.session.wanted, guess(caller, true).await?);
    let Some(result) = greeted.result() else {
        if greeted.has_crashed_or_hung() {
            report(caller, own, "initialize", &greeted);
        }
        return Ok(());
    };
    let revision = result["protocolVersion"].as_str().and_then(Revision::parse);
    let (session_id, capabilities) = (
        greeted.session_id.clone(),
        result["capabilities"].clone().into(),
    );
    caller.session.switch_to(Standing {
        revision: revision.or(Some(own)),
        wanted,
        session_id,
        capabilities,
        is_lost: false,
    });
    if revision == wanted {
        let request = caller.session.notification("notifications/initialized");
        caller.once(caller.marked(request, true)).await?;
        first_steps(caller, own).await?;
    }
    Ok(())
}

/// Lists the tools and calls one. Gives the first page, unless one of them has failed.
async fn first_steps(caller: &mut Caller<'_, '_>, own: Revision) -> Result<Option<Exchange>, Stop> {
    caller.record.revisions.extend(caller.session.revision);
    let mut page = None;
    for is_the_list in [true, false]
        .into_iter()
        .take(1 + usize::from(caller.control.is_some()))
    {
        let build = |caller: &mut Caller| match is_the_list {
            true => Request {
                patience: Some(caller.patience()),
                ..caller.session.next_request(TOOLS.method, json!({}))
            },
            false => caller.control_request(),
        };
        let request = build(caller);
        let exchange = caller.once(request.clone()).await?;
        let has_no_tools = is_unknown(&exchange) && caller.session.offers("tools") != Some(true);
        if exchange.result().is_none() && !has_no_tools {
            let again = build(caller);
            if exchange.has_failed() && caller.once(again).await?.has_failed() {
                report(caller, own, request.rpc.unwrap_or_default(), &exchange);
            } else {
                let what = format!(
                    "revision {}",
                    caller.session.revision.unwrap_or(own).as_str()
                );
                caller.skip(&what, &format!("A request in it {}.", exchange.how));
            }
            return Ok(None);
        }
        page.get_or_insert(exchange);
    }
    Ok(page)
}

async fn without_sessions(
    caller: &mut Caller<'_, '_>,
    own: Revision,
    known: &[Tool],
    callables: &[Callable<'_>],
) -> Result<(), Stop> {
    let greeted = guess(caller, true).await?;
    let is_offered = |it: &&serde_json::Value| {
        list(&it["supportedVersions"]).any(|it| it == Revision::STATELESS.as_str())
    };
    let Some(result) = greeted.result().filter(is_offered) else {
        return without_discovery(caller, own, &greeted).await;
    };
    caller.session.transport.log.return_to(greeted.request);
    _ = adopt(caller.session, result, &mut Initialize::default());
    let Some(first) = first_steps(caller, own).await? else {
        return Ok(());
    };
    let mut tools = Vec::new();
    if let Some(page) = first.result() {
        caller.session.transport.log.return_to(first.request);
        log_deviations(page, true, &mut caller.session.transport.log);
        let (entries, failed) = lists::read_on(caller, TOOLS, first).await?;
        failed.inspect(|it| report(caller, own, TOOLS.method, it));
        for (entry, request) in entries {
            let Some(mut tool) = Tool::new(entry) else {
                continue;
            };
            tool.listed_at = request;
            review_marks(&tool, caller.findings());
            tools.push(tool);
        }
    }
    let samples = watched::choose(caller, &tools, known, callables);
    try_offers(caller, &tools, &samples, greeted.request).await?;
    super::clients::try_habits(caller).await?;
    envelopes::try_wrong_ones(caller, &samples).await
}

/// Tells a server that throws at one method from one whose whole revision is broken.
async fn without_discovery(
    caller: &mut Caller<'_, '_>,
    own: Revision,
    greeted: &Exchange,
) -> Result<(), Stop> {
    if caller.session.is_of_a_command() && greeted.has_crashed_or_hung() {
        if let Some(exit) = greeted.exit() {
            caller
                .findings()
                .add([process::discovery_ends_it(exit, greeted.request)]);
        }
    } else if greeted.rpc_error()["code"] == HEADER_MISMATCH {
        wire::refused_headers("server/discover", greeted.request, caller.findings());
    } else if greeted.has_crashed_or_hung() || is_unknown(greeted) {
        let listed = guess(caller, false).await?;
        let speaks_it = listed
            .result()
            .is_some_and(|it| it.get("resultType").is_some());
        if speaks_it || greeted.has_crashed_or_hung() && listed.has_crashed_or_hung() {
            report(caller, own, "server/discover", greeted);
        } else if greeted.has_crashed_or_hung() {
            caller.findings().add([clients::discovery_breaks(greeted)]);
        }
    }
    Ok(())
}
