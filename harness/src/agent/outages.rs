//! The visits that a provider spoiled, which are not its model's fault. Each agent is a process of
//! its own, so it tells the judge through a file.

use std::fs::{self, OpenOptions};
use std::io::Write;

use anyhow::{Result, bail};
use coldconnect_probe::assistant::Failure;
use tempfile::NamedTempFile;

use crate::base::environment::setting;
use crate::base::text::counted;
use crate::lab::Variable;

const VARIABLE: &str = "COLDCONNECT_OUTAGES";

pub(crate) struct Outages(NamedTempFile);

impl Outages {
    pub fn new() -> Result<Self> {
        Ok(Self(NamedTempFile::new()?))
    }

    pub fn variable(&self) -> Variable {
        Variable {
            name: VARIABLE.into(),
            value: self.0.path().display().to_string(),
        }
    }

    /// Fails if there was one.
    pub fn check(&self) -> Result<()> {
        let noted = fs::read_to_string(self.0.path())?;
        if let Some(first) = noted.lines().next() {
            bail!(
                "the rates are not the model's own, because its provider spoiled {}: {first}",
                counted(noted.lines().count(), "visit")
            );
        }
        Ok(())
    }
}

pub(super) fn note(failure: &Failure) -> Result<()> {
    if let Some(path) = setting(VARIABLE) {
        let mut file = OpenOptions::new().append(true).open(path)?;
        file.write_all(format!("{failure}\n").as_bytes())?;
    }
    Ok(())
}
