//! The one check that every file passes before a command may write to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Kind;
use crate::base::files::{check_writable, true_name};

/// The files that a command has a use for, by their true names, each with what names it.
pub(crate) struct Guard(BTreeMap<PathBuf, &'static str>);

impl Guard {
    /// `-` is standard input, which the shell may have opened on a file.
    pub fn of_inputs<'a>(inputs: impl IntoIterator<Item = (&'static str, &'a Path)>) -> Self {
        let named = inputs.into_iter().filter_map(|(option, path)| {
            let is_standard_input = path == Path::new("-");
            let path = if is_standard_input {
                Path::new("/dev/stdin")
            } else {
                path
            };
            // A baseline that does not exist yet is about to be written.
            Some((true_name(path)?, option))
        });
        Self(named.collect())
    }

    /// Refuses a path that cannot be written, that names an input or another output, or that holds
    /// anything but an earlier output of this kind. After `--json part-*.jsonl` the shell has made
    /// the first input an output, and only its content shows that.
    pub fn admit(&mut self, option: &'static str, path: &Path, kind: Kind) -> Result<()> {
        let Some(name) = check_writable(path).context(option)? else {
            return Ok(());
        };
        self.reserve(option, path, name.clone())?;
        ensure!(
            !name.exists() || kind.may_replace(&name).context(option)?,
            "{option} would replace {}, which holds something else than it writes; \
             put the name of a new file after {option}, or remove that one first",
            path.display()
        );
        Ok(())
    }

    /// For a file that is only added to.
    pub(crate) fn reserve(
        &mut self,
        option: &'static str,
        path: &Path,
        name: PathBuf,
    ) -> Result<()> {
        match self.0.insert(name, option) {
            Some(other) => bail!("{other} and {option} both name {}", path.display()),
            None => Ok(()),
        }
    }
}
