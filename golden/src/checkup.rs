//! The keys that `check` and `rehearse` add to a report.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Area, Changes, Check, Interface, ModelUse, Severity, Task};

/// How far a check came, and what it could not look at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Checkup {
    /// The command that starts the server, with no secret in it. Such a report has no `url`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether the tester got as far as a tool list.
    pub got_in: bool,
    /// Whether the user stopped the run.
    pub interrupted: bool,
    /// Whether the tester got in and then had to stop, as at a block or at the end of its budget.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// Why the check says little, though it got in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Shortfall>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checked: Vec<Checked>,
    /// The revisions that the server was tested in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revisions: Vec<String>,
    /// The requirements with a test of their own that the server gave occasion to test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    pub not_checked: Vec<NotChecked>,
    /// The tools that were not called only because nobody vouches for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmarked: Vec<String>,
    /// What a dry run would have called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<PlannedCall>>,
    pub left_on_server: Vec<LeftOnServer>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_at_issuer: Vec<LeftAtIssuer>,
    pub tool_costs: Vec<ToolCost>,
    /// The users' tasks, the worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<ModelUse>,
    /// By name, what each tool's callers rely on. A later check is compared with it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub interfaces: BTreeMap<String, Interface>,
    /// What differs from the report that `--earlier` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// A message for each entry of the baseline that can be removed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale_in_baseline: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
}

/// What `--fail-on` made of a check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    pub fail_on: Severity,
    pub passed: bool,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
pub struct Rehearsal {
    /// The hosts that no server was given for.
    pub not_checked: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Shortfall {
    ListUnfinished,
    CallsRefused,
    CallsFailed,
}

/// A check that ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Checked {
    pub check: Check,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tools: BTreeSet<String>,
}

impl Checked {
    pub fn new(check: Check, tools: BTreeSet<String>) -> Self {
        Self { check, tools }
    }
}

/// Whether a tool would be called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedCall {
    pub tool: String,
    pub called: bool,
    pub reason: String,
    /// Those of its first call, where they are known beforehand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<serde_json::Value>,
}

/// A check that could not be made. It has neither passed nor failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotChecked {
    pub area: Area,
    /// What was not checked, in a few words.
    pub check: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// One sentence or two, with what the user can do about it.
    pub reason: String,
    /// The check of which this is a part, where the rest of it may have run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<Check>,
}

/// Something that a call to a writing tool may have created.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeftOnServer {
    pub tool: String,
    /// The name that the call gave it, or the call's arguments where they had no room for a name.
    pub name: String,
}

/// A client or some tokens that a sign-in got, and could not give back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeftAtIssuer {
    pub issuer: String,
    pub what: String,
    pub reason: String,
}

impl LeftAtIssuer {
    pub fn new(issuer: String, what: String, reason: String) -> Self {
        Self {
            issuer,
            what,
            reason,
        }
    }
}

/// Roughly how many tokens of a model's context a tool's definition takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolCost {
    pub tool: String,
    pub tokens: u64,
}

impl Checkup {
    /// All that the owner may want to remove, with the sign-in in the place of a tool.
    pub fn left_behind(&self) -> Vec<LeftOnServer> {
        let at_issuers = self.left_at_issuer.iter().map(|it| {
            LeftOnServer::new(
                "the sign-in",
                format!("{}, at {}. {}", it.what, it.issuer, it.reason),
            )
        });
        self.left_on_server
            .iter()
            .cloned()
            .chain(at_issuers)
            .collect()
    }
}

impl NotChecked {
    pub fn new(area: Area, check: &str, tool: Option<&str>, reason: impl Into<String>) -> Self {
        Self {
            area,
            check: check.to_owned(),
            tool: tool.map(String::from),
            reason: reason.into(),
            part_of: None,
        }
    }
}

impl LeftOnServer {
    pub fn new(tool: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            tool: tool.into(),
            name: name.into(),
        }
    }
}

impl ToolCost {
    pub fn new(tool: impl Into<String>, tokens: u64) -> Self {
        Self {
            tool: tool.into(),
            tokens,
        }
    }
}

impl Gate {
    pub fn sentence(&self) -> String {
        let verdict = if self.passed { "is met" } else { "fails" };
        format!(
            "The gate --fail-on {} {verdict}: {}.",
            self.fail_on, self.reason
        )
    }
}
