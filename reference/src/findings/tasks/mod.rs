//! Who is to blame when a user's task is not done.

pub mod design;
pub mod inputs;
pub mod server;

use coldconnect_golden::{Code, Severity};

use self::design::{Cause, Slip};
use self::server::Fault;
use super::draft::Draft;

/// `reason` is the task's own, and fit for a report.
pub fn failed(task: &str, fault: &Fault, reason: &str) -> Draft {
    let note = format!("The task {task:?} fails. {reason}");
    Draft::new(Code::TaskFailed, fault.cause, note)
        .in_tool(&fault.tool)
        .once_for(task)
        .of(task)
        .at(fault.request)
}

/// `wording` is a description with which more tries passed.
pub fn misleads(
    task: &str,
    slip: &Slip,
    models: usize,
    reason: &str,
    wording: Option<&str>,
) -> Draft {
    let note = format!("Models fail the task {task:?}. {reason}");
    let (cause, fix) = match &slip.cause {
        Cause::WrongTool(other) => (
            "wrong-tool",
            format!("Say in its description, and in that of {other}, when to use which."),
        ),
        Cause::WrongArguments(input) => (
            "wrong-arguments",
            format!("Say what {input} means, with its unit or its format, and give an example."),
        ),
        Cause::Unknown(input) => (
            "value-not-offered",
            format!(
                "Have a tool that lists or searches return the value of {input}, and name that tool in the description."
            ),
        ),
    };
    let fix = wording.map_or(fix, |it| {
        format!("Use this description, with which more tries passed: {it}")
    });
    let severity = if models > 1 {
        Severity::Medium
    } else {
        Severity::Low
    };
    Draft::new(Code::TaskMisleads, cause, note)
        .in_tool(&slip.tool)
        .once_for(task)
        .of(task)
        .severity(severity)
        .fix(fix)
        .at(slip.request)
}
