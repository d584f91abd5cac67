//! The protocol beyond tools, in each revision that the server speaks. What is correct is sent before
//! what is wrong on purpose.

mod causes;
mod clients;
mod envelopes;
mod input;
mod lists;
mod prompts;
mod resources;
mod revisions;
mod streams;
mod tasks;
mod watched;

use coldconnect_golden::{Area, Check, Outcome};
use serde_json::Value;

pub use self::clients::takes_a_second_client;
use super::access;
use super::callable::Callable;
use super::caller::{Caller, Stop};
use crate::findings::list::Findings;
use crate::findings::protocol::offers::{self, TOOLS};
use crate::findings::protocol::wire;
use crate::model::exchange::Exchange;
use crate::model::http::request::Request;
use crate::model::tools::tool::Tool;
use crate::session::Session;
use crate::session::mirror::has_valid_marks;

/// A tool that only reads, with arguments that it has taken or may take.
struct Sample<'a> {
    tool: &'a Tool,
    arguments: Value,
    has_worked: bool,
}

pub async fn test(
    caller: &mut Caller<'_, '_>,
    tools: &[Tool],
    callables: &[Callable<'_>],
) -> Result<(), Stop> {
    let samples = watched::choose(caller, tools, tools, callables);
    let greeted_at = caller.session.greeted_at;
    try_offers(caller, tools, &samples, greeted_at).await?;
    clients::start_ahead(caller).await?;
    clients::try_habits(caller).await?;
    if caller.options.revision.is_none() && revisions::try_others(caller, tools, callables).await? {
        caller.record.ran(Check::Revisions, None);
    }
    envelopes::try_wrong_ones(caller, &samples).await?;
    for check in [Check::Offers, Check::Habits, Check::Requirements] {
        caller.record.ran(check, None);
    }
    Ok(())
}

/// All that the server offers in the revision in use.
async fn try_offers(
    caller: &mut Caller<'_, '_>,
    tools: &[Tool],
    samples: &[Sample<'_>],
    greeted_at: usize,
) -> Result<(), Stop> {
    let capabilities = caller.session.capabilities.clone();
    wire::review_extensions(&capabilities, greeted_at, caller.findings());
    let stream = streams::open(caller).await;
    watched::call_each(caller, samples).await?;
    lists::try_as_another_client(caller, TOOLS).await?;
    let templates = resources::try_all(caller, tools).await?;
    prompts::try_all(caller, &templates).await?;
    streams::read(caller, stream).await
}

pub fn review_marks(tool: &Tool, findings: &mut Findings) {
    if tool.has_marks() {
        offers::marks(tool, has_valid_marks(tool), findings);
    }
}

/// What can be learnt of a server that has not let the check in.
pub async fn shut_out(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let report = &caller.record.report;
    let has_oauth = (report.auth.as_ref()).is_some_and(|it| !it.authorization_servers.is_empty());
    if report.outcome != Outcome::AuthRequired {
        causes::find(caller).await?;
    } else if has_oauth && caller.options.covers(Area::Protocol) {
        access::try_a_made_up_token(caller).await?;
        clients::try_at_the_door(caller).await?;
    }
    Ok(())
}

pub async fn test_the_issuer(caller: &mut Caller<'_, '_>) {
    let session = &mut *caller.session;
    session.close().await;
    let authenticator = session.authenticator.as_ref();
    if let Some(trials) =
        authenticator.and_then(|it| it.trials(session.transport, &mut session.ledger))
    {
        for (what, reason) in trials.run().await {
            caller.record.skip(Area::Protocol, what, None, reason);
        }
    }
}

impl Caller<'_, '_> {
    /// A correct request, whose result is held to its method's shape.
    async fn ask(&mut self, method: &'static str, params: &Value) -> Result<Exchange, Stop> {
        let build = |session: &mut Session| session.next_request(method, params.clone());
        let exchange = self
            .send(&format!("A request for {method}"), None, None, |it| {
                unsure(build(it))
            })
            .await?;
        let is_stateless = self.session.is_stateless();
        if method != TOOLS.method {
            offers::review_shape(method, &exchange, is_stateless, self.findings());
        }
        Ok(exchange)
    }

    /// A request that the server may well refuse. `what` starts a sentence about it.
    async fn dare(
        &mut self,
        what: &str,
        method: &'static str,
        params: &Value,
    ) -> Result<Exchange, Stop> {
        let build = |session: &mut Session| session.next_request(method, params.clone());
        self.send(what, None, Some("protocol"), build).await
    }

    async fn expect_asks(&mut self, method: &'static str, all: &[Value]) {
        let requests = all
            .iter()
            .map(|it| unsure(self.session.next_request(method, it.clone())));
        let requests = Vec::from_iter(requests);
        self.expect(requests).await;
    }

    fn skip(&mut self, what: &str, reason: &str) {
        self.record.skip(Area::Protocol, what, None, reason);
    }
}

/// A 404 for a method or a resource says nothing of the session.
fn unsure(mut request: Request) -> Request {
    request.may_be_unknown = true;
    request
}
