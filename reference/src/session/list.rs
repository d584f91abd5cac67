//! Reads the tool list, page by page.

use std::collections::HashSet;

use coldconnect_golden::Tools;
use serde_json::{Value, json};

use super::Session;
use super::answer::Stopped;
use crate::model::log::Log;
use crate::model::request_error::RequestError;
use crate::model::revision::Revision;
use crate::model::rpc::METHOD_NOT_FOUND;
use crate::model::secrets::masked_name;
use crate::model::seen::SessionEvent;
use crate::model::shapes;
use crate::model::text::{bytes_in_json, clipped};
use crate::model::tools::tool::Tool;

/// Far more than any host takes, and few enough for a report to name them.
const MAX_TOOLS: usize = 10_100;
/// Names are whole until they come to this, and cut short after that.
const MAX_WHOLE_NAME_BYTES: usize = 1 << 20;
const MAX_LATE_NAME_CHARS: usize = 32;

#[derive(Default)]
pub struct ToolList {
    /// In the server's order, each name once.
    pub tools: Vec<Tool>,
    /// The names that came again.
    pub repeated: Vec<String>,
    pub complete: bool,
}

impl ToolList {
    /// The entries of a list that was stored in a file.
    pub fn saved(entries: Vec<Value>, revision: Option<Revision>, log: &mut Log) -> Self {
        let mut page = json!({ "tools": entries });
        // Only the entries were kept.
        (page["resultType"], page["ttlMs"]) = ("complete".into(), 0.into());
        page["cacheScope"] = "public".into();
        log_deviations(&page, revision == Some(Revision::STATELESS), log);
        let mut list = Self::default();
        let entries = page["tools"].as_array_mut().map(std::mem::take);
        list.complete = list.add(entries.unwrap_or_default(), &mut HashSet::new(), log);
        list.read_in(revision);
        list
    }

    fn read_in(&mut self, revision: Option<Revision>) {
        let has_a_default_dialect = revision.is_none_or(Revision::has_a_default_dialect);
        (self.tools.iter_mut()).for_each(|it| it.has_a_default_dialect = has_a_default_dialect);
    }

    /// False where there was no room for all. `names` has those of the tools so far.
    fn add(&mut self, entries: Vec<Value>, names: &mut HashSet<String>, log: &mut Log) -> bool {
        for mut tool in entries.into_iter().filter_map(Tool::new) {
            tool.listed_at = log.latest().unwrap_or_default();
            if self.tools.len() == MAX_TOOLS {
                log.see(SessionEvent::TooManyTools(MAX_TOOLS));
                return false;
            } else if names.insert(tool.name.clone()) {
                self.tools.push(tool);
            } else {
                self.repeated.push(tool.name);
            }
        }
        true
    }

    pub fn summary(&self) -> Tools {
        let mut bytes = 0;
        let name = |tool: &Tool| {
            let name = masked_name(&tool.name);
            bytes += bytes_in_json(&name);
            match bytes > MAX_WHOLE_NAME_BYTES {
                true => clipped(&name, MAX_LATE_NAME_CHARS),
                false => name.into_owned(),
            }
        };
        Tools {
            count: Some(self.tools.len() as u64),
            names: self.tools.iter().map(name).collect(),
            complete: Some(self.complete),
            digests: None,
        }
    }
}

/// The tools that were read, and whether the conversation may go on.
pub async fn list_tools(session: &mut Session<'_>) -> (ToolList, Result<(), Stopped>) {
    let mut list = ToolList::default();
    if let Err(halt) = announce_ready(session).await {
        return (list, Err(halt));
    }
    let ending = match read_pages(session, &mut list).await {
        Ok(()) => Ok(()),
        // A server that never offered tools may refuse to list them.
        Err(error) if session.offers("tools") != Some(true) && is_unknown_method(&error) => {
            list.complete = true;
            Ok(())
        }
        Err(error) => Err(give_up(session, error, list.tools.is_empty())),
    };
    list.read_in(session.revision);
    if session.offers("tools") == Some(false) && !list.tools.is_empty() {
        session.transport.log.see(SessionEvent::ToolsUndeclared);
    }
    (list, ending)
}

/// Many servers list their tools even though they mishandle the notification, so only being
/// turned away ends the visit here.
pub async fn announce_ready(session: &mut Session<'_>) -> Result<(), Stopped> {
    const METHOD: &str = "notifications/initialized";
    if session.is_stateless() {
        return Ok(());
    }
    let answer = session.notify(METHOD).await;
    let is_lost = session.is_lost();
    let log = &mut session.transport.log;
    let error = match answer {
        Ok(reply) => {
            log.see(SessionEvent::Acknowledged(reply.into()));
            return Ok(());
        }
        Err(error) => error,
    };
    log.see(SessionEvent::NotificationFailed(error.clone()));
    match session.stop_after(error, METHOD) {
        Stopped::Failed if !is_lost => Ok(()),
        halt => Err(halt),
    }
}

async fn read_pages(session: &mut Session<'_>, list: &mut ToolList) -> Result<(), RequestError> {
    let mut names = HashSet::new();
    let last_request = session.transport.limits().last_request_for_pages;
    let mut cursors = HashSet::new();
    let mut params = json!({});
    loop {
        let mut page = session.request("tools/list", params).await?;
        let is_stateless = session.is_stateless();
        let log = &mut session.transport.log;
        log_deviations(&page, is_stateless, log);
        let Value::Array(entries) = page["tools"].take() else {
            return Ok(());
        };
        if !list.add(entries, &mut names, log) {
            return Ok(());
        }
        let cursor = match page["nextCursor"].take() {
            Value::String(cursor) => cursor,
            other => {
                list.complete = other.is_null();
                return Ok(());
            }
        };
        if !cursors.insert(cursor.clone()) {
            log.see(SessionEvent::CursorRepeated(cursor));
            // The same page was read twice.
            list.repeated.clear();
            return Ok(());
        }
        if session.spent_at_result >= last_request {
            log.see(SessionEvent::PagesLeft(cursor));
            return Ok(());
        }
        params = json!({ "cursor": cursor });
    }
}

pub fn log_deviations(page: &Value, is_stateless: bool, log: &mut Log) {
    let mut deviations = shapes::deviations("list-result", page);
    if is_stateless {
        // This revision lets an output schema be any schema.
        deviations.retain(|it| !it.change.starts_with("output-schema."));
        deviations.extend(shapes::deviations("stateless-list-result", page));
    }
    // These are told of each tool that has them.
    deviations.retain(|it| {
        !Tool::INPUT_SCHEMA_FLAWS
            .iter()
            .any(|flaw| it.change.starts_with(flaw))
    });
    if !deviations.is_empty() {
        let method = "tools/list";
        log.see(SessionEvent::Deviations { method, deviations });
    }
}

fn is_unknown_method(error: &RequestError) -> bool {
    matches!(error, RequestError::Rejected(reply)
        if reply.rpc_error().is_some_and(|error| error["code"] == METHOD_NOT_FOUND))
}

fn give_up(session: &mut Session, error: RequestError, is_first_page: bool) -> Stopped {
    let log = &mut session.transport.log;
    if let RequestError::Unanswered(reply, _) = &error {
        log.error(reply.error_text());
    }
    log.see(SessionEvent::ListFailed {
        error: error.clone(),
        is_first_page,
    });
    session.stop_after(error, "tools/list")
}
