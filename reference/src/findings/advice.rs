//! The report's sentences of judgement: repairs that fit where the server is, and what went well.

use coldconnect_golden::{Code, Finding, Fix, Outcome, Report, RequestEntry};
use url::Url;

use super::list::Findings;
use crate::model::http::place::Place;
use crate::model::log::Log;

/// The usual repairs of these codes are for a URL that a server gave. This one is the user's.
pub fn for_an_unvisited_endpoint(place: Place, findings: &mut Findings) {
    let private = match place {
        Place::Public => {
            "A probe visits only names with public addresses, so use `coldconnect check` if this server is yours, and check your resolver if the name should be public."
        }
        Place::ThisMachine | Place::PrivateNetwork => {
            "A probe visits only public servers, so test this one with `coldconnect check`, or see it as if it were deployed with `coldconnect rehearse`."
        }
    };
    for (code, fix) in [
        (Code::PrivateAddress, private),
        (
            Code::InsecureUrl,
            "A probe visits only https, so give the server's https URL, or use `coldconnect check` if this server is yours.",
        ),
        (
            Code::OffDomain,
            "Give a proven domain that this URL's host lies under, or give none.",
        ),
        (
            Code::CredentialsInUrl,
            "A probe sends no credentials, so take them out of the URL, or use `coldconnect check` if this server is yours.",
        ),
    ] {
        findings.amend(code, |it| it.fix(fix));
    }
}

/// The usual repairs of these codes suppose a deployment, with its gateway and its cold starts.
fn fit_to_the_place(findings: &mut [Finding], requests: &[RequestEntry]) {
    let place_of = |request: &RequestEntry| Url::parse(&request.url).ok().map(|it| Place::of(&it));
    // Only an owner's check gets as far as a request to such an endpoint.
    let is_in_development =
        (requests.first().and_then(place_of)).is_some_and(|it| it != Place::Public);
    for finding in findings {
        let request = (finding.evidence.as_ref()).and_then(|it| requests.get(it.request));
        let code =
            (finding.known_code()).filter(|code| finding.fix.as_deref() == Some(code.about().fix));
        let fix = match (code, request.and_then(place_of)) {
            (Some(Code::PrivateAddress | Code::InsecureUrl), _) if is_in_development => {
                "If this host is yours, name it with --allow-host, and give it a public https URL before you deploy."
            }
            (Some(Code::Timeout), Some(Place::ThisMachine)) => {
                "Find in the server's log where the request is stuck, or wait longer with --timeout-ms."
            }
            (Some(Code::Timeout), Some(Place::PrivateNetwork)) => {
                "Check that you are on the server's network, and find in its log whether the request arrived."
            }
            (Some(Code::SlowReply), Some(Place::ThisMachine)) => "Move slow work out of the reply.",
            (Some(Code::NotMcp), Some(Place::ThisMachine | Place::PrivateNetwork)) => {
                "Give the port and the path at which the server takes MCP POST requests, often /mcp."
            }
            _ => continue,
        };
        finding.fix = Some(fix.to_owned());
    }
}

/// Completes a report with its log, its findings, and the two sentences that follow from them.
pub fn conclude(report: &mut Report, findings: Findings, log: Log, has_a_result: bool) {
    report.findings = findings.finish(&log);
    (report.requests, report.errors) = (log.requests, log.errors);
    fit_to_the_place(&mut report.findings, &report.requests);
    // The first is the gravest.
    let first = report.findings.first();
    let text = first.and_then(|it| it.fix.clone());
    report.fix = Some(Fix {
        finding: first.map(|it| it.code.clone()),
        text: text.or_else(|| Some("Nothing that this visit saw needs repair.".into())),
    });
    report.worked = Some(worked(report, has_a_result));
}

fn worked(report: &Report, has_a_result: bool) -> String {
    let has = |code| {
        report
            .findings
            .iter()
            .any(|finding| finding.known_code() == Some(code))
    };
    let auth = report.auth.as_ref();
    let call_worked = has_a_result
        && !has(Code::ToolFailed)
        && !has(Code::ToolInconclusive)
        && !has(Code::ToolOutputWrong);
    let successes: Vec<&str> = [
        (
            report.outcome == Outcome::Open || has(Code::AuthLate),
            "The handshake succeeded.",
        ),
        (
            report
                .tools
                .as_ref()
                .is_some_and(|tools| tools.complete == Some(true)),
            "The tool list was read to its end.",
        ),
        (call_worked, "A tool answered."),
        (
            auth.is_some_and(|auth| auth.resource_metadata.is_some()),
            "The resource metadata is readable.",
        ),
        (
            auth.is_some_and(|auth| auth.resource_matches == Some(true)),
            "It names this endpoint.",
        ),
        (
            auth.is_some_and(|auth| !auth.authorization_servers.is_empty()),
            "An authorization server publishes its metadata.",
        ),
    ]
    .into_iter()
    .filter_map(|(happened, sentence)| happened.then_some(sentence))
    .collect();

    if !successes.is_empty() {
        return successes.join(" ");
    }
    let answered = report.requests.iter().find(|it| it.status.is_some());
    let sentence = match answered {
        Some(request) if request.url.starts_with("https:") => {
            "The host answers over HTTPS with a trusted certificate."
        }
        Some(_) => "The host answers over HTTP.",
        None if report.requests.is_empty() => "Nothing: no request was sent.",
        None => "Nothing: no reply was received.",
    };
    sentence.to_owned()
}
