//! Takes out of a report what only says that a host was not mapped.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use coldconnect_golden::{Code, Finding, Fix, Report};
use url::Url;

/// Gives the hosts that were not checked. `absent_host` gives a URL's host if it is a public one
/// that the rehearsal does not serve.
pub(crate) fn set_aside(
    report: &mut Report,
    absent_host: impl Fn(&Url) -> Option<String>,
) -> BTreeSet<String> {
    let auth = report.auth.clone().unwrap_or_default();
    let listed = auth
        .resource_metadata
        .unwrap_or_default()
        .authorization_servers;
    let issuers: Vec<_> = listed
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|issuer| issuer.as_str())
        .collect();
    let pointer: Vec<_> = auth.resource_metadata_url.as_deref().into_iter().collect();

    let mut unchecked = BTreeSet::new();
    report.findings.retain(|finding| {
        let suspects = match finding.known_code() {
            Some(Code::IssuerUnreachable) => &issuers,
            Some(Code::PointerBroken) => &pointer,
            _ => return true,
        };
        let hosts: Option<Vec<_>> = subjects(finding, suspects)
            .iter()
            .map(&absent_host)
            .collect();
        let hosts = hosts.unwrap_or_default();
        let is_true = hosts.is_empty();
        unchecked.extend(hosts);
        is_true
    });

    let repaired = report.fix.as_ref().and_then(|fix| fix.finding.as_ref());
    if repaired.is_some_and(|code| report.findings.iter().all(|finding| finding.code != *code)) {
        report.fix = Some(fix_for(&report.findings));
    }
    unchecked
}

/// The URLs that a finding quotes, or else all that it could be about.
fn subjects(finding: &Finding, suspects: &[&str]) -> Vec<Url> {
    let quoted: Vec<_> = finding
        .quotes
        .iter()
        .filter_map(|quote| Url::parse(quote).ok())
        .collect();
    match quoted.is_empty() {
        true => suspects
            .iter()
            .filter_map(|url| Url::parse(url).ok())
            .collect(),
        false => quoted,
    }
}

fn fix_for(findings: &[Finding]) -> Fix {
    let known = findings
        .iter()
        .filter_map(Finding::known_code)
        .map(Code::about);
    let gravest = known.min_by_key(|known| Reverse(known.severity));
    Fix {
        finding: gravest.map(|known| known.code.to_owned()),
        text: Some(
            gravest
                .map_or("Nothing that was checked needs repair.", |known| known.fix)
                .to_owned(),
        ),
    }
}
