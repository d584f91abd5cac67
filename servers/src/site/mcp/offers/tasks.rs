//! The tasks extension (SEP-2663). A task moves on each time that it is asked for, so no clock decides what a client sees.

use std::collections::VecDeque;
use std::sync::{MutexGuard, PoisonError};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::input::{KEY, capability_for};
use super::{declares, need};
use crate::config::offers::{Input, TaskIds};
use crate::site::Site;
use crate::site::incoming::Incoming;
use crate::site::mcp::{Failure, INVALID_PARAMS};

pub(super) const EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// Past this many, the oldest is forgotten.
const MOST_TASKS: usize = 256;
const POLL_INTERVAL_MS: u64 = 10;
const TTL_MS: u64 = 600_000;

#[derive(Default)]
pub(in crate::site) struct Tasks {
    kept: VecDeque<Task>,
    ever: u64,
}

struct Task {
    id: String,
    status: Status,
    created: Timestamp,
    updated: Timestamp,
    result: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// It will ask for input next.
    Starting,
    InputRequired,
    /// It will go on for one more poll.
    Working,
    Finishing,
    Completed,
    Cancelled,
}

pub(super) fn capability() -> Value {
    json!({ "extensions": { EXTENSION: {} } })
}

impl Task {
    fn move_to(&mut self, status: Status) {
        (self.status, self.updated) = (status, Timestamp::now());
    }

    fn described(&self) -> Value {
        let status = match self.status {
            Status::Starting | Status::Working | Status::Finishing => "working",
            Status::InputRequired => "input_required",
            Status::Completed => "completed",
            Status::Cancelled => "cancelled",
        };
        json!({
            "taskId": self.id,
            "status": status,
            "createdAt": format!("{:.3}", self.created),
            "lastUpdatedAt": format!("{:.3}", self.updated),
            "ttlMs": TTL_MS,
            "pollIntervalMs": POLL_INTERVAL_MS,
        })
    }
}

impl Site {
    fn tasks(&self) -> MutexGuard<'_, Tasks> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A client without the extension gets the `result` at once, and one without forms no question.
    pub(super) fn start_task(&self, request: &Incoming, result: Value) -> Value {
        if !declares(request, &capability()) {
            return result;
        }
        let mut tasks = self.tasks();
        tasks.ever += 1;
        let count = tasks.ever.to_string();
        let now = Timestamp::now();
        let may_ask = !request.is_waived && declares(request, &capability_for(Input::Form));
        let task = Task {
            id: match self.config.offers.tasks {
                Some(TaskIds::Counted) => count,
                _ => self.signed(&count),
            },
            status: match may_ask {
                true => Status::Starting,
                false => Status::Working,
            },
            created: now,
            updated: now,
            result,
        };
        let mut created = task.described();
        created["resultType"] = "task".into();
        tasks.kept.truncate(MOST_TASKS - 1);
        tasks.kept.push_front(task);
        created
    }

    pub(super) fn on_task(&self, request: &Incoming) -> Result<Value, Failure> {
        need(request, &capability())?;
        let params = &request.json["params"];
        let mut tasks = self.tasks();
        let task = (tasks.kept.iter_mut().find(|it| params["taskId"] == it.id))
            .ok_or_else(|| Failure::new(INVALID_PARAMS, "Task not found"))?;
        match request.rpc_method() {
            Some("tasks/get") => return Ok(self.poll(task)),
            Some("tasks/cancel") if task.status != Status::Completed => {
                task.move_to(Status::Cancelled);
            }
            Some("tasks/update")
                if task.status == Status::InputRequired
                    && params["inputResponses"][KEY].is_object() =>
            {
                task.move_to(Status::Working);
            }
            _ => {}
        }
        Ok(json!({}))
    }

    fn poll(&self, task: &mut Task) -> Value {
        match task.status {
            Status::Starting => task.move_to(Status::InputRequired),
            Status::Working => task.move_to(Status::Finishing),
            Status::Finishing => task.move_to(Status::Completed),
            _ => {}
        }
        let mut described = task.described();
        match task.status {
            Status::InputRequired => described["inputRequests"] = self.input_requests(Input::Form),
            Status::Completed => described["result"] = task.result.clone(),
            _ => {}
        }
        described
    }
}
