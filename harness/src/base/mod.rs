//! The ground floor: text, files, the console, URLs and times. It knows nothing of visits.

pub(crate) mod browser;
pub(crate) mod builtin;
pub(crate) mod console;
pub(crate) mod environment;
pub(crate) mod exit;
pub(crate) mod files;
pub(crate) mod glob;
pub(crate) mod http;
pub(crate) mod markdown;
pub(crate) mod progress;
pub(crate) mod release;
pub(crate) mod runtime;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod urls;
pub(crate) mod versioned;

pub(crate) const SUITE_VERSION: &str = env!("CARGO_PKG_VERSION");
