//! The exit codes that the commands share.

/// A rule failed.
pub(crate) const FAILED: u8 = 1;
/// The run could not be made.
pub(crate) const NOT_RUN: u8 = 2;
pub(crate) const INTERRUPTED: u8 = 130;
/// Nothing sure is known of some endpoint yet.
pub(crate) const UNFINISHED: u8 = 3;
