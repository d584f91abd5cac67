//! What the floors above speak of: tools, schemas, exchanges, text and secrets. There is no I/O here.

pub mod assistant;
pub mod documents;
pub mod effect;
pub mod error;
pub mod error_text;
pub mod escape;
pub mod exchange;
#[cfg(test)]
mod fuzz;
pub mod habits;
pub mod http;
pub mod json;
pub mod log;
pub mod options;
pub mod orders;
pub mod portable;
pub mod process;
pub mod quote;
pub mod request_error;
pub mod requirements;
pub mod response;
pub mod revision;
pub mod rpc;
pub mod secrets;
pub mod seen;
pub mod shapes;
pub mod sse;
pub mod statements;
pub mod tasks;
pub mod text;
pub mod throwaway;
pub mod tools;
pub mod transcript;
pub mod vocabulary;
pub mod words;
