//! Connects as other clients do: after the first, and with each habit in `data/habits.toml`.

use std::time::Duration;

use serde_json::json;

use crate::findings::protocol::{clients, envelopes};
use crate::model::exchange::{Answer, Exchange};
use crate::model::habits::{HABITS, Habit, packed};
use crate::model::http::place::Place;
use crate::model::http::reply::StreamUntil;
use crate::model::http::request::Request;
use crate::model::requirements::Era;
use crate::model::revision::Revision;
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
    if second.result().is_none() && caller.session.is_of_a_command() {
        let reason = format!(
            "A second process does not run beside the first: its handshake {}.",
            second.how
        );
        caller.skip("the handshakes of other clients", &reason);
        return Ok(false);
    } else if second.result().is_none() {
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

/// For a server that is a command: one process for each group of habits in a handshake, for each other
/// revision, and for the one that does not exist.
pub async fn start_ahead(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let is_due = caller.session.is_of_a_command() && !caller.session.is_stateless();
    if !is_due || !takes_a_second_client(caller).await? {
        return Ok(());
    }
    let habits = (HABITS.habit.iter()).filter(|it| it.on == "initialize" && !it.only_public);
    let is_other =
        |it: &&Revision| Some(**it) < caller.session.revision || **it == Revision::STATELESS;
    let others = Revision::ALL.iter().filter(is_other);
    let others = others.filter(|_| caller.options.revision.is_none()).count();
    if let Some(stdio) = &mut caller.session.transport.stdio {
        stdio.expect(packed(habits).len() + others + 1).await;
    }
    Ok(())
}

pub async fn try_habits(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let may_greet = takes_a_second_client(caller).await?;
    if !caller.session.is_of_a_command() {
        try_overlapping(caller).await?;
    }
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
    // Habits are tried one by one only where a request that has several of them fails.
    for group in packed(habits) {
        let Some(request) = form(caller, &group[0].on, &group) else {
            continue;
        };
        let together = caller.greet(request).await?;
        if is_through(&together) || !(together.has_failed() || together.status == Some(403)) {
            continue;
        }
        for habit in group {
            if let Some(failed) = fails_twice(caller, habit, &is_through).await? {
                caller.findings().add([clients::stopped(habit, &failed)]);
            }
        }
    }
    Ok(())
}

/// The first failure, if the request without the habit gets through in between.
async fn fails_twice(
    caller: &mut Caller<'_, '_>,
    habit: &Habit,
    is_through: impl Fn(&Exchange) -> bool,
) -> Result<Option<Exchange>, Stop> {
    let mut first = None;
    for habits in [&[habit][..], &[], &[habit]] {
        let Some(request) = form(caller, &habit.on, habits) else {
            return Ok(None);
        };
        let exchange = caller.greet(request).await?;
        if is_through(&exchange) != habits.is_empty() {
            return Ok(None);
        }
        first.get_or_insert(exchange);
    }
    Ok(first)
}

/// A request for this method with these habits. None if it can have none of them.
fn form(caller: &mut Caller, method: &str, habits: &[&Habit]) -> Option<Request> {
    let own = match method {
        "initialize" | "server/discover" => greeting(caller.session),
        "tools/list" => caller.session.next_request("tools/list", json!({})),
        _ => {
            let (tool, arguments) = caller.control.as_ref()?;
            caller.session.call_request(tool, arguments)
        }
    };
    let (mut request, mut has_any) = (caller.marked(own, true), habits.is_empty());
    request.is_a_guess = true;
    for habit in habits {
        let changed = habit.applied_to(&request, &caller.session.endpoint.url);
        let is_of_a_command = caller.session.is_of_a_command();
        if let Some(changed) = changed.filter(|it| !is_of_a_command || it.body != request.body) {
            (request, has_any) = (changed, true);
        }
    }
    has_any.then_some(request)
}
