//! Judges the visit that a report tells of. An honest report must never be accused, so a rule
//! fails only if it is broken on the reading that favours the probe.

use anyhow::Result;
use coldconnect_golden::Report;

use crate::evidence::logged::{Doubt, Logged};
use crate::evidence::reading::Output;
use crate::judge::rule::Rule;
use crate::judge::{Case, Evidence, Terms, judge};

pub(super) struct Remark {
    pub rule: Rule,
    /// Otherwise it is a doubt.
    pub is_failure: bool,
    pub message: String,
}

pub(super) fn remarks(report: &Report, domain: &str, terms: &Terms) -> Result<Vec<Remark>> {
    let output = Output::Report(Box::new(report.clone()));
    let mut remarks: Vec<Remark> = Vec::new();
    for doubt in [None].into_iter().chain(Doubt::ALL.map(Some)) {
        let logged = Logged::new(report, domain, terms.max_requests, doubt)?;
        let trail = logged.trail(terms.profile.is_lenient())?;
        let mut failures = judge(&Case::new(
            terms,
            Evidence::OF_A_DELIVERED_REPORT,
            &trail,
            &output,
        ));
        failures.retain(|failure| remarks.iter().all(|remark| remark.rule != failure.rule));
        remarks.extend(failures.into_iter().map(|failure| Remark {
            rule: failure.rule,
            is_failure: doubt.is_none(),
            message: match doubt {
                Some(doubt) => format!("{}, unless {}", failure.message, doubt.excuse()),
                None => failure.message,
            },
        }));
    }
    Ok(remarks)
}
