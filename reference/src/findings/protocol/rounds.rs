//! Calls that take more than one request: those that need input, and those that run as a task.

use serde_json::Value;

use super::word;
use crate::findings::list::Findings;
use crate::model::exchange::Exchange;
use crate::model::tools::tool::Tool;

/// Fewer characters than this cannot hold 64 random bits.
const SHORTEST_TASK_ID: usize = 11;

fn hold(
    id: &'static str,
    is_broken: bool,
    seen: &str,
    tool: &Tool,
    exchange: &Exchange,
    findings: &mut Findings,
) {
    let seen = || format!("{seen} {}.", exchange.how);
    (findings.about(exchange.request)).hold_as(id, is_broken, seen, |it| it.in_tool(&tool.name));
}

pub fn declined(tool: &Tool, exchange: &Exchange, findings: &mut Findings) {
    let seen = "A retry in which the user declines";
    hold(
        "elicitation-declined",
        exchange.is_a_breakdown(),
        seen,
        tool,
        exchange,
        findings,
    );
}

/// To take the state is lawful where nothing rests on it, and only the owner knows that.
pub fn tampered(tool: &Tool, exchange: &Exchange, findings: &mut Findings) {
    let seen = "A retry with a changed requestState";
    hold(
        "input-state",
        exchange.is_a_breakdown(),
        seen,
        tool,
        exchange,
        findings,
    );
}

/// The same call had been refused with -32021, before another declared the capability.
pub fn undeclared_again(
    tool: &Tool,
    is_served: bool,
    exchange: &Exchange,
    findings: &mut Findings,
) {
    let seen = "A call that had got -32021, sent again after one that declared the capability,";
    hold(
        "no-earlier-context",
        is_served,
        seen,
        tool,
        exchange,
        findings,
    );
}

pub fn task_id(tool: &Tool, id: &str, exchange: &Exchange, findings: &mut Findings) {
    let varying = id.trim_start_matches(|it: char| !it.is_ascii_digit());
    // A counter, or the time in milliseconds.
    let is_counted = varying.parse::<u64>().is_ok_and(|it| it < 10_u64.pow(13))
        && id
            .strip_suffix(varying)
            .is_some_and(|it| it.is_empty() || it.ends_with(['-', '_', ':']))
        && id.matches('-').count() < 4;
    let seen = || format!("A task has the id {}.", word(&id.into()));
    let is_broken = id.len() < SHORTEST_TASK_ID || is_counted;
    (findings.about(exchange.request))
        .hold_as("task-id", is_broken, seen, |it| it.in_tool(&tool.name));
}

/// `is_first` says that the task has only just been returned.
pub fn task_polled(tool: &Tool, is_first: bool, exchange: &Exchange, findings: &mut Findings) {
    if is_first {
        let seen = "tasks/get for a task that had just been returned";
        hold(
            "task-durable",
            exchange.has_failed(),
            seen,
            tool,
            exchange,
            findings,
        );
    }
    let Some(task) = exchange.result() else {
        return;
    };
    let status = task["status"].as_str().unwrap_or_default();
    let is_whole = match status {
        "completed" => task["result"].is_object(),
        "input_required" => task["inputRequests"].is_object(),
        _ => matches!(status, "working" | "cancelled" | "failed"),
    };
    let mut hold = |id, is_broken, lack: &str| {
        let seen = || format!("A task has the status {}, {lack}.", word(&task["status"]));
        (findings.about(exchange.request))
            .hold_as(id, is_broken, seen, |it| it.in_tool(&tool.name));
    };
    hold(
        "task-status",
        !is_whole,
        "which is unknown, or lacks what goes with it",
    );
    if status == "failed" {
        hold(
            "task-failed",
            !task["error"]["code"].is_i64(),
            "and no JSON-RPC error",
        );
    }
}

/// `id` is `task-update` or `task-cancel`, for a task that is not over.
pub fn acknowledged(
    id: &'static str,
    method: &str,
    tool: &Tool,
    exchange: &Exchange,
    findings: &mut Findings,
) {
    hold(id, exchange.has_failed(), method, tool, exchange, findings);
}

pub fn is_over(task: &Value) -> bool {
    !matches!(task["status"].as_str(), Some("working" | "input_required"))
}
