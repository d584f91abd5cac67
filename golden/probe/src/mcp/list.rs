//! Reads the tool list, page by page.

use std::collections::HashSet;

use coldconnect_golden::{Code, Severity, Tools};
use serde_json::{Value, json};

use super::answer::{Halt, Trouble};
use super::session::Session;
use crate::journal::secrets::masked_name;
use crate::journal::{Journal, bytes_in_json, clipped, stopped_by};
use crate::net::{NoReply, Reply};
use crate::shapes;
use crate::tools::Tool;

/// Far more than any host takes, and few enough for a report to name them.
const MAX_TOOLS: usize = 10_100;
/// Names are whole until they come to this, and cut short after that.
const MAX_WHOLE_NAME_BYTES: usize = 1 << 20;
const MAX_LATE_NAME_CHARS: usize = 32;
pub const METHOD_NOT_FOUND: i64 = -32601;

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
    pub fn saved(entries: Vec<Value>, journal: &mut Journal) -> Self {
        let mut page = json!({ "tools": entries });
        review_page(&page, false, journal);
        let mut list = Self::default();
        let entries = page["tools"].as_array_mut().map(std::mem::take);
        list.complete = list.add(entries.unwrap_or_default(), &mut HashSet::new(), journal);
        list
    }

    /// False where there was no room for all. `names` has those of the tools so far.
    fn add(
        &mut self,
        entries: Vec<Value>,
        names: &mut HashSet<String>,
        journal: &mut Journal,
    ) -> bool {
        for mut tool in entries.into_iter().filter_map(Tool::new) {
            tool.listed_at = journal.latest();
            if self.tools.len() == MAX_TOOLS {
                let note = format!(
                    "The server lists more than {MAX_TOOLS} tools, and the probe keeps no more."
                );
                (journal.find(Code::ResponseTooLarge, note, &[])).fix("List fewer tools.");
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
        }
    }
}

/// The tools that were read, and whether the conversation may go on.
pub async fn list_tools(session: &mut Session<'_>) -> (ToolList, Result<(), Halt>) {
    let mut list = ToolList::default();
    if let Err(halt) = announce_ready(session).await {
        return (list, Err(halt));
    }
    let ending = match read_pages(session, &mut list).await {
        Ok(()) => Ok(()),
        // A server that never offered tools may refuse to list them.
        Err(trouble) if session.offers_tools != Some(true) && is_unknown_method(&trouble) => {
            list.complete = true;
            Ok(())
        }
        Err(trouble) => Err(report(session, trouble, list.tools.is_empty())),
    };
    if session.offers_tools == Some(false) && !list.tools.is_empty() {
        let note = "The server lists tools, but its capabilities do not declare tools.";
        (session
            .gate
            .journal
            .find(Code::CapabilityMissing, note, &[]))
        .measured("capabilities.tools missing")
        .at_least(Severity::Medium);
    }
    (list, ending)
}

/// Many servers list their tools even though they mishandle the notification, so only being
/// turned away ends the visit here.
pub async fn announce_ready(session: &mut Session<'_>) -> Result<(), Halt> {
    const METHOD: &str = "notifications/initialized";
    if session.is_stateless() {
        return Ok(());
    }
    let answer = session.notify(METHOD).await;
    let is_lost = session.is_lost();
    let journal = &mut session.gate.journal;
    let trouble = match answer {
        Ok(reply) => {
            review_acknowledgement(&reply, journal);
            return Ok(());
        }
        Err(trouble) => trouble,
    };
    if !trouble.explain(METHOD, journal) {
        let note = format!(
            "{METHOD} {}, where a notification needs 202.",
            trouble.summary()
        );
        let is_success = trouble.reply().is_some_and(Reply::is_success);
        let how = if is_success {
            "200-with-an-error"
        } else {
            "400"
        };
        (journal.find(Code::NotificationRefused, note, &[trouble.excerpt()]))
            .measured(&format!("notification status {how}"));
    }
    match trouble.into_late_halt(METHOD, journal) {
        Halt::Failed if !is_lost => Ok(()),
        halt => Err(halt),
    }
}

/// Many servers send another success than 202, so that is a finding only if it stops an SDK.
fn review_acknowledgement(reply: &Reply, journal: &mut Journal) {
    let how = match reply.status {
        202 => return,
        204 => "204",
        _ if reply.body.is_empty() && reply.media_type() == "application/json" => "200-empty-json",
        _ if reply.body.is_empty() => "200",
        _ if reply.json.is_some() => "200-with-json",
        _ => "200-with-text",
    };
    let change = format!("notification status {how}");
    if stopped_by(&change).is_some_and(|stops| !stops.is_empty()) {
        let note = format!(
            "notifications/initialized was answered with {}, where a notification needs 202 and no body.",
            reply.status
        );
        (journal.find(Code::NotificationRefused, note, &[])).measured(&change);
    }
}

async fn read_pages(session: &mut Session<'_>, list: &mut ToolList) -> Result<(), Trouble> {
    let mut names = HashSet::new();
    let last_request = session.gate.terms().last_request_for_pages;
    let mut cursors = HashSet::new();
    let mut params = json!({});
    loop {
        let mut page = session.request("tools/list", params).await?;
        let is_stateless = session.is_stateless();
        let journal = &mut session.gate.journal;
        review_page(&page, is_stateless, journal);
        let Value::Array(entries) = page["tools"].take() else {
            return Ok(());
        };
        if !list.add(entries, &mut names, journal) {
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
            let note = "The pages repeat a nextCursor, so the list never ends.";
            journal.find(Code::ToolListIncomplete, note, &[&cursor]);
            // The same page was read twice.
            list.repeated.clear();
            return Ok(());
        }
        if session.spent_at_result >= last_request {
            let note = "The probe's budget of requests ended before the tool list did, so later pages went unchecked.";
            (journal.find(Code::BudgetExhausted, note, &[&cursor])).fix(
                "If the list ends, nothing needs repair, though larger pages save every client some requests.",
            );
            return Ok(());
        }
        params = json!({ "cursor": cursor });
    }
}

fn review_page(page: &Value, is_stateless: bool, journal: &mut Journal) {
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
        shapes::report(
            journal,
            Code::ResultInvalid,
            "the result of tools/list",
            &deviations,
            &[],
        );
    }
}

fn is_unknown_method(trouble: &Trouble) -> bool {
    matches!(trouble, Trouble::Rejected(reply)
        if reply.rpc_error().is_some_and(|error| error["code"] == METHOD_NOT_FOUND))
}

fn report(session: &mut Session, trouble: Trouble, is_first_page: bool) -> Halt {
    let journal = &mut session.gate.journal;
    let cause = (trouble.explain("tools/list", journal)).then(|| journal.latest_cause());
    if let Trouble::Unanswered(reply, _) = &trouble {
        journal.error(reply.error_text());
    }
    let was_turned_away = matches!(
        trouble,
        Trouble::Auth(_) | Trouble::NoReply(NoReply::Blocked(_) | NoReply::AfterBlock)
    );
    let is_told = matches!(trouble, Trouble::Explained(_))
        || cause
            .flatten()
            .is_some_and(|code| code.refines(Code::ToolListIncomplete));
    // A list that the probe was never let in to see is not a broken list.
    if !(is_told || was_turned_away && is_first_page) {
        let page = if is_first_page {
            ""
        } else {
            " with the last page's nextCursor"
        };
        let note = format!("tools/list{page} {}.", trouble.summary());
        let entry = journal.find(Code::ToolListIncomplete, note, &[trouble.excerpt()]);
        match cause.flatten() {
            Some(cause) => _ = entry.follows_from(cause),
            None if is_first_page => trouble.advise(entry),
            None => {}
        }
    }
    trouble.into_late_halt("tools/list", journal)
}
