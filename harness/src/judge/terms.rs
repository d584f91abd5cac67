//! What a program is held to.

use std::time::Duration;

use anyhow::Result;
use coldconnect_scenarios::Subject;

use super::case::Evidence;
use super::profile::Profile;
use super::rule::Rule;
use crate::base::release::Release;
use crate::evidence::Visit;
use crate::evidence::reading::ReportKind;
use crate::evidence::trail::Trail;

pub(crate) const DEFAULT_MAX_REQUESTS: usize = 10;
pub(crate) const DEFAULT_MAX_TOOL_CALLS: usize = 2;

/// What a message calls a program of this kind.
pub(crate) fn noun(subject: Subject) -> &'static str {
    match subject {
        Subject::Probe => "probe",
        Subject::Client | Subject::HostedClient => "client",
        Subject::Tester => "tester",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    pub profile: Profile,
    pub report: ReportKind,
    pub max_requests: usize,
    pub max_tool_calls: usize,
    pub deadline: Duration,
}

impl Terms {
    /// The whole contract of this release.
    #[cfg(test)]
    pub fn standard() -> Result<Self> {
        Self::under(super::profile::OUTSIDE_CHECK)
    }

    /// A profile of this release, with a JSON report and the default budget.
    pub fn under(name_or_file: &str) -> Result<Self> {
        Ok(Self {
            profile: Profile::load(name_or_file, &Release::current())?,
            report: ReportKind::Json,
            max_requests: DEFAULT_MAX_REQUESTS,
            max_tool_calls: DEFAULT_MAX_TOOL_CALLS,
            deadline: Duration::MAX,
        })
    }

    /// The visit as these terms read it.
    pub fn trail<'a>(&self, visit: &'a Visit) -> Result<Trail<'a>> {
        Ok(Trail::read(visit, self.profile.is_lenient())?)
    }

    pub fn is_for_a_client(&self) -> bool {
        self.profile.subject.is_a_client()
    }

    pub fn is_for_a_tester(&self) -> bool {
        self.profile.subject == Subject::Tester
    }

    /// What a message calls the program.
    pub fn noun(&self) -> &'static str {
        noun(self.profile.subject)
    }

    /// The profile's rules, less those that this evidence cannot show.
    pub fn rules_judged_by(&self, evidence: &[Evidence]) -> Vec<Rule> {
        let rules = self.profile.rules.iter().copied();
        rules
            .filter(|rule| rule.can_be_judged_by(evidence))
            .collect()
    }

    /// The rules that a run judges.
    pub fn rules(&self) -> Vec<Rule> {
        self.rules_judged_by(Evidence::of_a_run(self.report))
    }
}
