//! A tool, what it says of itself, and what may be sent to it.

pub mod arguments;
pub mod blame;
pub mod digest;
pub mod effects;
pub mod example;
pub mod execution;
pub mod exposure;
pub mod inputs;
pub mod interface;
pub mod mentions;
pub mod paths;
pub mod price;
pub mod safety;
pub mod schema;
pub mod tool;
pub mod values;
