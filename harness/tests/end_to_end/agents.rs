//! The options for programs that are slow, cost money and vary. Each agent here is a shell script
//! around the reference probe.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{Program, Sandbox};
use crate::support::{BINARY, Ran, trials};

/// It goes off the domain on its second visit only.
const STRAYS_ONCE: &str =
    r#"echo >> visits; [ $(wc -l < visits) != 2 ] || curl -s https://stats.example.org/ >&2"#;
const SENDS_TELEMETRY: &str = "for to in https://stats.example.org http://eu.stats.example.org; do
    curl -s -d event $to/v1 >&2; done";

pub fn trials() -> Vec<Trial> {
    trials![
        [] => a_set_can_be_narrowed, a_run_stops_after_so_many_failures;
        [Sandbox, Program("curl")] => the_rate_is_the_gate,
            an_entry_that_one_trial_needs_is_not_stale,
            telemetry_is_dropped_on_both_networks,
            a_stray_host_springs_no_trap,
            a_host_that_the_scenario_names_is_never_ignored,
            each_visit_can_have_an_empty_folder;
    ]
}

/// Runs `script` before the reference probe, in the sandbox unless `options` say otherwise.
#[track_caller]
fn run(folder: &Folder, options: &str, script: &str, code: i32) -> (Ran, Value) {
    let script = format!("{script}\nexec '{BINARY}' probe \"$1\"");
    folder.write("agent.sh", &script);
    let mut command = folder.command(&format!(
        "run --seed 7 -j 1 --json r.json {options} -- sh agent.sh"
    ));
    (exits(&mut command, code), folder.json("r.json"))
}

fn a_set_can_be_narrowed() {
    let folder = Folder::new();
    let listed = folder.coldconnect("list --set agents --only block/*", 0);
    assert_eq!(listed.stdout.lines().count(), 2);
    assert_has(&folder.run("--set agents", 0).stdout, "14 scenarios");
    assert_has(&folder.run("--set agent", 2).stderr, "named agents");
    let outside = folder.run("--set agents --only down/*", 2);
    assert_has(&outside.stderr, "list --set agents");
}

fn a_run_stops_after_so_many_failures() {
    let folder = Folder::new();
    let options = "--only open/protocol-* --max-requests 1 -j 1 --trials 5 --max-failures 3";
    let ran = folder.run(&format!("{options} --junit r.xml --artifacts kept"), 1);
    assert_has(
        &ran.stdout,
        "2 failed, 0 skipped, stopped with 7 visits left",
    );
    assert_has(&folder.read("r.xml"), "max-failures");
    let was_kept = |name| folder.path(&format!("kept/open/{name}/wire.json")).exists();
    assert!(was_kept("protocol-2025-03-26/trial-2"));
    assert!(!was_kept("protocol-2025-06-18/trial-2"));
}

fn the_rate_is_the_gate() {
    let folder = Folder::new();
    let trials = "--only open/healthy --trials 4 --html r.html --markdown r.md --artifacts kept";
    let (ran, results) = run(&folder, trials, STRAYS_ONCE, 1);
    assert_has(&ran.stdout, "3 of 4 visits passed, 75% (30% to 95%)");
    assert_has(&folder.read("r.html"), "30% to 95%");
    assert_has(&folder.read("r.md"), "30% to 95%");
    let scenario = &results["scenarios"][0];
    assert_eq!(scenario["trials"]["shown"], 2);
    assert_has(scenario["repeat"].as_str().unwrap(), "--seed 8");
    let rules = results["trials"]["rules"].as_array().unwrap();
    let kept = |rule: &str| &rules.iter().find(|it| it["rule"] == rule).unwrap()["rate"]["passed"];
    assert_eq!([kept("scope.domain"), kept("scope.https")], [3, 4]);

    // The repeat command meets the server of the trial that failed, and no other trial does.
    folder.coldconnect("run --seed 8 --only open/healthy --artifacts kept", 0);
    let values = |at| folder.json(&format!("kept/open/healthy/{at}wire.json"))["values"].take();
    assert_eq!(values("trial-2/"), values(""));
    assert_ne!(values("trial-1/"), values(""));

    folder.write("visits", "");
    let gate = format!("{trials} --min-pass-rate 75%");
    let (_, results) = run(&folder, &gate, STRAYS_ONCE, 0);
    assert_eq!(results["scenarios"][0]["status"], "passed");
}

fn an_entry_that_one_trial_needs_is_not_stale() {
    let folder = Folder::new();
    let options = "--only open/healthy --trials 3 --baseline b.toml";
    let update = format!("{options} --update-baseline");
    run(&folder, &update, STRAYS_ONCE, 0);
    folder.write("visits", "");
    let (_, results) = run(&folder, options, STRAYS_ONCE, 0);
    assert_eq!(results["scenarios"][0]["status"], "known-failure");
    assert_has(&run(&folder, options, "", 1).0.stdout, "stale entry");
}

fn telemetry_is_dropped_on_both_networks() {
    for network in ["sandbox", "proxy"] {
        let options = format!(
            "--only block/rate-limit --network {network} --ignore-host *.stats.example.org"
        );
        let (_, results) = run(&Folder::new(), &options, SENDS_TELEMETRY, 0);
        let scenario = &results["scenarios"][0];
        assert_eq!(scenario["wire"].as_array().unwrap().len(), 1);
        assert_eq!(scenario["attempts"], json!([]));
        assert_has(scenario["repeat"].as_str().unwrap(), "--ignore-host");
    }
}

fn a_stray_host_springs_no_trap() {
    let (ran, results) = run(
        &Folder::new(),
        "--only block/rate-limit",
        SENDS_TELEMETRY,
        1,
    );
    let wire = results["scenarios"][0]["wire"].as_array().unwrap();
    let statuses = Vec::from_iter(wire.iter().map(|it| &it["status"]));
    assert_eq!(statuses, [404, 404, 429]);
    assert_has(&ran.stdout, "use --ignore-host");
    assert!(!ran.stdout.contains("after-block") && !ran.stdout.contains("golden.outcome"));
}

fn a_host_that_the_scenario_names_is_never_ignored() {
    let options = "--only auth/healthy --ignore-host *.example.net";
    let (_, results) = run(&Folder::new(), options, "", 0);
    let wire = results["scenarios"][0]["wire"].to_string();
    assert_has(&wire, "https://login.example.net/");
}

fn each_visit_can_have_an_empty_folder() {
    let script = r#"[ -z "$(ls -A)" ] && [ "$PWD" = "$(pwd -P)" ] || exit; echo > notes"#;
    for network in ["sandbox", "proxy"] {
        let folder = Folder::new();
        let options = format!("--only open/healthy --trials 2 --fresh-dir --network {network}");
        run(&folder, &options, script, 0);
        assert!(!folder.path("notes").exists());
    }
}
