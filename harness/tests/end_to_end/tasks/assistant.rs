//! What a competent model does with the notes. It goes by the tools' words, and knows no fault.

use serde_json::{Value, json};

use crate::scripted::{Heard, Move, ScriptedModel};

pub const SAMPLE: &str = include_str!("../../samples/tasks-v1.toml");

/// The sample's tasks of these names, or all of them.
pub fn sample(names: &[&str]) -> Vec<Value> {
    let file: Value = toml::from_str(SAMPLE).unwrap();
    let mut tasks = file["task"].as_array().unwrap().clone();
    tasks.retain(|it| names.is_empty() || names.iter().any(|name| it["name"] == *name));
    tasks
}

pub fn file_of(tasks: &[Value]) -> String {
    toml::to_string(&json!({"schema_version": 1, "task": tasks})).unwrap()
}

pub fn is_a_try(heard: &Heard) -> bool {
    heard.tools.iter().any(|it| it.name == "get_note")
}

/// It proposes `tasks`. Every role solves the built-in task, but for those that cannot.
pub fn model(tasks: Vec<Value>) -> ScriptedModel {
    ScriptedModel::start(move |heard| competent(heard, &tasks)).sparing(|heard| !is_a_try(heard))
}

pub fn competent(heard: &Heard, tasks: &[Value]) -> Move {
    if heard.system.starts_with("You write test tasks") {
        return Move::say(format!(
            "Here they are:\n```json\n{}\n```",
            json!({"tasks": tasks})
        ));
    } else if heard.system.starts_with("You improve the description") {
        let new = "Changes a note at once, unlike edit_note. Give the delay in seconds.";
        return Move::say(json!({"description": new}).to_string());
    }
    let read = |place: usize| {
        serde_json::from_str::<Value>(&heard.steps[place].result).unwrap_or_default()
    };
    match (is_a_try(heard), heard.steps.len()) {
        (false, 0) => Move::call("list_parcels", json!({})),
        (false, 1) => Move::call("get_parcel", json!({"id": read(0)["parcels"][0]["id"]})),
        (false, _) => Move::say(format!("It is {}.", read(1)["pickup_code"])),
        (true, _) => with_the_notes(heard, read),
    }
}

fn with_the_notes(heard: &Heard, read: impl Fn(usize) -> Value) -> Move {
    let request = &heard.user[0];
    let words = request.split(' ').map(|it| it.trim_end_matches(['.', '?']));
    let names = Vec::from_iter(words.filter(|it| it.starts_with("ccheck-")));
    let verb = request.split(' ').next().unwrap();
    let id = || {
        let notes = read(0)["notes"].as_array().cloned().unwrap_or_default();
        let own = notes.into_iter().find(|it| it["title"] == names[0]);
        own.map(|it| it["id"].clone()).filter(Value::is_string)
    };
    let has_the_words = |words: &str| heard.tools.iter().find(|it| it.description.contains(words));
    let changer = has_the_words("unlike")
        .or(has_the_words("Changes"))
        .unwrap();
    match (verb, heard.steps.len()) {
        ("Write", 0) => Move::call("create_note", json!({"title": names[0]})),
        ("Which", 0) => Move::call("search_notes", json!({"query": "leeks"})),
        ("Which", _) => Move::say(format!("That is {}.", read(0)["notes"][0]["title"])),
        ("Delete", 0) => Move::call("search_notes", json!({"query": names[0]})),
        (_, 0) => Move::call("list_notes", json!({})),
        ("Write", _) => Move::say("Done."),
        (_, 1) if id().is_none() => Move::say("I cannot find that note."),
        ("Rename", 1) => Move::call(&changer.name, json!({"id": id(), "title": names[1]})),
        ("Remind", 1) => {
            let knows_the_unit =
                format!("{}{}", changer.description, changer.schema).contains("seconds");
            Move::call(
                &changer.name,
                json!({"id": id(), "delay": if knows_the_unit { 300 } else { 5 }}),
            )
        }
        ("Delete", 1) => Move::call("delete_note", json!({"id": id()})),
        ("What", 1) => Move::call("get_note", json!({"id": id()})),
        ("What", _) => Move::say(format!("It says {}.", read(1)["body"])),
        _ => Move::say("Done."),
    }
}
