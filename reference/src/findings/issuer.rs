//! Authorization server metadata (RFC 8414 and OpenID Connect Discovery): whether a client which the
//! server has never met could sign in.

use coldconnect_golden::{Code, Severity};
use url::Url;

use super::draft::Draft;
use super::fields;
use crate::model::documents::{
    DOCUMENTS, ENDPOINTS, GRANTS, METHODS, Metadata, OPENID, PKCE, REGISTRATION,
};
use crate::model::http::scope::has_private_host;
use crate::model::seen::IssuerLookup;
use crate::model::shapes;

pub(super) fn review(lookup: &IssuerLookup) -> impl Iterator<Item = Draft> {
    let metadata = &*lookup.metadata;
    let mut drafts = Vec::from_iter(mismatch(lookup));
    let keys = ["issuer", "authorization_endpoint", "token_endpoint"];
    if keys.iter().all(|key| metadata.fields.get(key).is_none()) {
        let note =
            "The authorization server's document is empty: it has no issuer and no endpoints.";
        drafts.push(
            (Draft::measured_as(Code::IssuerInvalid, "issuer empty", note).of(&metadata.url))
                .quoting(&[&metadata.url])
                .fix("Serve the authorization server's real metadata at this URL."),
        );
    } else {
        let mut deviations = shapes::deviations("issuer", &metadata.fields);
        if metadata.url.contains(OPENID) {
            let more = shapes::deviations("openid-issuer", &metadata.fields);
            deviations.retain(|it| more.iter().all(|other| other.place != it.place));
            deviations.extend(more);
        }
        if !deviations.is_empty() {
            let whole = "the authorization server's document";
            drafts.push(fields::of_all(
                Code::IssuerInvalid,
                whole,
                &deviations,
                &[&metadata.url],
            ));
        }
        drafts.extend(unsafe_endpoints(lookup));
        for (field, draft) in lacking_offers(metadata) {
            // A field of the wrong type has its finding.
            if deviations.iter().all(|it| it.place != field) {
                let draft = draft.of(&metadata.url).quoting(&[&metadata.url]);
                drafts.push(draft.once_for(&format!("{field} {}", metadata.url)));
            }
        }
    }
    drafts.into_iter().map(|it| it.at(metadata.request))
}

fn mismatch(lookup: &IssuerLookup) -> Option<Draft> {
    let (metadata, origin) = (&lookup.metadata, &lookup.origin);
    let stated = metadata.fields["issuer"].as_str()?;
    let draft = match lookup.listed.as_deref() {
        Some(listed) if stated != listed => {
            let (how, change) = match stated.trim_end_matches('/') == listed.trim_end_matches('/') {
                true => (", by a final slash", "issuer mismatch final-slash"),
                false => ("", "issuer mismatch other"),
            };
            let note = format!(
                "The document's issuer differs from the one that the resource metadata lists{how}."
            );
            Draft::measured_as(Code::IssuerMismatch, change, note).quoting(&[stated, listed])
        }
        None if stated.trim_end_matches('/') != origin => {
            let note = format!(
                "The document on the server's own host names another issuer than {origin}."
            );
            Draft::measured_as(Code::IssuerMismatch, "issuer mismatch old-layout", note)
                .quoting(&[stated, &metadata.url])
                .fix("Publish resource metadata that lists the true issuer, in place of a copy of its document.")
        }
        _ => return None,
    };
    Some(draft.of(&metadata.url).at_least(Severity::Medium))
}

/// From their text alone: a probe sends nothing to them.
fn unsafe_endpoints(lookup: &IssuerLookup) -> Option<Draft> {
    let (mut told, mut quotes, mut changes) = (Vec::new(), Vec::new(), Vec::new());
    for field in ENDPOINTS
        .into_iter()
        .filter(|it| !lookup.trusted.contains(it))
    {
        let written = lookup.metadata.fields[field].as_str().unwrap_or_default();
        let (flaw, change) = match Url::parse(written) {
            Ok(url) if !matches!(url.scheme(), "http" | "https") => ("is no web URL", "non-web"),
            Ok(url) if has_private_host(&url) => ("names localhost or a private host", "private"),
            Ok(url) if url.scheme() == "http" => ("uses plain http", "http"),
            _ => continue,
        };
        told.push(format!("{field} {flaw}"));
        quotes.push(written);
        changes.push(format!("issuer.{field} {change}"));
    }
    let note = format!(
        "In the authorization server's document, {}.",
        told.join("; ")
    );
    let draft = Draft::new(Code::IssuerEndpointUnsafe, "endpoints", note).of(&lookup.metadata.url);
    (!told.is_empty()).then(|| {
        draft
            .quoting(&quotes)
            .measured_all(changes)
            .at_least(Severity::High)
    })
}

/// Each with the field that it is about.
fn lacking_offers(metadata: &Metadata) -> Vec<(&'static str, Draft)> {
    let has = |field| metadata.fields.get(field).is_some();
    let takes_documents = metadata.fields[DOCUMENTS] == true;
    let mut lacks = Vec::new();
    if !has(REGISTRATION) && takes_documents {
        let note = "The document has no registration_endpoint. Clients with a client ID metadata document get in, and others need registering by hand.";
        let draft = (Draft::new(Code::DcrMissing, "documents-only", note).severity(Severity::Low))
            .fix("To let in clients that only register dynamically, add a registration_endpoint.");
        lacks.push((REGISTRATION, draft));
    } else if !has(REGISTRATION) {
        let note = "The document has no registration_endpoint.";
        lacks.push((
            REGISTRATION,
            Draft::measured_as(Code::DcrMissing, "issuer no-way-to-register", note),
        ));
    }
    if !takes_documents {
        let note = "client_id_metadata_document_supported is not true.";
        lacks.push((DOCUMENTS, Draft::new(Code::CimdMissing, "missing", note)));
    } else if !metadata.lists(METHODS, "none") {
        let note = "Client ID metadata documents are offered, but token_endpoint_auth_methods_supported does not list none.";
        lacks.push((METHODS, Draft::new(Code::AuthMethodMissing, "none", note)));
    }
    if !metadata.lists(PKCE, "S256") {
        let note = "code_challenge_methods_supported does not list S256.";
        let change = format!(
            "issuer.{PKCE} {}",
            if has(PKCE) { "lacking" } else { "missing" }
        );
        // The specification obliges clients to stop, whatever today's SDKs do.
        lacks.push((
            PKCE,
            Draft::measured_as(Code::S256Missing, &change, note).at_least(Severity::High),
        ));
    }
    for (field, needed) in [
        ("response_types_supported", "code"),
        (GRANTS, "authorization_code"),
    ] {
        if has(field) && !metadata.lists(field, needed) {
            let note = format!(
                "{field} does not list {needed}, so clients that heed the list do not sign in."
            );
            let draft = Draft::measured_as(
                Code::IssuerInvalid,
                &format!("issuer.{field} lacking"),
                note,
            )
            .fix(format!(
                "Offer the authorization code flow, and list {needed} in {field}."
            ));
            lacks.push((field, draft.at_least(Severity::Medium)));
        }
    }
    lacks
}
