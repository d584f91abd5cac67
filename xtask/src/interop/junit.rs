//! Holds JUnit files to the schema of Jenkins' xUnit plugin.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::third_party::{pip_install, python_source};
use crate::workspace::succeed;

/// Validates each `.xml` file in `folder`.
pub(super) fn validate(folder: &Path) -> Result<()> {
    let programs = pip_install("interop/junit/requirements.txt")?;
    let source = python_source(&programs, "interop/junit/schema.txt")?;
    let mut validator = Command::new(programs.join("xmlschema-validate"));
    validator
        .args(["-v", "--schema"])
        .arg(source.join("testing/example_scripts/junit-10.xsd"));
    let mut files = Vec::from_iter(fs::read_dir(folder)?.flatten().map(|it| it.path()));
    files.retain(|file| file.extension().is_some_and(|it| it == "xml"));
    ensure!(!files.is_empty(), "no JUnit file was made");
    succeed(validator.args(files))
}
