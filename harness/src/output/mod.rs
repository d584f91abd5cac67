//! The results, for each medium.

mod artifacts;
pub(crate) mod files;
mod html;
mod junit;
pub(crate) mod markdown;
mod options;
pub(crate) mod page;
pub(crate) mod progress;
pub(crate) mod survey;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;

pub(crate) use options::Outputs;
