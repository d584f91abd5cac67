//! What is tried without a model, before anyone is blamed.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::desk::Desk;
use super::trial::{Trial, flaw_of};
use crate::model::json::text_of;
use crate::model::tasks::Task;
use crate::model::tasks::attempt::Attempt;
use crate::model::tasks::placeholders::names_in;
use crate::model::tasks::sent::{Ending, Sent};
use crate::model::tasks::wording::{holds, leaves, may_go_on, names_an_id, points_at};
use crate::model::tools::arguments::samples;
use crate::model::tools::tool::Tool;
use crate::model::tools::{safety, schema};
use crate::plans::check::caller::Stop;
use crate::plans::check::writes::look::PATIENCE;

const MOST_LOOKS: usize = 40;
const MOST_HANDLES: usize = 5;
const SHORTEST_HANDLE: usize = 3;

/// What came of a model's calls when they were sent again.
pub enum Echo {
    /// This one broke down.
    Breakdown(Box<Sent>),
    /// The check failed, as it did for the model.
    Same,
    /// The check passed or the set-up failed, so the server does not always do the same.
    Other,
}

pub async fn replay(desk: &Desk<'_, '_, '_>, task: &Task, attempt: &Attempt) -> Result<Echo, Stop> {
    let mut trial = Trial::new(desk, task).await;
    let mut echo = Echo::Other;
    if flaw_of(trial.prepare().await)?.is_none() {
        let then = &attempt.course.values.0;
        let both = |(name, now): (&String, &Value)| Some((text_of(then.get(name)?), now.clone()));
        let mut changes = Vec::from_iter(trial.course.values.0.iter().filter_map(both));
        let mut calls = Vec::new();
        for call in attempt.conduct.calls.iter().filter(|it| it.was_sent()) {
            let arguments = renewed("", &call.arguments, &changes, desk);
            let sent = desk.call(trial.lane, &call.tool, &arguments).await?;
            if sent.has_written() {
                changes.extend(
                    call.pick("id", &[])
                        .map(|it| text_of(&it))
                        .zip(sent.pick("id", &[])),
                );
            }
            if sent.ending == Ending::BrokeDown {
                echo = Echo::Breakdown(Box::new(sent));
                break;
            }
            calls.push(sent);
        }
        trial.adopt(&calls).await?;
        if matches!(echo, Echo::Other)
            && (trial.checks().is_empty() || flaw_of(trial.read_back().await)?.is_some())
        {
            echo = Echo::Same;
        }
    }
    trial.undo().await?;
    Ok(echo)
}

/// The arguments of an earlier try, with the names and ids of this one.
fn renewed(key: &str, value: &Value, changes: &[(String, Value)], desk: &Desk) -> Value {
    match value {
        Value::Array(items) => items
            .iter()
            .map(|it| renewed(key, it, changes, desk))
            .collect(),
        Value::Object(fields) => Value::Object(
            (fields
                .iter()
                .map(|(key, it)| (key.clone(), renewed(key, it, changes, desk))))
            .collect(),
        ),
        leaf => {
            let text = text_of(leaf);
            match changes.iter().find(|(old, _)| points_at(key, &text, old)) {
                Some((_, new)) if leaf.is_string() => text_of(new).into(),
                Some((_, new)) => text_of(new)
                    .parse()
                    .map_or_else(|_| new.clone(), Value::Number),
                None if leaf.is_string() => {
                    let is_a_name = |old: &str| desk.discretion.borrow().is_of_this_run(old);
                    let names = changes
                        .iter()
                        .filter(|(old, _)| is_a_name(old) && holds(&text, old));
                    names
                        .fold(text.clone(), |text, (old, new)| {
                            text.replace(old, &text_of(new))
                        })
                        .into()
                }
                None => leaf.clone(),
            }
        }
    }
}

/// Whether a model that knows only the request could find what the solution sends in this input. It
/// could, unless every way to look has been tried.
pub async fn is_findable(
    desk: &Desk<'_, '_, '_>,
    task: &Task,
    step: usize,
    input: &str,
) -> Result<bool, Stop> {
    let mut trial = Trial::new(desk, task).await;
    let has_failed = flaw_of(trial.prepare().await)?.is_some();
    let written = &task.solution[step].arguments[input];
    let is_shut_out = |it: &Tool| desk.kit.callable(&it.name).is_err() && safety::may_only_read(it);
    let mut is_found = has_failed
        || !trial.course.values.know_all_in(written)
        || desk.tools.iter().any(is_shut_out)
        || names_in(written).is_empty() && !is_within_reach(&trial, step, input);
    let value = trial.course.values.value(written, &Value::Null);
    if let Some((_, value)) = leaves(&value).first().filter(|_| !is_found) {
        let tool = &task.solution[step].tool;
        trial.patience = PATIENCE;
        let mut pauses = trial.pauses(trial.has_written());
        is_found = (trial.course.solution.iter())
            .any(|it| it.shows(value) && it.input_with(value).is_none());
        while !is_found {
            is_found = may_be_shown(&trial, value, tool).await?;
            if is_found || !pauses.next().await {
                break;
            }
        }
    }
    trial.undo().await?;
    Ok(is_found)
}

/// Whether our own search could find a thing that no set-up has made: the request must describe it,
/// and no tool may need another id to show it.
fn is_within_reach(trial: &Trial, step: usize, input: &str) -> bool {
    let needs_another_id = |tool: &Tool| {
        schema::required(tool.input_schema()).any(|it| names_an_id(it) && it != input)
    };
    trial.course.solution.get(step).is_some()
        && !handles(trial).is_empty()
        && !trial.desk.readers().any(needs_another_id)
}

/// What the request calls the task's things by.
fn handles(trial: &Trial) -> Vec<String> {
    let request = trial.course.values.text(&trial.task.request);
    let mut all = trial.course.values.fresh_names();
    for sent in &trial.course.solution {
        match &sent.data {
            Value::String(text) => {
                let words = request.split(|c: char| !c.is_alphanumeric());
                all.extend(words.filter(|it| holds(text, it)).map(String::from));
            }
            data => all.extend(leaves(data).into_iter().map(|(_, it)| it)),
        }
    }
    let mut seen = HashSet::new();
    all.retain(|it| it.len() >= SHORTEST_HANDLE && holds(&request, it) && seen.insert(it.clone()));
    all.truncate(MOST_HANDLES);
    all
}

/// Asks the reading tools with what the request and the task's calls hold, those about `near` first.
pub async fn may_be_shown(
    trial: &Trial<'_, '_, '_, '_>,
    value: &str,
    near: &str,
) -> Result<bool, Stop> {
    let mut readers = Vec::from_iter(trial.desk.readers());
    let things = trial.desk.nouns(near);
    let is_near = |tool: &Tool| {
        trial
            .desk
            .nouns(&tool.name)
            .iter()
            .any(|it| things.contains(it))
    };
    readers.sort_by_key(|it| !is_near(it));
    let looks = readers.iter().flat_map(|&tool| {
        ways_to_ask(trial, tool, value)
            .into_iter()
            .map(move |it| (tool, it))
    });
    for (count, (tool, arguments)) in looks.enumerate() {
        if count == MOST_LOOKS {
            return Ok(is_near(tool));
        }
        let sent = trial.desk.call(trial.lane, &tool.name, &arguments).await?;
        let is_unsure =
            sent.ending == Ending::Unjudged || sent.has_worked() && may_go_on(&sent.text);
        if sent.shows(value) && sent.input_with(value).is_none() || is_unsure && is_near(tool) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn ways_to_ask(trial: &Trial, tool: &Tool, wanted: &str) -> Vec<Value> {
    let (course, root) = (&trial.course, tool.input_schema());
    let calls = || course.setup.iter().chain(&course.solution).rev();
    let mut base = samples(root).next().map_or(json!({}), |it| it.values);
    let Some(fields) = base.as_object_mut() else {
        return Vec::new();
    };
    for key in schema::required(root) {
        let sent = calls().filter_map(|it| it.arguments.get(key).cloned());
        let given = (calls().filter(|_| names_an_id(key)))
            .filter_map(|it| it.pick(key, &[]).or_else(|| it.pick("id", &[])));
        let known = sent.chain(given).find(|it| text_of(it) != wanted);
        fields.extend(known.map(|it| (key.to_owned(), it)));
    }
    let handles = handles(trial);
    let mut ways = vec![base.clone()];
    for (key, input) in root["properties"].as_object().into_iter().flatten() {
        let mut branches = [input].into_iter().chain(schema::branches(input));
        if input.get("enum").is_none()
            && branches.any(|it| schema::types(it).any(|it| it == "string"))
        {
            for name in &handles {
                ways.push_mut(base.clone())[key] = name.as_str().into();
            }
        }
    }
    ways
}
