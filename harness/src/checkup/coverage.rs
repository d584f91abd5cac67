//! How much a run looked at, by its record of the checks that ran. What it did not look at has not
//! passed, and is not mended.

use std::collections::{BTreeSet, HashMap, HashSet};

use coldconnect_golden::{Area, Check, Checkup, Code, Shortfall};

use crate::base::glob::Pattern;

pub(super) struct Coverage<'a> {
    checkup: &'a Checkup,
    /// The areas that were asked for, and that this kind of run can look at.
    areas: &'a [Area],
    ran: HashMap<Check, &'a BTreeSet<String>>,
    /// The checks of which a part was left out on a tool.
    partial: HashSet<(Check, &'a str)>,
}

impl<'a> Coverage<'a> {
    pub fn new(checkup: &'a Checkup, areas: &'a [Area]) -> Self {
        let gaps = checkup.not_checked.iter();
        Self {
            checkup,
            areas,
            ran: (checkup.checked.iter().map(|it| (it.check, &it.tools))).collect(),
            partial: (gaps.filter_map(|it| it.part_of.zip(it.tool.as_deref()))).collect(),
        }
    }

    /// Why the run says little about the server, if that is so.
    pub fn shortfall(&self) -> Option<&'static str> {
        Some(match self.checkup.shortfall {
            _ if self.checkup.interrupted => {
                "the check was interrupted, so this report is only a part"
            }
            _ if !self.checkup.got_in => "the check did not get in, so the tools were not checked",
            Some(Shortfall::CallsRefused) => "the server refused the calls, so no tool was checked",
            _ if self.checkup.cut_short => {
                "the check had to stop before its end, so this report is only a part"
            }
            Some(Shortfall::ListUnfinished) => {
                "the tool list was not read to its end, so this report is only a part"
            }
            Some(_) => "no call gave a result, so no tool was checked",
            None => return None,
        })
    }

    pub fn began(&self, area: Area) -> bool {
        self.areas.contains(&area) && self.checkup.got_in
    }

    pub fn looked_at(&self, area: Area) -> bool {
        let has_run = area != Area::Protocol || self.ran.contains_key(&Check::Requirements);
        self.areas.contains(&area) && self.shortfall().is_none() && has_run
    }

    pub fn requirements(&self) -> usize {
        self.checkup.requirements.len()
    }

    pub fn listed(&self) -> usize {
        self.checkup.tool_costs.len()
    }

    /// On how many tools the check ran.
    pub fn count(&self, check: Check) -> usize {
        self.ran.get(&check).map_or(0, |it| it.len())
    }

    pub fn ran_on(&self, check: Check, tool: &str) -> bool {
        self.ran.get(&check).is_some_and(|it| it.contains(tool))
    }

    /// Whether the run would have shown this code on these tools, or with none, anywhere.
    pub fn looked_for(&self, code: &str, cause: Option<&str>, tools: Option<&Pattern>) -> bool {
        let Some(code) = Code::parse(code) else {
            return false;
        };
        let listed = self.checkup.tool_costs.iter().map(|it| &*it.tool);
        let named = Vec::from_iter(listed.filter(|name| tools.is_none_or(|it| it.matches(name))));
        let is_whole = |&check: &Check| match check.is_of_each_tool() {
            // A tool that is no longer listed may only be hidden from a run that calls none.
            true if named.is_empty() => check == Check::Definition || self.count(check) > 0,
            true => (named.iter())
                .all(|&it| self.ran_on(check, it) && !self.partial.contains(&(check, it))),
            false => tools.is_some() || self.ran.contains_key(&check),
        };
        // Most requirements can be tested only where the server gives occasion.
        let is_tested = code != Code::RequirementBroken
            || cause.is_some_and(|cause| self.checkup.requirements.iter().any(|it| it == cause));
        is_tested && self.looked_at(code.about().area) && code.about().shown_by.iter().all(is_whole)
    }
}
