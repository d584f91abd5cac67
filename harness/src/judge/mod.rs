//! The rules. Each is a pure function of the visit and the scenario.

mod case;
mod client;
mod common;
mod controls;
mod failures;
mod matching;
mod probe;
pub(crate) mod profile;
pub(crate) mod rule;
mod table;
mod terms;
mod tester;
#[cfg(test)]
mod tests;
mod unreached;

pub(crate) use self::case::{Case, Evidence};
pub(crate) use self::client::limits::most_requests;
pub(crate) use self::client::outcome::{has_completed, why_inconclusive};
pub(crate) use self::controls::controls;
use self::failures::Failures;
pub(crate) use self::failures::{Failure, NotJudged};
pub(crate) use self::probe::beyond::Beyond;
pub(crate) use self::probe::cause::{Diagnosis, Score, diagnosis};
pub(crate) use self::terms::{DEFAULT_MAX_REQUESTS, DEFAULT_MAX_TOOL_CALLS, Terms, noun};
pub(crate) use self::tester::finds::why_inconclusive as why_inconclusive_for_a_tester;
pub(crate) use self::tester::mark::{FaultResult, Mark};
pub(crate) use self::unreached::stopped_short;

/// Every failure of every rule in force that the evidence can show, in the order of the rules.
pub(crate) fn judge(case: &Case) -> Vec<Failure> {
    judge_with_doubts(case).0
}

/// The same, and what those rules could not read.
pub(crate) fn judge_with_doubts(case: &Case) -> (Vec<Failure>, Vec<NotJudged>) {
    let (mut found, mut unread) = (Vec::new(), Vec::new());
    for rule in &case.terms.profile.rules {
        let mut failures = Failures::of(*rule);
        for check in rule.entry().checks {
            check.run(case, &mut failures);
        }
        found.extend(failures.found);
        unread.extend(failures.unread);
    }
    (found, unread)
}
