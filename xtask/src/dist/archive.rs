//! The archives, named as `cargo binstall` and the Action expect them, each with its checksum.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::folder::Staged;
use super::platform::Platform;
use crate::workspace::{VERSION, succeed};

/// Each shell, and the name under which it looks for a script.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "coldconnect.bash"),
    ("elvish", "coldconnect.elv"),
    ("fish", "coldconnect.fish"),
    ("powershell", "_coldconnect.ps1"),
    ("zsh", "_coldconnect"),
];

/// `runnable` is a build for this machine, which writes the completions and the man pages.
pub fn write(platform: Platform, binary: &Path, runnable: &Path, out: &Path) -> Result<()> {
    let name = format!("coldconnect-{}-v{VERSION}", platform.triple);
    let staged = Staged::new(&name, binary)?;
    let (completions, man) = (staged.path("completions"), staged.path("man"));
    fs::create_dir(&completions)?;
    for (shell, file) in COMPLETIONS {
        let script = File::create(completions.join(file))?;
        succeed(
            Command::new(runnable)
                .args(["completions", shell])
                .stdout(script),
        )?;
    }
    fs::create_dir(&man)?;
    succeed(Command::new(runnable).arg("man").arg(man))?;

    let file = name
        + if platform.is_windows() {
            ".zip"
        } else {
            ".tar.gz"
        };
    match platform.is_windows() {
        true => staged.zip(&out.join(&file))?,
        false => staged.tar(&out.join(&file))?,
    }
    let sum = format!("{:x}", Sha256::digest(fs::read(out.join(&file))?));
    Ok(fs::write(
        out.join(format!("{file}.sha256")),
        format!("{sum}  {file}\n"),
    )?)
}
