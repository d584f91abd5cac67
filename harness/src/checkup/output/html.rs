//! `--html`: what `templates/check.html` shows.

use std::collections::BTreeMap;

use anyhow::Result;
use coldconnect_golden::{Severity, Task};
use serde_json::json;

use super::cases::{FULL, blocks};
use crate::checkup::causes::Cause;
use crate::checkup::digest::{Digest, NO_PROMISE};
use crate::checkup::tasks;
use crate::checkup::words::{name, one_line, sentence};
use crate::output::page;

pub(crate) fn render(digest: &Digest) -> Result<String> {
    let entry = |cause: &Cause| {
        json!({
            "cause": cause,
            "label": cause.label(),
            "classes": classes(cause),
            "fix": cause.first_fix().map(|it| one_line(it, usize::MAX)),
            "blocks": blocks(cause, FULL),
        })
    };
    let task = |task: &Task| {
        json!({
            "name": name(&task.name),
            "result": task.result,
            "tries": tasks::tries(task),
            "outline": tasks::outline(task),
            "calls": tasks::calls(task),
        })
    };
    let checkup = digest.report.check.as_ref();
    let values = json!({
        "check": digest,
        "entries": Vec::from_iter(digest.causes.iter().map(entry)),
        "classes": BTreeMap::from_iter(digest.causes.iter().map(|it| (&it.id, classes(it)))),
        "filters": filters(digest),
        "tasks": Vec::from_iter(digest.tasks().iter().map(task)),
        "models": Vec::from_iter(checkup.iter().flat_map(|it| &it.models).map(tasks::model)),
        "verdict": digest.gate.as_ref().map(|it| it.sentence()).or(digest.shortfall.map(sentence)),
        "no_promise": NO_PROMISE,
    });
    page::render(
        "check.html",
        include_str!("../../../templates/check.html"),
        values,
    )
}

/// The filters that show it. One that does not count has no severity to be found by.
fn views(cause: &Cause) -> impl Iterator<Item = String> {
    let severity = cause.counts().then(|| cause.severity.to_string());
    let recent = cause.is_recent.then(|| "new".to_owned());
    [recent, severity, Some(cause.area.to_string())]
        .into_iter()
        .flatten()
}

fn classes(cause: &Cause) -> String {
    Vec::from_iter(views(cause).map(|it| format!("is-{it}"))).join(" ")
}

/// Each that shows some of the findings and not all, with their number.
fn filters(digest: &Digest) -> Vec<(String, usize)> {
    let severities = [Severity::High, Severity::Medium, Severity::Low].map(|it| it.to_string());
    let areas = digest.areas.iter().map(|it| it.area.to_string());
    let counted = |view: String| {
        let count = (digest.causes.iter())
            .filter(|it| views(it).any(|it| it == view))
            .count();
        (count > 0 && count < digest.causes.len()).then_some((view, count))
    };
    let all = ["new".to_owned()]
        .into_iter()
        .chain(severities)
        .chain(areas);
    all.filter_map(counted).collect()
}
