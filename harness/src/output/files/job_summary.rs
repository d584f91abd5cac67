//! GitHub's job summary, which holds whatever the step has written before the run.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::console::{note, print_aside};
use crate::base::files::cannot_write;

/// Earlier text may lack its last line end, and a heading must start a block of its own.
const GAP: &str = "\n\n";

/// A file that does not exist yet has nothing to lose, and a device is never replaced.
pub(super) fn is_at(path: &Path) -> bool {
    let summary = std::env::var_os("GITHUB_STEP_SUMMARY").map(PathBuf::from);
    let true_name = |path: &Path| path.canonicalize().ok();
    path.is_file() && summary.is_some_and(|summary| true_name(&summary) == true_name(path))
}

fn open(path: &Path) -> std::io::Result<File> {
    OpenOptions::new().append(true).open(path)
}

/// Fails now where [`append`] would fail later. Gives the file's one true name.
pub(super) fn check(path: &Path) -> Result<PathBuf> {
    let name = open(path).and_then(|_| path.canonicalize());
    name.with_context(|| cannot_write(path))
}

/// `render` is told how many bytes the file holds, and gives nothing if there is no room.
pub(super) fn append(path: &Path, render: impl Fn(usize) -> String) -> Result<()> {
    let write = || {
        let mut file = open(path)?;
        let taken = usize::try_from(file.metadata()?.len())?;
        let gap = if taken == 0 { "" } else { GAP };
        match render(taken + gap.len()) {
            text if text.is_empty() => print_aside(&note(
                "The job summary is at GitHub's limit of 1 MiB, so nothing was added to it.",
            )),
            text => Ok(file.write_all([gap, &text].concat().as_bytes())?),
        }
    };
    write().with_context(|| cannot_write(path))
}
