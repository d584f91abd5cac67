//! Puts the fields that the evidence names into the stock replies, which may lack their parents.

use serde_json::{Value, json};

use crate::reproduce::draft::Draft;
use crate::reproduce::source::Found;

/// A JSON pointer, and what is served there, if anything is.
pub(in crate::reproduce) type Edit = (String, Option<Value>);

const MOST_FIELDS: usize = 200;
/// No field of a result or a document lies deeper.
const MOST_KEYS: usize = 8;

/// The keys of a `[[change]]`. They leave out the fields of [`of_tools`].
pub(super) fn change(draft: &Draft, found: Found, on: &str) -> Option<Value> {
    found.has_fields().then_some(())?;
    let is_document = matches!(on, "resource-metadata" | "issuer-document");
    let root = if is_document { "" } else { "/result" };
    let (mut set, mut omit) = (serde_json::Map::new(), Vec::new());
    for (pointer, served) in edits(draft, found) {
        let pointer = match pointer.strip_prefix("/tools/") {
            Some(_) if tool_at(draft, &pointer).is_some() => continue,
            Some(_) => format!("{root}{}", with_first_items(&pointer, 0)),
            None => format!("{root}{pointer}"),
        };
        match served {
            Some(value) => _ = set.insert(pointer, value),
            None => omit.push(pointer),
        }
    }
    let mut keys = json!({});
    if !set.is_empty() {
        keys["set"] = set.into();
    }
    if !omit.is_empty() {
        keys["omit"] = omit.into();
    }
    Some(keys)
}

/// Each edit to a tool that the report names, with the tool's name and a pointer into its definition.
pub(in crate::reproduce) fn of_tools<'a>(draft: &Draft<'a>) -> Vec<(&'a str, Edit)> {
    let all = draft.all().filter(Found::has_fields);
    (all.flat_map(|found| edits(draft, found)))
        .filter_map(|(pointer, served)| {
            let (name, rest) = tool_at(draft, &pointer)?;
            Some((name, (format!("/{rest}"), served)))
        })
        .collect()
}

fn tool_at<'a, 'p>(draft: &Draft<'a>, pointer: &'p str) -> Option<(&'a str, &'p str)> {
    let (index, rest) = pointer.strip_prefix("/tools/")?.split_once('/')?;
    let names = &draft.report.tools.as_ref()?.names;
    let name = names.get(index.parse::<usize>().ok()?)?;
    (rest != "name").then_some((name, rest))
}

/// Parents come before their fields.
fn edits(draft: &Draft, found: Found) -> Vec<Edit> {
    let Some(evidence) = found.evidence else {
        return Vec::new();
    };
    let served = (evidence.served.iter()).map(|(pointer, value)| (pointer, Some(value)));
    let missing = evidence.missing.iter().map(|pointer| (pointer, None));
    let is_sound =
        |pointer: &str| pointer.starts_with('/') && pointer.matches('/').count() <= MOST_KEYS;
    let (mut parents, mut fields) = (Vec::new(), Vec::new());
    for (pointer, value) in served
        .chain(missing)
        .filter(|it| is_sound(it.0))
        .take(MOST_FIELDS)
    {
        let kept = if pointer.starts_with("/tools/") { 3 } else { 0 };
        let pointer = with_first_items(&draft.names.key(pointer), kept);
        for (end, _) in pointer.match_indices('/') {
            let parent = &pointer[..end];
            parents.extend(stock_parent(found, parent).map(|it| (parent.to_owned(), Some(it))));
        }
        let value = value.and_then(|value| draft.names.field(value));
        fields.push(match pointer.strip_suffix("/0") {
            Some(list) if list != "/content" => {
                let whole = whole_list(draft, list).unwrap_or(Value::from_iter(value));
                (list.to_owned(), Some(whole))
            }
            _ => (pointer, value),
        });
    }
    parents.extend(fields);
    parents
}

/// The stock lists are short, so a fault goes to their first item, after the first `kept` keys.
fn with_first_items(pointer: &str, kept: usize) -> String {
    let keys = pointer.split('/').enumerate();
    let keys = keys.map(|(place, key)| match key.parse::<usize>() {
        Ok(_) if place >= kept => "0",
        _ => key,
    });
    Vec::from_iter(keys).join("/")
}

/// The report has these lists whole, and their sound items decide what else is found.
fn whole_list(draft: &Draft, pointer: &str) -> Option<Value> {
    let auth = draft.report.auth.as_ref()?;
    let mut documents = (auth.resource_metadata.iter().map(|it| json!(it)))
        .chain(auth.authorization_servers.iter().map(|it| json!(it)));
    let has_a_bad_item =
        |list: &&Value| (list.as_array()).is_some_and(|items| !items.iter().all(Value::is_string));
    documents.find_map(|document| {
        draft
            .names
            .field(document.pointer(pointer).filter(has_a_bad_item)?)
    })
}

/// A sound form of an object that the stock replies lack, or have in another kind.
fn stock_parent(found: Found, pointer: &str) -> Option<Value> {
    let is_at_fault = |shape: &str| found.faults().any(|fault| fault.starts_with(shape));
    let file = "file:///notes.txt";
    Some(match pointer.rsplit('/').next()? {
        "icons" => json!([{ "src": "{origin}/icon.png" }]),
        "0" if pointer != "/content/0" => return None,
        "0" if is_at_fault("content:image") => {
            json!({ "type": "image", "data": "AA==", "mimeType": "image/png" })
        }
        "0" if is_at_fault("content:audio") => {
            json!({ "type": "audio", "data": "AA==", "mimeType": "audio/wav" })
        }
        "0" if is_at_fault("content:resource_link") => {
            json!({ "type": "resource_link", "uri": file, "name": "notes" })
        }
        "0" if is_at_fault("content:resource") || is_at_fault("resource-contents") => {
            json!({ "type": "resource", "resource": { "uri": file, "text": "A note." } })
        }
        _ => return None,
    })
}

/// Makes an edit as a `[[change]]` would. Missing objects on the way are made.
pub(in crate::reproduce) fn apply(json: &mut Value, (pointer, served): &Edit) {
    let Some((parent, key)) = pointer.rsplit_once('/') else {
        return;
    };
    if json.pointer(parent).is_none() && served.is_some() {
        apply(json, &(parent.to_owned(), Some(json!({}))));
    }
    let key = key.replace("~1", "/").replace("~0", "~");
    match (json.pointer_mut(parent), served) {
        (Some(Value::Object(fields)), Some(value)) => _ = fields.insert(key, value.clone()),
        (Some(Value::Object(fields)), None) => _ = fields.shift_remove(&key),
        _ => {}
    }
}
