//! What a check's report says of the users' tasks, and of the models that tried them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The worst comes first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum TaskResult {
    /// It fails because of the server, also on a replay without a model.
    Server,
    /// Its known solution works, and the tools' design leads models astray.
    Design,
    /// Nothing shows who is to blame. What a model does never fails the gate.
    #[default]
    Unverified,
    Pass,
}

impl TaskResult {
    /// As a report spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Design => "design",
            Self::Unverified => "unverified",
            Self::Pass => "pass",
        }
    }
}

/// A task that a user might bring, and what came of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Task {
    pub name: String,
    /// The user's words, with their placeholders.
    pub request: String,
    pub result: TaskResult,
    /// Why it has that result, in a sentence or two.
    pub reason: String,
    /// The tool at which it went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Whether it is one of the owner's file, and no model's.
    #[serde(default)]
    pub from_file: bool,
    /// Whether its check failed before the known solution, and passed after it.
    pub proven: bool,
    /// How many of `tries` passed.
    pub passed: usize,
    /// The calls of the known solution, when it was last replayed.
    #[serde(default)]
    pub solution: Vec<TaskCall>,
    #[serde(default)]
    pub tries: Vec<Try>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewording: Option<Rewording>,
}

impl Task {
    /// Whether the owner relies on it, and it has tested nothing.
    pub fn did_not_run(&self) -> bool {
        self.from_file && !self.proven && self.result == TaskResult::Unverified
    }
}

/// One model's one attempt at a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Try {
    pub model: String,
    pub passed: bool,
    /// Why it did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The tool of the known solution at which it left that solution.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub went_wrong_at: Option<String>,
    pub calls: Vec<TaskCall>,
    /// The start of its last words. They may hold results, so it takes `--show-results`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskCall {
    pub tool: String,
    pub arguments: Value,
    pub outcome: CallOutcome,
    /// Whether a model meant it to change something that is not the task's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strays: bool,
    /// The start of the server's error, or the guard's reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CallOutcome {
    #[default]
    Worked,
    Failed,
    /// The guard did not let it through, so the server never saw it.
    NotSent,
}

/// A new description for a tool, and how the models did with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rewording {
    pub tool: String,
    /// A model wrote it.
    pub description: String,
    /// Whether a greater share of the tries passed with it than without.
    pub helped: bool,
    /// How many of `tries` passed.
    pub passed: usize,
    pub tries: Vec<Try>,
}

/// A model that was named for a check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelUse {
    pub model: String,
    /// Who received the tools' definitions and results.
    pub host: String,
    /// Whether it solved the built-in task. One that did not can blame nothing. Absent if it was not asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qualified: Option<bool>,
    /// Why it did not qualify, or why it was no longer asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// After a dry run, about how many tokens a real one would take.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated_tokens: Option<u64>,
}
