//! What a client would meet on its way from a demand for auth to a sign-in page.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use super::errors;
use super::list::Findings;
use super::measured::stops_an_sdk;
use crate::model::http::demand::Demand;
use crate::model::log::Log;
use crate::model::seen::DiscoveryEvent;

/// The findings of a challenge that leads nowhere, with the oracle's names for them.
const WITHOUT_A_POINTER: [(Code, &str); 3] = [
    (Code::ChallengeMissing, "missing"),
    (Code::ChallengeNotBearer, "basic"),
    (Code::PointerMissing, "no-pointer"),
];

pub(super) fn review(event: DiscoveryEvent, log: &Log, findings: &mut Findings) {
    match event {
        DiscoveryEvent::Challenged(demand) => findings.add(of_a_demand(&demand)),
        DiscoveryEvent::DocumentFailed { failure, url } => {
            let host = url.host_str().unwrap_or_default();
            let draft =
                errors::of_a_failure(&failure, format!("On reading this document, {failure}."));
            findings.add([draft.of(host).once_for(host).quoting(&[url.as_str()])]);
        }
        DiscoveryEvent::PointerAtAnIssuer(url) => findings.add([super::resource::misplaced(&url)]),
        DiscoveryEvent::Resource(lookup) => findings.add(super::resource::review(&lookup, log)),
        // Where the well-known documents answer, a 401 alone may be enough for a client to sign in.
        DiscoveryEvent::WellKnownAnswered {
            status,
            is_old_layout,
        } => {
            let layout = if is_old_layout { " old-layout" } else { "" };
            for (code, flaw) in WITHOUT_A_POINTER.into_iter().filter(|_| status == 401) {
                findings.amend(code, |it| it.measured(&format!("challenge {flaw}{layout}")));
            }
        }
        DiscoveryEvent::IssuerAbsent { listed, request } => {
            let note = "This authorization server serves none of its discovery documents.";
            let fix = fix_for_absence(request.and_then(|it| log.requests[it].status));
            let draft = (Draft::new(Code::IssuerUnreachable, "absent", note).of(&listed))
                .quoting(&[&listed])
                .at(request)
                .fix_if(
                    fix.map(|it| format!("Check that this is the issuer's exact identifier. {it}")),
                );
            findings.add([match findings.first(Code::TlsError) {
                Some(_) => draft.follows_from(Code::TlsError),
                None => draft.measured("issuer absent").at_least(Severity::Medium),
            }]);
        }
        DiscoveryEvent::Issuer(lookup) => findings.add(super::issuer::review(&lookup)),
        DiscoveryEvent::TooManyIssuers { most, unread } => {
            let note = format!("Only the first {most} authorization servers are considered.");
            findings.add([Draft::new(Code::BudgetExhausted, "issuers", note).quoting(&[&unread])]);
        }
        DiscoveryEvent::NoMetadata {
            reply,
            is_a_platforms,
        } => {
            let draft = match is_a_platforms {
                true => Draft::new(Code::KeyOnly, "platform", "The refusal looks like that of the hosting platform or a proxy, and not like the server's. There is no OAuth metadata either.")
                    .fix("Let the platform pass anonymous callers on to the server, and have the server itself ask for a token."),
                false => Draft::new(Code::KeyOnly, "no-metadata", "The server wants a credential, and publishes no OAuth metadata."),
            };
            findings.add([draft.quoting(&[&reply.text]).at(reply.request)]);
            for (code, _) in WITHOUT_A_POINTER {
                findings.amend(code, |it| it.follows_from(Code::KeyOnly));
            }
        }
        DiscoveryEvent::WellKnownGuarded { path, reply } => {
            let note = format!("Anyone may list the tools, but {path} answers 401.");
            findings.add([Draft::new(Code::WellKnownGuarded, "401", note)
                .of(&path)
                .quoting(&[&reply.text])]);
        }
    }
}

/// What to mend where the status shows that a document's URL is right, and something stands before it.
pub(super) fn fix_for_absence(status: Option<u16>) -> Option<&'static str> {
    Some(match status? {
        200 => {
            "Serve the JSON document at this URL. If a catch-all page answers there, route /.well-known/* ahead of it."
        }
        401 | 403 => {
            "Exempt /.well-known/* from authentication, as clients read these documents before they have a token."
        }
        500.. => "Read the log of what serves this document, and repair what failed.",
        _ => return None,
    })
}

fn of_a_demand(demand: &Demand) -> Vec<Draft> {
    if demand.lines.is_empty() {
        return vec![missing_challenge(demand)];
    }
    let lines = Vec::from_iter(demand.lines.iter().map(String::as_str));
    let mut drafts = Vec::new();
    if let Some(flaw) = demand.flaw {
        let change = match flaw {
            _ if demand.is_relative => "challenge pointer relative",
            _ if flaw.contains("repeated") => "challenge pointer twice",
            _ if flaw.contains("comma") => "challenge no-commas",
            _ => "challenge pointer unquoted",
        };
        let note = format!("The challenge in WWW-Authenticate is malformed: {flaw}.");
        drafts.push(Draft::measured_as(Code::ChallengeMalformed, change, note).quoting(&lines));
    }
    if !demand.has_a_bearer {
        let note = "No challenge in WWW-Authenticate names the Bearer scheme.";
        drafts.push(Draft::new(Code::ChallengeNotBearer, "scheme", note).quoting(&lines));
    } else if demand.pointer.is_none() {
        let note = "The Bearer challenge has no resource_metadata.";
        drafts.push(Draft::new(Code::PointerMissing, "missing", note).quoting(&lines));
    }
    let change = match demand.wants_a_scope {
        true => "challenge status 403-for-a-scope",
        false => "challenge status 403",
    };
    if demand.reply.status == 403 && demand.has_a_bearer && stops_an_sdk(change) {
        let note = "A request without a token gets its challenge with the status 403, where clients need 401.";
        drafts.push(Draft::measured_as(Code::StatusWrong, change, note));
    }
    drafts
}

fn missing_challenge(demand: &Demand) -> Draft {
    match &demand.renamed {
        Some(header) => {
            let note = format!(
                "A gateway renamed the challenge to {}, where no client looks.",
                header.name
            );
            (Draft::new(Code::ChallengeMissing, "renamed", note).of(&header.name))
                .quoting(&[&header.value])
        }
        None => {
            let status = demand.reply.status;
            let note =
                format!("A reply with status {status} demands auth, without WWW-Authenticate.");
            Draft::new(Code::ChallengeMissing, "missing", note).quoting(&[&demand.reply.text])
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::model::http::reply::Reply;

    #[rstest]
    #[case(&["Basic realm=a", r#"Bearer resource_metadata="https://a.test/m""#], &[])]
    #[case(&[], &["challenge-missing"])]
    #[case(&["Bearer realm=a"], &["pointer-missing"])]
    #[case(&["Basic realm=a"], &["challenge-not-bearer"])]
    #[case(&[r#"Bearer resource_metadata="/m""#], &["challenge-malformed"])]
    #[case(&["Bearer resource_metadata=https://a.test/m"], &["challenge-malformed"])]
    fn reviews_the_challenge(#[case] lines: &[&str], #[case] expected: &[&str]) {
        let headers = Vec::from_iter(lines.iter().map(|&line| ("www-authenticate", line)));
        let drafts = of_a_demand(&Demand::read(&Reply::sample(401, &headers, "")));
        assert_eq!(
            Vec::from_iter(drafts.iter().map(|it| &it.finding.code)),
            expected
        );
    }
}
