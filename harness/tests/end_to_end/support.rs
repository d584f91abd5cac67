//! What every end-to-end trial shares.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use libtest_mimic::{Completion, Trial};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_coldconnect");

/// The example probe, with one change that its first argument names.
pub const VARIANTS: &str = "harness/tests/unruly/variants.py";

/// With this set, a trial fails where the machine lacks what it needs.
const REQUIRE_ALL: &str = "COLDCONNECT_REQUIRE_ALL";

const EXHAUSTIVE: &str = "COLDCONNECT_EXHAUSTIVE";

/// Whether the slow passes run whole, as in `.ci/run`. Otherwise each runs on a fixed sample.
pub fn is_exhaustive() -> bool {
    std::env::var_os(EXHAUSTIVE).is_some()
}

/// The options that cut a pass over a catalogue down to one part in twenty, unless it is exhaustive.
pub fn sample(part: u8) -> Vec<String> {
    Vec::from_iter((!is_exhaustive()).then(|| format!("--shard={part}/20")))
}

/// Something that not every machine has.
#[derive(Clone, Copy)]
pub enum Need {
    /// Every probe that may follow bait or look a name up runs inside it.
    Sandbox,
    Python,
    /// Any other program on `PATH`.
    Program(&'static str),
    /// A file that `.ci/tools` installs, from the repository's root.
    File(&'static str),
    /// Time for a trial that is slow, and has no sample.
    Exhaustive,
}

impl Need {
    pub fn why_unmet(self) -> Option<String> {
        static SANDBOX: LazyLock<Option<String>> = LazyLock::new(|| {
            let ran = coldconnect(["run", "--network", "sandbox", "--only", "open/healthy"]);
            ran.stderr
                .contains("no sandbox")
                .then(|| ran.stderr.trim().to_owned())
        });
        match self {
            Self::Sandbox => SANDBOX.clone(),
            Self::Exhaustive => (!is_exhaustive()).then(|| format!("{EXHAUSTIVE} is not set")),
            Self::File(path) => (!repository().join(path).is_file())
                .then(|| format!("{path} is missing; source .ci/tools")),
            Self::Python => Self::Program("python3").why_unmet(),
            Self::Program(name) => {
                let path = std::env::var_os("PATH").unwrap_or_default();
                let is_there =
                    std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
                (!is_there).then(|| format!("{name} is not on PATH"))
            }
        }
    }
}

/// A trial that asserts by panicking, and is ignored with the reason where a need is unmet.
pub fn trial(
    name: impl Into<String>,
    needs: &[Need],
    body: impl FnOnce() + Send + 'static,
) -> Trial {
    let needs = needs.to_vec();
    Trial::ignorable_test(name, move || {
        match needs.iter().find_map(|it| Some((it, it.why_unmet()?))) {
            Some((Need::Exhaustive, why)) => Ok(Completion::ignored_with(why)),
            Some((_, why)) if std::env::var_os(REQUIRE_ALL).is_some() => {
                Err(format!("{REQUIRE_ALL} is set, and {why}").into())
            }
            Some((_, why)) => Ok(Completion::ignored_with(why)),
            None => {
                body();
                Ok(Completion::Completed)
            }
        }
    })
}

/// `trials![NEEDS => a, b]` makes a trial of each function, named `module::a`.
macro_rules! trials {
    ($($needs:expr => $($function:ident),+);+ $(;)?) => {{
        let module = module_path!().split_once("::").map_or("", |(_, module)| module);
        vec![$($($crate::support::trial(format!("{module}::{}", stringify!($function)), &$needs, $function)),+),+]
    }};
}
pub(crate) use trials;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The files below one of the repository's folders, from its root, without what tools put there.
pub fn files_under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(repository().join(&folder)).unwrap() {
        let name = entry.unwrap().file_name();
        let path = folder.as_ref().join(&name);
        let name = name.to_string_lossy();
        if !repository().join(&path).is_dir() {
            files.push(path);
        } else if !name.starts_with(['.', '_']) && !["node_modules", "target"].contains(&&*name) {
            files.extend(files_under(path));
        }
    }
    files.sort();
    files
}

/// The interpreter itself: a version manager's shim costs more than the probe, on every scenario.
pub fn python() -> &'static str {
    static PYTHON: LazyLock<String> = LazyLock::new(|| {
        let ran = finish(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
        ran.stdout.trim().to_owned()
    });
    &PYTHON
}

/// `command`, ending in one of the programs of `tests/probes`, named as `MODULE.NAME`.
pub fn with_test_program(mut command: Command, name: &str) -> Command {
    command.args(["--", python(), "-S"]);
    command.arg(repository().join("harness/tests/probes/run.py"));
    command.args([name, "{url}"]);
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The binary, in the repository's root and without colour.
pub fn command() -> Command {
    in_the_repository(Command::new(BINARY))
}

fn in_the_repository(mut command: Command) -> Command {
    command
        .current_dir(repository())
        .env("NO_COLOR", "1")
        .env_remove("COLDCONNECT_RUN_COMMAND");
    command
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.stdin(Stdio::null()).output().unwrap();
    Ran {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

pub fn coldconnect(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
    finish(command().args(arguments))
}

/// A run of the suite, and what `--json` wrote: null if nothing.
pub struct Judged {
    pub ran: Ran,
    pub results: Value,
}

/// `coldconnect run`, by default with seed 7 in the sandbox.
pub fn judge(arguments: &[&str]) -> Judged {
    judge_with(command(), arguments)
}

/// The binary, once `script` has run in the shell that becomes it. With `namespaces`, which are
/// options of `unshare`, that shell is root of its own, and changes nothing on the machine.
pub fn command_after(namespaces: &[&str], script: &str) -> Command {
    let mut wrapped = Command::new(if namespaces.is_empty() {
        "sh"
    } else {
        "unshare"
    });
    if !namespaces.is_empty() {
        wrapped.arg("--map-root-user").args(namespaces).arg("sh");
    }
    wrapped.args(["-ec", &format!("{script}\nexec \"$0\" \"$@\""), BINARY]);
    in_the_repository(wrapped)
}

/// As `judge`, where `command` starts the binary.
pub fn judge_with(mut command: Command, arguments: &[&str]) -> Judged {
    let folder = tempfile::tempdir().unwrap();
    let json: PathBuf = folder.path().join("results.json");
    command.arg("run").arg("--json").arg(&json);
    for (option, default) in [("--seed", "7"), ("--network", "sandbox")] {
        if !arguments.contains(&option) {
            command.args([option, default]);
        }
    }
    let ran = finish(command.args(arguments));
    let results =
        std::fs::read(json).map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap());
    Judged { ran, results }
}

impl Judged {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.ran.code,
            Some(code),
            "{}{}",
            self.ran.stdout,
            self.ran.stderr
        );
        self
    }

    pub fn scenarios(&self) -> &[Value] {
        self.results["scenarios"]
            .as_array()
            .map_or(&[], Vec::as_slice)
    }

    /// The ids of the scenarios with this status.
    pub fn with_status(&self, status: &str) -> Vec<&str> {
        let with_it = self
            .scenarios()
            .iter()
            .filter(|scenario| scenario["status"] == status);
        with_it
            .map(|scenario| scenario["id"].as_str().unwrap())
            .collect()
    }

    /// The rules that failed, in any scenario.
    pub fn broken_rules(&self) -> BTreeSet<&str> {
        let failures = self
            .scenarios()
            .iter()
            .flat_map(|scenario| scenario["failures"].as_array().unwrap());
        failures
            .map(|failure| failure["rule"].as_str().unwrap())
            .collect()
    }
}

/// The ids of the scenarios that these options select.
pub fn listed(options: &[impl AsRef<OsStr>]) -> Vec<String> {
    let ran = finish(command().args(["list", "scenarios"]).args(options));
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    let ids = ran.stdout.lines().filter_map(|line| line.split(' ').next());
    ids.map(String::from).collect()
}

/// The reference probe's report on each built-in scenario, by id. Needs the sandbox.
pub fn reference_reports() -> &'static BTreeMap<String, Value> {
    static REPORTS: LazyLock<BTreeMap<String, Value>> =
        LazyLock::new(|| reports_of(&["--profile", "outside-check"]));
    &REPORTS
}

/// The reports of a run in which every scenario passes, by id.
pub fn reports_of(arguments: &[&str]) -> BTreeMap<String, Value> {
    let folder = tempfile::tempdir().unwrap();
    let options = ["--no-skips", "--artifacts", folder.path().to_str().unwrap()];
    let judged = judge(&[&options, arguments].concat()).exits(0);
    let report = |id: &str| {
        let bytes = std::fs::read(folder.path().join(id).join("report.json")).unwrap();
        (id.to_owned(), serde_json::from_slice(&bytes).unwrap())
    };
    judged
        .with_status("passed")
        .into_iter()
        .map(report)
        .collect()
}
