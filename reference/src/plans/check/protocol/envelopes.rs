//! Requests whose envelope is wrong in one thing, and the small requests that every server must know.

use reqwest::header::HeaderValue;
use serde_json::{Value, json};

use super::Sample;
use crate::findings::experiments::Suspect;
use crate::findings::protocol::envelopes::{self, Due};
use crate::model::http::request::Request;
use crate::model::requirements::Requirement;
use crate::model::revision::Revision;
use crate::model::rpc::{CAPABILITIES_KEY, HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::model::rpc::{UNSUPPORTED_PROTOCOL_VERSION, VERSION_KEY};
use crate::model::tools::inputs::inputs;
use crate::plans::check::bad_requests::UNKNOWN_METHOD;
use crate::plans::check::caller::{Caller, Stop, greeting};
use crate::session::mirror::in_base64;

/// A server of both eras may take an early date for one of the older era.
const NO_REVISION: &str = "2099-01-01";
const VERSION: &str = "mcp-protocol-version";

type Experiment = (Due, &'static str, Request);

pub async fn try_wrong_ones(
    caller: &mut Caller<'_, '_>,
    samples: &[Sample<'_>],
) -> Result<(), Stop> {
    let is_of_a_command = caller.session.is_of_a_command();
    let mut experiments = match caller.session.is_stateless() {
        true if is_of_a_command => without_a_session(caller),
        true => [without_a_session(caller), of_calls(caller, samples).await?].concat(),
        false => in_a_session(caller).await?,
    };
    let is_of_http =
        |due: &Due| Requirement::find(due.requirement).is_some_and(Requirement::is_of_http);
    experiments.retain(|(due, ..)| !is_of_a_command || !is_of_http(due));
    let marked = experiments
        .into_iter()
        .map(|(due, what, request)| (due, what, caller.marked(request, true)));
    let experiments = Vec::from_iter(marked);
    caller
        .expect(experiments.iter().map(|it| it.2.clone()))
        .await;
    for (due, what, request) in experiments {
        let exchange = caller.once(request).await?;
        envelopes::refusal(due, what, &exchange, caller.findings());
    }

    let request = caller.session.notification("notifications/cancelled");
    // A server without sessions could take a small number for another client's request.
    let id = caller.names.of("finished");
    let request = request.with(|it| *it = json!({ "requestId": id }));
    let exchange = caller.once(caller.marked(request, true)).await?;
    envelopes::late_cancellation(&exchange, caller.findings());
    caller.suspect = Suspect {
        request: Some(exchange.request),
        what: "A cancellation of a request that is not under way".into(),
        bad_input: Some("protocol"),
        was_ahead: true,
        tool: None,
    };
    caller.has_survived().await.map(drop)
}

fn due(requirement: &'static str, status: u16, codes: &'static [i64]) -> Due {
    Due {
        requirement,
        status: Some(status),
        codes,
    }
}

async fn in_a_session(caller: &mut Caller<'_, '_>) -> Result<Vec<Experiment>, Stop> {
    let ping = caller.dare("A ping", "ping", &json!({})).await?;
    envelopes::ping(&ping, caller.findings());
    if super::takes_a_second_client(caller).await? {
        let request =
            greeting(caller.session).with(|it| it["protocolVersion"] = NO_REVISION.into());
        let exchange = caller.greet(caller.marked(request, true)).await?;
        envelopes::negotiation(NO_REVISION, &exchange, caller.findings());
    }
    let has_the_header =
        caller.session.revision > Some(Revision::OLDEST) && ping.result().is_some();
    let request = caller
        .session
        .next_request("ping", json!({}))
        .with_header(VERSION, "1900-01-01");
    let experiment = (
        due("version-header-invalid", 400, &[]),
        "A ping with MCP-Protocol-Version: 1900-01-01",
        request,
    );
    Ok(Vec::from_iter(has_the_header.then_some(experiment)))
}

fn without_a_session(caller: &mut Caller) -> Vec<Experiment> {
    let method = match caller.session.offers("tools") {
        Some(true) => "tools/list",
        _ => "server/discover",
    };
    // Only a check of every revision knows that the server does not speak the one without that header.
    let needs_the_header =
        caller.options.revision.is_none() && !caller.record.revisions.contains(&Revision::OLDEST);
    let unknown = caller.session.next_request(UNKNOWN_METHOD, json!({}));
    let mut next = || caller.session.next_request(method, json!({}));
    let mismatch = |requirement| due(requirement, 400, &[HEADER_MISMATCH]);
    let mut all = vec![
        (
            due("meta-required", 400, &[INVALID_PARAMS]),
            "A request without clientCapabilities in its _meta",
            next().with(|it| {
                _ = it["_meta"]
                    .as_object_mut()
                    .map(|it| it.remove(CAPABILITIES_KEY))
            }),
        ),
        (
            due("version-unsupported", 400, &[UNSUPPORTED_PROTOCOL_VERSION]),
            "A request for revision 2099-01-01",
            next()
                .with(|it| it["_meta"][VERSION_KEY] = NO_REVISION.into())
                .with_header(VERSION, NO_REVISION),
        ),
        (
            due(
                "version-header-mismatch",
                400,
                &[HEADER_MISMATCH, UNSUPPORTED_PROTOCOL_VERSION],
            ),
            "A request with another revision in its header than in its _meta",
            next().with_header(VERSION, NO_REVISION),
        ),
        (
            due("unknown-method", 404, &[METHOD_NOT_FOUND]),
            "A request with an unknown method",
            unknown,
        ),
        (
            mismatch("method-header"),
            "A request with a wrong Mcp-Method",
            next().with_header("mcp-method", "prompts/list"),
        ),
        (
            mismatch("method-header"),
            "A request without Mcp-Method",
            next().without_header("mcp-method"),
        ),
    ];
    if needs_the_header {
        let due = Due {
            requirement: "version-header-missing",
            status: None,
            codes: &[],
        };
        all.push((
            due,
            "A request without MCP-Protocol-Version",
            next().without_header(VERSION),
        ));
    }
    all
}

/// The headers into which a call is mirrored. A server that ignores them runs a call that only reads.
async fn of_calls(
    caller: &mut Caller<'_, '_>,
    samples: &[Sample<'_>],
) -> Result<Vec<Experiment>, Stop> {
    let mismatch = |requirement| due(requirement, 400, &[HEADER_MISMATCH]);
    let mut all = Vec::new();
    if let Some(Sample {
        tool, arguments, ..
    }) = samples.iter().find(|it| it.has_worked)
    {
        let mut next = || caller.session.call_request(tool, arguments);
        all.push((
            mismatch("method-header"),
            "A call with a wrong Mcp-Name",
            next().with_header("mcp-name", "ccheck-other"),
        ));
        all.push((
            mismatch("method-header"),
            "A call without Mcp-Name",
            next().without_header("mcp-name"),
        ));
        let (plain, mut encoded) = (next(), next());
        if let Ok(name) = HeaderValue::try_from(in_base64(&tool.name)) {
            encoded.headers.insert("mcp-name", name);
        }
        let exchange = caller.once(caller.marked(encoded, true)).await?;
        if exchange.result().is_some() || caller.once(plain).await?.result().is_some() {
            envelopes::encoded_name(&exchange, caller.findings());
        }
    }
    for sample in samples.iter().filter(|it| it.tool.has_marks()).take(1) {
        let arguments = with_a_marked_input(sample);
        let mut next = || caller.session.call_request(sample.tool, &arguments);
        let (mut wrong, missing) = (next(), next());
        let Some(name) = wrong
            .headers
            .keys()
            .find(|it| it.as_str().starts_with("mcp-param-"))
            .cloned()
        else {
            continue;
        };
        all.push((
            mismatch("parameter-header"),
            "A call without its Mcp-Param header",
            missing.without_header(name.as_str()),
        ));
        wrong
            .headers
            .insert(name, HeaderValue::from_static("ccheck-other"));
        all.push((
            mismatch("parameter-header"),
            "A call with a wrong Mcp-Param header",
            wrong,
        ));
    }
    Ok(all)
}

fn with_a_marked_input(
    Sample {
        tool, arguments, ..
    }: &Sample,
) -> Value {
    let inputs = inputs(tool.input_schema());
    let marked = inputs
        .iter()
        .find(|it| it.schema.get("x-mcp-header").is_some());
    let absent = marked.filter(|it| it.value_in(arguments).is_none());
    let added = absent.and_then(|input| {
        let value = input.sample().filter(|it| input.slot(tool).reads(it))?;
        Some(input.set(arguments, Some(value)))
    });
    added.unwrap_or_else(|| arguments.clone())
}
