//! A scenario's configuration as it grows, fault by fault, in the order of a visit.

use std::collections::BTreeSet;

use coldconnect_golden::{Code, Finding, Outcome, Report};
use coldconnect_servers::Config;
use serde::Deserialize;
use serde_json::{Value, json};

use super::names::Names;
use super::search::Claim;
use super::source::Source;
use super::{auth, planted, replay, route, tools, trouble};

pub(super) struct Draft<'a> {
    pub source: &'a Source,
    pub report: &'a Report,
    pub names: &'a Names,
    /// The findings for which the report's facts are set aside.
    pub stock: &'a BTreeSet<Claim>,
    /// The codes whose faults were made from evidence, and need no other.
    pub replayed: BTreeSet<Code>,
    tree: Value,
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

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source, names: &'a Names, stock: &'a BTreeSet<Claim>) -> Self {
        Self {
            source,
            report: &source.report,
            replayed: BTreeSet::new(),
            names,
            stock,
            tree: json!({}),
            config: source.served(Config::default()),
        }
    }

    /// The keys as they are to be written, and what they mean.
    pub fn build(mut self) -> (Value, Config) {
        route::add_url(&mut self);
        route::add_dns(&mut self);
        let home = route::add_redirects(&mut self);
        let is_a_testers = self.source.is_a_testers;
        let takes_a_key = is_a_testers && planted::add_key(&mut self);
        let asks_for_auth =
            self.stage() == Stage::Discovery || self.report.outcome == Outcome::AuthRequired;
        if asks_for_auth && !takes_a_key {
            auth::add(&mut self, home.as_deref());
        }
        let home = home.as_deref().unwrap_or("{endpoint}");
        replay::add(&mut self, home);
        trouble::add(&mut self, home);
        if self.report.outcome == Outcome::Open || self.has(Code::AuthLate) || self.source.got_in {
            tools::add(&mut self);
            trouble::add_pages(&mut self);
        }
        if is_a_testers {
            planted::add_sign_in(&mut self);
            planted::add_replies(&mut self);
        }
        (self.tree, self.config)
    }

    pub fn stage(&self) -> Stage {
        let has_seen_tools = !self.report.calls.is_empty()
            || self.has(Code::NoReadOnlyTool)
            || (self.report.findings.iter().filter_map(Finding::known_code))
                .any(|code| code.about().names_a_tool());
        let was_listed = (self.report.tools.as_ref())
            .map_or(has_seen_tools, |tools| tools.complete != Some(false));
        match self.report.outcome {
            _ if self.source.got_in && !self.has(Code::ToolListIncomplete) => Stage::ToolsCall,
            Outcome::AuthRequired => Stage::Discovery,
            Outcome::Open if self.has(Code::AuthLate) => Stage::Discovery,
            Outcome::Open if was_listed && !self.has(Code::ToolListIncomplete) => Stage::ToolsCall,
            Outcome::Open => Stage::ToolsList,
            Outcome::Blocked | Outcome::Failed => Stage::Handshake,
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings(code).next().is_some()
    }

    /// Whether the report has this code, and the draft no fault for it yet.
    pub fn needs(&self, code: Code) -> bool {
        let mut causes = self.source.with_code(code).filter(|it| !it.is_derived);
        causes.next().is_some() && !self.replayed.contains(&code)
    }

    pub fn findings(&self, code: Code) -> impl Iterator<Item = &'a Finding> {
        (self.report.findings.iter()).filter(move |finding| finding.known_code() == Some(code))
    }

    /// Whether any of these is to be made by a stock fault.
    pub fn is_stock(&self, codes: &[Code]) -> bool {
        (self.stock.iter()).any(|claim| claim.is_among(codes))
    }

    /// None for a stock fault.
    pub fn quotes(&self, code: Code) -> Vec<&'a str> {
        let is_stock = self.is_stock(&[code]);
        (self.findings(code).filter(|_| !is_stock))
            .flat_map(|finding| &finding.quotes)
            .map(String::as_str)
            .collect()
    }

    /// The value at these dotted keys, or null.
    pub fn get(&self, keys: &str) -> &Value {
        keys.split('.').fold(&self.tree, |tree, key| &tree[key])
    }

    /// Sets a value, unless the scenario would no longer load with it.
    pub fn set(&mut self, keys: &str, value: impl Into<Value>) -> bool {
        let mut tree = self.tree.clone();
        *keys.split('.').fold(&mut tree, |tree, key| &mut tree[key]) = value.into();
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
