use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Config;
use super::check::{Checked, check_header, require};
use super::transport::Mishap;

const LONGEST_DELAY_MS: u64 = 120_000;

/// A change to a reply that the server would otherwise get right.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Change {
    pub on: Target,
    /// Only calls of this tool. On `tools-list`, the pointers start at its definition.
    pub tool: Option<String>,
    /// Only calls that have each of these arguments, with this value.
    #[serde(default)]
    pub with: BTreeMap<String, Value>,
    /// Only calls that have none of these arguments.
    #[serde(default)]
    pub without: Vec<String>,
    /// Only requests of this JSON-RPC method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rpc: Option<String>,
    /// Only requests of this HTTP method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub era: Option<Era>,
    /// Only requests of this revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Only requests that have this value at each JSON pointer. `"*"` is any value, a final `*` any
    /// rest of a text, and `"{null}"` none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub request: BTreeMap<String, Value>,
    /// The same for the request's headers, by their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub request_headers: BTreeMap<String, Value>,
    /// The same for the reply, as it is before any change.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reply: BTreeMap<String, Value>,
    /// The same for any one request that came before.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier: BTreeMap<String, Value>,
    /// Only requests whose value at this JSON pointer is not that of the first such request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differs: Option<String>,
    /// How many such replies are left as they are, before the first is changed.
    #[serde(default)]
    pub after: usize,
    /// Once made, the change is made to every later reply of the endpoint.
    #[serde(default)]
    pub lasts: bool,
    /// The request is served although its headers, `_meta`, session, capabilities, URI or prompt
    /// arguments would have it refused. The other keys then apply to that reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waives: bool,
    /// The reply goes wrong as with `transport.fault`, before the other keys apply.
    pub does: Option<Mishap>,
    /// For each JSON pointer into the reply, its new value. `*` stands for every item or member.
    #[serde(default)]
    pub set: BTreeMap<String, Value>,
    /// JSON pointers to what is left out.
    #[serde(default)]
    pub omit: Vec<String>,
    /// Messages that come before the response, on its event stream.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sends_before: Vec<Value>,
    /// Messages that come after it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sends_after: Vec<Value>,
    /// Another status.
    pub status: Option<u16>,
    /// Added, or sent in place of those of the same name.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Headers to leave out.
    #[serde(default)]
    pub omit_headers: Vec<String>,
    /// The whole body. `{reply}` stands for the reply's JSON, and `{request_id}` for the request's id.
    pub body: Option<String>,
    /// The whole body, as raw bytes.
    pub body_base64: Option<String>,
    /// How the body's text becomes bytes, in place of UTF-8.
    pub charset: Option<Charset>,
    /// The body is compressed and labelled so, whatever the request accepts.
    pub encoding: Option<Encoding>,
    pub length: Option<Length>,
    /// The reply does not end after its body.
    #[serde(default)]
    pub stays_open: bool,
    /// How long the reply takes to start, up to 120,000.
    #[serde(default)]
    pub delay_ms: u64,
}

/// Which replies are changed. Of the first four, only those that succeed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Target {
    #[default]
    Handshake,
    Notification,
    ToolsList,
    ToolsCall,
    Demand,
    ResourceMetadata,
    IssuerDocument,
    Route,
    /// A call that fails though its arguments fit, as when no item matches them.
    FailedCall,
    /// A call that lacks a required input.
    MissingInput,
    /// A call with an input of the wrong type.
    MistypedInput,
    /// A call with an input that is out of bounds, or is no listed choice.
    UnfitInput,
    UnknownTool,
    UnknownMethod,
    MalformedJson,
    /// The endpoint's refusal of an access token.
    TokenRefusal,
    /// A refresh that succeeds.
    Refresh,
    /// Any reply of the endpoint.
    Any,
}

/// Only requests of the revisions that open with `initialize`, or only those of the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Era {
    Sessions,
    Stateless,
}

impl Target {
    /// Whether it is the reply to a call of a tool that exists.
    fn is_a_call(self) -> bool {
        use Target::{FailedCall, MissingInput, MistypedInput, ToolsCall, UnfitInput};
        [
            ToolsCall,
            FailedCall,
            MissingInput,
            MistypedInput,
            UnfitInput,
        ]
        .contains(&self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Charset {
    #[serde(rename = "latin-1")]
    Latin1,
    #[serde(rename = "utf-16")]
    Utf16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Encoding {
    Gzip,
    Deflate,
    Br,
    Zstd,
}

/// A wrong `Content-Length`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Length {
    /// That of the body before compression.
    Plain,
    /// Two bytes too few, so that the body's end is lost.
    Short,
    /// Two bytes too many.
    Long,
}

impl Change {
    /// Whether it does more than take its time.
    pub fn alters(&self) -> bool {
        let only_late = Self {
            on: self.on,
            tool: self.tool.clone(),
            with: self.with.clone(),
            without: self.without.clone(),
            rpc: self.rpc.clone(),
            method: self.method.clone(),
            era: self.era,
            revision: self.revision.clone(),
            request: self.request.clone(),
            request_headers: self.request_headers.clone(),
            reply: self.reply.clone(),
            earlier: self.earlier.clone(),
            differs: self.differs.clone(),
            after: self.after,
            lasts: self.lasts,
            delay_ms: self.delay_ms,
            ..Self::default()
        };
        *self != only_late
    }

    pub fn raw_body(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.body_base64.as_ref()?).ok()
    }

    /// Whether it picks calls by their tool or their arguments.
    pub fn picks_calls(&self) -> bool {
        self.tool.is_some() || !self.with.is_empty() || !self.without.is_empty()
    }

    /// A change that no request can meet would plant no fault.
    fn check_conditions(&self, path: impl Fn(&str) -> String, config: &Config) -> Checked {
        if let Some(tool) = &self.tool {
            let message = "only a call or the tool list is about one tool";
            let has_one =
                self.on.is_a_call() || [Target::ToolsList, Target::Any].contains(&self.on);
            require(has_one, &path("tool"), message)?;
            let exists = config.extra_tool_names().any(|name| name == tool);
            require(exists, &path("tool"), format!("tools.extra has no {tool}"))?;
        }
        let is_a_method = Method::try_from(self.method.as_deref().unwrap_or("GET")).is_ok();
        require(is_a_method, &path("method"), "is not an HTTP method")?;
        let transport = &config.transport;
        let is_spoken = match self.era {
            None => true,
            Some(Era::Sessions) => transport.session_versions().next().is_some(),
            Some(Era::Stateless) => transport.stateless_versions().next().is_some(),
        };
        let message = "transport.versions has no such revision";
        require(is_spoken, &path("era"), message)?;
        let is_spoken = (self.revision.iter()).all(|it| transport.versions.contains(it));
        require(is_spoken, &path("revision"), message)?;
        for (name, value) in &self.request_headers {
            let path = path("request_headers");
            let message = format!("the value of {name} must be a string");
            require(value.is_string() || value.is_null(), &path, message)?;
            check_header(name, value.as_str().unwrap_or_default(), &path)?;
        }
        let conditions = [("with", self.with.len()), ("without", self.without.len())];
        conditions.into_iter().try_for_each(|(key, count)| {
            let message = "only a call of a tool has arguments";
            require(count == 0 || self.on.is_a_call(), &path(key), message)
        })
    }

    pub(super) fn check(&self, index: usize, config: &Config) -> Checked {
        let path = |key: &str| format!("change.{index}.{key}");
        let (has_auth, has_routes) = (config.auth.is_some(), !config.route.is_empty());
        self.check_conditions(path, config)?;
        let needs_auth = [
            Target::Demand,
            Target::ResourceMetadata,
            Target::IssuerDocument,
            Target::TokenRefusal,
            Target::Refresh,
        ];
        require(
            has_auth || !needs_auth.contains(&self.on),
            &path("on"),
            "an open server has no such reply; add an [auth] table",
        )?;
        let message = "there is no [[route]] to change";
        require(has_routes || self.on != Target::Route, &path("on"), message)?;
        let message = "changes nothing; say how the reply differs";
        require(self.alters() || self.delay_ms > 0, &path("on"), message)?;
        let tables = [
            ("set", &self.set),
            ("request", &self.request),
            ("reply", &self.reply),
            ("earlier", &self.earlier),
        ];
        let pointers = (tables.into_iter())
            .flat_map(|(key, table)| table.keys().map(move |it| (key, it)))
            .chain(self.omit.iter().map(|it| ("omit", it)))
            .chain(self.differs.iter().map(|it| ("differs", it)));
        for (key, pointer) in pointers {
            let message = format!("{pointer:?} is no JSON pointer such as \"/result/serverInfo\"");
            require(pointer.starts_with('/'), &path(key), message)?;
        }
        let is_a_status = self.status.is_none_or(|it| (200..600).contains(&it));
        require(is_a_status, &path("status"), "must be from 200 to 599")?;
        for (name, value) in &self.headers {
            check_header(name, value, &path("headers"))?;
            require(
                !["content-length", "transfer-encoding"].contains(&&*name.to_lowercase()),
                &path("headers"),
                format!("{name} is set by the server; use length to make it wrong"),
            )?;
        }
        if self.body_base64.is_some() {
            require(
                self.raw_body().is_some(),
                &path("body_base64"),
                "is not Base64",
            )?;
            let is_alone = self.body.is_none()
                && self.charset.is_none()
                && self.set.is_empty()
                && self.omit.is_empty();
            require(
                is_alone,
                &path("body_base64"),
                "contradicts body, charset, set and omit: it is the whole body",
            )?;
        }
        let is_plain_wrong = self.length != Some(Length::Plain) || self.encoding.is_some();
        require(
            is_plain_wrong,
            &path("length"),
            "plain is the right length unless there is an encoding",
        )?;
        require(
            self.delay_ms <= LONGEST_DELAY_MS,
            &path("delay_ms"),
            format!("at most {LONGEST_DELAY_MS}"),
        )
    }
}
