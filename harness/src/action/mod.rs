//! `coldconnect split`, for the Action: a shell cannot read quotes without also running what is between them.

use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::base::console::print_plain;

/// Reads a command line from standard input, and prints its words, each with a NUL after it.
pub(crate) fn split() -> Result<ExitCode> {
    let line = std::io::read_to_string(std::io::stdin()).context("cannot read standard input")?;
    let words = shlex::split(&line.replace("\r\n", "\n")).context("a quote is not closed")?;
    print_plain(&String::from_iter(
        words.iter().flat_map(|word| [word, "\0"]),
    ))?;
    Ok(ExitCode::SUCCESS)
}
