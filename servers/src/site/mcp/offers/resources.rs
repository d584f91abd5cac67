//! Resources, a template, and the page of an MCP App.

use serde_json::{Value, json};
use url::Url;

use super::{IMAGE, refuse_a_cursor};
use crate::site::Site;
use crate::site::incoming::Incoming;
use crate::site::mcp::{Failure, INVALID_PARAMS, stateless};
use crate::tools::APP_URI;

/// Until 2025-11-25.
const RESOURCE_NOT_FOUND: i64 = -32002;
const ON_THE_FIRST_PAGE: usize = 2;
pub(super) const TEMPLATE: &str = "garden://plots/{plot}";
pub(super) const PLOTS: [&str; 3] = ["north", "south", "orchard"];
pub(super) const RULES_URI: &str = "garden://notes/rules.txt";
pub(super) const RULES: &str = "The gate closes at dusk. Hoses go back on their hooks.";

/// The URI, name, type and content of each.
const LISTED: [(&str, &str, &str, &str); 3] = [
    (RULES_URI, "rules", "text/plain", RULES),
    ("garden://photos/gate.png", "gate", "image/png", IMAGE),
    (
        "garden://notes/calendar.md",
        "calendar",
        "text/markdown",
        "# Calendar\n\nThe open day is in June.",
    ),
];

const APP_PAGE: &str = "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
    <title>Garden map</title></head><body><p>Two rows of six plots.</p></body></html>\n";

fn contents(uri: &str, media_type: &str, content: &str) -> Value {
    let key = match media_type.starts_with("text/") {
        true => "text",
        false => "blob",
    };
    json!({ "contents": [{ "uri": uri, "mimeType": media_type, key: content }] })
}

/// By the characters that RFC 3986 allows, as a URL parser would mend the others.
fn is_a_uri(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#[]@!$&'()*+,;=%".contains(c);
    text.chars().all(is_allowed) && Url::parse(text).is_ok()
}

impl Site {
    /// An app's page is found through its tool, and need not be listed.
    pub(super) fn list_resources(&self, request: &Incoming) -> Result<Value, Failure> {
        if !self.config.offers.resources {
            return refuse_a_cursor(request).map(|()| json!({ "resources": [] }));
        }
        let all = LISTED.map(
            |(uri, name, media_type, _)| json!({ "uri": uri, "name": name, "mimeType": media_type }),
        );
        let (first, second) = all.split_at(ON_THE_FIRST_PAGE);
        let cursor = format!("{}-resources", self.names.get("nonce"));
        if request.json["params"]["cursor"] == cursor {
            return Ok(json!({ "resources": second }));
        }
        refuse_a_cursor(request).map(|()| json!({ "resources": first, "nextCursor": cursor }))
    }

    pub(super) fn list_templates(&self, request: &Incoming) -> Result<Value, Failure> {
        refuse_a_cursor(request)?;
        let template = json!({ "uriTemplate": TEMPLATE, "name": "plot", "mimeType": "text/plain" });
        let templates = Vec::from_iter(self.config.offers.resources.then_some(template));
        Ok(json!({ "resourceTemplates": templates }))
    }

    pub(super) fn read_resource(&self, request: &Incoming) -> Result<Value, Failure> {
        let uri = request.json["params"]["uri"].as_str().unwrap_or_default();
        if let Some(found) = self.resource_at(uri) {
            Ok(found)
        } else if request.is_waived {
            Ok(contents(uri, "text/plain", RULES))
        } else if !is_a_uri(uri) {
            Err(Failure::new(INVALID_PARAMS, "Invalid URI"))
        } else {
            let code = match stateless::is_meant(request) {
                true => INVALID_PARAMS,
                false => RESOURCE_NOT_FOUND,
            };
            Err(Failure {
                data: Some(json!({ "uri": uri })),
                ..Failure::new(code, "Resource not found")
            })
        }
    }

    fn resource_at(&self, uri: &str) -> Option<Value> {
        let offers = &self.config.offers;
        if offers.app && uri == APP_URI {
            return Some(contents(uri, "text/html;profile=mcp-app", APP_PAGE));
        }
        if !offers.resources {
            return None;
        }
        if let Some((_, _, media_type, content)) = LISTED.iter().find(|it| it.0 == uri) {
            return Some(contents(uri, media_type, content));
        }
        let plot = (PLOTS.iter()).find(|plot| TEMPLATE.replace("{plot}", plot) == uri)?;
        let text = format!("The {plot} plot has loam, and sun until the afternoon.");
        Some(contents(uri, "text/plain", &text))
    }
}
