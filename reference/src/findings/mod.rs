//! Functions from what was seen to findings. There is no I/O here, and only here can a finding be made.

pub mod advice;
pub mod calls;
pub mod causes;
pub mod conversation;
pub mod discovery;
pub mod draft;
pub mod errors;
pub mod experiments;
pub mod fields;
pub mod first_calls;
pub mod incidents;
pub mod issuer;
pub mod life_cycle;
pub mod list;
pub mod measured;
pub mod process;
pub mod protocol;
pub mod redaction;
pub mod refusal;
pub mod render;
pub mod resource;
pub mod results;
pub mod sign_in;
pub mod text;
pub mod throwaway;
pub mod tools;
