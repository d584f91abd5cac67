//! Findings as people read them: gravest first, with one cause on many tools told once.

use std::cmp::Reverse;
use std::collections::HashMap;

use coldconnect_golden::{Area, Evidence, Finding, FindingCode, Report, Severity};
use serde::Serialize;

use crate::base::text::counted;

/// No finding rests on these. The JSON has them.
const DULL_HEADERS: [&str; 2] = ["content-length", "date"];

/// Every finding with one code and one severity.
#[derive(Serialize)]
pub(super) struct Cause {
    pub code: String,
    pub area: Area,
    pub severity: Severity,
    /// The table's words for the code. Unlike all that a case holds, they are never a server's.
    pub about: Option<&'static FindingCode>,
    /// Whether the baseline excuses it.
    pub is_known: bool,
    /// The tool that it is in, or how many. Empty if it is about the whole server.
    pub place: String,
    pub tool_count: usize,
    pub cases: Vec<Case>,
    /// The fix, where every case has the same. It may quote the server.
    pub fix: Option<String>,
    /// The codes of findings that follow from this one, and that mending it mends.
    pub also_causes: Vec<String>,
}

/// The findings of one cause that have the same words. The evidence is that of the first.
#[derive(Serialize)]
pub(super) struct Case {
    pub tools: Vec<String>,
    pub note: String,
    pub quotes: Vec<String>,
    /// None where the cause has the fix.
    pub fix: Option<String>,
    /// The baseline's reason.
    pub known: Option<String>,
    /// The request and the reply, as labelled lines.
    pub evidence: Vec<(&'static str, String)>,
}

pub(super) fn group(report: &Report) -> Vec<Cause> {
    let mut sorted = Vec::from_iter(&report.findings);
    sorted.sort_by_key(|it| {
        (
            it.known.is_some(),
            Reverse(it.gravity()),
            it.follows_from.is_some(),
        )
    });
    let mut causes: Vec<Cause> = Vec::new();
    let (mut cause_places, mut case_places) = (HashMap::new(), HashMap::new());
    for finding in sorted {
        let known = finding.known.as_deref();
        // Only under a cause that is shown as prominently, so that nothing grave is tucked away.
        let is_its_cause = |it: &&mut Cause| {
            finding.follows_from.as_ref() == Some(&it.code)
                && it.is_known == known.is_some()
                && finding.area.is_none_or(|area| area == it.area)
        };
        if let Some(cause) = causes.iter_mut().find(is_its_cause) {
            if !cause.also_causes.contains(&finding.code) {
                cause.also_causes.push(finding.code.clone());
            }
            continue;
        }
        // What is true of the whole server must not stand under a tool's name.
        let is_of_a_tool = finding.tool.is_some();
        let key = (
            &finding.code,
            finding.gravity().map(|it| it as u8),
            known.is_some(),
            is_of_a_tool,
        );
        let place = *cause_places.entry(key).or_insert_with(|| {
            causes.push(Cause::new(finding));
            causes.len() - 1
        });
        let cases = &mut causes[place].cases;
        // Without a tool to tell them apart, findings with the same words differ in what they quote.
        let quotes = finding.tool.is_none().then_some(&finding.quotes);
        let key = (place, &finding.note, &finding.fix, known, quotes);
        let case = *case_places.entry(key).or_insert_with(|| {
            cases.push(Case::new(report, finding));
            cases.len() - 1
        });
        cases[case].tools.extend(finding.tool.clone());
    }
    causes.iter_mut().for_each(Cause::sum_up);
    causes
}

impl Cause {
    fn new(finding: &Finding) -> Self {
        let about = FindingCode::find(&finding.code);
        Self {
            code: finding.code.clone(),
            area: (finding.area.or(about.map(|it| it.area))).unwrap_or(Area::Connect),
            severity: finding.gravity().unwrap_or(Severity::Medium),
            about,
            is_known: finding.known.is_some(),
            place: String::new(),
            tool_count: 0,
            cases: Vec::new(),
            fix: None,
            also_causes: Vec::new(),
        }
    }

    fn sum_up(&mut self) {
        if self.cases.iter().all(|it| it.fix == self.cases[0].fix) {
            self.cases
                .iter_mut()
                .for_each(|it| self.fix = it.fix.take());
        }
        self.cases.iter_mut().for_each(|it| it.tools.dedup());
        let mut tools: Vec<_> = self.cases.iter().flat_map(|it| &it.tools).collect();
        tools.sort_unstable();
        tools.dedup();
        self.tool_count = tools.len();
        self.place = match tools[..] {
            [] => String::new(),
            [tool] => tool.clone(),
            _ => counted(tools.len(), "tool"),
        };
    }

    /// The shared fix, where it is the table's own and so holds none of the server's words.
    pub fn stock_fix(&self) -> Option<&'static str> {
        (self.about.map(|it| it.fix)).filter(|fix| self.fix.as_deref() == Some(fix))
    }
}

impl Case {
    fn new(report: &Report, finding: &Finding) -> Self {
        let mut evidence =
            (finding.evidence.as_ref()).map_or_else(Vec::new, |it| lines(report, it));
        evidence.splice(
            0..0,
            finding
                .revisions
                .as_ref()
                .map(|it| ("revision", it.join(", "))),
        );
        Self {
            tools: Vec::new(),
            note: finding.note.clone().unwrap_or_default(),
            quotes: finding.quotes.clone(),
            fix: finding.fix.clone(),
            known: finding.known.clone(),
            evidence,
        }
    }
}

fn lines(report: &Report, evidence: &Evidence) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if let Some(request) = report.requests.get(evidence.request) {
        let rpc = evidence.rpc.as_ref().map(|rpc| format!(" ({rpc})"));
        let line = format!(
            "{} {}{}",
            request.method,
            request.url,
            rpc.unwrap_or_default()
        );
        lines.push(("request", line));
        lines.push(("sent", evidence.sent.clone()));
        let status = evidence.status.map(|status| format!("HTTP {status}"));
        lines.push(("reply", status.unwrap_or("none came".into())));
    }
    let headers =
        (evidence.headers.iter()).filter(|(name, _)| !DULL_HEADERS.contains(&name.as_str()));
    lines.extend(headers.map(|(name, value)| ("header", format!("{name}: {value}"))));
    lines.push(("body", evidence.body.trim().to_owned()));
    let served = evidence.served.iter();
    lines.extend(served.map(|(pointer, value)| ("served", format!("{pointer} = {value}"))));
    lines.push(("missing", evidence.missing.join(", ")));
    lines.retain(|(_, text)| !text.is_empty());
    lines
}
