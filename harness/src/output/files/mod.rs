//! The files that a command is asked for: checked before it starts, and written when it ends.

mod guard;
mod job_summary;
mod kind;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) use self::guard::Guard;
pub(crate) use self::kind::{Kind, starts_as_a_crawl};
use crate::base::files::{is_standard_output, write_atomically};

/// How a file is made from a command's result.
pub(crate) enum Render<T> {
    Whole(Kind, fn(&T) -> Result<String>),
    /// Markdown, for a file that already holds so many bytes: GitHub's job summary is added to.
    Summary(fn(&T, usize) -> String),
}

/// Each file with the option that names it.
pub(crate) struct OutputFiles<'a, T>(Vec<(&'static str, &'a Path, Render<T>)>);

impl<'a, T> OutputFiles<'a, T> {
    pub fn new(
        options: impl IntoIterator<Item = (&'static str, &'a Option<PathBuf>, Render<T>)>,
    ) -> Self {
        let named = (options.into_iter())
            .filter_map(|(option, path, render)| Some((option, path.as_deref()?, render)));
        Self(named.collect())
    }

    /// Passes each of them through the [`Guard`].
    pub fn check(&self, inputs: &[(&'static str, Option<&Path>)]) -> Result<()> {
        let inputs = (inputs.iter()).filter_map(|(option, path)| Some((*option, (*path)?)));
        let mut guard = Guard::of_inputs(inputs);
        for (option, path, render) in &self.0 {
            match render {
                Render::Summary(_) if job_summary::is_at(path) => {
                    guard.reserve(option, path, job_summary::check(path).context(*option)?)
                }
                Render::Summary(_) => guard.admit(option, path, Kind::Markdown),
                Render::Whole(kind, _) => guard.admit(option, path, *kind),
            }?;
        }
        Ok(())
    }

    /// Whether one of them goes to standard output, which then has no room for anything else.
    pub fn take_standard_output(&self) -> bool {
        self.0.iter().any(|(_, path, _)| is_standard_output(path))
    }

    /// Tries every file, and gives the first error.
    pub fn write(&self, result: &T) -> Result<()> {
        let write = |(_, path, render): &(_, &Path, Render<T>)| match render {
            Render::Summary(render) if job_summary::is_at(path) => {
                job_summary::append(path, |taken| render(result, taken))
            }
            Render::Summary(render) => write_atomically(path, render(result, 0)),
            Render::Whole(_, render) => write_atomically(path, render(result)?),
        };
        let written: Vec<_> = self.0.iter().map(write).collect();
        written.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_input_is_kept_from_the_outputs_and_gets_no_folder() {
        let folder = tempfile::tempdir().unwrap();
        let output = Some(folder.path().join("out.json"));
        let render = Render::<()>::Whole(Kind::RunJson, |_| Ok(String::new()));
        let files = OutputFiles::new([("--json", &output, render)]);
        assert!(files.check(&[("--baseline", output.as_deref())]).is_err());
        let mistyped = folder.path().join("mistyped/tools.json");
        files.check(&[("--tools", Some(&mistyped))]).unwrap();
        assert!(!folder.path().join("mistyped").exists());
    }
}
