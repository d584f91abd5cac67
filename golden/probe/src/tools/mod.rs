//! Judges tools by what they say of themselves, and picks one that is safe to call.

mod arguments;
mod blame;
mod clarity;
mod digest;
mod effects;
mod example;
pub mod execution;
mod exposure;
mod fault;
pub mod hosts;
mod mentions;
pub mod orders;
mod price;
mod review;
pub mod safety;
pub mod schema;
mod statements;
mod tool;
pub mod values;
pub mod vocabulary;
pub mod words;

pub use arguments::{Arguments, Source, sample_of, samples};
pub use blame::{may_be_about_arguments, misses_its_own_part};
pub use fault::Fault;
pub use review::{report_exposures, review};
pub use safety::choose;
pub use schema::{Fit, fit};
pub use tool::Tool;

/// Whether a reader would take an entry of `tools/list` for a retrieval. Our own programs call a
/// tool only for its mark.
#[doc(hidden)]
pub fn only_retrieves(entry: &serde_json::Value) -> bool {
    Tool::new(entry.clone()).is_some_and(|tool| clarity::is_presented_as_a_retrieval(&tool))
}
