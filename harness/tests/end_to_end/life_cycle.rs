//! What `check` writes, it reads back and removes, and it leaves everyone else's records as they are.
//! The tester suite plants each fault.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::{Folder, assert_has, exits};
use crate::stdio::graver;
use crate::support::Need::{Program, Python};
use crate::support::{python, repository, trials};

/// As Python writes it, so that a store which has been written back is the same byte for byte.
const RECORDS: &str = r#"{"notes": [{"project": "proj", "id": 1, "title": "Rent", "body": "Due"}, {"project": "other", "id": 2, "title": "Plans", "body": ""}], "keys": {"test": "mine"}, "people": [{"name": "test", "bio": ""}], "lines": []}"#;
const KEY: &str = "k7Q2m9X4w1Z8r5T3v6B0";

pub fn trials() -> Vec<Trial> {
    trials![
        [Python] => each_manner_is_read_back_and_left_as_it_was, faults_show_in_plain_text,
            an_id_that_is_anothers_is_never_written_to, what_cannot_be_removed_is_made_once_and_listed,
            a_tool_that_sends_needs_its_exact_name, an_empty_thing_is_not_a_lost_one, a_killed_check_is_cleaned_up_from_its_ledger,
            an_id_that_has_gone_to_another_is_left_alone, nothing_is_written_without_a_ledger;
        [Python, Program("kill")] => an_interrupted_check_cleans_up;
    ]
}

fn store() -> Folder {
    let folder = Folder::new();
    folder.write("store.json", RECORDS);
    folder
}

fn command(folder: &Folder, options: &str, manner: &str) -> Command {
    let always = "--ledger ledgers --allow-writes * --only contract,robustness";
    let mut command = folder.command(&format!("check {always} --env API_KEY={KEY} {options} --"));
    let script = repository().join("harness/tests/unruly/store_server.py");
    command.arg(python()).arg(script).args(manner.split(' '));
    command
}

fn report(folder: &Folder, options: &str, manner: &str, code: i32) -> Value {
    serde_json::from_str(&exits(&mut command(folder, options, manner), code).stdout).unwrap()
}

fn ledgers(folder: &Folder) -> Vec<String> {
    let files = std::fs::read_dir(folder.path("ledgers")).unwrap();
    Vec::from_iter(files.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap()))
}

fn read_back(report: &Value) -> Value {
    let mut checked = report["checked"].as_array().unwrap().iter();
    (checked.find(|it| it["check"] == "life-cycle")).map_or(json!([]), |it| it["tools"].clone())
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.read("store.json"), RECORDS);
    assert_eq!(ledgers(folder), [""; 0]);
}

fn each_manner_is_read_back_and_left_as_it_was() {
    for (manner, tools) in [
        (
            "notes",
            json!([
                "create_note",
                "delete_note",
                "get_note",
                "list_notes",
                "update_note"
            ]),
        ),
        (
            "contacts",
            json!(["add_contact", "get_contact", "remove_contact"]),
        ),
        ("keys", json!(["delete_key", "get_value", "set_value"])),
        (
            "batches",
            json!(["create_persons", "delete_persons", "read_graph"]),
        ),
    ] {
        let folder = store();
        let report = report(&folder, "", manner, 0);
        assert_eq!(read_back(&report), tools, "{:#}", report["not_checked"]);
        assert_eq!(graver(&report), [""; 0]);
        assert_eq!(report["left_on_server"], json!([]));
        assert_untouched(&folder);
    }
}

fn faults_show_in_plain_text() {
    for (manner, code, finding) in [
        ("notes wipes", 1, "update-wipes update_note update"),
        ("contacts ignores", 0, "field-ignored add_contact create"),
        ("keys empty", 0, "bad-input-crash get_value empty-text"),
        ("notes ascii", 0, "text-mangled create_note changed"),
    ] {
        let folder = store();
        assert_eq!(graver(&report(&folder, "", manner, code)), [finding]);
        assert_untouched(&folder);
    }
}

fn an_id_that_is_anothers_is_never_written_to() {
    let folder = store();
    let report = report(&folder, "", "notes count", 0);
    assert_eq!(graver(&report), [""; 0]);
    let notes = folder.json("store.json")["notes"]
        .as_array()
        .unwrap()
        .clone();
    let before: Value = serde_json::from_str(RECORDS).unwrap();
    assert_eq!(json!(notes[..2]), before["notes"]);
    let left = report["left_on_server"].as_array().unwrap();
    let places = notes[2..].iter().map(|it| json!({ "tool": "create_note", "name": format!("{}, in proj", it["title"].as_str().unwrap()) }));
    assert_eq!(*left, Vec::from_iter(places));
}

fn what_cannot_be_removed_is_made_once_and_listed() {
    let folder = store();
    let ran = exits(&mut command(&folder, "", "logs"), 0);
    let (report, lines) = (
        serde_json::from_str::<Value>(&ran.stdout).unwrap(),
        folder.json("store.json")["lines"].clone(),
    );
    assert_eq!(lines.as_array().unwrap().len(), 1);
    assert_eq!(
        report["left_on_server"],
        json!([{ "tool": "add_line", "name": lines[0] }])
    );
    assert_has(
        &report["not_checked"].to_string(),
        "Its write is unconfirmed",
    );
    assert_has(&ran.stderr, "coldconnect check --clean-up --ledger ledgers");
    assert_has(
        &exits(&mut command(&folder, "--clean-up", "logs"), 1).stdout,
        "by add_line",
    );
}

fn an_empty_thing_is_not_a_lost_one() {
    let report = report(&store(), "", "shelves", 0);
    assert_eq!(graver(&report), [""; 0]);
    assert_eq!(report["left_on_server"][0]["tool"], "create_shelf");
}

fn a_tool_that_sends_needs_its_exact_name() {
    let folder = store();
    report(&folder, "--allow-writes send_reminder", "notes", 0);
    assert!(folder.json("store.json")["sent"].is_string());
}

/// The server has stored a second note, and has not yet said so.
fn in_mid_call(folder: &Folder) -> Child {
    folder.write("pause", "");
    let mut command = command(folder, "--json report.json", "notes");
    let mut check = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.path("paused").exists() {
        assert!(check.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    check
}

fn killed() -> Folder {
    let folder = store();
    let mut check = in_mid_call(&folder);
    let running = exits(&mut command(&folder, "--clean-up", "notes"), 0);
    assert_has(&running.stdout, "Nothing to clean up");
    check.kill().unwrap();
    check.wait().unwrap();
    folder
}

fn a_killed_check_is_cleaned_up_from_its_ledger() {
    let folder = killed();
    let [ledger] = &ledgers(&folder)[..] else {
        panic!("one ledger is due");
    };
    for note in &folder.json("store.json")["notes"].as_array().unwrap()[2..] {
        assert_has(ledger, note["title"].as_str().unwrap());
    }
    assert!(!ledger.contains(KEY));
    assert_has(
        &exits(&mut command(&folder, "--clean-up", "notes"), 0).stdout,
        "Cleaned up",
    );
    assert_untouched(&folder);
}

fn an_id_that_has_gone_to_another_is_left_alone() {
    let folder = killed();
    let taken = RECORDS.replace(r#""project": "other""#, r#""project": "proj""#);
    folder.write("store.json", &taken);
    exits(&mut command(&folder, "--clean-up", "notes"), 0);
    assert_eq!(folder.read("store.json"), taken);
}

fn an_interrupted_check_cleans_up() {
    let folder = store();
    let mut check = in_mid_call(&folder);
    exits(
        Command::new("kill").args(["-INT", &check.id().to_string()]),
        0,
    );
    std::fs::remove_file(folder.path("pause")).unwrap();
    assert_eq!(check.wait().unwrap().code(), Some(130));
    assert_eq!(folder.json("report.json")["left_on_server"], json!([]));
    assert_untouched(&folder);
}

fn nothing_is_written_without_a_ledger() {
    let folder = store();
    folder.write("ledgers", "a file is in the way");
    let report = report(&folder, "", "logs", 0);
    assert_has(&report["not_checked"].to_string(), "cannot be written");
    assert_eq!(folder.read("store.json"), RECORDS);
}
