//! The npm packages: a launcher, and one that holds the binary of each platform.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::folder::Staged;
use super::platform::{Platform, RELEASED};
use crate::workspace::{VERSION, root};

const LAUNCHER: &str = "coldconnect.js";
/// Empty until the release workflow fills it in.
const REPOSITORY: &str = env!("CARGO_PKG_REPOSITORY");

pub fn launcher(out: &Path) -> Result<()> {
    let binaries = RELEASED.map(|it| (it.npm_name(), json!(VERSION)));
    let fields = json!({
        "description": "A conformance suite for programs that connect to MCP servers, and a tester for the servers",
        "keywords": ["mcp", "conformance", "oauth", "testing"],
        "type": "module",
        "bin": { "coldconnect": LAUNCHER },
        "engines": { "node": ">=18" },
        // npm installs only the one whose `os` and `cpu` fit, so no install script is needed.
        "optionalDependencies": Value::from_iter(binaries),
    });
    pack(
        "coldconnect",
        fields,
        &root().join("packaging/npm").join(LAUNCHER),
        out,
    )
}

pub fn for_platform(platform: Platform, binary: &Path, out: &Path) -> Result<()> {
    let mut fields = json!({
        "description": format!("The coldconnect binary for {}", platform.triple),
        "os": [platform.os],
        "cpu": [platform.cpu],
        // Yarn would otherwise leave it inside a zip file, where it cannot be started.
        "preferUnplugged": true,
    });
    if platform.triple.ends_with("-linux-gnu") {
        fields["libc"] = json!(["glibc"]);
    }
    pack(&platform.npm_name(), fields, binary, out)
}

fn pack(name: &str, mut manifest: Value, program: &Path, out: &Path) -> Result<()> {
    manifest["name"] = json!(name);
    manifest["version"] = json!(VERSION);
    manifest["license"] = json!(env!("CARGO_PKG_LICENSE"));
    if !REPOSITORY.is_empty() {
        manifest["repository"] = json!({ "type": "git", "url": format!("git+{REPOSITORY}.git") });
    }
    let staged = Staged::new("package", program)?;
    fs::write(staged.path("package.json"), format!("{manifest:#}\n"))?;
    // As `npm pack` names it.
    let stem = name.trim_start_matches('@').replace('/', "-");
    staged.tar(&out.join(format!("{stem}-{VERSION}.tgz")))
}
