//! A conformance suite for MCP probes: fake servers that reproduce what goes wrong at a public
//! server's front door, and a judge that holds any probe to the rules from the wire.
//!
//! Most users want the `coldconnect` command. [`Suite`] runs the same from `cargo test`.

mod action;
mod agent;
mod audit;
mod base;
mod checkup;
mod cli;
mod compare;
mod conformance;
mod crawl;
mod evidence;
mod guide;
mod judge;
mod lab;
mod models;
mod output;
mod population;
mod probe;
mod rehearse;
mod reproduce;
mod run;
mod serve;
mod summary;
mod survey;

#[doc(hidden)]
pub use cli::main;
pub use cli::suite::Suite;
