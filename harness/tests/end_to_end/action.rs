//! The GitHub Action's steps, run as a runner would.

use std::process::Command;

use libtest_mimic::Trial;

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::Program;
use crate::support::{BINARY, Ran, repository, trials};

pub fn trials() -> Vec<Trial> {
    trials![[Program("bash")] => it_judges_a_probe, it_makes_a_check_with_a_gate, it_checks_a_command, it_takes_one_subject, its_inputs_are_split_as_by_a_shell_and_never_run, its_build_ignores_the_callers_toolchain;
        [Program("bash"), Program("curl"), Program("sha256sum")] => it_takes_a_release_only_of_its_own_source, it_runs_no_download_with_a_wrong_checksum]
}

fn script_of(step: &str) -> String {
    let action = std::fs::read_to_string(repository().join("action.yml")).unwrap();
    let mut steps = action.split("- name: ");
    let step = steps.find(|it| it.starts_with(step)).unwrap();
    step.split_once("run: |\n").unwrap().1.to_owned()
}

/// What the step left behind.
pub struct Step {
    folder: Folder,
    ran: Ran,
}

impl Step {
    #[track_caller]
    pub fn run(inputs: &[(&str, &str)], code: i32) -> Self {
        let folder = Folder::new();
        let link = r#"mkdir -p coldconnect/bin; ln -s "$0" coldconnect/bin/coldconnect"#;
        let script = format!("{link}\n{}", script_of("Run coldconnect"));
        let variable = |(name, value): &(&str, &str)| {
            (
                format!("COLDCONNECT_{}", name.to_uppercase()),
                value.to_string(),
            )
        };
        let mut step = Command::new("bash");
        step.args(["-eo", "pipefail", "-c", &script, BINARY])
            .current_dir(folder.path(""))
            .env("RUNNER_TEMP", folder.path(""))
            .env("GITHUB_OUTPUT", folder.path("output"))
            .env("GITHUB_STEP_SUMMARY", folder.path("summary"))
            .envs(inputs.iter().map(variable));
        let ran = exits(&mut step, code);
        Self { folder, ran }
    }

    pub fn summary(&self) -> String {
        self.folder.read("summary")
    }

    fn result(&self, name: &str) -> String {
        let output = self.folder.read("output");
        let results = output
            .lines()
            .find_map(|it| it.strip_prefix("results="))
            .unwrap();
        self.folder.read(&format!("{results}/{name}"))
    }
}

fn it_judges_a_probe() {
    let probe = format!("'{BINARY}' probe --user-agent 'a $(b) c' {{url}}");
    let run = |options, code| Step::run(&[("probe", &probe), ("options", options)], code);
    let step = run("--only 'metadata/no-*'", 0);
    assert_has(&step.summary(), "1 passed");
    assert_has(&step.result("results.json"), "'a $(b) c'");
    let step = run("--only open/healthy --max-requests 1", 1);
    assert_has(&step.summary(), "budget.requests");
}

fn it_makes_a_check_with_a_gate() {
    let tools = repository().join("harness/tests/samples/check-tools-v1.json");
    let check = format!("--tools {tools:?}");
    let step = Step::run(&[("check", &check), ("options", "--fail-on low")], 1);
    assert_has(&step.ran.stdout, "The gate --fail-on low fails");
    let files = [
        "results.json",
        "junit.xml",
        "results.html",
        "prompt.md",
        "results.sarif",
    ];
    for text in files
        .map(|name| step.result(name))
        .iter()
        .chain([&step.summary()])
    {
        assert_has(text, "list_orders");
    }
    let nobody = format!("http://127.0.0.1:{}/mcp", crate::background::free_port());
    let step = Step::run(&[("check", &nobody)], 1);
    assert_has(
        &step.summary(),
        "--fail-on high fails: the check did not get in",
    );
}

/// The command's own `--format` is not the check's.
fn it_checks_a_command() {
    let check = "--fail-on low -- sh -c 'echo \"Error: got $*\" >&2' server --format json";
    let step = Step::run(&[("check", check), ("options", "--timeout-ms 5000")], 1);
    assert_has(&step.ran.stdout, "The gate --fail-on low fails");
    assert_has(
        &step.result("results.json"),
        r#""Error: got --format json""#,
    );
    assert_has(&step.folder.read("output"), "\nsarif=");
}

fn it_takes_one_subject() {
    for inputs in [&[("probe", "a"), ("check", "b")][..], &[("probe", " ")]] {
        assert_has(&Step::run(inputs, 2).ran.stdout, "Give exactly one");
    }
}

fn its_inputs_are_split_as_by_a_shell_and_never_run() {
    let quoted = "\"a \\\"b\\\" \\$c \\d\" e\\ f 'g\nh' '' i\\\nj 'k'\\''l' # it's a comment";
    let folder = Folder::new();
    let print = format!(
        r#"sh -c 'printf "<%s>" "$@" > "$0"' {:?}"#,
        folder.path("words")
    );
    exits(
        Command::new("bash").args(["-c", &format!("{print} {quoted}")]),
        0,
    );
    let by_a_shell = folder.read("words");

    let probe = format!("{print} {quoted}\n$(echo m) `n` * ; {{url}}");
    let options = "--network proxy\r\n--only open/healthy";
    Step::run(&[("probe", &probe), ("options", options)], 2);
    assert_has(
        &folder.read("words"),
        &format!("{by_a_shell}<$(echo><m)><`n`><*><;><https:"),
    );

    let step = Step::run(&[("probe", "a 'b")], 2);
    assert_has(
        &step.ran.stdout,
        "The input probe is not quoted as for a shell",
    );
}

/// A function stands in for rustup, which would download a toolchain.
fn its_build_ignores_the_callers_toolchain() {
    let (workspace, temporary) = (Folder::new(), Folder::new());
    let script = format!(
        "rustup() {{ echo \"$@\" >> calls; }}\n{}",
        script_of("Build coldconnect")
    );
    let mut step = Command::new("bash");
    step.args(["-eo", "pipefail", "-c", &script])
        .current_dir(workspace.path(""))
        .env("GITHUB_ACTION_PATH", repository())
        .env("RUNNER_TEMP", temporary.path(""));
    exits(&mut step, 0);
    let build = concat!("run ", env!("CARGO_PKG_RUST_VERSION"), " cargo install");
    assert_has(&temporary.read("calls"), build);
}

/// A folder stands in for the releases of the Action's repository.
struct Release(Folder);

impl Release {
    /// `change` is a script, which runs among the release's files.
    fn changed_by(change: &str) -> Self {
        let folder = Folder::new();
        let script = format!(
            r#"mkdir v{version} && cd v{version}
            name=coldconnect-$(uname -m)-unknown-linux-musl-v{version}
            mkdir $name && echo released > $name/coldconnect && tar -czf $name.tar.gz $name
            sha256sum $name.tar.gz | tee ../sum > $name.tar.gz.sha256
            "$0/packaging/source-digest" > source.sha256
            {change}"#,
            version = env!("CARGO_PKG_VERSION")
        );
        let mut bash = Command::new("bash");
        bash.args(["-ec", &script]).arg(repository());
        exits(bash.current_dir(folder.path("")), 0);
        Self(folder)
    }

    /// Runs the step, and says whether it installed the binary.
    #[track_caller]
    fn is_taken(&self, pinned: &str, code: i32) -> bool {
        let runner = Folder::new();
        let mut step = Command::new("bash");
        step.args(["-eo", "pipefail", "-c", &script_of("Download coldconnect")])
            .env("RELEASES", format!("file://{}", self.0.path("").display()))
            .env("PINNED_SHA256", pinned)
            .env("GITHUB_ACTION_PATH", repository())
            .env("GITHUB_OUTPUT", runner.path("output"))
            .env("RUNNER_TEMP", runner.path(""));
        exits(&mut step, code);
        assert_has(&runner.read("output"), "key=coldconnect-");
        let is_installed = runner.path("coldconnect/bin/coldconnect").exists();
        assert_eq!(is_installed, runner.read("output").contains("found=true"));
        is_installed
    }
}

fn it_takes_a_release_only_of_its_own_source() {
    assert!(Release::changed_by("").is_taken("", 0));
    for change in [
        "echo 0 > source.sha256",
        "rm *.tar.gz",
        "rm *.gz.sha256",
        "rm -r *",
    ] {
        assert!(!Release::changed_by(change).is_taken("", 0), "{change}");
    }
}

fn it_runs_no_download_with_a_wrong_checksum() {
    assert!(!Release::changed_by("echo >> $name.tar.gz").is_taken("", 2));
    let pinned = |change: &str, code| {
        let release = Release::changed_by(change);
        release.is_taken(&release.0.read("sum")[..64].to_uppercase(), code)
    };
    assert!(pinned("", 0));
    let replaced = "echo >> $name.tar.gz; sha256sum $name.tar.gz > $name.tar.gz.sha256";
    assert!(!pinned(replaced, 2));
    assert!(!pinned("rm -r *", 2));
}
