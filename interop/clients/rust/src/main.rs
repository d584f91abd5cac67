//! Connects with the official Rust SDK, lists every tool, calls the first read-only one, and
//! prints what it got as JSON.

use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::model::{CallToolRequestParams, ProtocolVersion, Tool};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(15);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).context("give the server's URL")?;
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum algorithms, and builds far faster"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let got = match tokio::time::timeout(PATIENCE, visit(url)).await {
        Ok(Ok(got)) => got,
        Ok(Err(error)) => json!({ "error": format!("{error:#}") }),
        Err(_) => json!({ "error": format!("still waiting after {} s", PATIENCE.as_secs()) }),
    };
    println!("{got}");
    Ok(())
}

async fn visit(url: String) -> Result<Value> {
    let either_era = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let transport = StreamableHttpClientTransport::from_uri(url);
    let client = ().serve_with_lifecycle(transport, either_era).await?;
    let server = client.peer_info().context("no handshake")?;
    let tools = client.list_all_tools().await?;
    let tool = tools.iter().find(|tool| is_read_only(tool));
    let name = tool.context("no read-only tool")?.name.clone();
    let arguments = [("name".to_owned(), json!("Oslo"))].into_iter().collect();
    let result = client
        .call_tool(CallToolRequestParams::new(name.clone()).with_arguments(arguments))
        .await?;
    client.cancel().await?;
    Ok(json!({
        "protocol_version": server.protocol_version,
        "server_name": server.server_info.as_ref().map(|info| &info.name),
        "tools": tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
        "called": name,
        "result": result.structured_content,
    }))
}

fn is_read_only(tool: &Tool) -> bool {
    let hint = tool.annotations.as_ref().and_then(|all| all.read_only_hint);
    hint == Some(true)
}
