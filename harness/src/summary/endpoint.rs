//! What a summary keeps of one report.

use std::collections::{BTreeMap, BTreeSet};

use coldconnect_golden::{Code, Finding, Outcome, Report, Severity};
use coldconnect_probe::secrets::{distinct_url, masked};

use crate::base::text::clipped;
use crate::evidence::challenge;
use crate::output::changes::ToolList;
use crate::population::Figure;

const MOST_NAME_CHARS: usize = 200;
/// Only a call shows these, whichever probe made it.
const OF_A_CALL: [Code; 3] = [
    Code::ToolFailed,
    Code::ToolInconclusive,
    Code::ToolOutputWrong,
];

pub(super) struct Endpoint {
    /// Or its command, or else the report's place.
    pub url: String,
    /// Whether the report names neither a URL nor a command, as that on a saved list of tools.
    pub is_nameless: bool,
    pub outcome: Outcome,
    /// The places of the fixed figures that count it.
    pub figures: Vec<usize>,
    /// Bearer, if its challenge offers that among others.
    pub scheme: Option<String>,
    /// Each code, with its gravest severity here.
    pub findings: BTreeMap<String, Option<Severity>>,
    pub had_a_call: bool,
    /// The codes that showed only in a call, or after it.
    pub since_the_call: BTreeSet<String>,
    /// Only where runs are compared.
    pub tools: Option<ToolList>,
}

/// Text of a server's, or of another probe's.
pub(super) fn shown(text: &str) -> String {
    clipped(&masked(text), MOST_NAME_CHARS)
}

impl Endpoint {
    pub fn of(report: &Report, place: &str, figures: &[Figure], keeps_tools: bool) -> Self {
        let mut findings = BTreeMap::<_, Option<Severity>>::new();
        for finding in &report.findings {
            let gravest = findings.entry(shown(&finding.code)).or_default();
            *gravest = finding.gravity().max(*gravest);
        }
        let since_the_call = since_the_call(&report.findings);
        let mut counted_in = Vec::new();
        let numbered = Vec::from_iter(figures.iter().enumerate());
        for table in numbered.chunk_by(|a, b| a.1.table == b.1.table) {
            let last = (table.iter()).rfind(|(_, figure)| figure.criterion.is_met_by(report));
            counted_in.extend(last.map(|(place, _)| *place));
        }
        let tools = keeps_tools.then(|| ToolList::of(report)).flatten();
        let first_request = report.requests.first().map(|request| &request.url);
        let url = report.url.as_ref().or(first_request);
        let command = report.check.as_ref().and_then(|it| it.command.as_ref());
        Self {
            url: (command
                .map(|it| shown(it))
                .or(url.map(|it| distinct_url(it))))
            .unwrap_or(place.into()),
            is_nameless: command.or(url).is_none(),
            outcome: report.outcome,
            figures: counted_in,
            scheme: scheme_of(report),
            findings,
            had_a_call: !report.calls.is_empty() || !since_the_call.is_empty(),
            since_the_call,
            tools,
        }
    }

    pub fn answers(&self) -> bool {
        matches!(self.outcome, Outcome::Open | Outcome::AuthRequired)
    }

    pub fn is_high(&self, code: &str) -> bool {
        self.findings.get(code) == Some(&Some(Severity::High))
    }
}

fn since_the_call(findings: &[Finding]) -> BTreeSet<String> {
    let request = |it: &Finding| it.evidence.as_ref().map(|it| it.request);
    let of_calls = findings.iter().filter(|it| {
        (it.evidence.as_ref()).is_some_and(|it| it.rpc.as_deref() == Some("tools/call"))
    });
    let call = of_calls.filter_map(request).min();
    let is_later = |it: &&Finding| call.is_some() && request(it) >= call;
    let (later, earlier): (Vec<_>, Vec<_>) = findings.iter().partition(is_later);
    let mut codes = BTreeSet::from_iter(later.iter().map(|it| shown(&it.code)));
    let known = findings.iter().filter_map(|it| it.known_code());
    codes.extend(
        known
            .filter(|it| OF_A_CALL.contains(it))
            .map(|it| it.to_string()),
    );
    for finding in earlier
        .iter()
        .filter(|it| call.is_some() && request(it).is_some())
    {
        codes.remove(&finding.code);
    }
    codes
}

fn scheme_of(report: &Report) -> Option<String> {
    let schemes: Vec<_> = (report.auth.iter().flat_map(|auth| &auth.headers))
        .filter(|header| header.name.eq_ignore_ascii_case("www-authenticate"))
        .flat_map(|header| challenge::schemes(&header.value))
        .collect();
    match schemes.iter().any(|it| it.eq_ignore_ascii_case("bearer")) {
        true => Some("Bearer".into()),
        false => schemes.first().map(|scheme| shown(scheme)),
    }
}
