//! What a check knows so far. It is kept up to date, as the user may stop the check.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use coldconnect_golden::{
    Area, Check, Checked, Interface, LeftOnServer, ModelUse, NotChecked, PlannedCall, Report,
    Shortfall, ToolCost,
};

use super::options::Options;
use super::privacy::Privacy;
use super::steps::{Agenda, Step, Task};
use super::throwaway::Sightings;
use super::writes::ledger::Ledger;
use crate::findings::first_calls::FailedCall;
use crate::findings::list::Findings;
use crate::model::revision::Revision;
use crate::model::text::{shown, tool_name};
use crate::model::tools::tool::Tool;

const MAX_TEXT_CHARS: usize = 500;

pub struct Record {
    pub report: Report,
    pub findings: Findings,
    pub got_in: bool,
    pub cut_short: bool,
    pub shortfall: Option<Shortfall>,
    /// Whether the server has kept anything from a caller with no credential.
    pub is_guarded: bool,
    /// The tools that an open server lists only for a caller with the key.
    pub behind_the_key: HashSet<String>,
    pub agenda: Agenda,
    /// Those that the server has been seen to speak.
    pub revisions: BTreeSet<Revision>,
    /// Each check that ran, with the tools that it ran on.
    ran: BTreeMap<Check, BTreeSet<String>>,
    pub not_checked: Vec<NotChecked>,
    pub unmarked: Vec<String>,
    pub plan: Option<Vec<PlannedCall>>,
    pub failures: Vec<FailedCall>,
    pub ledger: Ledger,
    pub is_cleaned_up: bool,
    /// The findings, while a check that has been stopped cleans up.
    pub shelved: Option<Findings>,
    pub left_on_server: Vec<LeftOnServer>,
    pub tool_costs: Vec<ToolCost>,
    pub tasks: Vec<coldconnect_golden::Task>,
    pub models: Vec<ModelUse>,
    pub interfaces: BTreeMap<String, Interface>,
    pub privacy: Privacy,
    pub sightings: Sightings,
}

impl Record {
    pub fn new(report: Report) -> Self {
        Self {
            report,
            findings: Findings::of_a_tester(),
            got_in: false,
            cut_short: false,
            shortfall: None,
            is_guarded: false,
            behind_the_key: HashSet::new(),
            agenda: Agenda::default(),
            revisions: BTreeSet::new(),
            ran: BTreeMap::new(),
            not_checked: Vec::new(),
            unmarked: Vec::new(),
            plan: None,
            failures: Vec::new(),
            ledger: Ledger::default(),
            is_cleaned_up: false,
            shelved: None,
            left_on_server: Vec::new(),
            tool_costs: Vec::new(),
            tasks: Vec::new(),
            models: Vec::new(),
            interfaces: BTreeMap::new(),
            privacy: Privacy::default(),
            sightings: Sightings::default(),
        }
    }

    /// Only what is noted here counts as checked.
    pub fn ran(&mut self, check: Check, tool: Option<&Tool>) {
        let tools = self.ran.entry(check).or_default();
        tools.extend(tool.map(|it| tool_name(&it.name)));
    }

    pub fn has_run(&self, check: Check) -> bool {
        self.ran.contains_key(&check)
    }

    pub fn has_run_on(&self, check: Check, tool: &str) -> bool {
        self.ran.get(&check).is_some_and(|it| it.contains(tool))
    }

    pub fn checked(&self) -> Vec<Checked> {
        let entry = |(check, tools): (&Check, &BTreeSet<_>)| Checked::new(*check, tools.clone());
        self.ran.iter().map(entry).collect()
    }

    /// Tells the user of something that did not run.
    pub fn skip(
        &mut self,
        area: Area,
        what: &str,
        tool: Option<&str>,
        reason: &str,
    ) -> &mut NotChecked {
        let shown = |text| shown(text, MAX_TEXT_CHARS);
        let tool = tool.map(tool_name);
        let entry = NotChecked::new(area, &shown(what), tool.as_deref(), shown(reason));
        self.not_checked.push_mut(entry)
    }

    /// The same, for a part of a check that may run otherwise.
    pub fn skip_part(&mut self, check: Check, area: Area, what: &str, tool: &Tool, reason: &str) {
        self.skip(area, what, Some(&tool.name), reason).part_of = Some(check);
    }

    /// Record all that is still to do as not checked.
    pub fn give_up(&mut self, options: &Options, reason: &str) {
        if !self.got_in {
            for area in (options.areas.iter().copied()).filter(|&it| it != Area::Connect) {
                self.skip(area, "the tools", None, reason);
            }
        }
        for Task { step, tool, .. } in self.agenda.take_rest() {
            // What the clean-up leaves is listed as such.
            if let Some(area) = step.area(options).filter(|_| step != Step::CleanUp) {
                self.skip(area, step.name(), tool.as_deref(), reason);
            }
        }
    }
}
