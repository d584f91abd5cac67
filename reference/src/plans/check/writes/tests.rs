//! The guard, on arguments that a model might make.

use rstest::rstest;
use serde_json::{Value, json};

use super::arguments::with_another_ending;
use super::guard::Guard;
use super::ids::Id;
use super::kit::Kit;
use super::ledger::{Ledger, State, Thing};
use crate::model::tools::tool::Tool;
use crate::plans::check::names::{Names, marks};
use crate::plans::check::options::Options;

/// Each input is written `name` or, if it is required, `name!`.
const TOOLS: [(&str, &str); 27] = [
    ("create_document", "filename!"),
    ("add_heading", "filename! text!"),
    ("bank_write", "projectName! fileName! content!"),
    ("bank_read", "projectName! fileName!"),
    ("lock_note", "id! project!"),
    ("note_add_tag", "id! tag!"),
    ("note_remove_tag", "id! tag!"),
    ("append_to_file", "path! text!"),
    ("note_comment_delete", "note_id! id!"),
    ("add_contact", "name! email!"),
    ("remove_contact", "email!"),
    ("save_settings", "text!"),
    ("create_note", "title! project! body notify"),
    ("get_note", "id! project!"),
    ("search_notes", "query! action"),
    ("update_note", "id project! title body assignee_id status"),
    ("delete_note", "id! project! all"),
    ("purge_notes", "title filter"),
    ("delete_user", "id!"),
    ("add_comment", "note_id! text!"),
    ("delete_comment", "note_id! comment_id!"),
    ("set_default_note", "note_id!"),
    ("update_profile", "name!"),
    ("write_file", "path! content!"),
    ("read_file", "path!"),
    ("move_file", "source! destination!"),
    ("send_note", "id!"),
];

fn tool((name, inputs): (&str, &str)) -> Tool {
    let kind = |it: &str| {
        if matches!(it, "all" | "notify") {
            "boolean"
        } else {
            "string"
        }
    };
    let names = inputs.split(' ').map(|it| it.trim_end_matches('!'));
    let properties = Value::from_iter(names.map(|it| (it, json!({ "type": kind(it) }))));
    let required = Vec::from_iter(inputs.split(' ').filter_map(|it| it.strip_suffix('!')));
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    Tool::new(json!({ "name": name, "inputSchema": schema })).unwrap()
}

/// The run has created the note 17 in the project p, a note 18 that is gone, a note whose id 19 is
/// only claimed, and a file. `@` stands for the start of its names.
#[rstest]
#[case("create_note", json!({"title": "Trip @9", "project": "p"}), true)]
#[case("create_note", json!({"title": "Trip", "project": "p", "body": "@9"}), false)]
#[case("create_note", json!({"title": "@9", "project": "p", "notify": true}), false)]
#[case("create_note", json!({"title": "@9", "project": "p", "id": "1"}), false)]
#[case("search_notes", json!({"query": "how to delete a file"}), true)]
#[case("search_notes", json!({"query": "x", "action": "purge"}), false)]
#[case("update_note", json!({"id": "17", "project": "p", "title": "Any words"}), true)]
#[case("update_note", json!({"id": "1", "project": "p", "title": "@1"}), false)]
#[case("update_note", json!({"project": "p", "title": "@1"}), false)]
#[case("update_note", json!({"id": "17", "project": "q"}), false)]
#[case("update_note", json!({"id": "17"}), false)]
#[case("update_note", json!({"id": "17", "project": "p", "assignee_id": "17"}), false)]
#[case("update_note", json!({"id": "17", "project": "p", "status": "published"}), false)]
#[case("delete_note", json!({"id": 17, "project": "p"}), true)]
#[case("delete_note", json!({"id": ["17", "1"], "project": "p"}), false)]
#[case("delete_note", json!({"id": "17,1", "project": "p"}), false)]
#[case("delete_note", json!({"id": {"$ne": "17"}, "project": "p"}), false)]
#[case("delete_note", json!({"id": "18", "project": "p"}), false)]
#[case("delete_note", json!({"id": "19", "project": "p"}), false)]
#[case("delete_note", json!({"id": "17", "project": "p", "all": true}), false)]
#[case("purge_notes", json!({"title": "@1"}), true)]
#[case("purge_notes", json!({}), false)]
#[case("purge_notes", json!({"id": "17"}), false)]
#[case("purge_notes", json!({"title": "@1", "filter": "*"}), false)]
#[case("delete_user", json!({"id": "17"}), false)]
#[case("add_comment", json!({"note_id": "17", "text": "@9"}), true)]
#[case("add_comment", json!({"note_id": "1", "text": "@9"}), false)]
#[case("delete_comment", json!({"note_id": "17", "comment_id": "17"}), false)]
#[case("set_default_note", json!({"note_id": "17"}), false)]
#[case("update_profile", json!({"name": "@1"}), false)]
#[case("write_file", json!({"path": "notes/@9.md", "content": "x"}), true)]
#[case("write_file", json!({"path": "/srv/@4.txt", "content": "x"}), true)]
#[case("write_file", json!({"path": "notes.md", "content": "@9"}), false)]
#[case("write_file", json!({"path": "@9/../notes.md", "content": "x"}), false)]
#[case("move_file", json!({"source": "@4.txt", "destination": "@9.txt"}), true)]
#[case("move_file", json!({"source": "@4.txt", "destination": "notes.md"}), false)]
#[case("move_file", json!({"source": "notes.md", "destination": "@9.txt"}), false)]
#[case("add_contact", json!({"name": "Ada", "email": "@9.a"}), true)]
#[case("add_contact", json!({"name": "@9", "email": "ada"}), false)]
#[case("remove_contact", json!({"email": "ada"}), false)]
#[case("save_settings", json!({"text": "@9"}), false)]
#[case("note_add_tag", json!({"id": "17", "tag": "@9"}), true)]
#[case("note_add_tag", json!({"id": "1", "tag": "@9"}), false)]
#[case("note_comment_delete", json!({"note_id": "17", "id": "17"}), false)]
#[case("append_to_file", json!({"path": "@4.txt", "text": "@9"}), true)]
#[case("append_to_file", json!({"path": "notes.md", "text": "@9"}), false)]
#[case("lock_note", json!({"id": "17", "project": "p"}), false)]
#[case("send_note", json!({"id": "17"}), false)]
fn a_call_may_name_only_what_the_run_created(
    #[case] name: &str,
    #[case] arguments: Value,
    #[case] is_allowed: bool,
) {
    let (names, tools) = (Names::new(7), TOOLS.map(tool));
    let mut options = Options::new("");
    options.allows_writes = Box::new(|_| true);
    let things = [
        ("create_note", "1", Some(("17", true)), State::Made),
        ("create_note", "2", Some(("18", true)), State::Gone),
        ("create_note", "3", Some(("19", false)), State::Made),
        ("write_file", "4.txt", None, State::Made),
    ];
    let things = things
        .into_iter()
        .enumerate()
        .map(|(number, (by, name, id, state))| Thing {
            number,
            by: by.into(),
            name: names.of(name),
            marks: marks(&names.of(name)),
            ids: Vec::from_iter(id.map(|(id, is_proven)| Id {
                key: "id".into(),
                value: id.into(),
                is_proven,
                is_labelled: true,
            })),
            scope: id
                .map(|_| ("project".into(), "p".into()))
                .into_iter()
                .collect(),
            state,
            ..Thing::default()
        });
    let (kit, ledger) = (
        Kit::new(&tools, false, &options),
        Ledger {
            things: things.collect(),
            ..Ledger::default()
        },
    );
    let guard = Guard {
        kit: &kit,
        ledger: &ledger,
        names: &names,
        options: &options,
    };
    let arguments =
        serde_json::from_str(&arguments.to_string().replace('@', &names.of(""))).unwrap();
    let verdict = kit.shape(name).map(|it| guard.judge(it, &arguments, false));
    assert_eq!(matches!(verdict, Some(Ok(_))), is_allowed, "{verdict:?}");
}

#[test]
fn an_error_may_name_the_ending_of_a_new_file() {
    let path = |ending: &str| json!({ "path": Names::new(7).of(&format!("0.{ending}")) });
    let error = "'a.txt' must point to an Excel file (.xlsm, .xlsx)";
    assert_eq!(with_another_ending(&path("txt"), error), Some(path("xlsx")));
    assert_eq!(with_another_ending(&path("xlsx"), error), None);
    assert_eq!(with_another_ending(&path("txt"), "See app.log."), None);
}

#[rstest]
#[case("create_document", "filename")]
#[case("add_heading", "text")]
#[case("bank_write", "fileName")]
#[case("write_file", "path")]
#[case("append_to_file", "text")]
#[case("add_contact", "email")]
fn a_new_thing_is_named_by_its_own_input(#[case] name: &str, #[case] input: &str) {
    let (tools, mut options) = (TOOLS.map(tool), Options::new(""));
    options.allows_writes = Box::new(|_| true);
    let kit = Kit::new(&tools, false, &options);
    let shape = kit.shape(name).filter(|it| it.creates()).unwrap();
    assert_eq!(shape.naming().unwrap().input.name(), input);
}

#[rstest]
#[case("Creates a new page.", false)]
#[case("Creates a page, or overwrites it.", true)]
fn a_tool_that_only_promises_to_create_need_not_update(
    #[case] description: &str,
    #[case] updates: bool,
) {
    let mut entry = tool(("page_write", "path! content!")).entry().clone();
    entry["description"] = description.into();
    let (tools, mut options) = (
        [Tool::new(entry).unwrap(), tool(("page_read", "path!"))],
        Options::new(""),
    );
    options.allows_writes = Box::new(|_| true);
    let kit = Kit::new(&tools, false, &options);
    assert_eq!(
        kit.updaters(kit.shape("page_write").unwrap()).len(),
        usize::from(updates)
    );
}
