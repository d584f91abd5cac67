//! The scenario format of coldconnect, the golden files' format, and the built-in catalogue.
//!
//! ```
//! let scenario = coldconnect_scenarios::builtin("auth/healthy").expect("it exists")?;
//! assert_eq!(scenario.golden.readings[0].outcome.to_string(), "auth-required");
//! # Ok::<(), coldconnect_scenarios::LoadError>(())
//! ```

mod catalogue;
mod client;
mod files;
mod golden;
mod json_line;
mod scenario;
mod source;
mod tester;

pub use catalogue::{
    builtin, builtin_for_clients, builtin_for_testers, builtin_ids, builtin_ids_for_clients,
    builtin_ids_for_testers, builtin_keys,
};
pub use client::{Expectation, Subject};
pub use files::{id_of_file, load_directory, load_file, load_file_to_serve};
pub use golden::{Condition, Expected, Golden, Reading, ToolChoice};
pub use scenario::Scenario;
pub use source::{LoadError, Source};
