//! Connects as other clients do: after the first, and with each habit in `data/habits.toml`.

use std::time::Duration;

use serde_json::json;

use crate::findings::protocol::{clients, envelopes};
use crate::model::exchange::{Answer, Exchange};
use crate::model::habits::{HABITS, Habit};
use crate::model::http::place::Place;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::requirements::Era;
use crate::plans::check::caller::{Caller, Stop, greeting};

pub async fn takes_a_second_client(caller: &mut Caller<'_, '_>) -> Result<bool, Stop> {
    if caller.second_client.is_none() && !caller.session.is_stateless() {
        caller.second_client = Some(try_a_second_client(caller).await?);
    }
    Ok(*caller.second_client.get_or_insert(true))
}

async fn try_a_second_client(caller: &mut Caller<'_, '_>) -> Result<bool, Stop> {
    let request = greeting(caller.session);
    let second = caller.once(caller.marked(request, true)).await?;
    if second.result().is_none() {
        let is_alive = caller.sign_of_life().await?.result().is_some();
        let request = greeting(caller.session);
        let again = caller.greet(caller.marked(request, true)).await?;
        if is_alive && second.has_failed() && again.has_failed() {
            caller.findings().add([clients::second_refused(&second)]);
        }
        return Ok(again.result().is_some());
    }
    let Some(own) = caller.enter(&second) else {
        return Ok(true);
    };
    let other = caller.session.switch_to(own);
    let first = caller.sign_of_life().await?;
    let own = caller.session.switch_to(other);
    let request = caller.trifle();
    if caller.session.close().await {
        let exchange = caller.once(request).await?;
        envelopes::after_the_end(&exchange, caller.findings());
    }
    caller.session.switch_to(own);
    // A server that loses sessions anyway has its finding.
    let is_cut_off = (first.answer == Answer::SessionGone || first.answer == Answer::Silence)
        && caller.lost_sessions == 0;
    if is_cut_off && caller.reopen().await && caller.sign_of_life().await?.result().is_some() {
        caller.findings().add([clients::first_cut_off(&first)]);
        return Ok(false);
    }
    Ok(true)
}

pub async fn try_habits(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let may_greet = takes_a_second_client(caller).await?;
    try_overlapping(caller).await?;
    let is_through = |it: &Exchange| it.result().is_some();
    replay(
        caller,
        |habit| may_greet || habit.on != "initialize",
        is_through,
    )
    .await
}

/// Clients keep their stream open, and call tools side by side.
async fn try_overlapping(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let mut failed = None;
    for _ in 0..2 {
        let mut requests = Vec::new();
        if !caller.session.is_stateless() {
            requests.push(caller.session.stream_request(StreamUntil::Question));
        }
        requests.extend([caller.control_request(), caller.control_request()]);
        let exchanges = caller.together(requests).await?;
        failed = exchanges.into_iter().find(|it| it.answer == Answer::Crash);
        if failed.is_none() {
            return Ok(());
        }
    }
    // The server needs a moment to see that the stream is closed.
    tokio::time::sleep(Duration::from_millis(250)).await;
    if let (Some(failed), Some(_)) = (failed, caller.sign_of_life().await?.result()) {
        caller.findings().add([clients::overlap_refused(&failed)]);
        caller.stop_sending_ahead();
    }
    Ok(())
}

/// Without a token, a client has got through when it is told where to get one.
pub async fn try_at_the_door(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let is_through = |it: &Exchange| it.result().is_some() || it.status == Some(401);
    replay(caller, |habit| habit.on == "initialize", is_through).await
}

async fn replay(
    caller: &mut Caller<'_, '_>,
    is_due: impl Fn(&Habit) -> bool,
    is_through: impl Fn(&Exchange) -> bool,
) -> Result<(), Stop> {
    let era = if caller.session.is_stateless() {
        Era::Stateless
    } else {
        Era::Sessions
    };
    let is_public = Place::of(&caller.session.endpoint.url) == Place::Public;
    let habits = HABITS
        .habit
        .iter()
        .filter(|it| it.of == era && (is_public || !it.only_public) && is_due(it));
    let requests = Vec::from_iter(habits.filter_map(|it| Some((it, form(caller, it, true)?))));
    // Handshakes go one by one, as a server may allow each user few sessions.
    let in_the_session = requests
        .iter()
        .filter(|(habit, _)| habit.on != "initialize");
    caller.expect(in_the_session.map(|it| it.1.clone())).await;
    for (habit, request) in requests {
        let first = caller.greet(request).await?;
        if is_through(&first) || !(first.has_failed() || first.status == Some(403)) {
            continue;
        }
        let (Some(own), Some(again)) = (form(caller, habit, false), form(caller, habit, true))
        else {
            continue;
        };
        if is_through(&caller.greet(own).await?) && !is_through(&caller.greet(again).await?) {
            caller.findings().add([clients::stopped(habit, &first)]);
        }
    }
    Ok(())
}

/// The request that a habit is about, with the habit or without it.
fn form(caller: &mut Caller, habit: &Habit, has_it: bool) -> Option<Request> {
    let own = match &*habit.on {
        "initialize" | "server/discover" => greeting(caller.session),
        "tools/list" => caller.session.next_request("tools/list", json!({})),
        _ => {
            let (tool, arguments) = caller.control.as_ref()?;
            caller.session.call_request(tool, arguments)
        }
    };
    let mut own = caller.marked(own, true);
    own.is_a_guess = true;
    match has_it {
        true => habit.applied_to(&own, &caller.session.endpoint.url),
        false => Some(own),
    }
}
