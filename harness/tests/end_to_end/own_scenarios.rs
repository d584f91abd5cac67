//! `--scenarios`: a user's own scenarios are run like the built-in ones.

use std::fs;

use libtest_mimic::Trial;

use crate::folder::{Folder, assert_has, exits};
use crate::support::{BINARY, judge, repository, trials};

pub fn trials() -> Vec<Trial> {
    trials![[] => a_stored_scenario_passes, the_guides_example_passes_and_can_fail,
        an_older_golden_file_passes_a_probe_that_finds_more, a_code_of_ones_own_can_be_owed,
        a_newer_code_stands_in_only_with_ground, a_late_reply_that_came_stands_in_for_a_timeout,
        a_newer_code_stands_in_only_for_its_own_tool]
}

fn run(scenarios: &str, id: &str) -> crate::support::Judged {
    judge(&[
        "--network",
        "auto",
        "--no-skips",
        "--scenarios",
        scenarios,
        "--only",
        id,
    ])
}

fn a_stored_scenario_passes() {
    for path in [
        "harness/tests/samples/scenarios",
        "harness/tests/samples/scenarios/stored-v1.toml",
    ] {
        assert_eq!(
            run(path, "stored-v1").exits(0).with_status("passed"),
            ["stored-v1"]
        );
    }
}

fn the_guides_example_passes_and_can_fail() {
    let guide = fs::read_to_string(repository().join("docs/scenarios.md")).unwrap();
    let first_block = |language: &str| {
        let (_, block) = guide.split_once(&format!("```{language}")).unwrap();
        block.split_once("```").unwrap().0.trim_start()
    };
    assert!(
        first_block("sh").contains("coldconnect run --scenarios ours --only shop/staging-resource")
    );
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shop/staging-resource.toml");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(file.with_extension("json"), first_block("json")).unwrap();
    let run_with = |scenario: &str| {
        fs::write(&file, scenario).unwrap();
        run(folder.path().to_str().unwrap(), "shop/staging-resource")
    };

    let scenario = first_block("toml");
    assert_eq!(
        run_with(scenario).exits(0).with_status("passed"),
        ["shop/staging-resource"]
    );
    let mended = run_with(&scenario.replace("https://staging.", "https://mcp.")).exits(1);
    assert!(mended.broken_rules().contains("golden.findings"));
    let misspelt = run_with(&scenario.replace("resource =", "resourse =")).exits(2);
    assert!(
        misspelt
            .ran
            .stderr
            .contains("staging-resource.toml:6: unknown field `resourse`")
    );
}

fn an_older_golden_file_passes_a_probe_that_finds_more() {
    let folder = Folder::new();
    let write = |name: &str, keys: &str, golden: &str| {
        folder.write(
            &format!("ours/{name}.toml"),
            &format!("title = 'Ours'\nwhy = 'Stored.'\n{keys}"),
        );
        folder.write(&format!("ours/{name}.json"), golden);
    };
    write(
        "host",
        "route = [{ url = '{origin}/*', status = 403, body = 'Invalid Host header' }]",
        r#"{ "outcome": "auth-required", "findings": [{ "code": "key-only" }, { "code": "challenge-missing" }] }"#,
    );
    write(
        "pages",
        "tools.count = 8\ntransport.pages = 8",
        r#"{ "outcome": "open", "findings": [{ "code": "tool-list-incomplete" }] }"#,
    );
    let lacking = "auth.issuer.omit = ['response_types_supported']";
    write("issuer", lacking, r#"{ "outcome": "auth-required" }"#);
    folder.run("--no-skips --scenarios ours --only pages --only issuer", 0);
    let ran = folder.run("--scenarios ours --only host", 0);
    assert_has(&ran.stdout, "older than host-refused");

    write(
        "issuer",
        lacking,
        r#"{ "written_for": "0.2.0", "outcome": "auth-required" }"#,
    );
    let ran = folder.run("--scenarios ours --only issuer", 1);
    assert_has(&ran.stdout, "gives ground for issuer-invalid");
}

/// What a run prints for the reference probe, once `edit` has been applied to its report by sed.
#[track_caller]
fn edited(folder: &Folder, options: &str, edit: &str, code: i32) -> String {
    let script = format!(r#""$0" probe --timeout-ms 2500 "$1" | sed '{edit}'"#);
    let mut run = folder.command(&format!("run --seed 7 --network proxy {options} --"));
    exits(run.args(["sh", "-c", &script, BINARY, "{url}"]), code).stdout
}

fn stored(keys: &str, golden: &str) -> Folder {
    let folder = Folder::new();
    let scenario = format!("title = 'Ours'\nwhy = 'Stored.'\n{keys}");
    folder.write("own.toml", &scenario);
    folder.write("own.json", golden);
    folder
}

const STORED: &str = "--scenarios own.toml --only own";

fn a_newer_code_stands_in_only_with_ground() {
    let slow = r#"s/"timeout"/"slow-reply"/"#;
    let printed = edited(
        &Folder::new(),
        "--profile outside-check --only down/hangs",
        slow,
        1,
    );
    assert_has(&printed, "the finding timeout is missing");

    let folder = stored(
        "route = [{ url = '{endpoint}', status = 404, body = 'Not here' }]",
        r#"{ "outcome": "failed", "findings": [{ "code": "not-mcp" }] }"#,
    );
    edited(&folder, STORED, "", 0);
    for newer in ["host-refused", "login-wall", "encoding-wrong"] {
        let printed = edited(&folder, STORED, &format!("s/not-mcp/{newer}/"), 0);
        assert_has(&printed, &format!("older than {newer}"));
        assert_has(&printed, "1 skipped");
    }
    let printed = edited(&folder, STORED, "s/not-mcp/session-lost/", 1);
    assert_has(&printed, "the finding not-mcp is missing");

    // Once the golden file knows the code, it decides.
    let (strict, newer) = (format!("--no-skips {STORED}"), "s/not-mcp/host-refused/");
    let golden = |more: &str| {
        let keys =
            r#""written_for": "0.2.0", "outcome": "failed", "findings": [{ "code": "not-mcp" }]"#;
        folder.write("own.json", &format!("{{ {keys} {more} }}"));
    };
    golden("");
    assert_has(
        &edited(&folder, STORED, newer, 1),
        "the finding not-mcp is missing",
    );
    golden(r#", "tolerated": [{ "code": "host-refused" }]"#);
    edited(&folder, &strict, newer, 0);
}

fn a_late_reply_that_came_stands_in_for_a_timeout() {
    stored(
        "change = [{ on = 'handshake', delay_ms = 3100 }]",
        r#"{ "outcome": "failed", "findings": [{ "code": "timeout" }] }"#,
    )
    .run(&format!("--no-skips {STORED}"), 0);
}

fn a_newer_code_stands_in_only_for_its_own_tool() {
    let tool = |name: &str| {
        format!(
            "[[tools.extra]]\nsafe = false\ndefinition = {{ name = '{name}', inputSchema = {{ type = 'object' }}, \
             outputSchema = {{ type = 'object', properties.a.'$ref' = '#/nowhere' }} }}\n"
        )
    };
    let folder = stored(
        &(tool("first") + &tool("second")),
        r#"{ "outcome": "open", "findings": [{ "code": "tool-output-wrong", "tool": "second" }],
             "tolerated": [{ "code": "tool-annotations-missing" }] }"#,
    );
    edited(&folder, STORED, "", 0);
    let moved = r#"s/"tool": *"second"/"tool": "first"/g"#;
    let printed = edited(&folder, STORED, moved, 1);
    assert_has(&printed, "tool-output-wrong on the tool second is missing");
}

fn a_code_of_ones_own_can_be_owed() {
    let folder = Folder::new();
    folder.write("own.toml", "title = 'Ours'\nwhy = 'A house rule.'");
    folder.write(
        "own.json",
        r#"{ "outcome": "open", "findings": [{ "code": "x-no-logo" }] }"#,
    );
    let ran = folder.run("--scenarios own.toml --only own", 1);
    assert_has(&ran.stdout, "the finding x-no-logo is missing");
}
