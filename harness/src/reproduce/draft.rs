//! A scenario's configuration as it grows, fault by fault, in the order of a visit.

use std::collections::{BTreeMap, BTreeSet};

use coldconnect_golden::{Code, Finding, Outcome, Report};
use coldconnect_servers::Config;
use serde::Deserialize;
use serde_json::{Value, json};

use super::names::Names;
use super::source::{Found, SourceReport};
use super::stock::Stock;
use super::{auth, replay, route, tools, transport};

/// The stock fault for each finding that gets one, by the finding's index.
pub(super) type Stocks<'a> = BTreeMap<usize, &'a Stock>;

pub(super) struct Draft<'a> {
    pub source: &'a SourceReport,
    pub report: &'a Report,
    pub names: &'a Names,
    /// For these findings, the report's facts are set aside.
    pub stocks: &'a Stocks<'a>,
    /// The codes whose faults were made from evidence, and need no other.
    pub replayed: BTreeSet<Code>,
    pub tree: Value,
    config: Config,
}

/// Where the visit ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Handshake,
    ToolsList,
    ToolsCall,
    Discovery,
}

/// What a server asks of its clients.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Door {
    Key,
    SignIn,
}

impl Door {
    pub fn of(keys: &Value) -> Option<Self> {
        match keys["client"]["needs_key"] == true {
            true => Some(Self::Key),
            false => keys["auth"].is_object().then_some(Self::SignIn),
        }
    }

    /// None if the report shows none.
    pub fn in_report(source: &SourceReport) -> Option<Self> {
        match source.is_a_testers && source.with_code(Code::KeyOnly).next().is_some() {
            true => Some(Self::Key),
            false => source.report.auth.as_ref().map(|_| Self::SignIn),
        }
    }
}

/// Tables are merged, and the lists of separate faults are joined. Elsewhere `more` wins.
pub(super) fn merge(into: &mut Value, more: Value) {
    const JOINED: [&str; 6] = ["urls", "route", "change", "extra", "omit", "omit_headers"];
    let (Some(fields), Value::Object(more)) = (into.as_object_mut(), &more) else {
        return *into = more;
    };
    for (key, value) in more {
        match (fields.entry(key).or_insert(Value::Null), value) {
            (Value::Array(items), Value::Array(more)) if JOINED.contains(&key.as_str()) => {
                let new = Vec::from_iter(more.iter().filter(|it| !items.contains(it)).cloned());
                items.extend(new);
            }
            (into, _) => merge(into, value.clone()),
        }
    }
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a SourceReport, names: &'a Names, stocks: &'a Stocks<'a>) -> Self {
        Self {
            source,
            report: &source.report,
            replayed: BTreeSet::new(),
            names,
            stocks,
            tree: json!({}),
            config: source.served(Config::default()),
        }
    }

    /// The keys as they are to be written, and what they mean.
    pub fn build(mut self) -> (Value, Config) {
        route::add_url(&mut self);
        route::add_dns(&mut self);
        let home = route::add_redirects(&mut self);
        auth::add(&mut self, home.as_deref());
        let home = home.as_deref().unwrap_or("{endpoint}");
        replay::add(&mut self, home);
        transport::add(&mut self, home);
        let is_late = self.reports(Code::AuthLate);
        if self.report.outcome == Outcome::Open || is_late || self.source.got_in {
            tools::add(&mut self);
            transport::add_pages(&mut self);
        }
        self.add_stocks();
        if self.report.outcome == Outcome::AuthRequired && self.door().is_none() {
            self.set("auth", json!({}));
        }
        (self.tree, self.config)
    }

    fn add_stocks(&mut self) {
        for stock in self.stocks.values() {
            stock.make_room(self);
        }
        for found in self.source.all() {
            if let Some(stock) = self.stocks.get(&found.index) {
                stock.add(self, found);
            }
        }
    }

    pub fn door(&self) -> Option<Door> {
        Door::of(&self.tree)
    }

    pub fn stage(&self) -> Stage {
        let has_seen_tools = !self.report.calls.is_empty()
            || self.reports(Code::NoReadOnlyTool)
            || (self.report.findings.iter().filter_map(Finding::known_code))
                .any(|code| code.about().names_a_tool());
        let was_listed = (self.report.tools.as_ref())
            .map_or(has_seen_tools, |tools| tools.complete != Some(false));
        let is_cut_short = self.reports(Code::ToolListIncomplete);
        match self.report.outcome {
            _ if self.source.got_in && !is_cut_short => Stage::ToolsCall,
            Outcome::AuthRequired => Stage::Discovery,
            Outcome::Open if self.reports(Code::AuthLate) => Stage::Discovery,
            Outcome::Open if was_listed && !is_cut_short => Stage::ToolsCall,
            Outcome::Open => Stage::ToolsList,
            Outcome::Blocked | Outcome::Failed => Stage::Handshake,
        }
    }

    pub fn reports(&self, code: Code) -> bool {
        self.source.with_code(code).next().is_some()
    }

    /// The findings that are to be made from the report's own facts.
    pub fn all(&self) -> impl Iterator<Item = Found<'a>> + use<'a> {
        let stocks = self.stocks;
        self.source
            .all()
            .filter(move |it| !stocks.contains_key(&it.index))
    }

    pub fn with_code(&self, code: Code) -> impl Iterator<Item = Found<'a>> + use<'a> {
        self.all().filter(move |it| it.code() == Some(code))
    }

    pub fn has(&self, code: Code) -> bool {
        self.with_code(code).next().is_some()
    }

    /// A finding with this code for which the draft has no fault yet.
    pub fn needs(&self, code: Code) -> Option<Found<'a>> {
        let mut causes = self.with_code(code).filter(|it| !it.is_derived);
        causes.next().filter(|_| !self.replayed.contains(&code))
    }

    pub fn quotes(&self, code: Code) -> Vec<&'a str> {
        let quotes = self.with_code(code).flat_map(|it| &it.finding.quotes);
        quotes.map(String::as_str).collect()
    }

    /// The value at these dotted keys, or null.
    pub fn get(&self, keys: &str) -> &Value {
        keys.split('.').fold(&self.tree, |tree, key| &tree[key])
    }

    /// Sets a value, unless the scenario would no longer load with it.
    pub fn set(&mut self, keys: &str, value: impl Into<Value>) -> bool {
        let mut tree = self.tree.clone();
        *keys.split('.').fold(&mut tree, |tree, key| &mut tree[key]) = value.into();
        self.replace(tree)
    }

    /// As `set`, for all keys at once.
    pub fn replace(&mut self, tree: Value) -> bool {
        match Config::deserialize(&tree).map(|config| self.source.served(config)) {
            Ok(config) if config.check().is_ok() => {
                (self.tree, self.config) = (tree, config);
                true
            }
            _ => false,
        }
    }

    /// As `set`, for one more item of a list.
    pub fn push(&mut self, keys: &str, item: impl Into<Value>) -> bool {
        let mut items = self.get(keys).as_array().cloned().unwrap_or_default();
        items.push(item.into());
        self.set(keys, items)
    }
}
