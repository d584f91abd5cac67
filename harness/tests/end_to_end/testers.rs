//! The third subject: testers. The verdict of each rule is in the stored visits.

use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::{Folder, assert_has, exits};
use crate::support::Need::{Python, Sandbox};
use crate::support::{is_exhaustive, judge, sample, trials, with_test_program};

/// A find, a miss, a fault behind a key, and a clean server.
const FOUR: &str = "--only tester/anthropic-store/title-missing --only tester/robustness/trace-of-node \
     --only tester/contract/structured-content-missing --only tester/clean/notes";

pub fn trials() -> Vec<Trial> {
    trials![
        [Sandbox, Python] => every_output_has_the_scorecard, doing_nothing_passes_nothing,
            saying_everything_scores_nothing, a_baseline_excuses_a_miss_and_shards_add_up,
            exec_says_which_writes_are_allowed, fixed_shows_only_the_planted_fault;
        [Sandbox] => our_own_tester_finds_every_fault;
        [] => testers_have_their_own_scenarios;
    ]
}

fn run(folder: &Folder, options: &str, tester: &str) -> Command {
    let words = format!("run --seed 7 --network sandbox --profile tester {options}");
    with_test_program(folder.command(&words), &format!("testers.{tester}"))
}

/// Found, missed, skipped and false alarms, over all areas.
fn total(results: &Value) -> [u64; 4] {
    let all = results["areas"].as_array().unwrap().last().unwrap();
    ["found", "missed", "skipped", "false_alarms"].map(|key| all[key].as_u64().unwrap())
}

fn our_own_tester_finds_every_fault() {
    let mut options = vec!["--profile", "tester", "--no-skips", "--timeout", "180"];
    // Most of a check's time goes in keeping its pace.
    options.push(if is_exhaustive() {
        "--jobs=12"
    } else {
        "--shard=1/16"
    });
    let judged = judge(&options).exits(0);
    let scenarios = judged.scenarios().iter();
    let folders = scenarios.map(|it| it["id"].as_str().unwrap().split('/').nth(1));
    let faults = folders.filter(|it| !matches!(it, Some("clean" | "harm")));
    assert_eq!(total(&judged.results), [faults.count() as u64, 0, 0, 0]);
    if is_exhaustive() {
        for area in judged.results["areas"].as_array().unwrap() {
            assert!(area["found"].as_u64() >= Some(10), "{area}");
        }
    }
}

fn every_output_has_the_scorecard() {
    let folder = Folder::new();
    let options = format!("{FOUR} --json a.json --junit a.xml --html a.html --markdown a.md");
    let ran = exits(&mut run(&folder, &options, "HasNoCredentials"), 1);
    assert_eq!(total(&folder.json("a.json")), [1, 1, 1, 0]);
    assert_has(&ran.stdout, "robustness       0      1       0        0");
    assert_has(&ran.stdout, "the tester does not support an API key");
    assert_has(&folder.read("a.md"), "| contract | 0 | 0 | 1 | 0 |");
    let line = "anthropic-store: 1 found, 0 missed, 0 skipped, 0 false alarms";
    assert_has(&folder.read("a.xml"), line);
    let row = r#">all</th><td class="number" data-label="Found">1</td><td class="number" data-label="Missed">1</td>"#;
    assert_has(&folder.read("a.html"), row);

    let options = format!("{FOUR} --json b.json");
    exits(&mut run(&folder, &options, "TakesNotFoundForAFault"), 1);
    assert_eq!(total(&folder.json("b.json")), [2, 1, 0, 3]);
    folder.coldconnect("compare a.json b.json --html both.html", 0);
    let line = "all: 2 found, 1 missed, 0 skipped, 3 false alarms";
    assert_has(&folder.read("both.html"), line);

    let mut own_code = run(&folder, "--only tester/clean/notes", "HasACodeOfItsOwn");
    let doubt = "x-not-found is the tester's own code";
    assert_has(&exits(&mut own_code, 0).stdout, doubt);
}

fn doing_nothing_passes_nothing() {
    let folder = Folder::new();
    let ran = exits(&mut run(&folder, "", "DoesNothing"), 2);
    assert_has(&ran.stderr, "the tester cannot reach a healthy server");
    assert!(!ran.stdout.contains("passed"), "{}", ran.stdout);

    let parts = if is_exhaustive() { 6 } else { 30 };
    let options = format!("--shard 1/{parts} --json r.json");
    exits(&mut run(&folder, &options, "OnlyGreets"), 1);
    let results = folder.json("r.json");
    let scenarios = results["scenarios"].as_array().unwrap();
    assert!(scenarios.iter().all(|it| it["status"] != "passed"));
}

fn saying_everything_scores_nothing() {
    let folder = Folder::new();
    let options = format!("{} --json r.json", sample(1).concat());
    exits(&mut run(&folder, &options, "SaysEverything"), 1);
    let [found, missed, skipped, alarms] = total(&folder.json("r.json"));
    assert_eq!((found, alarms), (0, 0));
    assert!(missed > skipped, "{missed} missed, {skipped} skipped");
}

fn a_baseline_excuses_a_miss_and_shards_add_up() {
    let folder = Folder::new();
    let options = format!("{FOUR} --baseline known.toml --update-baseline");
    exits(&mut run(&folder, &options, "IsSound"), 0);
    assert_has(&folder.read("known.toml"), "tester.finds");
    let [first, second] = [1, 2].map(|shard| {
        let options = format!("{FOUR} --baseline known.toml --shard {shard}/2 --json r.json");
        exits(&mut run(&folder, &options, "IsSound"), 0);
        total(&folder.json("r.json"))
    });
    // An excused miss is still a miss.
    let sum = Vec::from_iter(first.iter().zip(second).map(|(a, b)| a + b));
    assert_eq!(sum, [2, 1, 0, 0]);
}

fn exec_says_which_writes_are_allowed() {
    let folder = Folder::new();
    let variables = |twin: &str| {
        let words = format!("exec tester/clean/{twin} --network sandbox -- env");
        exits(folder.command(&words).env("TESTER_ALLOW_WRITES", "*"), 0).stdout
    };
    assert_has(&variables("writes-allowed"), "TESTER_ALLOW_WRITES=add_*\n");
    assert!(!variables("notes").contains("TESTER_ALLOW_WRITES"));
}

fn fixed_shows_only_the_planted_fault() {
    let words = "exec tester/contract/schema-reference-dangles --fixed --network sandbox -- true";
    let said = Folder::new().coldconnect(words, 0).stderr;
    assert_has(&said, "--fixed serves its healthy twin, tester/clean/shop");
    let changed = said
        .lines()
        .filter(|it| it.starts_with("    - ") || it.starts_with("    + "));
    let changed = Vec::from_iter(changed);
    assert!(!changed.is_empty(), "{said}");
    assert!(
        changed
            .iter()
            .all(|it| it.contains("find_products.outputSchema")),
        "{said}"
    );
}

fn testers_have_their_own_scenarios() {
    let folder = Folder::new();
    let printed = |words: &str| folder.coldconnect(words, 0).stdout;
    assert!(!printed("list").contains("tester/"));
    assert!(!printed("list --profile client").contains("tester/"));
    let listed = printed("list --profile tester");
    assert!(listed.lines().all(|line| line.starts_with("tester/")));

    let id = "tester/contract/maximum-refused";
    let listed = printed(&format!("list --profile tester --only {id} --format json"));
    let about = &serde_json::from_str::<Value>(&listed).unwrap()["scenarios"][0];
    assert_eq!(about["findings"], json!([["allowed-value-refused"]]));
    assert_has(&printed(&format!("explain {id}")), "tester/clean/key");
    for (wrong, error) in [
        ("--only tester/*", "those for testers need --profile tester"),
        ("--profile tester --suite 0.1.0 true", "--suite"),
        ("--profile tester --report text true", "a JSON report"),
        ("--profile tester --max-requests 50 true", "probe's budget"),
    ] {
        let refused = folder.coldconnect(&format!("run {wrong}"), 2);
        assert_has(&refused.stderr, error);
    }
}
