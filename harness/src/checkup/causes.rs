//! Findings as people read them: gravest first, with one cause on many tools told once.

use std::collections::{HashMap, HashSet};

use coldconnect_golden::{
    Area, Changes, Code, Evidence, Finding, FindingCode, Report, Severity, ToolChange,
};
use coldconnect_probe::causes::{self, Group, telling_cause};
use serde::Serialize;
use serde_json::Value;

use super::digest::Invocation;
use super::stores::area_of;
use super::words::{name, names, one_line};
use crate::output::notices::{About, BREAKING};

/// No finding rests on these. The JSON has them.
const DULL_HEADERS: [&str; 2] = ["content-length", "date"];

const MOST_NAMES: usize = 3;
const MOST_CHARACTERS_OF_A_NOTE: usize = 240;
const MOST_CHARACTERS_OF_A_QUOTE: usize = 160;
const MOST_BREAKING_CHANGES: usize = 8;

/// Where a cause stands in every output. They come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    /// It has an entry on the first screen.
    Main,
    /// It is low, and fails no gate.
    Minor,
    /// It is a rule of a store that the owner has not named.
    Store,
    /// The baseline excuses it.
    Known,
}

/// The findings that one repair mends.
#[derive(Serialize)]
pub(super) struct Cause {
    pub code: String,
    /// Tells it from other causes with its code, such as a requirement's id.
    pub variant: Option<String>,
    /// No other cause has it.
    pub id: String,
    pub area: Area,
    pub severity: Severity,
    pub about: Option<About>,
    pub standing: Standing,
    pub fails_the_gate: bool,
    /// Whether the earlier check lacked some of it.
    pub is_recent: bool,
    /// Empty if it is about the whole server.
    pub tools: Vec<String>,
    /// The first of them, printable.
    pub place: String,
    /// What was seen, in a printable line or two.
    pub gist: Vec<String>,
    pub cases: Vec<Case>,
    /// The fix, where every case has the same. It may quote the server.
    pub fix: Option<String>,
    /// The codes that mending it mends too, and their areas.
    pub also: Vec<String>,
    pub other_areas: Vec<Area>,
}

/// The findings of one cause that have the same words. The evidence is that of the first.
#[derive(Default, Serialize)]
pub(super) struct Case {
    pub tools: Vec<String>,
    /// The fingerprint of each finding, where it has one.
    #[serde(skip)]
    pub fingerprints: Vec<Option<String>>,
    pub note: String,
    pub quotes: Vec<String>,
    /// None where the cause has the fix.
    pub fix: Option<String>,
    /// The baseline's reason.
    pub known: Option<String>,
    /// The request and the reply, as labelled lines.
    pub evidence: Vec<(&'static str, String)>,
}

pub(super) fn all(
    report: &Report,
    changes: Option<&Changes>,
    invocation: &Invocation,
) -> Vec<Cause> {
    let new = changes.iter().flat_map(|it| &it.new);
    let new = HashSet::<_>::from_iter(new.map(|it| (&it.code, &it.tool, &it.fingerprint)));
    let groups = causes::group(&report.findings, |it| invocation.stores.counts(it));
    let cause = |group: &Group| {
        let first = group.findings[0];
        let is_minor =
            first.gravity() == Some(Severity::Low) && invocation.fail_on != Some(Severity::Low);
        let standing = match () {
            () if first.known.is_some() => Standing::Known,
            () if !invocation.stores.counts(first) => Standing::Store,
            () if is_minor => Standing::Minor,
            () => Standing::Main,
        };
        let is_new = |it: &&Finding| new.contains(&(&it.code, &it.tool, &it.fingerprint));
        Cause::of_a_group(report, group, standing, group.findings.iter().any(is_new))
    };
    let is_gated = invocation
        .earlier
        .as_ref()
        .is_some_and(|it| !it.allows_breaking);
    let breaking =
        (changes.iter().flat_map(|it| &it.tools)).filter(|it| it.breaks_callers && is_gated);
    let mut all = Vec::from_iter(Cause::of_changes(breaking.collect()));
    all.extend(groups.iter().map(cause));
    let mut taken = HashMap::<_, usize>::new();
    for cause in &mut all {
        // A store sends a server back for a rule that is of no great harm to its users.
        let stops_a_submission = invocation.stores.submitted_to.contains(&cause.area)
            && cause.severity >= Severity::Medium;
        cause.fails_the_gate = cause.counts()
            && (invocation.fail_on).is_some_and(|it| cause.severity >= it || stops_a_submission);
        let known = if cause.standing == Standing::Known {
            "known-"
        } else {
            ""
        };
        cause.id = format!("{known}{}-{}", cause.code, cause.severity);
        let count = taken.entry(cause.id.clone()).or_default();
        *count += 1;
        if *count > 1 {
            cause.id += &format!("-{count}");
        }
    }
    all
}

impl Cause {
    fn new(code: &str, area: Area, severity: Severity, mut cases: Vec<Case>) -> Self {
        let mut fix = None;
        if cases.iter().all(|it| it.fix == cases[0].fix) {
            cases.iter_mut().for_each(|it| fix = it.fix.take());
        }
        let mut seen = HashSet::new();
        let tools = cases.iter().flat_map(|it| &it.tools);
        let tools = Vec::from_iter(tools.filter(|it| seen.insert(*it)).cloned());
        let about = FindingCode::find(code).map(|it| About {
            code: it.code,
            meaning: it.meaning,
            effect: it.effect,
            fix: it.fix,
        });
        Self {
            code: code.to_owned(),
            variant: None,
            id: String::new(),
            area,
            severity,
            about,
            standing: Standing::Main,
            fails_the_gate: false,
            is_recent: false,
            place: names(&tools, MOST_NAMES),
            tools,
            gist: Vec::new(),
            cases,
            fix,
            also: Vec::new(),
            other_areas: Vec::new(),
        }
    }

    fn of_a_group(report: &Report, group: &Group, standing: Standing, is_recent: bool) -> Self {
        let (mut cases, mut places) = (Vec::new(), HashMap::new());
        for &finding in &group.findings {
            // Without a tool to tell them apart, findings with the same words differ in what they quote.
            let quotes = finding.tool.is_none().then_some(&finding.quotes);
            let key = (&finding.note, &finding.fix, &finding.known, quotes);
            let place = *places.entry(key).or_insert_with(|| {
                cases.push(Case::new(report, finding));
                cases.len() - 1
            });
            cases[place].tools.extend(finding.tool.clone());
            cases[place].fingerprints.push(finding.fingerprint.clone());
        }
        let first = group.findings[0];
        let severity = first.gravity().unwrap_or(Severity::Medium);
        let mut cause = Self::new(&first.code, area_of(first), severity, cases);
        cause.gist.push(cause.line_of(&cause.cases[0]));
        let quote = first.quotes.first().filter(|_| quotes_the_fault(first));
        (cause.gist)
            .extend(quote.map(|it| format!("> {}", one_line(it, MOST_CHARACTERS_OF_A_QUOTE))));
        if cause.tools.is_empty() && cause.cases.len() > 1 {
            cause.gist[0] += &format!(" There are {} like it.", cause.cases.len());
        }
        Self {
            variant: telling_cause(first).map(name),
            standing,
            is_recent,
            also: group.other_codes().into_iter().map(name).collect(),
            other_areas: group.also.iter().map(|it| area_of(it)).collect(),
            ..cause
        }
    }

    fn of_changes(changes: Vec<&ToolChange>) -> Option<Self> {
        let case = |change: &&ToolChange| Case {
            tools: vec![change.tool.clone()],
            fingerprints: vec![None],
            note: change.text.clone(),
            fix: Some(BREAKING.fix.into()),
            ..Case::default()
        };
        let cases = (!changes.is_empty()).then(|| changes.iter().map(case).collect())?;
        let cause = Self::new(BREAKING.code, Area::Contract, Severity::High, cases);
        let shown = cause.cases.iter().take(MOST_BREAKING_CHANGES);
        let more = changes.len().saturating_sub(MOST_BREAKING_CHANGES);
        let rest = (more > 0).then(|| format!("and {more} more"));
        Some(Self {
            about: Some(BREAKING),
            gist: shown.map(|it| cause.line_of(it)).chain(rest).collect(),
            ..cause
        })
    }

    /// It names its tool where the cause has others.
    fn line_of(&self, case: &Case) -> String {
        let note = one_line(&case.note, MOST_CHARACTERS_OF_A_NOTE);
        match case.tools.first().filter(|_| self.tools.len() > 1) {
            Some(tool) => format!("{}: {note}", name(tool)),
            None => note,
        }
    }

    /// Its code, with its variant.
    pub fn label(&self) -> String {
        match &self.variant {
            Some(variant) => format!("{} ({variant})", name(&self.code)),
            None => name(&self.code),
        }
    }

    /// Its label and its first tools.
    pub fn title(&self) -> String {
        match self.tools[..] {
            [] => self.label(),
            _ => format!("{} in {}", self.label(), self.place),
        }
    }

    /// Whether it is held against the gate.
    pub fn counts(&self) -> bool {
        matches!(self.standing, Standing::Main | Standing::Minor)
    }

    /// The shared fix, or else that of the case which the gist tells of.
    pub fn first_fix(&self) -> Option<&str> {
        self.fix.as_deref().or(self.cases[0].fix.as_deref())
    }

    /// The shared fix, where it is the table's own and so holds none of the server's words.
    pub fn stock_fix(&self) -> Option<&'static str> {
        (self.about.map(|it| it.fix)).filter(|fix| self.fix.as_deref() == Some(fix))
    }
}

/// A finding about a definition quotes the tool's description, which is the fault only where it
/// hides or promises something harmful.
fn quotes_the_fault(finding: &Finding) -> bool {
    let rpc = finding.evidence.as_ref().and_then(|it| it.rpc.as_deref());
    let is_of_a_call =
        rpc == Some("tools/call") && finding.known_code() != Some(Code::ToolOutputWrong);
    finding.tool.is_none() || is_of_a_call || area_of(finding) == Area::Security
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
        // It quotes the tool's description, which says nothing of the result.
        let quotes = match finding.known_code() {
            Some(Code::ToolOutputWrong) => Vec::new(),
            _ => finding.quotes.clone(),
        };
        Self {
            tools: Vec::new(),
            fingerprints: Vec::new(),
            note: finding.note.clone().unwrap_or_default(),
            quotes,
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
        let (method, url, rpc) = (&request.method, &request.url, rpc.unwrap_or_default());
        // A pipe has no address, and its replies have no status.
        let is_piped = report.url.is_none();
        lines.extend((!is_piped).then(|| ("request", format!("{method} {url}{rpc}"))));
        lines.push(("sent", evidence.sent.clone()));
        let status = evidence.status.map(|status| format!("HTTP {status}"));
        let silence = evidence.body.is_empty().then(|| "none came".into());
        lines.extend(status.or(silence).map(|it| ("reply", it)));
    }
    let headers =
        (evidence.headers.iter()).filter(|(name, _)| !DULL_HEADERS.contains(&name.as_str()));
    lines.extend(headers.map(|(name, value)| ("header", format!("{name}: {value}"))));
    lines.push(("body", evidence.body.trim().to_owned()));
    // A report keeps a list or an object without what it held.
    let served = evidence.served.iter().map(|(pointer, value)| match value {
        Value::Array(_) => format!("{pointer} is a list"),
        Value::Object(_) => format!("{pointer} is an object"),
        _ => format!("{pointer} = {value}"),
    });
    lines.extend(served.map(|it| ("served", it)));
    lines.push(("missing", evidence.missing.join(", ")));
    lines.retain(|(_, text)| !text.is_empty());
    lines
}
