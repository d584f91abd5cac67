//! What a check keeps of each tool's definition, and what has changed since an earlier check.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What the callers of a tool rely on. Its words are kept only as digests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Interface {
    /// A digest of its title and its description.
    pub wording: String,
    /// The hints that it sets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hints: BTreeMap<String, bool>,
    /// Whether it can be called only as a task.
    #[serde(skip_serializing_if = "Not::not")]
    pub needs_a_task: bool,
    /// Its `inputSchema`.
    pub input: Shape,
    /// Its `outputSchema`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Shape>,
}

/// The values that a schema allows, with its references followed and its branches merged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Shape {
    /// Whether the object that holds it requires it.
    #[serde(skip_serializing_if = "Not::not")]
    pub required: bool,
    /// Absent where any type is allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub types: Option<BTreeSet<String>>,
    /// The only values that it takes besides null, each as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choices: Option<BTreeSet<String>>,
    /// Keywords such as `maximum` and `pattern`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub limits: BTreeMap<String, Value>,
    /// A digest of its default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// A digest of its description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wording: Option<String>,
    /// Its properties.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, Shape>,
    /// What a list holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Box<Shape>>,
    /// Whether it could not be read, as it lies too deep or refers to itself or to nothing.
    #[serde(skip_serializing_if = "Not::not")]
    pub unread: bool,
}

/// What differs from the report that `--earlier` named.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Changes {
    /// The findings that it lacks, or has at a lower severity.
    pub new: Vec<FindingName>,
    /// Its findings that this check looked for, and did not find.
    pub mended: Vec<FindingName>,
    /// Those that break callers come first.
    pub tools: Vec<ToolChange>,
    /// What could not be compared, and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_compared: Option<String>,
}

/// Enough of a finding to look it up in its report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FindingName {
    pub code: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

/// One difference in one tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolChange {
    pub tool: String,
    pub kind: ChangeKind,
    /// One sentence.
    pub text: String,
    /// Whether a caller that kept to the earlier definition may now fail, or do harm.
    pub breaks_callers: bool,
}

/// The part of a tool that has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ChangeKind {
    Added,
    Removed,
    Input,
    Output,
    Hint,
    Wording,
    Other,
}
