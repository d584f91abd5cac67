//! `cargo xtask examples`: the example probe on the TypeScript SDK keeps the whole contract of
//! release 0.2.0, and skips nothing. It is pinned so that a new finding code needs no work in it.

use std::process::ExitCode;

use anyhow::Result;

use super::{Harness, conclude, flag, text, with_status};
use crate::third_party::npm_install;

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    flag("examples", arguments, &[])?;
    npm_install("examples/typescript")?;
    let probe = ["node", "examples/typescript/probe.ts"].map(String::from);
    let options = [
        "--no-skips",
        "--profile",
        "outside-check",
        "--suite",
        "0.2.0",
    ];
    let results = Harness::build()?.judge("typescript-example", &options, &probe)?;
    let failed = with_status(&results, "failed").map(|scenario| text(&scenario["id"]).to_owned());
    Ok(conclude(&failed.collect::<Vec<_>>()))
}
