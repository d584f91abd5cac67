//! A conformance suite for MCP probes.

mod baseline;
mod builtin;
mod cli;
mod judge;
mod lab;
mod network;
mod output;
mod process;
mod profile;
mod results;
mod rule;
mod run;
mod sandbox;
mod survey;
mod text;

#[doc(hidden)]
pub use cli::main;
