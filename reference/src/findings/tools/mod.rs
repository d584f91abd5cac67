//! The findings that a tool's definition gives without any call.

pub mod clarity;
pub mod definitions;
pub mod directories;
pub mod exposed;
pub mod hosts;
pub mod lint;
pub mod review;
pub mod runs_code;
