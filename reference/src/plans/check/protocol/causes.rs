//! Finds out why a correct request is refused: it changes one thing at a time, until the request works.

use coldconnect_golden::Code;

use crate::findings::protocol::clients;
use crate::model::exchange::Exchange;
use crate::model::habits::VARIATIONS;
use crate::model::http::request::Request;
use crate::plans::check::caller::{Caller, Stop, greeting};

pub async fn find(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    if caller.session.is_of_a_command() {
        return try_a_header(caller).await;
    }
    let Some((request, refusal)) = caller.session.rejected.take() else {
        return Ok(());
    };
    // A server that is down or busy is left in peace, and the form of a request is not why.
    if matches!(refusal.status, 402 | 501..) || refusal.retry_after().is_some() {
        return Ok(());
    }
    let mut request = caller.marked(request, true);
    request.is_a_guess = true;
    // A lost session has its cause, and a later page may well work without its cursor.
    if caller.session.is_lost() || request.message()["params"].get("cursor").is_some() {
        return Ok(());
    }
    if caller.greet(anew(&request, 0)).await?.result().is_some() {
        clients::explain_a_passing_fault(refusal.request, caller.findings());
        return Ok(());
    }
    let method = request.rpc.unwrap_or_default();
    if method != "tools/list" && find_the_url(caller, &request, refusal.request).await? {
        return Ok(());
    }
    let due = VARIATIONS
        .habit
        .iter()
        .filter(|it| it.on.is_empty() || it.on == method);
    for (count, variation) in due.enumerate() {
        let changed =
            variation.applied_to(&anew(&request, count + 1), &caller.session.endpoint.url);
        if let Some(changed) = changed
            && caller.greet(changed).await?.result().is_some()
        {
            let difference = format!("as one {}", variation.says);
            clients::explain(
                refusal.request,
                &difference,
                &variation.fix,
                caller.findings(),
            );
            break;
        }
    }
    Ok(())
}

/// A process that left its first line unanswered may be waiting for a language server's header.
async fn try_a_header(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    if !caller.findings().has(Code::Timeout) || caller.session.revision.is_some() {
        return Ok(());
    }
    let mut request = greeting(caller.session);
    request.body = (request.body).map(|it| format!("Content-Length: {}\r\n\r\n{it}", it.len()));
    caller.greet(caller.marked(request, true)).await.map(drop)
}

/// The same request under an id that the session has not had.
fn anew(request: &Request, count: usize) -> Request {
    let (mut request, mut message) = (request.clone(), request.message());
    message["id"] = (1_000 + count).into();
    request.carry(&message);
    request
}

/// Tries the path with and without a final slash, and the usual one.
async fn find_the_url(
    caller: &mut Caller<'_, '_>,
    request: &Request,
    refused: usize,
) -> Result<bool, Stop> {
    let given = caller.session.endpoint.clone();
    let (path, bare) = (given.url.path(), given.url.path().trim_end_matches('/'));
    let mut paths = vec![
        bare.to_owned(),
        format!("{bare}/"),
        format!(
            "{}/mcp",
            bare.trim_end_matches("/sse").trim_end_matches("/mcp")
        ),
        "/mcp".into(),
    ];
    paths.dedup();
    for other in paths.iter().filter(|it| *it != path && !it.is_empty()) {
        caller.session.endpoint.url.set_path(other);
        let exchange = caller.greet(request.clone()).await;
        let url = std::mem::replace(&mut caller.session.endpoint, given.clone()).url;
        let is_asked_to_sign_in = |it: &Exchange| {
            it.reply()
                .is_some_and(|it| it.status == 401 && it.headers.contains_key("www-authenticate"))
        };
        let exchange = exchange?;
        if exchange.result().is_some() || is_asked_to_sign_in(&exchange) {
            let fix = match other.trim_end_matches('/') == bare {
                true => format!(
                    "Give clients {url}, and serve both forms, as a client may add or drop a final slash."
                ),
                false => format!("Give clients {url}, or route this path to the server too."),
            };
            clients::explain(refused, &format!("at {url}"), &fix, caller.findings());
            return Ok(true);
        }
    }
    Ok(false)
}
