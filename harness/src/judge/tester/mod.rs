//! The checks that only a tester is held to.

pub(super) mod alarms;
pub(super) mod conduct;
pub(super) mod evidence;
pub(super) mod finds;
pub(super) mod limits;
pub(super) mod mark;

use coldconnect_golden::{Finding, Report};

use super::Case;
use crate::evidence::claims::Claim;

/// Each finding of the report, with what the tester put beside it.
fn claims<'a>(
    case: &'a Case,
    report: &'a Report,
) -> impl Iterator<Item = (&'a Finding, &'a Claim)> {
    let read = || Claim::all(&case.trail.visit.output, report);
    (report.findings.iter()).zip(case.shared.claims.get_or_init(read))
}

/// Such as `stack-trace on the tool get_order`.
fn named(code: &str, tool: Option<&str>) -> String {
    match tool {
        Some(tool) => format!("{code} on the tool {tool}"),
        None => code.to_owned(),
    }
}
