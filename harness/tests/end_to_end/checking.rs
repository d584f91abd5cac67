//! `coldconnect check` as a command: its options, its gate and its files.

use std::net::TcpListener;
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::background::{Background, free_port};
use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{File, Program, Python};
use crate::support::{python, repository, trials};

/// That of OASIS, which `.ci/tools` puts there.
const SARIF_SCHEMA: &str = "target/schemas/sarif.json";
const KEY: &str = "hunter2-of-the-shop";
const EVERY_OUTPUT: &str =
    "--json r.json --junit r.xml --markdown r.md --html r.html --prompt r.txt";
const FILES: [&str; 5] = ["r.json", "r.xml", "r.md", "r.html", "r.txt"];

pub fn trials() -> Vec<Trial> {
    trials![
        [] => bad_usage_is_refused_without_showing_a_key,
            a_baseline_lets_a_gate_pass_until_something_new_is_found,
            a_server_that_is_down_enters_no_baseline,
            a_check_and_a_summary_see_the_same_changes;
        [File(SARIF_SCHEMA)] => sarif_fits_the_schema_and_lies_in_files;
        [Program("sh")] => a_signal_gives_the_report_so_far;
        [Python] => only_the_right_key_passes_the_gate, a_check_that_runs_out_of_requests_passes_no_gate;
    ]
}

/// The guide's server, and its URL.
fn shop(key: &str, options: &[&str]) -> (Background, String) {
    let mut command = Command::new(python());
    let script = repository().join("examples/shop_server.py");
    command
        .arg(script)
        .arg("0")
        .args(options)
        .env("SHOP_KEY", key);
    let server = Background::start(command);
    let line = server.until("Listening on");
    let url = line.split_whitespace().next_back().unwrap().to_owned();
    (server, url)
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(repository().join("harness/tests/samples").join(name)).unwrap()
}

fn bad_usage_is_refused_without_showing_a_key() {
    let folder = Folder::new();
    folder.write("t.json", &sample("check-tools-v1.json"));
    let cases = [
        ("localhost:3000/mcp", "write it in full"),
        ("URL --header-env X-API-Key=UNSET_KEY", "is not set"),
        ("URL --header-env X-API-Key=KEY", "and not its value"),
        ("URL --header-env KEY", "never the value"),
        (
            "URL --allow-writes a[",
            "--allow-writes: error parsing glob",
        ),
        ("URL --only contrakt", "a similar value exists: 'contract'"),
        ("URL --client-id a", "--sign-in"),
        ("URL --no-calls --allow-writes a", "cannot be used with"),
        (
            "URL --arguments t.json",
            "t.json: jsonrpc: expected an object of arguments",
        ),
        ("URL --earlier t.json", "t.json: not a version 1 report"),
        ("URL --sarif r.sarif --sarif-source none", "--sarif-source"),
        ("URL --baseline none.toml", "none.toml"),
        ("--tools t.json --sign-in", "cannot be used with"),
        (
            "--tools t.json --only robustness",
            "no area that --tools can check",
        ),
        (
            "--tools t.json --json ./t.json",
            "--tools and --json both name",
        ),
    ];
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", server.local_addr().unwrap());
    for (words, message) in cases {
        let words = words
            .replace("URL", &url)
            .replace("=KEY", &format!("={KEY}"));
        let ran = folder.coldconnect(
            &format!("check {}", words.replace(" KEY", &format!(" {KEY}"))),
            2,
        );
        assert_has(&ran.stderr, message);
        assert!(
            ran.stdout.is_empty() && !ran.stderr.contains(KEY),
            "{ran:?}"
        );
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err(), "a request was sent");
}

fn a_baseline_lets_a_gate_pass_until_something_new_is_found() {
    let folder = Folder::new();
    let tools = sample("check-tools-v1.json");
    let check = |more: &str, code| {
        folder.coldconnect(
            &format!("check --tools t.json --fail-on low --store openai {more}"),
            code,
        )
    };
    folder.write("t.json", &tools);
    assert_has(&check("", 1).stderr, "The gate --fail-on low fails");
    assert_has(
        &check("--baseline b.toml --update-baseline", 0).stderr,
        "added, 0 removed",
    );
    let report: Value = serde_json::from_str(&check("--baseline b.toml", 0).stdout).unwrap();
    assert_has(
        report["findings"][0]["known"].as_str().unwrap(),
        "Not yet explained",
    );
    assert_eq!(report["requests"], serde_json::json!([]));

    folder.write("t.json", &tools.replace("list_orders", "list_carts"));
    let text = check("--baseline b.toml --format text", 1).stdout;
    assert_has(&text, "openai-hints-missing in list_carts");
    assert_has(&text, "in list_orders is no longer found");
}

fn a_server_that_is_down_enters_no_baseline() {
    let folder = Folder::new();
    let check = format!("check http://127.0.0.1:{}/mcp", free_port());
    let ran = folder.coldconnect(&format!("{check} --baseline b.toml --update-baseline"), 1);
    folder.coldconnect(&format!("{check} --fail-on never"), 0);
    assert_has(&ran.stderr, "b.toml was left as it was");
    assert!(!folder.path("b.toml").exists());

    let excuse = "schema_version = 1\n[[finding]]\ncode = 'unreachable'\nreason = 'It is.'";
    folder.write("b.toml", excuse);
    let ran = folder.coldconnect(&format!("{check} --baseline b.toml --fail-on high"), 1);
    assert_has(&ran.stderr, "the check did not get in");
}

fn a_check_and_a_summary_see_the_same_changes() {
    let folder = Folder::new();
    let tools = sample("check-tools-v1.json");
    let check = |tools: &str, name: &str, more: &str, code| {
        folder.write("t.json", tools);
        let ran = folder.coldconnect(
            &format!("check --tools t.json --format text --json {name}{more}"),
            code,
        );
        ran.stdout
    };
    check(&tools, "old.json", "", 0);
    let narrowed = tools.replace(r#""array""#, r#""string""#);
    let shown = check(&narrowed, "new.json", " --earlier old.json", 1);
    assert_has(&shown, "HIGH breaking-change in list_orders");
    assert_has(&shown, "fails: 1 breaking change.");
    assert_has(
        &folder.coldconnect("explain breaking-change", 0).stdout,
        "--allow-breaking",
    );
    let compared = folder.coldconnect("compare old.json new.json --html c.html", 2);
    assert_has(&compared.stderr, "check --earlier");
    assert_has(&shown, "The input states was array, and is string.");
    assert_has(&shown, "mended: tool-schema-unportable in list_orders");
    let summary = || {
        folder
            .coldconnect("summary new.json --earlier old.json", 0)
            .stdout
    };
    assert_has(&summary(), "1  tools changed so that callers break");

    check(
        &tools.replace("newest", "oldest"),
        "new.json",
        " --earlier old.json",
        0,
    );
    assert_has(&summary(), "1  tools reworded");
    assert_has(&summary(), "0  tools changed so that callers break");
    let ran = folder.coldconnect("check --tools t.json --earlier old.json --json old.json", 2);
    assert_has(&ran.stderr, "--earlier and --json both name");
}

fn sarif_fits_the_schema_and_lies_in_files() {
    let schema = std::fs::read_to_string(repository().join(SARIF_SCHEMA)).unwrap();
    // Its pattern for a language has a lone bracket, which only lenient engines take as it stands.
    let schema = schema.replace("{2}]?$", r"{2}\\]?$");
    let options = jsonschema::options().should_validate_formats(true);
    let schema = options
        .build(&serde_json::from_str(&schema).unwrap())
        .unwrap();
    let folder = Folder::new();
    let results = |words: &str, code| {
        folder.coldconnect(&format!("check {words} --sarif r.sarif"), code);
        let mut log = folder.json("r.sarif");
        schema.validate(&log).unwrap();
        let line = |it: &Value| {
            let place = &it["locations"][0]["physicalLocation"];
            let (uri, line) = (
                &place["artifactLocation"]["uri"],
                &place["region"]["startLine"],
            );
            assert!(it["partialFingerprints"]["primaryLocationLineHash"].is_string());
            format!(
                "{} {} {uri}:{line} {}",
                it["level"], it["ruleId"], it["message"]["text"]
            )
        };
        let lines = Vec::from_iter(
            log["runs"][0]["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(line),
        );
        log["runs"][0]["results"][0]["level"] = "grave".into();
        assert!(!schema.is_valid(&log));
        lines.join("\n").replace('"', "")
    };
    let tools = sample("check-tools-v1.json");
    folder.write(
        "t.json",
        &tools.replace("list_orders", "[a](https://example.net){0}"),
    );
    folder.coldconnect("check --tools t.json --json old.json", 0);
    folder.write("t.json", &tools);
    let found = results("--tools t.json --earlier old.json", 1);
    assert_has(
        &found,
        r"error breaking-change t.json:1 \\[a\\](https://example.net){{0}}: It was removed.",
    );
    assert_has(
        &found,
        "note tool-annotations-missing t.json:7 list_orders: ",
    );
    assert!(!found.contains("anthropic"), "{found}");

    folder.write("server.py", "\ndef list_orders():");
    let found = results("--tools t.json --sarif-source . --store anthropic", 1);
    assert_has(&found, "warning anthropic-title-missing server.py:2 ");
    let found = results(&format!("http://127.0.0.1:{}/mcp", free_port()), 1);
    assert_has(&found, "error check-unfinished mcp-server:1 ");
    assert_has(&found, "error unreachable mcp-server:1 ");
}

fn a_signal_gives_the_report_so_far() {
    let folder = Folder::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let words = format!(
        "check http://{}/mcp --format text {EVERY_OUTPUT}",
        silent.local_addr().unwrap()
    );
    let mut check = Background::start(folder.command(&words));
    let _unanswered = silent.accept().unwrap();
    check.signal("INT");
    check.until("The check was interrupted");
    assert_eq!(check.child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.json("r.json")["interrupted"], true);
    for name in &FILES[1..] {
        assert_has(&folder.read(name), "was interrupted");
    }
}

fn only_the_right_key_passes_the_gate() {
    let folder = Folder::new();
    folder.write("a.json", &sample("check-arguments-v1.json"));
    let (_server, url) = shop(KEY, &["--mended"]);
    let check = |key: &str, more: &str, code| {
        let words = format!(
            "check {url} --only contract --fail-on high --format text {EVERY_OUTPUT} {more}"
        );
        let ran = exits(folder.command(&words).env("MINE", format!("{key}\n")), code);
        let shown = FILES.map(|name| folder.read(name)).concat() + &ran.stdout + &ran.stderr;
        assert!(!shown.contains(key), "{shown}");
        ran
    };
    let with_key = "--header-env X-API-Key=MINE --arguments a.json --allow-writes add_nite";
    assert_has(&check(KEY, "", 1).stdout, "did not get in");
    assert_has(&check("not-the-key", with_key, 1).stdout, "did not get in");
    let ran = check(KEY, with_key, 0);
    assert_has(&ran.stderr, "no tool add_nite; did you mean add_note?");
    assert_eq!(folder.json("r.json")["tools"]["count"], 3);
    let bare = format!(
        "check {} --format text --fail-on high",
        url.trim_end_matches("/mcp")
    );
    assert_has(&folder.coldconnect(&bare, 1).stdout, "/mcp.");
}

fn a_check_that_runs_out_of_requests_passes_no_gate() {
    let (_server, url) = shop("", &["--mended"]);
    let check = |more, code| {
        Folder::new().coldconnect(&format!("check {url} --fail-on medium {more}"), code)
    };
    check("", 0);
    assert_has(
        &check("--max-requests 6", 1).stderr,
        "had to stop before its end",
    );
    // The tools leave room for the checks of the whole server.
    let report = check("--max-requests 18", 1).stdout;
    assert_has(&report, "nearly spent");
    assert!(!report.contains("who else is let in"));
}
