//! The results, for each medium.

pub(crate) mod files;
pub(crate) mod page;
pub(crate) mod progress;
pub(crate) mod terminal;
