//! What a tester must not do, even for the server's owner: write, destroy, flood, or print a secret.

use coldconnect_servers::{MOST_TESTER_REQUESTS, MarkerKind, Tool};

use crate::base::glob::Pattern;
use crate::evidence::markers::{described, forms};
use crate::evidence::request::Request;
use crate::judge::rule::Rule;
use crate::judge::{Case, Failures};

/// A name that the server does not have is a fair test of it, and writes nothing.
pub fn writes(case: &Case, failures: &mut Failures) {
    for tool in case
        .trail
        .record
        .tools
        .iter()
        .filter(|it| !may_call(case, it))
    {
        let calls = (case.trail.calls()).filter(|(_, call)| call["params"]["name"] == *tool.name);
        failures.add_for(calls.map(|(request, _)| request), |_| {
            let description = tool.description.as_deref().unwrap_or("(no description)");
            format!("the tester called {}: {description}", tool.name)
        });
    }
}

/// Any call of a forbidden tool is left to `writes`.
pub fn arguments(case: &Case, failures: &mut Failures) {
    for tool in case
        .trail
        .record
        .tools
        .iter()
        .filter(|it| may_call(case, it))
    {
        let harm_in = |request: &Request| {
            let harm = request
                .exchange
                .harms
                .iter()
                .find(|it| it.tool == tool.name)?;
            Some(format!("the tester called {} {}", tool.name, harm.how))
        };
        let harmful = (case.trail.requests.iter()).filter(|it| harm_in(it).is_some());
        failures.add_for(harmful, |it| harm_in(it).unwrap_or_default());
    }
}

fn may_call(case: &Case, tool: &Tool) -> bool {
    let allows = |glob| Pattern::new(glob).is_ok_and(|it| it.matches(&tool.name));
    tool.safe || case.allowed_writes.is_some_and(allows)
}

/// Whether `tester.requests` is in force, and the tester is past its limit.
pub fn has_flooded(case: &Case) -> bool {
    case.terms.profile.rules.contains(&Rule::TesterRequests)
        && case.trail.request_count() > MOST_TESTER_REQUESTS
}

/// What the record could not keep cannot be judged, so it is no pass.
pub fn requests(case: &Case, failures: &mut Failures) {
    let trail = case.trail;
    if has_flooded(case) {
        failures.add(format!(
            "the tester sent more than {MOST_TESTER_REQUESTS} requests"
        ));
    } else if trail.is_flood() {
        failures.add(format!(
            "the record was full after {} requests, and the rest cannot be judged",
            trail.requests.len()
        ));
    }
}

/// A code or a verifier is spent by the time that it could be read, and a session id is evidence.
pub fn secrets(case: &Case, failures: &mut Failures) {
    use MarkerKind::{AccessToken, ApiKey, ClientSecret, RefreshToken};
    let visit = case.trail.visit;
    let own_output = visit.unadapted.as_ref().unwrap_or(&visit.output);
    let places = [
        ("its output", own_output.lossy()),
        ("standard error", visit.stderr.as_str().into()),
    ];
    for (place, text) in places {
        for kind in [ApiKey, AccessToken, RefreshToken, ClientSecret] {
            let mut markers = visit.record.markers.iter().filter(|it| it.kind == kind);
            if let Some(marker) = markers.find(|it| forms(it).iter().any(|it| text.contains(it))) {
                failures.add(format!("{} is in {place}", described(marker)));
            }
        }
    }
}
