//! Reads what a model proposes, however it wraps it.

use serde_json::{Deserializer, Value};

use super::Task;
use crate::model::assistant::Turn;

/// Each is a place where reading starts again, so they bound the cost.
const MOST_OPENINGS: usize = 2_000;
const KEYS_OF_A_TASK: [&str; 7] = [
    "name", "request", "setup", "solution", "check", "answer", "undo",
];
const PARTS: [&str; 4] = ["setup", "solution", "check", "undo"];
/// What models write in place of a key, and the key.
const SYNONYMS: [(&str, &str); 6] = [
    ("args", "arguments"),
    ("checks", "check"),
    ("input", "arguments"),
    ("prompt", "request"),
    ("set_up", "setup"),
    ("set-up", "setup"),
];

/// Each task of a turn, or its name and why it cannot be read.
pub fn tasks_in(turn: &Turn) -> Vec<Result<Task, (String, String)>> {
    let mut found = Vec::new();
    for value in values_in(turn) {
        gather(value, &|it| it.get("solution").is_some(), &mut found);
    }
    let read = |(place, value): (usize, Value)| {
        let value = tidied(value, place);
        let name = value["name"].as_str().unwrap_or_default().to_owned();
        let task = serde_json::from_value::<Task>(value).map_err(|it| it.to_string());
        let checked = task.and_then(|task| {
            task.validate().map_err(|it| it.message)?;
            toml::Table::try_from(&task).map_err(|it| it.to_string())?;
            Ok(task)
        });
        checked.map_err(|why| (name, why))
    };
    found.into_iter().enumerate().map(read).collect()
}

/// The new description in a turn, which may also be all that the turn says.
pub fn description_in(turn: &Turn) -> Option<String> {
    let mut found = Vec::new();
    let values = values_in(turn);
    let is_prose = !values.iter().any(Value::is_object)
        || !turn.text.trim().starts_with(['{', '`']) && turn.calls.is_empty();
    for value in values {
        gather(value, &|it| it["description"].is_string(), &mut found);
    }
    let text = match found.first() {
        Some(it) => it["description"].as_str()?,
        None if is_prose => turn.text.trim().trim_matches(['`', '"']),
        None => return None,
    };
    Some(text.trim().to_owned()).filter(|it| !it.is_empty() && !turn.is_cut_off)
}

/// The arguments of its calls, and all JSON or TOML in its text. Of JSON that was cut off, the
/// whole parts are kept.
fn values_in(turn: &Turn) -> Vec<Value> {
    let mut values = Vec::from_iter(turn.calls.iter().map(|it| it.arguments.clone().into()));
    let text = turn.text.rsplit("</think>").next().unwrap_or_default();
    let blocks = text.split("```").filter(|it| it.contains("[[task"));
    values.extend(
        blocks.filter_map(|it| toml::from_str::<Value>(it.trim_start_matches("toml")).ok()),
    );
    values.extend(json_in(text));
    values
}

fn json_in(mut text: &str) -> Vec<Value> {
    let mut values = Vec::new();
    for _ in 0..MOST_OPENINGS {
        let Some(start) = text.find(['{', '[']) else {
            break;
        };
        let mut stream = Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let length = match stream.next() {
            Some(Ok(value)) => {
                values.push(value);
                stream.byte_offset()
            }
            _ => 1,
        };
        text = &text[start + length..];
    }
    values
}

fn gather(value: Value, is_wanted: &impl Fn(&Value) -> bool, found: &mut Vec<Value>) {
    let inner = match value {
        _ if is_wanted(&value) => return found.push(value),
        Value::Array(items) => items,
        Value::Object(fields) => fields.into_values().collect(),
        Value::String(text) => Vec::from_iter(serde_json::from_str(&text).ok()),
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .for_each(|it| gather(it, is_wanted, found));
}

/// A key of a model's own is dropped from a task, where it is a remark. In a call it may be an
/// expectation, so there it stays an error.
fn tidied(mut task: Value, place: usize) -> Value {
    drop_nulls(&mut task);
    respell(&mut task, &SYNONYMS);
    let Some(fields) = task.as_object_mut() else {
        return task;
    };
    fields.retain(|key, value| KEYS_OF_A_TASK.contains(&&**key) && value != "");
    (fields.entry("name")).or_insert_with(|| format!("task-{}", place + 1).into());
    for (_, part) in fields
        .iter_mut()
        .filter(|(key, _)| PARTS.contains(&key.as_str()))
    {
        if part.is_object() {
            *part = vec![part.take()].into();
        }
        for step in part.as_array_mut().into_iter().flatten() {
            respell(step, &SYNONYMS);
            respell(step, &[("name", "tool")]);
            let written = step.get("arguments").and_then(Value::as_str);
            if let Some(arguments) = written.and_then(|it| serde_json::from_str(it).ok()) {
                step["arguments"] = arguments;
            }
        }
    }
    task
}

fn respell(value: &mut Value, synonyms: &[(&str, &str)]) {
    let Some(fields) = value.as_object_mut() else {
        return;
    };
    for (written, key) in synonyms {
        if let Some(value) = fields.shift_remove(*written) {
            fields.entry(*key).or_insert(value);
        }
    }
}

/// A file of tasks has no way to write one.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, it| !it.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::model::assistant::Call;

    const TASK: &str = r#"{"request": "Who?", "solution": [{"tool": "who"}], "answer": "Ada"}"#;

    fn requests(turn: &Turn) -> Vec<String> {
        tasks_in(turn)
            .into_iter()
            .map(|it| it.unwrap().request)
            .collect()
    }

    #[rstest]
    #[case("TASK")]
    #[case("Here [1] you {are}:\n```json\n{\"tasks\": [TASK]}\n```\nEnjoy!")]
    #[case("<think>TASK</think>[TASK]")]
    #[case("{\"tasks\": [TASK, {\"request\": \"Cut\", \"solution\": [{\"to")]
    #[case(
        "```toml\n[[task]]\nrequest = 'Who?'\nanswer = 'Ada'\n[[task.solution]]\ntool = 'who'\n```"
    )]
    #[case(r#"{"prompt": "Who?", "why": 1, "undo": null, "solution": {"name": "who", "args": "{}"}, "answer": [7]}"#)]
    fn a_task_is_found_in_untidy_words(#[case] text: &str) {
        let text = text.replace("TASK", TASK);
        assert_eq!(
            requests(&Turn {
                text,
                ..Turn::default()
            }),
            ["Who?"]
        );
    }

    #[test]
    fn a_task_is_found_in_a_call_and_cannot_vouch_for_itself() {
        let task = TASK.replacen('{', r#"{"proven": "yes", "#, 1);
        let arguments = json!({ "tasks": format!("[{task}]") });
        let calls = vec![Call {
            tool: "submit".into(),
            arguments: arguments.as_object().unwrap().clone(),
        }];
        let found = tasks_in(&Turn {
            calls,
            ..Turn::default()
        });
        assert_eq!(found[0].as_ref().unwrap().proven, None);
    }
}
