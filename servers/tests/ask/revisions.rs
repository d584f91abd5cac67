//! What the MCP server answers and refuses in each revision.

use coldconnect_servers::Servers;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{Reply, initialize, post, rpc, send, serve};

const MODERN: &str = "2026-07-28";
const MODERN_ONLY: &str = "transport.versions = ['2026-07-28']";
const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

#[rstest]
#[tokio::test]
async fn a_session_is_needed_until_it_is_deleted(
    #[values("2025-03-26", "2025-06-18", "2025-11-25")] version: &str,
) {
    let servers = serve("");
    let opened = initialize(&servers, &[], version).await;
    assert_eq!(opened.json["result"]["protocolVersion"], version);
    let session = [(SESSION, opened.header(SESSION)), (VERSION, version)];
    let list = async |headers: &[_]| rpc(&servers, headers, "tools/list", json!({})).await;

    let listed = list(&session).await;
    assert_eq!(listed.json["result"]["tools"].as_array().unwrap().len(), 5);
    assert_eq!(list(&[]).await.failure(), (400, -32600));
    assert_eq!(list(&[(SESSION, "made-up")]).await.failure(), (404, -32600));
    let other_revision = [session[0], (VERSION, "1999-01-01")];
    assert_eq!(list(&other_revision).await.failure(), (400, -32600));

    let ended = send(&servers, "DELETE", servers.url(), &session, "").await;
    assert_eq!(ended.status, 204);
    assert_eq!(list(&session).await.failure(), (404, -32600));
}

#[tokio::test]
async fn an_unknown_revision_is_answered_with_the_latest() {
    let opened = initialize(&serve(""), &[], "1999-01-01").await;
    assert_eq!(opened.json["result"]["protocolVersion"], "2025-11-25");
}

#[rstest]
#[case("prompts/list", json!({}), -32601)]
#[case("tools/call", json!({ "name": "made_up" }), -32602)]
#[case("tools/list", json!({ "cursor": "made-up" }), -32602)]
#[case("initialize", json!({}), -32602)]
#[tokio::test]
async fn a_method_fails_inside_a_200(
    #[case] method: &str,
    #[case] params: Value,
    #[case] code: i64,
) {
    let servers = serve("transport.sessions = 'none'");
    let reply = rpc(&servers, &[], method, params).await;
    assert_eq!(reply.failure(), (200, code));
}

#[rstest]
#[case(&[("accept", "application/json")], PING, (406, -32600))]
#[case(&[("content-type", "text/plain")], PING, (415, -32600))]
#[case(&[], "{", (400, -32700))]
#[case(&[], r#"{"id":1,"method":"ping"}"#, (400, -32600))]
#[tokio::test]
async fn what_cannot_be_read_is_refused(
    #[values("", MODERN_ONLY)] config: &str,
    #[case] headers: &[(&'static str, &str)],
    #[case] body: &str,
    #[case] failure: (u16, i64),
) {
    assert_eq!(post(&serve(config), headers, body).await.failure(), failure);
}

#[tokio::test]
async fn a_strict_server_waits_for_the_notification() {
    let servers = serve("transport.initialized = 'required'");
    let opened = initialize(&servers, &[], "2025-11-25").await;
    let session = [(SESSION, opened.header(SESSION))];
    let early = rpc(&servers, &session, "tools/list", json!({})).await;
    assert_eq!(early.failure(), (200, -32600));

    let notification = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
    assert_eq!(post(&servers, &session, notification).await.status, 202);
    let listed = rpc(&servers, &session, "tools/list", json!({})).await;
    assert!(listed.json["result"]["tools"].is_array());
}

fn envelope(version: &str) -> Value {
    json!({ "_meta": {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    } })
}

async fn mirrored(servers: &Servers, version: &str, method: &str) -> Reply {
    let headers = [(VERSION, version), ("mcp-method", method)];
    rpc(servers, &headers, method, envelope(version)).await
}

#[tokio::test]
async fn the_stateless_revision_needs_no_session() {
    let servers = serve(MODERN_ONLY);
    let found = mirrored(&servers, MODERN, "server/discover").await;
    assert_eq!(found.json["result"]["supportedVersions"], json!([MODERN]));
    assert!(!found.headers.contains_key(SESSION));
    let listed = mirrored(&servers, MODERN, "tools/list").await;
    assert_eq!(listed.json["result"]["resultType"], "complete");
    let unknown = mirrored(&servers, MODERN, "prompts/list").await;
    assert_eq!(unknown.failure(), (404, -32601));
    for method in ["GET", "DELETE"] {
        let reply = send(&servers, method, servers.url(), &[], "").await;
        assert_eq!(reply.status, 405);
    }
}

#[tokio::test]
async fn another_revision_is_told_which_are_supported() {
    let servers = serve(MODERN_ONLY);
    for refused in [
        mirrored(&servers, "2025-11-25", "tools/list").await,
        initialize(&servers, &[], "2025-11-25").await,
    ] {
        assert_eq!(refused.failure(), (400, -32022));
        assert_eq!(
            refused.json["error"]["data"],
            json!({ "supported": [MODERN], "requested": "2025-11-25" })
        );
    }
}

#[rstest]
#[case(&[("mcp-method", "tools/call"), ("mcp-name", "a")])]
#[case(&[(VERSION, "2025-11-25"), ("mcp-method", "tools/call"), ("mcp-name", "a")])]
#[case(&[(VERSION, MODERN), ("mcp-name", "a")])]
#[case(&[(VERSION, MODERN), ("mcp-method", "tools/list"), ("mcp-name", "a")])]
#[case(&[(VERSION, MODERN), ("mcp-method", "tools/call")])]
#[case(&[(VERSION, MODERN), ("mcp-method", "tools/call"), ("mcp-name", "b")])]
#[tokio::test]
async fn headers_must_mirror_the_body(#[case] headers: &[(&'static str, &str)]) {
    let mut params = envelope(MODERN);
    params["name"] = "a".into();
    let reply = rpc(&serve(MODERN_ONLY), headers, "tools/call", params).await;
    assert_eq!(reply.failure(), (400, -32020));
}

#[tokio::test]
async fn a_mirrored_name_may_be_in_base64() {
    let servers = serve(&format!(
        "{MODERN_ONLY}\ntools.extra = [{{ safe = true, definition = {{ name = 'é' }} }}]"
    ));
    let mut params = envelope(MODERN);
    params["name"] = "é".into();
    let headers = [
        (VERSION, MODERN),
        ("mcp-method", "tools/call"),
        ("mcp-name", "=?base64?w6k=?="),
    ];
    let reply = rpc(&servers, &headers, "tools/call", params).await;
    assert!(reply.json["result"]["content"].is_array());
}

#[rstest]
#[tokio::test]
async fn the_envelope_needs_both_keys(
    #[values("protocolVersion", "clientCapabilities")] key: &str,
) {
    let mut params = envelope(MODERN);
    let meta = params["_meta"].as_object_mut().unwrap();
    meta.remove(&format!("io.modelcontextprotocol/{key}"));
    let headers = [(VERSION, MODERN), ("mcp-method", "tools/list")];
    let reply = rpc(&serve(MODERN_ONLY), &headers, "tools/list", params).await;
    assert_eq!(reply.failure(), (400, -32602));
}

#[tokio::test]
async fn a_server_of_both_eras_answers_each_in_its_own() {
    let servers = serve("transport.versions = ['2025-11-25', '2026-07-28']");
    let opened = initialize(&servers, &[], "2025-11-25").await;
    assert!(opened.headers.contains_key(SESSION));
    let listed = mirrored(&servers, MODERN, "tools/list").await;
    assert_eq!(listed.json["result"]["resultType"], "complete");
}

/// A client of both eras falls back to `initialize` only on an error that is not a modern one.
#[tokio::test]
async fn an_older_server_refuses_discovery_without_a_modern_code() {
    let refused = mirrored(&serve(""), MODERN, "server/discover").await;
    assert_eq!(refused.failure(), (400, -32600));
}
