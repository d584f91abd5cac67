//! The error codes of JSON-RPC and of MCP, and the keys that MCP reserves.

use serde_json::{Value, json};

pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;
pub const HEADER_MISMATCH: i64 = -32020;
pub const MISSING_CAPABILITY: i64 = -32021;
pub const UNSUPPORTED_PROTOCOL_VERSION: i64 = -32022;

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
pub const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
pub const TASKS: &str = "io.modelcontextprotocol/tasks";
pub const APPS: &str = "io.modelcontextprotocol/ui";

pub const MAY_ASK_FOR_INPUT: [&str; 3] = ["tools/call", "resources/read", "prompts/get"];
pub const LISTEN: &str = "subscriptions/listen";
pub const APP_TYPE: &str = "text/html;profile=mcp-app";

/// Our answer to a request of the server's. We offer it nothing but a ping.
pub fn response_to(id: &Value, is_a_ping: bool) -> Value {
    let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
    match is_a_ping {
        true => json!({ "jsonrpc": "2.0", "id": id, "result": {} }),
        false => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
    }
}
