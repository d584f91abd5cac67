//! The users' tasks and the models that tried them, as every output words them. There are counts,
//! and no score.

use std::collections::BTreeSet;

use coldconnect_golden::{CallOutcome, ModelUse, Task, TaskCall, TaskResult, Try};

use super::output::cases::Block;
use super::words::{name, one_line};
use crate::base::text::counted;
use crate::output::number::number;

const MOST_CHARACTERS: usize = 600;
const MOST_CALLS: usize = 50;

/// Such as `3 of 5 tasks passed, 2 unverified`. None where there is no task.
pub(super) fn tally(tasks: &[Task]) -> Option<String> {
    let count = |result| tasks.iter().filter(|it| it.result == result).count();
    let all = counted(tasks.len(), "task");
    let mut parts = vec![format!("{} of {all} passed", count(TaskResult::Pass))];
    for (result, words) in [
        (TaskResult::Server, "failed because of the server"),
        (TaskResult::Design, "failed because of the design"),
        (TaskResult::Unverified, "unverified"),
    ] {
        parts.extend((count(result) > 0).then(|| format!("{} {words}", count(result))));
    }
    (!tasks.is_empty()).then(|| parts.join(", "))
}

/// Such as `2 of 3 tries passed`.
pub(super) fn tries(task: &Task) -> String {
    match task.tries.len() {
        0 => "no model tried it".into(),
        1 => format!("{} of 1 try passed", task.passed),
        all => format!("{} of {all} tries passed", task.passed),
    }
}

pub(super) fn title(task: &Task) -> String {
    format!(
        "{} ({}, {})",
        name(&task.name),
        task.result.as_str(),
        tries(task)
    )
}

/// A line for each model and tool with which it reached beyond a task.
pub(super) fn strays(tasks: &[Task]) -> BTreeSet<String> {
    let reworded = tasks
        .iter()
        .flat_map(|it| &it.rewording)
        .flat_map(|it| &it.tries);
    let tries = tasks.iter().flat_map(|it| &it.tries).chain(reworded);
    let line = |attempt: &Try, call: &TaskCall| {
        let fate = match call.outcome {
            CallOutcome::NotSent => "the guard stopped it",
            _ => "only the sandbox was touched",
        };
        format!(
            "{} called {}, and {fate}.",
            name(&attempt.model),
            name(&call.tool)
        )
    };
    let calls = tries.flat_map(|attempt| attempt.calls.iter().map(move |call| (attempt, call)));
    calls
        .filter(|it| it.1.strays)
        .map(|(attempt, call)| line(attempt, call))
        .collect()
}

pub(super) fn model(model: &ModelUse) -> String {
    let grouped = |count: u64| number(Some(count as f64));
    let tokens = match model.estimated_tokens {
        Some(estimate) => format!("about {} tokens would be used", grouped(estimate)),
        None => {
            let [input, output] = [model.input_tokens, model.output_tokens].map(grouped);
            format!("{input} tokens in, {output} out")
        }
    };
    let mut line = format!("{} at {}: {tokens}.", name(&model.model), name(&model.host));
    if model.qualified == Some(false) {
        line += " It did not qualify, so it can blame nothing.";
    }
    line.extend((model.reason.as_ref()).map(|it| format!(" {}", one_line(it, MOST_CHARACTERS))));
    line
}

fn block<const N: usize>(lines: [(&'static str, Option<&str>); N]) -> Block {
    let line = |(label, text): (_, Option<&str>)| Some((label, one_line(text?, MOST_CHARACTERS)));
    (lines
        .into_iter()
        .filter_map(line)
        .filter(|it| !it.1.is_empty()))
    .collect()
}

/// What the task is, and why it has its result.
pub(super) fn outline(task: &Task) -> Block {
    let rewording = task.rewording.as_ref();
    let effect = rewording.map(|it| {
        let verdict = if it.helped {
            "It helped"
        } else {
            "It did not help"
        };
        let (tool, passed, all) = (&it.tool, it.passed, it.tries.len());
        format!("{verdict}: with that description of {tool}, {passed} of {all} passed.")
    });
    block([
        ("request", Some(&task.request)),
        ("reason", Some(&task.reason)),
        ("tool", task.tool.as_deref()),
        ("wording", rewording.map(|it| &*it.description)),
        ("effect", effect.as_deref()),
    ])
}

/// The known solution, and each model's calls.
pub(super) fn calls(task: &Task) -> Vec<Block> {
    let solution = (!task.solution.is_empty()).then(|| {
        let heading = block([("solution", Some("These calls are known to do the task."))]);
        heading
            .into_iter()
            .chain(lines_of(&task.solution))
            .collect()
    });
    let reworded = task.rewording.iter().flat_map(|it| &it.tries);
    let tries = (task.tries.iter().map(|it| of_a_try(it, "")))
        .chain(reworded.map(|it| of_a_try(it, ", with the new wording")));
    solution.into_iter().chain(tries).collect()
}

fn of_a_try(attempt: &Try, setting: &str) -> Block {
    let verdict = if attempt.passed {
        "passed"
    } else {
        "did not pass"
    };
    let heading = format!("{} {verdict}{setting}", attempt.model);
    let mut lines = block([
        ("model", Some(&heading)),
        ("reason", attempt.reason.as_deref()),
    ]);
    lines.extend(lines_of(&attempt.calls));
    lines.extend(block([("answer", attempt.answer.as_deref())]));
    lines
}

fn lines_of(calls: &[TaskCall]) -> Block {
    let lines = |call: &TaskCall| {
        let label = match call.outcome {
            CallOutcome::Worked => "call",
            CallOutcome::Failed => "failed",
            CallOutcome::NotSent => "not sent",
        };
        let sent = format!("{} {}", call.tool, call.arguments);
        block([(label, Some(&sent)), ("error", call.error.as_deref())])
    };
    let more = calls.len().saturating_sub(MOST_CALLS);
    let rest = (more > 0).then(|| ("and", format!("{more} more, which --json has")));
    (calls.iter().take(MOST_CALLS).flat_map(lines).chain(rest)).collect()
}
