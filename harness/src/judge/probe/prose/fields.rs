//! `report.quotes`, in prose: each field and header is what this run served.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::base::urls::parse_normalised;
use crate::evidence::leads::Purpose;
use crate::evidence::quotes::{for_each_string, header_values, holds_whole};
use crate::evidence::request::Request;
use crate::evidence::trail::Trail;
use crate::judge::{Case, Failures};
use coldconnect_prose::Prose;
use coldconnect_prose::fields::{Claim, Said, Source};
use coldconnect_prose::headers::{self, Quoted};

pub fn served(case: &Case, prose: &Prose, failures: &mut Failures) {
    let trail = case.trail;
    for claim in &prose.fields {
        let (key, words) = (claim.field.key, prose.statement(claim.statement));
        let Some(said) = &claim.said else {
            if served_values(trail, claim).iter().any(|it| !it.is_null()) {
                failures.not_judged(format!("{key}: no value could be read in {words:?}"));
            }
            continue;
        };
        if failures.is_full() {
            return;
        }
        let values = served_values(trail, claim);
        let agreeing = values.iter().filter(|value| agrees(said, value)).count();
        let is_of_nothing = values.is_empty() && agrees(said, &Value::Null);
        if agreeing > 0 || is_of_nothing || is_of_something_else(trail, claim, said) {
            if claim.field.source == Source::IssuerMetadata
                && (1..values.len()).contains(&agreeing)
                && !matches!(said, Said::Is(Value::String(_)) | Said::Both(_))
            {
                let message = format!("which document {words:?} is about, as they differ in {key}");
                failures.not_judged(message);
            }
        } else {
            let served = values
                .first()
                .map_or("nothing of the kind".into(), Value::to_string);
            failures
                .add(format!("{key} is not as served in {words:?}"))
                .differs(served, words);
        }
    }
}

/// The field's value in each reply that the claim may be about.
fn served_values(trail: &Trail, claim: &Claim) -> Vec<Value> {
    let (key, source) = (claim.field.key, claim.field.source);
    if source == Source::Handshake {
        let is_one = |it: &&Request| it.is_handshake() || trail.is_redirected_handshake(it);
        let handshakes = trail.requests.iter().filter(is_one);
        return handshakes.map(|it| of_handshake(it, key)).collect();
    }
    let is_of_its_kind = |request: &&Request| {
        source == Source::Metadata
            || request.answer.get(key).is_some()
            || (request.purpose == Purpose::ResourceMetadata)
                == (source == Source::ResourceMetadata)
    };
    let documents = trail.requests.iter().filter(is_of_its_kind);
    let mut documents: Vec<_> = documents.filter(|it| it.document().is_some()).collect();
    let is_its_own = |request: &&Request| {
        let named = claim
            .issuer
            .as_deref()
            .filter(|_| source == Source::IssuerMetadata);
        named.is_some_and(|url| request.answer["issuer"] == url || request.url.as_str() == url)
    };
    if documents.iter().any(is_its_own) {
        documents.retain(is_its_own);
    }
    documents
        .into_iter()
        .map(|it| it.answer[key].clone())
        .collect()
}

fn of_handshake(request: &Request, key: &str) -> Value {
    let result = &request.answer["result"];
    let server = (result.get("serverInfo"))
        .unwrap_or(&result["_meta"]["io.modelcontextprotocol/serverInfo"]);
    match key {
        "protocol_version" => request
            .agreed_version()
            .map_or_else(|| result["protocolVersion"].clone(), Value::from),
        "server_name" => server["name"].clone(),
        "server_version" => server["version"].clone(),
        _ => json!(request.status()),
    }
}

fn agrees(said: &Said, served: &Value) -> bool {
    let is_empty = served.is_null() || *served == false || *served == json!([]);
    match said {
        Said::Absent => served.is_null(),
        Said::No => is_empty,
        Said::Yes => !is_empty,
        Said::Not(said) => !agrees(said, served),
        Said::Both(both) => both.iter().all(|it| agrees(it, served)),
        Said::Is(Value::String(said)) => strings(served)
            .iter()
            .any(|it| it == said || said.strip_prefix('v') == Some(it)),
        Said::Is(said) => said == served,
        Said::Members(members, is_all) => {
            let (said, served) = (
                members.iter().map(String::as_str).collect::<BTreeSet<_>>(),
                strings(served),
            );
            said == served || !is_all && said.is_subset(&served)
        }
    }
}

/// A value of the wrong type is told by the strings in it.
fn strings(value: &Value) -> BTreeSet<&str> {
    let mut strings = BTreeSet::new();
    for_each_string(value, &mut |text| strings.extend([text]));
    strings
}

/// The words for a field also serve for things near it, which the claim may be true of.
fn is_of_something_else(trail: &Trail, claim: &Claim, said: &Said) -> bool {
    // An authorization server goes by its URL as listed, by its issuer, or by its document's URL.
    let names_a_server = |url: &str| {
        let is_listed = parse_normalised(url).is_some_and(|it| trail.leads.issuers.contains(&it));
        is_listed || trail.requests.iter().any(|it| it.answer["issuer"] == url)
    };
    let mut headers = trail.requests.iter().flat_map(Request::reply_headers);
    match (claim.field.key, said) {
        (_, Said::Is(Value::String(url))) if url.contains("/.well-known/") => true,
        // A name that has spaces cannot be told from the words after it.
        ("server_name", Said::Is(Value::String(said))) => {
            let served = served_values(trail, claim);
            (served.iter().filter_map(Value::as_str)).any(|it| it.starts_with(&format!("{said} ")))
        }
        ("protocol_version", Said::Is(said)) => {
            let was_offered = |it: &Request| it.json["params"]["protocolVersion"] == *said;
            trail.handshakes().all(|it| it.result().is_none())
                && trail.handshakes().any(was_offered)
        }
        ("issuer", Said::Is(Value::String(url))) => {
            let is_it =
                |it: &Request| strings(&it.answer["authorization_servers"]).contains(&**url);
            trail.requests.iter().any(is_it) && claim.issuer.as_ref() != Some(url)
                || names_a_server(url) && served_values(trail, claim).is_empty()
        }
        _ if claim.is_exact => false,
        ("authorization_servers", Said::Members(urls, _)) => (urls.iter())
            .all(|url| url.contains("/.well-known/") || urls.len() == 1 && names_a_server(url)),
        ("authorization_servers", Said::No) => true,
        ("scopes_supported", Said::Members(scopes, _)) => {
            headers.any(|(_, value)| scopes.iter().all(|it| holds_whole(value, it)))
        }
        _ => false,
    }
}

pub fn headers(case: &Case, prose: &Prose, failures: &mut Failures) {
    let replies = || case.trail.requests.iter().map(Request::reply_headers);
    let requests = || case.trail.requests.iter();
    let sent = || requests().map(|it| &it.exchange.headers[..]);
    for (quoted, statement) in headers::quoted(prose) {
        let (is_served, what) = match quoted {
            Quoted::Header(name, value) => {
                let mut targets = case.trail.requests.iter().filter_map(Request::redirect);
                let mut values = replies()
                    .chain(sent())
                    .flat_map(|it| header_values(it, name));
                let has_it = |line: String| {
                    let start = value.to_lowercase();
                    line.to_lowercase()
                        .split(", ")
                        .any(|it| it.starts_with(&start))
                };
                (
                    values.any(has_it)
                        || targets.any(|it| it.as_str() == value || it.path() == value),
                    name,
                )
            }
            Quoted::Pointer(url) => {
                let is_read = parse_normalised(url).is_some_and(|it| case.trail.fetched(&it));
                let mut served = replies().flatten();
                (
                    is_read || served.any(|(_, line)| line.contains(url)),
                    "resource_metadata",
                )
            }
            Quoted::Parameter(name, value) => {
                let spellings = [format!("{name}=\"{value}\""), format!("{name}={value}")];
                let mut served = replies().flatten().map(|(_, line)| line);
                (
                    served.any(|line| spellings.iter().any(|it| holds_whole(line, it))),
                    name,
                )
            }
        };
        if !is_served && !failures.is_full() {
            let message = format!(
                "{what} is not as served in {:?}",
                prose.statement(statement)
            );
            failures.add(message);
        }
    }
}
