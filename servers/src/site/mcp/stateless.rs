//! Revision 2026-07-28: no session, and every request says which revision it speaks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::offers::hears_info;
use super::{Failure, INVALID_PARAMS, METHOD_NOT_FOUND, is_request};
use crate::config::transport::is_stateless;
use crate::event::Event;
use crate::site::Site;
use crate::site::answer::Answer;
use crate::site::incoming::Incoming;

pub(super) const HEADER_MISMATCH: i64 = -32020;
pub(super) const MISSING_CAPABILITY: i64 = -32021;
const UNSUPPORTED_VERSION: i64 = -32022;
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(super) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// Whether a client that may speak either era means this one.
pub(in crate::site) fn is_meant(request: &Incoming) -> bool {
    request.rpc_method() != Some("initialize")
        && (request.rpc_method() == Some("server/discover")
            || request.json["params"]["_meta"].get(VERSION_KEY).is_some()
            || request
                .header("mcp-protocol-version")
                .is_some_and(is_stateless))
}

pub(super) fn wants_logs(request: &Incoming) -> bool {
    hears_info(&request.json["params"]["_meta"][LOG_LEVEL_KEY])
}

impl Site {
    pub(super) fn stateless(&self, request: &Incoming) -> Answer {
        if !is_request(request) {
            return Answer::empty(202);
        }
        let method = request.rpc_method().unwrap_or_default();
        if method == "initialize" {
            let asked = request.json["params"]["protocolVersion"]
                .as_str()
                .unwrap_or_default();
            return self
                .unsupported(asked)
                .refuse(400, request)
                .reaches(Event::InitializeRefused);
        }
        if let Err(failure) = self.check_envelope(request, method)
            && !request.is_waived
        {
            return failure.refuse(400, request);
        }
        let outcome = match method {
            "subscriptions/listen" if self.config.offers.subscriptions => {
                match self.listen(request) {
                    Ok(stream) => return stream,
                    Err(failure) => Err(failure),
                }
            }
            _ => self.result_of(request, method),
        };
        match outcome {
            Err(failure) if failure.code == METHOD_NOT_FOUND => failure.refuse(404, request),
            Err(failure) if failure.code == MISSING_CAPABILITY => failure.refuse(400, request),
            _ => {
                self.with_notifications(request, wants_logs(request), self.frame(request, outcome))
            }
        }
    }

    fn result_of(&self, request: &Incoming, method: &str) -> Result<Value, Failure> {
        let mut result = match method {
            "server/discover" => {
                let versions = &self.config.transport.versions;
                self.introduced(request, json!({ "supportedVersions": versions }))
            }
            _ => self.run(request)?,
        };
        result["resultType"] = "complete".into();
        if method == "tools/call" {
            result = self.put_off_call(request, result)?;
        }
        if !result["_meta"].is_object() {
            result["_meta"] = json!({});
        }
        result["_meta"][SERVER_INFO_KEY] = self.server_info();
        if method.ends_with("/list") || ["server/discover", "resources/read"].contains(&method) {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "public".into();
        }
        Ok(result)
    }

    fn check_envelope(&self, request: &Incoming, method: &str) -> Result<(), Failure> {
        let params = &request.json["params"];
        let missing = |key| Failure::new(INVALID_PARAMS, format!("_meta needs {key}"));
        let version = params["_meta"][VERSION_KEY]
            .as_str()
            .ok_or_else(|| missing(VERSION_KEY))?;
        let name = match method {
            "tools/call" | "prompts/get" => params["name"].as_str(),
            "resources/read" => params["uri"].as_str(),
            "tasks/get" | "tasks/update" | "tasks/cancel" => params["taskId"].as_str(),
            _ => None,
        };
        let mirrored = [
            ("MCP-Protocol-Version", Some(version)),
            ("Mcp-Method", Some(method)),
            ("Mcp-Name", name),
        ];
        for (header, value) in mirrored {
            if value.is_some() && request.header(header).and_then(decoded).as_deref() != value {
                return Err(Failure::new(
                    HEADER_MISMATCH,
                    format!("{header} is missing or differs from the body"),
                ));
            }
        }
        let tool = name.filter(|_| method == "tools/call");
        let marked = tool.map(|name| self.tools.marked_arguments(name, &params["arguments"]));
        for (mark, argument) in marked.unwrap_or_default() {
            let header = format!("Mcp-Param-{mark}");
            if request.header(&header).and_then(decoded) != argument {
                let message = format!("{header} is missing or differs from the body");
                return Err(Failure::new(HEADER_MISMATCH, message));
            }
        }
        let mut spoken = self.config.transport.stateless_versions();
        if !spoken.any(|spoken| spoken == version) {
            return Err(self.unsupported(version));
        }
        params["_meta"][CAPABILITIES_KEY]
            .as_object()
            .map(drop)
            .ok_or_else(|| missing(CAPABILITIES_KEY))
    }

    fn unsupported(&self, asked: &str) -> Failure {
        let supported = &self.config.transport.versions;
        let message = format!(
            "Unsupported protocol version; this server speaks {}",
            supported.join(", ")
        );
        Failure {
            data: Some(json!({ "supported": supported, "requested": asked })),
            ..Failure::new(UNSUPPORTED_VERSION, message)
        }
    }
}

/// A header's value, out of the `=?base64?…?=` that carries what is not plain ASCII.
fn decoded(value: &str) -> Option<String> {
    match value
        .strip_prefix("=?base64?")
        .and_then(|rest| rest.strip_suffix("?="))
    {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}
