//! `cargo xtask sdks`: clients on the official SDKs use the lawful servers, and sign in.

pub(super) mod clients;
mod lawful;
mod sign_in;

use std::process::ExitCode;

use anyhow::Result;

use super::{Harness, conclude, flag, page};
use crate::workspace::{cargo, succeed};

const OPEN: &str = "interop/clients/open-servers.tsv";
const SIGNING_IN: &str = "interop/clients/signing-in.tsv";
/// One of each framing, era and way to sign in or be stopped.
const SAMPLE: [&str; 10] = [
    "open/healthy",
    "open/dual-era",
    "open/paginated",
    "open/sse",
    "transport/modern-only",
    "auth/healthy",
    "issuer/openid-only",
    "issuer/registration-refused",
    "metadata/resource-other-host",
    "metadata/resource-other-host --fixed",
];

/// The example asserts what it shows, so its exit code is the verdict.
const RUN_THE_EXAMPLE: &str = "run --locked --manifest-path interop/clients/rust/Cargo.toml \
    --target-dir target --example mock_server";

pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let flag = flag("sdks", arguments, &["--check", "--sample"])?;
    let is_picked = |id: &String| flag != Some("--sample") || SAMPLE.contains(&id.as_str());
    let clients = clients::install()?;
    succeed(cargo().args(RUN_THE_EXAMPLE.split(' ')))?;
    let harness = Harness::build()?;
    let mut problems = Vec::new();
    let open = lawful::prove(&harness, &clients, is_picked, &mut problems)?;
    let signing_in = sign_in::prove(&harness, &clients, is_picked, &mut problems)?;
    if problems.is_empty() {
        for (file, rows) in [(OPEN, open), (SIGNING_IN, signing_in)] {
            problems.extend(match flag {
                Some("--sample") => page::lacks(file, &rows)?,
                _ => page::store(file, "sdks", &rows, flag.is_some())?,
            });
        }
    }
    Ok(conclude(&problems))
}
