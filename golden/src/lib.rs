//! The report that an MCP probe prints, and the finding codes that it may use.

mod changes;
mod checks;
mod checkup;
mod codes;
mod finding;
mod report;
mod tasks;

pub use changes::{ChangeKind, Changes, FindingName, Interface, Shape, ToolChange};
pub use checks::Check;
pub use checkup::{
    Checked, Checkup, Gate, LeftAtIssuer, LeftOnServer, NotChecked, PlannedCall, Rehearsal,
    Shortfall, ToolCost,
};
#[doc(hidden)]
pub use codes::Code;
pub use codes::{Area, FindingCode, Severity};
pub use finding::{Detail, Evidence, Finding, Subject};
pub use report::{
    Auth, AuthorizationServer, Call, ErrorEntry, Fix, Header, Initialize, Outcome, Report,
    RequestEntry, ResourceMetadata, Tools,
};
pub use tasks::{CallOutcome, ModelUse, Rewording, Task, TaskCall, TaskResult, Try};

/// The text of the golden file of a built-in scenario.
#[cfg(feature = "goldens")]
pub fn golden_file(scenario_id: &str) -> Option<&'static str> {
    static REPORTS: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/reports");
    REPORTS
        .get_file(format!("{scenario_id}.json"))?
        .contents_utf8()
}
