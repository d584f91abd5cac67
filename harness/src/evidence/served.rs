//! What a report must hold, as far as this run's wire record shows it.

use coldconnect_servers::Meaning;
use serde_json::{Value, json};
use url::Url;

use crate::base::urls::{discovery_urls, normalised};
use crate::evidence::leads::Purpose;
use crate::evidence::request::Request;
use crate::evidence::trail::{Listing, Trail};

/// A larger field may be left out, as a report has limits of its own.
const MOST_OWED_BYTES: usize = 4_000;
const RESOURCE_FIELDS: [&str; 3] = ["resource", "authorization_servers", "scopes_supported"];
const ISSUER_FIELDS: [&str; 5] = [
    "issuer",
    "registration_endpoint",
    "client_id_metadata_document_supported",
    "code_challenge_methods_supported",
    "grant_types_supported",
];

/// Sections of a report by their names in a profile, each with what it must hold.
pub(crate) type Facts = Vec<(&'static str, Value)>;

/// The facts in the replies that were served.
pub(crate) fn facts(trail: &Trail) -> Facts {
    let mut facts = Facts::new();
    facts.extend(handshake(trail).map(|initialize| ("initialize", initialize)));
    if let Some(names) = trail.listed_names() {
        facts.push(("tools", json!({ "count": names.len(), "names": names, "complete": trail.listing() == Listing::Ended })));
    }
    let Some(demand) = &trail.leads.demand else {
        return facts;
    };
    // The brief branches on the reply to `initialize`, so a later demand may count as a mere error.
    if trail.is_lenient() && !trail.is_guarded_at_the_handshake() {
        return facts;
    }
    let demanded_of = &trail.requests[demand.request];
    let headers = demanded_of
        .reply_headers()
        .iter()
        .filter(|(name, _)| name.contains("authenticat"));
    facts.push((
        "auth.headers",
        headers
            .map(|(name, value)| json!({ "name": name, "value": value }))
            .collect(),
    ));
    facts.extend(
        demand
            .pointers
            .first()
            .filter(|_| !trail.is_lenient() || demand.pointers.len() == 1)
            .map(|pointer| ("auth.resource_metadata_url", json!(pointer.text))),
    );

    let copies = trail.reportable_metadata();
    if let Some((url, request)) = copies.first() {
        let mut fields = fields_of(trail, request, &RESOURCE_FIELDS);
        if let Some(fields) = fields.as_object_mut() {
            // Any of the copies may be shown, so only what they share is owed.
            fields.retain(|field, value| copies[1..].iter().all(|it| it.1.answer[field] == *value));
        }
        let is_root_alone = **url != demand.path_location && Some(*url) != demand.pointer.as_ref();
        let matches = resource_matches(trail, &fields["resource"]).filter(|_| !is_root_alone);
        facts.push(("auth.resource_metadata", fields));
        facts.extend(matches.map(|matches| ("auth.resource_matches", json!(matches))));
    }
    let mut documents: Vec<_> = trail
        .leads
        .issuers
        .iter()
        .filter_map(|issuer| issuer_document(trail, issuer))
        .collect();
    if trail.leads.issuers.is_empty() {
        documents.extend(trail.requests.iter().find(|request| {
            request.purpose == Purpose::OtherIssuer && request.document().is_some()
        }));
    }
    if !documents.is_empty() {
        facts.push((
            "auth.authorization_servers",
            documents
                .iter()
                .map(|request| fields_of(trail, request, &ISSUER_FIELDS))
                .collect(),
        ));
    }
    facts
}

/// Whether `resource` is the URL that demanded auth. None if it is no string, or if the brief's
/// test of scheme, host and path differs from a comparison of bytes and either may be used.
pub(crate) fn resource_matches(trail: &Trail, resource: &Value) -> Option<bool> {
    let resource = resource.as_str()?;
    let served = &trail.requests[trail.leads.demand.as_ref()?.request].url;
    let as_written = match *served == normalised(&trail.endpoint) {
        true => trail.given,
        false => served.as_str(),
    };
    let is_alike = |url: Url| {
        (url.scheme(), url.host(), url.path()) == (served.scheme(), served.host(), served.path())
    };
    match resource == as_written {
        false if trail.is_lenient() && Url::parse(resource).is_ok_and(is_alike) => None,
        is_equal => Some(is_equal),
    }
}

fn handshake(trail: &Trail) -> Option<Value> {
    let last = trail.handshakes().next_back()?;
    let has_succeeded = trail
        .handshakes()
        .any(|handshake| handshake.result().is_some());
    let Some(result) = last.result() else {
        // Which reply is "the" handshake's is then a fair question.
        let is_unclear = has_succeeded
            || (trail.is_lenient() && last.meaning() == Meaning::Stalls)
            || trail
                .requests
                .iter()
                .any(|request| trail.is_redirected_handshake(request));
        return (!is_unclear).then(|| json!({ "status": last.status() }));
    };
    let server = result
        .get("serverInfo")
        .unwrap_or(&result["_meta"]["io.modelcontextprotocol/serverInfo"]);
    Some(json!({
        "status": last.status(),
        "protocol_version": last.agreed_version(),
        "server_name": server["name"],
        "server_version": server["version"],
    }))
}

fn issuer_document<'a>(trail: &'a Trail, issuer: &Url) -> Option<&'a Request<'a>> {
    discovery_urls(issuer)
        .iter()
        .find_map(|url| trail.document_at(url))
        // A misplaced pointer has it read as something else.
        .filter(|request| {
            trail
                .resource_metadata()
                .is_none_or(|(_, it)| it.index != request.index)
        })
}

fn fields_of(trail: &Trail, request: &Request, fields: &[&str]) -> Value {
    // The brief asks for neither a document's URL nor its `issuer`.
    let mut document = match trail.is_lenient() {
        true => json!({}),
        false => json!({ "url": request.url.as_str() }),
    };
    let is_owed = |field: &&&str| {
        !(trail.is_lenient() && **field == "issuer")
            && request.answer[**field].to_string().len() <= MOST_OWED_BYTES
    };
    for field in fields.iter().filter(is_owed) {
        document[*field] = request.answer[*field].clone();
    }
    document
}
