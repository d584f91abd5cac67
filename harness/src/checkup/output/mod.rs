//! The digest of a check, for each medium.

pub(super) mod cases;
pub(super) mod html;
pub(super) mod json;
pub(super) mod junit;
pub(super) mod markdown;
pub(super) mod prompt;
pub(super) mod sarif;
mod sources;
pub(super) mod terminal;
