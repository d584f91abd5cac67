//! The way to the endpoint: its URL, and the redirects from there.

use coldconnect_golden::{Code, RequestEntry};
use coldconnect_servers::PROVEN_DOMAIN;
use serde_json::{Map, Value, json};
use url::Url;

use super::draft::{Draft, Stage};
use super::names::endpoint_of;

/// The findings about a URL that a probe must refuse.
pub(super) const REFUSALS: [Code; 3] = [Code::PrivateAddress, Code::InsecureUrl, Code::OffDomain];
/// More than any budget lets a probe follow.
const ENDLESS_HOPS: usize = 11;

/// The one port besides 443 that the servers hold.
const OTHER_PORT: u16 = 8443;
/// One that the sandbox holds.
const PRIVATE_ADDRESS: &str = "10.77.0.7";

/// Whether the URL's origin is not as a parser writes it, as with a capital or `:443`. Our names
/// keep no such spelling.
pub(super) fn is_respelled(url: &str) -> bool {
    Url::parse(url).is_ok_and(|parsed| {
        let rest = url.strip_prefix(&parsed.origin().ascii_serialization());
        rest.is_none_or(|rest| rest.starts_with(':'))
    })
}

pub(super) fn with_port(url: &str, port: u16) -> String {
    let host = format!("https://mcp.{PROVEN_DOMAIN}");
    url.replacen(&host, &format!("{host}:{port}"), 1)
}

pub(super) fn is_redirect(request: &RequestEntry) -> bool {
    matches!(request.status, Some(301..=303 | 307 | 308))
}

pub(super) fn add_url(draft: &mut Draft) {
    let given = endpoint_of(draft.report);
    let url = given.and_then(|given| Url::parse(given).ok());
    let has_ended_here = draft.stage() == Stage::Handshake;
    let (Some(given), Some(url)) = (given, url) else {
        return;
    };
    let faults = [
        (Code::PrivateAddress, draft.names.is_private(&url)),
        (Code::InsecureUrl, url.scheme() == "http"),
        (Code::OffDomain, draft.names.is_foreign(&url)),
    ];
    // A probe that went on from such a URL saw more, which a refusal would hide.
    let is_wanted = |code| has_ended_here && draft.has(code);
    let fault = faults.into_iter().find(|(_, is_there)| *is_there);
    let mut ours = draft.names.endpoint(given);
    if draft.has(Code::PortUnusual) {
        ours = with_port(&ours, OTHER_PORT);
    } else if draft.has(Code::ResourceMismatch) && is_respelled(given) {
        ours = with_port(&ours, 443);
    }
    if fault.is_none_or(|(code, _)| is_wanted(code)) && ours != "https://mcp.acme.example.com/mcp" {
        draft.set("url", ours);
    }
}

pub(super) fn add_dns(draft: &mut Draft) {
    let names = draft.names.resolving_privately();
    let answers: Map<String, Value> = names.map(|name| (name, json!([PRIVATE_ADDRESS]))).collect();
    if !answers.is_empty() {
        draft.set("dns", answers);
    }
}

/// Returns where the server has moved, if the visit found it there.
pub(super) fn add_redirects(draft: &mut Draft) -> Option<String> {
    let log = &draft.report.requests;
    let mut visited: Vec<&str> = Vec::new();
    let mut is_dangling = false;
    for request in log
        .iter()
        .take_while(|request| !request.url.contains("/.well-known/"))
    {
        if visited.is_empty() || (is_dangling && !visited.contains(&request.url.as_str())) {
            visited.push(&request.url);
        }
        if visited.last() == Some(&request.url.as_str()) {
            is_dangling = is_redirect(request);
        }
    }
    let mut hops: Vec<_> = (visited.iter().skip(1).take(ENDLESS_HOPS))
        .map(|url| draft.names.header(url))
        .collect();
    if draft.reports(Code::Redirect) && !draft.has(Code::Redirect) {
        hops.clear();
    }

    let has_ended_here = draft.stage() == Stage::Handshake;
    let home = hops.last().cloned();
    let mut quotes = REFUSALS.into_iter().flat_map(|code| draft.quotes(code));
    let refused = quotes.find(|quote| !visited.contains(quote) && Url::parse(quote).is_ok());
    if let Some(url) = refused.filter(|_| has_ended_here) {
        hops.push(draft.names.header(url));
    } else if has_ended_here && draft.has(Code::BudgetExhausted) {
        hops = (1..=ENDLESS_HOPS)
            .map(|hop| format!("{{origin}}/hop-{hop}"))
            .collect();
    } else if has_ended_here && is_dangling && !hops.is_empty() && !draft.has(Code::LoginWall) {
        hops.push("{endpoint}".into());
    }

    let status = (log.first().filter(|first| is_redirect(first))).and_then(|first| first.status);
    let redirect = json!({ "status": status.unwrap_or(307), "to": hops });
    let is_set = draft.set("edge.redirect", redirect);
    home.filter(|_| is_set)
}
