//! What a report must hold, whatever happened on the visit.

use coldconnect_golden::{Code, Report};

use crate::base::text::suggestion;
use crate::base::time::parse_utc;
use crate::evidence::reading::Output;
use crate::judge::{Case, Failures};

pub fn schema(case: &Case, failures: &mut Failures) {
    if let Output::Unfit(causes) = case.output {
        for cause in causes {
            failures.add(cause);
        }
    }
}

pub(super) fn is_blank(text: &Option<String>) -> bool {
    text.as_deref().is_none_or(|text| text.trim().is_empty())
}

pub fn client(case: &Case, report: &Report, failures: &mut Failures) {
    let client = report.client.as_deref().unwrap_or_default();
    if is_blank(&report.client) {
        failures.add("client is missing or empty");
    } else if case.terms.profile.release.has_entry("0.3.0")
        && !client.contains(|c: char| c.is_ascii_digit())
        && !client.to_lowercase().contains("script")
    {
        (failures.add("client has no version"))
            .differs("a name with its version, or \"scripted HTTP\"", client);
    }
}

pub fn fix(case: &Case, report: &Report, failures: &mut Failures) {
    if is_blank(&report.worked) {
        failures.add("worked is missing or empty");
    }
    let fix = report.fix.clone().unwrap_or_default();
    if is_blank(&fix.text) {
        failures.add("fix.text is missing or empty");
    }
    let mut codes = report.findings.iter().map(|finding| finding.code.as_str());
    match &fix.finding {
        // The brief asks only for the sentence.
        _ if case.trail.is_lenient() => {}
        Some(code) if !codes.any(|found| found == code) => {
            failures.add(format!(
                "fix.finding is {code:?}, which is not among the report's findings"
            ));
        }
        None if codes.any(|code| !code.starts_with("x-")) => {
            failures.add("fix.finding is null, though the report has findings");
        }
        _ => {}
    }
}

pub fn times(_: &Case, report: &Report, failures: &mut Failures) {
    let requests = report
        .requests
        .iter()
        .map(|entry| ("requests", &entry.time));
    let errors = report.errors.iter().map(|entry| ("errors", &entry.time));
    for (index, (list, time)) in requests.enumerate().chain(errors.enumerate()) {
        if time.as_deref().and_then(parse_utc).is_none() {
            failures
                .add(format!("{list}[{index}] has no RFC 3339 time in UTC"))
                .differs(
                    "a time such as 2026-10-15T08:02:11Z",
                    time.as_deref().unwrap_or("null"),
                );
        }
    }
}

pub fn codes(_: &Case, report: &Report, failures: &mut Failures) {
    for code in report.findings.iter().map(|finding| &finding.code) {
        if !code.starts_with("x-") && Code::parse(code).is_none() && !failures.is_full() {
            let hint = suggestion(code, Code::ALL.iter().map(|known| known.as_str()));
            failures.add(format!(
                "{code:?} is no finding code, and does not start with x-{hint}"
            ));
        }
    }
}
