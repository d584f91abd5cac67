//! A finding: what the contract asks of one, and what our own programs add.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::{if_ours, null_as_empty};
use crate::{Area, Code, Severity};

/// Something that a newcomer would trip over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// One of the contract's finding codes, or the probe's own if it starts with `x-`.
    pub code: String,
    /// The tool that a tool finding is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// What is wrong, in the probe's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Text that the server sent, or a URL that the probe was given or requested.
    /// `[...]` marks a cut in the middle.
    #[serde(default, deserialize_with = "null_as_empty")]
    #[schemars(with = "Option<Vec<String>>")]
    pub quotes: Vec<String>,
    /// A tester gives it, and a probe does not.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub area: Option<Area>,
    /// Where it is absent, the code's usual one holds.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub severity: Option<Severity>,
    /// One sentence.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub fix: Option<String>,
    /// The clients that fail on a server with this fault, if that is known.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub stops: Option<Vec<String>>,
    /// The code of the finding that causes this one. Mending that mends both.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub follows_from: Option<String>,
    /// The request that shows it.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub evidence: Option<Evidence>,
    /// What it is about.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub subject: Option<Subject>,
    /// Its cause, for a program to read.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub detail: Option<Detail>,
    /// The revisions in which a tester saw it.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub revisions: Option<Vec<String>>,
    /// The same in every report that has this code, subject and cause.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub fingerprint: Option<String>,
    /// Why the baseline excuses it.
    #[serde(
        default,
        deserialize_with = "if_ours",
        skip_serializing_if = "Option::is_none"
    )]
    #[schemars(extend("x-ours" = true))]
    pub known: Option<String>,
}

/// What a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "name", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Subject {
    Server,
    Tool(String),
    Resource(String),
    Prompt(String),
}

/// The facts of a finding, from which its sentences are made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Detail {
    /// Which of its code's causes it is.
    pub cause: String,
    /// The inputs, headers, methods, fields or URLs that the cause lies in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// A size, a count or a time in milliseconds. It is no part of the fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount: Option<u64>,
}

impl Detail {
    pub fn new(cause: &str) -> Self {
        Self {
            cause: cause.to_owned(),
            ..Self::default()
        }
    }
}

/// The request that shows a finding, and the part of its reply that matters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// Its place in the report's `requests`, from 0.
    pub request: usize,
    /// The JSON-RPC method, if it had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rpc: Option<String>,
    /// The start of the body that was sent. A tester gives it, and a probe does not.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub sent: String,
    /// None when no reply came.
    #[serde(default)]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The start of the body, or the part of it that is at fault.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// The names of its faults in the table of measured SDKs, such as `tool.title null`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
    /// For each JSON pointer to a wrong field of the result or the document, what stood there. A
    /// long text is cut, and a list or an object is emptied.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub served: BTreeMap<String, Value>,
    /// JSON pointers to the required fields that were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

impl Finding {
    pub fn new(code: &str) -> Self {
        Self {
            code: code.to_owned(),
            ..Self::default()
        }
    }

    /// None for a probe's own code, and for one that this release does not know.
    #[doc(hidden)]
    pub fn known_code(&self) -> Option<Code> {
        Code::parse(&self.code)
    }

    /// Its own severity, or else the usual one of its code.
    pub fn gravity(&self) -> Option<Severity> {
        (self.severity).or_else(|| Some(self.known_code()?.about().severity))
    }
}
