//! A server for each field of each result and document: missing, null, of another type, with a
//! value that its type does not allow, or with a bad item.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::server::Server;
use crate::interop::text;
use crate::workspace::root;

const SHAPES: &str = "reference/data/shapes.json";

/// The optional fields that the healthy server sends. To lack any other is no change.
const SENT: [&str; 21] = [
    "capabilities.tools",
    "discover-result._meta",
    "tool.description",
    "tool.outputSchema",
    "tool.annotations",
    "input-schema.properties",
    "input-schema.required",
    "output-schema.properties",
    "output-schema.required",
    "tool-annotations.readOnlyHint",
    "call-result.structuredContent",
    "call-result.isError",
    "resource-metadata.scopes_supported",
    "resource-metadata.bearer_methods_supported",
    "issuer.jwks_uri",
    "issuer.scopes_supported",
    "issuer.grant_types_supported",
    "issuer.token_endpoint_auth_methods_supported",
    "issuer.code_challenge_methods_supported",
    "issuer.client_id_metadata_document_supported",
    "issuer.authorization_response_iss_parameter_supported",
];
/// Optional in a schema, and yet owed by a server such as the healthy one.
const OWED: [&str; 3] = [
    "capabilities.tools",
    "call-result.structuredContent",
    "issuer.code_challenge_methods_supported",
];

/// The reply that holds a shape, where it stands there, and a valid one where the stock has none.
fn place_of(shape: &str) -> Option<(&'static str, &'static str, Option<Value>)> {
    let content = |block: Value| Some(json!({ "/result/content": [block] }));
    let resource = json!({ "type": "resource", "resource": { "uri": "atlas:1", "text": "Oslo" } });
    let media =
        |kind| content(json!({ "type": kind, "data": "AAAA", "mimeType": format!("{kind}/x") }));
    let first_block = "/result/content/0";
    Some(match shape {
        "initialize-result" | "discover-result" => ("handshake", "/result", None),
        "result-meta" => ("handshake", "/result/_meta", None),
        "capabilities" => ("handshake", "/result/capabilities", None),
        "list-capability" => ("handshake", "/result/capabilities/tools", None),
        "resources-capability" => ("handshake", "/result/capabilities/resources", None),
        "implementation" => ("handshake", "/result/serverInfo", None),
        "icon" => {
            let icons = json!({ "/result/serverInfo/icons": [{ "src": "{origin}/icon.png" }] });
            ("handshake", "/result/serverInfo/icons/0", Some(icons))
        }
        "list-result" | "stateless-list-result" => ("tools-list", "/result", None),
        "tool" => ("tools-list", "/result/tools/*", None),
        "input-schema" => ("tools-list", "/result/tools/*/inputSchema", None),
        "output-schema" => ("tools-list", "/result/tools/*/outputSchema", None),
        "tool-annotations" => ("tools-list", "/result/tools/*/annotations", None),
        "execution" => ("tools-list", "/result/tools/*/execution", None),
        "call-result" | "stateless-call-result" => ("tools-call", "/result", None),
        "content" | "content:text" => ("tools-call", first_block, None),
        "content:image" => ("tools-call", first_block, media("image")),
        "content:audio" => ("tools-call", first_block, media("audio")),
        "content:resource_link" => {
            let link = json!({ "type": "resource_link", "uri": "atlas:1", "name": "Oslo" });
            ("tools-call", first_block, content(link))
        }
        "content:resource" => ("tools-call", first_block, content(resource)),
        "resource-contents" => (
            "tools-call",
            "/result/content/0/resource",
            content(resource),
        ),
        "content-annotations" => ("tools-call", "/result/content/0/annotations", None),
        "resource-metadata" => ("resource-metadata", "", None),
        "issuer" | "openid-issuer" => ("issuer-document", "", None),
        _ => return None,
    })
}

/// Each way in which a value can miss the type `due`, by the probe's name for that way.
fn wrong_values(due: &str) -> Vec<(&'static str, Value)> {
    let is_text = due.starts_with('=') || ["string", "url", "time", "base64"].contains(&due);
    let mut wrong = vec![
        ("null", json!("{null}")),
        ("mistyped", if is_text { json!(7) } else { json!("seven") }),
    ];
    wrong.extend(match due {
        "string" => None,
        _ if is_text => Some(("unfit", json!("sev en!"))),
        "count" | "fraction" => Some(("unfit", json!(-1.5))),
        _ if due.starts_with('[') => Some(("bad-item", json!([7]))),
        _ if due.starts_with('{') => Some(("bad-item", json!({ "name": true }))),
        _ => None,
    });
    wrong
}

pub fn servers() -> Result<Vec<Server>> {
    let shapes: Value =
        serde_json::from_slice(&std::fs::read(root().join(SHAPES))?).context(SHAPES)?;
    let mut servers = Vec::new();
    for (shape, fields) in shapes.as_object().into_iter().flatten() {
        let (on, place, valid) = place_of(shape)
            .with_context(|| format!("{SHAPES}: the shape {shape} has no place in a reply"))?;
        for (key, due) in fields.as_object().into_iter().flatten() {
            let field = key.trim_end_matches('!');
            let (name, pointer) = (
                format!("{shape}.{field}"),
                format!("{place}/{}", field.replace('/', "~1")),
            );
            let wrong = wrong_values(text(due)).into_iter();
            let mut ways = Vec::from_iter(
                wrong.map(|(how, value)| (how, json!({ "set": { &pointer: value } }))),
            );
            if field != key || SENT.contains(&&*name) {
                ways.push(("missing", json!({ "omit": [pointer] })));
            }
            for (how, change) in ways {
                let before = valid.iter().map(|set| json!({ "set": set }));
                let mut server = Server::changing(
                    format!("{name} {how}"),
                    field,
                    on,
                    before.chain([change]).collect(),
                );
                server.is_lawful = how == "missing" && field == key && !OWED.contains(&&*name);
                servers.push(match &**shape {
                    "openid-issuer" => {
                        server.with("auth", json!({ "issuer": { "documents": ["openid"] } }))
                    }
                    "discover-result"
                    | "result-meta"
                    | "stateless-list-result"
                    | "stateless-call-result" => {
                        server.with("transport", json!({ "versions": ["2026-07-28"] }))
                    }
                    _ => server,
                });
            }
        }
    }
    Ok(servers)
}
