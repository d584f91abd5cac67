//! Protected resource metadata (RFC 9728).

use std::collections::HashSet;

use coldconnect_golden::{Code, Severity};
use serde_json::Value;
use url::Url;

use super::discovery::fix_for_absence;
use super::draft::Draft;
use super::fields;
use crate::model::documents::{Document, Metadata};
use crate::model::http::scope::Link;
use crate::model::log::Log;
use crate::model::seen::ResourceLookup;
use crate::model::shapes;

pub(super) fn review(lookup: &ResourceLookup, log: &Log) -> Vec<Draft> {
    let mut drafts = Vec::from_iter(
        broken_pointer(lookup, log)
            .into_iter()
            .chain(missing_location(lookup)),
    );
    let (Document::Found(metadata), is_root_copy) = lookup.first() else {
        return drafts;
    };
    let is_an_issuers = metadata.fields.get("resource").is_none()
        && metadata.fields.get("authorization_endpoint").is_some();
    let of_the_document = match is_an_issuers {
        true => [Some(misplaced(&metadata.url)), None, None],
        false => [
            wrong_fields(&metadata),
            mismatch(&metadata, &lookup.endpoint, is_root_copy),
            unlisted_scopes(&metadata, &lookup.demand.scopes),
        ],
    };
    drafts.extend(
        of_the_document
            .into_iter()
            .flatten()
            .map(|it| it.at(metadata.request)),
    );
    drafts
}

fn broken_pointer(lookup: &ResourceLookup, log: &Log) -> Option<Draft> {
    let (pointer, Document::Absent(Some(request))) = lookup
        .pointer
        .as_ref()
        .filter(|_| lookup.demand.flaw.is_none())?
    else {
        return None;
    };
    let status = log.requests[*request].status;
    let got = match status {
        Some(200) => "the status 200, but no JSON object".to_owned(),
        Some(status) => format!("the status {status}, and no JSON object with 200"),
        None => "no reply".to_owned(),
    };
    let note = format!("The resource_metadata pointer gives {got}.");
    let draft = Draft::measured_as(Code::PointerBroken, "challenge pointer broken", note);
    let draft = draft.quoting(&[&pointer.written]).at(*request);
    Some(
        draft
            .fix_if(fix_for_absence(status))
            .at_least(Severity::Medium),
    )
}

fn missing_location(lookup: &ResourceLookup) -> Option<Draft> {
    let (which, location, request, fix) = match (&lookup.path, &lookup.root) {
        ((path, Document::Absent(request)), (_, Document::Found(_))) => (
            "path",
            path,
            (*request)?,
            "Serve the endpoint's own document at the path location.",
        ),
        ((_, Document::Found(_)), (root, Document::Absent(request))) => (
            "root",
            root,
            (*request)?,
            "Nothing needs repair; a copy at the root location would have to name the origin as its resource.",
        ),
        _ => return None,
    };
    let note = format!("The {which} location serves no resource metadata, though the other does.");
    let draft = Draft::new(Code::MetadataLocationMissing, which, note);
    let draft = draft.quoting(&[location.url.as_str()]).at(request).fix(fix);
    let is_pointed_at = (lookup.pointer.as_ref()).is_some_and(|(it, _)| it.url == location.url);
    Some(match is_pointed_at && lookup.demand.flaw.is_none() {
        true => draft.follows_from(Code::PointerBroken),
        false => draft,
    })
}

pub(super) fn misplaced(url: &str) -> Draft {
    let note = "The resource_metadata pointer leads to the wrong document: an authorization server's metadata.";
    let draft = Draft::measured_as(
        Code::PointerMisplaced,
        "challenge pointer at-the-issuer",
        note,
    );
    draft.quoting(&[url]).at_least(Severity::Medium)
}

fn wrong_fields(metadata: &Metadata) -> Option<Draft> {
    let mut deviations = shapes::deviations("resource-metadata", &metadata.fields);
    // Any text can be compared with the endpoint's URL, which tells more.
    deviations.retain(|it| it.place != "resource" || !metadata.fields["resource"].is_string());
    let lists_none =
        (metadata.fields["authorization_servers"].as_array()).is_some_and(Vec::is_empty);
    let (whole, quotes) = ("the resource metadata", &[&*metadata.url]);
    if deviations.iter().any(|it| it.is_required) {
        Some(
            fields::of_all(Code::MetadataInvalid, whole, &deviations, quotes)
                .at_least(Severity::Medium),
        )
    } else if lists_none {
        let change = "resource-metadata.authorization_servers empty";
        Some(
            Draft::measured_as(
                Code::MetadataInvalid,
                change,
                "authorization_servers lists no URL.",
            )
            .quoting(quotes),
        )
    } else {
        (!deviations.is_empty())
            .then(|| fields::of_all(Code::MetadataFieldInvalid, whole, &deviations, quotes))
    }
}

fn mismatch(metadata: &Metadata, endpoint: &Link, is_root_copy: bool) -> Option<Draft> {
    let resource = metadata.fields["resource"].as_str()?;
    let is_origin = resource.strip_suffix('/').unwrap_or(resource)
        == endpoint.url.origin().ascii_serialization()
        && endpoint.url.path() != "/";
    let expected = endpoint.absolute();
    // A query such as `?signin=early` tunes a visit, and is no part of the server's name.
    let bare = expected.split(['?', '#']).next().unwrap_or_default();
    // By RFC 9728 section 3.3, the document at the root describes the origin.
    if resource == expected || resource == bare || (is_root_copy && is_origin) {
        return None;
    }
    let parsed = Url::parse(resource).ok();
    let (how, change) = if parsed.is_some() && parsed == Url::parse(bare).ok() {
        ("is the endpoint's URL in another spelling", "respelled")
    } else if resource.strip_suffix('/') == Some(bare) {
        (
            "has a final slash, which the endpoint's URL lacks",
            "with-a-slash",
        )
    } else if bare.strip_suffix('/') == Some(resource) {
        (
            "lacks the final slash of the endpoint's URL",
            "without-the-slash",
        )
    } else if is_origin {
        ("is the endpoint's origin, without its path", "origin")
    } else if bare.starts_with(&format!("{}/", resource.trim_end_matches('/'))) {
        ("is a path above the endpoint's URL", "parent")
    } else {
        ("is not the endpoint's URL", "other")
    };
    let (change, note) = (
        format!("resource mismatch {change}"),
        format!("resource {how}."),
    );
    Some(Draft::measured_as(Code::ResourceMismatch, &change, note).quoting(&[resource, expected]))
}

fn unlisted_scopes(metadata: &Metadata, demanded: &[String]) -> Option<Draft> {
    let supported = metadata.fields["scopes_supported"].as_array()?;
    let supported: HashSet<_> = supported.iter().filter_map(Value::as_str).collect();
    let unlisted = Vec::from_iter(
        demanded
            .iter()
            .map(String::as_str)
            .filter(|it| !supported.contains(it)),
    );
    let note = "The challenge names a scope that scopes_supported lacks.";
    (!unlisted.is_empty())
        .then(|| Draft::new(Code::ScopeContradiction, "unlisted", note).quoting(&unlisted))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("https://a.test/mcp", json!("https://a.test/mcp"), false, None)]
    #[case("https://a.test", json!("https://a.test"), false, None)]
    #[case("https://a.test/mcp", json!("https://a.test"), true, None)]
    #[case("https://a.test/mcp", json!("https://a.test"), false, Some("resource-mismatch"))]
    #[case("https://a.test/mcp", json!("https://a.test/mcp/"), true, Some("resource-mismatch"))]
    #[case("https://a.test", json!("https://a.test/"), true, Some("resource-mismatch"))]
    #[case("https://a.test/mcp?signin=early", json!("https://a.test/mcp"), false, None)]
    #[case("https://A.test:443/mcp", json!("https://a.test/mcp"), false, Some("resource-mismatch"))]
    fn compares_the_resource_byte_for_byte(
        #[case] endpoint: &str,
        #[case] resource: Value,
        #[case] is_root_copy: bool,
        #[case] expected: Option<&str>,
    ) {
        let metadata = Metadata {
            request: 0,
            url: String::new(),
            fields: json!({ "resource": resource }),
        };
        let draft = mismatch(&metadata, &Link::parse(endpoint).unwrap(), is_root_copy);
        assert_eq!(draft.map(|it| it.finding.code).as_deref(), expected);
    }
}
