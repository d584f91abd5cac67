//! The checks of a probe.

pub(super) mod beyond;
mod brief;
pub(super) mod budget;
pub(super) mod calls;
pub(super) mod cause;
pub(super) mod conduct;
pub(super) mod errors;
mod facts;
pub(super) mod findings;
pub(super) mod golden;
mod lateness;
pub(super) mod log;
pub(super) mod methods;
pub(super) mod own_log;
pub(super) mod own_words;
pub(super) mod prose;
pub(super) mod quoted;
pub(super) mod scope;
pub(super) mod steps;
pub(super) mod stopping;
