//! Stock faults: those of the built-in scenarios that owe a finding's code.

mod choice;

use coldconnect_golden::{Check, Code, Outcome};
use serde_json::{Value, json};

pub(super) use self::choice::{Catalogue, is_asked_of_probes};
use super::draft::{Door, Draft, Stage, merge};
use super::source::Found;
use super::tools::name_for;

/// The values of a change's `on` that are calls with bad input. A detail's cause has the same names.
const BAD_CALLS: [&str; 3] = ["missing-input", "mistyped-input", "unfit-input"];
const BAD_REQUESTS: [&str; 3] = ["unknown-tool", "unknown-method", "malformed-json"];

/// A built-in scenario, as the source of one finding.
#[derive(Clone, PartialEq)]
pub(super) struct Stock {
    id: String,
    code: Code,
    /// The scenario's own keys, which are its fault.
    own: Value,
    /// Those of its clean twin.
    twin: Value,
    /// The tool that has the fault. The report's tool takes its place.
    pub tool: Option<String>,
    /// The last resort: it brings all its tools, and puts aside the report's facts that are in its way.
    is_whole: bool,
}

fn list<'a>(keys: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let items = keys.pointer(pointer).and_then(Value::as_array);
    items.into_iter().flatten()
}

fn name_of(tool: &Value) -> &str {
    tool["definition"]["name"].as_str().unwrap_or_default()
}

fn take(keys: &mut Value, key: &str) -> Option<Value> {
    keys.as_object_mut()?.shift_remove(key)
}

fn is_on_a_call(change: &Value) -> bool {
    let on = change["on"].as_str().unwrap_or_default();
    on.ends_with("-call") || BAD_CALLS.contains(&on)
}

impl Stock {
    /// The scenario's own come first.
    fn tools(&self) -> impl Iterator<Item = &Value> {
        list(&self.own, "/tools/extra").chain(list(&self.twin, "/tools/extra"))
    }

    /// The entries of `tools.extra` under the faulty tool's name.
    pub fn faulty_tools(&self) -> impl Iterator<Item = &Value> {
        self.tools()
            .filter(|it| self.tool.as_deref() == Some(name_of(it)))
    }

    /// Whether the fault is an edit that any tool's definition can take, whatever the tool does.
    pub fn fits_any_tool(&self) -> bool {
        let about = self.code.about();
        let has_own_tools = list(&self.own, "/tools/extra").next().is_some();
        about.by_tester && about.shown_by == [Check::Definition] && !has_own_tools && !self.is_whole
    }

    /// Whether the fault is one of `tools.flaws`. Their tools' names are drawn, so the report's
    /// tool gets the flaw instead, and loses its words.
    pub fn is_a_flaw(&self) -> bool {
        self.own["tools"].get("flaws").is_some()
    }

    pub fn is_for_probes(&self) -> bool {
        !self.id.starts_with("tester/")
    }

    /// Whether the fault may lie in the tool's words.
    pub fn needs_its_words(&self) -> bool {
        self.code.about().shown_by.contains(&Check::Definition) && !self.fits_any_tool()
    }

    /// Gives the draft the list that this tool works on.
    pub fn add_list_of(&self, tool: &Value, draft: &mut Draft) {
        let Some(name) = tool["list"].as_str() else {
            return;
        };
        let mut items = [&self.own, &self.twin]
            .map(|it| &it["tools"]["lists"][name])
            .into_iter();
        if let Some(items) = items.find(|it| it.is_array()) {
            draft.set(&format!("tools.lists.{name}"), items.clone());
        }
    }

    /// The tools that the fault needs besides: one that shows what the faulty tool wrote, and the
    /// scenario's other own ones.
    pub fn other_tools(&self) -> Vec<&Value> {
        let writer = self
            .faulty_tools()
            .find(|it| it["safe"] == true && it.get("does").is_some());
        let others = || {
            self.tools()
                .filter(|it| self.tool.as_deref() != Some(name_of(it)))
        };
        let witness = others().find(|it| {
            let needs_no_input = it["definition"]["inputSchema"].get("required").is_none();
            it["safe"] == true
                && needs_no_input
                && writer.is_some_and(|writer| writer["list"] == it["list"])
        });
        let is_needed = |tool: &&Value| {
            self.is_whole
                || witness == Some(tool)
                || list(&self.own, "/tools/extra").any(|it| it == *tool)
        };
        others().filter(is_needed).collect()
    }

    pub fn make_room(&self, draft: &mut Draft) {
        let tables = self
            .own
            .as_object()
            .filter(|_| self.is_whole)
            .into_iter()
            .flatten();
        let mut tree = draft.tree.clone();
        for (key, _) in tables.filter(|(key, value)| *key != "tools" && value.is_object()) {
            tree[key] = json!({});
        }
        draft.replace(tree);
    }

    /// Comes after the tools, which the changes name.
    pub fn add(&self, draft: &mut Draft, found: Found) {
        let mut tree = self.surroundings(draft);
        merge(&mut tree, draft.tree.clone());
        merge(&mut tree, self.fault(draft, found));
        draft.replace(tree);
    }

    /// What the fault may count on in its twin, such as its resources or the form of its refusals.
    fn surroundings(&self, draft: &Draft) -> Value {
        if !draft.source.is_a_testers {
            return json!({});
        }
        let mut keys = self.twin.clone();
        let validator = take(&mut keys, "tools").and_then(|mut it| take(&mut it, "validator"));
        if let Some(validator) = validator.filter(|_| !self.fits_any_tool()) {
            keys["tools"] = json!({ "validator": validator });
        }
        if let Some(Value::Array(changes)) = keys.get_mut("change") {
            changes.retain(|it| self.is_whole || it.get("tool").is_none());
        }
        let is_wanted = match draft.door() {
            Some(door) => Door::of(&keys) == Some(door) && self.tool.is_none(),
            None => draft.report.outcome == Outcome::AuthRequired || self.is_at_the_door(),
        };
        if !is_wanted {
            take(&mut keys, "auth");
            take(&mut keys, "client");
        }
        keys
    }

    fn is_at_the_door(&self) -> bool {
        self.own.get("auth").or(self.own.get("client")).is_some()
    }

    /// The scenario's own keys, on the tool, the kind of request and the status that the report names.
    fn fault(&self, draft: &Draft, found: Found) -> Value {
        let mut keys = self.own.clone();
        if let Some(tools) = keys.get_mut("tools") {
            take(tools, "extra");
            take(tools, "flaws");
        }
        // The report's visit got past the list, and a block there would hide its tools.
        if keys["edge"]["block"]["on"] == "tools-list" && draft.stage() == Stage::ToolsCall {
            keys["edge"]["block"]["on"] = "tools-call".into();
        }
        let tool = name_for(draft, found);
        let status = found
            .evidence
            .and_then(|it| it.status)
            .filter(|it| *it >= 400);
        for key in ["change", "route"] {
            for entry in keys
                .get_mut(key)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                if let Some(status) = status.filter(|_| entry["status"].as_u64() >= Some(400)) {
                    entry["status"] = status.into();
                }
                for kinds in [BAD_CALLS, BAD_REQUESTS] {
                    if kinds.contains(&found.cause()) && kinds.iter().any(|it| entry["on"] == *it) {
                        entry["on"] = found.cause().into();
                    }
                }
                let is_on_the_tool = match entry["tool"].as_str() {
                    Some(name) => self.tool.as_deref() == Some(name),
                    None => is_on_a_call(entry) && !self.is_whole,
                };
                if let Some(tool) = tool.as_deref().filter(|_| is_on_the_tool) {
                    entry["tool"] = tool.into();
                }
            }
        }
        keys
    }
}
