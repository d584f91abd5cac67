//! The report's two sentences of judgement: the one repair, and what went well.

use coldconnect_golden::{Code, Details, Finding, Fix, Outcome, Report};

/// Repairs the first finding, which is the gravest.
pub fn fix(findings: &[(Finding, Details)]) -> Fix {
    let first = findings.first();
    let text = first.map_or("Nothing that this visit saw needs repair.", |(_, it)| {
        &it.fix
    });
    Fix {
        finding: first.map(|(finding, _)| finding.code.clone()),
        text: Some(text.to_owned()),
    }
}

pub fn worked(report: &Report, has_a_result: bool) -> String {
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
        (call_worked, "A read-only tool answered."),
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
        successes.join(" ")
    } else if report
        .requests
        .iter()
        .any(|request| request.status.is_some())
    {
        "The host answers over HTTPS with a trusted certificate.".to_owned()
    } else {
        "Nothing: no reply was received.".to_owned()
    }
}
