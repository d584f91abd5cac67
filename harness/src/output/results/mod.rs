//! The results, for each medium.

pub(crate) mod artifacts;
mod causes;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
mod rates;
mod summary;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;
mod views;
