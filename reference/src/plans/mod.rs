//! What is sent, and in which order.

pub mod check;
pub mod fetch;
pub mod probe;
