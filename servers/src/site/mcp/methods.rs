//! The methods that every revision shares.

use serde_json::{Value, json};

use super::offers::is_a_level;
use super::{Failure, INVALID_PARAMS, METHOD_NOT_FOUND, stateless};
use crate::config::tools::InstructionsIn;
use crate::config::transport::{Cursor, Framing};
use crate::site::Site;
use crate::site::incoming::Incoming;

const TOOLS_ON_AN_ENDLESS_PAGE: usize = 3;

impl Site {
    pub(super) fn server_info(&self) -> Value {
        json!({ "name": self.names.get("server_name"), "version": self.names.get("server_version") })
    }

    fn logs(&self) -> bool {
        self.config.transport.replies == Framing::SseInterleaved || self.config.offers.logging
    }

    /// Adds what both handshakes answer with.
    pub(super) fn introduced(&self, request: &Incoming, mut result: Value) -> Value {
        result["capabilities"] = json!({ "tools": {} });
        if self.logs() {
            result["capabilities"]["logging"] = json!({});
        }
        self.declare_offers(&mut result["capabilities"], request);
        if let Some(text) = self.tools.instructions(InstructionsIn::Handshake) {
            result["instructions"] = text.into();
        }
        result
    }

    pub(super) fn initialize(&self, request: &Incoming) -> Result<Value, Failure> {
        let asked = request.json["params"]["protocolVersion"].as_str();
        let asked =
            asked.ok_or_else(|| Failure::new(INVALID_PARAMS, "protocolVersion is required"))?;
        let version = self.config.transport.negotiate(asked);
        Ok(self.introduced(
            request,
            json!({ "protocolVersion": version, "serverInfo": self.server_info() }),
        ))
    }

    pub(super) fn run(&self, request: &Incoming) -> Result<Value, Failure> {
        let params = &request.json["params"];
        match request.rpc_method().unwrap_or_default() {
            "tools/list" => self.list_tools(&params["cursor"]),
            "tools/call" => {
                let name = params["name"].as_str().unwrap_or_default();
                (self.tools.call(name, &params["arguments"]))
                    .map_err(|message| Failure::new(INVALID_PARAMS, message))
            }
            "logging/setLevel" if self.logs() && !stateless::is_meant(request) => {
                match is_a_level(&params["level"]) {
                    true => Ok(json!({})),
                    false => Err(Failure::new(INVALID_PARAMS, "Invalid log level")),
                }
            }
            _ => (self.run_offer(request))
                .unwrap_or_else(|| Err(Failure::new(METHOD_NOT_FOUND, "Method not found"))),
        }
    }

    fn list_tools(&self, cursor: &Value) -> Result<Value, Failure> {
        let transport = &self.config.transport;
        let prefix = format!("{}-", self.names.get("nonce"));
        let is_endless = transport.cursor == Cursor::Endless;
        let page = match cursor {
            Value::Null => Some(0),
            _ => cursor
                .as_str()
                .and_then(|cursor| cursor.strip_prefix(&prefix)?.parse::<u32>().ok()),
        };
        let page = page
            .map(|page| page as usize)
            .filter(|page| is_endless || *page < transport.pages);
        let page = page.ok_or_else(|| Failure::new(INVALID_PARAMS, "Invalid cursor"))?;

        let start_of = |page: usize| match transport.cursor {
            Cursor::Endless => page.saturating_mul(TOOLS_ON_AN_ENDLESS_PAGE),
            _ => page * self.tools.definitions().len() / transport.pages,
        };
        let tools: Vec<_> = self
            .tools
            .definitions()
            .take(start_of(page + 1))
            .skip(start_of(page))
            .collect();
        let next = match transport.cursor {
            _ if is_endless || page + 1 < transport.pages => Some(page + 1),
            Cursor::Loops => Some(1),
            _ => None,
        };
        let mut result = json!({ "tools": tools });
        if let Some(next) = next {
            result["nextCursor"] = format!("{prefix}{next}").into();
        }
        Ok(result)
    }
}
