//! Judges tools by what they say of themselves, and picks one that is safe to call.

mod arguments;
mod review;
mod safety;
mod schema;
mod tool;
mod words;

pub use review::review;
pub use safety::choose;
pub use schema::first_violation;
pub use tool::Tool;
