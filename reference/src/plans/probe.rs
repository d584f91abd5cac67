//! The order of a probe's steps.

use coldconnect_golden::{Outcome, Report};

use crate::findings::list::Findings;
use crate::findings::redaction::redact;
use crate::findings::tools::{exposed, review};
use crate::findings::{advice, incidents, results};
use crate::model::error::Error;
use crate::model::http::place::Place;
use crate::model::http::scope::Reach;
use crate::model::options::Options;
use crate::model::options::{CLIENT_NAME, CLIENT_VERSION};
use crate::model::secrets::{distinct_url, masked_url};
use crate::model::tools::safety;
use crate::model::tools::tool::Tool;
use crate::session::Session;
use crate::session::answer::Stopped;
use crate::session::discovery::discover;
use crate::session::handshake::handshake;
use crate::session::list::{ToolList, list_tools};
use crate::session::mirror::has_valid_marks;
use crate::transport::http::Transport;

/// Visits the server and reports what it saw, within 10 requests. The visit ends after 38 seconds,
/// or 30 seconds more than the wait for one reply if that is longer.
///
/// Reads `PROBE_CA_FILE`, `SSL_CERT_FILE`, `SSL_CERT_DIR`, `HTTPS_PROXY` and `NO_PROXY`. It needs a
/// tokio runtime with I/O and time enabled; one thread is enough.
///
/// # Errors
///
/// Only when the set-up is unusable. A URL that may not be visited gives a report that says so.
pub async fn probe(options: &Options) -> Result<Report, Error> {
    let (mut transport, endpoint) = Transport::open(options)?;
    let mut report = new_report(&options.url);
    let mut findings = Findings::default();

    let mut session = Session::new(&mut transport, endpoint.clone());
    match converse(&mut session, options, &mut report, &mut findings).await {
        Err(Stopped::Auth(demand)) => {
            let found = discover(session.transport, &session.endpoint, &demand, Reach::Domain);
            report.auth = Some(found.await.auth);
        }
        Ok(()) | Err(Stopped::Blocked | Stopped::Failed) => _ = session.close().await,
    }

    findings.catch_up(&mut transport.log);
    match transport.log.requests.is_empty() {
        true => advice::for_an_unvisited_endpoint(Place::of(&endpoint.url), &mut findings),
        false => findings.add(incidents::unusual_port(&endpoint)),
    }
    let has_a_result = (report.calls.iter()).any(|it| it.response.get("content").is_some());
    advice::conclude(&mut report, findings, transport.log, has_a_result);
    redact(&mut report, &transport.credentials.secrets);
    report.url = Some(distinct_url(&options.url));
    Ok(report)
}

pub fn new_report(url: &str) -> Report {
    let mut report = Report::new(Outcome::Failed);
    report.client = Some(format!("{CLIENT_NAME} {CLIENT_VERSION}"));
    report.url = Some(masked_url(url));
    report
}

/// Speaks MCP for as long as the server lets it, and settles the outcome on the way.
async fn converse(
    session: &mut Session<'_>,
    options: &Options,
    report: &mut Report,
    findings: &mut Findings,
) -> Result<(), Stopped> {
    let (list, mut ending) = greet_and_list(session, report).await?;
    report.tools.get_or_insert_default().digests =
        (!list.tools.is_empty()).then(|| list.tools.iter().map(Tool::digest).collect());
    let of_the_list = review::of_a_list(&list.tools, &list.repeated, list.complete);
    findings
        .catch_up(&mut session.transport.log)
        .add(of_the_list);
    if ending.is_ok() && options.calls_a_tool {
        ending = try_a_tool(session, &list.tools, report, findings).await;
    }
    // Behind a sign-in, these tools are not open to anyone.
    if !matches!(ending, Err(Stopped::Auth(_))) {
        (findings.catch_up(&mut session.transport.log))
            .add(list.tools.iter().filter_map(exposed::secrets));
    }
    ending
}

/// The tools that were read after a handshake, and whether the conversation may go on.
pub async fn greet_and_list(
    session: &mut Session<'_>,
    report: &mut Report,
) -> Result<(ToolList, Result<(), Stopped>), Stopped> {
    let greeted = handshake(session, &mut report.initialize).await;
    report.outcome = match &greeted {
        Ok(()) => Outcome::Open,
        Err(Stopped::Auth(_)) => Outcome::AuthRequired,
        Err(Stopped::Blocked) => Outcome::Blocked,
        Err(Stopped::Failed) => Outcome::Failed,
    };
    greeted?;

    let (list, ending) = list_tools(session).await;
    report.tools = Some(list.summary());
    if matches!(ending, Err(Stopped::Auth(_))) {
        report.outcome = Outcome::AuthRequired;
    }
    Ok((list, ending))
}

async fn try_a_tool(
    session: &mut Session<'_>,
    listed: &[Tool],
    report: &mut Report,
    findings: &mut Findings,
) -> Result<(), Stopped> {
    let is_stateless = session.is_stateless();
    let callable = listed
        .iter()
        .filter(|tool| !is_stateless || has_valid_marks(tool));
    let Some((tool, arguments)) = safety::choose(callable).filter(|_| session.transport.has_room())
    else {
        return Ok(());
    };
    let request = session.call_request(tool, &arguments.values);
    let mut exchange = session.exchange(&request).await;
    exchange.arguments = arguments.values.clone();
    findings.catch_up(&mut session.transport.log);
    results::review_only_call(tool, &arguments, &exchange, is_stateless, findings);
    report
        .calls
        .extend(exchange.was_sent.then(|| exchange.as_call(tool)));
    (exchange.error).map_or(Ok(()), |error| Err(session.stop_after(error, "tools/call")))
}
