//! The order of a visit's steps.

use coldconnect_golden::{Code, DetailedReport, Outcome, Report};

use crate::journal::secrets::{distinct_url, masked_url};
use crate::journal::{Journal, redacted};
use crate::mcp::{self, Halt, Session, ToolList};
use crate::net::{Gate, Place, Reach};
use crate::options::{CLIENT_NAME, CLIENT_VERSION};
use crate::tools::Tool;
use crate::{Error, Options, advice, auth, tools};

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
    probe_in_detail(options).await.map(Report::from)
}

/// As [`probe`], with each finding's own severity, fix and evidence.
///
/// # Errors
///
/// Only when the set-up is unusable.
pub async fn probe_in_detail(options: &Options) -> Result<DetailedReport, Error> {
    let (mut gate, endpoint) = Gate::open(options)?;
    let mut report = new_report(&options.url);
    let (port, place) = (endpoint.url.port(), Place::of(&endpoint.url));

    let mut session = Session::new(&mut gate, endpoint);
    let mut digests = Vec::new();
    match converse(&mut session, options, &mut report, &mut digests).await {
        Err(Halt::Auth(demand)) => {
            let found = auth::discover(session.gate, &session.endpoint, &demand, Reach::Domain);
            report.auth = Some(found.await.auth);
        }
        Ok(()) | Err(Halt::Blocked | Halt::Failed) => session.close().await,
    }

    if let Some(port) = port.filter(|_| !gate.journal.requests.is_empty()) {
        let note = format!("The endpoint is on port {port}, and some hosted clients use only 443.");
        (gate.journal.find(Code::PortUnusual, note, &[&options.url])).at(0);
    }

    if gate.journal.requests.is_empty() {
        advice::for_an_unvisited_endpoint(place, &mut gate.journal);
    }

    let has_a_result = (report.calls.iter()).any(|it| it.response.get("content").is_some());
    let report = finish(report, gate.journal, has_a_result);
    let mut report = redacted(report, &gate.credentials.secrets);
    report.report_mut().url = Some(distinct_url(&options.url));
    Ok(report.with_tool_digests(digests))
}

pub(crate) fn new_report(url: &str) -> Report {
    let mut report = Report::new(Outcome::Failed);
    report.client = Some(format!("{CLIENT_NAME} {CLIENT_VERSION}"));
    report.url = Some(masked_url(url));
    report
}

pub(crate) fn finish(
    mut report: Report,
    mut journal: Journal,
    has_a_result: bool,
) -> DetailedReport {
    let mut findings = journal.take_findings();
    advice::fit_to_the_place(&mut findings, &journal.requests);
    report.requests = journal.requests;
    report.errors = journal.errors;
    report.findings = findings.iter().map(|(it, _)| it.clone()).collect();
    report.fix = Some(advice::fix(&findings));
    report.worked = Some(advice::worked(&report, has_a_result));
    DetailedReport::new(report, findings)
}

/// Speaks MCP for as long as the server lets it, and settles the outcome on the way.
async fn converse(
    session: &mut Session<'_>,
    options: &Options,
    report: &mut Report,
    digests: &mut Vec<String>,
) -> Result<(), Halt> {
    let (list, ending) = greet_and_list(session, report).await?;
    digests.extend(list.tools.iter().map(Tool::digest));
    let journal = &mut session.gate.journal;
    tools::review(&list.tools, &list.repeated, list.complete, journal);
    let ending = match ending {
        Ok(()) if options.calls_a_tool => try_a_tool(session, &list.tools, report).await,
        ending => ending,
    };
    if !matches!(ending, Err(Halt::Auth(_))) {
        tools::report_exposures(&list.tools, &mut session.gate.journal);
    }
    ending
}

/// The tools that were read after a handshake, and whether the conversation may go on.
pub(crate) async fn greet_and_list(
    session: &mut Session<'_>,
    report: &mut Report,
) -> Result<(ToolList, Result<(), Halt>), Halt> {
    let handshake = mcp::handshake(session, &mut report.initialize).await;
    report.outcome = match &handshake {
        Ok(()) => Outcome::Open,
        Err(Halt::Auth(_)) => Outcome::AuthRequired,
        Err(Halt::Blocked) => Outcome::Blocked,
        Err(Halt::Failed) => Outcome::Failed,
    };
    handshake?;

    let (list, ending) = mcp::list_tools(session).await;
    report.tools = Some(list.summary());
    if matches!(ending, Err(Halt::Auth(_))) {
        report.outcome = Outcome::AuthRequired;
    }
    Ok((list, ending))
}

async fn try_a_tool(
    session: &mut Session<'_>,
    listed: &[Tool],
    report: &mut Report,
) -> Result<(), Halt> {
    let is_stateless = session.is_stateless();
    let callable = listed
        .iter()
        .filter(|tool| !is_stateless || mcp::has_valid_marks(tool));
    match tools::choose(callable) {
        Some((tool, arguments)) if session.gate.has_room() => {
            mcp::call_tool(session, tool, arguments, &mut report.calls).await
        }
        _ => Ok(()),
    }
}
