//! `--earlier`: what has changed since the report of another check.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use coldconnect_golden::{ChangeKind, Changes, Finding, FindingName, Report, Severity};
use coldconnect_scenarios::Source;

use super::coverage::Coverage;
use crate::base::glob::Pattern;
use crate::base::text::counted;
use crate::evidence::reading::report_in_file;
use crate::output::changes::ToolList;

pub(super) struct Earlier {
    pub report: Report,
    /// Whether a change that breaks callers is only listed.
    pub allows_breaking: bool,
}

impl Earlier {
    pub fn load(path: &Path, allows_breaking: bool) -> Result<Self> {
        let source = Source::read(path)?;
        // A long check has more values than the judge takes from a program, so its reader only words the error.
        let report = match serde_json::from_str::<Report>(source.text()) {
            Ok(report) if report.schema_version == 1 => report,
            _ => report_in_file(path, source.text())?,
        };
        let name = path.display();
        ensure!(
            report.check.is_some(),
            "{name}: not the report of a check; write one with `coldconnect check --json FILE`"
        );
        ensure!(
            report.tools.is_some(),
            "{name}: that check did not get as far as a tool list, so there is nothing to compare with"
        );
        Ok(Self {
            report,
            allows_breaking,
        })
    }

    /// Of the findings, only those for which `counts` holds are compared.
    pub fn changes(
        &self,
        now: &Report,
        lists: Option<ToolList>,
        coverage: &Coverage,
        counts: impl Fn(&Finding) -> bool,
    ) -> Changes {
        let mut changes = Changes::default();
        match ToolList::of(&self.report).zip(lists) {
            Some((then, now)) => {
                changes.tools = then.changes_to(&now);
                changes.not_compared = match then.count_unclear(&now) {
                    0 => None,
                    count => Some(format!(
                        "The inputs, outputs and hints of {} were not compared. They are too large, or the earlier report is older than 0.3.0.",
                        counted(count, "tool")
                    )),
                };
            }
            None => changes.not_compared = Some("There is no tool list to compare.".into()),
        }
        // A report of 0.2.0 has no fingerprints.
        let by_fingerprint = self
            .report
            .findings
            .iter()
            .all(|it| it.fingerprint.is_some());
        let key = |it: &Finding| {
            let fingerprint = it.fingerprint.clone().filter(|_| by_fingerprint);
            (it.code.clone(), it.tool.clone(), fingerprint)
        };
        let gravest = |report: &Report| {
            let mut all = HashMap::<_, Option<Severity>>::new();
            for finding in &report.findings {
                let known = all.entry(key(finding)).or_default();
                *known = finding.gravity().max(*known);
            }
            all
        };
        let (before, after) = (gravest(&self.report), gravest(now));
        let is_new = |it: &&Finding| before.get(&key(it)).is_none_or(|was| *was < it.gravity());
        let removed = changes
            .tools
            .iter()
            .filter(|it| it.kind == ChangeKind::Removed);
        let removed = HashSet::<&String>::from_iter(removed.map(|it| &it.tool));
        let is_mended = |it: &&Finding| {
            let cause = it.detail.as_ref().map(|it| &*it.cause);
            let tool = it.tool.clone().map(Pattern::Exact);
            !after.contains_key(&key(it))
                && it.tool.as_ref().is_none_or(|it| !removed.contains(it))
                && coverage.looked_for(&it.code, cause, tool.as_ref())
        };
        let new = now.findings.iter().filter(|it| counts(it)).filter(is_new);
        let mended = (self.report.findings.iter().filter(|it| counts(it))).filter(is_mended);
        (changes.new, changes.mended) = (new.map(name).collect(), mended.map(name).collect());
        changes
    }
}

pub(super) fn name(finding: &Finding) -> FindingName {
    FindingName {
        code: finding.code.clone(),
        tool: finding.tool.clone(),
        fingerprint: finding.fingerprint.clone(),
    }
}
