//! The results, for each medium.

pub(crate) mod terminal;
