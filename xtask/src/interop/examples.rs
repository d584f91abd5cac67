//! `cargo xtask examples`: the example probe on the TypeScript SDK passes the whole catalogue,
//! and skips nothing.

use std::process::ExitCode;

use anyhow::Result;

use super::{Harness, conclude, flag, text, with_status};
use crate::third_party::npm_install;

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    flag("examples", arguments, &[])?;
    npm_install("examples/typescript")?;
    let probe = ["node", "examples/typescript/probe.ts"].map(String::from);
    let results = Harness::build()?.judge("typescript-example", &["--no-skips"], &probe)?;
    let failed = with_status(&results, "failed").map(|scenario| text(&scenario["id"]).to_owned());
    Ok(conclude(&failed.collect::<Vec<_>>()))
}
