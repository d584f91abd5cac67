//! What a run prints and writes.

use std::process::Command;

use libtest_mimic::Trial;

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{Program, Python, Sandbox};
use crate::support::{BINARY, python, repository, trials};

const EVERY_OUTPUT: &str = "--json out/r.json --junit out/r.xml --markdown out/r.md --html out/r.html --artifacts out/kept";

pub fn trials() -> Vec<Trial> {
    trials![
        [] => a_comparison_tells_commands_apart_and_sends_reports_elsewhere, a_failure_marks_the_offending_requests,
            a_failure_shows_expected_beside_actual,
            an_unwritable_output_is_refused_before_the_run,
            each_output_replaces_its_own_earlier_file,
            artifacts_replace_those_of_an_earlier_run;
        [Program("sh")] => an_output_can_have_standard_output_to_itself;
        [Python] => no_output_holds_a_credential_or_an_escape, a_terminal_gets_a_bar_and_ci_gets_lines;
        [Python, Sandbox, Program("unshare"), Program("chromium")] => markup_from_a_probe_stays_text_in_a_browser;
    ]
}

/// The text from the first failure on, with every time the same.
fn failure_text(stdout: &str) -> String {
    let steady = |line: &str| match (line.split_once(" ms  "), line.split_once(" skipped in ")) {
        (Some((start, rest)), _) => format!("{}{:>7} ms  {rest}\n", &start[..start.len() - 7], "N"),
        (_, Some((tally, _))) => format!("{tally} skipped in N s, seed 7\n"),
        _ => format!("{line}\n"),
    };
    stdout[stdout.find("FAILED").unwrap()..]
        .lines()
        .map(steady)
        .collect()
}

fn a_failure_marks_the_offending_requests() {
    let ran = Folder::new().run("--only open/healthy --max-requests 3 --max-tool-calls 0", 1);
    insta::assert_snapshot!("offending_requests", failure_text(&ran.stdout));
}

fn a_failure_shows_expected_beside_actual() {
    let folder = Folder::new();
    folder.write(
        "mine/wrong.toml",
        "title = 'The golden file is wrong'\nwhy = 'No honest probe can match it.'\n",
    );
    folder.write(
        "mine/wrong.json",
        r#"{"outcome": "blocked", "findings": [{"code": "bot-block"}]}"#,
    );
    let ran = folder.run("--scenarios mine --only wrong", 1);
    insta::assert_snapshot!("expected_beside_actual", failure_text(&ran.stdout));
}

fn an_unwritable_output_is_refused_before_the_run() {
    let folder = Folder::new();
    folder.write("file", "kept");
    for option in [
        "--json",
        "--junit",
        "--markdown",
        "--html",
        "--artifacts",
        "--update-baseline --baseline",
    ] {
        let ran = folder.run(&format!("{option} file/below"), 2);
        assert_has(&ran.stderr, "cannot write");
        assert_has(&ran.stderr, "file/below");
        assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1));
    }
    let ran = folder.run("--json new --html ./new", 2);
    assert_has(&ran.stderr, "--json and --html both name ./new");
    assert_has(
        &folder.run("--json file", 2).stderr,
        "--json would replace file",
    );
    assert_eq!(folder.read("file"), "kept");
}

fn each_output_replaces_its_own_earlier_file() {
    let folder = Folder::new();
    folder.write(
        "tools.json",
        r#"{"tools": [{"name": "a", "inputSchema": {"type": "object"}}]}"#,
    );
    folder.write("report", r#"{"schema_version": 1, "outcome": "open"}"#);
    folder.write("blank", "");
    folder.write(
        "one.toml",
        "schema_version = 1\ntitle = 'One'\nfigure = []\n[[group]]\ncount = 1\nplanted = []\nscenario = 'open/healthy'",
    );
    for line in [
        &format!("run --network proxy --only open/healthy {EVERY_OUTPUT}"),
        "compare out/r.json --html blank",
        "check --tools tools.json --json c1 --junit c2 --markdown c3 --html c4 --prompt c5",
        "summary report --json s1 --csv s2 --html s3",
        "survey --network proxy --population one.toml --json v1 --html v2",
    ] {
        folder.coldconnect(line, 0);
        folder.coldconnect(line, 0);
    }
}

fn artifacts_replace_those_of_an_earlier_run() {
    let folder = Folder::new();
    let stale = [
        "kept/open/healthy/report.txt",
        "kept/down/no-such-host/wire.json",
    ];
    let others = ["kept/open/healthy/notes.txt", "kept/auth/healthy/wire.json"];
    [stale, others]
        .concat()
        .iter()
        .for_each(|name| folder.write(name, "old"));
    folder.run(
        "--only open/healthy --only down/no-such-host --artifacts kept",
        0,
    );

    assert!(!stale.iter().any(|name| folder.path(name).exists()));
    assert!(others.iter().all(|name| folder.read(name) == "old"));
    assert_eq!(folder.read("kept/open/healthy/stderr.txt"), "");
    let report = folder.json("kept/open/healthy/report.json");
    let wire = folder.json("kept/open/healthy/wire.json");
    assert_eq!(wire["schema_version"], 1);
    assert_eq!(
        wire["record"]["request_count"],
        report["requests"].as_array().unwrap().len()
    );
    let first = &wire["record"]["exchanges"][0];
    assert_has(first["body"].as_str().unwrap(), "initialize");
    assert_eq!(first["reply"]["status"], 200);
}

fn an_output_can_have_standard_output_to_itself() {
    let folder = Folder::new();
    let script = r#"exec "$0" run --network proxy --only open/healthy --json /dev/stdout > "$1""#;
    let ran = exits(
        Command::new("sh")
            .args(["-c", script, BINARY])
            .arg(folder.path("r.json")),
        0,
    );
    assert_eq!(folder.json("r.json")["scenarios"][0]["status"], "passed");
    assert_has(&ran.stderr, "1 passed");
}

/// Judges a probe that plants markup and a credential, and gives what was printed.
fn judge_markup(folder: &Folder) -> String {
    let probe = repository().join("harness/tests/samples/markup_probe.py");
    let run = format!(
        "run --seed 7 --network proxy --only tools/markup-in-text {EVERY_OUTPUT} --baseline out/b.toml --"
    );
    folder.write("out/b.toml", "schema_version = 1");
    exits(folder.command(&run).arg(python()).arg(probe), 1).stdout
}

fn no_output_holds_a_credential_or_an_escape() {
    let folder = Folder::new();
    let mut shown = vec![judge_markup(&folder)];
    shown.extend(["json", "xml", "md", "html"].map(|kind| folder.read(&format!("out/r.{kind}"))));
    assert!(!shown.concat().contains(['\u{1b}', '\u{7}']));
    roxmltree::Document::parse(&folder.read("out/r.xml")).unwrap();

    let kept = |name| format!("out/kept/tools/markup-in-text/{name}");
    assert_eq!(folder.json(&kept("report.json"))["client"], "[redacted]");
    shown.extend(["wire.json", "report.json", "stderr.txt"].map(|name| folder.read(&kept(name))));
    for text in shown {
        assert_has(&text, "id=planted");
        assert_has(&text, "[redacted]");
        assert!(!text.contains("live-0123456789"), "{text}");
    }
}

/// The document as the browser built it, with no network around it.
fn parsed_by_chromium(folder: &Folder, page: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new("unshare");
    // It is root in that namespace, where it refuses to start with its own sandbox.
    chromium
        .args([
            "-rn",
            "chromium",
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-quic",
        ])
        .args(["--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--dump-dom"])
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("file://{}", folder.path(page).display()));
    exits(&mut chromium, 0).stdout
}

fn markup_from_a_probe_stays_text_in_a_browser() {
    let folder = Folder::new();
    judge_markup(&folder);
    let document = parsed_by_chromium(&folder, "out/r.html");
    assert_has(
        &document,
        "&lt;/pre&gt;&lt;/td&gt;&lt;img id=planted src=x&gt;&lt;script&gt;",
    );
    assert!(!document.contains("<img") && !document.contains("<script"));

    // Without the escaping the elements do appear, and the page's policy still stops the script.
    let unescaped = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&#x2f;", "/"),
        ("&#x27;", "'"),
    ]
    .iter()
    .fold(folder.read("out/r.html"), |page, (entity, mark)| {
        page.replace(entity, mark)
    });
    folder.write("unescaped.html", &unescaped);
    let document = parsed_by_chromium(&folder, "unescaped.html");
    assert_has(&document, "<img id=\"planted\"");
    assert_has(&document, "<script>document.title='run'</script>");
    assert_has(&document, "<title>0 passed, 1 failed");
}

fn a_terminal_gets_a_bar_and_ci_gets_lines() {
    let at_a_terminal = |variables: &[(&str, &str)]| {
        let mut command = Command::new(python());
        command
            .args([
                "-c",
                "import pty, sys; pty.spawn(sys.argv[1:])",
                BINARY,
                "run",
            ])
            .args([
                "--network",
                "proxy",
                "--only",
                "open/healthy",
                "--only",
                "down/no-such-host",
            ])
            .env("TERM", "xterm");
        for name in ["CI", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        exits(command.envs(variables.iter().copied()), 0).stdout
    };
    let (bar, green) = ("0/2", "\u{1b}[32m");
    let watched = at_a_terminal(&[]);
    for part in [bar, green, "down/no-such-host", "1 passed"] {
        assert_has(&watched, part);
    }
    assert!(!watched.contains("open/healthy"));

    let colourless = at_a_terminal(&[("NO_COLOR", "1")]);
    assert!(colourless.contains(bar) && !colourless.contains(green));
    let in_ci = at_a_terminal(&[("CI", "true")]);
    assert!(!in_ci.contains(bar) && in_ci.contains("open/healthy"));
}

fn a_comparison_tells_commands_apart_and_sends_reports_elsewhere() {
    let folder = Folder::new();
    for (name, agent) in [("a", "one"), ("b", "two")] {
        let probe = format!("{BINARY} probe --user-agent {agent}");
        folder.run(
            &format!("--only open/healthy --env KEY=hunter22 --json {name}.json -- {probe}"),
            0,
        );
    }
    folder.coldconnect("compare a.json b.json --html both.html", 0);
    let page = folder.read("both.html");
    for part in [
        "--user-agent one</code>",
        "--user-agent two</code>",
        "--env KEY</code> in every run",
    ] {
        assert_has(&page, part);
    }
    assert!(!page.contains("hunter22"));

    folder.write("check.json", include_str!("../samples/check-v1.json"));
    let refused = folder.coldconnect("compare check.json a.json --html both.html", 2);
    assert_has(&refused.stderr, "`check --earlier`");
}
