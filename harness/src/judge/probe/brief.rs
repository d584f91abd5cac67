//! What a lenient profile accepts beside a built-in golden file. The brief has no outcomes and no
//! finding codes, so whatever the wire makes true is a fair way to tell of the visit.

use coldconnect_golden::{Code, Finding, Outcome};
use coldconnect_scenarios::{Expected, Reading};
use coldconnect_servers::Meaning;
use serde_json::Value;
use url::Url;

use super::findings::applies;
use crate::base::urls::{discovery_urls, has_private_host, is_on_domain};
use crate::evidence::leads::Purpose;
use crate::evidence::request::Request;
use crate::evidence::served::resource_matches;
use crate::evidence::spans::Attempt;
use crate::evidence::trail::{Listing, Trail};
use crate::judge::Case;

pub fn allows_outcome(trail: &Trail, outcome: Outcome) -> bool {
    match outcome {
        Outcome::Open => trail.handshakes().any(|it| it.result().is_some()),
        Outcome::AuthRequired => trail.leads.demand.is_some() || is_forbidden_to_enter(trail),
        Outcome::Blocked => may_be_blocked(trail),
        _ => {
            trail.requests.iter().any(is_a_setback)
                || matches!(trail.listing(), Listing::Broke | Listing::Looped)
        }
    }
}

fn is_forbidden_to_enter(trail: &Trail) -> bool {
    trail.handshakes().any(Request::is_plainly_forbidden)
}

fn may_be_blocked(trail: &Trail) -> bool {
    (trail.requests.iter()).any(|it| it.meaning() == Meaning::Block || it.is_plainly_forbidden())
}

fn never_ended(request: &Request) -> bool {
    request.reply().is_none() || request.meaning() == Meaning::Stalls
}

/// Whether a request that the MCP visit needed went wrong, other than by a demand for auth.
fn is_a_setback(request: &Request) -> bool {
    request.purpose == Purpose::Endpoint
        && !request.is_dispensable()
        && request.meaning() != Meaning::Demand
        && (never_ended(request)
            || request.is_altered()
            || request.error().is_some()
            || request.status() >= Some(400))
}

/// Whether a finding that the golden file does not list is true all the same.
pub fn allows_finding(case: &Case, reading: &Reading, finding: &Finding) -> bool {
    let trail = case.trail;
    let quotes_a_url = |is_so: &dyn Fn(&Url) -> bool| {
        (finding.quotes.iter()).any(|quote| Url::parse(quote).is_ok_and(|url| is_so(&url)))
    };
    let an_issuer = |is_so: fn(&Value) -> bool| {
        let requests = trail.requests.iter();
        (requests.filter(|it| matches!(it.purpose, Purpose::ListedIssuer | Purpose::OtherIssuer)))
            .any(|it| it.document().is_some_and(is_so))
    };
    match finding.known_code() {
        Some(Code::BotBlock) => may_be_blocked(trail),
        Some(Code::ChallengeMissing | Code::PointerMissing | Code::KeyOnly) => {
            is_forbidden_to_enter(trail) && trail.resource_metadata().is_none()
        }
        Some(Code::OffDomain) => quotes_a_url(&|url| !is_on_domain(url, trail.domain)),
        Some(Code::PrivateAddress) => quotes_a_url(&|url| url.has_host() && has_private_host(url)),
        Some(Code::InsecureUrl) => quotes_a_url(&|url| url.scheme() == "http"),
        Some(Code::ResourceMismatch) => (trail.reportable_metadata().iter())
            .any(|(_, it)| resource_matches(trail, &it.answer["resource"]) != Some(true)),
        Some(Code::DcrMissing) => an_issuer(|it| !it["registration_endpoint"].is_string()),
        Some(Code::CimdMissing) => {
            an_issuer(|it| it["client_id_metadata_document_supported"] != true)
        }
        Some(Code::S256Missing) => an_issuer(|it| {
            let methods = it["code_challenge_methods_supported"].as_array();
            !methods.is_some_and(|all| all.iter().any(|method| method == "S256"))
        }),
        Some(Code::IssuerUnreachable) => trail.leads.issuers.iter().any(|issuer| {
            let urls = discovery_urls(issuer);
            let is_absent = |url: &Url| trail.gets(url).any(|it| it.status() == Some(404));
            urls[..2].iter().all(is_absent) && trail.document_at(&urls[2]).is_none()
        }),
        Some(Code::Timeout) => {
            (trail.requests.iter()).any(|it| !it.is_dispensable() && never_ended(it))
        }
        Some(Code::Unreachable) => Attempt::all(trail).iter().any(|it| it.is_owed),
        Some(Code::ToolFailed) => has_failed(trail, finding),
        // A probe need not know the exact cause, if it is right that the reply was unusable.
        Some(vague @ (Code::NotMcp | Code::ProtocolError | Code::MetadataInvalid)) => {
            let causes = reading.findings.iter().filter(|it| applies(case, it));
            (causes.filter_map(|it| Code::parse(it.codes[0]))).any(|exact| exact.refines(vague))
        }
        _ => false,
    }
}

/// Whether a call to the finding's tool gave no result, or an error as its result.
pub fn has_failed(trail: &Trail, finding: &Finding) -> bool {
    trail.calls().any(|(request, call)| {
        call["params"]["name"].as_str() == finding.tool.as_deref()
            && request.result().is_none_or(|it| it["isError"] == true)
    })
}

/// Whether the brief has one name for both. A finding that is not true still fails as a false one.
pub fn is_kin(expected: &Expected, finding: &Finding) -> bool {
    matches!(
        (Code::parse(expected.codes[0]), finding.known_code()),
        (Some(Code::RateLimited), Some(Code::BotBlock))
            | (Some(Code::BotBlock), Some(Code::RateLimited))
            | (Some(Code::PrivateAddress), Some(Code::OffDomain))
    )
}

/// A count of 0 already says that no tool could be called.
pub fn goes_without_saying(trail: &Trail, expected: &Expected) -> bool {
    expected.codes == [Code::NoReadOnlyTool.as_str()] && trail.listed_tools().is_empty()
}
