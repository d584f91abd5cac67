//! From scenarios and a program to results: selection, scheduling and baselines.

pub(crate) mod areas;
pub(crate) mod baseline;
pub(crate) mod diagnosis;
mod examiner;
mod inquiry;
pub(crate) mod likeness;
mod naming;
#[cfg(test)]
mod prose_corpus;
pub(crate) mod rate;
pub(crate) mod repeat;
pub(crate) mod results;
mod schedule;
pub(crate) mod scorecard;
pub(crate) mod selection;
pub(crate) mod sets;
mod settings;
#[cfg(test)]
mod stored_visits;
pub(crate) mod trace;
pub(crate) mod trials;
mod twins;
mod unreadable;
mod verdict;

pub(crate) use examiner::{Examined, Examiner};
pub(crate) use repeat::Repeat;
pub(crate) use schedule::{Job, examine_all, examine_each};
pub(crate) use selection::{Selection, every_builtin_id, find_scenario, find_scenario_to_serve};
pub(crate) use settings::{DEFAULT_TIMEOUT, ExamSettings};
pub(crate) use verdict::Grounds;
