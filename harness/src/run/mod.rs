//! From a scenario and a probe to a verdict.

mod adapter;
pub(crate) mod diagnosis;
mod examiner;
pub(crate) mod options;
mod redaction;
mod schedule;
mod selection;
pub(crate) mod trace;
pub(crate) mod verdict;

pub(crate) use examiner::{Examined, Examiner};
pub(crate) use options::{DEFAULT_MAX_REQUESTS, DEFAULT_MAX_TOOL_CALLS, ExamOptions};
pub(crate) use redaction::Redactor;
pub(crate) use schedule::examine_all;
pub(crate) use selection::{Selection, find_scenario};
pub(crate) use verdict::Evidence;
