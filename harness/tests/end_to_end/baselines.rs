//! `--baseline` and `--update-baseline`. A small budget makes the reference probe fail.

use libtest_mimic::Trial;

use crate::folder::{Folder, assert_has};
use crate::support::trials;

const SAMPLE: &str = include_str!("../samples/baseline-v1.toml");

pub fn trials() -> Vec<Trial> {
    trials![
        [] => the_second_run_is_green,
            a_stale_entry_fails_until_it_is_removed,
            the_command_that_repeats_a_stale_entry_fails_too,
            a_misspelt_entry_fails_with_a_suggestion,
            a_shard_leaves_the_other_entries_alone,
            a_run_that_cannot_be_made_leaves_the_file_alone;
    ]
}

fn with_baseline(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("b.toml", text);
    folder
}

fn the_second_run_is_green() {
    let folder = Folder::new();
    let failing = "--only auth/healthy --only down/not-found --max-requests 3";
    folder.run(failing, 1);
    let missing = folder.run(&format!("{failing} --baseline ci/b.toml"), 2);
    assert_has(&missing.stderr, "ci/b.toml");
    let update = folder.run(
        &format!("{failing} --baseline ci/b.toml --update-baseline"),
        0,
    );
    assert_has(&update.stdout, "ci/b.toml: 1 added, 0 removed");

    let ran = folder.run(&format!("{failing} --baseline ci/b.toml --json r.json"), 0);
    assert_has(&ran.stdout, "1 passed, 0 failed, 1 known to fail");
    let scenario = &folder.json("r.json")["scenarios"][0];
    assert_eq!(scenario["status"], "known-failure");
    assert_eq!(
        scenario["failures"][0]["known"],
        "Not yet explained: 5 requests; at most 3"
    );
}

fn a_stale_entry_fails_until_it_is_removed() {
    let folder = with_baseline(SAMPLE);
    let ran = folder.run("--only auth/healthy --baseline b.toml", 1);
    assert_has(
        &ran.stdout,
        "b.toml:6: stale entry, as budget.requests now holds",
    );
    assert_has(&ran.stdout, "--update-baseline");
    assert_eq!(folder.read("b.toml"), SAMPLE);

    folder.run("--only auth/healthy --baseline b.toml --update-baseline", 0);
    assert!(!folder.read("b.toml").contains("auth/healthy"));
    assert_has(
        &folder.read("b.toml"),
        "'The old transport is not supported.'",
    );
    folder.run("--only auth/healthy --baseline b.toml", 0);
}

fn the_command_that_repeats_a_stale_entry_fails_too() {
    for scenario in ["open/healthy", "open/protocol-*"] {
        let entry = format!("{{ scenario = '{scenario}', reason = 'Old.' }}");
        let folder = with_baseline(&format!("schema_version = 1\nknown = [{entry}]"));
        let run = "--only open/healthy --only open/protocol-* --baseline b.toml --json r.json";
        folder.run(run, 1);
        let results = folder.json("r.json");
        let mut scenarios = results["scenarios"].as_array().unwrap().iter();
        let stale = scenarios.find(|it| it["status"] == "failed").unwrap();
        let words = shlex::split(stale["repeat"].as_str().unwrap()).unwrap();
        let again = folder.coldconnect(&words[1..].join(" "), 1);
        assert_has(&again.stdout, "stale entry");
    }
}

fn a_misspelt_entry_fails_with_a_suggestion() {
    let misspelt = SAMPLE
        .replace("legacy-sse", "legacy-see")
        .replace(".requests", ".request");
    let folder = with_baseline(&misspelt);
    for update in ["", "--update-baseline"] {
        let ran = folder.run(
            &format!("--only open/healthy --baseline b.toml {update}"),
            1,
        );
        assert_has(
            &ran.stdout,
            "b.toml:7: no rule budget.request; did you mean budget.requests?",
        );
        assert_has(
            &ran.stdout,
            "b.toml:11: no scenario transport/legacy-see; did you mean transport/legacy-sse?",
        );
        assert_eq!(folder.read("b.toml"), misspelt);
    }
}

fn a_shard_leaves_the_other_entries_alone() {
    let folder = Folder::new();
    let run = "--only auth/healthy --only open/healthy --max-requests 3 --baseline b.toml";
    folder.run(&format!("{run} --shard 1/2 --update-baseline"), 0);
    folder.run(run, 1);
    folder.run(&format!("{run} --shard 2/2 --update-baseline"), 0);
    assert_has(&folder.run(run, 0).stdout, "2 known to fail");
}

fn a_run_that_cannot_be_made_leaves_the_file_alone() {
    let folder = with_baseline(SAMPLE);
    folder.run(
        "--only auth/healthy --baseline b.toml --update-baseline ./no-probe",
        2,
    );
    let ran = folder.run("--only auth/healthy --baseline b.toml --json ./b.toml", 2);
    assert_has(&ran.stderr, "--baseline and --json both name ./b.toml");
    assert_eq!(folder.read("b.toml"), SAMPLE);
    assert_has(&folder.run("--update-baseline", 2).stderr, "--baseline");
}
