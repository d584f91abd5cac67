//! What a check is asked to do.

use std::path::PathBuf;

use coldconnect_golden::Severity;
use coldconnect_probe::check::Options;

use super::Stores;
use crate::base::glob::Pattern;

pub(crate) struct Settings {
    pub options: Options,
    /// A saved list of tools, to check in place of a server.
    pub tools: Option<PathBuf>,
    /// Where the server's command or URL was read from.
    pub host_file: Option<PathBuf>,
    /// Where `options.arguments` were read from.
    pub arguments_file: Option<PathBuf>,
    pub task_files: super::TaskFiles,
    /// Each glob of tools after its option, as it was written and as a pattern.
    pub globs: Vec<(&'static str, (String, Pattern))>,
    pub gate: Gate,
    pub outputs: Outputs,
    /// The command that makes this check again.
    pub repeat: String,
}

pub(crate) struct Gate {
    pub fail_on: Option<Severity>,
    pub baseline: Option<PathBuf>,
    pub update_baseline: bool,
    pub stores: Stores,
    /// The report of the check to compare with.
    pub earlier: Option<PathBuf>,
    pub allows_breaking: bool,
    /// Whether a task of the owner's file that did not run fails the gate.
    pub forbids_skips: bool,
}

pub(crate) struct Outputs {
    /// Whether text is printed, and not JSON.
    pub is_text: bool,
    /// Whether the text goes beyond the first screen.
    pub is_verbose: bool,
    pub json: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub markdown: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub prompt: Option<PathBuf>,
    pub sarif: Option<PathBuf>,
    /// The file or the folder in which SARIF's locations lie.
    pub source: Option<PathBuf>,
}
