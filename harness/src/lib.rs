//! A conformance suite for MCP probes: fake servers that reproduce what goes wrong at a public
//! server's front door, and a judge that holds any probe to the rules from the wire.
//!
//! Most users want the `coldconnect` command. [`Suite`] runs the same from `cargo test`.

mod audit;
mod baseline;
mod builtin;
mod cli;
mod guide;
mod judge;
mod lab;
mod network;
mod output;
mod process;
mod profile;
mod rehearsal;
mod reproduce;
mod results;
mod rule;
mod run;
mod sandbox;
mod serving;
mod suite;
mod survey;
mod text;

#[doc(hidden)]
pub use cli::main;
pub use suite::Suite;
