//! What a check knows beside its findings. It is kept up to date, as the user may stop the check.

use std::collections::HashSet;

use coldconnect_golden::{Area, LeftOnServer, NotChecked, Report, ToolCost};

use super::options::Options;
use super::privacy::Privacy;
use super::steps::{Agenda, Task};
use crate::journal::{shown, tool_name};

const MAX_TEXT_CHARS: usize = 500;

pub struct Notes {
    pub report: Report,
    pub got_in: bool,
    pub cut_short: bool,
    /// Whether the server has kept anything from a caller with no credential.
    pub is_guarded: bool,
    /// The tools that an open server lists only for a caller with the key.
    pub behind_the_key: HashSet<String>,
    pub agenda: Agenda,
    pub not_checked: Vec<NotChecked>,
    pub left_on_server: Vec<LeftOnServer>,
    pub tool_costs: Vec<ToolCost>,
    pub privacy: Privacy,
}

impl Notes {
    pub fn new(report: Report) -> Self {
        Self {
            report,
            got_in: false,
            cut_short: false,
            is_guarded: false,
            behind_the_key: HashSet::new(),
            agenda: Agenda::default(),
            not_checked: Vec::new(),
            left_on_server: Vec::new(),
            tool_costs: Vec::new(),
            privacy: Privacy::default(),
        }
    }

    pub fn skip(&mut self, area: Area, check: &str, tool: Option<&str>, reason: &str) {
        let shown = |text| shown(text, MAX_TEXT_CHARS);
        let tool = tool.map(tool_name);
        let entry = NotChecked::new(area, &shown(check), tool.as_deref(), shown(reason));
        self.not_checked.push(entry);
    }

    /// Notes all that is still to do as not checked.
    pub fn give_up(&mut self, options: &Options, reason: &str) {
        if !self.got_in {
            for area in Area::ALL.iter().copied().filter(|&it| it != Area::Connect) {
                self.skip(area, "the tools", None, reason);
            }
        }
        for Task { step, tool, .. } in self.agenda.take_rest() {
            if let Some(area) = step.area(options) {
                self.skip(area, step.name(), tool.as_deref(), reason);
            }
        }
    }
}
