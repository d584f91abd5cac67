//! Version 1 of the report. The doc comments become the JSON Schema's descriptions.
//!
//! A missing key and `null` mean the same, so nearly everything is optional here. What a report
//! must hold beyond its shape is for the rules to say. Our own programs add keys. Another program
//! may use the same names in its own way, so one that has another form is left unread.

use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Checkup, Finding, Rehearsal, Severity};

/// What a probe saw on one visit to an MCP server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "MCP probe report, version 1")]
pub struct Report {
    /// Always 1.
    #[schemars(extend("const" = 1))]
    pub schema_version: u32,
    /// The software's name and version; `scripted HTTP` if it is hand-written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The endpoint's URL, as given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initialize: Option<Initialize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Tools>,
    /// Every `tools/call`.
    #[serde(
        default,
        deserialize_with = "null_as_empty",
        skip_serializing_if = "Vec::is_empty"
    )]
    #[schemars(with = "Option<Vec<Call>>")]
    pub calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    #[serde(default, deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<Finding>>")]
    pub findings: Vec<Finding>,
    /// Each JSON-RPC error, 5xx reply and transport failure.
    #[serde(default, deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<ErrorEntry>>")]
    pub errors: Vec<ErrorEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// What went well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worked: Option<String>,
    /// Every request, and every attempt that failed before HTTP.
    #[serde(default, deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<RequestEntry>>")]
    pub requests: Vec<RequestEntry>,
    /// What a check adds.
    #[serde(flatten, deserialize_with = "if_ours")]
    #[schemars(skip)]
    pub check: Option<Checkup>,
    /// What a rehearsal adds.
    #[serde(flatten, deserialize_with = "if_ours")]
    #[schemars(skip)]
    pub rehearsal: Option<Rehearsal>,
}

impl Report {
    /// A version 1 report that holds only its outcome.
    pub fn new(outcome: Outcome) -> Self {
        Self {
            schema_version: 1,
            client: None,
            url: None,
            outcome,
            initialize: None,
            tools: None,
            calls: Vec::new(),
            auth: None,
            findings: Vec::new(),
            errors: Vec::new(),
            fix: None,
            worked: None,
            requests: Vec::new(),
            check: None,
            rehearsal: None,
        }
    }

    /// The severity of the gravest finding, if there is any.
    pub fn gravest(&self) -> Option<Severity> {
        self.findings.iter().filter_map(Finding::gravity).max()
    }

    /// The JSON Schema of what the contract asks of any probe.
    pub fn json_schema() -> Value {
        let mut schema = schemars::schema_for!(Report).to_value();
        let definitions = schema["$defs"].as_object_mut().expect("it has parts");
        for fields in definitions
            .values_mut()
            .filter_map(|it| it.get_mut("properties")?.as_object_mut())
        {
            fields.retain(|_, field| field.get("x-ours").is_none());
        }
        let text = schema.to_string();
        let definitions = schema["$defs"].as_object_mut().expect("it has parts");
        definitions.retain(|name, _| text.contains(&format!("\"#/$defs/{name}\"")));
        schema
    }

    /// The JSON Schema of what `probe`, `check` and `rehearse` write.
    pub fn own_json_schema() -> Value {
        /// What coldconnect's own programs saw on one visit to an MCP server.
        #[derive(JsonSchema)]
        #[schemars(title = "Report of probe, check or rehearse, version 1")]
        struct Own {
            #[serde(flatten)]
            _report: Report,
            #[serde(flatten)]
            _more: More,
        }
        #[derive(JsonSchema)]
        #[serde(untagged)]
        #[expect(dead_code, reason = "only its schema is used")]
        enum More {
            Check(Box<Checkup>),
            Rehearsal(Rehearsal),
            Probe(Nothing),
        }
        #[derive(JsonSchema)]
        #[schemars(extend("not" = { "required": ["not_checked"] }))]
        struct Nothing {}
        schemars::schema_for!(Own).to_value()
    }
}

/// How the visit ended. Later trouble is a finding and leaves the outcome alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Open,
    AuthRequired,
    Blocked,
    Failed,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::AuthRequired => "auth-required",
            Self::Blocked => "blocked",
            Self::Failed => "failed",
        })
    }
}

/// The last reply to `initialize` or `server/discover`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Initialize {
    /// Null when no reply came.
    pub status: Option<u16>,
    pub protocol_version: Option<String>,
    pub server_name: Option<String>,
    pub server_version: Option<String>,
}

/// What `tools/list` gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tools {
    /// How many distinct names.
    pub count: Option<u64>,
    /// Distinct names, in any order.
    #[serde(deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<String>>")]
    pub names: Vec<String>,
    /// False when the list did not end.
    pub complete: Option<bool>,
    /// For each of `names`, a value that changes with the tool's definition.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub digests: Option<Vec<String>>,
}

/// One `tools/call`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    pub tool: String,
    #[serde(default)]
    pub arguments: Value,
    /// The reply's `result` or `error` as JSON; or, as text, that JSON or the reply's text
    /// content, whole or with `[...]` at every cut. Null when none came.
    #[serde(default)]
    pub response: Value,
}

/// The demand for auth, and the documents behind it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Auth {
    /// All authentication-related headers of the reply that demanded auth.
    #[serde(deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<Header>>")]
    pub headers: Vec<Header>,
    /// The challenge's `resource_metadata` pointer, as first written.
    pub resource_metadata_url: Option<String>,
    pub resource_metadata: Option<ResourceMetadata>,
    /// Whether `resource` equals the endpoint's URL byte for byte.
    pub resource_matches: Option<bool>,
    /// For each listed server that was read, the first document found.
    #[serde(deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<AuthorizationServer>>")]
    pub authorization_servers: Vec<AuthorizationServer>,
}

/// A header: the name in any case, the value verbatim. Repeated lines may be joined with `, `.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    pub name: String,
    pub value: String,
}

/// The first JSON object found at the pointer, the path location or the root location.
/// Its fields are exactly as served, wrong types included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResourceMetadata {
    /// Where it was read.
    pub url: Option<String>,
    pub resource: Value,
    pub authorization_servers: Value,
    pub scopes_supported: Value,
}

/// An authorization server's metadata. Its fields are exactly as served, wrong types included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuthorizationServer {
    /// Where it was read.
    pub url: Option<String>,
    pub issuer: Value,
    pub registration_endpoint: Value,
    pub client_id_metadata_document_supported: Value,
    pub code_challenge_methods_supported: Value,
    pub grant_types_supported: Value,
}

/// Something that went wrong with one request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ErrorEntry {
    /// RFC 3339, in UTC.
    #[serde(default)]
    pub time: Option<String>,
    /// A quote of the server's text; for a transport failure, the probe's own words.
    pub text: String,
}

/// The most useful repair.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fix {
    /// One of the report's codes, or null when it has none.
    pub finding: Option<String>,
    /// A single sentence, never empty.
    pub text: Option<String>,
}

/// One line of the request log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RequestEntry {
    /// RFC 3339, in UTC.
    #[serde(default)]
    pub time: Option<String>,
    pub method: String,
    pub url: String,
    /// Null when no reply came.
    #[serde(default)]
    pub status: Option<u16>,
}

pub(crate) fn if_ours<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Value::deserialize(deserializer).map(|it| T::deserialize(it).ok())
}

pub(crate) fn null_as_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
