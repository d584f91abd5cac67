//! Finds a program once, so that a typing mistake is one error and not one for each scenario.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Result, anyhow, bail, ensure};

/// Where `execvp` looks when there is no `PATH`.
pub(crate) const DEFAULT_PATH: &str = "/bin:/usr/bin";

/// Looks `name` up as `execvp` does. Symbolic links are kept: a Python virtual environment is
/// recognised by the path that its interpreter was started under.
pub(crate) fn resolve_program(name: &OsStr) -> Result<PathBuf> {
    let search_path = env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    resolve_in(Path::new(name), &search_path)
}

pub(crate) fn resolve_in(name: &Path, search_path: &OsStr) -> Result<PathBuf> {
    ensure!(!name.as_os_str().is_empty(), "the program's name is empty");
    if name.to_string_lossy().contains(std::path::is_separator) {
        return first_executable(spellings(name))
            .unwrap_or_else(|| Err(anyhow!("`{}` does not exist", name.display())));
    }
    let candidates = env::split_paths(search_path).flat_map(|directory| {
        // An empty entry means the working directory.
        let is_empty = directory.as_os_str().is_empty();
        spellings(&if is_empty { ".".into() } else { directory }.join(name))
    });
    first_executable(candidates.filter(|path| path.exists())).unwrap_or_else(|| {
        let shown = name.display();
        if name.is_file() {
            bail!("`{shown}` is not on the PATH; for the file in this directory, write ./{shown}");
        }
        bail!("`{shown}` is not on the PATH")
    })
}

/// The first that can be run, or else what is wrong with the first that exists.
fn first_executable(candidates: impl IntoIterator<Item = PathBuf>) -> Option<Result<PathBuf>> {
    let mut first_problem = None;
    for path in candidates {
        let problem = match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => format!("cannot be read: {error}"),
            Ok(metadata) if metadata.is_dir() => "is a directory, not a program".into(),
            Ok(metadata) if metadata.is_file() && may_execute(&path) => return Some(Ok(path)),
            Ok(_) => "is not executable; run `chmod +x` on it, or name its interpreter".into(),
        };
        first_problem.get_or_insert_with(|| anyhow!("`{}` {problem}", path.display()));
    }
    first_problem.map(Err)
}

/// The files that a path can mean: on Windows, `node` is `node.exe` and `npx` is `npx.cmd`.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let extensions: &[&str] = if cfg!(windows) {
        &["exe", "com", "cmd", "bat"]
    } else {
        &[]
    };
    let extended = extensions.iter().map(|ext| path.with_added_extension(ext));
    extended.chain([path.to_owned()]).collect()
}

#[cfg(unix)]
pub(in crate::lab) fn may_execute(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

#[cfg(not(unix))]
pub(in crate::lab) fn may_execute(_: &Path) -> bool {
    true
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use tempfile::{TempDir, tempdir};

    use super::*;

    fn directory_with_probe(mode: u32) -> TempDir {
        let directory = tempdir().unwrap();
        let probe = directory.path().join("probe");
        fs::write(&probe, "").unwrap();
        fs::set_permissions(&probe, fs::Permissions::from_mode(mode)).unwrap();
        directory
    }

    #[test]
    fn the_search_passes_over_a_file_that_cannot_be_run() {
        let (first, second) = (directory_with_probe(0o644), directory_with_probe(0o755));
        let search_path = env::join_paths([first.path(), second.path()]).unwrap();
        let found = resolve_in(Path::new("probe"), &search_path).unwrap();
        assert_eq!(found, second.path().join("probe"));
    }

    #[test]
    fn a_symbolic_link_is_not_followed() {
        let directory = directory_with_probe(0o755);
        let link = directory.path().join("link");
        symlink("probe", &link).unwrap();
        assert_eq!(resolve_program(link.as_os_str()).unwrap(), link);
    }

    #[test]
    fn each_mistake_is_named() {
        let directory = directory_with_probe(0o644);
        let root = directory.path();
        for (name, expected) in [
            (PathBuf::new(), "is empty"),
            ("absent".into(), "`absent` is not on the PATH"),
            ("probe".into(), "is not executable"),
            (root.join("absent"), "does not exist"),
            (root.join("probe"), "is not executable"),
            (root.to_owned(), "is a directory"),
        ] {
            let error = resolve_in(&name, root.as_os_str()).unwrap_err();
            assert!(error.to_string().contains(expected), "{name:?}: {error}");
        }
    }
}
