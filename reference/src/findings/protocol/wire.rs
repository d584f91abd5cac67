//! The one judge of every reply in a check: its envelope, its error and the kind of its result. It
//! sends nothing, so it also judges the replies that other steps have asked for.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::LazyLock;

use coldconnect_golden::Severity;
use regex::Regex;
use serde_json::Value;

use super::{input, notices, word};
use crate::findings::list::Findings;
use crate::model::rpc::{APPS, MAY_ASK_FOR_INPUT, TASKS, UNSUPPORTED_PROTOCOL_VERSION};
use crate::model::rpc::{HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND, MISSING_CAPABILITY};
use crate::model::transcript::Transcript;

const MOST_REMEMBERED: usize = 100_000;
const RETIRED: [i64; 2] = [-32002, -32042];
const PREFIX: &str =
    r"[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?(\.[A-Za-z]([A-Za-z0-9-]*[A-Za-z0-9])?)*/";

static META_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(
        "^({PREFIX})?([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$"
    ))
    .expect("the tests use it")
});
static TRACE_PARENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}(-.*)?$")
        .expect("the tests use it")
});

/// What one reply must agree with in earlier ones.
#[derive(Default)]
pub struct Memory {
    /// The hash of each event's id with its session's.
    events: HashSet<u64>,
    /// For each list, the `cacheScope` of its first page.
    scopes: HashMap<String, Value>,
    /// Those of the requests that have had their response.
    pub(super) spent_tokens: HashSet<String>,
    pub(super) marked_tools: HashSet<String>,
}

pub(in crate::findings) fn review(it: &Transcript, findings: &mut Findings) {
    let is_answered = it.response["result"].is_object();
    if let Some(id) = it
        .session
        .as_ref()
        .filter(|_| it.method() == "initialize" && is_answered)
    {
        let is_broken = !id.as_bytes().iter().all(u8::is_ascii_graphic);
        findings.hold("session-id-ascii", is_broken, || {
            "The session id holds a space or a byte outside ASCII.".into()
        });
    }
    if it.revision.is_none() {
        return;
    }
    if it.sent["method"].is_string() && it.sent.get("id").is_none() {
        of_a_notification(it, findings);
    } else if it.response.get("jsonrpc").is_some() && !it.response["error"].is_null() {
        of_an_error(it, findings);
    } else if is_answered {
        of_a_result(it, findings);
    }
    notices::review(it, findings);
    if let Some(session) = it.session.as_ref().filter(|_| !it.event_ids.is_empty()) {
        let known = &mut findings.wire.events;
        let mut is_repeated = |id| {
            let hash = known.hasher().hash_one((session, id));
            known.len() < MOST_REMEMBERED && !known.insert(hash)
        };
        let is_broken = it.event_ids.iter().any(&mut is_repeated);
        findings.hold("event-id-unique", is_broken, || {
            format!(
                "An event in the reply to {} has the id of an earlier one.",
                it.method()
            )
        });
    }
}

fn of_a_notification(it: &Transcript, findings: &mut Findings) {
    if !(200..300).contains(&it.status) {
        return;
    }
    let is_a_response = ["result", "error"]
        .iter()
        .any(|key| it.response.get(key).is_some());
    let (method, status) = (it.method(), it.status);
    findings.hold("notification-unanswered", is_a_response, || {
        format!("{method} got a JSON-RPC response.")
    });
    let is_broken = !is_a_response && (status != 202 || it.has_a_body);
    let seen = || {
        format!(
            "{method} was answered with {status}{}.",
            if it.has_a_body { " and a body" } else { "" }
        )
    };
    // A strict client reads a body as a message, and nobody minds an empty success.
    findings.hold_as("notification-status", is_broken, seen, |draft| {
        match it.has_a_body && status != 202 {
            true => draft,
            false => draft.severity(Severity::Low),
        }
    });
}

fn of_an_error(it: &Transcript, findings: &mut Findings) {
    let (error, method) = (&it.response["error"], it.method());
    let is_broken = !error["code"].is_i64() || !error["message"].is_string();
    findings.hold("error-form", is_broken, || {
        format!("The error for {method} lacks an integer code or a message.")
    });
    let code = error["code"].as_i64().unwrap_or_default();
    let is_reserved =
        (-32099..UNSUPPORTED_PROTOCOL_VERSION).contains(&code) && !RETIRED.contains(&code);
    findings.hold("error-code-reserved", is_reserved, || {
        format!("{method} got the error {code}.")
    });
    findings.hold("error-code-retired", RETIRED.contains(&code), || {
        format!("{method} got the error {code}.")
    });

    // A front end that refuses by headers alone has not read the id.
    let has_read_it =
        it.status == 200 || [METHOD_NOT_FOUND, INVALID_PARAMS, MISSING_CAPABILITY].contains(&code);
    if let Some(id) = it.sent.get("id").filter(|_| has_read_it) {
        let seen = || {
            format!(
                "The error for {method} has the id {}, and the request had {id}.",
                word(&it.response["id"])
            )
        };
        findings.hold_as(
            "error-id",
            it.response["id"] != *id,
            seen,
            |draft| match it.status {
                200 => draft.remark("A client waits for its answer until it times out."),
                _ => draft.severity(Severity::Low),
            },
        );
    }
    if code == MISSING_CAPABILITY {
        // A stream has sent its status before the tool runs.
        let has_its_status = it.status == 400 || it.is_a_stream;
        let is_broken = !has_its_status || !error["data"]["requiredCapabilities"].is_object();
        findings.hold("capability-error", is_broken, || match has_its_status {
            true => {
                format!("The error {code} for {method} does not say which capabilities it needs.")
            }
            false => format!(
                "The error {code} for {method} has the status {}.",
                it.status
            ),
        });
    }
    if code == HEADER_MISMATCH && !it.is_wrong_on_purpose {
        let said = error["message"].as_str().unwrap_or_default().to_lowercase();
        let tool = it.sent["params"]["name"]
            .as_str()
            .filter(|_| method == "tools/call");
        let has_marks = tool.is_some_and(|it| findings.wire.marked_tools.contains(it));
        match said.contains("mcp-param") || has_marks && !said.contains("mcp-name") {
            true => findings.hold("parameter-absent", true, || "A call got -32020, though it had a header for each marked argument that it held.".into()),
            false => refused_headers(method, findings.at.unwrap_or_default(), findings),
        }
    }
}

/// A correct request, at this place in the log, has got -32020.
pub fn refused_headers(method: &str, request: usize, findings: &mut Findings) {
    let seen = || {
        format!(
            "{method} got -32020, though it had the right headers, in lower case. A proxy may also have dropped them."
        )
    };
    findings.about(request).hold("header-case", true, seen);
}

fn of_a_result(it: &Transcript, findings: &mut Findings) {
    let (result, method) = (&it.response["result"], it.method());
    let kind = result["resultType"].as_str().unwrap_or("complete");
    let mut extensions = it.capabilities["extensions"]
        .as_object()
        .into_iter()
        .flatten();
    let is_known = matches!(kind, "complete" | "input_required" | "task")
        || extensions.any(|(name, _)| {
            name != TASKS && name != APPS && it.declared()["extensions"].get(name).is_some()
        });
    findings.hold("result-type-known", !is_known, || {
        format!(
            "The result of {method} has the resultType {}.",
            word(&result["resultType"])
        )
    });
    findings.hold("header-case", false, String::new);
    of_meta(&result["_meta"], method, findings);

    let is_of_a_task = method.starts_with("tasks/");
    let is_a_new_task =
        method == "tools/call" && result["taskId"].is_string() && result.get("content").is_none();
    if kind == "task" || is_a_new_task || is_of_a_task {
        let is_broken = kind != if is_a_new_task { "task" } else { "complete" };
        findings.hold("task-result-type", is_broken, || {
            format!("The result of {method} has the resultType {kind:?}.")
        });
    }
    if kind == "task" && is_a_new_task {
        let is_broken = it.declared()["extensions"].get(TASKS).is_none();
        findings.hold("task-declared", is_broken, || {
            "A call that declared no extension got a task.".into()
        });
    }
    if kind == "input_required" && !is_of_a_task {
        findings.hold(
            "input-methods",
            !MAY_ASK_FOR_INPUT.contains(&method),
            || format!("{method} got an input_required result."),
        );
        let is_empty = result["inputRequests"]
            .as_object()
            .is_none_or(|it| it.is_empty())
            && !result["requestState"].is_string();
        findings.hold("input-not-empty", is_empty, || {
            format!("{method} got an input_required result that asks for nothing.")
        });
    }
    for request in result["inputRequests"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values())
    {
        input::review(request, it, findings);
    }

    if let Some(scope) = result
        .get("cacheScope")
        .filter(|_| method.ends_with("/list"))
    {
        if it.sent["params"].get("cursor").is_none() {
            findings
                .wire
                .scopes
                .insert(method.to_owned(), scope.clone());
        } else if let Some(first) = findings.wire.scopes.get(method).cloned() {
            findings.hold("cache-scope-pages", first != *scope, || {
                format!(
                    "The first page of {method} has the cacheScope {}, and a later one {}.",
                    word(&first),
                    word(scope)
                )
            });
        }
    }
}

pub(super) fn of_meta(meta: &Value, method: &str, findings: &mut Findings) {
    for (key, value) in meta.as_object().into_iter().flatten() {
        findings.hold("meta-key", !META_KEY.is_match(key), || {
            format!(
                "The reply to {method} has the _meta key {}.",
                word(&key.as_str().into())
            )
        });
        if key == "traceparent" {
            let is_broken = !TRACE_PARENT.is_match(value.as_str().unwrap_or_default());
            findings.hold("trace-context", is_broken, || {
                format!("The reply to {method} has the traceparent {}.", word(value))
            });
        }
    }
}

/// `request` is the place of the handshake in the log.
pub fn review_extensions(capabilities: &Value, request: usize, findings: &mut Findings) {
    for name in capabilities["extensions"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.keys())
    {
        let is_broken = !name.contains('/') || !META_KEY.is_match(name);
        (findings.about(request)).hold("extension-id", is_broken, || {
            format!(
                "The server declares the extension {}.",
                word(&name.as_str().into())
            )
        });
    }
}
