//! The resource metadata: where it is served, and what it holds.

use coldconnect_golden::{Auth, Code, ResourceMetadata};
use serde_json::{Value, json};

use crate::reproduce::draft::Draft;
use crate::reproduce::route::{is_respelled, with_port};

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
const KEY: &str = "auth.resource_metadata";

fn set(draft: &mut Draft, field: &str, value: impl Into<Value>) {
    draft.set(&format!("{KEY}.{field}"), value);
}

/// The statuses of the standard locations that the log holds, each with whether it is the root.
fn locations_tried(draft: &Draft) -> Vec<(bool, Option<u16>)> {
    let log = draft.report.requests.iter();
    log.filter(|entry| entry.url.contains(WELL_KNOWN))
        .map(|entry| (entry.url.ends_with(WELL_KNOWN), entry.status))
        .collect()
}

/// Returns whether it is served anywhere.
pub(super) fn add(draft: &mut Draft, facts: &Auth) -> bool {
    let tried = locations_tried(draft);
    let is_old_layout = facts.authorization_servers.iter().any(|server| {
        (server.url.as_ref()).is_some_and(|url| draft.names.text(url).starts_with("{origin}/"))
    });
    let was_unreadable = (draft.source.all())
        .any(|found| found.faults().any(|fault| fault.starts_with("document ")));
    let needs_it = draft.source.all().filter_map(|it| it.code()).any(|code| {
        let events = code.about().seen_after;
        ["resource-metadata", "path-location", "issuer"]
            .iter()
            .any(|it| events.contains(it))
            || code == Code::IssuerMismatch
    });
    let was_not_found = facts.resource_metadata.is_none()
        && (is_old_layout || !needs_it)
        && !was_unreadable
        && !tried.is_empty()
        && !draft.reports(Code::BotBlock)
        && !draft.reports(Code::RateLimited);
    if was_not_found || draft.has(Code::KeyOnly) {
        set(draft, "locations", json!([]));
        // Revision 2025-03-26 put the authorization server on the endpoint's own host.
        let has_issuer = !facts.authorization_servers.is_empty() && !draft.has(Code::KeyOnly);
        draft.set(
            "auth.issuer.urls",
            Value::from_iter(has_issuer.then_some("{origin}")),
        );
        return false;
    }
    add_locations(draft, &tried);
    add_fields(draft, facts.resource_metadata.as_ref());
    true
}

fn add_locations(draft: &mut Draft, tried: &[(bool, Option<u16>)]) {
    let mut locations = vec!["path", "root"];
    if draft.has(Code::MetadataLocationMissing) {
        let has_root = tried.contains(&(true, Some(200)));
        locations = vec![if has_root { "root" } else { "path" }];
        if locations == ["root"] && draft.get("auth.pointer").is_null() {
            draft.set("auth.pointer", "{root_location}");
        }
    }
    let is_elsewhere =
        (draft.get("auth.pointer").as_str()).is_some_and(|pointer| pointer != "{root_location}");
    if is_elsewhere && !draft.reports(Code::PointerBroken) && !draft.reports(Code::PointerMisplaced)
    {
        locations.push("pointer");
    }
    if locations != ["path", "root"] {
        set(draft, "locations", locations);
    }
}

fn add_fields(draft: &mut Draft, read: Option<&ResourceMetadata>) {
    let served = read.cloned().unwrap_or_default();
    let resource = draft.names.value(&served.resource);
    let is_mismatched = draft.has(Code::ResourceMismatch);
    if is_mismatched {
        let quoted = draft.quotes(Code::ResourceMismatch).into_iter();
        let mut quoted = quoted.filter(|quote| Some(*quote) != draft.report.url.as_deref());
        let respelled = (served.resource.as_str().filter(|it| is_respelled(it)))
            .map(|it| with_port(&draft.names.endpoint(it), 443).into());
        // `{origin}` would take on the spelling of the URL that was given.
        let plain = (served.resource.as_str())
            .filter(|_| draft.report.url.as_deref().is_some_and(is_respelled))
            .map(|it| draft.names.endpoint(it).into());
        let reported = (respelled.or(plain))
            .or(resource.clone().filter(Value::is_string))
            .or_else(|| Some(draft.names.text(quoted.next()?).into()));
        if let Some(reported) = reported {
            set(draft, "resource", reported);
        }
    }

    if draft
        .with_code(Code::MetadataInvalid)
        .any(|found| !found.has_fields())
    {
        let listed = draft.names.value(&served.authorization_servers);
        let is_list_of_urls = |listed: &Value| {
            let urls = listed.as_array().filter(|urls| !urls.is_empty());
            urls.is_some_and(|urls| urls.iter().all(Value::is_string))
        };
        match (resource, listed) {
            (_, Some(listed)) if !is_list_of_urls(&listed) => {
                set(draft, "authorization_servers", listed);
            }
            (Some(resource), _) if !resource.is_string() => set(draft, "resource", resource),
            (Some(_), None) => set(draft, "omit", json!(["authorization_servers"])),
            _ if is_mismatched => set(draft, "authorization_servers", json!(["{issuer}", 1])),
            _ => set(draft, "omit", json!(["resource"])),
        }
    }

    match draft.names.value(&served.scopes_supported) {
        Some(scopes) => set(draft, "scopes_supported", scopes),
        // With a misplaced pointer, what the report has is of another document.
        None if read.is_none()
            || draft.reports(Code::PointerMisplaced)
            || draft.reports(Code::ScopeContradiction) => {}
        None => _ = draft.push(&format!("{KEY}.omit"), "scopes_supported"),
    }
}

/// The servers keep their documents beside the URL as given. After a redirect, a probe looks
/// beside `home`, and compares `resource` with it.
pub(super) fn follow(draft: &mut Draft, home: &str) {
    let given = draft.get(KEY).clone();
    let omits = |field: &str| {
        given["omit"]
            .as_array()
            .is_some_and(|all| all.contains(&field.into()))
    };
    if given["resource"].is_null() {
        set(draft, "resource", home);
    }
    let mut document = json!({ "resource": home, "authorization_servers": ["{issuer}"] });
    if let urls @ Value::Array(_) = draft.get("auth.issuer.urls") {
        document["authorization_servers"] = urls.clone();
    }
    for field in ["resource", "authorization_servers", "scopes_supported"] {
        if !given[field].is_null() {
            document[field] = given[field].clone();
        } else if let (true, Some(fields)) = (omits(field), document.as_object_mut()) {
            fields.shift_remove(field);
        }
    }

    let after_scheme = home.find("://").map_or(0, |at| at + 3);
    let path_start = home[after_scheme..]
        .find('/')
        .map_or(home.len(), |at| after_scheme + at);
    let (origin, path) = home.split_at(path_start);
    let path = if path == "/" { "" } else { path };
    for (location, path) in [("path", path), ("root", "")] {
        let locations = given["locations"].as_array();
        if locations.is_none_or(|served| served.contains(&location.into())) {
            let route = json!({
                "url": format!("{origin}{WELL_KNOWN}{path}"),
                "headers": { "content-type": "application/json" },
                "body": document.to_string(),
            });
            draft.push("route", route);
        }
    }
}
