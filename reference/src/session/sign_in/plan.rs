//! Decides from the discovered documents whether a sign-in is safe, and where it goes.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::step::SignInError;
use crate::model::documents::Metadata;
use crate::model::http::scope::{Link, Reach, is_same};
use crate::model::seen::SignInStep;
use crate::session::discovery::Discovery;
use crate::transport::http::Transport;

const SCOPES: &str = "scopes_supported";

#[derive(Clone)]
pub struct Plan {
    /// As its own document names it.
    pub issuer: String,
    pub document: Arc<Metadata>,
    pub authorization_endpoint: Link,
    pub token_endpoint: Link,
    /// What tokens are asked for, in the metadata's own spelling.
    pub resource: Link,
    /// The scopes that a later call may ask for: those of the resource that the issuer knows.
    pub foreseen_scopes: Vec<String>,
    /// Most clients try only the first issuer that the resource lists.
    pub is_listed_first: bool,
}

impl Plan {
    /// Takes the `preferred` issuer if it is listed, and else the first that can be used.
    pub fn new(
        found: &Discovery,
        endpoint: &Link,
        preferred: Option<&str>,
        transport: &Transport,
    ) -> Result<Self, SignInError> {
        let resource = resource(found, endpoint)?;
        let mut issuers = Vec::from_iter(&found.issuers);
        issuers
            .sort_by_key(|(named, _)| !preferred.is_some_and(|it| is_same(it, named.url.as_str())));
        let mut first_fault = None;
        for (named, document) in issuers {
            match Self::with(named, document, &resource, found, transport) {
                Ok(plan) => return Ok(plan),
                Err(fault) => _ = first_fault.get_or_insert(fault),
            }
        }
        Err(first_fault.unwrap_or_else(|| without_an_issuer(found, transport)))
    }

    fn with(
        named: &Link,
        document: &Arc<Metadata>,
        resource: &Link,
        found: &Discovery,
        transport: &Transport,
    ) -> Result<Self, SignInError> {
        let issuer = document.fields["issuer"].as_str().unwrap_or_default();
        if !is_same(issuer, named.url.as_str()) {
            let why = format!(
                "the document of {} does not name it as the issuer, so a client may not use it.",
                named.url
            );
            return Err(SignInStep::Discovery.stops(why));
        }
        if !document.lists("code_challenge_methods_supported", "S256") {
            return Err(SignInStep::Discovery.stops("the issuer does not offer PKCE with S256."));
        }
        let of_the_resource = found
            .resource
            .as_ref()
            .map_or(&Value::Null, |it| &it.fields);
        let listed = of_the_resource[SCOPES].as_array().into_iter().flatten();
        let is_known =
            |it: &&str| !document.fields[SCOPES].is_array() || document.lists(SCOPES, it);
        let foreseen = listed.filter_map(Value::as_str).filter(is_known);
        let first = of_the_resource["authorization_servers"][0].as_str();
        Ok(Self {
            foreseen_scopes: foreseen.map(String::from).collect(),
            is_listed_first: first.is_none_or(|it| is_same(it, issuer)),
            issuer: issuer.to_owned(),
            document: document.clone(),
            authorization_endpoint: endpoint_in(document, "authorization_endpoint", transport)?,
            token_endpoint: endpoint_in(document, "token_endpoint", transport)?,
            resource: resource.clone(),
        })
    }
}

pub fn endpoint_in(
    document: &Metadata,
    field: &str,
    transport: &Transport,
) -> Result<Link, SignInError> {
    let Ok(link) = Link::parse(document.fields[field].as_str().unwrap_or_default()) else {
        return Err(
            SignInStep::Discovery.stops(format!("the issuer's document has no URL in {field}."))
        );
    };
    match transport.refusal(&link, Reach::SignIn) {
        Some(refusal) => Err(SignInStep::Discovery.may_not_use(&link, refusal)),
        None => Ok(link),
    }
}

/// A token for any other resource would let this server act as the user there.
fn resource(found: &Discovery, endpoint: &Link) -> Result<Link, SignInError> {
    let Some(metadata) = &found.resource else {
        let mut url = endpoint.url.clone();
        url.set_query(None);
        let written = url.to_string();
        return Ok(Link { url, written });
    };
    let named = Link::parse(metadata.fields["resource"].as_str().unwrap_or_default()).ok();
    named
        .filter(|it| holds(&it.url, &endpoint.url))
        .ok_or_else(|| {
            SignInStep::Discovery.stops(
                "the resource metadata does not name this server, so no token was asked for.",
            )
        })
}

fn holds(resource: &Url, endpoint: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    resource.origin() == endpoint.origin() && folder(endpoint).starts_with(&folder(resource))
}

fn without_an_issuer(found: &Discovery, transport: &Transport) -> SignInError {
    let named = match &found.resource {
        Some(metadata) => metadata.fields["authorization_servers"][0].as_str(),
        None => found.auth.resource_metadata_url.as_deref(),
    };
    let Some(link) = named.and_then(|it| Link::parse(it).ok()) else {
        return SignInStep::Discovery
            .stops("the server names no issuer. If it takes a key, give that with --header-env.");
    };
    match transport.refusal(&link, Reach::SignIn) {
        Some(refusal) => SignInStep::Discovery.may_not_use(&link, refusal),
        None => SignInStep::Discovery.stops(format!(
            "no document could be read from {}. If its address is private, name its host with --allow-host.",
            link.url
        )),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://A.test:443/v1/mcp/", true)]
    #[case("https://a.test/v1", true)]
    #[case("https://a.test", true)]
    #[case("https://a.test/v1/mc", false)]
    #[case("https://a.test/v1/mcp/admin", false)]
    #[case("https://a.test:8443/v1/mcp", false)]
    #[case("http://a.test/v1/mcp", false)]
    fn a_resource_is_the_endpoint_or_lies_above_it(#[case] resource: &str, #[case] expected: bool) {
        let [resource, endpoint] = [resource, "https://a.test/v1/mcp?x=1"].map(Url::parse);
        assert_eq!(holds(&resource.unwrap(), &endpoint.unwrap()), expected);
    }
}
