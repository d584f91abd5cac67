//! The checks that a tester makes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that a tester does to a server, or to each of its tools.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    GettingIn,
    /// What a newcomer is told, if anything asks for a credential.
    Discovery,
    Key,
    SignIn,
    Definition,
    /// A call was sent, whatever came of it.
    Call,
    /// A call gave a result.
    Result,
    OutputSchema,
    Values,
    /// A sandbox saw which files its calls changed, and what they tried to reach.
    Effects,
    /// It was asked for marker files outside its folder.
    Paths,
    HiddenWrites,
    /// What the tool wrote was read back, or it read back what another wrote.
    LifeCycle,
    MissingInput,
    /// A task that uses the tool was replayed, and passed or was blamed on the server.
    Task,
    /// Qualified models tried such a task.
    Try,
    BadInput,
    Origin,
    Credentials,
    BadRequests,
    /// Resources, prompts and whatever else the server declares.
    Offers,
    /// The requests of real clients.
    Habits,
    /// The requests that are wrong on purpose, and that the protocol says how to refuse.
    Requirements,
    /// The other revisions.
    Revisions,
}

impl Check {
    pub fn is_of_each_tool(self) -> bool {
        (Self::Definition..=Self::BadInput).contains(&self)
    }
}
