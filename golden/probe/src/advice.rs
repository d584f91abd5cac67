//! The report's two sentences of judgement: the one repair, and what went well.

use std::cmp::Reverse;

use coldconnect_golden::{Finding, FindingCode, Fix, Outcome, Report, Severity};

/// The severity in this report, which the specification's alternatives may lower.
pub fn severity(finding: &Finding, report: &Report) -> Option<Severity> {
    let usual = FindingCode::find(&finding.code)?.severity;
    let has_alternative = report
        .auth
        .as_ref()
        .is_some_and(|auth| match finding.code.as_str() {
            "pointer-missing" => auth.resource_metadata.is_some(),
            "dcr-missing" => auth.authorization_servers.iter().all(|server| {
                server.registration_endpoint.is_string()
                    || server.client_id_metadata_document_supported == true
            }),
            _ => false,
        });
    Some(if has_alternative {
        Severity::Low
    } else {
        usual
    })
}

/// Repairs the gravest finding, and among equals the one that a client meets first.
pub fn fix(report: &Report) -> Fix {
    let gravest = report
        .findings
        .iter()
        .min_by_key(|finding| Reverse(severity(finding, report)));
    let text = match gravest.map(|finding| FindingCode::find(&finding.code)) {
        Some(Some(known)) => known.fix,
        Some(None) => {
            "Answer anonymous requests with a 401 challenge, not a link to a sign-in page."
        }
        None => "Nothing that this visit saw needs repair.",
    };
    Fix {
        finding: gravest.map(|finding| finding.code.clone()),
        text: Some(text.to_owned()),
    }
}

pub fn worked(report: &Report) -> String {
    let has = |code: &str| report.findings.iter().any(|finding| finding.code == code);
    let auth = report.auth.as_ref();
    let call_worked = report
        .calls
        .iter()
        .any(|call| call.response.get("content").is_some())
        && !has("tool-failed")
        && !has("tool-output-wrong");
    let successes: Vec<&str> = [
        (
            report.outcome == Outcome::Open || has("auth-late"),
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

#[cfg(test)]
mod tests {
    use coldconnect_golden::{Auth, ResourceMetadata};
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(&[], None)]
    #[case(&["cimd-missing", "resource-mismatch", "s256-missing"], Some("resource-mismatch"))]
    #[case(&["pointer-missing", "redirect"], Some("redirect"))]
    #[case(&["x-sign-in-url"], Some("x-sign-in-url"))]
    fn repairs_the_first_of_the_gravest(#[case] codes: &[&str], #[case] expected: Option<&str>) {
        let mut report = Report::new(Outcome::AuthRequired);
        let resource_metadata = Some(ResourceMetadata::default());
        report.auth = Some(Auth {
            resource_metadata,
            ..Auth::default()
        });
        report.findings = codes
            .iter()
            .map(|&code| Finding {
                code: code.into(),
                tool: None,
                note: None,
                quotes: vec![],
            })
            .collect();
        assert_eq!(fix(&report).finding.as_deref(), expected);
    }
}
